"""Choosing the runs of a feature frame, and lining up their performance with it."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from dredes_analysis.common.errors import DredesError, did_you_mean
from dredes_analysis.features.checks import identity
from dredes_analysis.store import IDENTITY

REFERENCE_ALGORITHM = "standard"


def check_one_study_and_dimension(table: pd.DataFrame) -> None:
    """Refuse an archive whose table has rows of several studies or dimensions."""
    for name in ("study", "dimension"):
        if len(values := table[name].unique().tolist()) > 1:
            raise DredesError(
                f"the runs have {name} {', '.join(map(repr, values))}, which must not be pooled; "
                f"choose one, as with archive.select({name}={values[0]!r}) or --{name}"
            )


def runs_of(
    features: pd.DataFrame, algorithms: str | Sequence[str] | None, about_functions: bool
) -> tuple[pd.DataFrame, tuple[str, ...]]:
    """The runs to use, and a note if that is not all. Functions are seen through one algorithm."""
    if algorithms is None and not (about_functions and "algorithm" in features.index.names):
        return features, ()
    names = identity(features, "algorithm")
    known = pd.unique(names).tolist()
    if algorithms is None:
        algorithms = [REFERENCE_ALGORITHM] if REFERENCE_ALGORITHM in known else known
    wanted = [algorithms] if isinstance(algorithms, str) else list(algorithms)
    if not wanted:
        raise DredesError(f"algorithms is empty{did_you_mean('', known)}")
    for name in wanted:
        if name not in known:
            raise DredesError(f"no runs have algorithm {name!r}{did_you_mean(name, known)}")
    if set(wanted) == set(known):
        return features, ()
    return features[np.isin(names, wanted)], (f"Only runs of {', '.join(wanted)} were used.",)


def performance_of(features: pd.DataFrame, performance: pd.DataFrame | pd.Series) -> pd.Series:
    """A number for each row of the features, matched by run and never by position."""
    values = _as_series(performance)
    if "run_id" in values.index.names and "run_id" in features.index.names:
        values = values.set_axis(values.index.get_level_values("run_id"))
        wanted = features.index.get_level_values("run_id")
    elif values.index.names == features.index.names:
        wanted = features.index
    else:
        raise DredesError(
            "the performance values must name their runs: index them by run_id or like the "
            "features, as in pd.Series(values, index=features.index)"
        )
    if not values.index.equals(wanted):
        if values.index.has_duplicates:
            raise DredesError("a run has several performance values; keep one for each run")
        values = values.reindex(wanted)
    if not pd.api.types.is_numeric_dtype(values):
        raise DredesError(f"the performance values must be numbers, not {values.dtype}")
    numbers = values.to_numpy(dtype=float, na_value=np.nan)
    if len(missing := wanted[~np.isfinite(numbers)]):
        raise DredesError(
            f"{len(missing)} of {len(wanted)} runs have no finite performance value, such as "
            f"{missing[0]}; compute the features and the performance from the same selection"
        )
    return pd.Series(numbers, index=features.index, name=values.name or "performance")


def _as_series(performance: pd.DataFrame | pd.Series) -> pd.Series:
    if isinstance(performance, pd.Series):
        return performance
    if not isinstance(performance, pd.DataFrame):
        raise DredesError(
            "expected targets_hit(archive) or a Series of performance values, "
            f"not {type(performance).__name__}"
        )
    table = performance.set_index("run_id") if "run_id" in performance else performance
    measures = [name for name in table.columns if name not in IDENTITY]
    if len(measures) != 1:
        raise DredesError(
            f"the performance table needs one column beside the runs' identity, not {measures}"
        )
    return table[measures[0]]

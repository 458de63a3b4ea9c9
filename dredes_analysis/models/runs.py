"""Choosing the runs of a feature frame, and lining up their performance with it."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from dredes_analysis.common.errors import DredesError, did_you_mean
from dredes_analysis.features.checks import identity
from dredes_analysis.querying.archive import Archive

REFERENCE_ALGORITHM = "standard"


def check_archive(archive: Archive) -> None:
    if not isinstance(archive, Archive):
        raise DredesError(f"the runs must come from an Archive(path), not {type(archive).__name__}")
    archive.require_runs()


def check_only_one(table: pd.DataFrame, *names: str) -> None:
    """Refuse an archive whose table has several values in one of these columns."""
    for name in names:
        if len(values := table[name].unique().tolist()) > 1:
            raise DredesError(
                f"the runs have {name} {', '.join(map(repr, values))}, which must not be pooled; "
                f"choose one, as with archive.select({name}={values[0]!r})"
                + (f" or --{name}" if name != "suite" else "")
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

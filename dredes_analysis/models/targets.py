"""What a model is to predict: reading the user's argument, and lining it up with the runs."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from dredes_analysis.common.errors import DredesError, did_you_mean
from dredes_analysis.features.checks import INTERRUPTED, identity
from dredes_analysis.store import IDENTITY

type Values = pd.DataFrame | pd.Series
type Target = str | Sequence[str] | Mapping[Any, Any] | Values

BBOB_GROUPS = {
    function_id: name
    for name, functions in {
        "separable": range(1, 6),
        "moderate": range(6, 10),
        "ill-conditioned": range(10, 15),
        "multimodal": range(15, 20),
        "weakly structured": range(20, 25),
    }.items()
    for function_id in functions
}
NAMED_TARGETS = ("algorithm", "function_id", "bbob_group", "instance", "dimension", "study")
ABOUT_FUNCTIONS = ("function_id", "bbob_group", "function_group")


def target_names(target: Target) -> list[str]:
    """The name of each output, checked before any run is looked at."""
    if isinstance(target, pd.DataFrame | pd.Series):
        return list(_as_table(target, "label").columns)
    if isinstance(target, Mapping):
        return ["function_group"]
    names: list[Any] = list(target) if isinstance(target, list | tuple) else [target]
    if not 0 < len(names) <= len(NAMED_TARGETS) or not all(isinstance(n, str) for n in names):
        raise DredesError(
            "target must be a name, a dict of function groups, or labels that name their runs, as "
            f"in pd.Series(labels, index=features.index), not {type(target).__name__}"
        )
    for name in names:
        if name not in NAMED_TARGETS:
            raise DredesError(f"unknown target {name!r}{did_you_mean(name, NAMED_TARGETS)}")
    return list(dict.fromkeys(names))


def labels_of(features: pd.DataFrame, target: Target) -> dict[str, np.ndarray]:
    """For each output, the label of each row of the features."""
    if isinstance(target, pd.DataFrame | pd.Series):
        table = _matched(features, _as_table(target, "label"), "label")
        return {name: _as_labels(table[name]) for name in table.columns}
    if isinstance(target, Mapping):
        return {"function_group": _group_labels(features, target)}
    return {
        name: _group_labels(features, BBOB_GROUPS)
        if name == "bbob_group"
        else identity(features, name)
        for name in target_names(target)
    }


def without_interrupted(features: pd.DataFrame) -> tuple[pd.DataFrame, tuple[str, ...]]:
    """The runs that have an outcome, and a note if that is not all."""
    if "run_id" not in features.index.names:
        return features, ()
    lack = features.index.isin(features.attrs.get(INTERRUPTED, ()), level="run_id")
    if not lack.any():
        return features, ()
    return features[~lack], (f"Left out: {lack.sum():,} of the runs, which were interrupted.",)


def performance_of(features: pd.DataFrame, performance: Values) -> pd.DataFrame:
    """A column of finite numbers for each output, indexed like the features."""
    table = _as_table(performance, "performance")
    if len(text := table.select_dtypes(exclude=["number", "bool"]).columns):
        raise DredesError(
            f"the performance values must be numbers, but {text[0]!r} is {table[text[0]].dtype}"
        )
    finite = table.astype(float).replace([-np.inf, np.inf], np.nan)
    return _matched(features, finite, "finite performance value")


def _as_table(values: Values, default_name: str) -> pd.DataFrame:
    """The outputs as columns, and all that says which runs they belong to as the index."""
    if isinstance(values, pd.Series):
        return values.to_frame(default_name if values.name is None else str(values.name))
    if not isinstance(values, pd.DataFrame):
        raise DredesError(
            "expected targets_hit(archive) or a Series of performance values, "
            f"not {type(values).__name__}"
        )
    if keys := [name for name in IDENTITY if name in values.columns]:
        values = values.set_index(keys, append="run_id" in values.index.names)
    if values.columns.empty or values.columns.has_duplicates:
        raise DredesError(
            "the table needs a column of its own name for each output beside the runs' identity, "
            f"not {list(values.columns)}"
        )
    return values.rename(columns=str)


def _matched(features: pd.DataFrame, table: pd.DataFrame, noun: str) -> pd.DataFrame:
    """A row of the table for each row of the features, matched by identity and not by position."""
    if not table.index.equals(features.index):
        levels = [name for name in table.index.names if name and name in features.index.names]
        if "run_id" in levels:
            levels = ["run_id"]
        if levels:
            given, wanted = (_only(frame.index, levels) for frame in (table, features))
        elif table.index.names == features.index.names:
            given, wanted = table.index, features.index
        else:
            raise DredesError(
                "the target's values must name their runs: index them by run_id, by a column such "
                "as algorithm, or like the features, as in pd.Series(values, index=features.index)"
            )
        if given.has_duplicates:
            raise DredesError(
                f"{given[given.duplicated()][0]} has several values in the target; keep one"
            )
        table = table.set_axis(given).reindex(wanted)
    if len(missing := table.index[table.isna().any(axis=1)]):
        raise DredesError(
            f"{len(missing)} of {len(table)} runs have no {noun}, such as {missing[0]}; take the "
            "features and the target from the same selection of runs"
        )
    return table.set_axis(features.index)


def _only(index: pd.Index, levels: list[str]) -> pd.Index:
    return index.to_frame(index=False).set_index(levels).index


def _as_labels(column: pd.Series) -> np.ndarray:
    values = column.astype(object).infer_objects()
    if not pd.api.types.is_numeric_dtype(values):
        return values.astype(str).to_numpy(dtype=object)
    if (values.to_numpy(dtype=float) % 1 != 0).any():
        raise DredesError(
            f"{column.name} holds measurements, not labels; use regress, or turn them into text"
        )
    return values.to_numpy(dtype=bool if values.dtype == bool else int)


def _group_labels(features: pd.DataFrame, groups: Mapping[int, Any]) -> np.ndarray:
    functions = identity(features, "function_id").tolist()
    if missing := sorted(set(functions) - set(groups)):
        raise DredesError(
            f"function_id {', '.join(map(str, missing))} belongs to no group; "
            "pass as target a dict that maps every function_id to its group"
        )
    return np.array([str(groups[function_id]) for function_id in functions], dtype=object)

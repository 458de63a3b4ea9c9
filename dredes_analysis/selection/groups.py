"""Dividing feature frames into the groups of runs that vote: one per length and function."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from dredes_analysis.common.errors import DredesError
from dredes_analysis.features.checks import check_features, identity

type Features = pd.DataFrame | Mapping[int, pd.DataFrame]


@dataclass(frozen=True, eq=False)
class Group:
    length: int | None
    function_id: int | None
    frame: pd.DataFrame  # the caller's, never copied whole
    rows: np.ndarray
    labels: np.ndarray

    def values(self, columns: pd.Index) -> np.ndarray:
        return self.frame.iloc[self.rows][columns].to_numpy(dtype=float, na_value=np.nan)


def split_into_groups(features: Features, target: str) -> list[Group]:
    """Shortest length first: it confirms least, and so spares the later groups most work."""
    if isinstance(features, pd.DataFrame):
        frames = [(features.attrs.get("length"), features)]
    elif isinstance(features, Mapping) and features:
        frames = sorted(features.items(), key=lambda item: (item[0] is None, item[0]))
    else:
        raise DredesError(
            "expected the DataFrame that extract_features returns, or a mapping from lengths to "
            f"such frames, not {features!r:.60}"
        )
    first_length, first = frames[0]
    for length, frame in frames:
        check_features(frame, separated=[target])
        if len(odd := frame.columns.symmetric_difference(first.columns)):
            raise DredesError(
                f"only one of the lengths {first_length} and {length} has the column {odd[0]!r}; "
                "extract the same features for both"
            )
    return [group for length, frame in frames for group in _by_function(length, frame, target)]


def describe(length: int | None, function_id: int | None) -> str:
    """A group in words."""
    runs = "all functions" if function_id is None else f"function {function_id}"
    return runs if length is None else f"{runs} at length {length}"


def _by_function(length: int | None, frame: pd.DataFrame, target: str) -> list[Group]:
    labels, names = pd.factorize(identity(frame, target), sort=True)
    if (labels < 0).any():
        raise DredesError(f"{(labels < 0).sum()} runs have no {target}; leave them out")
    order = frame.index.argsort()
    rows_of: dict[int | None, np.ndarray] = {None: order}
    if target != "function_id" and "function_id" in frame.index.names:
        functions = identity(frame, "function_id")[order]
        rows_of = {value: order[functions == value] for value in np.unique(functions).tolist()}
    for function_id, rows in rows_of.items():
        if np.ptp(labels[rows]) == 0:
            raise DredesError(
                f"every run of {describe(length, function_id)} has {target} "
                f"{names[labels[rows[0]]]}, so there is nothing to tell apart; leave those runs "
                f"out, or add runs with another {target}"
            )
    return [Group(length, key, frame, rows, labels[rows]) for key, rows in rows_of.items()]

"""Where in a run its behaviour changes."""

import numpy as np
import pandas as pd

from dredes_analysis.common.errors import DredesError
from dredes_analysis.features.checks import check_features
from dredes_analysis.models.results import BehaviourChange
from dredes_analysis.models.scaling import bounded
from dredes_analysis.store import IDENTITY, Cell

CELL = list(Cell._fields)


def behaviour_change(windows: pd.DataFrame) -> BehaviourChange:
    """Compare each window of a run with the first later one that does not overlap it.

    Each feature's difference is divided by its mean size in the runs of that algorithm on that
    function. The change is their root mean square: near 1 for an ordinary pair of windows.

    >>> windows = da.window_features(archive.select(function_id=13, algorithm="msr"), window=30)
    >>> da.behaviour_change(windows).peaks
    """
    check_features(windows, separated=CELL)
    if windows.index.names != [*IDENTITY, "generation"] or not windows.attrs.get("length"):
        raise DredesError("behaviour_change takes the frame that window_features returns")
    length = windows.attrs["length"]
    ends = windows.index.to_frame(index=False).assign(row=np.arange(len(windows)))
    ends = ends.sort_values("generation")
    starts = ends[["run_id", "row"]].assign(start=ends["generation"] - length + 1)
    pairs = pd.merge_asof(
        ends,
        starts.rename(columns={"row": "later_row"}),
        left_on="generation",
        right_on="start",
        by="run_id",
        direction="forward",
        allow_exact_matches=False,
    ).dropna(subset="later_row")
    if pairs.empty:
        raise DredesError(
            f"no run has two windows of {length} generations that do not overlap; "
            "choose a shorter window"
        )
    pairs = pairs.astype({"later_row": int, "start": int}).sort_values("row", ignore_index=True)

    values, change = bounded(windows), np.zeros(len(pairs))
    earlier, later = pairs["row"].to_numpy(), pairs["later_row"].to_numpy()
    for rows in pairs.groupby(CELL).indices.values():
        change[rows] = _relative_size(values[later[rows]] - values[earlier[rows]])
    scores = pairs[list(IDENTITY)].assign(generation=pairs["start"], change=change)
    over_runs = scores.groupby([*CELL, "generation"])["change"]
    quartiles = {"change": 0.5, "low": 0.25, "high": 0.75}
    profile = pd.DataFrame({name: over_runs.quantile(q) for name, q in quartiles.items()})
    peaks = scores.loc[scores.groupby("run_id", sort=False)["change"].idxmax()]
    return BehaviourChange(scores, profile.reset_index(), peaks.reset_index(drop=True))


def _relative_size(differences: np.ndarray) -> np.ndarray:
    """Features that are missing from a pair, or that never differ, do not count."""
    sizes = pd.DataFrame(np.abs(differences))
    return ((sizes / sizes.mean()) ** 2).mean(axis=1).fillna(0.0).to_numpy() ** 0.5

"""The features that the sections on behaviour share."""

import warnings
from dataclasses import dataclass

import numpy as np
import pandas as pd

from dredes_analysis import features
from dredes_analysis.common.errors import DredesError
from dredes_analysis.querying.archive import Archive
from dredes_analysis.reporting.scope import SEED, Scope
from dredes_analysis.reporting.wording import counted, listed
lazy from dredes_analysis.features import Choice

MOST_MODELLED_RUNS = 30_000


@dataclass(frozen=True)
class Described:
    """The features of a scope's runs, with the entrants' names as their `algorithm`.

    `sample` has few enough of them to model in a minute, and `span` says what they were made from.
    """

    frame: pd.DataFrame
    sample: pd.DataFrame
    span: str
    covers_whole_runs: bool
    notes: list[str]

    def require_two(self, level: str) -> None:
        values = self.frame.index.unique(level)
        if len(values) < 2:
            kind = level.removesuffix("_id")
            raise DredesError(f"it takes two {kind}s, and the runs that can be described have one")


def described(scope: Scope) -> Described:
    """Use it as `scope.once(described)`."""
    archive = scope.selecting(scope.modelled)
    choice = features.richest_features(archive)
    if choice is None:
        raise DredesError(
            "the runs are too short, or logged too little, to describe how they behave"
        )
    frame = extracted(archive, choice)
    sets = listed(f"“{name}”" for name in choice.features)
    notes = [
        f"A run is described by {frame.shape[1]} features ({sets}) of {choice.words}, which is the "
        "most that all the algorithms offer.",
        *(
            f"Left out: {counted(count, 'run')} ({reason})."
            for reason, count in frame.attrs["left_out"].items()
        ),
    ]
    if scope.crowded:
        notes.append(f"To stay readable, this covers the {len(scope.modelled)} best ranked.")
    labels = scope.relabelled(frame.index.to_frame())
    # Entrants' names tell the studies apart, so their runs may share a model.
    labels = labels.assign(algorithm=labels.pop("entrant")).drop(columns="study")
    frame = frame.set_axis(pd.MultiIndex.from_frame(labels))
    runs = scope.runs[scope.runs["run_id"].isin(labels["run_id"])]
    limits = {"generations": choice.length, "evaluations": choice.evaluations}
    whole = any(most and runs[time].median() <= most for time, most in limits.items())
    return Described(frame, _sample(frame), choice.words, whole, notes)


def extracted(archive: Archive, choice: Choice) -> pd.DataFrame:
    # The sections say the same as the warning, where the reader will see it.
    with warnings.catch_warnings(action="ignore", category=features.RunsLeftOut):
        return features.extract_features(archive, **choice._asdict())


def run_ids(frame: pd.DataFrame) -> pd.Index:
    return frame.index.get_level_values("run_id")


def _sample(frame: pd.DataFrame) -> pd.DataFrame:
    """A seeded sample with equally many runs of each algorithm on each function."""
    if len(frame) <= MOST_MODELLED_RUNS:
        return frame
    shuffled = frame.iloc[np.random.default_rng(SEED).permutation(len(frame))]
    cells = shuffled.groupby(level=["algorithm", "function_id"])
    each = max(MOST_MODELLED_RUNS // cells.ngroups, 2)
    return frame[frame.index.isin(cells.head(each).index)]

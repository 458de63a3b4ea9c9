"""Join the batches' features into one frame, ordered by identity."""

from collections.abc import Generator, Iterable
from contextlib import closing
from itertools import groupby
from typing import cast

import numpy as np
import pandas as pd

from dredes_analysis.features.reasons import Reason
from dredes_analysis.features.tasks import check_same_columns, refuse_if_too_many
from dredes_analysis.store import IDENTITY, Batch, BatchFeatures, Cell


def assemble(
    batches: list[Batch], results: Iterable[BatchFeatures], most_rows: int
) -> tuple[pd.DataFrame, dict[str, Reason]]:
    """The frame, and the reason for each run left out."""
    # After a refusal, a notebook keeps the traceback, and with it the workers would go on.
    with closing(cast(Generator[BatchFeatures], results)):
        return _fill(batches, results, most_rows)


def join(
    parts: list[tuple[pd.DataFrame, dict[str, Reason]]],
) -> tuple[pd.DataFrame, dict[str, Reason]]:
    """What several sets gave, for the runs that they all describe, with each column once."""
    frames = [frame for frame, _ in parts]
    left_out = {run_id: why for _, reasons in reversed(parts) for run_id, why in reasons.items()}
    if len(frames) == 1 or any(frame.empty for frame in frames):
        return min(frames, key=len), left_out
    frame = pd.concat([f[~f.index.isin(left_out, level="run_id")] for f in frames], axis=1)
    return frame.loc[:, ~frame.columns.duplicated()], left_out


def _fill(
    batches: list[Batch], results: Iterable[BatchFeatures], most_rows: int
) -> tuple[pd.DataFrame, dict[str, Reason]]:
    """One array is filled as results arrive: joining them at the end would need twice as much."""
    names: list[str] = []
    values, filled = np.empty((0, 0)), 0
    labels: dict[Cell, np.ndarray] = {}
    left_out: dict[str, Reason] = {}
    for cell, pairs in groupby(zip(batches, results, strict=True), key=lambda pair: pair[0].cell):
        parts = [result for _, result in pairs]
        for part in parts:
            left_out |= part.left_out
        if not (parts := [part for part in parts if len(part.runs)]):
            continue
        if not names:
            names = parts[0].names
            refuse_if_too_many(most_rows, len(names))
            values = np.empty((most_rows, len(names)))
        runs = np.concatenate([part.runs for part in parts])
        order = np.lexsort(runs.T[::-1])
        ends = np.cumsum([len(part.runs) for part in parts])
        for part, rows in zip(parts, np.split(filled + order.argsort(), ends[:-1]), strict=True):
            check_same_columns(names, part.names)
            values[rows] = part.values.T
        labels[cell] = runs[order]
        filled += len(runs)
    index = _index(labels) if labels else None
    return pd.DataFrame(values[:filled], index, names, copy=False), left_out


def _index(labels: dict[Cell, np.ndarray]) -> pd.MultiIndex:
    """From each cell's ordered rows of instance, run and, for windows, generation."""
    identities, repeats = [], []
    for cell, rows in labels.items():
        runs, counts = np.unique(rows[:, :2], axis=0, return_counts=True)
        identities += [(cell.run_id(*run), *cell, *run) for run in runs.tolist()]
        repeats += counts.tolist()
    index = pd.MultiIndex.from_tuples(identities, names=IDENTITY).repeat(repeats)
    rows = np.concatenate(list(labels.values()))
    if rows.shape[1] == 2:
        return index
    codes, generations = pd.factorize(rows[:, 2], sort=True)
    return pd.MultiIndex(
        [*index.levels, generations], [*index.codes, codes], names=[*IDENTITY, "generation"]
    )

"""The work that one worker does for one batch of runs.

`length` counts generations or evaluations, whichever the set describes.
"""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from dredes_analysis.common.errors import DredesError
from dredes_analysis.common.files import CannotWrite
from dredes_analysis.features.series import SHORTEST, Series, read_series
from dredes_analysis.features.sets import EvaluationSet, FeatureSet, SeriesSet
from dredes_analysis.store import Batch, BatchFeatures, load_features, save_features

# Enough to spread the cost of a NumPy call, few enough for the processor's cache.
VALUES_AT_ONCE = 2**17
ROWS_AT_ONCE = 1024
MOST_VALUES = 10**9


def describe_runs(features: FeatureSet, length: int | None, batch: Batch) -> BatchFeatures:
    """The features of a batch's selected runs, from the cache where it has them."""
    if not features.cacheable:
        return _compute(features, length, batch)
    result = load_features(batch, features.name, length)
    if result is None:
        result = _compute(features, length, batch.whole())
        with suppress(CannotWrite):  # a read-only archive is analysed all the same
            _save(features, length, batch, result)
    return result.selected(batch)


def cache_runs(features: FeatureSet, length: int | None, batch: Batch) -> BatchFeatures:
    """Make sure that the cache has a batch, and send back only which runs it describes."""
    result = load_features(batch, features.name, length)
    if result is None:
        result = _compute(features, length, batch.whole())
        _save(features, length, batch, result)
    return replace(result, names=[], values=np.empty((0, len(result.runs)))).selected(batch)


def describe_windows(features: SeriesSet, window: int, step: int, batch: Batch) -> BatchFeatures:
    """The features of each window. The runs gain a third column, the window's last generation."""
    series = _read(features, batch, None, window)
    counts = (series.lengths - window) // step + 1
    offsets = step * (np.arange(counts.sum()) - (counts.cumsum() - counts).repeat(counts))
    starts = series.starts.repeat(counts) + offsets
    names, values = _of_spans(features, batch, series, starts, np.full(len(starts), window))
    windows = np.column_stack([series.runs.repeat(counts, axis=0), offsets + window])
    return BatchFeatures(names, values, windows, series.left_out)


def refuse_if_too_many(rows: int, columns: int) -> None:
    if rows * columns > MOST_VALUES:
        raise DredesError(
            f"{rows:,} rows of {columns:,} features are more than the {MOST_VALUES:,} values that "
            "one frame may hold. Select fewer runs, features or windows, or store whole runs' "
            "features with `cache_features` and query the `features` view"
        )


def check_same_columns(names: list[str], others: list[str]) -> None:
    if names != others:
        raise DredesError(
            "a calculator must give the same features in the same order for every series, but "
            f"only some have {sorted(set(names) ^ set(others))[:3] or 'this order'}"
        )


def _compute(features: FeatureSet, length: int | None, batch: Batch) -> BatchFeatures:
    if isinstance(features, EvaluationSet):
        return features.describe(batch, length or 0)
    series = _read(features, batch, length, length or SHORTEST, ended=length is None)
    names, values = _of_spans(features, batch, series, series.starts, series.lengths)
    return BatchFeatures(names, values, series.runs, series.left_out)


def _read(
    features: SeriesSet, batch: Batch, length: int | None, shortest: int, ended: bool = False
) -> Series:
    series = read_series(batch, features.series, length, shortest, features.optional, ended=ended)
    return features.prepare(batch, series) if features.prepare and len(series.runs) else series


def _of_spans(
    features: SeriesSet, batch: Batch, series: Series, starts: np.ndarray, lengths: np.ndarray
) -> tuple[list[str], np.ndarray]:
    """Features of stretches of rows. Those of one length are computed together."""
    names: list[str] = []
    values = np.empty((0, len(starts)))
    for length in np.unique(lengths):
        spans = np.flatnonzero(lengths == length)
        size = np.clip(VALUES_AT_ONCE // (length * features.stacked), 1, ROWS_AT_ONCE)
        for part in np.array_split(spans, -(-len(spans) // size)):
            rows = starts[part, None] + np.arange(length)
            arrays = {name: column[rows] for name, column in series.columns.items()}
            columns = features.compute(arrays, batch.cell.dimension)
            if not names:
                refuse_if_too_many(len(starts), len(columns))
                names, values = list(columns), np.empty((len(columns), len(starts)))
            check_same_columns(names, list(columns))
            values[:, part] = list(columns.values())
    values[np.isinf(values)] = np.nan
    return names, values


def _save(features: FeatureSet, length: int | None, batch: Batch, result: BatchFeatures) -> None:
    if result.values.size:
        save_features(batch, features.name, length, result)

"""Give each run's first evaluations to a set, or say why the run cannot be described."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dredes_analysis.features.reasons import Cause, Reason
from dredes_analysis.features.series import floats, runs_in
from dredes_analysis.store import Batch, BatchFeatures
lazy from dredes_analysis.features.black_box import landscape, search, values

Features = dict[str, float]
Rows = dict[str, np.ndarray]

OWN_STOP_REASONS = ("target", "stagnation")
# Benchmarks such as COCO end a run here, and their files do not say so.
SOLVED = 1e-8


class Summary(NamedTuple):
    """Columns of `runs`."""

    instance: int
    run: int
    maximize: bool
    evaluations: int | None
    budget: int | None
    cut_off: bool
    stop_reason: str | None
    precision: float | None

    @property
    def horizon(self) -> float:
        """Up to how many evaluations the run is known: beyond its end, if it chose to end there.

        queries/run_results.sql has the same rule, as `allowance`.
        """
        used = self.evaluations or 0
        if self.cut_off:
            return used
        if self.budget is not None:
            return max(used, self.budget)
        solved = self.precision is not None and self.precision <= SOLVED
        return np.inf if solved or self.stop_reason in OWN_STOP_REASONS else used


def summaries(batch: Batch) -> list[Summary]:
    return list(
        map(Summary, *batch.read("runs", Summary._fields).to_pydict().values(), strict=True)
    )


def describe_values(batch: Batch, evaluations: int) -> BatchFeatures:
    progress = _by_run(batch, "progress", ["f_best"], evaluations)
    generations = _by_run(
        batch, "iterations", ["generation", "f_generation", "f_mean"], evaluations
    )

    def describe(run: Summary, sign: int) -> Features | Cause:
        rows = progress.get(run[:2])
        if rows is None or not (finite := np.isfinite(rows["f_best"])).any():
            return Cause.NO_VALUES
        times, best = rows["evaluations"][finite], sign * rows["f_best"][finite]
        lowest, average = sign * _consecutive_generations(generations.get(run[:2]))
        features = values.progress_features(times, best, evaluations)
        return features | values.generation_features(lowest, average)

    return _of_each_run(batch, evaluations, describe)


def describe_search(batch: Batch, evaluations: int) -> BatchFeatures:
    def describe(X: np.ndarray, f: np.ndarray) -> Features | Cause:
        finite = np.isfinite(X).all(axis=1)
        if finite.sum() < search.FEWEST_POINTS:
            return Cause.FEW_POINTS
        return search.search_features(X[finite], f[finite])

    return _of_points(batch, evaluations, describe)


def describe_landscape(batch: Batch, evaluations: int) -> BatchFeatures:
    def describe(X: np.ndarray, f: np.ndarray) -> Features | Cause:
        finite = np.isfinite(X).all(axis=1) & np.isfinite(f)
        if finite.sum() < landscape.FEWEST_POINTS:
            return Cause.FEW_POINTS
        return landscape.landscape_features(X[finite], f[finite])

    return _of_points(batch, evaluations, describe)


def _of_points(
    batch: Batch,
    evaluations: int,
    features_of: Callable[[np.ndarray, np.ndarray], Features | Cause],
) -> BatchFeatures:
    points = _by_run(batch, "points", ["f", "x"], evaluations)

    def describe(run: Summary, sign: int) -> Features | Cause:
        if (rows := points.get(run[:2])) is None:
            return Cause.NO_POINTS
        X, expected = rows["x"], min(evaluations, run.evaluations or evaluations)
        # A log of the improvements alone would look like a search that never fails.
        if len(X) < expected or X.null_count or len(pc.unique(pc.list_value_length(X))) > 1:
            return Cause.SOME_POINTS if X.null_count < len(X) else Cause.NO_POINTS
        X = X.flatten().to_numpy(zero_copy_only=False).reshape(len(X), -1)
        return features_of(X, sign * rows["f"]) if X.size else Cause.NO_POINTS

    return _of_each_run(batch, evaluations, describe)


def _of_each_run(
    batch: Batch, evaluations: int, describe: Callable[[Summary, int], Features | Cause]
) -> BatchFeatures:
    """`describe` gets the sign that makes lower values better."""
    runs, rows, names = [], [], []
    left_out: dict[str, Reason] = {}
    for run in summaries(batch):
        result: Features | Cause = Cause.CUT_OFF if run.cut_off else Cause.FEW_EVALUATIONS
        if run.horizon >= evaluations:
            with np.errstate(all="ignore"):  # an undefined feature is NaN
                result = describe(run, -1 if run.maximize else 1)
        if isinstance(result, Cause):
            left_out[batch.cell.run_id(run.instance, run.run)] = (result, "")
        else:
            names = list(result)
            runs.append(run[:2])
            rows.append(np.fromiter(result.values(), float))
    values = np.array(rows).reshape(len(rows), len(names)).T.copy()
    values[np.isinf(values)] = np.nan
    return BatchFeatures(names, values, np.array(runs, np.int64).reshape(-1, 2), left_out)


def _by_run(
    batch: Batch, table: str, names: list[str], evaluations: int
) -> dict[Any, dict[str, Any]]:
    """Each run's rows up to an evaluation: numbers as NumPy arrays, and lists as Arrow's."""
    rows = batch.read(table, ["instance", "run", "evaluations", *names])
    rows = rows.filter(pc.less_equal(rows["evaluations"], evaluations))
    columns = {
        name: rows[name].combine_chunks()
        if pa.types.is_list(rows[name].type)
        else floats(rows, name)
        for name in ("evaluations", *names)
    }
    return {
        tuple(run): {name: values[first : first + count] for name, values in columns.items()}
        for run, first, count in zip(*(part.tolist() for part in runs_in(rows)), strict=True)
    }


def _consecutive_generations(rows: Rows | None) -> np.ndarray:
    """The finite best and mean values, or none from a log that skips generations."""
    if rows is None or (np.diff(rows["generation"]) != 1).any():
        return np.empty((2, 0))
    both = np.array([rows["f_generation"], rows["f_mean"]])
    return both[:, np.isfinite(both).all(axis=0)]

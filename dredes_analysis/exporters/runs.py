"""An archive's runs as both formats want them: from the first evaluation, by dimension."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from dredes_analysis.store import Batch

_COLUMNS = (
    *("run_id", "instance", "run", "instance_name", "seed", "suite", "function_name", "maximize"),
    *("f_opt", "evaluations", "x_best", "cut_off", "f_best", "precision"),
)
CUT_OFF = "cut off, which these formats cannot say"
NO_EVALUATIONS = "without a count of evaluations"


class Trace(NamedTuple):
    """A run, and its best so far at its first evaluation, at each improvement and at its last."""

    facts: dict[str, Any]  # its row of `runs`
    evaluations: np.ndarray
    values: np.ndarray
    precisions: np.ndarray
    best_at: int


class Function(NamedTuple):
    """One entrant's runs on a function."""

    entrant: str
    number: int
    place: int  # among the named functions of the export
    instance_places: dict[int, int]  # likewise, for each named instance
    by_dimension: dict[int, list[Trace]]

    @property
    def facts(self) -> dict[str, Any]:
        return next(iter(self.by_dimension.values()))[0].facts


def read_traces(batches: Sequence[Batch], skipped: Counter[str]) -> dict[int, list[Trace]]:
    by_dimension: dict[int, list[Trace]] = {}
    for batch in sorted(batches, key=lambda batch: batch.cell.dimension):
        progress = batch.read("progress")
        columns = [progress[name].to_numpy() for name in ("evaluations", "f_best", "precision")]
        rows = progress.select(["run_id"]).to_pandas().groupby("run_id", observed=True).indices
        for facts in batch.read("runs", _COLUMNS).to_pylist():
            if facts["cut_off"] or facts["run_id"] not in rows:
                skipped[CUT_OFF if facts["cut_off"] else NO_EVALUATIONS] += 1
                continue
            trace = _trace(facts, *(column[rows[facts["run_id"]]] for column in columns))
            by_dimension.setdefault(batch.cell.dimension, []).append(trace)
    for traces in by_dimension.values():
        traces.sort(key=lambda trace: (trace.facts["instance"], trace.facts["run"]))
    return by_dimension


def _trace(
    facts: dict[str, Any], evaluations: np.ndarray, values: np.ndarray, precisions: np.ndarray
) -> Trace:
    """Readers start a run at evaluation 1. Until a source's first row, its best is infinite."""
    evaluations = np.maximum(evaluations, 1)
    best_at = int(evaluations[-1])
    times = np.unique(np.r_[1, evaluations, max(facts["evaluations"] or 0, best_at)])
    rows = np.searchsorted(evaluations, times, "right")
    values = np.r_[-np.inf if facts["maximize"] else np.inf, values]
    precisions = np.r_[np.inf, precisions]
    for column, final in ((values, facts["f_best"]), (precisions, facts["precision"])):
        column[-1] = column[-1] if final is None else final  # which may have more digits
    return Trace(facts, times, values[rows], precisions[rows], best_at)

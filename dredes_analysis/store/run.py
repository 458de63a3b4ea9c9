"""One run in memory, as the runner, the recorder and the importers hand it to the store."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from dredes_analysis.store.labels import Labels

# An array with a value for each row, or with two axes for a column of lists. Lists of unequal
# length come as a Python list. NaN and None are stored as NULL.
Columns = dict[str, Any]


@dataclass(slots=True)
class Run:
    """The store derives every `precision`, and the run's totals, where they are not given."""

    labels: Labels
    instance: int
    fingerprint: str  # equal for two copies of one run, and for nothing else
    summary: dict[str, Any]  # further columns of `runs`
    tables: dict[str, Columns] = field(default_factory=dict)  # `progress`, `iterations` and others
    number: int | None = None  # its `run`; by default the instance's lowest free number

    @property
    def row_count(self) -> int:
        return sum(map(length, self.tables.values()))

    def totals(self) -> dict[str, Any]:
        """The run's own columns of `runs`."""
        progress, iterations = self.tables.get("progress", {}), self.tables.get("iterations", {})
        derived = {}
        for name, columns, source in (
            ("f_best", progress, "f_best"),
            ("precision", progress, "precision"),
            ("evaluations", progress, "evaluations"),
            ("evaluations", iterations, "evaluations"),
            ("generations", iterations, "generation"),
        ):
            if len(values := columns.get(source, ())):
                derived[name] = values[-1]
        if "reset" in iterations:
            derived["resets"] = np.count_nonzero(iterations["reset"] == 1)
        if "f_best" in self.summary:  # which may be better than the last row
            derived.pop("precision", None)
        return derived | self.summary


def length(columns: Columns) -> int:
    return len(next(iter(columns.values()), ()))


def distance(f_best: Any, f_opt: Any, maximize: bool) -> Any:
    """The precision: how far a value is from the optimum."""
    return f_opt - f_best if maximize else f_best - f_opt


def best_so_far(values: np.ndarray, maximize: bool) -> np.ndarray:
    """The running best. NaN ranks last: until a number appears, the best is infinitely bad."""
    better, worst = (np.fmax, -np.inf) if maximize else (np.fmin, np.inf)
    return better.accumulate(better(values, worst))


def improvements(evaluations: np.ndarray, best: np.ndarray) -> np.ndarray:
    """The rows at which a running best changes, with one row for an evaluation at most."""
    changed = np.ones(len(best), bool)
    changed[1:] = best[1:] != best[:-1]
    rows = changed.nonzero()[0]
    when = evaluations[rows]
    is_last = np.ones(len(rows), bool)
    is_last[:-1] = when[1:] != when[:-1]
    return rows[is_last]


def progress_of(evaluations: np.ndarray, values: np.ndarray, maximize: bool) -> Columns:
    """The `progress` rows of a run that saw `values` at `evaluations`."""
    best = best_so_far(values, maximize)
    rows = improvements(evaluations, best)
    return {"evaluations": evaluations[rows], "f_best": best[rows]}

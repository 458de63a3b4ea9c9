"""What a batch records as it goes, and when a run ends. Values here are always minimised."""

import math
from collections import defaultdict
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from dredes_analysis.common.compiling import inlined
from dredes_analysis.store import Columns
from runner.strategy.pinning import pinned_kernel
from runner.strategy.selection import beats
from runner.strategy.series import STATE_SERIES, series_of
from runner.strategy.state import State, lengthened
from runner.strategy.vectors import copy

VALUE_SERIES = ("f_generation", "f_mean", "f_best")
SERIES = ("generation", "evaluations", *VALUE_SERIES, *STATE_SERIES)
FIRST_STATE_SERIES, RESET = SERIES.index(STATE_SERIES[0]), SERIES.index("reset")
OUTCOMES = ("running", "budget", "generations", "target", "stagnation", "failed", "other")
RUNNING, BUDGET, GENERATIONS, TARGET, STAGNATION, FAILED, OTHER = range(len(OUTCOMES))
NO_LIMIT = 2**62

IMPROVEMENT = np.dtype([("run", "i8"), ("evaluations", "i8"), ("f_best", "f8")])
TALLY = np.dtype(
    [
        *[(name, "i8") for name in ("evaluations", "generations", "outcome")],
        ("row", "i8"),  # that of the latest generation, which thinning may yet overwrite
        ("next_kept", "i8"),  # the next generation that thinning keeps
        *[(name, "f8") for name in ("f_opt", "f_best", "previous_best")],
        *[(name, "f8") for name in ("best", "total", "counted")],  # of the open generation
    ],
    align=True,
)


class Limits(NamedTuple):
    budget: int = NO_LIMIT
    generations: int = NO_LIMIT
    target: float = math.nan  # a precision, or a value where f_opt is NaN
    tolerance: float = 0.0
    thin_after: int = NO_LIMIT


class Journal:
    """`rows` is how many a run is expected to need in `iterations`; it may use more."""

    def __init__(
        self, f_opt: np.ndarray, dimension: int, limits: Limits, rows: int, keep_points: bool
    ) -> None:
        runs = len(f_opt)
        self.limits = limits
        self.tally = np.zeros(runs, TALLY)
        self.tally["f_opt"], self.tally["row"], self.tally["next_kept"] = f_opt, -1, 1
        self.tally["f_best"] = self.tally["previous_best"] = self.tally["best"] = np.nan
        self.outcome = self.tally["outcome"]
        self.x_best = np.full((runs, dimension), np.nan)
        self._series = np.empty((len(SERIES), runs, rows))
        self._further: dict[str, np.ndarray] = {}  # own series and vectors, by run and row
        self._spare_rows = rows
        self._improvements, self._improved = np.empty(0, IMPROVEMENT), 0
        self._points: list[tuple[np.ndarray, ...]] | None = [] if keep_points else None
        self._other_rows: dict[tuple[int, str], list[dict[str, Any]]] = defaultdict(list)
        self._reasons: dict[int, str] = {}

    def note(
        self,
        live: np.ndarray,
        rows: np.ndarray,
        points: np.ndarray,
        values: np.ndarray,
        ends_generation: bool = True,
    ) -> None:
        """Count evaluations. Those of `live[i]` are from `rows[i]` up to `rows[i + 1]`."""
        points, values = np.ascontiguousarray(points, float), np.ascontiguousarray(values, float)
        if (needed := self._improved + len(values)) > len(self._improvements):
            self._improvements = lengthened(self._improvements, 2 * needed, axis=0)
        if self._spare_rows == 0:
            self._make_room()
        self._spare_rows -= ends_generation
        if self._points is not None:
            owners = np.repeat(live, np.diff(rows))
            generations = self.tally["generations"][owners] + 1
            self._points.append((owners, generations, values.copy(), points.copy()))
        self._improved = _note(
            self.tally, self.x_best, self._improvements, self._improved, self._series, self.limits,
            live, rows, points, values, ends_generation,
        )  # fmt: skip

    def log_state(self, state: State, live: np.ndarray) -> bool:
        """Complete the latest rows. Returns whether any of these runs has ended."""
        return _log_state(self.tally, self._series, self.limits.budget, state, live)

    def log_further(self, runs: Any, columns: Mapping[str, Any]) -> None:
        """Add series or vectors to the latest row of a run, or of each of an array of runs."""
        row = self.tally["row"][runs]
        for name, values in columns.items():
            if name in STATE_SERIES:
                self._series[SERIES.index(name), runs, row] = values
                continue
            if name not in self._further:
                shape = (*self._series.shape[1:], *np.shape(values)[np.ndim(runs) :])
                self._further[name] = np.full(shape, np.nan)
            self._further[name][runs, row] = values

    def clear_further(self, runs: Any) -> None:
        """The latest row may hold those of a generation that thinning has dropped."""
        for values in self._further.values():
            values[runs, self.tally["row"][runs]] = np.nan

    def add_row(self, run: int, table: str, row: dict[str, Any]) -> None:
        self._other_rows[run, table].append(row)

    def end(self, run: int, reason: str) -> None:
        """End a run, unless it has ended."""
        if self.outcome[run] == RUNNING:
            self.outcome[run], self._reasons[run] = BUDGET if reason == "budget" else OTHER, reason

    def stop_reason(self, run: int) -> str:
        return self._reasons[run] if self.outcome[run] == OTHER else OUTCOMES[self.outcome[run]]

    def tables(self, sign: float) -> list[dict[str, Columns]]:
        """Each run's tables. `sign` is -1 where the objective was negated."""
        tables: list[dict[str, Columns]] = []
        for run, last in enumerate(self.tally["row"].tolist()):
            rows = dict(zip(SERIES, self._series[:, run, : last + 1], strict=True))
            if sign < 0:
                rows |= {name: -rows[name] for name in VALUE_SERIES}
            rows |= {name: values[run, : last + 1] for name, values in self._further.items()}
            tables.append({"iterations": rows})
        improvements = self._improvements[: self._improved]
        progress = {"evaluations": improvements["evaluations"]}
        progress["f_best"] = sign * improvements["f_best"]
        _deal_out(tables, "progress", improvements["run"], progress)
        if self._points:
            owners, generation, f, x = map(np.concatenate, zip(*self._points, strict=True))
            _deal_out(tables, "points", owners, {"generation": generation, "f": sign * f, "x": x})
            for points in (each["points"] for each in tables):
                points["evaluations"] = np.arange(1, len(points["f"]) + 1)
        for (run, table), listed in self._other_rows.items():
            names = dict.fromkeys(name for row in listed for name in row)
            tables[run][table] = {name: [row.get(name) for row in listed] for name in names}
        return tables

    def _make_room(self) -> None:
        used, rows = int(self.tally["row"].max()) + 1, self._series.shape[2]
        if used == rows:
            rows += rows // 2 + 1
            self._series = lengthened(self._series, rows, axis=2)
            for name, values in self._further.items():
                self._further[name] = lengthened(values, rows)
                self._further[name][:, used:] = np.nan
        self._spare_rows = rows - used


def _deal_out(
    tables: list[dict[str, Columns]], table: str, owners: np.ndarray, columns: Columns
) -> None:
    """Give each run its rows of a table."""
    order = np.argsort(owners.astype(np.uint16), kind="stable")  # 16 bits are sorted by radix
    ends = np.bincount(owners, minlength=len(tables)).cumsum().tolist()
    columns = {name: values[order] for name, values in columns.items()}
    for of_run, start, end in zip(tables, [0, *ends], ends, strict=False):
        of_run[table] = {name: values[start:end] for name, values in columns.items()}


@pinned_kernel
def _note(
    tally: np.ndarray,
    x_best: np.ndarray,
    improvements: np.ndarray,
    improved: int,
    series: np.ndarray,
    limits: Limits,
    live: np.ndarray,
    rows: np.ndarray,
    points: np.ndarray,
    values: np.ndarray,
    ends_generation: bool,
) -> int:
    for i, run in enumerate(live):
        t, best_row = tally[run], -1
        for row in range(rows[i], rows[i + 1]):
            value = values[row]
            t.evaluations += 1
            if beats(value, t.f_best):
                new = improvements[improved]
                new.run, new.evaluations, new.f_best = run, t.evaluations, value
                t.f_best, best_row = value, row
                improved += 1
            if not math.isnan(value):
                t.best = value if beats(value, t.best) else t.best
                t.total, t.counted = t.total + value, t.counted + 1
        if best_row >= 0:
            copy(x_best[run], points[best_row], points.shape[1])
        if ends_generation:
            _end_generation(tally, run, series, limits)
    return improved


@inlined
def _end_generation(tally: np.ndarray, run: int, series: np.ndarray, limits: Limits) -> None:
    t = tally[run]
    if t.generations >= t.next_kept:
        t.next_kept = t.generations + 1 + t.generations // limits.thin_after
        t.row += 1
    elif t.generations == 0 or series[RESET, run, t.row] == 1:
        t.row += 1
    t.generations += 1
    f_best = math.inf if math.isnan(t.f_best) else t.f_best  # no number yet is infinitely bad
    row = (float(t.generations), float(t.evaluations), t.best, t.total / t.counted, f_best)
    for column in range(len(SERIES)):
        series[column, run, t.row] = row[column] if column < len(row) else math.nan
    if t.outcome == RUNNING:
        if t.f_best - (0.0 if math.isnan(t.f_opt) else t.f_opt) <= limits.target:
            t.outcome = TARGET
        elif abs(t.best - t.previous_best) < limits.tolerance:
            t.outcome = STAGNATION
        elif t.evaluations >= limits.budget:
            t.outcome = BUDGET
        elif t.generations >= limits.generations:
            t.outcome = GENERATIONS
    t.previous_best, t.best, t.total, t.counted = t.best, math.nan, 0.0, 0.0


@pinned_kernel
def _log_state(
    tally: np.ndarray, series: np.ndarray, budget: int, state: State, live: np.ndarray
) -> bool:
    ended = False
    for run in live:
        t = tally[run]
        for column, value in enumerate(series_of(state, run)):
            series[FIRST_STATE_SERIES + column, run, t.row] = value
        if t.outcome in (RUNNING, GENERATIONS) and t.evaluations + state.c[run].lam > budget:
            t.outcome = BUDGET
        ended |= t.outcome != RUNNING
    return ended

"""What a batch records as it goes, and when a run ends. Values here are always minimised."""

import math
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from dredes_analysis.compiling import inlined, lean_kernel
from runner.strategy.selection import beats
from runner.strategy.state import State, of_run
from runner.strategy.vectors import dot, set_scaled

SERIES = (
    *("f_generation", "f_mean", "f_best", "sigma", "v_norm", "v_mean"),
    *("ps_norm", "ps_mean", "pc_norm", "pc_mean", "sampled_dimension", "reset"),
)
F_GENERATION, RESET = SERIES.index("f_generation"), SERIES.index("reset")
VECTORS = ("mean", "v", "ps", "pc")
RUNNING, STAGNATION, TARGET, FAILED = range(4)
IMPROVEMENT = np.dtype([("position", "i8"), ("evaluations", "i8"), ("f_best", "f8")])


class Pages(NamedTuple):
    series: np.ndarray  # (series, run, generation), so that each becomes a column without a copy
    vectors: np.ndarray  # (vector, run, generation, d); no generations unless they are wanted
    improvements: np.ndarray
    f_best: np.ndarray
    generations: np.ndarray
    outcome: np.ndarray
    f_opt: np.ndarray
    target: float  # NaN for none
    tolerance: float


class Journal:
    def __init__(
        self,
        f_opt: np.ndarray,
        shape: tuple[int, int, int],
        *,
        vectors: bool,
        target: float,
        tolerance: float,
    ) -> None:
        generations, self._lam, d = shape
        runs = len(f_opt)
        self._improved = 0
        self.pages = Pages(
            series=np.empty((len(SERIES), runs, generations)),
            vectors=np.empty((len(VECTORS), runs, generations * vectors, d)),
            improvements=np.empty(0, IMPROVEMENT),
            f_best=np.full(runs, np.nan),
            generations=np.zeros(runs, np.int64),
            outcome=np.full(runs, RUNNING),
            f_opt=f_opt,
            target=float(target),
            tolerance=float(tolerance),
        )

    def record(self, state: State, live: np.ndarray, values: np.ndarray) -> bool:
        """Note a generation of the live runs. Returns whether any of them has ended."""
        needed = self._improved + values.size
        if needed > len(self.pages.improvements):
            longer = np.empty(2 * needed, IMPROVEMENT)
            longer[: self._improved] = self.pages.improvements[: self._improved]
            self.pages = self.pages._replace(improvements=longer)
        self._improved, ended = _record_all(self.pages, state, live, values, self._improved)
        return ended

    def runs(self, sign: float) -> dict[str, pa.Array]:
        """Columns of the runs table. `sign` is -1 where the objective was negated."""
        pages = self.pages
        resets = [
            series[:n].sum()
            for series, n in zip(pages.series[RESET], pages.generations, strict=True)
        ]
        return {
            "f_opt": pa.array(sign * pages.f_opt, from_pandas=True),
            **self._best_so_far(pages.f_best, pages.f_opt, sign),
            "evaluations": pa.array(pages.generations * self._lam),
            "generations": pa.array(pages.generations),
            "resets": pa.array(resets),
        }

    def iterations(self, sign: float) -> pa.Table:
        pages = self.pages
        lengths = pages.generations
        whole = (lengths == pages.series.shape[2]).all()

        def rows(by_run: np.ndarray) -> np.ndarray:
            if whole:
                return by_run.reshape(-1, *by_run.shape[2:])
            return np.concatenate([run[:n] for run, n in zip(by_run, lengths, strict=True)])

        position = np.repeat(np.arange(len(lengths)), lengths)
        generation = np.arange(1, len(position) + 1) - (np.cumsum(lengths) - lengths)[position]
        columns = dict(zip(SERIES, map(rows, pages.series), strict=True))
        columns |= self._best_so_far(columns["f_best"], pages.f_opt[position], sign)
        for name in ("f_generation", "f_mean"):
            columns[name] = sign * columns[name]
        if pages.vectors.size:
            vectors = dict(zip(VECTORS, map(rows, pages.vectors), strict=True))
            vectors["v"] = np.sqrt(np.sort(vectors["v"], axis=1))
            offsets = np.arange(len(position) + 1) * pages.vectors.shape[3]
            for name, vector in vectors.items():
                columns[name] = pa.ListArray.from_arrays(offsets, vector.ravel())
        clock = {"generation": generation, "evaluations": generation * self._lam}
        return pa.table({"position": position, **clock, **columns})

    def progress(self, sign: float) -> pa.Table:
        rows = self.pages.improvements[: self._improved]
        best = self._best_so_far(rows["f_best"], self.pages.f_opt[rows["position"]], sign)
        return pa.table({"position": rows["position"], "evaluations": rows["evaluations"], **best})

    @staticmethod
    def _best_so_far(f_best: np.ndarray, f_opt: np.ndarray, sign: float) -> dict[str, pa.Array]:
        return {
            "f_best": pa.array(sign * f_best),
            "precision": pa.array(f_best - f_opt, mask=np.isnan(f_opt)),
        }


@lean_kernel
def _record_all(
    pages: Pages, state: State, live: np.ndarray, values: np.ndarray, improved: int
) -> tuple[int, bool]:
    ended = False
    for i in range(len(live)):
        run, g = live[i], pages.generations[live[i]]
        for k, value in enumerate(values[i]):
            if beats(value, pages.f_best[run]):
                row = pages.improvements[improved]
                row.position, row.evaluations, row.f_best = run, g * values.shape[1] + k + 1, value
                pages.f_best[run] = value
                improved += 1
        _write_row(pages, of_run(state, run), run, values[i])
        best = pages.series[F_GENERATION, run]
        if pages.outcome[run] == RUNNING:
            f_opt = 0.0 if math.isnan(pages.f_opt[run]) else pages.f_opt[run]
            if pages.f_best[run] - f_opt <= pages.target:
                pages.outcome[run] = TARGET
            elif g > 0 and abs(best[g] - best[g - 1]) < pages.tolerance:
                pages.outcome[run] = STAGNATION
        pages.generations[run] += 1
        ended |= pages.outcome[run] != RUNNING
    return improved, ended


@inlined
def _write_row(pages: Pages, s: State, run: int, values: np.ndarray) -> None:
    d, g = len(s.mean), pages.generations[run]
    best, total, counted = math.nan, 0.0, 0
    for value in values:
        if not math.isnan(value):
            best = value if beats(value, best) else best
            total, counted = total + value, counted + 1
    trace = v_sum = ps_sum = pc_sum = 0.0
    for j in range(d):
        trace += s.eigenvalues[j]
        v_sum += math.sqrt(s.eigenvalues[j])
        ps_sum += s.ps[j]
        pc_sum += s.pc[j]
    row = (
        best, total / counted, pages.f_best[run], s.now.sigma, math.sqrt(trace), v_sum / d,
        math.sqrt(dot(s.ps, s.ps, d)), ps_sum / d, math.sqrt(dot(s.pc, s.pc, d)), pc_sum / d,
        float(s.now.sampled_dimension), 1.0 if s.now.age == 0 else 0.0,
    )  # fmt: skip
    for column, value in enumerate(row):
        pages.series[column, run, g] = value
    if pages.vectors.size:
        for column, vector in enumerate((s.mean, s.eigenvalues, s.ps, s.pc)):
            set_scaled(pages.vectors[column, run, g], 1.0, vector, d)

"""What a batch records as it goes, and when a run ends. Values here are always minimised."""

import math
from typing import NamedTuple

import numpy as np

from dredes_analysis.common.compiling import inlined, lean_kernel
from dredes_analysis.store import Columns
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

    def tables(self, sign: float) -> list[dict[str, Columns]]:
        """Each run's `iterations` and `progress`. `sign` is -1 where the objective was negated."""
        pages, lengths = self.pages, self.pages.generations.tolist()
        series = dict(zip(SERIES, pages.series, strict=True))
        with np.errstate(invalid="ignore"):  # rows after a run's end hold anything
            series["f_best"] = np.fmin(series["f_best"], np.inf)  # no number yet is infinitely bad
            series |= {name: sign * series[name] for name in ("f_generation", "f_mean", "f_best")}
        if pages.vectors.size:
            series |= dict(zip(VECTORS, pages.vectors, strict=True))
        generation = np.arange(1, max(lengths) + 1)
        evaluations = generation * self._lam
        improvements = pages.improvements[: self._improved]
        order = np.argsort(improvements["position"], kind="stable")
        ends = np.bincount(improvements["position"], minlength=len(lengths)).cumsum().tolist()
        when, best = improvements["evaluations"][order], sign * improvements["f_best"][order]
        tables = []
        for run, (n, start, end) in enumerate(zip(lengths, [0, *ends], ends, strict=False)):
            iterations = {name: values[run, :n] for name, values in series.items()}
            iterations |= {"generation": generation[:n], "evaluations": evaluations[:n]}
            if "v" in iterations:
                iterations["v"] = np.sqrt(np.sort(iterations["v"], axis=1))
            progress = {"evaluations": when[start:end], "f_best": best[start:end]}
            tables.append({"iterations": iterations, "progress": progress})
        return tables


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

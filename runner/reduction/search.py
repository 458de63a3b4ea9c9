"""One run whose CMA-ES moves between the whole space and subspaces of it."""

import math
from contextlib import suppress
from typing import Any

import numpy as np

from dredes_analysis.common.errors import DredesError
from runner.algorithm import Algorithm
from runner.optimizers import OptimizerProblem
from runner.reduction.gaussian import Gaussian, Slice
from runner.reduction.subspace import Subspace, refit_row
from runner.seeds import Purpose
from runner.strategy.restarts import Start
from runner.strategy.strategy import Strategy

# Of C's trace. It keeps C positive definite, and is below what the rule on its condition allows.
SMALLEST_VARIANCE = 1e-15


class Search:
    """In k dimensions it is an ordinary k-dimensional CMA-ES, with that one's λ and rates."""

    def __init__(self, problem: OptimizerProblem, algorithm: Algorithm, start: Start) -> None:
        self.problem, self._algorithm, self.d = problem, algorithm, problem.dimension
        self._strategies: dict[int, Strategy] = {}
        self._logged = problem.evaluations
        self._sampled_dimension, self._last_sampled = self.d, problem.generations
        self.begin(start, None)

    @property
    def k(self) -> int:
        return self._es.dimension

    @property
    def sigma(self) -> float:
        return float(self._es.state.now["sigma"][0])

    @property
    def evaluations_of_start(self) -> int:
        return self.problem.evaluations - self._began_at

    @property
    def path_surplus(self) -> float:
        """How much longer p_σ is than under random selection, in standard deviations."""
        state = self._es.state
        built_up = 1 - (1 - state.c["c_sigma"][0]) ** (2 * state.now["age"][0])
        return float(state.ps[0] @ state.ps[0] / built_up - self.k) / math.sqrt(2 * self.k)

    @property
    def stopped(self) -> str | None:
        if self.evaluations_of_start >= self.start.evaluations:
            return "start_budget"
        return self._es.stopped(0)

    @property
    def may_go_on(self) -> bool:
        """Whether the rule that stopped it may only mean that its subspace is spent."""
        return self.k < self.d and self.stopped not in ("degenerate", "start_budget", "own_rule")

    def begin(self, start: Start, subspace: Subspace | None) -> None:
        self.start, self.age, self._began_at = start, 0, self.problem.evaluations
        for strategy in self._strategies.values():
            strategy.state.now["age"] = 0
        self._enter(Gaussian.spherical(start.mean, start.sigma), subspace)
        self._es.start(0, start._replace(mean=np.zeros(self.k)) if self.slice else start)

    def move(self, whole: Gaussian, subspace: Subspace | None, factor: float = 1.0) -> None:
        """Go on from this state, in this subspace or the whole space, with a factor on λ."""
        self._enter(whole, subspace)
        inside, es = self.slice.inside if self.slice else whole, self._es
        C = inside.axes.T @ inside.axes
        C += SMALLEST_VARIANCE * np.trace(C) * np.eye(self.k)
        now = es.state.now[0]
        age = now["age"].item()  # the stopping rules look back over all its generations
        es.start(0, self.start._replace(mean=inside.mean, C=C, factor=factor * self.start.factor))
        now["age"], now["sigma"] = age, inside.sigma
        es.state.ps[0], es.state.pc[0] = inside.ps, inside.pc

    def step(self) -> None:
        """One generation, whose `points` and `values` stay until the next."""
        problem, es = self.problem, self._es
        now = es.state.now[0]
        now["generation"], now["evaluations"] = problem.generations, problem.evaluations
        coordinates, self._sampled_dimension = es.ask(), self.k
        self.points = self.slice.points(coordinates) if self.slice else coordinates.copy()
        self.values = problem.search(self.points)
        es.tell(self.values)
        self.age, self._last_sampled = self.age + 1, problem.generations + 1
        if self.age == 1:  # and no sooner, since own weights set the rates
            problem.add_row("starts", generation=self._last_sampled, **es.parameters(0))

    def best_and_middle_value(self) -> tuple[float, float]:
        ranked = np.sort(self.values).tolist()
        return ranked[0], ranked[len(ranked) // 2]

    def whole(self) -> Gaussian:
        """The present state in all d dimensions."""
        state = self._es.state
        variances, axes = np.linalg.eigh(state.C[0])
        lengths = np.sqrt(np.maximum(variances, SMALLEST_VARIANCE * variances[-1]))
        mean, ps, pc = (array[0].copy() for array in (state.mean, state.ps, state.pc))
        inside = Gaussian(mean, self.sigma, lengths[:, None] * axes.T, ps, pc)
        return self.slice.lift(inside) if self.slice else inside

    def note(self, subspace: Subspace | None) -> None:
        """Add a choice to `refits`, under the last generation that was sampled before it."""
        row = refit_row(subspace, self.d, self.problem.space.scale)
        self.problem.add_row("refits", generation=self._last_sampled, **row)

    def end_generation(self) -> None:
        """Log the evaluations since the last row, probes among them, with the present state."""
        problem = self.problem
        if problem.evaluations > self._logged:
            self._logged = problem.evaluations
            restarted = self.evaluations_of_start == 0
            series = {"sampled_dimension": self._sampled_dimension, "reset": restarted}
            vectors = self._vectors() if problem.wants_vectors else None
            problem.end_generation(self._es.series(0) | series, vectors)

    def _vectors(self) -> dict[str, Any]:
        """In d dimensions, with no spread outside the subspace."""
        vectors = self._es.vectors(0)
        if not self.slice:
            return vectors
        basis = self.slice.basis
        return {
            "mean": self.slice.points(vectors["mean"]),
            "v": np.append(np.zeros(self.d - self.k), vectors["v"]),
            "ps": vectors["ps"] @ basis,
            "pc": vectors["pc"] @ basis,
            "C": basis.T @ vectors["C"] @ basis,
        }

    def _enter(self, whole: Gaussian, subspace: Subspace | None) -> None:
        problem = self.problem
        k = self._workable(subspace.k) if subspace else self.d
        self.slice = Slice(whole, subspace.padded(k)) if subspace and k < self.d else None
        if k not in self._strategies:
            # In the whole space the run draws what it would draw without any reduction.
            seed = [problem.seed, Purpose.REDUCER, k] if self.slice else problem.seed
            self._strategies[k] = Strategy(self._algorithm, k, [seed], problem.protocol)
        self._es = self._strategies[k]
        if self.slice and (limits := problem.space.largest_deviations) is not None:
            with np.errstate(divide="ignore"):
                self._es.largest_deviations = (limits / np.abs(self.slice.basis)).min(axis=1)

    def _workable(self, fewest: int) -> int:
        """The least dimension that the settings allow: `msr` needs 2, and many parents more."""
        algorithm = self._algorithm.model_copy(update={"mean": "uniform"})
        for k in range(fewest, self.d):
            with suppress(DredesError):
                algorithm.check_dimension(k)
                return k
        return self.d

"""A batch of CMA-ES runs that are asked and told together, each with a λ of its own."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from dredes_analysis.common.cma_defaults import RATES, parent_weights, population
from dredes_analysis.common.errors import DredesError
from runner.seeds import Seed
from runner.space import USUAL_BOX, Space
from runner.strategy import rules, stopping
from runner.strategy.constants import constants
from runner.strategy.eigen import decompose, new_workspace
from runner.strategy.mutation import sample
from runner.strategy.normals import Normals, pseudo_random
from runner.strategy.own_rules import OwnRules
from runner.strategy.restarts import Start
from runner.strategy.series import STATE_SERIES, series_of
from runner.strategy.state import empty_state, with_room
from runner.strategy.step_size import Cumulative
from runner.strategy.update import adapt_all, limit_deviations
lazy from runner.algorithm import Algorithm

THRESHOLD_BUDGET_PER_DIM = 10_000  # where a study sets only generations
FIRST_THRESHOLD = 0.1  # of the box's diagonal


class Protocol(NamedTuple):
    """What a strategy must know of the study and the problem."""

    space: Space
    budget: int | None = None
    generations: int | None = None
    precision: float = math.nan  # the target, where that is a precision


def _first_threshold(space: Space) -> float:
    """It bounds ‖z‖, which has no unit, so a box with bounds counts as the usual one."""
    usual = 2 * USUAL_BOX * math.sqrt(space.dimension)
    return FIRST_THRESHOLD * (usual if space.bounded else space.diagonal)


def _raise(run: int, fault: str) -> None:
    raise DredesError(fault)


class Strategy:
    """It works in search coordinates, minimises, and never restarts by itself.

    A run is live from `start` until `end`. `on_failure` hears of each run that an own rule fails.
    """

    def __init__(
        self,
        algorithm: Algorithm,
        dimension: int,
        seeds: Sequence[Seed],
        protocol: Protocol,
        on_failure: Callable[[int, str], None] = _raise,
    ) -> None:
        runs, modules, space = len(seeds), algorithm.modules, protocol.space
        self.dimension = dimension
        self.settings = {"modules": "+".join(modules)} | algorithm.strategy_parameters()
        self.state, self._scratch = with_room(empty_state(runs, dimension), 0)
        self.state.now["sampled_dimension"] = dimension
        self.live = np.empty(0, np.int64)
        self.rows = np.zeros(1, np.int64)  # the i-th live run has points[rows[i] : rows[i + 1]]
        self.points = np.empty((0, dimension))
        generations = protocol.generations or protocol.budget or stopping.LONGEST_HISTORY
        sequence = rules.chosen(rules.SEQUENCES, modules, pseudo_random)
        rngs = [np.random.default_rng(seed) for seed in seeds]
        self.normals = Normals(sequence, rngs, dimension, generations)
        self.stopping = stopping.new_stopping(
            runs, generations, algorithm.restart_rule == "reset", protocol.precision, space.sigma
        )
        self.refresh_due = np.zeros(runs, np.bool_)
        self.own = OwnRules(self, algorithm, seeds, on_failure) if algorithm.own_rules else None

        self._weights = rules.chosen(rules.WEIGHTS, modules, parent_weights)
        self._step_size = rules.chosen(rules.STEP_SIZES, modules, Cumulative)(runs)
        self._threshold = _first_threshold(space) if "threshold" in modules else 0.0
        self._budget = protocol.budget or THRESHOLD_BUDGET_PER_DIM * space.dimension
        self.largest_deviations = space.largest_deviations if dimension == space.dimension else None
        self._constants: dict[tuple[int, int], tuple[np.ndarray, np.ndarray]] = {}
        self._sizes = np.zeros(runs, np.int64)  # λ, or 0 for a run that is not live
        self._sizes_changed = False
        self._workspace = new_workspace(dimension)
        self._identity = np.eye(dimension)

    def start(self, run: int, start: Start) -> None:
        lam, mu = size = population(self.dimension, self.settings, start.factor)
        if size not in self._constants:
            weights = self._weights(lam, mu)[None]
            self._constants[size] = constants(self.settings, self.dimension, lam, weights)
            if 2 * lam > self.state.f.shape[1]:
                self.state, self._scratch = with_room(self.state, 2 * lam)
        self.set_constants(slice(run, run + 1), *self._constants[size])
        s, now, watch = self.state, self.state.now[run], self.stopping.watch[run]
        now["sigma"] = watch["first_sigma"] = start.sigma
        now["age"] = now["elders"] = now["stop"] = 0
        watch["allowance"] = start.evaluations
        s.mean[run] = start.mean
        s.ps[run] = s.pc[run] = s.y_w[run] = 0.0
        s.eigenvalues[run] = s.D[run] = 1.0
        s.C[run] = s.B[run] = self._identity
        if start.C is not None:
            s.C[run] = start.C
            self.refresh(run)
        self._sizes_changed |= self._sizes[run] != lam
        self._sizes[run] = lam
        if self.own:
            self.own.forget(run)

    def end(self, runs: np.ndarray) -> None:
        self._sizes[runs], self._sizes_changed = 0, True

    def ask(self) -> np.ndarray:
        """The points of all live runs. It is the same array until a run ends or changes its λ."""
        if changed := self._sizes_changed:
            self._lay_out()
        state, live = self.state, self.live
        self.normals.supply(state, live, changed)
        if self.own:
            self.own.before_sampling(changed)
        normals = self.normals.block
        self._step_size.place(state, live, normals)
        sample(state, self._scratch, live, normals, self._threshold, self._budget, self.points)
        return self.points

    def tell(self, values: np.ndarray) -> bool:
        """Update the live runs. Returns whether a stopping rule holds for any of them."""
        state, live, own = self.state, self.live, self.own
        values = np.ascontiguousarray(values, np.float64)
        if own:
            own.before_update(values)
        adapt_all(state, self._scratch, live, self.points, values, self.refresh_due)
        if not (own and own.sets_step_size):
            self._step_size.adapt(state, live)
        if own:
            own.after_update()
        if self.largest_deviations is not None:
            limit_deviations(state, live, self.largest_deviations)
        decompose(state.C, live, state.eigenvalues, state.B, self.refresh_due, self._workspace)
        return stopping.finish_generation(state, self.stopping, live, self.refresh_due)

    def stopped(self, run: int) -> str | None:
        """The stopping rule that held after the latest generation."""
        return stopping.RULES[self.state.now["stop"][run]]

    def refresh(self, run: int) -> None:
        """Call this after writing a run's C."""
        s = self.state
        self.refresh_due[run] = True
        decompose(s.C, np.array([run]), s.eigenvalues, s.B, self.refresh_due, self._workspace)
        s.D[run] = np.sqrt(s.eigenvalues[run])

    def set_constants(self, runs: Any, c: np.ndarray, weights: np.ndarray) -> None:
        self.state.c[runs] = c
        self.state.weights[runs, : weights.shape[1]] = weights

    def parameters(self, run: int) -> dict[str, float]:
        """A run's row of the table `starts`, without its generation."""
        c = self.state.c[run]
        sizes = {"population_size": int(c["lam"]), "parents": int(c["mu"])}
        rates = {name: float(c[name]) for name in ("mu_eff", *RATES)}
        return sizes | rates | {"sigma": float(self.stopping.watch["first_sigma"][run])}

    def series(self, run: int) -> dict[str, float]:
        """A run's state as in the table `iterations`, with the series of own rules."""
        own = {name: values[run] for name, values in self.own.series.items()} if self.own else {}
        return dict(zip(STATE_SERIES, series_of(self.state, run), strict=True)) | own

    def vectors(self, runs: Any) -> dict[str, np.ndarray]:
        """The vectors and C of one run, or of an array of runs."""
        s = self.state
        with np.errstate(invalid="ignore"):  # a run may have ended because C degenerated
            v = np.sqrt(np.sort(s.eigenvalues[runs], axis=-1))
        return {"mean": s.mean[runs], "v": v, "ps": s.ps[runs], "pc": s.pc[runs], "C": s.C[runs]}

    def _lay_out(self) -> None:
        self.live = np.flatnonzero(self._sizes)
        self.rows = np.zeros(len(self.live) + 1, np.int64)
        np.cumsum(self._sizes[self.live], out=self.rows[1:])
        self.state.now["first_row"][self.live] = self.rows[:-1]
        self.points = np.empty((self.rows[-1], self.dimension))
        self._sizes_changed = False

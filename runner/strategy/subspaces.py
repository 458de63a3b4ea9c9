"""When a reducer is refitted, and which generations are sampled in its subspace."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from runner import reducers
from runner.algorithm import Algorithm
from runner.reducers import Population, fit_subspace
from runner.seeds import Purpose, stream
from runner.strategy.state import lengthened
from runner.strategy.strategy import Strategy

GUIDE_BLOCK = 256  # generations for which the guide's chances are drawn at a time


class Subspaces:
    """The reducer of a batch. A run's schedule follows its age, so it starts anew at a restart."""

    def __init__(self, algorithm: Algorithm, strategy: Strategy, seeds: Sequence[int]) -> None:
        self._algorithm, self._strategy, self._d = algorithm, strategy, strategy.dimension
        self._reducer = algorithm.load_reducer()
        reducers.prepare(self._reducer, algorithm.forest)
        self._rngs = [stream(seed, Purpose.REDUCER) for seed in seeds]
        self._guide_rngs = [stream(seed, Purpose.GUIDE) for seed in seeds]
        self._chance = algorithm.guide_probability if "guide" in algorithm.modules else 0.0
        self._generations = 0
        self._probes = 0 if "noprobe" in algorithm.modules else algorithm.history
        self._points = np.empty((len(seeds), algorithm.history, 0, self._d))
        self._values = np.empty((len(seeds), algorithm.history, 0))
        self._kept_dimension = np.full(len(seeds), self._d)

    def choose_dimensions(self) -> None:
        now, slot = self._strategy.state.now, self._generations % GUIDE_BLOCK
        if slot == 0:
            self._draws = np.array([rng.random(GUIDE_BLOCK) for rng in self._guide_rngs])
        self._generations += 1
        until_refit = -now["age"] % self._algorithm.interval
        is_guided = self._draws[:, slot] < self._chance
        in_full = (now["age"] == 0) | (until_refit < self._probes) | is_guided
        now["sampled_dimension"] = np.where(in_full, self._d, self._kept_dimension)

    def remember(self, live: np.ndarray, points: np.ndarray, values: np.ndarray) -> None:
        """Call this before the update, which ages the runs."""
        state = self._strategy.state
        sizes = state.c["lam"][live]
        if sizes.max() > self._values.shape[2]:
            self._points = lengthened(self._points, sizes.max(), axis=2)
            self._values = lengthened(self._values, sizes.max(), axis=2)
        runs = np.repeat(live, sizes)
        slots = state.now["age"][runs] % self._algorithm.history
        places = np.arange(len(runs)) - state.now["first_row"][runs]
        self._points[runs, slots, places], self._values[runs, slots, places] = points, values

    def due(self, live: np.ndarray) -> list[int]:
        """The runs that have just finished generation 1, 1 + interval, and so on."""
        age = self._strategy.state.now["age"][live]
        return live[(age > 0) & ((age - 1) % self._algorithm.interval == 0)].tolist()

    def refit(self, run: int) -> dict[str, Any]:
        """Returns its row of `refits`."""
        state = self._strategy.state
        known, lam = min(state.now["age"][run], self._algorithm.history), state.c["lam"][run]
        population = Population(
            points=self._points[run, :known, :lam].reshape(-1, self._d),
            values=self._values[run, :known, :lam].ravel(),
            rng=self._rngs[run],
            share=self._algorithm.share,
            trees=self._algorithm.trees,
            forest=self._algorithm.forest,
        )
        P, kept = fit_subspace(self._reducer, population)
        state.P[run, : len(P)], self._kept_dimension[run] = P, len(P)
        return {"kept_dimension": len(P), "kept": None if kept is None else np.sort(kept)}

"""When a reducer is refitted, and which generations are sampled in its subspace."""

from collections.abc import Sequence

import numpy as np

from dredes_analysis.store import Columns
from runner.algorithm import Algorithm
from runner.reducers import Population, fit_subspace
from runner.strategy.constants import Constants
from runner.strategy.state import State


class Subspaces:
    """The reducer of a batch. A run's schedule follows its age, so it starts anew at a reset."""

    def __init__(
        self, algorithm: Algorithm, c: Constants, seeds: Sequence[int], generations: int
    ) -> None:
        self._algorithm, self._d = algorithm, c.d
        self._reducer = algorithm.load_reducer()
        # Streams of their own, so that neither shifts the run's normal samples.
        self._rngs = [np.random.default_rng([seed, 1]) for seed in seeds]
        chance = algorithm.guide_probability if "guide" in algorithm.modules else 0.0
        self._guided = np.array(
            [np.random.default_rng([seed, 2]).random(generations) < chance for seed in seeds]
        )
        self._probes = 0 if "noprobe" in algorithm.modules else algorithm.history
        self._history = min(algorithm.history, generations)
        self._points = np.empty((len(seeds), self._history, c.lam, c.d))
        self._values = np.empty((len(seeds), self._history, c.lam))
        self._kept_dimension = np.full(len(seeds), c.d)
        self._refits: list[list[tuple[int, int, np.ndarray | None]]] = [[] for _ in seeds]

    def choose_dimensions(self, state: State, generation: int) -> None:
        age = state.now["age"]
        until_refit = -age % self._algorithm.interval
        in_full = (age == 0) | (until_refit < self._probes) | self._guided[:, generation - 1]
        state.now["sampled_dimension"] = np.where(in_full, self._d, self._kept_dimension)

    def remember(
        self, state: State, live: np.ndarray, points: np.ndarray, values: np.ndarray
    ) -> None:
        """Call this before the update, which ages the runs."""
        slots = state.now["age"][live] % self._history
        self._points[live, slots], self._values[live, slots] = points, values

    def due(self, state: State, live: np.ndarray) -> list[int]:
        """The runs that have just finished generation 1, 1 + interval, and so on."""
        age = state.now["age"][live]
        return live[(age > 0) & ((age - 1) % self._algorithm.interval == 0)].tolist()

    def refit(self, state: State, run: int, generation: int) -> None:
        known = min(state.now["age"][run], self._history)
        population = Population(
            points=self._points[run, :known].reshape(-1, self._d),
            values=self._values[run, :known].ravel(),
            rng=self._rngs[run],
            share=self._algorithm.share,
            trees=self._algorithm.trees,
            forest=self._algorithm.forest,
        )
        P, kept = fit_subspace(self._reducer, population)
        state.P[run, : len(P)], self._kept_dimension[run] = P, len(P)
        self._refits[run].append((generation, len(P), None if kept is None else np.sort(kept)))

    def refits_of(self, run: int) -> Columns:
        names = ("generation", "kept_dimension", "kept")
        return {name: [refit[i] for refit in self._refits[run]] for i, name in enumerate(names)}

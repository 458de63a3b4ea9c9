"""Which generations of a batch are sampled in a reducer's subspace. The update stays whole."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from runner.algorithm import Algorithm
from runner.reduction.learning import Learner, Schedule
from runner.reduction.subspace import refit_row
from runner.seeds import Purpose, stream
from runner.strategy.strategy import Strategy

GUIDE_BLOCK = 256  # generations for which the guide's chances are drawn at a time


class Subspaces:
    """The reducer of a batch. A run's schedule follows its age, so it starts anew at a restart."""

    def __init__(self, algorithm: Algorithm, strategy: Strategy, seeds: Sequence[int]) -> None:
        self._strategy, self._d = strategy, strategy.dimension
        self._schedule = Schedule(algorithm)
        self._learners = [Learner(algorithm, seed) for seed in seeds]
        self._guide_rngs = [stream(seed, Purpose.GUIDE) for seed in seeds]
        self._generations = 0
        self._kept_dimension = np.full(len(seeds), self._d)

    def choose_dimensions(self) -> None:
        now, slot = self._strategy.state.now, self._generations % GUIDE_BLOCK
        if slot == 0:
            self._draws = np.array([rng.random(GUIDE_BLOCK) for rng in self._guide_rngs])
        self._generations += 1
        is_guided = self._draws[:, slot] < self._schedule.guide_chance
        in_full = self._schedule.is_in_full(now["age"]) | is_guided
        now["sampled_dimension"] = np.where(in_full, self._d, self._kept_dimension)

    def remember(self, live: np.ndarray, points: np.ndarray, values: np.ndarray) -> None:
        """Call this before the update, which ages the runs."""
        ages, rows = self._strategy.state.now["age"][live], self._strategy.rows
        for i in np.flatnonzero(self._schedule.is_remembered(ages)).tolist():
            its = slice(rows[i], rows[i + 1])
            self._learners[live[i]].remember(ages[i], points[its], values[its])

    def due(self, live: np.ndarray) -> list[int]:
        return live[self._schedule.is_refit_due(self._strategy.state.now["age"][live])].tolist()

    def refit(self, run: int) -> dict[str, Any]:
        """Returns its row of `refits`."""
        chosen = self._learners[run].refit()
        self._strategy.state.P[run, : chosen.k], self._kept_dimension[run] = chosen.basis, chosen.k
        return refit_row(chosen, self._d)

"""Where and how large a run's CMA-ES starts, at first and after each stop."""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np

from runner.seeds import Purpose, Seed, stream
from runner.space import Space
lazy from runner.algorithm import Algorithm

LARGEST_FACTOR = 2**9  # as in Hansen (2009); later starts stay at that size
SMALLEST_SIGMA_FACTOR = 0.01


class Start(NamedTuple):
    mean: np.ndarray  # in search coordinates
    sigma: float
    factor: float = 1.0  # λ, over that of the algorithm's settings
    evaluations: float = math.inf  # the most that this start may use
    C: np.ndarray | None = None  # the identity, unless the start is warm


class Restarts:
    """The starts of one run."""

    def __init__(self, algorithm: Algorithm, space: Space, seed: Seed) -> None:
        self._rule, self._mean = algorithm.restart_rule, algorithm.mean
        self._space, self._seed = space, seed
        self._sigma = algorithm.sigma or space.sigma
        self._large_factor = 1
        self._regime, self._used = "small", {"small": 0, "large": 0}

    def first(self) -> Start:
        return Start(self._new_mean(), self._sigma)

    def next(self, evaluations: int) -> Start | None:
        """What follows a stop, once the run has used so many evaluations in all."""
        if self._rule == "none":
            return None
        self._used[self._regime] += evaluations - sum(self._used.values())
        if self._rule == "bipop" and self._used["small"] < self._used["large"]:
            self._regime = "small"
            size, spread = self._rng.random(2).tolist()
            sigma = self._sigma * SMALLEST_SIGMA_FACTOR**spread
            factor = self._large_factor ** (size**2)
            return Start(self._new_mean(), sigma, factor, self._used["large"] / 2)
        if self._rule in ("ipop", "bipop"):
            self._regime, self._large_factor = "large", min(2 * self._large_factor, LARGEST_FACTOR)
        return Start(self._new_mean(), self._sigma, self._large_factor)

    @cached_property
    def _rng(self) -> np.random.Generator:
        return stream(self._seed, Purpose.STARTS)

    def _new_mean(self) -> np.ndarray:
        if self._mean == "uniform":
            return self._space.draw_start(self._rng)
        return self._space.to_search(np.full(self._space.dimension, self._mean, float))

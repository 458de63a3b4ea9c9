"""When a reducer is refitted, and what it learns from."""

from collections import deque
from typing import Any

import numpy as np

from runner import reducers
from runner.algorithm import Algorithm
from runner.reduction.subspace import Subspace
from runner.seeds import Purpose, stream
from runner.settings import code_name


class Schedule:
    """Each answer is for a run's age, the generations since its start, or for an array of ages."""

    def __init__(self, algorithm: Algorithm) -> None:
        self._interval = algorithm.interval
        self._first = min(algorithm.history, algorithm.interval)
        self._probes = 0 if "noprobe" in algorithm.modules else algorithm.probe_generations
        self._remembered = self._probes or algorithm.history
        self.guide_chance = algorithm.guide_probability if "guide" in algorithm.modules else 0.0

    def is_in_full(self, age: Any) -> Any:
        """Whether the next generation is sampled in all dimensions, whatever the guide says."""
        return self._is_among_last(self._probes, age)

    def is_remembered(self, age: Any) -> Any:
        return self._is_among_last(self._remembered, age)

    def is_refit_due(self, age: Any) -> Any:
        return (age >= self._first) & ((age - self._first) % self._interval == 0)

    def _is_among_last(self, generations: int, age: Any) -> Any:
        return (age < self._first) | ((self._first - age - 1) % self._interval < generations)


class Learner:
    """One run's reducer, with the generations that it remembers of the present start."""

    def __init__(self, algorithm: Algorithm, seed: int) -> None:
        self._algorithm, self._reducer = algorithm, algorithm.load_reducer()
        reducers.prepare(self._reducer, algorithm.forest)
        self._rng = stream(seed, Purpose.REDUCER)
        self._history: deque[tuple[np.ndarray, np.ndarray]] = deque(maxlen=algorithm.history)

    def remember(self, age: int, points: np.ndarray, values: np.ndarray) -> None:
        if age == 0:
            self._history.clear()
        self._history.append((points.copy(), values.copy()))

    def refit(self) -> Subspace:
        algorithm, (points, values) = self._algorithm, zip(*self._history, strict=True)
        generations = np.repeat(np.arange(len(values)), [len(some) for some in values])
        population = reducers.Population(
            points=np.concatenate(points),
            values=np.concatenate(values),
            rng=self._rng,
            share=algorithm.share,
            trees=algorithm.trees,
            forest=algorithm.forest,
            generations=generations if algorithm.history > 1 else None,
        )
        basis, kept = reducers.fit_subspace(self._reducer, population)
        return Subspace(basis, code_name(self._reducer), kept)

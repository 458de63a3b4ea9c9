"""Values of a user's objective are saved as they come, so that none is paid for twice.

A run is repeatable, so an interrupted one is resumed by making it again, with the saved value
for each evaluation whose number and point are the same as before.
"""

import time
from collections.abc import Callable, Iterable
from functools import partial
from typing import cast

import numpy as np

from dredes_analysis.store import REPLAYED_VALUE, ReplayFile, Run, Store
from runner.planning import Job
from runner.problems import OwnFunction

SAVE_SECONDS = 5


class Replays:
    """Those of a batch's runs."""

    def __init__(self, store: Store, job: Job) -> None:
        self._keys = [(instance, number) for instance, number in job.runs.tolist()]
        self._files = [ReplayFile(store, job.cell, *key) for key in self._keys]
        self._saved = [np.sort(file.load(), order="key") for file in self._files]
        self._evaluations = [0] * len(self._files)
        self._unsaved: list[list[tuple[int, np.ndarray, list[float]]]] = [[] for _ in self._files]
        self._save_at = time.monotonic() + SAVE_SECONDS

    def around(self, run: int, function: object) -> Callable[[np.ndarray], np.ndarray]:
        return partial(self._evaluate, run, cast(OwnFunction, function))

    def save(self) -> None:
        for file, unsaved in zip(self._files, self._unsaved, strict=True):
            if any(values for _, _, values in unsaved):
                numbers = np.concatenate([first + np.arange(len(f)) for first, _, f in unsaved])
                points = np.concatenate([x[: len(f)] for _, x, f in unsaved])
                records = np.empty(len(numbers), REPLAYED_VALUE)
                records["key"] = _keys(numbers, points)
                records["value"] = [value for _, _, values in unsaved for value in values]
                file.append(records)
            unsaved.clear()
        self._save_at = time.monotonic() + SAVE_SECONDS

    def discard(self, stored: Iterable[Run]) -> None:
        for run in stored:
            position = self._keys.index((run.instance, run.number or 0))
            self._unsaved[position].clear()
            self._files[position].delete()

    def _evaluate(self, run: int, function: OwnFunction, points: np.ndarray) -> np.ndarray:
        first, values = self._evaluations[run], self._replayed(run, points)
        self._evaluations[run] += len(points)
        fresh: list[float] | None = None
        for some in function.values_as_they_come(points[len(values) :]):
            if fresh is None:
                fresh = []
                self._unsaved[run].append(
                    (first + len(values), points[len(values) :].copy(), fresh)
                )
            fresh += some
            values += some
            if time.monotonic() > self._save_at:
                self.save()
                fresh = None
        return np.array(values)

    def _replayed(self, run: int, points: np.ndarray) -> list[float]:
        """The saved values of the first points, up to one that has none."""
        if not len(saved := self._saved[run]):
            return []
        keys = _keys(self._evaluations[run] + np.arange(len(points)), points)
        found = saved[np.minimum(np.searchsorted(saved["key"], keys), len(saved) - 1)]
        return found["value"][np.logical_and.accumulate(found["key"] == keys)].tolist()


def _keys(numbers: np.ndarray, points: np.ndarray) -> np.ndarray:
    """A 64-bit hash of each evaluation's number and point."""
    words = np.column_stack([numbers.astype(np.uint64), points.view(np.uint64)])
    words ^= words >> np.uint64(32)
    odd = np.uint64(0x9E3779B97F4A7C15)  # from the golden ratio, as in Fibonacci hashing
    return words @ np.cumprod(np.full(words.shape[1], odd))

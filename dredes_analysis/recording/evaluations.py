"""The evaluations of a run while it is being recorded."""

import math
from array import array
from contextlib import suppress
from typing import Any

import numpy as np

from dredes_analysis.common.errors import DredesError
from dredes_analysis.store import Columns

_FLOATS = {float, np.float64}


class Evaluations:
    """Counts values and notes each improvement. Inside this class, lower is better."""

    def __init__(self, dimension: int, maximize: bool) -> None:
        self.count = 0
        self.best = math.inf
        self.x_best: Any = None
        self._dimension, self._sign = dimension, -1.0 if maximize else 1.0
        self._improved = array("d")  # pairs of an evaluation and its value
        self._points = array("d")  # rows of a generation, an evaluation, its value and its point
        self._open = array("d")  # the values since the last generation ended

    @property
    def f_best(self) -> float:
        return self._sign * self.best

    def add(self, numbers: list[float], points: np.ndarray | None = None) -> None:
        sign, best, row = self._sign, self.best, None
        for position, number in enumerate(numbers):
            if sign * number < best:  # never true of NaN, which so ranks last
                best, row = sign * number, position
            elif self.count + position:
                continue
            self._improved.extend((self.count + position + 1, sign * best))
        if row is not None:
            self.x_best = None if points is None else points[row].copy()
        self.best, self.count = best, self.count + len(numbers)
        self._open.extend(numbers)

    def keep_points(self, generation: int, numbers: list[float], points: np.ndarray) -> None:
        """Keep the points of the evaluations that were added last."""
        rows = np.empty((len(numbers), 3 + self._dimension))
        rows[:, 0], rows[:, 2], rows[:, 3:] = generation, numbers, points
        rows[:, 1] = np.arange(self.count - len(numbers), self.count) + 1
        self._points.frombytes(rows.tobytes())

    def as_points(self, given: Any, count: int) -> np.ndarray | None:
        """`given` as a row for each of `count` evaluations, if that is what it holds."""
        with suppress(TypeError, ValueError):
            points = np.asarray(given, float)
            if points.shape == (count, self._dimension) or (
                points.size == self._dimension * count and 1 in (count, self._dimension)
            ):
                return points.reshape(count, self._dimension)
            if points.shape == (self._dimension, count):  # as in SciPy's vectorised calls
                return points.T
        return None

    def end_generation(self) -> dict[str, Any]:
        """The columns of `iterations` that the values give. NaN is left out of best and mean."""
        numbers, self._open = self._open.tolist(), array("d")
        if not numbers:
            raise DredesError(
                "record() found no new evaluations: pass the generation's values, or give the "
                "optimiser run.watch(objective) and let it evaluate in this process"
            )
        if math.isnan(total := sum(numbers)):
            numbers = [number for number in numbers if not math.isnan(number)] or [math.nan]
            total = sum(numbers)
        return {
            "evaluations": self.count,
            "f_generation": min(numbers) if self._sign > 0 else max(numbers),
            "f_mean": total / len(numbers),
            "f_best": self._sign * self.best,
        }

    def tables(self, generations: int) -> dict[str, Columns]:
        when, best = np.array(self._improved).reshape(-1, 2).T
        tables = {"progress": {"evaluations": when.astype(np.int64), "f_best": best}}
        if self._points:
            rows = np.array(self._points).reshape(-1, 3 + self._dimension)
            tables["points"] = {
                "generation": np.where(rows[:, 0] <= generations, rows[:, 0], np.nan),
                "evaluations": rows[:, 1],
                "f": rows[:, 2],
                "x": rows[:, 3:],
            }
        return tables


def as_numbers(values: Any) -> list[float]:
    # The usual cases are quicker without NumPy.
    if isinstance(values, float):
        return [float(values)]
    if isinstance(values, list) and set(map(type, values)) <= _FLOATS:
        return array("d", values).tolist()
    with suppress(TypeError, ValueError):
        numbers = np.asarray(values, float)
        if values is not None and numbers.squeeze().ndim <= 1:
            return numbers.ravel().tolist()
    raise DredesError(f"expected one number for each evaluation, not {values!r:.80}")

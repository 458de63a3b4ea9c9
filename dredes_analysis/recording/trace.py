"""One run while it is being recorded."""

import functools
import math
from array import array
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from dredes_analysis.common.errors import DredesError
from dredes_analysis.recording.adapters import state_of
from dredes_analysis.recording.series import Series
from dredes_analysis.store import Columns, check_series_name

STANDARD_SERIES = ("sigma", "v_norm", "v_mean", "ps_norm", "ps_mean", "pc_norm", "pc_mean")
_FLOATS = {float, np.float64}


class Trace:
    """Collects a run's evaluations and generations. `Recorder.run` makes one."""

    def __init__(self, maximize: bool) -> None:
        self.evaluations = 0
        self.stop_reason: str | None = None
        self._sign = -1.0 if maximize else 1.0  # inside this class, lower is better
        self._best = math.inf
        self._improved_at, self._improved_to = array("q"), array("d")
        self._series = Series()
        self._names: set[str] = set()
        self._is_watching = self._is_finished = False
        self._generation_start, self._generation_best, self._generation_sum = 0, math.inf, 0.0

    @property
    def generations(self) -> int:
        return self._series.length

    def watch(self, objective: Callable[..., Any]) -> Callable[..., Any]:
        """Wrap an objective, for an optimiser that calls it itself. It may return several values.

        >>> differential_evolution(run.watch(f), bounds, callback=lambda *_: run.record())
        """
        self._is_watching = True

        @functools.wraps(objective, updated=())
        def watched(*arguments: Any, **keywords: Any) -> Any:
            values = objective(*arguments, **keywords)
            self._count(values)
            return values

        return watched

    def record(
        self, values: ArrayLike | None = None, optimizer: Any = None, **series: float
    ) -> None:
        """End a generation.

        `values` are its objective values in the order of evaluation; leave them out if the
        objective is watched. `optimizer` is a pycma, cmaes or modcma object after its update.
        Each keyword adds a number to the series of that name.

        >>> run.record(values, es, spread=np.std(values))
        """
        if values is not None and self._is_watching:
            raise DredesError(
                "this run watches its objective, so values given to record() would count twice; "
                "call record(optimizer=...) without them"
            )
        if optimizer is not None and isinstance(values, float):
            raise DredesError(
                "record() counts an evaluation for each value, so pass all of the generation's "
                "values and not only the best"
            )
        state = None if optimizer is None else state_of(optimizer)
        row = {name: self._checked(name, value) for name, value in series.items()}
        if values is not None:
            self._count(values)
        size = self.evaluations - self._generation_start
        if not size:
            raise DredesError(
                "record() found no new evaluations: pass the generation's values, or give the "
                "optimiser run.watch(objective) and let it evaluate in this process"
            )
        row["evaluations"] = self.evaluations
        row["f_generation"] = self._sign * self._generation_best
        row["f_mean"] = self._generation_sum / size
        row["f_best"] = self._sign * self._best
        self._series.append(row, state)
        self._generation_start = self.evaluations
        self._generation_best, self._generation_sum = math.inf, 0.0

    def finish(self) -> tuple[Columns, Columns]:
        """The run's `progress` and `iterations`, without their precision."""
        self._is_finished = True
        if not self.evaluations:
            raise DredesError(
                "the run ended without an evaluation: call run.record(values) in each "
                "generation, or give the optimiser run.watch(objective)"
            )
        progress = {
            "evaluations": np.array(self._improved_at),
            "f_best": self._sign * np.array(self._improved_to),
        }
        iterations = self._series.columns()
        if iterations:
            iterations["generation"] = np.arange(1, self.generations + 1)
        return progress, iterations

    def _count(self, values: Any) -> None:
        if self._is_finished:
            raise DredesError("this run has ended; start another with recorder.run(...)")
        numbers = _numbers(values)
        sign, best = self._sign, self._generation_best
        for evaluation, number in enumerate(numbers, self.evaluations + 1):
            if sign * number < best:  # never true of NaN, which so ranks last
                best = sign * number
            elif evaluation > 1:
                continue
            if best < self._best or evaluation == 1:
                self._best = best
                self._improved_at.append(evaluation)
                self._improved_to.append(best)
        self.evaluations += len(numbers)
        self._generation_best = best
        self._generation_sum += sum(numbers)

    def _checked(self, name: str, value: Any) -> float:
        if name not in self._names:
            check_series_name(name)
            self._names.add(name)
        try:
            return math.nan if value is None else float(value)
        except (TypeError, ValueError):
            raise DredesError(f"the series {name} takes one number, not {value!r:.80}") from None


def _numbers(values: Any) -> list[float]:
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

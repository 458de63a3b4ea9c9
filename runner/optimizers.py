"""Any optimiser as an algorithm: the `problem` that it is given, and how it is ended."""

import random
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import Any, NoReturn

import numpy as np

from dredes_analysis.common.errors import DredesError
from dredes_analysis.store import check_series_name
from runner import journal
from runner.algorithm import Algorithm
from runner.batch import Batch, Handover
from runner.seeds import Purpose, stream
from runner.strategy.restarts import Restarts

# So many single points without `record` are no generation: the optimiser marks none.
LARGEST_GENERATION = 10_000


class RunEnded(BaseException):
    """Ends an optimiser from within. `except Exception` in a library must not catch it."""


class OptimizerProblem:
    """What an optimiser is given. It is always to be minimised.

    >>> def random_search(problem, rng):
    ...     while True:  # dredes ends it at the budget or the target
    ...         problem(rng.uniform(problem.lower, problem.upper, (10, problem.dimension)))
    >>> runner.Algorithm(name="random", optimizer=random_search)
    """

    def __init__(
        self, batch: Batch, run: int, algorithm: Algorithm, seed: int, handover: Handover | None
    ) -> None:
        self._batch, self._journal, self._run = batch, batch.journal, run
        self._objective, self._tally = batch.objectives[run], batch.journal.tally[run]
        self.seed, self.space, self.protocol = seed, batch.space, batch.protocol
        self.dimension, self.budget = self.space.dimension, batch.protocol.budget
        self.lower, self.upper = self.space.lower.copy(), self.space.upper.copy()
        self.handover, self._algorithm = handover, algorithm
        self.wants_vectors = batch.job.study.vectors or batch.job.study.covariance
        self.evaluations = int(self._tally["evaluations"])
        self._offset = float(np.nan_to_num(self._tally["f_opt"]))
        self._open: list[tuple[np.ndarray, np.ndarray]] = []  # not yet in the journal
        self._latest_points = np.empty((0, self.dimension))
        self._marks_generations = self._each_point_is_one = self._has_hit_target = False

    @cached_property
    def _first(self) -> Any:
        return self.handover or Restarts(self._algorithm, self.space, self.seed).first()

    @property
    def start(self) -> np.ndarray:
        """Where a local search should begin: as `mean` says, or where the first algorithm was."""
        return self.space.to_problem(self._first.mean).copy()

    @property
    def sigma(self) -> float:
        """A first step size to go with `start`."""
        return self._first.sigma

    @property
    def generations(self) -> int:
        return int(self._tally["generations"])

    def __call__(self, x: Any) -> Any:
        """The value of a point, or the values of rows of points, which are a generation."""
        points = np.array(x, dtype=float, ndmin=2, order="C")
        if points.ndim > 2 or points.shape[1] != self.dimension:
            raise DredesError(
                f"problem() takes a point of {self.dimension} numbers, or rows of such points, "
                f"not an array of shape {np.shape(x)}"
            )
        if self.space.bounded:
            if np.isnan(points).any():
                raise DredesError("problem() was given a point with NaN, which is in no bounds")
            points.clip(self.space.floor, self.space.ceiling, out=points)
        if np.ndim(x) < 2:
            value = float(self._evaluate(points)[0])
            if not self._marks_generations:
                self._guess_generations()
            return value
        self.end_generation()
        values = self._evaluate(points)
        self.end_generation()
        return values

    def record(self, **series: float) -> None:
        """End a generation of single points, and log numbers of your own with the latest one."""
        for name, value in series.items():
            check_series_name(name)
            if np.ndim(value) or np.asarray(value).dtype.kind not in "fiub":
                raise DredesError(f"record() takes a number for {name}, not {value!r:.60}")
        self._marks_generations = True
        self.end_generation(series)

    # The rest is for the optimisers of dredes itself.

    @property
    def is_running(self) -> bool:
        return bool(self._tally["outcome"] == journal.RUNNING)

    def search(self, points: np.ndarray) -> np.ndarray:
        """The values of rows in search coordinates. They join the open generation."""
        self._marks_generations = True
        return self._evaluate(self.space.to_problem(np.array(points, dtype=float, order="C")))

    def end_generation(
        self,
        series: Mapping[str, float] | None = None,
        vectors: Mapping[str, np.ndarray] | None = None,
    ) -> None:
        if self._open:
            points, values = map(np.concatenate, zip(*self._open, strict=True))
            self._open, self._latest_points = [], points
            self._journal.note(np.array([self._run]), np.array([0, len(values)]), points, values)
            self._journal.clear_further(self._run)
        if series and self.generations:
            self._journal.log_further(self._run, series)
        if vectors and self.generations:
            self._batch.log_vectors(self._run, vectors)

    def add_row(self, table: str, **row: Any) -> None:
        self._journal.add_row(self._run, table, row)

    def stop(self, reason: str) -> NoReturn:
        self.close(reason)
        raise RunEnded

    def close(self, reason: str) -> None:
        if self._marks_generations:
            self.end_generation()
        else:
            self._end_a_generation_at_each_point()
        if self.evaluations == 0:
            self._batch.fail(self._run, "the optimizer returned without evaluating a point")
        self._journal.end(self._run, reason)

    def hand_over(self) -> Handover | None:
        """The best point, and the spread of the latest generation if it had several points."""
        if np.isnan(best := self._journal.x_best[self._run]).any():
            return None
        spread = np.sqrt(np.mean(np.var(self._latest_points / self.space.scale, axis=0)))
        return Handover(self.space.to_search(best), spread if 0 < spread < np.inf else self.sigma)

    def _evaluate(self, points: np.ndarray) -> np.ndarray:
        batch, limits = self._batch, self._journal.limits
        # A generation that has hit the target ends with the call that did so.
        if self._has_hit_target or not self.is_running:
            raise RunEnded
        paid = points[: limits.budget - self.evaluations]
        values = None if len(paid) else np.empty(0)
        if len(paid):
            with batch.failing_alone(self._run, "objective", self._objective.is_own):
                values = batch.evaluate[self._run](paid)
                self._open.append((paid, minimised := batch.sign * values))
                self.evaluations += len(paid)
                self._has_hit_target = np.fmin.reduce(minimised) - self._offset <= limits.target
        if values is None or len(paid) < len(points):
            raise RunEnded
        if self._objective.noise:
            values = self._objective.noisy(values, self._noise_rng)
        return batch.sign * values

    @cached_property
    def _noise_rng(self) -> np.random.Generator:
        return stream(self.seed, Purpose.NOISE)

    def _guess_generations(self) -> None:
        """Until `record` is called, single points may be a generation each, or part of one."""
        most = self._journal.limits.generations
        if self.budget is None and len(self._open) > max(most, LARGEST_GENERATION // 10):
            raise DredesError(
                "the study's length is in generations, so end each with problem.record(), or "
                "give the study a budget_per_dim"
            )
        self._each_point_is_one |= len(self._open) > LARGEST_GENERATION
        if self._each_point_is_one:
            self._end_a_generation_at_each_point()

    def _end_a_generation_at_each_point(self) -> None:
        calls, self._open = self._open, []
        for call in calls:
            self._open = [call]
            self.end_generation()


def run_optimizer(
    batch: Batch, algorithm: Algorithm, handovers: Mapping[int, Handover]
) -> Callable[[int], Handover | None]:
    """Take the batch's running runs to their end, one by one. Returns what each hands over."""
    optimizer, seeds, ends = algorithm.load_optimizer(), batch.job.seeds(algorithm), {}
    culprit = "optimizer" if algorithm.optimizer else "reducer"
    is_own = bool(algorithm.own_code)
    for run in batch.running().tolist():
        started = time.thread_time()
        problem = OptimizerProblem(batch, run, algorithm, seeds[run], handovers.get(run))
        with suppress(RunEnded), batch.failing_alone(run, culprit, is_own), _seeded(seeds[run]):
            optimizer(problem, np.random.default_rng(seeds[run]))
        problem.close("returned")
        ends[run] = problem.hand_over() if batch.job.algorithm.first is algorithm else None
        batch.cpu_seconds[run] += time.thread_time() - started
    return ends.get


@contextmanager
def _seeded(seed: int) -> Iterator[None]:
    """Many libraries draw from the global generators, so those get the run's seed too."""
    states = random.getstate(), np.random.get_state()  # noqa: NPY002
    random.seed(seed)
    np.random.seed(divmod(seed, 2**32))  # noqa: NPY002
    try:
        yield
    finally:
        random.setstate(states[0])
        np.random.set_state(states[1])  # noqa: NPY002

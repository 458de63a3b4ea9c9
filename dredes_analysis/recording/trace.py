"""One run while it is being recorded."""

import functools
import math
import threading
import time
from collections.abc import Callable, Collection
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from dredes_analysis.common.checks import finite_number, whole_number
from dredes_analysis.common.errors import DredesError, did_you_mean
from dredes_analysis.recording.adapters import START_COLUMNS, Observer
from dredes_analysis.recording.evaluations import Evaluations, as_numbers
from dredes_analysis.recording.series import Series
from dredes_analysis.store import VECTORS, Columns, Labels, check_series_name

# A killed process loses the rows since its run's last snapshot. A snapshot holds the whole run, so
# those of a very long run are spaced more widely.
SECONDS_BETWEEN_SNAPSHOTS = 20.0
SHARE_OF_TIME_FOR_SNAPSHOTS = 0.02


class Trace:
    """Collects a run's evaluations and generations. `Recorder.run` makes one."""

    def __init__(
        self,
        labels: Labels,
        *,
        points: bool,
        vectors: Collection[str],
        check_best: Callable[[float], None],
        snapshot: Callable[[], None],
    ) -> None:
        self.stop_reason: str | None = None
        self.is_finished = False
        self._dimension, self._keeps_watched_points = labels.dimension, points
        self._check_best, self._snapshot = check_best, snapshot
        self._next_snapshot = time.monotonic() + SECONDS_BETWEEN_SNAPSHOTS
        self._values = Evaluations(labels.dimension, labels.maximize)
        self._series = Series(vectors)
        self._observer = Observer(keeps_mean="mean" in vectors)
        self._names = {"reset"}
        self._is_watching = False

    @property
    def evaluations(self) -> int:
        return self._values.count

    @property
    def generations(self) -> int:
        return len(self._series)

    def watch(self, objective: Callable[..., Any]) -> Callable[..., Any]:
        """Wrap an objective, for an optimiser that calls it itself. It may return several values.

        >>> from scipy.optimize import minimize, rosen
        >>> with da.Recorder(algorithm="BFGS").run("rosenbrock", dimension=2) as run:
        ...     result = minimize(run.watch(rosen), [0, 0], callback=lambda x: run.record())
        """
        self._is_watching = True
        one_at_a_time = threading.Lock()  # the optimiser may evaluate on several threads

        @functools.wraps(objective, updated=())
        def watched(*arguments: Any, **keywords: Any) -> Any:
            given = arguments[0] if arguments else None
            if isinstance(given, np.ndarray | list):  # the objective may change it
                given = given.copy()
            values = objective(*arguments, **keywords)
            with one_at_a_time:
                self._count(values, given, self._keeps_watched_points)
            return values

        return watched

    def record(
        self,
        values: ArrayLike | None = None,
        optimizer: Any = None,
        *,
        points: ArrayLike | None = None,
        **series: Any,
    ) -> None:
        """End a generation.

        `values` are its objective values in the order of evaluation; leave them out if the
        objective is watched. `optimizer` is a pycma, cmaes or modcma object after its update.
        `points` has a row for each value, and is kept. Each keyword adds a number to the series of
        that name, `reset=True` marks a restart, and `mean`, `v`, `ps`, `pc`, `C` and `C_diagonal`
        take arrays.

        >>> with da.Recorder(algorithm="random").run("sphere", dimension=2) as run:
        ...     X = np.random.default_rng(1).normal(size=(10, 2))
        ...     run.record((X**2).sum(axis=1), points=X, spread=X.std())
        """
        if self._is_watching and not (values is None and points is None):
            raise DredesError(
                "this run watches its objective, so values given to record() would count twice; "
                "leave out values and points, which Recorder(..., points=True) keeps"
            )
        if optimizer is not None and isinstance(values, float):
            raise DredesError(
                "record() counts an evaluation for each value, so pass all of the generation's "
                "values and not only the best"
            )
        row = {name: self._checked(name, value) for name, value in series.items()}
        state = None
        if optimizer is not None:
            state, is_reset = self._observer.observe(optimizer, self.generations + 1)
            row.setdefault("reset", is_reset)
        if values is not None:
            self._count(values, points, points is not None)
            if state and self._values.x_best is None:
                self._values.x_best = self._observer.point_with(self._values.f_best)
        self._series.append(row | self._values.end_generation(), state)

    def start(self, **parameters: float) -> None:
        """Say how your own CMA-ES is set from the next generation on. An adapter does so itself.

        The names are population_size, parents, sigma, mu_eff, c_sigma, d_sigma, c_c, c_1 and c_mu.
        """
        for name in parameters.keys() - START_COLUMNS:
            raise DredesError(
                f"a start has no parameter {name!r}{did_you_mean(name, START_COLUMNS)}"
            )
        given = {name: finite_number(value, name) for name, value in parameters.items()}
        for name in given.keys() & {"population_size", "parents"}:
            whole_number(given[name], name, 1)
        self._observer.starts.append((self.generations + 1, *map(given.get, START_COLUMNS)))

    def contents(self) -> tuple[dict[str, Any], dict[str, Columns]]:
        """The run so far: its own columns of `runs`, and its other tables."""
        tables = self._values.tables(self.generations)
        if iterations := self._series.columns():
            if "reset" in iterations:
                iterations["reset"] = iterations["reset"] > 0
            tables["iterations"] = iterations | {"generation": np.arange(1, self.generations + 1)}
        if starts := self._observer.starts:
            names = "generation", *START_COLUMNS
            tables["starts"] = dict(zip(names, np.array(starts, float).T, strict=True))
        x_best = self._values.x_best
        summary = {
            "evaluations": self.evaluations,
            "f_best": self._values.f_best,
            "x_best": None if x_best is None else np.ravel(x_best).astype(float).tolist(),
            "converged": self._observer.has_converged() if self.is_finished else None,
            "stop_reason": None if self.stop_reason is None else str(self.stop_reason),
        }
        return summary, tables

    def _count(self, values: Any, given_points: Any, keep_points: bool) -> None:
        if self.is_finished:
            raise DredesError("this run has ended; start another with recorder.run(...)")
        numbers, best = as_numbers(values), self._values.best
        points = (
            None if given_points is None else self._values.as_points(given_points, len(numbers))
        )
        if keep_points and points is None:
            raise DredesError(
                f"cannot keep the points: expected {len(numbers)} of dimension {self._dimension}, "
                f"one for each value, not {given_points!r:.80}"
            )
        self._values.add(numbers, points)
        if keep_points and points is not None:
            self._values.keep_points(self.generations + 1, numbers, points)
        if self._values.best < best:
            self._check_best(self._values.f_best)
        if (now := time.monotonic()) >= self._next_snapshot:
            self._snapshot()
            pause = (time.monotonic() - now) / SHARE_OF_TIME_FOR_SNAPSHOTS
            self._next_snapshot = now + max(SECONDS_BETWEEN_SNAPSHOTS, pause)

    def _checked(self, name: str, value: Any) -> Any:
        if name in VECTORS:
            size = self._dimension ** (2 if name == "C" else 1)
            if np.size(value) != size:
                raise DredesError(f"{name} takes {size} numbers, not {value!r:.80}")
            return np.array(value, float).ravel()
        if name not in self._names:
            check_series_name(name)
            self._names.add(name)
        try:
            return math.nan if value is None else float(value)
        except TypeError, ValueError:
            raise DredesError(f"the series {name} takes one number, not {value!r:.80}") from None

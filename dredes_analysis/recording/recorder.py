"""`Recorder`: the runs of one algorithm, gathered and written in batches."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from numbers import Integral
from pathlib import Path
from typing import Any, NamedTuple, Self

from dredes_analysis.common.checks import finite_number, whole_number
from dredes_analysis.common.errors import DredesError
from dredes_analysis.importers.runs import Fingerprints
from dredes_analysis.recording.trace import Trace
from dredes_analysis.store import (
    ROWS_PER_BATCH,
    Labels,
    Run,
    Store,
    check_name,
    id_and_name,
    recognise,
)

# The most finished work that a killed process can lose.
SECONDS_BETWEEN_WRITES = 30.0


class Problem(NamedTuple):
    function_id: int | None = None
    function_name: str | None = None
    suite: str = ""
    dimension: int | None = None
    instance: int = 1
    f_opt: float | None = None
    maximize: bool = False


class Recorder:
    """Archives the runs of any optimiser. A run that raises is dropped; finished ones are kept.

    >>> with da.Recorder("archive", study="mine", algorithm="pycma") as recorder:
    ...     with recorder.run("rosenbrock", dimension=10, f_opt=0) as run:
    ...         while not es.stop():
    ...             points = es.ask()
    ...             values = [rosenbrock(x) for x in points]
    ...             es.tell(points, values)
    ...             run.record(values, es)
    """

    def __init__(
        self, archive: str | Path = "archive", study: str = "recorded", *, algorithm: str
    ) -> None:
        for name in (study, algorithm):
            check_name(name)
        self._store = Store(archive)
        self.path = self._store.root
        self.study, self.algorithm = study, algorithm
        self.added = 0  # runs written so far that the archive did not have
        self._fingerprints = Fingerprints()
        self._filed: set[Labels] = set()
        self._waiting: list[Run] = []
        self._waiting_rows = 0
        self._next_write = -math.inf  # outside a `with` block, each run is written as it ends

    def __enter__(self) -> Self:
        self._next_write = time.monotonic() + SECONDS_BETWEEN_WRITES
        return self

    def __exit__(self, *exception: object) -> None:
        self._next_write = -math.inf
        self._write()

    def __repr__(self) -> str:
        return f"Recorder({str(self.path)!r}, {self.study!r}, algorithm={self.algorithm!r})"

    @contextmanager
    def run(
        self,
        function: Any,
        *,
        dimension: int | None = None,
        instance: int | None = None,
        f_opt: float | None = None,
        maximize: bool | None = None,
        suite: str | None = None,
        seed: int | None = None,
    ) -> Iterator[Trace]:
        """Record one run on `function`: a name, a number, or an ioh problem, which knows the rest.

        >>> with recorder.run(ioh.get_problem(8, instance=1, dimension=5), seed=1) as run: ...
        """
        given = {"dimension": dimension, "instance": instance, "f_opt": f_opt, "suite": suite}
        given |= {"maximize": maximize}
        problem = _describe(function, {key: v for key, v in given.items() if v is not None})
        if seed is not None and not (isinstance(seed, Integral) and -(2**63) <= seed < 2**63):
            raise DredesError(f"seed must be an integer of 64 bits with its sign, not {seed!r}")
        labels = self._file(problem)
        trace, started = Trace(problem.maximize), time.process_time()
        yield trace
        seed = None if seed is None else int(seed)
        summary = {"seed": seed, "cpu_seconds": time.process_time() - started}
        self._add(labels, problem, trace, summary)

    def _file(self, problem: Problem) -> Labels:
        """Claim a place in the archive first, so that no run is refused after it was paid for."""
        function = problem.function_id, problem.function_name
        dimension = whole_number(problem.dimension, "dimension")
        labels = recognise(
            Labels(self.algorithm, problem.suite, *function, dimension, problem.maximize)
        )
        if labels not in self._filed:
            self._store.register(self.study, self._store.place(self.study, [labels]).settings)
            self._filed.add(labels)
        return labels

    def _add(self, labels: Labels, problem: Problem, trace: Trace, summary: dict[str, Any]) -> None:
        progress, iterations = trace.finish()
        contents = (column.tobytes() for part in (progress, iterations) for column in part.values())
        description = labels, problem.instance, summary["seed"], trace.evaluations
        fingerprint = self._fingerprints.of(description, *contents)
        summary |= {
            "f_opt": problem.f_opt,
            "evaluations": trace.evaluations,
            "generations": trace.generations or None,
            "stop_reason": None if trace.stop_reason is None else str(trace.stop_reason),
        }
        run = Run(
            labels,
            problem.instance,
            fingerprint,
            summary,
            {"progress": progress, "iterations": iterations},
        )
        self._waiting.append(run)
        self._waiting_rows += run.row_count
        if self._waiting_rows >= ROWS_PER_BATCH or time.monotonic() >= self._next_write:
            self._write()

    def _write(self) -> None:
        if self._waiting:
            self.added += sum(self._store.add(self.study, self._waiting, threads=False).values())
            self._waiting, self._waiting_rows = [], 0
        if math.isfinite(self._next_write):
            self._next_write = time.monotonic() + SECONDS_BETWEEN_WRITES


def _describe(function: Any, given: dict[str, Any]) -> Problem:
    if hasattr(function, "meta_data"):
        problem = _from_ioh(function)
    elif isinstance(function, str | Integral) and str(function).strip():
        problem = Problem(*id_and_name(str(function)))
    else:
        raise DredesError(f"function must be a name, a number or an ioh problem, not {function!r}")
    problem = problem._replace(**given)
    return problem._replace(
        instance=whole_number(problem.instance, "instance"),
        f_opt=None if problem.f_opt is None else finite_number(problem.f_opt, "f_opt"),
        maximize=bool(problem.maximize),
    )


def _from_ioh(problem: Any) -> Problem:
    import ioh

    suites = ("SBOX", "BBOB", "CEC2013", "CEC2022", "PBO")
    suite = next((name for name in suites if isinstance(problem, getattr(ioh.problem, name))), "")
    about, f_opt = problem.meta_data, problem.optimum.y
    return Problem(
        about.problem_id,
        about.name,
        suite,
        about.n_variables,
        about.instance,
        f_opt if abs(f_opt) < 1e300 else None,  # ioh's stand-ins for an unknown optimum
        about.optimization_type.name == "MAX",
    )

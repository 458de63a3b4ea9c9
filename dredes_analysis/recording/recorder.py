"""`Recorder`: the runs of one algorithm, from any thread or process."""

import os
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from dredes_analysis.common.checks import whole_number
from dredes_analysis.common.errors import DredesError
from dredes_analysis.common.files import CannotWrite
from dredes_analysis.recording.outbox import Outbox
from dredes_analysis.recording.problem import Problem, describe
from dredes_analysis.recording.trace import Trace
from dredes_analysis.store import (
    VECTORS,
    Cell,
    Finding,
    ImpossibleValue,
    Instance,
    Knowledge,
    Labels,
    Run,
    Store,
    check_name,
    seeded_fingerprint,
)

INTERRUPTED = "interrupted"


@dataclass
class _InThisProcess:
    """The part of a recorder that is not handed on to a worker process."""

    outbox: Outbox
    pid: int = field(default_factory=os.getpid)
    lock: threading.Lock = field(default_factory=threading.Lock)
    cells: dict[Labels, Cell] = field(default_factory=dict)
    knowledge: dict[Instance, Knowledge] = field(default_factory=dict)
    open_blocks: int = 0


class Recorder:
    """Archives the runs of any optimiser. Threads and worker processes may share one.

    `points` keeps every point that a watched objective gets. `vectors` keeps an adapter's mean, v,
    ps, pc and C's diagonal, and `covariance` all of C. `budget` is the evaluations that each run
    may use, so that one which stops earlier by its own rule keeps its value until then.

    >>> import cma
    >>> with da.Recorder("archive", study="mine", algorithm="pycma") as recorder:
    ...     es = cma.CMAEvolutionStrategy([0, 0, 0], 0.5, {"maxiter": 20, "verbose": -9})
    ...     with recorder.run("rosenbrock", dimension=3, f_opt=0) as run:
    ...         while not es.stop():
    ...             points = es.ask()
    ...             values = [cma.ff.rosen(x) for x in points]
    ...             es.tell(points, values)
    ...             run.record(values, es)
    """

    def __init__(
        self,
        archive: str | Path = "archive",
        study: str = "recorded",
        *,
        algorithm: str,
        points: bool = False,
        vectors: bool = False,
        covariance: bool = False,
        budget: int | None = None,
    ) -> None:
        for name in (study, algorithm):
            check_name(name)
        self._store = Store(archive)
        self.path, self.study, self.algorithm = self._store.root, study, algorithm
        self._points, self._budget = points, budget
        self._vectors = [name for name in VECTORS if covariance or (vectors and name != "C")]
        self._is_batched_later = False  # outside a `with` block, each run is batched as it ends
        self._here = _InThisProcess(Outbox(self._store, study, algorithm))

    @property
    def added(self) -> int:
        """How many runs this object has put into batches that the archive did not have."""
        return self._local.outbox.added

    def __enter__(self) -> Self:
        local = self._local
        with local.lock:
            local.open_blocks += 1
            if local.open_blocks == 1:
                self._is_batched_later = True
                local.outbox.start()
        return self

    def __exit__(self, *exception: object) -> None:
        local = self._local
        with local.lock:
            local.open_blocks = max(0, local.open_blocks - 1)
            self._is_batched_later = bool(local.open_blocks)
            (local.outbox.flush if local.open_blocks else local.outbox.stop)()

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_here": None}

    def __repr__(self) -> str:
        return f"Recorder({str(self.path)!r}, {self.study!r}, algorithm={self.algorithm!r})"

    def save(self, archive: str | Path | None = None) -> None:
        """After a failed write, try again, or write the runs that wait to another archive."""
        self._local.outbox.flush(None if archive is None else Store(archive))

    @contextmanager
    def run(
        self,
        function: Any,
        *,
        dimension: int | None = None,
        instance: int | str | None = None,
        f_opt: float | None = None,
        maximize: bool | None = None,
        suite: str | None = None,
        seed: int | None = None,
        budget: int | None = None,
    ) -> Iterator[Trace]:
        """Record one run on `function`: a name, a number, or an ioh problem, which knows the rest.

        A run that raises keeps its rows, and is marked as cut off.

        >>> import ioh
        >>> problem = ioh.get_problem(8, instance=1, dimension=2)
        >>> with da.Recorder(algorithm="origin").run(problem, seed=1) as run:
        ...     value = run.watch(problem)([0, 0])
        """
        given = {"dimension": dimension, "instance": instance, "f_opt": f_opt, "suite": suite}
        problem = describe(self.algorithm, function, given | {"maximize": maximize})
        budget = self._budget if budget is None else budget
        stated = {
            "seed": None if seed is None else whole_number(seed, "seed", -(2**63), 2**63 - 1),
            "budget": None if budget is None else whole_number(budget, "budget", 1),
            "f_opt": problem.f_opt,
            "instance_name": problem.instance_name,
        }
        is_alone = threading.current_thread() is threading.main_thread()
        clock = time.process_time if is_alone else time.thread_time
        fingerprint, started = uuid.uuid4().hex, clock()
        withdrawals: list[Callable[[], None]] = []

        def so_far(cut_off: bool) -> Run:
            summary, tables = trace.contents()
            summary |= stated | {"cpu_seconds": clock() - started, "cut_off": cut_off}
            run = Run(problem.labels, problem.instance, fingerprint, summary, tables)
            if cut_off:
                summary |= {"stop_reason": INTERRUPTED, "converged": None}
            elif seed is not None:
                outcome = summary["seed"], summary["evaluations"], summary["f_best"]
                run.fingerprint = seeded_fingerprint(problem.instance, *outcome)
            return run

        def snapshot() -> None:
            with suppress(CannotWrite):
                withdrawals.append(self._store.keep_snapshot(self.study, so_far(cut_off=True)))
            withdraw_snapshots(keep=1)

        def withdraw_snapshots(keep: int) -> None:
            while len(withdrawals) > keep:
                withdrawals.pop(0)()

        knowledge, finding = self._admit(problem)
        check_best = knowledge.value_check(finding)
        trace = Trace(
            problem.labels,
            points=self._points,
            vectors=self._vectors,
            check_best=check_best,
            snapshot=snapshot,
        )
        cut_off = True
        try:
            yield trace
            cut_off = False
        finally:
            trace.is_finished = True
            try:
                if trace.evaluations:
                    run = so_far(cut_off)
                    # Again, since the optimiser may have caught the error.
                    knowledge.add(finding._replace(f_best=run.summary["f_best"]))
                    self._put(run)
            except ImpossibleValue:
                withdraw_snapshots(keep=0)
                if not cut_off:  # else the error is on its way already
                    raise
            withdraw_snapshots(keep=0)
        if not trace.evaluations:
            raise DredesError(
                "the run ended without an evaluation: call run.record(values) in each "
                "generation, or give the optimiser run.watch(objective)"
            )

    @property
    def _local(self) -> _InThisProcess:
        if not self._here or self._here.pid != os.getpid():
            self._here = _InThisProcess(Outbox(self._store, self.study, self.algorithm))
        return self._here

    def _admit(self, problem: Problem) -> tuple[Knowledge, Finding]:
        """Refuse a run before it is paid for, or return what is known of its instance."""
        local, labels = self._local, problem.labels
        with local.lock:
            if labels not in local.cells:
                placement = self._store.place(self.study, [labels])
                # Functions are recorded with their batches, many at a time.
                self._store.register(
                    self.study, {key: placement.settings[key] for key in ("source", "suite")}
                )
                local.cells |= placement.cells
            instance = Instance.of(local.cells[labels], labels, problem.instance)
            if instance not in local.knowledge:
                local.knowledge[instance] = Knowledge(self._store.findings(instance))
            knowledge = local.knowledge[instance]
        entrant = f"{self.algorithm!r} in the study {self.study!r}"
        finding = Finding(instance, problem.f_opt, None, entrant)
        knowledge.check(finding)
        return knowledge, finding

    def _put(self, run: Run) -> None:
        outbox = self._local.outbox
        outbox.put(run)
        if not self._is_batched_later:
            outbox.flush()

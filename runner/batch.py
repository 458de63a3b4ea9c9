"""What the runs of a batch share, whatever optimises them: objectives, limits and the journal."""

import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from dredes_analysis.store import Labels, Run
from runner import journal
from runner.journal import NO_LIMIT, Journal, Limits
from runner.planning import Job
from runner.replaying import Replays
from runner.settings import describe_exception
from runner.strategy.strategy import Protocol


class Handover(NamedTuple):
    """Where a run's first algorithm had come to at the switch, in search coordinates."""

    mean: np.ndarray
    sigma: float
    C: np.ndarray | None = None


class Batch:
    """A run is known by its position in `job.runs`."""

    def __init__(self, job: Job, replays: Replays | None = None) -> None:
        self.job, study, d = job, job.study, job.cell.dimension
        instances = job.runs[:, 0].tolist()
        by_instance = {i: study.objective(job.cell.function_id, i, d) for i in set(instances)}
        self.objectives = [by_instance[instance] for instance in instances]
        self.function, self.space = self.objectives[0], self.objectives[0].space
        self.sign = -1.0 if self.function.maximize else 1.0
        self.evaluate: list[Callable[[np.ndarray], np.ndarray]] = [
            replays.around(run, objective.evaluate) if replays else objective.evaluate
            for run, objective in enumerate(self.objectives)
        ]
        # Without a known optimum the target is a value, and is negated as the values are.
        precision = target = math.nan if study.target is None else study.target
        if math.isnan(self.function.f_opt):
            precision, target = math.nan, self.sign * target
        budget, generations = study.budget(d), study.most_generations
        self.protocol = Protocol(self.space, budget, generations, precision)
        limits = Limits(
            budget or NO_LIMIT,
            generations or NO_LIMIT,
            float(target),
            float(study.tolerance),
            study.thin_after or NO_LIMIT,
        )
        f_opt = self.sign * np.array([objective.f_opt for objective in self.objectives])
        self.journal = Journal(f_opt, d, limits, job.rows_per_run, study.points)
        self.cpu_seconds = np.zeros(len(instances))
        self.failures: list[str] = []

    def running(self) -> np.ndarray:
        return np.flatnonzero(self.journal.outcome == journal.RUNNING)

    def log_vectors(self, runs: Any, vectors: Mapping[str, np.ndarray]) -> None:
        """Log the mean, v, the paths and C of one run or several, as far as the study wants."""
        study, vectors = self.job.study, dict(vectors)
        C = vectors.pop("C", None)
        if "mean" in vectors:
            vectors["mean"] = self.space.to_problem(vectors["mean"])
        if C is not None:
            vectors["C_diagonal"] = C.diagonal(axis1=-2, axis2=-1)
        wanted = vectors if study.vectors else {}
        if C is not None and study.covariance:
            wanted["C"] = C.reshape(*C.shape[:-2], -1)
        self.journal.log_further(runs, wanted)

    def fail(self, run: int, cause: str, generation: int | None = None) -> None:
        """A fault in a user's code ends one run, and the rest of the batch goes on."""
        if self.journal.outcome[run] == journal.FAILED:
            return
        self.journal.outcome[run] = journal.FAILED
        (instance, number), cell = self.job.runs[run], self.job.cell
        generation = generation or self.journal.tally["generations"][run] + 1
        self.failures.append(
            f"{cause} in generation {generation} of run {number} of {cell.algorithm} on "
            f"{self.function.name} (function {cell.function_id}, dimension {cell.dimension}, "
            f"instance {instance})"
        )

    @contextmanager
    def failing_alone(
        self, run: int, culprit: str, is_own: bool, generation: int | None = None
    ) -> Iterator[None]:
        try:
            yield
        except (Exception, SystemExit) as error:
            if not is_own:
                raise
            self.fail(run, f"the {culprit} raised {describe_exception(error)}", generation)

    def finished_runs(self) -> list[Run]:
        """The runs to store, which are all but those whose own code failed."""
        job, cell, function, log = self.job, self.job.cell, self.function, self.journal
        labels = Labels(
            algorithm=cell.algorithm,
            suite=job.study.suite_name,
            function_id=cell.function_id,
            function_name=function.name,
            dimension=cell.dimension,
            maximize=function.maximize,
        )
        runs, has_best = [], ~np.isnan(log.tally["f_best"])
        each = zip(job.runs.tolist(), job.seeds(job.algorithm), log.tables(self.sign), strict=True)
        for run, ((instance, number), seed, tables) in enumerate(each):
            if log.outcome[run] == journal.FAILED:
                continue
            summary = {
                "seed": seed,
                "f_opt": self.objectives[run].f_opt,
                "f_best": tables["iterations"]["f_best"][-1],
                "x_best": log.x_best[run] if has_best[run] else None,
                "stop_reason": log.stop_reason(run),
                "budget": self._evaluations_allowed(run),
                "cpu_seconds": self.cpu_seconds[run],
            }
            runs.append(Run(labels, instance, f"{seed:016x}", summary, tables, number))
        return runs

    def _evaluations_allowed(self, run: int) -> int:
        """A limit on generations allows that many of the run's mean size."""
        tally, limits = self.journal.tally[run], self.journal.limits
        if tally["outcome"] == journal.BUDGET:
            return limits.budget
        by_generations = int(tally["evaluations"]) * limits.generations // int(tally["generations"])
        return min(limits.budget, by_generations)

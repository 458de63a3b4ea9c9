"""Stepping a batch of runs together, from the first generation to runs for the store."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import numpy as np

from dredes_analysis.store import Cell, Labels, Run
from runner import journal, reducers
from runner.journal import Journal
from runner.planning import Job
from runner.problems import Problem
from runner.settings import describe_exception
from runner.strategy.constants import constants
from runner.strategy.mutation import ask
from runner.strategy.normals import Normals
from runner.strategy.state import initial_state, new_scratch
from runner.strategy.subspaces import Subspaces
from runner.strategy.update import tell
from runner.study import Study

THRESHOLD_BUDGET_PER_DIM = 10_000  # where a study sets only generations
STOP_REASONS = {journal.STAGNATION: "stagnation", journal.TARGET: "target"}


class RunningBatch:
    def __init__(self, job: Job) -> None:
        self.job, study, d = job, job.study, job.cell.dimension
        instances = job.runs[:, 0].tolist()
        self.objectives = {i: study.objective(job.cell.function_id, i, d) for i in set(instances)}
        self.function = self.objectives[instances[0]]
        self.sign = -1.0 if self.function.maximize else 1.0
        self.generations, self.last_reason = study.length(job.algorithm, d)
        self.seeds = job.seeds()
        self.failures: list[str] = []

        modules, lam = job.algorithm.modules, job.algorithm.offspring(d)
        budget = (study.budget_per_dim or THRESHOLD_BUDGET_PER_DIM) * d
        box = self.function.box_diagonal
        self.c = constants(modules, d, lam, study.mean, study.sigma, box, budget)
        self.state = initial_state(self.c, len(instances))
        self.normals = Normals(modules, self.seeds, (self.generations, self.c.normals_needed, d))
        self.subspaces = None
        if job.algorithm.reduces:
            reducers.prepare(job.algorithm.load_reducer(), job.algorithm.forest)
            self.subspaces = Subspaces(job.algorithm, self.c, self.seeds, self.generations)
        self.journal = Journal(
            self.sign * np.array([self.objectives[i].f_opt for i in instances]),
            (self.generations, lam, d),
            vectors=study.vectors,
            target=self._target(),
            tolerance=study.tolerance,
        )
        self.cpu_seconds = np.zeros(len(instances))

    def optimise(self) -> None:
        """Runs share the CPU time of each stretch of generations that they went through."""
        generation = 0
        while generation < self.generations and len(live := self._live()):
            started = time.thread_time()
            generation = self._step_until_a_run_ends(live, generation)
            self.cpu_seconds[live] += (time.thread_time() - started) / len(live)

    def finished_runs(self) -> list[Run]:
        """The runs to store, which are all but those whose own code raised."""
        job, function, runs = self.job, self.function, []
        suite, cell = job.study.suite_name, job.cell
        labels = Labels(
            cell.algorithm,
            suite,
            cell.function_id,
            function.name,
            cell.dimension,
            function.maximize,
        )
        logged = self.journal.tables(self.sign)
        for position, outcome in enumerate(self.journal.pages.outcome.tolist()):
            if outcome == journal.FAILED:
                continue
            (instance, number), seed = job.runs[position].tolist(), self.seeds[position]
            summary = {
                "seed": seed,
                "f_opt": self.objectives[instance].f_opt,
                "stop_reason": STOP_REASONS.get(outcome, self.last_reason),
                "cpu_seconds": self.cpu_seconds[position],
            }
            tables = logged[position]
            summary["f_best"] = tables["iterations"]["f_best"][-1]
            if self.subspaces:
                tables["refits"] = self.subspaces.refits_of(position)
            runs.append(Run(labels, instance, f"{seed:016x}", summary, tables, number))
        return runs

    def _target(self) -> float:
        """A precision, or without a known optimum a value, which is negated as the values are."""
        if (target := self.job.study.target) is None:
            return math.nan
        return self.sign * target if math.isnan(self.function.f_opt) else target

    def _live(self) -> np.ndarray:
        return np.flatnonzero(self.journal.pages.outcome == journal.RUNNING)

    def _step_until_a_run_ends(self, live: np.ndarray, generation: int) -> int:
        c, state, subspaces, scratch = self.c, self.state, self.subspaces, new_scratch(self.c)
        points, values = np.empty((len(live), c.lam, c.d)), np.empty((len(live), c.lam))
        # One call for each instance, but for each run where the objective may raise.
        group = live if self.job.study.problems else self.job.runs[live, 0]
        starts = np.unique(group, return_index=True)[1].tolist()
        calls = [
            (live[a], points[a:b].reshape(-1, c.d), values[a:b].reshape(-1))
            for a, b in zip(starts, [*starts[1:], len(live)], strict=True)
        ]
        failures, ended = len(self.failures), False
        while generation < self.generations and not ended:
            generation += 1
            if subspaces:
                subspaces.choose_dimensions(state, generation)
            normals, slot = self.normals.of_generation(generation, live)
            ask(state, c, scratch, live, normals, slot, (generation - 1) * c.lam, points)
            for run, x, f in calls:
                with self._failing_alone(run, generation, "objective"):
                    f[:] = self.sign * self.objectives[self.job.runs[run, 0]].evaluate(x)
            if subspaces:
                subspaces.remember(state, live, points, values)
            tell(state, c, scratch, live, points, values, generation)
            ended = self.journal.record(state, live, values)
            if subspaces and generation < self.generations:
                for run in subspaces.due(state, self._live()):
                    with self._failing_alone(run, generation, "reducer"):
                        subspaces.refit(state, run, generation)
            ended |= len(self.failures) > failures
        return generation

    @contextmanager
    def _failing_alone(self, run: int, generation: int, culprit: str) -> Iterator[None]:
        """An exception in a user's code ends one run, and the rest of the batch goes on."""
        try:
            yield
        except (Exception, SystemExit) as error:
            own = self.job.study.problems if culprit == "objective" else self.job.algorithm.reducer
            if not own:
                raise
            self.journal.pages.outcome[run] = journal.FAILED
            instance, number = self.job.runs[run]
            cell = self.job.cell
            self.failures.append(
                f"the {culprit} raised {describe_exception(error)} in generation {generation} "
                f"of run {number} of {cell.algorithm} on {self.function.name} (function "
                f"{cell.function_id}, dimension {cell.dimension}, instance {instance})"
            )


@cache
def compile_kernels() -> None:
    """Compile or load the kernels, which no run's CPU time should include."""
    study = Study(name="warm-up", problems=(Problem(name="sum", objective=np.sum),), generations=1)
    cell = Cell(study.name, "standard", 2, 1)
    RunningBatch(Job(study, study.algorithms[0], cell, np.array([[1, 1]]))).optimise()

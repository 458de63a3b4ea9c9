"""What a worker does with a job: optimise its runs, and store them."""

from collections.abc import Callable, Mapping
from functools import cache

import numpy as np

from dredes_analysis.store import Cell, Store
from runner import journal
from runner.algorithm import Algorithm, as_algorithm
from runner.batch import Batch, Handover
from runner.evolving import Evolution
from runner.optimizers import run_optimizer
from runner.planning import Job
from runner.problems import Problem
from runner.replaying import Replays
from runner.strategy.rules import STEP_SIZES
from runner.study import Study


def work(store: Store, job: Job) -> list[str]:
    """Returns why any run failed."""
    compile_kernels(job.study)
    replays = Replays(store, job) if job.study.has_own_objective(job.cell.function_id) else None
    try:
        optimise(batch := Batch(job, replays))
        # Meanwhile the study may have been removed, and started again with other settings.
        store.check_settings(job.study.name, job.study.settings())
        store.write(job.cell, runs := batch.finished_runs())
        if replays:
            replays.discard(runs)
    finally:
        if replays:
            replays.save()
    return batch.failures


def optimise(batch: Batch) -> None:
    algorithm, log, handovers = batch.job.algorithm, batch.journal, {}
    if algorithm.first and algorithm.switch_at:
        whole, log.limits = log.limits, log.limits._replace(budget=algorithm.switch_at)
        handover_of = _run(batch, algorithm.first, {})
        log.limits = whole
        log.outcome[np.isin(log.outcome, (journal.BUDGET, journal.OTHER))] = journal.RUNNING
        log.outcome[
            (log.outcome == journal.RUNNING) & (log.tally["generations"] >= whole.generations)
        ] = journal.GENERATIONS
        handovers = {run: end for run in batch.running().tolist() if (end := handover_of(run))}
    _run(batch, algorithm, handovers)


def _run(
    batch: Batch, algorithm: Algorithm, handovers: Mapping[int, Handover]
) -> Callable[[int], Handover | None]:
    if algorithm.optimizer or algorithm.reduces_update:
        return run_optimizer(batch, algorithm, handovers)
    evolution = Evolution(batch, algorithm)
    evolution.optimise(handovers)
    return evolution.handover


def compile_kernels(study: Study) -> None:
    """Compile or load the kernels that a study needs, which no run's CPU time should include."""
    modules = {module for algorithm in study.algorithms for module in algorithm.modules}
    for rule in ("standard", *sorted(modules & STEP_SIZES.keys())):
        _warm_up(rule, bounded=study.is_bounded)


@cache
def _warm_up(modules: str, bounded: bool) -> None:
    problem = Problem(name="sum", objective=np.sum, lower=0 if bounded else None)
    algorithm = as_algorithm(modules)
    study = Study(name="warm-up", algorithms=(algorithm,), problems=(problem,), generations=1)
    cell = Cell(study.name, modules, 2, 1)
    optimise(Batch(Job(study, study.resolved_algorithms()[0], cell, np.array([[1, 1]]))))

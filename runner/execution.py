"""Running a study: plan what is missing, optimise it in batches, store each batch."""

from functools import partial
from pathlib import Path

from dredes_analysis.common import parallel
from dredes_analysis.common.errors import DredesError
from dredes_analysis.querying.archive import Archive
from dredes_analysis.store import Store
from runner.planning import Job, in_batches, plan, require_disk_space
from runner.study import Study, load_study

# From here on ioh holds the GIL for most of a second, or far more, to build a problem.
SLOW_TO_BUILD = 400


def run(
    study: Study | str | Path, archive: str | Path = "archive", *, shard: tuple[int, int] = (0, 1)
) -> Archive:
    """Make the runs of a study that the archive lacks, and return the archive.

    >>> with da.workers(jobs=4):
    ...     archive = runner.run("quick", "archive")
    """
    study = study if isinstance(study, Study) else load_study(study)
    store = Store(archive)
    execute(study, store, missing_jobs(study, store, shard))
    return Archive(store.root)


def missing_jobs(study: Study, store: Store, shard: tuple[int, int]) -> list[Job]:
    """What is left to do. This changes nothing."""
    store.check_settings(study.name, study.settings())
    return plan(study, store, shard)


def execute(study: Study, store: Store, jobs: list[Job]) -> None:
    require_disk_space(jobs, store)
    settings = study.settings()
    # With nothing to do, the archive may be read-only, and our library versions made no run.
    if jobs or settings.keys() - store.study(study.name).settings.keys():
        store.register(study.name, settings)
    if not jobs:
        return
    from runner.batch import compile_kernels

    with parallel.status("Compiling (once for each installation)"):  # here, not in every worker
        compile_kernels()
    jobs = in_batches(jobs, parallel.job_count())
    weights = [job.rows * job.cell.dimension for job in jobs]
    # A user's own code may rely on one job meaning this process.
    own_code = study.problems or any(algorithm.reducer for algorithm in study.algorithms)
    holds_gil = max(study.dimensions) >= SLOW_TO_BUILD and not own_code
    task = partial(_run_job, store)
    outcomes = parallel.run_tasks(
        task, jobs, study.name, never_in_this_process=holds_gil, weights=weights
    )
    if failures := [failure for outcome in outcomes for failure in outcome]:
        raise DredesError(
            f"{failures[0]}. {len(failures):,} run(s) failed and all others are stored; "
            "mend the cause and run the study again to make the missing ones"
        )


def _run_job(store: Store, job: Job) -> list[str]:
    """Returns why any run failed."""
    from runner.batch import RunningBatch, compile_kernels

    compile_kernels()
    batch = RunningBatch(job)
    batch.optimise()
    # Meanwhile the study may have been removed, and started again with other settings.
    store.check_settings(job.study.name, job.study.settings())
    store.write(job.cell, batch.finished_runs())
    return batch.failures

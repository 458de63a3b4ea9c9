"""Running a study: plan what is missing, optimise it in batches, store each batch."""

from functools import partial
from pathlib import Path

from dredes_analysis import parallel, store
from dredes_analysis.archive import Archive
from dredes_analysis.errors import DredesError
from dredes_analysis.store.layout import locate
from dredes_analysis.store.studies import check_settings, read_study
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
    root = locate(archive)
    execute(study, root, missing_jobs(study, root, shard))
    return Archive(root)


def missing_jobs(study: Study, root: Path, shard: tuple[int, int]) -> list[Job]:
    """What is left to do. This changes nothing."""
    check_settings(root, study.name, study.settings())
    return plan(study, root, shard)


def execute(study: Study, root: Path, jobs: list[Job]) -> None:
    require_disk_space(jobs, root)
    settings = study.settings()
    # With nothing to do, the archive may be read-only, and our library versions made no run.
    if jobs or settings.keys() - read_study(root, study.name).settings.keys():
        store.register_study(root, study.name, settings)
    if not jobs:
        return
    from runner.batch import compile_kernels

    with parallel.status("Compiling (once for each installation)"):  # here, not in every worker
        compile_kernels()
    jobs = in_batches(jobs, parallel.job_count())
    weights = [job.rows * job.cell.dimension for job in jobs]
    # A user's own code may rely on one job meaning this process.
    own_code = study.problems or any(algorithm.reducer for algorithm in study.algorithms)
    apart = max(study.dimensions) >= SLOW_TO_BUILD and not own_code
    task = partial(_run_job, root)
    outcomes = parallel.run_tasks(task, jobs, study.name, apart=apart, weights=weights)
    if failures := [failure for outcome in outcomes for failure in outcome]:
        raise DredesError(
            f"{failures[0]}. {len(failures):,} run(s) failed and all others are stored; "
            "mend the cause and run the study again to make the missing ones"
        )


def _run_job(root: Path, job: Job) -> list[str]:
    """Returns why any run failed."""
    from runner.batch import RunningBatch, compile_kernels

    compile_kernels()
    batch = RunningBatch(job)
    batch.optimise()
    # Meanwhile the study may have been removed, and started again with other settings.
    check_settings(root, job.study.name, job.study.settings())
    store.write_runs(root, job.cell, *batch.tables(), batch.finished)
    return batch.failures

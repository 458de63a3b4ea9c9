"""Running a study: plan what is missing, optimise it in batches, store each batch."""

from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from dredes_analysis.common import parallel
from dredes_analysis.common.errors import DredesError
from dredes_analysis.querying.archive import Archive
from dredes_analysis.store import Store
from runner.growing import code_settings, continued
from runner.planning import Job, in_batches, plan, require_disk_space
from runner.study import Study
from runner.study_files import load_study
lazy from runner import working

# From here on ioh holds the GIL for most of a second, or far more, to build a problem.
SLOW_TO_BUILD = 400


class Work(NamedTuple):
    study: Study  # with the stored settings where it was silent
    settings: dict[str, Any]
    jobs: list[Job]


def run(
    study: Study | str | Path,
    archive: str | Path = "archive",
    *,
    shard: tuple[int, int] = (0, 1),
    mended: bool = False,
) -> Archive:
    """Make the runs of a study that the archive lacks, and return the archive.

    `mended` says that your own code has changed in a way that leaves earlier results valid.

    >>> with da.workers(jobs=1):
    ...     archive = runner.run("quick", "archive")
    """
    study = study if isinstance(study, Study) else load_study(study)
    store = Store(archive)
    execute(prepare(study, store, shard, mended), store)
    return Archive(store.root)


def prepare(study: Study, store: Store, shard: tuple[int, int], mended: bool = False) -> Work:
    """What is left to do. This changes nothing."""
    study = continued(study, store.study(study.name).settings)
    store.check_settings(study.name, settings := study.settings())
    return Work(study, settings | code_settings(study, store, mended), plan(study, store, shard))


def execute(work: Work, store: Store) -> None:
    study, jobs = work.study, work.jobs
    require_disk_space(jobs, store)
    # With nothing to do, the archive may be read-only, and our library versions made no run.
    if jobs or work.settings.keys() - store.study(study.name).settings.keys():
        store.register(study.name, work.settings)
    if not jobs:
        return
    with parallel.status("Compiling (once for each installation)"):  # here, not in every worker
        working.compile_kernels(study)
    jobs = in_batches(jobs, parallel.job_count())
    weights = [len(job.runs) * job.generations * job.cell.dimension for job in jobs]
    # A user's own code may rely on one job meaning this process.
    own_code = study.problems or any(algorithm.own_code for algorithm in study.algorithms)
    holds_gil = max(study.dimensions) >= SLOW_TO_BUILD and not own_code
    task = partial(working.work, store)
    outcomes = parallel.run_tasks(
        task, jobs, study.name, never_in_this_process=holds_gil, weights=weights
    )
    if failures := [failure for outcome in outcomes for failure in outcome]:
        raise DredesError(
            f"{failures[0]}. {len(failures):,} run(s) failed and all others are stored; mend the "
            "cause and run the study again with --mended (in Python, mended=True) to make the "
            "missing ones"
        )

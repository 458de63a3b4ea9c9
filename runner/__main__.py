"""`python -m runner STUDY`"""

import re
import time
from pathlib import Path
from typing import Annotated

import typer
lazy from rich.filesize import decimal

import dredes_analysis as da
from dredes_analysis.cli.options import ArchiveFolder, Jobs, Scheduler
from dredes_analysis.cli.process import new_app, run_app
from dredes_analysis.common import parallel
from dredes_analysis.common.errors import DredesError
lazy from dredes_analysis.store import Store
lazy from runner.execution import execute, prepare
lazy from runner.study_files import load_study

app = new_app()


def _override(text: str) -> object:
    return typer.Option(help=text, rich_help_panel="Overrides", show_default=False)


def _flag(name: str, text: str) -> object:
    return typer.Option(name, help=text, rich_help_panel="Overrides")


@app.command()
def run_study(
    study: Annotated[str, typer.Argument(help="A built-in study, such as quick, or a TOML file")],
    archive: ArchiveFolder = Path("archive"),
    report: Annotated[bool, typer.Option("--report", help="Then write report.html.")] = False,
    jobs: Jobs = None,
    shard: Annotated[str, typer.Option(metavar="I/N", help="Do share I of N, from 0.")] = "0/1",
    scheduler: Scheduler = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what is needed.")] = False,
    mended: Annotated[
        bool, typer.Option("--mended", help="Your code changed, but earlier results still hold.")
    ] = False,
    name: Annotated[str | None, _override("The study's name in the archive.")] = None,
    algorithms: Annotated[str | None, _override("As in standard,rf+guide")] = None,
    functions: Annotated[str | None, _override("As in 1-5,8")] = None,
    dimensions: Annotated[str | None, _override("As in 5,10")] = None,
    instances: Annotated[str | None, _override("As in 1-3")] = None,
    runs: Annotated[int | None, _override("Runs on each instance.")] = None,
    generations: Annotated[int | None, _override("Generations a run.")] = None,
    budget_per_dim: Annotated[int | None, _override("Evaluations a run, per dimension.")] = None,
    seed: Annotated[int | None, _override("The study's seed.")] = None,
    thin_after: Annotated[int | None, _override("Log ever fewer generations after these.")] = None,
    vectors: Annotated[bool, _flag("--vectors", "Keep mean, v, ps, pc and C's diagonal.")] = False,
    covariance: Annotated[bool, _flag("--covariance", "Keep all of C.")] = False,
    points: Annotated[bool, _flag("--points", "Keep every evaluated point.")] = False,
) -> None:
    """Run a study into an archive. Running it again does only what is missing."""
    settings = load_study(
        study,
        name=name,
        algorithms=algorithms,
        functions=functions,
        dimensions=dimensions,
        instances=instances,
        runs=runs,
        generations=generations,
        budget_per_dim=budget_per_dim,
        seed=seed,
        thin_after=thin_after,
        vectors=vectors or None,
        covariance=covariance or None,
        points=points or None,
    )
    store, started = Store(archive), time.perf_counter()
    with parallel.workers(jobs, scheduler):
        work = prepare(settings, store, _parse_shard(shard), mended)
        settings, missing = work.study, work.jobs
        count = sum(len(job.runs) for job in missing)
        if dry_run:
            may_stop = settings.tolerance or settings.target is not None
            at_most = "at most " if may_stop else ""
            rows, disk = sum(job.rows for job in missing), sum(job.disk_bytes for job in missing)
            print(
                f"{settings.name}: {count:,} of {settings.run_count:,} runs to do, "
                f"{at_most}{rows:,} rows, up to {decimal(disk)} of disk"
            )
            return
        execute(work, store)
        print(
            f"{settings.name}: made {count:,} of its {settings.run_count:,} runs in "
            f"{time.perf_counter() - started:.1f} s; the archive is {store.root}",
            flush=True,
        )
        if report:
            print(da.report(da.Archive(store.root).select(study=settings.name)))


def _parse_shard(text: str) -> tuple[int, int]:
    if match := re.fullmatch(r"\s*(\d+)\s*/\s*(\d+)\s*", text):
        return int(match[1]), int(match[2])
    raise DredesError(f"cannot read the shard {text!r}; expected I/N, as in 0/4")


if __name__ == "__main__":
    run_app(app, "python -m runner")

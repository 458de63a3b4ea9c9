"""The `dredes` command. Each subcommand is a thin call of the Python API."""

import json
import sys
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import dredes_analysis as da
from dredes_analysis.command_line import ArchiveFolder, Jobs, Scheduler, new_app, run_app
from dredes_analysis.errors import DredesError, did_you_mean

if TYPE_CHECKING:
    import pandas as pd

app = new_app()
DEFAULT = Path("archive")


class Format(StrEnum):
    table = "table"
    csv = "csv"
    json = "json"
    markdown = "markdown"
    latex = "latex"


OutputFormat = Annotated[Format, typer.Option("--format", case_sensitive=False)]
OnlyStudy = Annotated[list[str] | None, typer.Option("--study", help="Only this study.")]
OnlyDimension = Annotated[list[int] | None, typer.Option("--dimension", help="Only this one.")]
Out = Annotated[Path, typer.Option(metavar="FILE", help="The HTML file to write.")]
Export = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="Also write figures as PDF, and tables as LaTeX and CSV."),
]


@app.callback()
def dredes() -> None:
    """Query and analyse an archive of optimiser runs. `python -m runner` makes such runs."""


@app.command()
def info(archive: ArchiveFolder = DEFAULT) -> None:
    """Say what an archive holds."""
    from rich.filesize import decimal

    from dredes_analysis.store.schema import FORMAT_VERSION, TABLES

    opened = da.Archive(archive)
    summary, batches = opened.summary(), opened.batches()
    paths = (batch.path(table) for batch in batches for table in TABLES)
    size = sum(path.stat().st_size for path in paths if path.exists())
    print(f"{opened.path}: format {FORMAT_VERSION}, {len(batches):,} batches, {decimal(size)}\n")
    _print(summary, Format.table)
    print()
    algorithms = (
        "SELECT study, dimension, algorithm, count(*) AS runs, "
        "median(precision) AS median_precision FROM runs GROUP BY ALL ORDER BY ALL"
    )
    _print(opened.sql(algorithms), Format.table)


@app.command()
def sql(
    query: Annotated[str, typer.Argument(help="SQL, a .sql file, or a name in queries/.")],
    output: OutputFormat = Format.table,
    variables: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="NAME=VALUE", help="As in top=5 or 'targets=[1, 1e-8]'."),
    ] = None,
    study: OnlyStudy = None,
    dimension: OnlyDimension = None,
    archive: ArchiveFolder = DEFAULT,
) -> None:
    """Query the tables runs, iterations, progress, refits and features with DuckDB."""
    text = _query_text(query)
    opened = _open(archive, study, dimension)
    _print(opened.sql(text, **dict(map(_variable, variables or []))), output)


@app.command()
def table(
    name: Annotated[str, typer.Argument(help="As in improvement, ecdf or thesis_improvement.")],
    output: OutputFormat = Format.table,
    study: OnlyStudy = None,
    dimension: OnlyDimension = None,
    archive: ArchiveFolder = DEFAULT,
) -> None:
    """Print one of the API's tables, with its statistics."""
    from dredes_analysis.tables import TABLES

    if name not in TABLES:
        raise DredesError(f"unknown table {name!r}{did_you_mean(name, TABLES)}")
    _print(TABLES[name](_open(archive, study, dimension)), output)


@app.command()
def report(
    out: Out = Path("report.html"),
    export: Export = None,
    study: OnlyStudy = None,
    dimension: OnlyDimension = None,
    archive: ArchiveFolder = DEFAULT,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Write one offline HTML file with every analysis that the archive supports."""
    with da.workers(jobs, scheduler):
        print(da.report(_open(archive, study, dimension), out, export=export))


@app.command()
def paper(
    out: Out = Path("paper.html"),
    export: Export = None,
    study: OnlyStudy = None,
    dimension: OnlyDimension = None,
    archive: ArchiveFolder = DEFAULT,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Take the study `variants` through de Nobel, Wang and Bäck's whole analysis. It resumes."""
    with da.workers(jobs, scheduler):
        print(da.reproduce_paper(_open(archive, study, dimension), out, export=export))


@app.command()
def features(
    feature_set: Annotated[str, typer.Argument(help="dynamics, paper32 or tsfresh.")] = "dynamics",
    length: Annotated[int, typer.Option(help="The first generations to describe.")] = 100,
    study: OnlyStudy = None,
    dimension: OnlyDimension = None,
    archive: ArchiveFolder = DEFAULT,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Extract time-series features into the archive, as the table `features`. It resumes."""
    with da.workers(jobs, scheduler):
        runs = da.cache_features(_open(archive, study, dimension), feature_set, length)
    print(f"The archive has {feature_set} at length {length} for {runs:,} runs.")


@app.command("import")
def import_(
    path: Annotated[Path, typer.Argument(help="A folder, .zip, .tgz, CSV or Parquet file.")],
    study: Annotated[str | None, typer.Option(show_default="the path's name")] = None,
    algorithm: Annotated[str | None, typer.Option(help="Where the files name none.")] = None,
    suite: Annotated[str | None, typer.Option(help="Where the files name none.")] = None,
    function: Annotated[str | None, typer.Option(help="Where the files name none.")] = None,
    dimension: Annotated[int | None, typer.Option(help="Where the files name none.")] = None,
    f_opt: Annotated[float | None, typer.Option(help="The optimal value.")] = None,
    maximize: Annotated[bool | None, typer.Option("--maximize/--minimize")] = None,
    archive: ArchiveFolder = DEFAULT,
) -> None:
    """Import IOHprofiler, COCO, pycma, CSV or Parquet files. Importing twice adds nothing."""
    print(
        da.import_runs(
            path,
            archive,
            study,
            algorithm=algorithm,
            suite=suite,
            function=function,
            dimension=dimension,
            f_opt=f_opt,
            maximize=maximize,
        )
    )


@app.command()
def verify(
    repair: Annotated[bool, typer.Option("--repair", help="Set bad files aside.")] = False,
    archive: ArchiveFolder = DEFAULT,
) -> None:
    """Check checksums, duplicates, gaps in generations and stray files."""
    print(result := da.verify(archive, repair=repair))
    raise typer.Exit(0 if result.ok else 1)


@app.command()
def merge(
    sources: Annotated[list[Path], typer.Argument(help="Archives to copy runs from.")],
    archive: ArchiveFolder = DEFAULT,
) -> None:
    """Add the runs of other archives. A conflict is refused before anything is copied."""
    print(f"Added {da.merge(sources, archive):,} runs to {archive}.")


@app.command()
def compact(archive: ArchiveFolder = DEFAULT) -> None:
    """Join small files, and drop duplicate runs and outdated features."""
    print("Compacted {:,} batches into {:,}.".format(*da.compact(archive)))


@app.command()
def remove(
    study: str,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")] = False,
    archive: ArchiveFolder = DEFAULT,
) -> None:
    """Delete a study and all its runs."""
    if not yes:
        typer.confirm(f"Delete the study {study!r} from {archive}?", abort=True, err=True)
    da.remove_study(study, archive)
    print(f"Removed the study {study!r}.")


def _open(archive: Path, study: list[str] | None, dimension: list[int] | None) -> "da.Archive":
    opened = da.Archive(archive)
    opened.require_runs()
    return opened.select(study=study, dimension=dimension)


def _query_text(query: str) -> str:
    from dredes_analysis.named_queries import query_names, query_text

    name = query.removesuffix(".sql").removeprefix("queries/")
    if query.lower().endswith(".sql") and Path(query).is_file():
        try:
            return Path(query).read_text(encoding="utf-8-sig")
        except UnicodeError:
            raise DredesError(f"{query} is not UTF-8 text; save it as UTF-8") from None
    if query.lower().endswith(".sql") and name not in query_names() and query.split() == [query]:
        raise DredesError(f"there is no file {query}")
    return query_text(name) if name.isidentifier() else query


def _variable(assignment: str) -> tuple[str, Any]:
    """A value is a number, a list or true or false if it reads as JSON, and text otherwise."""
    name, equals, value = assignment.partition("=")
    if not equals:
        raise DredesError(f"cannot read --set {assignment!r}; expected NAME=VALUE")
    try:
        return name, json.loads(value)
    except ValueError:
        return name, value


def _print(frame: "pd.DataFrame", output: Format) -> None:
    sys.stdout.write(da.format_table(frame, output.value))


def main() -> None:
    run_app(app, "dredes")

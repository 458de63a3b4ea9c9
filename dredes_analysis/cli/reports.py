"""`dredes report` and `dredes paper`"""

from pathlib import Path
from typing import Annotated

import typer

import dredes_analysis as da
from dredes_analysis.cli.options import Jobs, Scheduler, selecting

commands = typer.Typer()

Out = Annotated[Path, typer.Option(metavar="FILE", help="The HTML file to write.")]
Export = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="Also write figures as PDF, and tables as LaTeX and CSV."),
]
Width = Annotated[
    str | None,
    typer.Option(
        metavar="column|page|INCHES",
        help="The width of exported figures.",
        show_default="a column where they fit one",
    ),
]


@commands.command()
@selecting
def report(
    archive: da.Archive,
    out: Out = Path("report.html"),
    export: Export = None,
    width: Width = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Write one offline HTML file with every analysis that the archive supports."""
    with da.workers(jobs, scheduler):
        print(da.report(archive, out, export=export, width=width))


@commands.command()
@selecting
def paper(
    archive: da.Archive,
    out: Out = Path("paper.html"),
    export: Export = None,
    width: Width = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Take the study `variants` through de Nobel, Wang and Bäck's whole analysis. It resumes."""
    with da.workers(jobs, scheduler):
        print(da.reproduce_paper(archive, out, export=export, width=width))

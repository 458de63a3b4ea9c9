"""`dredes export`"""

from pathlib import Path
from typing import Annotated

import typer

import dredes_analysis as da
from dredes_analysis.cli.options import selecting

commands = typer.Typer()


@commands.command()
@selecting
def export(
    archive: da.Archive,
    folder: Annotated[Path, typer.Argument(help="Gets a new folder for each entrant.")],
    output: Annotated[
        str, typer.Option("--format", metavar="coco|ioh", help="The format.")
    ] = "coco",
) -> None:
    """Write runs as COCO's or IOHprofiler's files, for submitting them or for other tools."""
    print(da.export_runs(archive, folder, output))

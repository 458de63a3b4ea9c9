"""`dredes table`"""

from typing import Annotated

import typer

import dredes_analysis as da
from dredes_analysis.cli.options import Format, OutputFormat, print_table, selecting
from dredes_analysis.common.errors import DredesError, did_you_mean

commands = typer.Typer()


@commands.command()
@selecting
def table(
    archive: "da.Archive",
    name: Annotated[str, typer.Argument(help="As in improvement, ecdf or thesis_improvement.")],
    output: OutputFormat = Format.table,
) -> None:
    """Print one of the API's tables, with its statistics."""
    from dredes_analysis.tables import TABLES

    if name not in TABLES:
        raise DredesError(f"unknown table {name!r}{did_you_mean(name, TABLES)}")
    print_table(TABLES[name](archive), output)

"""`dredes info` and `dredes sql`"""

from pathlib import Path
from typing import Annotated

import typer
lazy from rich.filesize import decimal

import dredes_analysis as da
from dredes_analysis.cli.options import Format, OutputFormat, assignment, print_table, selecting
from dredes_analysis.common.errors import DredesError
lazy from dredes_analysis.querying.named_queries import query_names, query_text

commands = typer.Typer()


@commands.command()
@selecting
def info(archive: da.Archive) -> None:
    """Say what an archive holds."""
    summary, batches = archive.summary(), archive.batches()
    size, version = decimal(sum(batch.size() for batch in batches)), archive.store.format_version()
    print(f"{archive.path}: format {version}, {len(batches):,} batches, {size}\n")
    print_table(summary, Format.table)
    print()
    algorithms = (
        "SELECT study, dimension, algorithm, count(*) AS runs, "
        "median(precision) AS median_precision FROM runs GROUP BY ALL ORDER BY ALL"
    )
    print_table(archive.sql(algorithms), Format.table)


@commands.command()
@selecting
def sql(
    archive: da.Archive,
    query: Annotated[str, typer.Argument(help="SQL, a .sql file, or a name in queries/.")],
    output: OutputFormat = Format.table,
    variables: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="NAME=VALUE", help="As in top=5 or 'targets=[1, 1e-8]'."),
    ] = None,
) -> None:
    """Query the archive's tables, such as runs and iterations, with DuckDB."""
    text = _query_text(query)
    print_table(archive.sql(text, **dict(map(assignment, variables or []))), output)


def _query_text(query: str) -> str:
    name = query.removesuffix(".sql").removeprefix("queries/")
    if query.lower().endswith(".sql") and Path(query).is_file():
        try:
            return Path(query).read_text(encoding="utf-8-sig")
        except UnicodeError:
            raise DredesError(f"{query} is not UTF-8 text; save it as UTF-8") from None
    if query.lower().endswith(".sql") and name not in query_names() and query.split() == [query]:
        raise DredesError(f"there is no file {query}")
    return query_text(name) if name.isidentifier() else query

"""`dredes table`"""

import inspect
import sys
from collections.abc import Collection
from typing import Annotated, Any

import typer

import dredes_analysis as da
from dredes_analysis.cli.options import Format, OutputFormat, assignment, print_table, selecting
from dredes_analysis.common.errors import DredesError, did_you_mean
lazy from dredes_analysis import tables

commands = typer.Typer()
Texts = list[str] | None


def _flag(text: str, *names: str, metavar: str | None = None) -> Any:
    return typer.Option(*names, help=text, metavar=metavar, rich_help_panel="The table's arguments")


@commands.command()
@selecting
def table(
    archive: da.Archive,
    name: Annotated[str, typer.Argument(help="As in rank, compare, ecdf or ert_table.")],
    output: OutputFormat = Format.table,
    budget: Annotated[Texts, _flag("As in 500, or 100,1e3.", "--budget", "--budgets")] = None,
    target: Annotated[Texts, _flag("As in 1e-3, or 1,1e-8.", "--target", "--targets")] = None,
    reference: Annotated[Texts, _flag("Compare with this entrant, or the best of several.")] = None,
    pairs: Annotated[str | None, _flag("compare: leader or all.")] = None,
    restarts: Annotated[bool | None, _flag("ecdf: simulate restarts.", "--restarts")] = None,
    by: Annotated[str | None, _flag("ecdf, attainment: suite, group or function.")] = None,
    per_function: Annotated[bool | None, _flag("As --by function.", "--per-function")] = None,
    lower: Annotated[float | None, _flag("aocc: the precision that counts as 1.")] = None,
    upper: Annotated[float | None, _flag("aocc: the precision that counts as 0.")] = None,
    before: Annotated[str | None, _flag("improvement: the first algorithm.")] = None,
    after: Annotated[str | None, _flag("improvement: the second algorithm.")] = None,
    measure: Annotated[str | None, _flag("improvement: precision or f_best.")] = None,
    series: Annotated[str | None, _flag("series_over_time: as in sigma or v.")] = None,
    window: Annotated[int | None, _flag("series_over_time: generations to smooth over.")] = None,
    points: Annotated[int | None, _flag("series_over_time: generations to read.")] = None,
    top: Annotated[int | None, _flag("dimension_frequency: how many to keep.")] = None,
    baseline: Annotated[str | None, _flag("cpu_time: the algorithm that is 100%.")] = None,
    assignments: Annotated[
        Texts, _flag("Any of these, as in target=null.", "--set", metavar="NAME=VALUE")
    ] = None,
) -> None:
    """Print one of the API's tables, with its statistics."""
    flags = locals() | {"budget": _numbers(budget), "target": _numbers(target)}
    given = {
        key: value[0] if isinstance(value, list) and len(value) == 1 else value
        for key, value in flags.items()
        if key not in ("archive", "name", "output", "assignments") and value not in (None, [])
    }
    given |= dict(map(assignment, assignments or []))
    _print(archive, name, given, output)


def _print(archive: da.Archive, name: str, given: dict[str, Any], output: Format) -> None:
    if name not in tables.TABLES:
        raise DredesError(f"unknown table {name!r}{did_you_mean(name, tables.TABLES)}")
    _, *takes = inspect.signature(tables.TABLES[name]).parameters
    arguments = {_parameter(name, key, takes): value for key, value in given.items()}
    result = tables.TABLES[name](archive, **arguments)
    if name == "ert_table" and output == Format.latex:
        sys.stdout.write(tables.ert_latex(result, tables.named_functions(archive)))
    else:
        print_table(result, output)


def _numbers(texts: Texts) -> list[float]:
    try:
        return [float(part) for text in texts or [] for part in text.strip("[]").split(",")]
    except ValueError:
        raise DredesError(f"cannot read {' '.join(texts or [])!r} as numbers") from None


def _parameter(table: str, key: str, takes: Collection[str]) -> str:
    """The table's name for an argument: `budget` stands for `budgets` where it takes several."""
    for spelling in (key, f"{key}s"):
        if spelling in takes:
            return spelling
    hint = f"; it takes {', '.join(takes)}" if takes else ""
    raise DredesError(f"the table {table} has no argument {key!r}{hint}")

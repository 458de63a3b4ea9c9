"""The options that commands share."""

import functools
import inspect
import json
import re
import sys
from collections.abc import Callable
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer
lazy import pandas as pd

import dredes_analysis as da
from dredes_analysis.common.checks import whole_number
from dredes_analysis.common.errors import DredesError

DEFAULT = Path("archive")
LONGEST_RANGE = 1_000_000


class Format(StrEnum):
    table = "table"
    csv = "csv"
    json = "json"
    markdown = "markdown"
    latex = "latex"


ArchiveFolder = Annotated[Path, typer.Option("--archive", metavar="DIR", help="The archive.")]
Jobs = Annotated[int | None, typer.Option(min=1, help="Processes.", show_default="usable cores")]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Work on this Dask scheduler's cluster.")
]
OutputFormat = Annotated[Format, typer.Option("--format", case_sensitive=False)]

# For each key of `Archive.select`, its flag and the flag's help.
SELECTION_FLAGS = {
    "study": ("--study", "Only this study. Every such flag may be repeated."),
    "algorithm": ("--algorithm", "Only this algorithm."),
    "function_id": ("--function", "Only these functions: a name, or numbers such as 1-5,8."),
    "dimension": ("--dimension", "Only these dimensions."),
    "instance": ("--instance", "Only these instances."),
}


def with_selection_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the selection flags in place of its parameter `selection`."""

    @functools.wraps(command)
    def wrapped(**arguments: Any) -> None:
        selection = {key: _selected(key, arguments.pop(key)) for key in SELECTION_FLAGS}
        command(selection=selection, **arguments)

    flags = [
        _option(
            key,
            Annotated[
                list[str] | None,
                typer.Option(
                    flag, metavar=flag[2:].upper(), help=text, rich_help_panel="Selection"
                ),
            ],
            None,
        )
        for key, (flag, text) in SELECTION_FLAGS.items()
    ]
    return _with_parameters(wrapped, command, "selection", flags)


def selecting(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command `--archive` and the selection flags, and pass it the selected `archive`."""

    @functools.wraps(command)
    def wrapped(archive: Path, selection: dict[str, Any], **arguments: Any) -> None:
        opened = da.Archive(archive)
        opened.require_runs()
        command(archive=opened.select(**selection), **arguments)

    folder = _option("archive", ArchiveFolder, DEFAULT)
    return with_selection_flags(_with_parameters(wrapped, command, "archive", [folder]))


def assignment(text: str) -> tuple[str, Any]:
    """NAME=VALUE. The value is a number, list or truth value if it reads as JSON, or text."""
    name, equals, value = text.partition("=")
    if not equals:
        raise DredesError(f"cannot read {text!r}; expected NAME=VALUE")
    try:
        return name, json.loads(value)
    except ValueError:
        return name, value


def print_table(frame: pd.DataFrame, output: Format) -> None:
    sys.stdout.write(da.format_table(frame, output.value))


def _selected(key: str, texts: list[str] | None) -> list[Any] | None:
    if not texts or key in ("study", "algorithm"):
        return texts or None
    values: list[Any] = []
    for text in texts:
        if not re.fullmatch(r"\d+(-\d+)?(,\d+(-\d+)?)*", text.replace(" ", "")):
            values.append(text)
            continue
        for first, _, last in (part.partition("-") for part in text.split(",")):
            end = whole_number(
                int(last or first), f"the end of {text!r}", int(first), int(first) + LONGEST_RANGE
            )
            values += range(int(first), end + 1)
    return values


def _option(name: str, annotation: Any, default: Any) -> inspect.Parameter:
    kind = inspect.Parameter.KEYWORD_ONLY
    return inspect.Parameter(name, kind, annotation=annotation, default=default)


def _with_parameters(
    wrapped: Any, command: Callable[..., None], without: str, added: list[inspect.Parameter]
) -> Callable[..., None]:
    """Typer reads a command's options from its signature and annotations."""
    own = inspect.signature(command).parameters
    parameters = [*(own[name] for name in own if name != without), *added]
    wrapped.__signature__ = inspect.Signature(parameters)
    wrapped.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return wrapped

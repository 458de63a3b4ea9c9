"""What the commands `dredes` and `python -m runner` share: options, and how they end."""

import os
import signal
import sys
from pathlib import Path
from typing import Annotated, NoReturn

import typer

from dredes_analysis.errors import DredesError

ArchiveFolder = Annotated[Path, typer.Option("--archive", metavar="DIR", help="The archive.")]
Jobs = Annotated[int | None, typer.Option(min=1, help="Processes.", show_default="usable cores")]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Work on this Dask scheduler's cluster.")
]


def new_app() -> typer.Typer:
    return typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)


def run_app(app: typer.Typer, name: str) -> None:
    """Run a command so that bad input or Ctrl-C ends with a message, not a traceback."""
    signal.signal(signal.SIGINT, _interrupted)
    # After Ctrl-C, joblib's tracker process cleans up as it should, but would warn of doing so.
    filters = [os.environ.get("PYTHONWARNINGS"), "ignore:resource_tracker"]
    os.environ["PYTHONWARNINGS"] = ",".join(filter(None, filters))
    try:
        app(prog_name=name)
    except (DredesError, OSError, UnicodeError, MemoryError) as error:
        sys.exit(f"error: {error if str(error) else 'out of memory'}")


def _interrupted(*_: object) -> NoReturn:
    """Stop at once. Every write is safe against that, and tidy exits wait for running tasks."""
    import multiprocessing

    for child in multiprocessing.active_children():
        child.terminate()
    show_cursor = "\x1b[?25h" if sys.stderr.isatty() else ""
    message = "Interrupted. Finished work is kept; run the same command again to resume."
    os.write(2, f"{show_cursor}\n{message}\n".encode())
    os._exit(128 + signal.SIGINT)

"""What the commands `dredes` and `python -m runner` share: how they start and end."""

import atexit
import os
import signal
import sys
import tempfile
from functools import partial
from typing import NoReturn

import typer

from dredes_analysis.common.errors import DredesError
from dredes_analysis.common.parallel import collect_garbage_seldom


def new_app() -> typer.Typer:
    return typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)


def run_app(app: typer.Typer, name: str) -> None:
    """Run a command so that bad input or Ctrl-C ends with a message, not a traceback."""
    collect_garbage_seldom()
    # All temporary files go in one folder, which Ctrl-C can remove too.
    scratch = tempfile.TemporaryDirectory(prefix="dredes-", ignore_cleanup_errors=True)
    tempfile.tempdir = scratch.name
    atexit.register(scratch.cleanup)
    signal.signal(signal.SIGINT, partial(_end_at_once, scratch))
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    # After Ctrl-C, joblib's tracker process cleans up as it should, but would warn of doing so.
    filters = [os.environ.get("PYTHONWARNINGS"), "ignore:resource_tracker"]
    os.environ["PYTHONWARNINGS"] = ",".join(filter(None, filters))
    try:
        app(prog_name=name)
    except (DredesError, OSError, UnicodeError, MemoryError) as error:
        sys.exit(f"error: {error if str(error) else 'out of memory'}")


def _end_at_once(scratch: tempfile.TemporaryDirectory, *_: object) -> NoReturn:
    """Every write is safe against this, whereas a tidy exit would wait for running tasks."""
    import multiprocessing

    show_cursor = "\x1b[?25h" if sys.stderr.isatty() else ""
    message = "Interrupted. Finished work is kept; run the same command again to resume."
    os.write(2, f"{show_cursor}\n{message}\n".encode())
    for child in multiprocessing.active_children():
        child.terminate()
    scratch.cleanup()
    os._exit(128 + signal.SIGINT)

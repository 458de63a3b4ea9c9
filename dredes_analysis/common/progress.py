"""Progress bars on standard error."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial

lazy from rich import progress
lazy from rich.console import Console
lazy from rich.progress import Progress

QUIET_SECONDS = 1.0
LOG_INTERVAL_SECONDS = 15.0


@contextmanager
def progress_bar(description: str, total: float | None) -> Iterator[Callable[[float], None]]:
    """A bar on standard error, shown once the work proves slow. A log file gets plain lines."""
    bar = _new_bar()
    task = bar.add_task(description, total=total)
    finished = threading.Event()

    def show() -> None:
        if finished.wait(QUIET_SECONDS):
            return
        if bar.console.is_terminal or bar.console.is_jupyter:
            with bar:
                finished.wait()
            return
        while not finished.is_set():
            bar.console.print(bar.get_renderable())
            finished.wait(LOG_INTERVAL_SECONDS)

    display = threading.Thread(target=show, daemon=True)
    display.start()
    try:
        yield partial(bar.advance, task)
    finally:
        finished.set()
        display.join()


def _new_bar() -> Progress:
    return progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
        progress.TimeRemainingColumn(),
        console=_console(),
        transient=True,
        redirect_stdout=False,
        speed_estimate_period=3600,
    )


@cache
def _console() -> Console:
    """One console, so that the bars of nested steps stack instead of overwriting each other."""
    return Console(stderr=True)

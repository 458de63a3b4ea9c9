"""What the commands `dredes` and `python -m runner` share: how they start and end."""

import atexit
import os
import signal
import socket
import sys
import tempfile
import threading
import time
from typing import NoReturn

import typer

from dredes_analysis.common.errors import DredesError


def new_app() -> typer.Typer:
    return typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)


def run_app(app: typer.Typer, name: str) -> None:
    """Run a command so that bad input or Ctrl-C ends with a message, not a traceback."""
    # All temporary files go in one folder, which Ctrl-C can remove too.
    scratch = tempfile.TemporaryDirectory(prefix="dredes-", ignore_cleanup_errors=True)
    tempfile.tempdir = scratch.name
    atexit.register(scratch.cleanup)
    threading.Thread(target=_end_at_ctrl_c, args=(scratch, *_ctrl_c_sockets()), daemon=True).start()
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    # After Ctrl-C, joblib's tracker process cleans up as it should, but would warn of doing so.
    filters = [os.environ.get("PYTHONWARNINGS"), "ignore:resource_tracker"]
    os.environ["PYTHONWARNINGS"] = ",".join(filter(None, filters))
    try:
        app(prog_name=name)
    except (DredesError, OSError, UnicodeError, MemoryError) as error:
        sys.exit(f"error: {error if str(error) else 'out of memory'}")


def _ctrl_c_sockets() -> tuple[socket.socket, socket.socket]:
    """Hear of Ctrl-C on a socket: a Python handler would wait for compiled code to return."""
    receiver, sender = socket.socketpair()
    sender.setblocking(False)
    signal.signal(signal.SIGINT, lambda *_: time.sleep(5))  # the main thread does no more work
    signal.set_wakeup_fd(sender.fileno())
    return receiver, sender


def _end_at_ctrl_c(
    scratch: tempfile.TemporaryDirectory, receiver: socket.socket, _kept_open: socket.socket
) -> NoReturn:
    """Stop at once. Every write is safe against that, and tidy exits wait for running tasks."""
    while receiver.recv(1)[0] != signal.SIGINT:
        pass
    import multiprocessing

    show_cursor = "\x1b[?25h" if sys.stderr.isatty() else ""
    message = "Interrupted. Finished work is kept; run the same command again to resume."
    os.write(2, f"{show_cursor}\n{message}\n".encode())
    for child in multiprocessing.active_children():
        child.terminate()
    scratch.cleanup()
    os._exit(128 + signal.SIGINT)

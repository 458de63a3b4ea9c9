"""Recorded runs that are on disk but not yet in a batch.

Writing a batch for each run would be slow, and keeping runs in memory would lose them when a
process ends without warning. So each run goes at once to a small file of its own, and whoever
next uses the archive moves such files into batches. Doing that twice adds nothing.
"""

import io
import json
import time
import uuid
import zipfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
from filelock import FileLock

from dredes_analysis.common.files import write_atomically, writing_to
from dredes_analysis.store import layout, studies
from dredes_analysis.store.labels import Labels
from dredes_analysis.store.run import Run

SUFFIX = ".npz"
BYTES_AT_ONCE = 200e6


def save(root: Path, study: str, run: Run) -> None:
    write_atomically(_new_path(root, study), _encode(run), durable=False)


def save_snapshot(root: Path, study: str, run: Run) -> Callable[[], None]:
    """Save a run that is going on, and return how to withdraw it.

    A lock keeps it out of the batches for as long as this process lives.
    """
    path = _new_path(root, study)
    lock = FileLock(_lock_path(path), thread_local=False)
    with writing_to(path):
        lock.acquire()
    write_atomically(path, _encode(run), durable=False)

    def withdraw() -> None:
        path.unlink(missing_ok=True)
        lock.release()
        remove(path)

    return withdraw


def remove(path: Path) -> None:
    for file in (path, _lock_path(path)):
        file.unlink(missing_ok=True)


def waiting(root: Path, study: str) -> list[Path]:
    folder = studies.study_folder(root, study, layout.PENDING)
    paths = [folder / name for name in layout.names_in(folder) if name.endswith(SUFFIX)]
    return [path for path in paths if not _is_going_on(path)]


def load(root: Path, study: str) -> Iterator[dict[Path, Run]]:
    """A study's pending runs, as many at a time as suit the memory."""
    runs, size = {}, 0
    for path in waiting(root, study):
        with suppress(FileNotFoundError):  # a later state of its run has replaced it
            size += len(data := path.read_bytes())
            try:
                runs[path] = _decode(data)
            except zipfile.BadZipFile, EOFError, KeyError, ValueError:  # after a loss of power
                layout.set_aside(root, path)
        if size >= BYTES_AT_ONCE:
            yield runs
            runs, size = {}, 0
    if runs:
        yield runs


def _new_path(root: Path, study: str) -> Path:
    name = f"{time.time_ns():020d}-{uuid.uuid4().hex}{SUFFIX}"  # so that runs keep their order
    return studies.study_folder(root, study, layout.PENDING) / name


def _lock_path(path: Path) -> Path:
    return path.with_name(f".{path.stem}.lock")


def _is_going_on(path: Path) -> bool:
    if not _lock_path(path).exists():
        return False
    with suppress(OSError), FileLock(_lock_path(path), timeout=0):  # a timeout is an OSError
        return False
    return True


def _encode(run: Run) -> memoryview:
    header = [run.labels, run.instance, run.fingerprint, run.summary]
    arrays = {
        f"{table}.{name}": values
        for table, columns in run.tables.items()
        for name, values in columns.items()
    }
    np.savez(data := io.BytesIO(), header=json.dumps(header), **arrays)
    return data.getbuffer()


def _decode(data: bytes) -> Run:
    arrays = dict(np.load(io.BytesIO(data), allow_pickle=False))
    labels, *identity = json.loads(arrays.pop("header").item())
    run = Run(Labels(*labels), *identity)
    for key, values in arrays.items():
        table, _, name = key.partition(".")
        run.tables.setdefault(table, {})[name] = values
    return run

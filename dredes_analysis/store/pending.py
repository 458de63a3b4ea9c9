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
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np

from dredes_analysis.common.files import write_atomically
from dredes_analysis.store import layout, studies
from dredes_analysis.store.labels import Labels
from dredes_analysis.store.run import Run

SUFFIX = ".npz"
BYTES_AT_ONCE = 200e6


def save(root: Path, study: str, run: Run) -> Path:
    header = [run.labels, run.instance, run.fingerprint, run.summary]
    arrays = {
        f"{table}.{name}": values
        for table, columns in run.tables.items()
        for name, values in columns.items()
    }
    np.savez(data := io.BytesIO(), header=json.dumps(header), **arrays)
    name = f"{time.time_ns():020d}-{uuid.uuid4().hex}{SUFFIX}"  # so that runs keep their order
    path = studies.study_folder(root, study, layout.PENDING) / name
    write_atomically(path, data.getbuffer(), durable=False)
    return path


def waiting(root: Path, study: str) -> list[Path]:
    folder = studies.study_folder(root, study, layout.PENDING)
    return [folder / name for name in layout.names_in(folder) if name.endswith(SUFFIX)]


def load(root: Path, study: str) -> Iterator[dict[Path, Run]]:
    """A study's pending runs, as many at a time as suit the memory."""
    runs, size = {}, 0
    for path in waiting(root, study):
        with suppress(FileNotFoundError):  # a later state of its run has replaced it
            size += len(data := path.read_bytes())
            try:
                runs[path] = _decode(data)
            except (zipfile.BadZipFile, EOFError, KeyError, ValueError):  # after a loss of power
                layout.set_aside(root, path)
        if size >= BYTES_AT_ONCE:
            yield runs
            runs, size = {}, 0
    if runs:
        yield runs


def _decode(data: bytes) -> Run:
    arrays = dict(np.load(io.BytesIO(data), allow_pickle=False))
    labels, *identity = json.loads(arrays.pop("header").item())
    run = Run(Labels(*labels), *identity)
    for key, values in arrays.items():
        table, _, name = key.partition(".")
        run.tables.setdefault(table, {})[name] = values
    return run

"""Check each file before DuckDB first reads it, which would turn a flipped bit into a number.

A passed check is remembered in the user's cache with the file's size, times and inode, so it is
repeated only if the file changes, and a read-only archive is as fast as any other.
"""

import json
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from dredes_analysis.parallel import run_tasks, workers
from dredes_analysis.store.batches import Batch
from dredes_analysis.store.files import CannotWrite, checksum, user_cache, write_atomically

ABSENT = "absent"
BYTES_WORTH_THREADS = 100e6


def checked_files(batches: Sequence[Batch], table: str) -> dict[Batch, str]:
    """The path of each batch's file of a table, if it has one. A damaged file is refused."""
    if not batches:
        return {}
    root = batches[0].root
    memory = user_cache() / "checked" / f"{checksum(os.fsencode(root))}-{table}.json"
    passed = _recall(memory)
    paths = {batch: f"{root}/{table}/{batch.cell.folder}/{batch.name}.parquet" for batch in batches}
    # Stamped before reading, so that a change during the check shows as a change next time.
    stamps = {batch: _stamp(path) for batch, path in paths.items()}
    if due := [batch for batch in batches if passed.get(batch.name) != stamps[batch]]:
        size = sum(int(stamps[batch].split()[0]) for batch in due if stamps[batch] != ABSENT)
        with workers(jobs=None if size > BYTES_WORTH_THREADS else 1):
            found = list(
                run_tasks(
                    lambda batch: batch.checked_bytes(table) is not None,
                    due,
                    f"Checking {table} files",
                    threads=True,
                )
            )
        stamps |= {
            batch: ABSENT for batch, has_rows in zip(due, found, strict=True) if not has_rows
        }
        passed |= {batch.name: stamps[batch] for batch in due}
        with suppress(CannotWrite):  # without a cache, files are just checked every time
            write_atomically(memory, json.dumps(passed).encode())
    return {batch: path for batch, path in paths.items() if stamps[batch] != ABSENT}


def _stamp(path: str) -> str:
    try:
        info = os.stat(path)  # noqa: PTH116 (every query looks at every file)
    except FileNotFoundError:
        return ABSENT
    return f"{info.st_size} {info.st_mtime_ns} {info.st_ctime_ns} {info.st_ino}"


def _recall(memory: Path) -> dict[str, str]:
    try:
        return json.loads(memory.read_bytes())
    except (OSError, ValueError):
        return {}

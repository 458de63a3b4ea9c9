"""Check each file before DuckDB first reads it, which would turn a flipped bit into a number.

A passed check is remembered in the user's cache with the file's size, times and inode, so it is
repeated only if the file changes, and a read-only archive is as fast as any other.
"""

import json
import os
import shutil
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from pathlib import Path

from dredes_analysis.common.caching import cache_key, user_cache
from dredes_analysis.common.files import CannotWrite, write_atomically
from dredes_analysis.common.parallel import run_tasks, workers
from dredes_analysis.store.batches import Batch

ABSENT = "absent"
BYTES_WORTH_THREADS = 100e6


def checked_files(batches: Sequence[Batch], table: str) -> dict[str, Batch]:
    """By path, the batches that have a file of a table. A damaged file is refused."""
    if not batches:
        return {}
    root = batches[0].root
    by_path = {f"{root}/{table}/{b.cell.folder}/{b.name}.parquet": b for b in batches}
    paths = sound_paths(root, table, by_path, lambda path: by_path[path].check_table(table))
    return {path: by_path[path] for path in paths}


def sound_paths(
    root: Path, subject: str, paths: Collection[str], check: Callable[[str], bool]
) -> list[str]:
    """The paths that pass `check`. It raises for damage, and is False for a file rightly absent."""
    memory = _memories(root) / f"{subject}.json"
    passed = _recall(memory)
    # Stamped before reading, so that a change during the check shows as a change next time.
    stamps = {path: _stamp(path) for path in paths}
    if due := [path for path in paths if passed.get(path) != stamps[path]]:
        size = sum(int(stamps[path].split()[0]) for path in due if stamps[path] != ABSENT)
        with workers(jobs=None if size > BYTES_WORTH_THREADS else 1):
            found = list(run_tasks(check, due, f"Checking {subject} files", threads=True))
        stamps |= {path: ABSENT for path, exists in zip(due, found, strict=True) if not exists}
        with suppress(CannotWrite):  # without a cache, files are just checked every time
            write_atomically(memory, json.dumps(passed | stamps).encode())
    return [path for path in paths if stamps[path] != ABSENT]


def forget(root: Path) -> None:
    """Have every file checked again: a disk can change one without changing its times."""
    shutil.rmtree(_memories(root), ignore_errors=True)


def _memories(root: Path) -> Path:
    return user_cache() / "checked" / cache_key(str(root))


def _stamp(path: str) -> str:
    try:
        info = os.stat(path)  # noqa: PTH116 (every query looks at every file)
    except FileNotFoundError:
        return ABSENT
    return f"{info.st_size} {info.st_mtime_ns} {info.st_ctime_ns} {info.st_ino}"


def _recall(memory: Path) -> dict[str, str]:
    try:
        return json.loads(memory.read_bytes())
    except OSError, ValueError:
        return {}

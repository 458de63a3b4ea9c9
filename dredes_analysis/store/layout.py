"""Where things are in an archive's folder."""

import json
import os
import re
import shutil
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote, unquote

lazy from filelock import FileLock, Timeout

from dredes_analysis.common.errors import DredesError
from dredes_analysis.common.files import (
    CHECKSUM_DIGITS,
    CannotWrite,
    checksum,
    write_atomically,
    writing_to,
)
from dredes_analysis.store.schema import FORMAT_VERSION, PARTITIONS

FORMAT_FILE = "dredes.json"
PENDING = "pending"
BATCH_FILE = re.compile(rf"[0-9a-f]{{{CHECKSUM_DIGITS}}}\.parquet")
# File systems allow 255 bytes in a folder's name, and "algorithm=" takes ten.
LONGEST_ENCODED_NAME = 245
LOCK_SECONDS = 900


class Cell(NamedTuple):
    """One partition: the runs of an algorithm on a function in one dimension, in one study."""

    study: str
    algorithm: str
    dimension: int
    function_id: int

    @property
    def folder(self) -> str:
        names = f"study={encode(self.study)}/algorithm={encode(self.algorithm)}"
        return f"{names}/dimension={self.dimension}/function_id={self.function_id}"

    def run_id(self, instance: int, run: int) -> str:
        names = f"{encode(self.study)}/{encode(self.algorithm)}"
        return f"{names}/d{self.dimension}/f{self.function_id}/i{instance}/r{run}"


@lru_cache(maxsize=4096)
def encode(name: str) -> str:
    """A name as it stands in a path, percent-encoded as every Hive reader expects."""
    if not isinstance(name, str):
        raise DredesError(f"a name is text, so write {str(name)!r} in place of {name!r}")
    encoded = quote(name, safe="+")
    if encoded.upper() in ("NULL", "__HIVE_DEFAULT_PARTITION__"):  # readers take these for NULL
        encoded = f"%{ord(name[0]):X}{encoded[1:]}"
    if encoded.endswith("."):  # Windows drops it
        encoded = f"{encoded[:-1]}%2E"
    if not name.strip() or len(encoded) > LONGEST_ENCODED_NAME:
        raise DredesError(
            f"the name {name!r} cannot be stored: a name has 1 to {LONGEST_ENCODED_NAME} "
            "characters, where each byte of a special character counts as three"
        )
    return encoded


def locate(archive: str | os.PathLike[str]) -> Path:
    """An archive's folder as an absolute path, which means the same in every worker."""
    # `Path` has already made s3:/bucket of s3://bucket. One letter is a Windows drive.
    if re.match(r"[a-z][a-z0-9+.-]+:[/\\]", os.fspath(archive), re.IGNORECASE):
        raise DredesError(
            f"an archive is a folder on this machine, not an address such as {os.fspath(archive)}; "
            "use a local or mounted folder, and copy it there afterwards"
        )
    root = Path(archive).expanduser().resolve()
    for path in (root, *root.parents):
        if path.is_file():
            raise DredesError(f"an archive is a folder, but {path} is a file")
    return root


def is_archive(root: Path) -> bool:
    return (root / FORMAT_FILE).exists()


def mark_format(root: Path) -> None:
    """Make `root` an archive of this release's format, which earlier releases leave alone."""
    if not is_archive(root) or check_format(root) < FORMAT_VERSION:
        write_atomically(root / FORMAT_FILE, b'{"format": %d}\n' % FORMAT_VERSION)


def check_format(root: Path) -> int:
    """An archive's format version. A folder that this release cannot read is refused."""
    path = root / FORMAT_FILE
    content = f'{{"format": {FORMAT_VERSION}}}'
    if not path.is_file():
        if cells(root / "runs"):
            raise DredesError(f"{path} is missing; copy it too, or write it to read {content}")
        state = f"is empty or not an archive (no {FORMAT_FILE})" if root.exists() else "is missing"
        raise DredesError(
            f"the archive {root} {state}; fill it with `python -m runner quick` or "
            "`dredes import PATH`, or name another folder"
        )
    try:
        version = json.loads(path.read_bytes())["format"]
    except ValueError, KeyError, TypeError:
        version = None
    if not isinstance(version, int) or version < 1:
        raise DredesError(f"{path} is damaged; it should read {content}")
    if version > FORMAT_VERSION:
        raise DredesError(
            f"the archive {root} has format version {version}, but this release of dredes reads "
            f"version {FORMAT_VERSION}; upgrade to a newer dredes"
        )
    return version


def cells(table_folder: Path, wanted: Mapping[str, Collection[Any]] | None = None) -> list[Cell]:
    """The partitions of a table, in order, entering only the folders of `wanted` values."""

    def below(folder: str, values: tuple[Any, ...]) -> Iterator[Cell]:
        if len(values) == len(PARTITIONS):
            yield Cell(*values)
            return
        key = Cell._fields[len(values)]
        pattern = f"{key}=(.+)" if PARTITIONS[key] == "VARCHAR" else rf"{key}=(-?\d+)"
        # Asking for one folder by name keeps the cost apart from the number of its neighbours.
        if wanted and PARTITIONS[key] == "BIGINT" and len(wanted.get(key, ())) == 1:
            names = [f"{key}={value}" for value in wanted[key]]
            names = [name for name in names if Path(folder, name).is_dir()]
        else:
            names = names_in(folder)
        for name in names:
            if match := re.fullmatch(pattern, name):
                value = unquote(match[1]) if PARTITIONS[key] == "VARCHAR" else int(match[1])
                if not wanted or key not in wanted or value in wanted[key]:
                    yield from below(f"{folder}/{name}", (*values, value))

    return sorted(set(below(str(table_folder), ())))


def batch_names(root: Path, table: str, cell: Cell) -> list[str]:
    """The batches that have a file in a partition of a table."""
    names = names_in(f"{root}/{table}/{cell.folder}")
    return [name.removesuffix(".parquet") for name in names if BATCH_FILE.fullmatch(name)]


def names_in(folder: str | Path) -> list[str]:
    """A folder's entries in order; none if it is not there."""
    try:
        return sorted(os.listdir(folder))  # noqa: PTH208 (every query lists every partition)
    except FileNotFoundError, NotADirectoryError:
        return []


def set_aside(root: Path, path: Path) -> None:
    """Move a file to where no reader looks. Nothing that may hold data is ever deleted unasked."""
    target = root / "set-aside" / f"{path.relative_to(root)}.aside"
    target.parent.mkdir(parents=True, exist_ok=True)
    copies = len(list(target.parent.glob("*.aside")))
    shutil.move(path, target.with_suffix(f".{copies}.aside"))  # a table may link to another disk


@contextmanager
def locked(root: Path, subject: str) -> Iterator[None]:
    """Exclude other writers of `subject`. The system frees the lock if its holder dies."""
    lock = FileLock(root / ".locks" / checksum(subject.encode()))
    with writing_to(f"to the archive {root}"):
        try:
            lock.acquire(timeout=LOCK_SECONDS)
        except Timeout:
            raise CannotWrite(
                f"{subject} has been locked for {LOCK_SECONDS} s by another process; if none is "
                f"running, delete {lock.lock_file}"
            ) from None
    try:
        yield
    finally:
        lock.release()


def check_name(name: str) -> None:
    """Refuse a name that no study or algorithm can have."""
    encode(name)

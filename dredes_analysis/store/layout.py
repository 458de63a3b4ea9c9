"""Where things are in an archive's folder."""

import json
import os
import re
import shutil
from collections.abc import Collection, Iterator, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote, unquote

from dredes_analysis.errors import DredesError
from dredes_analysis.store.files import CHECKSUM_DIGITS, write_atomically
from dredes_analysis.store.schema import FORMAT_VERSION, PARTITIONS

FORMAT_FILE = "dredes.json"
BATCH_FILE = re.compile(rf"[0-9a-f]{{{CHECKSUM_DIGITS}}}\.parquet")
# File systems allow 255 bytes in a folder's name, and "algorithm=" takes ten.
LONGEST_ENCODED_NAME = 245


class Cell(NamedTuple):
    """One partition: the runs of an algorithm on a function in one dimension, in one study."""

    study: str
    algorithm: str
    dimension: int
    function_id: int

    @property
    def folder(self) -> str:
        return "/".join(
            f"{key}={encode(str(value))}" for key, value in zip(PARTITIONS, self, strict=True)
        )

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


def locate(archive: str | Path) -> Path:
    """An archive's folder as an absolute path, which means the same in every worker."""
    root = Path(archive).expanduser().resolve()
    for path in (root, *root.parents):
        if path.is_file():
            raise DredesError(f"an archive is a folder, but {path} is a file")
    return root


def create(root: Path) -> None:
    """Make `root` an archive, unless it is one."""
    if not (root / FORMAT_FILE).exists():
        write_atomically(root / FORMAT_FILE, b'{"format": %d}\n' % FORMAT_VERSION)
    check_format(root)


def check_format(root: Path) -> None:
    """Refuse a folder that is not an archive that this release can read."""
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
    except (ValueError, KeyError, TypeError):
        version = None
    if not isinstance(version, int) or version < 1:
        raise DredesError(f"{path} is damaged; it should read {content}")
    if version > FORMAT_VERSION:
        raise DredesError(
            f"the archive {root} has format version {version}, but this release of dredes reads "
            f"version {FORMAT_VERSION}; upgrade to a newer dredes"
        )


def cells(table_folder: Path, wanted: Mapping[str, Collection[Any]] | None = None) -> list[Cell]:
    """The partitions of a table, in order, entering only the folders of `wanted` values."""

    def below(folder: str, values: tuple[Any, ...]) -> Iterator[Cell]:
        if len(values) == len(PARTITIONS):
            yield Cell(*values)
            return
        key = Cell._fields[len(values)]
        pattern = f"{key}=(.+)" if PARTITIONS[key] == "VARCHAR" else rf"{key}=(-?\d+)"
        for name in names_in(folder):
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
    except (FileNotFoundError, NotADirectoryError):
        return []


def set_aside(root: Path, path: Path) -> None:
    """Move a file to where no reader looks. Nothing that may hold data is ever deleted unasked."""
    target = root / "set-aside" / f"{path.relative_to(root)}.aside"
    target.parent.mkdir(parents=True, exist_ok=True)
    copies = len(list(target.parent.glob("*.aside")))
    shutil.move(path, target.with_suffix(f".{copies}.aside"))  # a table may link to another disk

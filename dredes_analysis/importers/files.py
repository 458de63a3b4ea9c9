"""Finding the files under a path, unpacking those that are packed, within stated limits."""

import codecs
import os
import tempfile
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import IO

from dredes_analysis.common import packed
from dredes_analysis.common.errors import DredesError
from dredes_analysis.common.packed import COMPRESSED, GIGABYTE, PACKED, Allowance
from dredes_analysis.store import Store

LARGEST_FILE = 1 * GIGABYTE
LARGEST_IMPORT = 10 * GIGABYTE
MOST_FILES = 200_000
DEEPEST_PACKING = 3


@dataclass(frozen=True)
class File:
    path: Path
    name: str  # for messages: the path as the user wrote it, continued inside packed files

    @cached_property
    def source(self) -> str:
        """Its name and its folder's, which stay the same when a whole experiment is moved."""
        return "/".join(Path(os.path.abspath(self.path)).parts[1:][-2:])  # noqa: PTH100

    def open(self) -> IO[bytes]:
        try:
            check_size(self.name, self.path.stat().st_size)
            return self.path.open("rb")
        except OSError as error:
            raise DredesError(f"cannot read {self.name}: {error.strerror}") from None

    def read(self) -> bytes:
        with self.open() as source:
            return source.read()

    def start(self) -> bytes:
        with self.open() as source:
            return source.read(1 << 20).removeprefix(codecs.BOM_UTF8).lstrip()

    def text(self) -> str:
        return self.read().decode("utf-8-sig", "replace")

    def beside(self, relative: str) -> File:
        """A file in this one's folder or below it. No name can lead elsewhere."""
        parts = [part for part in packed.path_parts(relative) if not packed.leads_out(part)]
        name = self.name.removesuffix(self.path.name) + "/".join(parts)
        return File(self.path.parent.joinpath(*parts), name)

    def with_suffix(self, suffix: str) -> File:
        return self.beside(self.path.stem + suffix)

    def has_content(self) -> bool:
        return os.path.isfile(self.path) and self.path.stat().st_size > 0  # noqa: PTH113

    def fault(self, line: int, problem: str) -> DredesError:
        return DredesError(f"{self.name}, line {line}: {problem}. Nothing was imported")


@dataclass(frozen=True)
class InMemory(File):
    """Stands for the file where a table is given as an object."""

    path: Path = Path()
    name: str = "the table"

    @cached_property
    def source(self) -> str:
        return ""


class Listing:
    """The archives under a path, the files that have one of `endings`, and what is left out."""

    def __init__(self, path: Path, endings: tuple[str, ...], scratch: Path) -> None:
        self.files: list[File] = []
        self.archives: list[File] = []
        self.skipped: list[tuple[str, str]] = []
        self._endings, self._scratch, self._allowance = endings, scratch, _allowance()
        if path.is_dir():
            self._add_folder(File(path, str(path)), depth=0)
        elif path.is_file():
            self._add(File(path, str(path)), depth=0)
        else:
            raise DredesError(f"cannot import {path}: there is no such file or folder")

    def _add_folder(self, top: File, depth: int) -> None:
        def found(path: Path) -> File:
            return File(path, str(top.name / path.relative_to(top.path)))

        paths: list[Path] = []  # All are counted first, so that too many are refused at once.
        for folder, subfolders, names in os.walk(top.path, onerror=_cannot_list):
            if names and Store(Path(folder).absolute()).exists:
                self.archives.append(found(Path(folder)))
                subfolders.clear()
                continue
            for path in (Path(folder, name) for name in sorted(subfolders)):
                if packed.is_hidden(path.name) or path.is_symlink():
                    self.skipped.append((found(path).name, "a hidden or linked folder"))
                    subfolders.remove(path.name)
            subfolders.sort()
            self._allowance.charge(folder, size=0, files=len(names) * (depth == 0))
            paths += (Path(folder, name) for name in sorted(names))
        for file in map(found, paths):
            if file.path.is_file():
                self._add(file, depth)
            else:
                self.skipped.append((file.name, "not a plain file"))

    def _add(self, file: File, depth: int) -> None:
        name, size = file.path.name.lower(), file.path.stat().st_size
        if packed.is_hidden(name):
            self.skipped.append((file.name, "a hidden file"))
        elif not name.removesuffix(COMPRESSED).endswith(self._endings + PACKED):
            self.skipped.append((file.name, "not in a format that holds runs"))
        elif not size:
            self.skipped.append((file.name, "empty"))
        elif name.endswith((*PACKED, COMPRESSED)):
            self._unpack(file, depth + 1)
        else:
            check_size(file.name, size)
            self._allowance.charge(file.name, size * (depth == 0), files=0)
            self.files.append(file)

    def _unpack(self, file: File, depth: int) -> None:
        if depth > DEEPEST_PACKING:
            raise DredesError(f"{file.name} is packed more than {DEEPEST_PACKING} times over")
        # Folders get the names that unpacking by hand would give, so that sources are the same.
        scratch = Path(tempfile.mkdtemp(dir=self._scratch))
        if file.path.name.lower().endswith(PACKED):
            folder = scratch / (without_ending(file.path.name) or "packed")
            self.skipped += packed.unpack(file.path, file.name, folder, self._allowance)
            self._add_folder(File(folder, file.name), depth)
        else:
            path = scratch / file.source[: -len(COMPRESSED)]
            packed.decompress(file.path, file.name, path, self._allowance)
            self._add(File(path, file.name), depth)


def without_ending(name: str) -> str:
    if ending := next((end for end in PACKED if name.lower().endswith(end)), None):
        return name[: -len(ending)]
    return Path(name[: -len(COMPRESSED)] if name.lower().endswith(COMPRESSED) else name).stem


def check_size(name: str, size: int) -> None:
    _allowance().check_file(name, size)


def _allowance() -> Allowance:
    return Allowance(LARGEST_FILE, LARGEST_IMPORT, MOST_FILES)


def _cannot_list(error: OSError) -> None:
    raise DredesError(f"cannot read {error.filename}: {error.strerror}")

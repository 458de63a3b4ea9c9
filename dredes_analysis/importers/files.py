"""Finding the files under a path, unpacking those that are packed, within stated limits."""

import lzma
import os
import re
import shutil
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, Any

from dredes_analysis.common.errors import DredesError
from dredes_analysis.store import Store

GIGABYTE = 10**9
LARGEST_FILE = 1 * GIGABYTE
LARGEST_IMPORT = 10 * GIGABYTE
MOST_FILES = 200_000
DEEPEST_PACKING = 3

PACKED = (".zip", ".tgz", ".tar", ".tar.gz", ".tar.bz2", ".tar.xz")
_UNPACKING_ERRORS = (
    *(tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError),
    *(EOFError, OSError, RuntimeError),  # zipfile raises the last one for a password
)

# A name, its unpacked size, and how to open it if it is a plain file.
Member = tuple[str, int, Callable[[], Any] | None]


@dataclass(frozen=True)
class File:
    path: Path
    name: str  # for messages: the path as the user wrote it, continued inside packed files

    def read(self) -> bytes:
        try:
            _check_size(self.name, self.path.stat().st_size)
            return self.path.read_bytes()
        except OSError as error:
            raise DredesError(f"cannot read {self.name}: {error.strerror}") from None

    def text(self) -> str:
        return self.read().decode("utf-8-sig", "replace")

    def beside(self, relative: str) -> "File":
        """A file in this one's folder or below it. No name can lead elsewhere."""
        parts = [part for part in _parts(relative) if not _leads_out(part)]
        name = self.name.removesuffix(self.path.name) + "/".join(parts)
        return File(self.path.parent.joinpath(*parts), name)

    def with_suffix(self, suffix: str) -> "File":
        return self.beside(self.path.stem + suffix)

    def has_content(self) -> bool:
        return os.path.isfile(self.path) and self.path.stat().st_size > 0  # noqa: PTH113

    def fault(self, line: int, problem: str) -> DredesError:
        return DredesError(f"{self.name}, line {line}: {problem}. Nothing was imported")


class Listing:
    """The files under a path that have one of `endings`, and why the others are left out."""

    def __init__(self, path: Path, endings: tuple[str, ...], scratch: Path) -> None:
        self.files: list[File] = []
        self.skipped: list[tuple[str, str]] = []
        self._endings, self._scratch = endings, scratch
        self._count = self._bytes = 0
        if path.is_dir():
            self._add_folder(path)
        elif path.is_file():
            self._add(File(path, str(path)), depth=0)
        else:
            raise DredesError(f"cannot import {path}: there is no such file or folder")

    def _add_folder(self, top: Path) -> None:
        folders = []  # All files are counted first, so that too many are refused at once.
        for folder, subfolders, names in os.walk(top, onerror=_cannot_list):
            if names and Store(folder).exists:
                self.skipped.append((folder, "a dredes archive, which `dredes merge` takes"))
                subfolders.clear()
                continue
            left_out = {s for s in subfolders if _is_hidden(s) or Path(folder, s).is_symlink()}
            for name in sorted(left_out):
                self.skipped.append((str(Path(folder, name)), "a hidden or linked folder"))
            subfolders[:] = sorted(set(subfolders) - left_out)
            self._charge(folder, size=0, count=len(names))
            folders.append((folder, names))
        for path in (Path(folder, name) for folder, names in folders for name in sorted(names)):
            if path.is_file():
                self._add(File(path, str(path)), depth=0)
            else:
                self.skipped.append((str(path), "not a plain file"))

    def _add(self, file: File, depth: int) -> None:
        if reason := self._unwanted(file.name, [file.path.name], file.path.stat().st_size):
            self.skipped.append((file.name, reason))
        elif file.name.lower().endswith(PACKED):
            self._unpack(file, depth + 1)
        else:
            _check_size(file.name, file.path.stat().st_size)
            if depth == 0:
                self._charge(file.name, file.path.stat().st_size, count=0)
            self.files.append(file)

    def _unwanted(self, name: str, parts: list[str], size: int) -> str | None:
        if any(map(_leads_out, parts)):
            return "its name leads out of the packed file"
        if any(map(_is_hidden, parts)):
            return "a hidden file"
        if not name.lower().endswith(self._endings + PACKED):
            return "not in a format that holds runs"
        return None if size else "empty"

    def _unpack(self, packed: File, depth: int) -> None:
        if depth > DEEPEST_PACKING:
            raise DredesError(f"{packed.name} is packed more than {DEEPEST_PACKING} times over")
        top = File(Path(tempfile.mkdtemp(dir=self._scratch), "top"), f"{packed.name}/top")
        members = _zip_members if packed.name.lower().endswith(".zip") else _tar_members
        unpacked = []
        try:
            for name, size, open_member in members(packed):
                shown = f"{packed.name}/{name}"
                _check_size(shown, size)
                self._charge(shown, size)
                if open_member is None:
                    self.skipped.append((shown, "not a plain file"))
                elif reason := self._unwanted(name, _parts(name), size):
                    self.skipped.append((shown, reason))
                else:
                    unpacked.append(top.beside(name))
                    _write(open_member(), unpacked[-1].path)
        except _UNPACKING_ERRORS as error:
            raise DredesError(
                f"cannot unpack {packed.name}: {error}. If it is cut short, download it again"
            ) from None
        # In the order of a walk through the unpacked folder, so that runs get the same numbers.
        for file in sorted(unpacked, key=lambda file: (file.path.parent.parts, file.path.name)):
            self._add(file, depth)

    def _charge(self, name: str, size: int, count: int = 1) -> None:
        self._count += count
        self._bytes += size
        _check_total(name, self._count, self._bytes)


def _zip_members(packed: File) -> Iterator[Member]:
    with zipfile.ZipFile(packed.path) as archive:
        members = [member for member in archive.infolist() if not member.is_dir()]
        _check_total(packed.name, len(members), sum(member.file_size for member in members))
        for member in members:
            _check_size(f"{packed.name}/{member.filename}", member.file_size)
        for member in members:
            yield member.filename, member.file_size, partial(archive.open, member)


def _tar_members(packed: File) -> Iterator[Member]:
    with tarfile.open(packed.path) as archive:
        for member in archive:
            if not member.isdir():
                open_member = partial(archive.extractfile, member) if member.isfile() else None
                yield member.name, member.size, open_member
        # tarfile takes a damaged header for the end. The checksum of the compression comes last.
        rest = archive.fileobj.read(tarfile.RECORDSIZE * 100)  # type: ignore[union-attr]
        if not rest or rest.strip(b"\0"):
            raise EOFError("it does not end as a tar file does")


def _write(source: IO[bytes], path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with source, path.open("xb") as target:
        shutil.copyfileobj(source, target)


def _parts(name: str) -> list[str]:
    return [part for part in re.split(r"[/\\]", name) if part not in ("", ".")]


def _leads_out(part: str) -> bool:
    return part == ".." or bool(Path(part).drive)


def _is_hidden(name: str) -> bool:
    return name.startswith(".") or name == "__MACOSX"


def _check_size(name: str, size: int) -> None:
    if size > LARGEST_FILE:
        raise DredesError(
            f"{name} holds {size:,} bytes, and the limit for one file is "
            f"{LARGEST_FILE / GIGABYTE:g} GB; split it between runs"
        )


def _check_total(name: str, count: int, size: int) -> None:
    if count > MOST_FILES or size > LARGEST_IMPORT:
        raise DredesError(
            f"{name} takes this import past its limit of {MOST_FILES:,} files or "
            f"{LARGEST_IMPORT / GIGABYTE:g} GB unpacked; import it in parts, into the same study"
        )


def _cannot_list(error: OSError) -> None:
    raise DredesError(f"cannot read {error.filename}: {error.strerror}")

"""Unpacking zip, tar and gzip files: never outside a folder, and within stated limits."""

import gzip
import lzma
import os
import re
import shutil
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, Any

from dredes_analysis.common.errors import DredesError

GIGABYTE = 10**9
PACKED = (".zip", ".tgz", ".tar", ".tar.gz", ".tar.bz2", ".tar.xz")
COMPRESSED = ".gz"  # one file

_UNPACKING_ERRORS = (
    *(tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError),
    *(EOFError, OSError, RuntimeError),  # zipfile raises the last one for a password
)
# A name, and how to open it if it is a plain file.
Member = tuple[str, Callable[[], Any] | None]


@dataclass
class Allowance:
    """How much may be unpacked or read, and how much has been."""

    largest_file: int
    most_bytes: int
    most_files: int
    files: int = 0
    size: int = 0

    def check_file(self, name: str, size: int) -> None:
        if size > self.largest_file:
            raise DredesError(
                f"{name} holds {size:,} bytes, and the limit for one file is "
                f"{self.largest_file / GIGABYTE:g} GB; split it between runs"
            )

    def charge(self, name: str, size: int, files: int = 1) -> None:
        self.files += files
        self.size += size
        if self.files > self.most_files or self.size > self.most_bytes:
            raise DredesError(
                f"{name} goes past the limit of {self.most_files:,} files or "
                f"{self.most_bytes / GIGABYTE:.3g} GB unpacked; bring the runs in parts"
            )


def unpack(packed: Path, name: str, folder: Path, allowance: Allowance) -> list[tuple[str, str]]:
    """Returns the members that were left out, and why. `name` is the file's in messages."""
    members = _zip_members if name.lower().endswith(".zip") else _tar_members
    left_out = []
    with _unpacking(name):
        folder.mkdir(parents=True, exist_ok=True)
        for member, open_member in members(packed, name, allowance):
            parts = path_parts(member)
            if open_member is None:
                left_out.append((f"{name}/{member}", "not a plain file"))
            elif any(map(leads_out, parts)):
                left_out.append((f"{name}/{member}", "its name leads out of the packed file"))
            elif any(map(is_hidden, parts)):
                left_out.append((f"{name}/{member}", "a hidden file"))
            else:
                with open_member() as source, _created(folder.joinpath(*parts)) as target:
                    shutil.copyfileobj(source, target)
    return left_out


def decompress(packed: Path, name: str, path: Path, allowance: Allowance) -> None:
    """A gzip file does not state its size, so it is counted as it comes."""
    with _unpacking(name), gzip.open(packed) as source, _created(path) as target:
        while block := source.read(1 << 20):
            allowance.check_file(name, target.tell() + len(block))
            allowance.charge(name, len(block), files=0)
            target.write(block)


@contextmanager
def archives_in(packed: Path, is_archive: Callable[[Path], bool]) -> Iterator[list[Path]]:
    """The dredes archives at any depth of a packed file, unpacked until the block ends."""
    with tempfile.TemporaryDirectory(prefix="dredes-") as scratch:
        room = min(100 * GIGABYTE, shutil.disk_usage(scratch).free)
        unpack(packed, str(packed), Path(scratch), Allowance(room, room, 2_000_000))
        found = []
        for folder, subfolders, _ in os.walk(scratch):
            if is_archive(Path(folder)):
                found.append(Path(folder))
                subfolders.clear()
        if not found:
            raise DredesError(f"{packed} holds no dredes archive; `dredes import` reads other runs")
        yield sorted(found)


def path_parts(name: str) -> list[str]:
    return [part for part in re.split(r"[/\\]", name) if part not in ("", ".")]


def leads_out(part: str) -> bool:
    return part == ".." or bool(Path(part).drive)


def is_hidden(name: str) -> bool:
    return name.startswith((".", "~$")) or name == "__MACOSX"  # ~$ is Excel's lock


@contextmanager
def _unpacking(name: str) -> Iterator[None]:
    try:
        yield
    except _UNPACKING_ERRORS as error:
        raise DredesError(
            f"cannot unpack {name}: {error}. If it is cut short, download it again"
        ) from None


def _zip_members(packed: Path, name: str, allowance: Allowance) -> Iterator[Member]:
    with zipfile.ZipFile(packed) as archive:
        members = [member for member in archive.infolist() if not member.is_dir()]
        allowance.charge(name, sum(member.file_size for member in members), len(members))
        for member in members:
            allowance.check_file(f"{name}/{member.filename}", member.file_size)
        for member in members:
            yield member.filename, partial(archive.open, member)


def _tar_members(packed: Path, name: str, allowance: Allowance) -> Iterator[Member]:
    with tarfile.open(packed) as archive:
        for member in archive:
            if not member.isdir():
                allowance.check_file(f"{name}/{member.name}", member.size)
                allowance.charge(f"{name}/{member.name}", member.size)
                open_member = partial(archive.extractfile, member) if member.isfile() else None
                yield member.name, open_member
        # tarfile takes a damaged header for the end. The checksum of the compression comes last.
        rest = archive.fileobj.read(tarfile.RECORDSIZE * 100)  # type: ignore[union-attr]
        if not rest or rest.strip(b"\0"):
            raise EOFError("it does not end as a tar file does")


def _created(path: Path) -> IO[bytes]:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path.open("xb")

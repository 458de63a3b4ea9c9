"""Writing a file whole or not at all, and checksums."""

import errno
import hashlib
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from dredes_analysis.common.errors import Failure

CHECKSUM_DIGITS = 32
TEMPORARY_SUFFIX = ".tmp"


def checksum(data: bytes | memoryview) -> str:
    """The start of the SHA-256 digest, in hexadecimal."""
    return hashlib.sha256(data).hexdigest()[:CHECKSUM_DIGITS]


def write_atomically(path: Path, data: bytes | memoryview, *, durable: bool = True) -> None:
    """Write a file so that it is there whole or not at all."""
    hidden = path.with_name(f".{uuid.uuid4().hex}{TEMPORARY_SUFFIX}")
    try:
        with writing_to(path):
            write_file(hidden, data, durable=durable)
            hidden.replace(path)
    finally:
        with suppress(OSError):
            hidden.unlink()


def write_file(path: Path, data: bytes | memoryview, *, durable: bool = True) -> None:
    """A durable write waits for the disk, so that the file also survives a loss of power."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        file.write(data)
        if durable:
            file.flush()
            os.fsync(file.fileno())


class CannotWrite(Failure):
    """The disk is full, or the folder is read-only."""


@contextmanager
def writing_to(subject: object) -> Iterator[None]:
    """Turn the system's refusal of a write into a message that names the cause."""
    try:
        yield
    except OSError as error:
        advice = ""
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            advice = ". Finished work is kept: make room and run the same command again"
        raise CannotWrite(f"cannot write {subject}: {error.strerror}{advice}") from None

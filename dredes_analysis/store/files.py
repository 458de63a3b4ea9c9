"""Writing a file whole or not at all, checksums, and locks."""

import errno
import hashlib
import os
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import platformdirs

from dredes_analysis.errors import Failure

if TYPE_CHECKING:
    import pyarrow as pa

CHECKSUM_DIGITS = 32
TEMPORARY_SUFFIX = ".tmp"
LOCK_SECONDS = 900


def checksum(data: bytes | memoryview) -> str:
    """The start of the SHA-256 digest, in hexadecimal."""
    return hashlib.sha256(data).hexdigest()[:CHECKSUM_DIGITS]


def user_cache() -> Path:
    """Where dredes keeps what it can compute again. It is never inside an archive."""
    return Path(os.environ.get("DREDES_CACHE") or platformdirs.user_cache_path("dredes"))


def write_atomically(path: Path, data: bytes | memoryview) -> None:
    """Write a file so that it is there whole or not at all."""
    write_in_order({path: data})


def write_in_order(contents: Mapping[Path, bytes | memoryview]) -> None:
    """Write files under hidden names, and once all are on disk, rename them in the given order."""
    hidden = {path: path.with_name(f".{uuid.uuid4().hex}{TEMPORARY_SUFFIX}") for path in contents}
    started = []
    try:
        for path, data in contents.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            with hidden[path].open("wb") as file:
                started.append(hidden[path])
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
        for path in contents:
            hidden[path].replace(path)
    except OSError as error:
        raise CannotWrite(f"cannot write {path}: {_cause(error)}") from None
    finally:
        for leftover in started:
            leftover.unlink(missing_ok=True)


class CannotWrite(Failure):
    """The disk is full, or the folder is read-only."""


def _cause(error: OSError) -> str:
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        return f"{error.strerror}. Finished work is kept: make room and run the same command again"
    return str(error.strerror)


@contextmanager
def locked(root: Path, subject: str) -> Iterator[None]:
    """Exclude other writers of `subject`. The system frees the lock if its holder dies."""
    from filelock import FileLock, Timeout

    lock = FileLock(root / ".locks" / checksum(subject.encode()))
    try:
        lock.acquire(timeout=LOCK_SECONDS)
    except Timeout:
        raise CannotWrite(
            f"{subject} has been locked for {LOCK_SECONDS} s by another process; if none is "
            f"running, delete {lock.lock_file}"
        ) from None
    except OSError as error:
        raise CannotWrite(f"cannot write to the archive {root}: {_cause(error)}") from None
    try:
        yield
    finally:
        lock.release()


def parquet_bytes(
    table: "pa.Table", metadata: Mapping[str, str] | None = None, rows_per_group: int = 131_072
) -> memoryview:
    """A table as a Parquet file, encoded for series of floats."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    encodings, texts = {}, []
    for field in table.schema:
        kind, name = field.type, field.name
        if pa.types.is_list(kind) or pa.types.is_fixed_size_list(kind):
            kind, name = kind.value_type, f"{name}.list.element"
        if pa.types.is_floating(kind):
            encodings[name] = "BYTE_STREAM_SPLIT"
        elif pa.types.is_integer(kind):
            encodings[name] = "DELTA_BINARY_PACKED"
        elif not pa.types.is_boolean(kind):
            texts.append(name)
    sink = pa.BufferOutputStream()
    with pq.ParquetWriter(
        sink,
        table.schema,
        compression="zstd",
        compression_level=1,
        use_dictionary=texts,
        column_encoding=encodings,
        # Parquet's statistics ignore NaN, so filters on floats could skip rows that match.
        write_statistics=[f.name for f in table.schema if not pa.types.is_floating(f.type)],
        write_batch_size=65_536,
        store_schema=False,
    ) as writer:
        writer.write_table(table, row_group_size=rows_per_group)
        writer.add_key_value_metadata(dict(metadata or {}))
    return memoryview(sink.getvalue())

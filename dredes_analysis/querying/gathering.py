"""A table of many small files, copied into one for as long as the process lasts.

Opening a Parquet file costs as much as reading some thousand rows, and a study of COCO's shape has
thousands of files of a few hundred rows. The measures read them again and again.
"""

import glob
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from threading import Lock

import duckdb

from dredes_analysis.common.database import sql_text
from dredes_analysis.store import Batch, Store

TABLES = ("runs", "progress")
FEWEST_FILES = 16
MOST_ROWS_IN_A_FILE = 5000
COPIES_KEPT = 8


class Source:
    """Where a view gets its rows. A copy is deleted with this object, so hold it while reading."""

    def __init__(self, select: str) -> None:
        self.select = self._files = select
        self._copy: Path | None = None
        self._is_settled = False
        self._lock = Lock()

    def gather(self, connection: duckdb.DuckDBPyConnection, sample: str, sample_files: int) -> None:
        with self._lock:
            if self._is_settled and (self._copy is None or self._copy.exists()):
                return
            self.select, self._copy = self._files, None
            (rows,) = connection.execute(f"SELECT count(*) FROM ({sample})").fetchall()[0]
            if rows <= MOST_ROWS_IN_A_FILE * sample_files:
                with suppress(OSError, duckdb.IOException):  # as where there is no room for it
                    self._write_copy(connection)
            self._is_settled = True

    def _write_copy(self, connection: duckdb.DuckDBPyConnection) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="dredes-", ignore_cleanup_errors=True)
        path = Path(self._folder.name, "table.parquet")
        connection.execute(f"COPY ({self._files}) TO {sql_text(str(path))} (PRESERVE_ORDER false)")
        self._copy, pattern = path, sql_text(glob.escape(str(path)))
        self.select = f"FROM read_parquet({pattern}, hive_partitioning = false)"


# A view's statement names its files by their checksums, so it says which rows a copy holds.
_shared_source = lru_cache(maxsize=COPIES_KEPT)(Source)


def gathered(
    connection: duckdb.DuckDBPyConnection, store: Store, view: str, batches: Sequence[Batch]
) -> Source:
    """A view's source, which is a copy if that pays. The files are checked in any case."""
    select = store.view_sql(view, batches)
    if view not in TABLES or len(batches) < FEWEST_FILES:
        return Source(select)
    source, sample = _shared_source(select), batches[:: len(batches) // FEWEST_FILES]
    source.gather(connection, store.view_sql(view, sample), len(sample))
    return source

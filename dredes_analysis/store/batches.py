"""A batch: some runs of one cell, with a file of the same name in each table.

The runs file lists the checksums of the other files, and its own checksum is the batch's name.
It is put in place last, so a batch exists exactly when its runs file does.
"""

import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from dredes_analysis.errors import Failure
from dredes_analysis.store.files import checksum
from dredes_analysis.store.layout import Cell, batch_names
from dredes_analysis.store.schema import COLUMNS

if TYPE_CHECKING:
    import pyarrow as pa

Result = TypeVar("Result")

MANIFEST_KEY = "dredes.checksums"
ATTEMPTS = 5


class DamagedFile(Failure):
    def __init__(self, path: Path, fault: str) -> None:
        super().__init__(path, fault)
        self.path, self.fault = path, fault

    def __str__(self) -> str:
        return (
            f"{self.path} is damaged: {self.fault}. Restore it from a copy, or run `dredes verify "
            "--repair` to set it aside, then repeat the command that made those runs"
        )


class BatchGone(Failure):
    """The batch was compacted or removed after it was listed."""

    def __str__(self) -> str:
        return f"{self.args[0]} was compacted or removed while in use; try again"


def despite_compaction(read: Callable[[], Result]) -> Result:
    """Repeat a read, which lists its own batches, if one of them disappears meanwhile."""
    for _ in range(ATTEMPTS - 1):
        with suppress(BatchGone):
            return read()
    return read()


@dataclass(frozen=True)
class Batch:
    root: Path
    cell: Cell
    name: str
    duplicates: frozenset[str] = frozenset()  # run_ids that another batch serves
    instances: frozenset[int] | None = None
    runs: frozenset[int] | None = None

    def path(self, table: str) -> Path:
        return self.root / table / self.cell.folder / f"{self.name}.parquet"

    def checksums(self) -> dict[str, str]:
        """The checksum of each table that this batch has."""
        import pyarrow as pa
        import pyarrow.parquet as pq

        file = pq.ParquetFile(pa.BufferReader(self.checked_bytes("runs")))
        first = file.read(["run_id", "instance", "run"], use_threads=False)[:1].to_pylist()[0]
        if first["run_id"] != self.cell.run_id(first["instance"], first["run"]):
            raise DamagedFile(self.path("runs"), f"its run {first['run_id']} belongs elsewhere")
        return {**json.loads(file.metadata.metadata[MANIFEST_KEY.encode()]), "runs": self.name}

    def has_sound(self, table: str) -> bool:
        """Whether the batch has a file of this table. A damaged one is refused."""
        return table in self.checksums() and self.checked_bytes(table) is not None

    def checked_bytes(self, table: str) -> bytes | None:
        """The content of a table's file, or None where the batch has no such rows."""
        expected = self.name if table == "runs" else self.checksums().get(table)
        if expected is None:
            return None
        try:
            data = self.path(table).read_bytes()
        except FileNotFoundError:
            if self.path("runs").exists() or self.path("runs").is_symlink():
                raise DamagedFile(self.path(table), "it is missing") from None
            raise BatchGone(self.path(table)) from None
        if checksum(data) != expected:
            raise DamagedFile(self.path(table), "it does not match its checksum")
        return data

    def read(self, table: str, columns: Sequence[str] | None = None) -> "pa.Table":
        """A table's rows of the selected runs, ordered by run and then by time.

        A requested column that the file lacks, such as another batch's own series, is all NULL.
        """
        import pyarrow as pa
        import pyarrow.compute as pc
        import pyarrow.parquet as pq

        filters = [
            (column, values)
            for column, values in (("instance", self.instances), ("run", self.runs))
            if values is not None
        ]
        data = self.checked_bytes(table)
        if data is None:
            rows = arrow_schema(table).empty_table()
        else:
            needed = columns and [*columns, *dict(filters), *["run_id"] * bool(self.duplicates)]
            file = pq.ParquetFile(pa.BufferReader(data))
            rows = file.read(needed and list(dict.fromkeys(needed)), use_threads=False)
        for column, values in filters:
            rows = rows.filter(pc.is_in(rows[column], pa.array(values, pa.int64())))
        if self.duplicates:
            rows = rows.filter(pc.invert(pc.is_in(rows["run_id"], pa.array(self.duplicates))))
        for column in columns or ():
            if column not in rows.column_names:
                rows = rows.append_column(column, pa.nulls(len(rows), pa.float64()))
        return rows.select(columns) if columns else rows


def batches_in(root: Path, cell: Cell) -> list[Batch]:
    return [Batch(root, cell, name) for name in batch_names(root, "runs", cell)]


def arrow_schema(table: str) -> "pa.Schema":
    import pyarrow as pa

    types = {
        "VARCHAR": pa.string(),
        "BIGINT": pa.int64(),
        "BIGINT[]": pa.list_(pa.int64()),
        "DOUBLE": pa.float64(),
        "BOOLEAN": pa.bool_(),
    }
    return pa.schema({name: types[kind] for name, kind in COLUMNS[table].items()})


def conflict(run_id: str) -> Failure:
    return Failure(
        f"two different runs are both called {run_id!r}: their studies share a name but not "
        "their data. Import one of them again under another study name"
    )

"""A batch: some runs of one cell, with a file of the same name in each table.

The runs file lists the checksums of the other files, and its own checksum is the batch's name.
It is put in place last, so a batch exists exactly when its runs file does.
"""

import json
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

lazy import numpy as np
lazy import pyarrow as pa
lazy import pyarrow.compute as pc
lazy import pyarrow.parquet as pq

from dredes_analysis.common.errors import Failure
from dredes_analysis.common.files import TEMPORARY_SUFFIX, checksum, write_file, writing_to
from dredes_analysis.store.identity import StoredRun
from dredes_analysis.store.layout import Cell, batch_names, mark_format
from dredes_analysis.store.parquet import conform
from dredes_analysis.store.schema import COLUMNS, DETAIL_TABLES, TABLES

MANIFEST_KEY = "dredes.checksums"
ATTEMPTS = 8


class DamagedFile(Failure):
    def __init__(self, path: Path, fault: str) -> None:
        super().__init__(path, fault)
        self.path, self.fault = path, fault

    def __str__(self) -> str:
        return (
            f"{self.path} is damaged: {self.fault}. Restore it from a copy, or run `dredes verify "
            "--repair` to set it aside, then repeat the command that made those runs"
        )


class FileGone(Failure):
    """A writer replaced or removed the file after it was listed."""

    def __str__(self) -> str:
        return f"{self.args[0]} was compacted or removed while in use; try again"


def retry_if_files_go[Result](read: Callable[[], Result]) -> Result:
    """Repeat a read, which lists its own files, if a writer replaces one of them meanwhile."""
    for _ in range(ATTEMPTS - 1):
        with suppress(FileGone):
            return read()
    return read()


@dataclass(frozen=True)
class Batch:
    root: Path
    cell: Cell
    name: str
    # (instance, stored number, served number), the last being None for a copy of another run.
    renumbered: tuple[tuple[int, int, int | None], ...] = ()
    instances: frozenset[int] | None = None
    runs: frozenset[int] | None = None

    def whole(self) -> Batch:
        """The batch as it is stored, whatever was selected."""
        return Batch(self.root, self.cell, self.name)

    def path(self, table: str) -> Path:
        return Path(f"{self.root}/{table}/{self.cell.folder}/{self.name}.parquet")

    def size(self) -> int:
        """Bytes on disk."""
        return sum(path.stat().st_size for path in map(self.path, TABLES) if path.exists())

    def read(self, table: str, columns: Sequence[str] | None = None) -> pa.Table:
        """A table's rows of the selected runs, a run's rows together and in the order of time.

        A requested column that the file lacks, such as another study's own series, is all NULL.
        """
        is_narrowed, types = self != self.whole(), COLUMNS[table]
        if columns:
            needed = [*columns, *["instance", "run"] * is_narrowed]
            types = {name: types.get(name, "DOUBLE") for name in needed}
        rows = pa.table({})
        if (data := self.checked_bytes(table)) is not None:
            file = pq.ParquetFile(pa.BufferReader(data))
            rows = file.read(columns and list(types), use_threads=False)
        rows = conform(table, rows, types)
        if self.renumbered and len(rows):
            rows = self._renumber(rows)
        for column, values in (("instance", self.instances), ("run", self.runs)):
            if values is not None:
                rows = rows.filter(pc.is_in(rows[column], pa.array(values, pa.int64())))
        return rows.select(columns) if columns else rows

    def served_as(self, stored: Sequence[Sequence[int]]) -> list[int | None]:
        """For each stored (instance, run), the number that readers see, or None if they do not."""
        changes = {(instance, run): served for instance, run, served in self.renumbered}
        served = [(instance, changes.get((instance, run), run)) for instance, run in stored]
        return [
            run
            if (self.instances is None or instance in self.instances)
            and (self.runs is None or run in self.runs)
            else None
            for instance, run in served
        ]

    def stored_runs(self) -> list[StoredRun]:
        rows = self.whole().read("runs", StoredRun._fields[1:])
        return [StoredRun(self.name, *row) for row in zip(*rows.to_pydict().values(), strict=True)]

    def checksums(self) -> dict[str, str]:
        """The checksum of each table that this batch has."""
        run_id, instance, run, others = _summary_of_runs_file(self.checked_bytes("runs"))
        if run_id != self.cell.run_id(instance, run):
            raise DamagedFile(self.path("runs"), f"its run {run_id} belongs elsewhere")
        return {**others, "runs": self.name}

    def check_table(self, table: str) -> bool:
        """Refuse a damaged file. Returns whether the batch has rows of this table at all."""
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
            raise FileGone(self.path(table)) from None
        if checksum(data) != expected:
            raise DamagedFile(self.path(table), "it does not match its checksum")
        return data

    def create(self, contents: Mapping[str, bytes | memoryview]) -> None:
        """Write each table's file. The caller holds the cell's lock.

        While a batch comes or goes its runs file has a hidden name, which tells the remains of
        a killed writer from a batch that has lost that file.
        """
        mark_format(self.root)
        try:
            for table, data in contents.items():
                with writing_to(self.path(table)):
                    write_file(self._hidden(table), data)
            for table in sorted(contents, key=TABLES.index, reverse=True):
                with writing_to(self.path(table)):
                    self._hidden(table).replace(self.path(table))
        except Failure:
            with suppress(OSError):
                self.clear_remains()
            raise

    def delete(self) -> None:
        """The caller holds the cell's lock."""
        with writing_to(self.path("runs")):
            self.path("runs").replace(self._hidden("runs"))
            self.clear_remains()

    def clear_remains(self) -> None:
        """Delete what an unfinished `create` or `delete` left."""
        is_under_way = self._hidden("runs").exists() and not self.path("runs").exists()
        for table in DETAIL_TABLES:
            self._hidden(table).unlink(missing_ok=True)
            if is_under_way:
                self.path(table).unlink(missing_ok=True)
        self._hidden("runs").unlink(missing_ok=True)

    def _hidden(self, table: str) -> Path:
        return self.path(table).with_name(f".{self.name}{TEMPORARY_SUFFIX}")

    def _renumber(self, rows: pa.Table) -> pa.Table:
        pairs = np.column_stack([rows["instance"], rows["run"]])
        starts = np.r_[True, np.diff(pairs, axis=0).any(axis=1)]
        stored, position = pairs[starts].tolist(), starts.cumsum() - 1
        served = self.served_as(stored)
        run_ids = [self.cell.run_id(i, n or 0) for (i, _), n in zip(stored, served, strict=True)]
        for name, values in (("run", pa.array(served, pa.int64())), ("run_id", pa.array(run_ids))):
            if name in rows.column_names:
                rows = rows.set_column(rows.column_names.index(name), name, values.take(position))
        return rows.filter(rows["run"].is_valid())


@lru_cache(maxsize=64)  # every read of a batch's other tables asks
def _summary_of_runs_file(data: bytes) -> tuple[str, int, int, dict[str, str]]:
    """Its first run's identity, and the checksums of the other files."""
    file = pq.ParquetFile(pa.BufferReader(data))
    first = file.read(["run_id", "instance", "run"], use_threads=False)[:1].to_pylist()[0]
    others = json.loads(file.metadata.metadata[MANIFEST_KEY.encode()])
    return first["run_id"], first["instance"], first["run"], others


def batches_in(root: Path, cell: Cell) -> list[Batch]:
    """A cell's batches as they are stored."""
    return [Batch(root, cell, name) for name in batch_names(root, "runs", cell)]

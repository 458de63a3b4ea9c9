"""Writing batches: whole, and safely beside other writers."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import pyarrow as pa

from dredes_analysis.common.errors import DredesError
from dredes_analysis.common.files import TEMPORARY_SUFFIX, checksum
from dredes_analysis.store import layout, studies
from dredes_analysis.store.batches import MANIFEST_KEY, Batch, batches_in
from dredes_analysis.store.layout import Cell
from dredes_analysis.store.listing import lost_batches
from dredes_analysis.store.parquet import conform, parquet_bytes
from dredes_analysis.store.schema import COLUMNS, DETAIL_TABLES, TABLES


@contextmanager
def writing(root: Path, cell: Cell) -> Iterator[None]:
    """Hold a cell's lock, having cleared away what a killed writer left in it."""
    _require_study(root, cell.study)
    with layout.locked(root, cell.folder):
        _refuse_case_twins(root, cell)
        # A removal that starts after the next check finds this folder, and so waits for the lock.
        with suppress(OSError):  # the write itself reports a full or read-only disk
            (root / "runs" / cell.folder).mkdir(parents=True, exist_ok=True)
        _require_study(root, cell.study)
        clear_remains(root, cell)
        yield


def clear_remains(root: Path, cell: Cell) -> None:
    """Delete the files of unfinished writes. The caller holds the cell's lock."""
    hidden = [
        root / table / cell.folder / name
        for table in TABLES
        for name in layout.names_in(f"{root}/{table}/{cell.folder}")
        if name.startswith(".") and name.endswith(TEMPORARY_SUFFIX)
    ]
    for path in hidden:
        Batch(root, cell, path.stem.removeprefix(".")).clear_remains()
        path.unlink(missing_ok=True)


def set_lost_batches_aside(root: Path, cell: Cell) -> None:
    """The caller holds the cell's lock."""
    for batch in lost_batches(root, cell, batches_in(root, cell)):
        set_aside(batch)


def set_aside(batch: Batch) -> None:
    for path in map(batch.path, TABLES):
        if path.exists() or path.is_symlink():
            layout.set_aside(batch.root, path)


def commit(root: Path, cell: Cell, tables: Mapping[str, pa.Table]) -> Batch:
    """Write tables as a batch, with all of its study's columns. The caller holds the lock."""
    added = studies.read_study(root, cell.study).columns
    contents = {
        table: parquet_bytes(conform(table, tables[table], COLUMNS[table] | added.get(table, {})))
        for table in DETAIL_TABLES
        if len(tables.get(table, ()))
    }
    manifest = json.dumps({table: checksum(data) for table, data in contents.items()})
    contents["runs"] = parquet_bytes(
        conform("runs", tables["runs"], COLUMNS["runs"]), {MANIFEST_KEY: manifest}
    )
    batch = Batch(root, cell, checksum(contents["runs"]))
    batch.create(contents)
    return batch


def copy_runs(root: Path, batches: Sequence[Batch]) -> Batch | None:
    """Write the runs that batches of one cell serve as one batch. The caller holds the lock."""
    tables = {
        table: pa.concat_tables(
            [batch.read(table) for batch in batches], promote_options="default"
        ).sort_by([("instance", "ascending"), ("run", "ascending")])
        for table in TABLES
    }
    return commit(root, batches[0].cell, tables) if len(tables["runs"]) else None


def rewrite(groups: Sequence[Sequence[Batch]]) -> None:
    """Replace each group of a cell's batches by one. The new ones are in place before any goes."""
    written = {batch.name for group in groups if (batch := copy_runs(group[0].root, group))}
    # An interrupted rewrite leaves its new batch as a copy, which this one has written again.
    for batch in (batch for group in groups for batch in group if batch.name not in written):
        batch.delete()


def _require_study(root: Path, name: str) -> None:
    if studies.is_being_removed(root, name):
        raise DredesError(f"the study {name!r} is being removed from {root}")
    if not studies.study_folder(root, name).is_dir():
        raise DredesError(
            f"the archive {root} has no study {name!r} to write to. It was removed, or this "
            "worker does not share the archive's file system"
        )


def _refuse_case_twins(root: Path, cell: Cell) -> None:
    """On macOS and Windows, "DE" and "de" would share a folder and have their runs mixed."""
    folder = root / "runs"
    for name in cell.folder.split("/")[:2]:
        if (folder / name).exists() and name not in layout.names_in(folder):
            raise DredesError(
                f"{name} differs only in letter case from a name in {folder}, and this file "
                "system cannot keep them apart; choose another name"
            )
        folder /= name

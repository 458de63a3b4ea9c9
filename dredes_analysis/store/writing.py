"""Adding runs to an archive: whole, once, and safely beside other writers."""

import json
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dredes_analysis.errors import DredesError
from dredes_analysis.store import layout
from dredes_analysis.store.batches import (
    MANIFEST_KEY,
    Batch,
    arrow_schema,
    batches_in,
    conflict,
    despite_compaction,
)
from dredes_analysis.store.files import (
    TEMPORARY_SUFFIX,
    checksum,
    locked,
    parquet_bytes,
    write_in_order,
)
from dredes_analysis.store.layout import Cell
from dredes_analysis.store.schema import DETAIL_TABLES, TABLES
from dredes_analysis.store.studies import is_being_removed, study_folder

Details = Mapping[str, pa.Table]


def write_runs(
    root: str | Path, cell: Cell, runs: pa.Table, details: Details, positions: Iterable[int]
) -> int:
    """Store the runs at `positions` as a batch, less those that the cell has. Returns how many.

    `runs` has `instance`, `run`, `fingerprint` and any other columns of its table. The tables in
    `details` have `position`, the row in `runs`, in place of the identity columns. Columns that
    are not given become NULL.
    """
    root = Path(root)
    with writing(root, cell):
        present = stored_runs(root, cell)
        new, labels = [], list(_fingerprints(runs))
        for position in positions:
            key, fingerprint = labels[position]
            if key not in present:
                new.append(position)
            elif present[key] != fingerprint:
                raise conflict(cell.run_id(*key))
        commit(root, cell, runs, details, new)
    return len(new)


def stored_runs(root: Path, cell: Cell) -> dict[tuple[int, int], str]:
    """The fingerprint of each (instance, run) that a cell holds."""
    columns = ["instance", "run", "fingerprint"]
    tables = despite_compaction(lambda: [b.read("runs", columns) for b in batches_in(root, cell)])
    return {key: fingerprint for runs in tables for key, fingerprint in _fingerprints(runs)}


@contextmanager
def writing(root: Path, cell: Cell) -> Iterator[None]:
    """Hold a cell's lock, having cleared away what a killed writer left in it."""
    _require_study(root, cell.study)
    with locked(root, cell.folder):
        _refuse_case_twins(root, cell)
        # A removal that starts after the next check finds this folder, and so waits for the lock.
        with suppress(OSError):  # the write itself reports a full or read-only disk
            (root / "runs" / cell.folder).mkdir(parents=True, exist_ok=True)
        _require_study(root, cell.study)
        for path in _leftovers(root, cell):
            if path.suffix == TEMPORARY_SUFFIX:
                path.unlink()
            else:
                layout.set_aside(root, path)
        yield


def _require_study(root: Path, name: str) -> None:
    if is_being_removed(root, name):
        raise DredesError(f"the study {name!r} is being removed from {root}")
    if not study_folder(root, name).is_dir():
        raise DredesError(
            f"the archive {root} has no study {name!r} to write to. It was removed, or this "
            "worker does not share the archive's file system"
        )


def _leftovers(root: Path, cell: Cell) -> list[Path]:
    """Files of writes that are unfinished, unless a live writer holds the cell's lock."""
    committed = {batch.name for batch in batches_in(root, cell)}
    return [
        root / table / cell.folder / name
        for table in TABLES
        for name in layout.names_in(root / table / cell.folder)
        if (name.startswith(".") and name.endswith(TEMPORARY_SUFFIX))
        or (layout.BATCH_FILE.fullmatch(name) and name.removesuffix(".parquet") not in committed)
    ]


def commit(
    root: Path, cell: Cell, runs: pa.Table, details: Details, positions: Collection[int]
) -> Batch | None:
    """Write the runs at `positions` as a batch. The caller holds the cell's lock."""
    if not positions:
        return None
    keys = [key for key, _ in _fingerprints(runs)]
    order = np.array(sorted(positions, key=keys.__getitem__))
    new_position = np.full(len(runs), -1)
    new_position[order] = np.arange(len(order))
    run_ids = pa.array([cell.run_id(*keys[position]) for position in order])
    runs = _conform("runs", runs.take(order), {"run_id": run_ids})

    contents = {}
    for table in DETAIL_TABLES:
        if table in details and len(rows := _reposition(details[table], new_position)):
            position = rows["position"].combine_chunks()
            identity = {
                "run_id": pa.DictionaryArray.from_arrays(position, run_ids),
                "instance": runs["instance"].take(position),
                "run": runs["run"].take(position),
            }
            contents[table] = parquet_bytes(_conform(table, rows.drop("position"), identity))
    manifest = json.dumps({table: checksum(data) for table, data in contents.items()})
    contents["runs"] = parquet_bytes(runs, {MANIFEST_KEY: manifest})
    batch = Batch(root, cell, checksum(contents["runs"]))
    write_in_order({batch.path(table): data for table, data in contents.items()})
    return batch


def load(batches: Sequence[Batch]) -> tuple[pa.Table, Details]:
    """Stored batches of one cell, joined, in the form that the functions above take."""
    runs: list[pa.Table] = []
    details: dict[str, list[pa.Table]] = {table: [] for table in DETAIL_TABLES}
    for batch in batches:
        offset = sum(map(len, runs))
        runs.append(batch.read("runs"))
        for table, parts in details.items():
            rows = batch.read(table)
            position = pc.add(pc.index_in(rows["run_id"], runs[-1]["run_id"]), offset)
            parts.append(rows.append_column("position", position))
    return _concat(runs), {table: _concat(parts) for table, parts in details.items()}


def _concat(tables: list[pa.Table]) -> pa.Table:
    return pa.concat_tables(tables, promote_options="default")


def _fingerprints(runs: pa.Table) -> Iterator[tuple[tuple[int, int], str]]:
    keys = zip(runs["instance"].to_pylist(), runs["run"].to_pylist(), strict=True)
    return zip(keys, runs["fingerprint"].to_pylist(), strict=True)


def _reposition(rows: pa.Table, new_position: np.ndarray) -> pa.Table:
    """The rows of the kept runs, in the runs' new order and otherwise as they were."""
    position = new_position[rows["position"].to_numpy()]
    rows = rows.drop("position").append_column("position", pa.array(position, pa.int32()))
    if (position < 0).any() or (np.diff(position) < 0).any():
        rows = rows.take(np.argsort(position, kind="stable")[np.count_nonzero(position < 0) :])
    return rows


def _conform(table: str, rows: pa.Table, identity: Mapping[str, pa.Array]) -> pa.Table:
    """The table's own columns in their order and types, then any others."""
    given = dict(zip(rows.column_names, rows.columns, strict=True))
    columns = {}
    for field in arrow_schema(table):
        if field.name in identity:
            columns[field.name] = identity[field.name]
        elif field.name in given:
            columns[field.name] = given[field.name].cast(field.type)
        else:
            columns[field.name] = pa.nulls(len(rows), field.type)
    if table == "runs":
        columns["maximize"] = columns["maximize"].fill_null(False)
    return pa.table(columns | {name: given[name] for name in given if name not in columns})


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

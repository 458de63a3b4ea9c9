"""Rewriting batches so that they are few, hold each run once, and share their columns."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import pyarrow.parquet as pq

from dredes_analysis.common.parallel import run_tasks
from dredes_analysis.store import feature_cache, layout, studies
from dredes_analysis.store.batches import Batch, retry_if_files_go
from dredes_analysis.store.faults import FaultKind
from dredes_analysis.store.layout import Cell
from dredes_analysis.store.listing import list_batches, read_cell
from dredes_analysis.store.schema import COLUMNS, FORMAT_VERSION, TABLES
from dredes_analysis.store.writing import rewrite, writing

COMPACTED_BYTES = 16e6  # about a full batch


def compact(root: Path) -> tuple[int, int]:
    listing = partial(list_batches, root, {})
    before = retry_if_files_go(listing)

    def compact_locked(cell: Cell) -> None:
        with writing(root, cell):
            compact_cell(root, cell)

    list(run_tasks(compact_locked, sorted({b.cell for b in before}), "Compacting", threads=True))
    after = retry_if_files_go(listing)
    for fault in feature_cache.problems(root, after):
        if fault.kind in (FaultKind.OUTDATED, FaultKind.DAMAGED):
            fault.path.unlink(missing_ok=True)
    return len(before), len(after)


def compact_cell(root: Path, cell: Cell) -> None:
    """The caller holds the cell's lock."""
    added = studies.read_study(root, cell.study).columns
    rewrite(
        [
            group
            for group in _groups(read_cell(root, cell)[0])
            if len(group) > 1 or group[0].renumbered or _lacks_columns(group[0], added)
        ]
    )


def align_columns(root: Path, study: str) -> None:
    """Give all files of a study's table the same columns, as pandas and Polars expect."""
    added = studies.read_study(root, study).columns
    for cell in layout.cells(root / "runs", {"study": [study]}):
        with writing(root, cell):
            batches, _ = read_cell(root, cell)
            rewrite([[b] for b in batches if b.renumbered or _lacks_columns(b, added)])


def _lacks_columns(batch: Batch, added: dict[str, dict[str, str]]) -> bool:
    """An archive that no later release has written to stays in its format."""
    declared = COLUMNS if layout.check_format(batch.root) == FORMAT_VERSION else {}
    for table in filter(lambda table: batch.path(table).exists(), TABLES):
        try:
            stored = pq.read_schema(batch.path(table)).names
        except OSError, ValueError:
            return True  # reading it will name the damage
        if (declared.get(table, {}) | added.get(table, {})).keys() - stored:
            return True
    return False


def _groups(batches: list[Batch]) -> Iterator[list[Batch]]:
    sizes = {batch: batch.size() for batch in batches}
    group: list[Batch] = []
    total = 0
    for batch in sorted(batches, key=sizes.__getitem__):
        if group and total + sizes[batch] > COMPACTED_BYTES:
            yield group
            group, total = [], 0
        group.append(batch)
        total += sizes[batch]
    if group:
        yield group

"""Copying a selection of other archives' runs into an archive. It is safe to interrupt."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from dredes_analysis.common.parallel import run_tasks
from dredes_analysis.store import layout, studies
from dredes_analysis.store.batches import Batch
from dredes_analysis.store.compaction import align_columns
from dredes_analysis.store.identity import FreeNumbers, StoredRun, served_numbers, without_copies
from dredes_analysis.store.layout import Cell
from dredes_analysis.store.listing import read_cell, renumbering
from dredes_analysis.store.optima import check_stored_optima
from dredes_analysis.store.writing import copy_runs, rewrite, writing


def merge(root: Path, batches: Sequence[Batch]) -> int:
    by_cell: dict[Cell, list[Batch]] = defaultdict(list)
    for batch in batches:
        by_cell[batch.cell].append(batch)
    records: dict[str, list[studies.StudyRecord]] = defaultdict(list)
    for source, name in sorted({(batch.root, batch.cell.study) for batch in batches}):
        records[name].append(studies.read_study(source, name))
    incoming = {name: studies.combine(name, found) for name, found in records.items()}
    for name, record in incoming.items():
        records[name].append(studies.check_settings(root, name, record.settings))
    for cell, found in by_cell.items():
        if incoming[cell.study].is_run_by_dredes:  # this refuses two runs with one number
            runs = [run for batch in found for run in _selected(batch)]
            served_numbers(cell, [*read_cell(root, cell)[1], *runs], renumber=False)
    check_stored_optima(root, batches)

    layout.mark_format(root)
    for name, record in incoming.items():
        studies.extend_study(root, name, record)
    added = sum(run_tasks(partial(_merge_cell, root), by_cell.values(), "Merging", threads=True))
    for name, found_records in records.items():
        columns = [record.columns for record in found_records if record.settings]
        if any(other != columns[0] for other in columns):
            align_columns(root, name)
    return added


def _selected(batch: Batch) -> dict[StoredRun, int]:
    stored = batch.stored_runs()
    numbers = batch.served_as([(run.instance, run.run) for run in stored])
    return {run: number for run, number in zip(stored, numbers, strict=True) if number is not None}


def _merge_cell(root: Path, sources: list[Batch]) -> int:
    cell, added = sources[0].cell, 0
    with writing(root, cell):
        _, present = read_cell(root, cell)
        for source in sources:
            offered = _selected(source)
            held = {(run.instance, run.fingerprint) for run in present if not run.cut_off}
            new = [run for run in offered if (run.instance, run.fingerprint) not in held]
            kept = set(without_copies([*present, *new])) - present.keys()
            taken = {(run.instance, number) for run, number in present.items()}
            free = FreeNumbers(taken | {(run.instance, offered[run]) for run in kept})
            numbers = {
                run: free.take(run.instance) if (run.instance, number) in taken else number
                for run, number in offered.items()
                if run in kept
            }
            if changes := renumbering(source.stored_runs(), numbers):
                copy_runs(root, [replace(source.whole(), renumbered=changes[source.name])])
            else:
                files = {table: source.checked_bytes(table) or b"" for table in source.checksums()}
                replace(source, root=root).create(files)
            present |= numbers
            added += len(numbers)
        if any(run.cut_off for run in present):  # its rerun may have come
            rewrite([[batch] for batch in read_cell(root, cell)[0] if batch.renumbered])
    return added

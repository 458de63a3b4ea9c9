"""Adding runs to a cell: each once, and in place of a poorer copy of itself."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from dredes_analysis.store import studies
from dredes_analysis.store.batches import Batch, batches_in
from dredes_analysis.store.compaction import align_columns, compact_cell
from dredes_analysis.store.identity import (
    FreeNumbers,
    StoredRun,
    conflict,
    seeded_fingerprint,
    without_copies,
)
from dredes_analysis.store.layout import Cell
from dredes_analysis.store.listing import read_cell, renumbering
from dredes_analysis.store.run import Run
from dredes_analysis.store.schema import IDENTITY, ROWS_PER_BATCH
from dredes_analysis.store.tabulating import AddedColumns, added_columns, tabulate
from dredes_analysis.store.writing import commit, rewrite, set_lost_batches_aside, writing

# Runs that come one at a time would otherwise each keep a file, and every write reads them all.
COMPACT_EVERY = 32
LATER_KNOWLEDGE = ("f_opt", "x_best")  # of `runs`: what a second copy of a run may add
NEW = "~"  # as the batch of a run that is not stored yet; it sorts after every checksum


def add_to_cell(root: Path, cell: Cell, runs: Sequence[Run]) -> int:
    """Store the runs that the cell lacks, and return how many that is."""
    added = added_columns(runs)
    add = _add_numbered if all(run.number is not None for run in runs) else _add_unnumbered
    with writing(root, cell):
        news = studies.StudyRecord(columns=added)
        widens = bool(added) and studies.extend_study(root, cell.study, news)
        count = add(root, cell, runs, added)
    if widens:
        align_columns(root, cell.study)
    return count


def _add_numbered(root: Path, cell: Cell, runs: Sequence[Run], added: AddedColumns) -> int:
    """The runner's runs are one batch, and have nothing to do with runs of other numbers."""
    set_lost_batches_aside(root, cell)  # the runner makes their runs again
    new = {(run.instance, run.number): run for run in runs}
    numbers = frozenset(run.number or 0 for run in runs)
    for batch in batches_in(root, cell):
        rows = replace(batch, runs=numbers).read("runs", ["instance", "run", "fingerprint"])
        for instance, number, fingerprint in zip(*rows.to_pydict().values(), strict=True):
            if (run := new.pop((instance, number), None)) and run.fingerprint != fingerprint:
                raise conflict(cell.run_id(instance, number))
    if new:
        commit(root, cell, tabulate(cell, list(new.values()), added))
    return len(new)


def _add_unnumbered(root: Path, cell: Cell, runs: Sequence[Run], added: AddedColumns) -> int:
    batches, numbers = read_cell(root, cell)
    new, replaced = _numbered(runs, batches, numbers)
    for part in _in_batches(new):
        commit(root, cell, tabulate(cell, part, added))
    if replaced:
        staying = {run: number for run, number in numbers.items() if run not in replaced}
        changes = renumbering((run for batch in batches for run in batch.stored_runs()), staying)
        rewrite([[replace(b, renumbered=changes[b.name])] for b in batches if b.name in changes])
    if new and len(batches_in(root, cell)) % COMPACT_EVERY == 0:
        compact_cell(root, cell)
    return len(new) - sum(not run.cut_off for run in replaced)


def _numbered(
    runs: Sequence[Run], batches: list[Batch], numbers: dict[StoredRun, int]
) -> tuple[list[Run], set[StoredRun]]:
    """The runs to write, with their numbers, and the stored ones that they replace."""
    by_fingerprint = {(known.instance, known.fingerprint): known for known in numbers}
    for known in numbers:  # whatever its fingerprint, a seeded run can be recorded again
        if known.seed is not None and not known.cut_off:
            seeded = seeded_fingerprint(known.instance, known.seed, known.evaluations, known.f_best)
            by_fingerprint.setdefault((known.instance, seeded), known)
    by_name = {batch.name: batch for batch in batches}
    filled = cache(lambda name, table: _filled_columns(by_name[name], table))

    def tells_more(run: Run, old: StoredRun) -> bool:
        """Such as a series, points or the optimum, without lacking anything that `old` has."""
        has = _given_columns(run)
        had = {
            (table, name)
            for table in by_name[old.batch].checksums()
            for name in filled(old.batch, table)[old.instance, old.run]
        }
        return has > had

    candidates, poorer = {}, set()
    for position, run in enumerate(runs):
        old = by_fingerprint.get((run.instance, run.fingerprint))
        cut_off = bool(run.summary.get("cut_off"))
        if old and not old.cut_off:
            if cut_off or old in poorer or not tells_more(run, old):
                continue
            poorer.add(old)
            run = replace(run, fingerprint=old.fingerprint, number=numbers[old])
        seed, evaluations = map(run.summary.get, ("seed", "evaluations"))
        identity = run.instance, 2**62 + position, run.fingerprint, seed, cut_off, evaluations
        candidates[StoredRun(NEW, *identity, None)] = run
    kept = set(without_copies([*(numbers.keys() - poorer), *candidates]))
    free = FreeNumbers(
        (run.instance, number) for run, number in numbers.items() if run in kept or run in poorer
    )
    new = [
        replace(run, number=run.number or free.take(run.instance))
        for candidate, run in candidates.items()
        if candidate in kept
    ]
    return new, numbers.keys() - kept


def _given_columns(run: Run) -> set[tuple[str, str]]:
    known = {("runs", name) for name in LATER_KNOWLEDGE if run.summary.get(name) is not None}
    return known | {
        (table, name)
        for table, columns in run.tables.items()
        for name, values in columns.items()
        if name != "precision"
        and any(value is not None and np.any(value == value) for value in values)
    }


def _filled_columns(batch: Batch, table: str) -> dict[tuple[int, int], list[str]]:
    """For each stored run, the columns in which it has a value that the store did not derive."""
    rows = batch.whole().read(table)
    names = [name for name in rows.column_names if name not in (*IDENTITY, "precision")]
    names = list(LATER_KNOWLEDGE) if table == "runs" else names
    counts = rows.group_by(["instance", "run"], use_threads=False).aggregate(
        [(name, "count") for name in names]
    )
    filled = defaultdict(list)
    for row in counts.to_pylist():
        filled[row["instance"], row["run"]] = [name for name in names if row[f"{name}_count"]]
    return filled


def _in_batches(runs: list[Run]) -> Iterator[list[Run]]:
    start = rows = 0
    for end, run in enumerate(runs, 1):
        rows += run.row_count
        if rows >= ROWS_PER_BATCH or end == len(runs):
            yield runs[start:end]
            start, rows = end, 0

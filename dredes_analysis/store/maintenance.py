"""Merging archives, compacting small files, removing a study. Each is safe to interrupt."""

import os
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from dredes_analysis.errors import DredesError, did_you_mean
from dredes_analysis.parallel import run_tasks
from dredes_analysis.store import feature_cache, layout, studies
from dredes_analysis.store.batches import Batch, batches_in, conflict, despite_compaction
from dredes_analysis.store.files import locked, write_atomically, write_in_order
from dredes_analysis.store.layout import Cell
from dredes_analysis.store.schema import TABLES
from dredes_analysis.store.views import list_batches
from dredes_analysis.store.writing import commit, load, stored_runs, writing

COMPACTED_BYTES = 16e6  # about a full batch


def merge(sources: Sequence[str | Path] | str | Path, archive: str | Path = "archive") -> int:
    """Add the runs of other archives that this one lacks, and return how many.

    Studies or runs that share a name but differ are refused before anything is copied.

    >>> da.merge(["node-1/archive", "node-2/archive"], "archive")
    """
    root = layout.locate(archive)
    listed = [sources] if isinstance(sources, str | os.PathLike) else sources
    others = [layout.locate(source) for source in listed]
    by_cell: dict[Cell, list[Batch]] = {}
    for other in others:
        layout.check_format(other)
        for batch in list_batches(other, {}):
            if not studies.record_paths(other, batch.cell.study):
                folder = studies.study_folder(other, batch.cell.study)
                raise DredesError(f"the settings in {folder} are missing; copy that folder too")
            by_cell.setdefault(batch.cell, []).append(batch)
    records = {
        name: [path for other in others for path in studies.record_paths(other, name)]
        for name in sorted({cell.study for cell in by_cell})
    }
    for name, paths in records.items():
        studies.check_settings(root, name, studies.combine(name, paths).settings)
    for cell in by_cell:
        fingerprints = stored_runs(root, cell)
        for other in others:
            for key, fingerprint in stored_runs(other, cell).items():
                if fingerprints.setdefault(key, fingerprint) != fingerprint:
                    raise conflict(cell.run_id(*key))
    layout.create(root)
    for name, paths in records.items():
        studies.add_records(root, name, [path.read_bytes() for path in paths])
    return sum(run_tasks(partial(_merge_cell, root), by_cell.values(), "Merging", threads=True))


def _merge_cell(root: Path, batches: list[Batch]) -> int:
    cell = batches[0].cell
    with writing(root, cell):
        present = {cell.run_id(*key) for key in stored_runs(root, cell)}
        before = len(present)
        for batch in (replace(batch, duplicates=frozenset()) for batch in batches):
            if repeated := present & (run_ids := _run_ids(batch)):
                _rewrite(root, [replace(batch, duplicates=frozenset(repeated))])
            else:
                copy = replace(batch, root=root)
                files = {copy.path(table): batch.checked_bytes(table) for table in TABLES[::-1]}
                write_in_order({path: data for path, data in files.items() if data is not None})
            present |= run_ids
    return len(present) - before


def compact(archive: str | Path = "archive") -> tuple[int, int]:
    """Join small batches, and drop second copies of runs. Returns the batches before and after.

    >>> before, after = da.compact("archive")
    """
    root = layout.locate(archive)
    layout.check_format(root)
    listing = partial(list_batches, root, {})
    before = despite_compaction(listing)

    def compact_locked(cell: Cell) -> None:
        with writing(root, cell):
            compact_cell(root, cell)

    list(run_tasks(compact_locked, sorted({b.cell for b in before}), "Compacting", threads=True))
    after = despite_compaction(listing)
    for path, reason in feature_cache.problems(root, after):
        if not reason.startswith("stray"):  # that may be a user's, or a live writer's
            path.unlink(missing_ok=True)
    return len(before), len(after)


def compact_cell(root: Path, cell: Cell) -> None:
    """The caller holds the cell's lock. A new batch is in place before the old ones go."""
    batches = list_batches(root, {key: [value] for key, value in cell._asdict().items()})
    # An interrupted compaction leaves its new batch as a duplicate, which this one writes again.
    written = set()
    for group in _groups(batches):
        if len(group) > 1 or group[0].duplicates:
            if joined := _rewrite(root, group):
                written.add(joined.name)
            for batch in group:
                if batch.name not in written:
                    _delete(batch)


def _groups(batches: list[Batch]) -> Iterator[list[Batch]]:
    sizes = {
        batch: sum(path.stat().st_size for path in map(batch.path, TABLES) if path.exists())
        for batch in batches
    }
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


def _rewrite(root: Path, batches: list[Batch]) -> Batch | None:
    runs, details = load(batches)
    return commit(root, batches[0].cell, runs, details, range(len(runs)))


def remove_study(name: str, archive: str | Path = "archive") -> None:
    """Delete a study with its runs and cached features. Readers stop seeing all of it at once.

    >>> da.remove_study("pilot", "archive")
    """
    root = layout.locate(archive)
    layout.check_format(root)
    cells = layout.cells(root / "runs")
    known = sorted({*studies.study_names(root), *(cell.study for cell in cells)})
    if name not in known:
        raise DredesError(f"the archive {root} has no study {name!r}{did_you_mean(name, known)}")
    folder = studies.study_folder(root, name)
    for table in (*TABLES, "features", "studies"):
        if (link := root / table / folder.name).is_symlink():
            raise DredesError(
                f"{link} links to files that another archive may use; delete the study's links "
                "yourself, or remove it where it is stored"
            )
    write_atomically(folder / studies.REMOVAL_MARK, b"")
    for cell in layout.cells(root / "runs", {"study": [name]}):
        with locked(root, cell.folder):  # waits for a write that began before the mark
            for batch in batches_in(root, cell):
                _delete(batch)
    for table in (*TABLES, "features", "studies"):
        if (root / table / folder.name).exists():
            shutil.rmtree(root / table / folder.name)


def _run_ids(batch: Batch) -> set[str]:
    return set(batch.read("runs", ["run_id"])["run_id"].to_pylist())


def _delete(batch: Batch) -> None:
    for table in TABLES:  # the runs file first, which takes the batch out of sight
        batch.path(table).unlink(missing_ok=True)

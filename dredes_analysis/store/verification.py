"""Checking everything in an archive, and setting aside what is bad."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from dredes_analysis.common.errors import DredesError
from dredes_analysis.common.parallel import run_tasks
from dredes_analysis.store import checked, feature_cache, layout, studies
from dredes_analysis.store.batches import Batch, DamagedFile, FileGone, batches_in
from dredes_analysis.store.compaction import compact_cell
from dredes_analysis.store.faults import Fault, FaultKind
from dredes_analysis.store.identity import StoredRun, served_numbers
from dredes_analysis.store.layout import Cell, locked
from dredes_analysis.store.listing import WITNESSES, lost_batches
from dredes_analysis.store.schema import TABLES
from dredes_analysis.store.writing import set_aside, writing


@dataclass(frozen=True)
class Verification:
    """What `verify` found. `ok` says whether the archive is sound now."""

    root: Path
    batches: int
    faults: tuple[Fault, ...]
    repaired: tuple[Fault, ...] = ()

    @property
    def ok(self) -> bool:
        return all(fault.harmless for fault in self.faults)

    def __repr__(self) -> str:
        lines = [f"repaired: {fault.path}: {fault.description}" for fault in self.repaired]
        for fault in self.faults:
            lines.append(
                f"{'note' if fault.harmless else 'fault'}: {fault.path}: {fault.description}"
            )
        if self.repaired:
            lines.append(
                f"Any bad files are in {self.root / 'set-aside'}. Repeat the commands that made "
                "their runs: they make only what is missing."
            )
        if any(fault.mend for fault in self.faults):
            lines.append("`dredes verify --repair` sets bad files aside.")
        verdict = "sound" if self.ok else "NOT sound"
        return "\n".join([*lines, f"Checked {self.batches:,} batches: {self.root} is {verdict}."])


def verify(root: Path, repair: bool) -> Verification:
    found = _inspect(root)
    if not found.ok:
        checked.forget(root)
    mends = {fault: fault.mend for fault in found.faults if fault.mend}
    if not (repair and mends):
        return found
    for mend in mends.values():
        with suppress(FileNotFoundError):  # an earlier mend took the same file
            mend()
    after = _inspect(root)
    return Verification(root, after.batches, after.faults, tuple(mends))


def _inspect(root: Path) -> Verification:
    strays_before = _strays(root)
    begun = {cell for table in ("runs", *WITNESSES) for cell in layout.cells(root / table)}
    cells = [cell for cell in sorted(begun) if not studies.is_being_removed(root, cell.study)]
    batches = [batch for cell in cells for batch in batches_in(root, cell)]
    names = sorted({*studies.study_names(root), *(batch.cell.study for batch in batches)})
    faults = [fault for name in names for fault in _study_faults(root, name)]
    per_cell = run_tasks(
        lambda cell: list(_cell_faults(root, cell)), cells, "Verifying", threads=True
    )
    faults += [fault for found in per_cell for fault in found]
    lost = {fault.path.name for fault in faults if fault.kind is FaultKind.MISSING}
    # Only what is stray twice over, since a live writer's files look so for a moment.
    for path in sorted(path for path in strays_before & _strays(root) if path.name not in lost):
        clear = partial(_clear_stray, root, path)
        faults.append(
            Fault(path, FaultKind.STRAY, "no batch has it", clear, path.name.startswith("."))
        )
    for fault in feature_cache.problems(root, batches):
        is_stray = fault.kind is FaultKind.STRAY
        mend = partial(layout.set_aside, root, fault.path) if is_stray else fault.path.unlink
        faults.append(replace(fault, mend=mend, harmless=fault.kind is not FaultKind.DAMAGED))
    return Verification(root, len(batches), tuple(faults))


def _study_faults(root: Path, name: str) -> Iterator[Fault]:
    folder, sound = studies.study_folder(root, name), []
    if studies.is_being_removed(root, name):
        yield Fault(folder, FaultKind.UNFINISHED, "half removed; finish with `dredes remove`")
        return
    paths = studies.record_paths(root, name)
    for path in paths:
        try:
            sound.append(studies.read_record(path))
        except FileGone:
            continue
        except DamagedFile as error:
            yield Fault(path, FaultKind.DAMAGED, error.fault, partial(layout.set_aside, root, path))
    if not sound and studies.has_runs(root, name) and paths == studies.record_paths(root, name):
        close = partial(_record_lost_settings, root, name)
        yield Fault(
            folder, FaultKind.MISSING, "the settings are missing, so the study cannot grow", close
        )
    try:
        studies.combine(name, sound)
    except DredesError as error:
        yield Fault(folder, FaultKind.CONFLICT, str(error))


def _record_lost_settings(root: Path, name: str) -> None:
    """Let the runs be read. No writer's settings will match these, so none can mix with them."""
    settings = {"source": studies.UNKNOWN_SOURCE}
    for cell in layout.cells(root / "runs", {"study": [name]}):
        for batch in batches_in(root, cell):
            with suppress(DamagedFile):
                settings["suite"] = batch.read("runs", ["suite"])[0][0].as_py()
    studies.write_record(root, name, studies.StudyRecord(settings))


def _cell_faults(root: Path, cell: Cell) -> Iterator[Fault]:
    stored: list[StoredRun] = []
    batches = batches_in(root, cell)
    for batch in lost_batches(root, cell, batches):
        detail = "its batch's other files are there"
        yield Fault(batch.path("runs"), FaultKind.MISSING, detail, partial(_set_batch_aside, batch))
    for batch in batches:
        try:
            for table in batch.checksums():
                batch.check_table(table)
            _check_generations(batch)
            stored += batch.stored_runs()
        except DamagedFile as error:
            yield Fault(
                error.path, FaultKind.DAMAGED, error.fault, partial(_set_batch_aside, batch)
            )
        except FileGone:
            continue
    folder, mend = root / "runs" / cell.folder, partial(_drop_duplicates, root, cell)
    try:
        numbers = served_numbers(cell, stored, renumber=not _is_run_by_dredes(root, cell.study))
    except DredesError as error:
        yield Fault(folder, FaultKind.CONFLICT, str(error))
        return
    if extra := len(stored) - len(numbers):
        detail = f"{extra} duplicate run(s): dredes reads each once, other tools would not"
        yield Fault(folder, FaultKind.DUPLICATE, detail, mend)
    elif clashes := sum(run.run != number for run, number in numbers.items()):
        detail = (
            f"{clashes} run(s) share a number with another: dredes gives them new ones as it "
            "reads, and a repair stores those for other tools"
        )
        yield Fault(folder, FaultKind.DUPLICATE, detail, mend, harmless=True)


def _check_generations(batch: Batch) -> None:
    """A run may be logged at intervals, but never backwards."""
    rows = batch.read("iterations", ["instance", "run", "generation"])
    instance, run, generation = (column.to_numpy() for column in rows.columns)
    same_run = (np.diff(instance) == 0) & (np.diff(run) == 0)
    if (np.diff(generation)[same_run] <= 0).any():
        raise DamagedFile(batch.path("iterations"), "generations are repeated or out of order")


def _is_run_by_dredes(root: Path, study: str) -> bool:
    with suppress(DredesError):  # damaged settings are a fault of their own
        return studies.read_study(root, study).is_run_by_dredes
    return False


def _strays(root: Path) -> set[Path]:
    # Unlike rglob, os.walk passes over a folder that is removed meanwhile.
    folders = (found for table in TABLES for found in os.walk(root / table))
    files = {Path(folder, name) for folder, _, names in folders for name in names}
    batches = [batch for cell in layout.cells(root / "runs") for batch in batches_in(root, cell)]
    return files - {batch.path(table) for batch in batches for table in TABLES}


def _clear_stray(root: Path, path: Path) -> None:
    # Under the partition's lock, since the file may be a live writer's after all.
    with locked(root, "/".join(path.relative_to(root).parts[1:-1])):
        runs_file = root.joinpath("runs", *path.relative_to(root).parts[1:])
        if path == runs_file or not (layout.BATCH_FILE.fullmatch(path.name) and runs_file.exists()):
            layout.set_aside(root, path)


def _set_batch_aside(batch: Batch) -> None:
    with locked(batch.root, batch.cell.folder):
        set_aside(batch)


def _drop_duplicates(root: Path, cell: Cell) -> None:
    with writing(root, cell):
        compact_cell(root, cell)

"""Checking everything in an archive, and setting aside what is bad."""

import os
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np

from dredes_analysis.errors import DredesError
from dredes_analysis.parallel import run_tasks
from dredes_analysis.store import checked, feature_cache, layout, studies
from dredes_analysis.store.batches import Batch, BatchGone, DamagedFile, batches_in, conflict
from dredes_analysis.store.files import locked
from dredes_analysis.store.layout import Cell
from dredes_analysis.store.maintenance import compact_cell
from dredes_analysis.store.schema import TABLES
from dredes_analysis.store.writing import writing


@dataclass(frozen=True)
class Fault:
    path: Path
    description: str
    mend: Callable[[], object] | None = field(default=None, repr=False, compare=False)
    harmless: bool = False  # no reader of any kind is misled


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


def verify(archive: str | Path = "archive", *, repair: bool = False) -> Verification:
    """Check checksums, settings, duplicates, gaps in generations and stray files.

    With `repair`, bad files go to the archive's set-aside folder, so that the runner or an import
    makes their runs again.

    >>> da.verify("archive").ok
    """
    root = layout.locate(archive)
    layout.check_format(root)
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
    cells = [c for c in layout.cells(root / "runs") if not studies.is_being_removed(root, c.study)]
    batches = [batch for cell in cells for batch in batches_in(root, cell)]
    names = sorted({*studies.study_names(root), *(batch.cell.study for batch in batches)})
    faults = [fault for name in names for fault in _study_faults(root, name)]
    per_cell = run_tasks(
        lambda cell: list(_cell_faults(root, cell)), cells, "Verifying", threads=True
    )
    faults += [fault for found in per_cell for fault in found]
    # Only what is stray twice over, since a live writer's files look so for a moment.
    for path in sorted(strays_before & _strays(root)):
        clear = partial(_clear_stray, root, path)
        faults.append(Fault(path, "stray: no batch has it", clear, path.name.startswith(".")))
    for path, reason in feature_cache.problems(root, batches):
        mend = partial(layout.set_aside, root, path) if reason.startswith("stray") else path.unlink
        faults.append(Fault(path, reason, mend, not reason.startswith("damaged")))
    return Verification(root, len(batches), tuple(faults))


def _study_faults(root: Path, name: str) -> Iterator[Fault]:
    folder, sound = studies.study_folder(root, name), []
    if studies.is_being_removed(root, name):
        yield Fault(folder, "half removed; finish with `dredes remove`")
        return
    paths = studies.record_paths(root, name)
    for path in paths:
        try:
            studies.read_record(path)
            sound.append(path)
        except DamagedFile as error:
            yield Fault(path, f"damaged: {error.fault}", partial(layout.set_aside, root, path))
    cells = layout.cells(root / "runs", {"study": [name]})
    if not paths and any(batches_in(root, cell) for cell in cells):
        yield Fault(folder, "the settings are missing; repeat the command that made the study")
    try:
        studies.combine(name, sound)
    except DredesError as error:
        yield Fault(folder, str(error))


def _cell_faults(root: Path, cell: Cell) -> Iterator[Fault]:
    stored: list[tuple[str, str]] = []
    for batch in batches_in(root, cell):
        try:
            for table in TABLES:
                batch.has_sound(table)
            _check_generations(batch)
            runs = batch.read("runs", ["run_id", "fingerprint"])
            stored += zip(*runs.to_pydict().values(), strict=True)
        except DamagedFile as error:
            yield Fault(error.path, f"damaged: {error.fault}", partial(_set_batch_aside, batch))
        except BatchGone:
            continue
    folder = root / "runs" / cell.folder
    versions = Counter(run_id for run_id, _ in set(stored))
    if conflicts := sorted(run_id for run_id, count in versions.items() if count > 1):
        yield Fault(folder, str(conflict(conflicts[0])))
    elif extra := len(stored) - len(versions):
        description = f"{extra} duplicate run(s): dredes reads each once, other tools would not"
        yield Fault(folder, description, partial(_drop_duplicates, root, cell))


def _check_generations(batch: Batch) -> None:
    """The runner logs every generation. Other sources may log at intervals, but never backwards."""
    runs = batch.read("runs", ["generations"])
    rows = batch.read("iterations", ["instance", "run", "generation"])
    instance, run, generation = (column.to_numpy() for column in rows.columns)
    same_run = (np.diff(instance) == 0) & (np.diff(run) == 0)
    sound = (np.diff(generation)[same_run] > 0).all()
    if _is_from_runner(batch):
        expected = np.concatenate([np.arange(1, n + 1) for n in runs["generations"].to_pylist()])
        sound = np.array_equal(generation, expected)
    if not sound:
        raise DamagedFile(batch.path("iterations"), "generations are missing or repeated")


def _is_from_runner(batch: Batch) -> bool:
    with suppress(DredesError):  # damaged settings are a fault of their own
        return studies.read_study(batch.root, batch.cell.study).settings.get("source") == "runner"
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
        for path in map(batch.path, TABLES):
            if path.exists() or path.is_symlink():
                layout.set_aside(batch.root, path)


def _drop_duplicates(root: Path, cell: Cell) -> None:
    with writing(root, cell):
        compact_cell(root, cell)

"""The batches that hold a selection: each run once, and none silently missing."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from dredes_analysis.common.files import TEMPORARY_SUFFIX
from dredes_analysis.store import layout, studies
from dredes_analysis.store.batches import Batch, DamagedFile, batches_in, retry_if_files_go
from dredes_analysis.store.identity import StoredRun, served_numbers
from dredes_analysis.store.layout import Cell
lazy from dredes_analysis.common.database import connect
lazy from dredes_analysis.store import views

# For some of study, algorithm, suite, dimension, function_id, instance and run, the values wanted.
Selection = Mapping[str, Collection[Any]]

# Nearly every batch has a file in one of these, which shows where a runs file should be.
WITNESSES = ("progress", "iterations")


def list_batches(root: Path, wanted: Selection) -> list[Batch]:
    cells = {cell for table in ("runs", *WITNESSES) for cell in layout.cells(root / table, wanted)}
    names = {name for name in {c.study for c in cells} if not studies.is_being_removed(root, name)}
    settings = {name: studies.read_study(root, name).settings for name in names}
    batches = []
    for cell in sorted(cell for cell in cells if cell.study in names):
        suite = settings[cell.study].get("suite")
        if suite in wanted.get("suite", [suite]):
            batches += (found := batches_in(root, cell))
            for lost in lost_batches(root, cell, found):
                raise DamagedFile(lost.path("runs"), "it is missing")
    instances, runs = (
        frozenset(wanted[key]) if key in wanted else None for key in ("instance", "run")
    )
    changes = {
        name: renumbered
        for cell, stored in _cells_with_copies(batches).items()
        for name, renumbered in renumbering(stored, _numbers(root, cell, stored)).items()
    }
    return [
        Batch(root, batch.cell, batch.name, changes.get(batch.name, ()), instances, runs)
        for batch in batches
    ]


def read_cell(root: Path, cell: Cell) -> tuple[list[Batch], dict[StoredRun, int]]:
    """A cell's batches, and the number under which readers see each of its runs."""

    def read() -> tuple[list[Batch], list[StoredRun]]:
        batches = batches_in(root, cell)
        return batches, [run for batch in batches for run in batch.stored_runs()]

    batches, stored = retry_if_files_go(read)
    numbers = _numbers(root, cell, stored) if stored else {}
    changes = renumbering(stored, numbers)
    return [replace(batch, renumbered=changes.get(batch.name, ())) for batch in batches], numbers


def renumbering(
    stored: Iterable[StoredRun], numbers: Mapping[StoredRun, int]
) -> dict[str, tuple[tuple[int, int, int | None], ...]]:
    """By batch name, `Batch.renumbered`."""
    changes = defaultdict(list)
    for run in stored:
        if numbers.get(run) != run.run:
            changes[run.batch].append((run.instance, run.run, numbers.get(run)))
    return {name: tuple(found) for name, found in changes.items()}


def lost_batches(root: Path, cell: Cell, batches: Iterable[Batch]) -> list[Batch]:
    """The batches that have other files in a cell, but no runs file and no writer at work."""
    names = {name for table in WITNESSES for name in layout.batch_names(root, table, cell)}
    names -= {batch.name for batch in batches}
    lost = [Batch(root, cell, name) for name in sorted(names)]
    for _ in range(2 * bool(lost)):  # a listing can miss a file that is being renamed
        entries = layout.names_in(root / "runs" / cell.folder)
        if any(name.startswith(".") and name.endswith(TEMPORARY_SUFFIX) for name in entries):
            return []
        lost = [batch for batch in lost if batch.path("runs").name not in entries]
    return [batch for batch in lost if any(batch.path(table).exists() for table in WITNESSES)]


def _numbers(root: Path, cell: Cell, stored: list[StoredRun]) -> dict[StoredRun, int]:
    return served_numbers(
        cell, stored, renumber=not studies.read_study(root, cell.study).is_run_by_dredes
    )


def _cells_with_copies(batches: Sequence[Batch]) -> dict[Cell, list[StoredRun]]:
    """The runs of each cell in which batches may overlap. One query clears all other cells."""
    per_cell = Counter(batch.cell for batch in batches)
    shared = [batch for batch in batches if per_cell[batch.cell] > 1]
    if not shared:
        return {}
    with connect() as connection, views.noticing_removal(shared):
        query = f"""
            SELECT {", ".join(Cell._fields)} FROM ({views.table_sql(shared, "runs")}) GROUP BY ALL
            HAVING count(*) > least(count(DISTINCT run_id), count(DISTINCT fingerprint))
                OR bool_or(cut_off AND seed IS NOT NULL)
        """
        stored: dict[Cell, list[StoredRun]] = {
            Cell(*row): [] for row in connection.execute(query).fetchall()
        }
    for batch in shared:
        if batch.cell in stored:
            stored[batch.cell] += batch.stored_runs()
    return stored

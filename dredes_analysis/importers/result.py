"""What an import did."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from dredes_analysis.importers.reading import Reading
from dredes_analysis.store import Cell, Placement, Store

NAMES_SHOWN = 5


class Imported(NamedTuple):
    """The new runs of one algorithm in one study."""

    study: str
    suite: str
    algorithm: str
    runs: int
    functions: tuple[str, ...]
    dimensions: tuple[int, ...]


class Skipped(NamedTuple):
    name: str
    reason: str


class Read(NamedTuple):
    """How some files were read."""

    files: tuple[str, ...]
    format: str
    columns: dict[str, str]  # what each heading became
    direction: str  # with its evidence


@dataclass(frozen=True, repr=False)
class ImportResult:
    """Printing it gives the account that `dredes import` prints."""

    imported: tuple[Imported, ...]
    already_there: dict[str, int]  # runs that the archive held, by the study that holds them
    copies: int  # runs that were identical copies of others in the same import
    skipped: tuple[Skipped, ...]
    notes: tuple[str, ...]
    read: tuple[Read, ...]

    @property
    def added(self) -> int:
        return sum(part.runs for part in self.imported)

    @property
    def studies(self) -> tuple[str, ...]:
        """The studies that now hold the runs."""
        return tuple(dict.fromkeys([*(part.study for part in self.imported), *self.already_there]))

    def __repr__(self) -> str:
        lines = [f"Imported {_count(self.added, 'run')}."]
        for (study, suite), parts in groupby(self.imported, lambda part: part[:2]):
            lines.append(f"Study {study!r} (suite {suite}):")
            lines.extend(
                f"  {part.algorithm}: {_count(part.runs, 'run')}; "
                f"function {_some(part.functions)}; dimension {_some(part.dimensions)}"
                for part in parts
            )
        lines.extend(line for read in self.read for line in _describe(read))
        for study, runs in self.already_there.items():
            lines.append(f"Skipped {_count(runs, 'run')}: already in the study {study!r}.")
        if self.copies:
            lines.append(f"Skipped {_count(self.copies, 'run')}: copies of others in these files.")
        lines.extend(describe_skipped(self.skipped))
        lines.extend(f"Note: {note}." for note in self.notes)
        return "\n".join(lines)


def imported_runs(
    store: Store, added: dict[Cell, int], placement: Placement | None = None
) -> list[Imported]:
    names = {
        cell: f"{cell.function_id} ({labels.function_name})"
        for labels, cell in (placement.cells if placement else {}).items()
        if labels.function_id != cell.function_id and labels.function_name
    }
    by_entrant = defaultdict(list)
    for cell in sorted(added, key=lambda cell: (cell.study, cell.algorithm, cell.function_id)):
        if added[cell]:
            by_entrant[cell.study, cell.algorithm].append(cell)
    suites = {name: store.study(name).settings["suite"] for name in {key[0] for key in by_entrant}}
    return [
        Imported(
            study,
            suites[study],
            algorithm,
            sum(added[cell] for cell in cells),
            tuple(dict.fromkeys(names.get(cell, str(cell.function_id)) for cell in cells)),
            tuple(sorted({cell.dimension for cell in cells})),
        )
        for (study, algorithm), cells in by_entrant.items()
    ]


def renumbering_notes(placement: Placement) -> list[str]:
    return [
        f"Function {labels.function_id} of {cell.study!r} is another function or has the other "
        f"direction, so {labels.function_name or 'the new one'} is function {cell.function_id}"
        for labels, cell in placement.cells.items()
        if labels.function_id not in (None, cell.function_id)
    ]


def describe_readings(readings: list[Reading]) -> tuple[Read, ...]:
    """Files that were read alike are told of together."""
    files = defaultdict(list)
    for reading in readings:
        key = reading.format, tuple(reading.columns.items()), reading.direction
        files[key].append(reading.file.name)
    return tuple(
        Read(tuple(names), kind, dict(columns), direction)
        for (kind, columns, direction), names in files.items()
    )


def _describe(read: Read) -> list[str]:
    others = f" and {_count(len(read.files) - 1, 'other file')}" if len(read.files) > 1 else ""
    lines = [f"Read {read.files[0]}{others} ({read.format}):"]
    by_role = defaultdict(list)
    for heading, role in read.columns.items():
        by_role[role].append(repr(heading))
    lines += (f"  {role}: {_some(tuple(headings))}" for role, headings in by_role.items())
    return [*lines, f"  direction: {read.direction}"]


def describe_skipped(skipped: tuple[Skipped, ...]) -> list[str]:
    by_reason = defaultdict(list)
    for name, reason in skipped:
        by_reason[reason].append(name)
    lines = []
    for reason, names in by_reason.items():
        lines.append(f"Skipped ({reason}):")
        lines.extend(f"  {name}" for name in names[:NAMES_SHOWN])
        if len(names) > NAMES_SHOWN:
            lines.append(f"  and {len(names) - NAMES_SHOWN:,} more")
    return lines


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def _some(values: tuple[object, ...]) -> str:
    rest = f" and {len(values) - NAMES_SHOWN} more" if len(values) > NAMES_SHOWN else ""
    return ", ".join(map(str, values[:NAMES_SHOWN])) + rest

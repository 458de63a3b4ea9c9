"""What an import did."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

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


@dataclass(frozen=True, repr=False)
class ImportResult:
    """Printing it gives the account that `dredes import` prints."""

    imported: tuple[Imported, ...]
    already_there: dict[str, int]  # runs that the archive held, by the study that holds them
    copies: int  # runs that were identical copies of others in the same import
    skipped: tuple[Skipped, ...]
    notes: tuple[str, ...]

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
        for study, runs in self.already_there.items():
            lines.append(f"Skipped {_count(runs, 'run')}: already in the study {study!r}.")
        if self.copies:
            lines.append(f"Skipped {_count(self.copies, 'run')}: identical copies of others.")
        lines.extend(describe_skipped(self.skipped))
        lines.extend(f"Note: {note}." for note in self.notes)
        return "\n".join(lines)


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

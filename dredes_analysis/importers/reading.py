"""What a reader is given, and what it hands back."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from dredes_analysis.importers.files import File
from dredes_analysis.importers.runs import Fingerprints
from dredes_analysis.store import Run


class Assumed(NamedTuple):
    """What the user says of runs whose files do not say it."""

    function: int | str | None = None
    dimension: int | None = None
    f_opt: float | None = None
    maximize: bool | None = None


@dataclass
class Reading:
    """The outcome of reading one file, with the data files that it refers to."""

    file: File
    assumed: Assumed
    runs: list[Run] = field(default_factory=list)
    skipped: list[tuple[str, str]] = field(default_factory=list)  # what, and why
    notes: list[str] = field(default_factory=list)
    companions: set[Path] = field(default_factory=set)
    configurations: set[tuple[str, str]] = field(default_factory=set)  # algorithm, its settings
    studies: set[tuple[str, str]] = field(default_factory=set)  # algorithm, the study it was in
    guessed_direction: bool = False
    fingerprints: Fingerprints = field(default_factory=Fingerprints)

    def skip(self, reason: str) -> None:
        self.skipped.append((self.file.name, reason))

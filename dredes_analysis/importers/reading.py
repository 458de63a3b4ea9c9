"""What a reader is given, and what it hands back."""

from dataclasses import dataclass, field
from pathlib import Path, PurePath
from typing import Any, NamedTuple

from dredes_analysis.common.errors import DredesError
from dredes_analysis.importers.files import File
from dredes_analysis.store import UNNAMED, Run

# In place of a heading: where a run was found.
FILE, FOLDER, SHEET = "@file", "@folder", "@sheet"
MULTI_OBJECTIVE = "multi-objective data, whose runs have no single best value"
EITHER_DIRECTION: list[dict[str, Any]] = [{"maximize": False}, {"maximize": True}]


class Options(NamedTuple):
    """What the user says of the files."""

    study: str | None = None
    algorithm: str | None = None
    suite: str | None = None
    function: int | str | None = None
    dimension: int | None = None
    f_opt: float | None = None
    maximize: bool | None = None
    budget: int | None = None
    columns: dict[str, list[str]] = {}  # noqa: RUF012

    def mapped(self, *roles: str) -> list[str]:
        """The headings that have one of some roles, or else any role."""
        return [heading for role in roles or self.columns for heading in self.columns.get(role, ())]


class Question(DredesError):
    """The files allow several readings. Each answer holds the options that choose one."""

    def __init__(self, problem: str, answers: list[dict[str, Any]]) -> None:
        super().__init__(problem, answers)
        self.problem, self.answers = problem, answers


@dataclass(slots=True)
class FoundRun(Run):
    """A run as a reader finds it. It gets its fingerprint once its labels are final."""

    settings: dict[str, str] = field(default_factory=dict)  # whatever else is fixed for the run
    named_by: tuple[str, ...] = ()  # the settings that are part of its algorithm's name
    found_as: str = ""  # its algorithm's name before folders and settings changed it
    names_function: bool = True


@dataclass
class Reading:
    """The outcome of reading one file, with the data files that it refers to."""

    file: File
    options: Options
    runs: list[FoundRun] = field(default_factory=list)
    skipped: list[tuple[str, str]] = field(default_factory=list)  # what, and why
    notes: list[str] = field(default_factory=list)
    companions: set[Path] = field(default_factory=set)
    format: str = ""
    columns: dict[str, str] = field(default_factory=dict)  # what each heading became
    direction: str = ""  # and the evidence for it; empty if the file has none
    headings: list[str] = field(default_factory=list)
    used_headings: set[str] = field(default_factory=set)  # among those that the user names
    unanswered: list[Question] = field(default_factory=list)  # why tables were skipped
    named_after_file: bool = False
    suite_is_guessed: bool = False

    @property
    def stem(self) -> str:
        return PurePath(self.file.source).stem or UNNAMED

    def skip(self, reason: str) -> None:
        self.skipped.append((self.file.name, reason))

"""What a report is made of. None of it is HTML, so it can be cached and exported."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from dredes_analysis.reporting.explorer import Choices, View

SLUG_CHARACTERS = 48


@dataclass(frozen=True)
class Table:
    """`name` is unique among its chapter's tables and names its files."""

    name: str
    caption: str
    frame: pd.DataFrame
    # Whether the page shows it unfolded. By default a short one is.
    open: bool | None = None
    # What writes its LaTeX, if it has a layout of its own.
    latex: Callable[[], str] | None = None


@dataclass(frozen=True)
class Listing:
    """A text to copy or download. `name` is that of its file."""

    name: str
    caption: str
    text: str


@dataclass(frozen=True)
class Chart:
    """The figure `da.plot.<plot>(result, **options)`. `name` is unique among its chapter's."""

    name: str
    caption: str
    plot: str
    result: Any
    options: Mapping[str, Any] = field(default_factory=dict)
    # Numbers behind the figure that are too many to read, and so are only exported.
    points: pd.DataFrame | None = None


@dataclass(frozen=True)
class Content:
    """What one analysis contributes. Findings also open the report; notes stay by the blocks."""

    blocks: Sequence[Table | Chart | Listing] = ()
    findings: Sequence[str] = ()
    notes: Sequence[str] = ()
    views: Sequence[View] = ()


@dataclass(frozen=True)
class Chapter:
    """Sections by title, and the reason for each one that is left out."""

    title: str
    sections: Mapping[str, Content]
    left_out: Mapping[str, str] = field(default_factory=dict)
    # The names that its figures use.
    algorithms: Sequence[str] = ()
    functions: Mapping[int, str] = field(default_factory=dict)
    choices: Choices | None = None

    @property
    def views(self) -> list[View]:
        return [view for content in self.sections.values() for view in content.views]

    @property
    def findings(self) -> list[str]:
        return [finding for content in self.sections.values() for finding in content.findings]

    @property
    def blocks(self) -> list[Table | Chart | Listing]:
        return [block for content in self.sections.values() for block in content.blocks]


def slug(text: str) -> str:
    """Letters, digits and hyphens that are safe in a file name, a link and LaTeX."""
    return re.sub(r"[^a-z0-9]+", "-", text.lower())[-SLUG_CHARACTERS:].strip("-")


def folders(chapters: Sequence[Chapter]) -> Iterator[tuple[str, Chapter]]:
    """Each chapter with a name of its own, even where titles differ only in case or signs."""
    taken: set[str] = set()
    for chapter in chapters:
        name = slug(chapter.title) or "chapter"
        while name in taken:
            name += "-again"
        taken.add(name)
        yield name, chapter

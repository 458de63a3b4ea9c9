"""From chapters to files: the page, and on request every figure and table by itself."""

import os
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from dredes_analysis.common.errors import DredesError
from dredes_analysis.common.files import write_atomically
from dredes_analysis.formatting import latex
from dredes_analysis.formatting.tables import format_table
from dredes_analysis.plot.sizes import inches
from dredes_analysis.querying.archive import Archive
from dredes_analysis.querying.result_cache import ResultCache
from dredes_analysis.reporting.content import Chapter, Listing, Table, folders
from dredes_analysis.reporting.drawing import draw_images, draw_pdfs, drawings
from dredes_analysis.reporting.page import render

TERMINAL_WIDTH = 100


@dataclass(frozen=True, repr=False)
class Report(os.PathLike[str]):
    """A written report. Print it for the findings, or use it as the path of its file.

    Attributes:
        path: The HTML file.
        findings: The sentences that open it, each led by its chapter's title.
        left_out: The reason for each analysis that the runs do not support.
        export: The folder of PDF, LaTeX and CSV files, if one was asked for.

    >>> da.report(archive.select(algorithm="standard", function_id=1, run=1)).path.as_uri()
    """

    path: Path
    findings: tuple[str, ...]
    left_out: Mapping[str, str]
    export: Path | None
    _summary: str = field(compare=False)

    def __fspath__(self) -> str:
        return str(self.path)

    def __repr__(self) -> str:
        exported = f"\nFigures and tables: {self.export}" if self.export else ""
        return f"{self._summary}Report: {self.path}{exported}"


@dataclass(frozen=True)
class Destination:
    """Where a report goes."""

    page: Path
    export: Path | None
    width: float | None

    @classmethod
    def checked(
        cls, out: str | Path, export: str | Path | None, width: str | float | None
    ) -> Destination:
        """Refuse a place that cannot be written before minutes are spent on its content."""
        page = Path(out).expanduser().resolve()
        if page.is_dir() or page.suffix.lower() not in (".html", ".htm"):
            raise DredesError(f"the report is an HTML file, such as report.html, not {page}")
        folder = None if export is None else Path(export).expanduser().resolve()
        for wanted in filter(None, [page.parent, folder]):
            nearest = next(place for place in (wanted, *wanted.parents) if place.exists())
            if not nearest.is_dir() or not os.access(nearest, os.W_OK):
                raise DredesError(f"cannot write in {wanted}: {nearest} is no writable folder")
        if width is not None and folder is None:
            raise DredesError("a width applies to exported figures; name a folder to export to")
        return cls(page, folder, None if width is None else inches(width))


def publish(
    title: str,
    chapters: Sequence[Chapter],
    archive: Archive,
    destination: Destination,
    **settings: Any,
) -> Report:
    """`settings` are whatever the chapters depend on besides the archive."""
    cache, charts = ResultCache(archive), drawings(chapters)
    key = {"charts": list(charts), "settings": settings}
    images = partial(cache.get, "images", partial(draw_images, charts), **key)
    page = cache.get(
        "page", lambda: render(title, chapters, images()), selection=archive.selection, **key
    )
    write_atomically(destination.page, page.encode())
    if destination.export is not None:
        widths = {name: destination.width or each.paper_width for name, each in images().items()}
        pdfs = cache.get("pdfs", partial(draw_pdfs, charts, widths), widths=widths, **key)
        for name, data in _exported(chapters, pdfs):
            write_atomically(destination.export / name, data)
    return Report(
        destination.page,
        tuple(f"{each.title}: {finding}" for each in chapters for finding in each.findings),
        {f"{each.title}: {name}": why for each in chapters for name, why in each.left_out.items()},
        destination.export,
        "".join(map(_summary, chapters)),
    )


def _exported(
    chapters: Sequence[Chapter], pdfs: Mapping[str, bytes]
) -> Iterator[tuple[str, bytes]]:
    for folder, chapter in folders(chapters):
        for block in chapter.blocks:
            stem = f"{folder}/{block.name}"
            if isinstance(block, Listing):
                yield stem, block.text.encode()
                continue
            if isinstance(block, Table):
                text = block.latex() if block.latex else format_table(block.frame, "latex")
                yield f"{stem}.tex", f"% {latex.escape(block.caption)}\n{text}".encode()
            else:
                yield f"{stem}.pdf", pdfs[stem]
            frame = block.frame if isinstance(block, Table) else block.points
            if frame is not None:
                # Without the byte-order mark, Excel misreads Greek letters.
                yield f"{stem}.csv", format_table(frame, "csv").encode("utf-8-sig")


def _summary(chapter: Chapter) -> str:
    """The chapter's findings for a terminal, which must not get a name's control codes."""
    items = [f"- {finding}" for finding in chapter.findings]
    if chapter.left_out:
        total = len(chapter.left_out) + len(chapter.sections)
        items.append(
            f"({len(chapter.left_out)} of {total} analyses left out; the report says why.)"
        )
    lines = [
        textwrap.fill(
            "".join(sign if sign.isprintable() else " " for sign in line),
            TERMINAL_WIDTH,
            subsequent_indent="  ",
            break_on_hyphens=False,
        )
        for line in [chapter.title, *items]
    ]
    return "\n".join(lines) + "\n\n" if items else ""

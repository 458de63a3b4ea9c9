"""A report's charts as bitmaps for the page and as PDFs for a paper, drawn on all cores."""

import io
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

lazy from matplotlib.backends.backend_agg import FigureCanvasAgg
lazy from matplotlib.figure import Figure

from dredes_analysis import plot
from dredes_analysis.common.parallel import run_tasks
from dredes_analysis.plot.looks import looks
from dredes_analysis.reporting.content import Chapter, Chart, folders
from dredes_analysis.reporting.scope import MOST_LINES
lazy from dredes_analysis.plot.style import offscreen

CSS_PIXELS_PER_INCH = 110
DOTS_PER_INCH = 165
# Past this a figure of hundreds of panels gets coarser; WebP ends at 16,383.
MOST_DOTS = 8_000
# A figure that takes more inches than this on a screen is too much for one column of a paper.
FITS_A_COLUMN = 6.6


@dataclass(frozen=True)
class Image:
    """A bitmap, whose size does not grow with the data, and its size in CSS pixels."""

    webp: bytes
    width: int
    height: int

    @property
    def paper_width(self) -> str:
        return "column" if self.width <= FITS_A_COLUMN * CSS_PIXELS_PER_INCH else "page"


class Names(NamedTuple):
    """A report's algorithms. Looks run out in a crowd, so those that are drawn choose first."""

    leaders: list[str]
    everyone: list[str]

    @classmethod
    def of(cls, chapters: Sequence[Chapter]) -> Names:
        return cls(
            [name for chapter in chapters for name in chapter.algorithms[:MOST_LINES]],
            [name for chapter in chapters for name in chapter.algorithms],
        )

    @contextmanager
    def palette(self) -> Iterator[None]:
        with plot.palette(self.leaders):
            looks(self.everyone)
            yield


class Drawing(NamedTuple):
    chart: Chart
    algorithms: Names
    functions: Mapping[int, str]


def drawings(chapters: Sequence[Chapter]) -> dict[str, Drawing]:
    """Each chart under `folder/name`. An algorithm looks the same in every chapter."""
    algorithms = Names.of(chapters)
    return {
        f"{folder}/{block.name}": Drawing(block, algorithms, chapter.functions)
        for folder, chapter in folders(chapters)
        for block in chapter.blocks
        if isinstance(block, Chart)
    }


def draw_images(named: Mapping[str, Drawing]) -> dict[str, Image]:
    return dict(zip(named, run_tasks(_image, named.values(), "Drawing figures"), strict=True))


def draw_pdfs(named: Mapping[str, Drawing], widths: Mapping[str, str | float]) -> dict[str, bytes]:
    tasks = [(drawing, widths[name]) for name, drawing in named.items()]
    return dict(zip(named, run_tasks(_pdf, tasks, "Exporting figures"), strict=True))


def _image(drawing: Drawing) -> Image:
    with _figure(drawing) as figure:
        inches, bitmap = figure.get_size_inches(), io.BytesIO()
        options = {"quality": 80, "method": 2}
        figure.savefig(bitmap, format="webp", dpi=figure.dpi, pil_kwargs=options)
    return Image(bitmap.getvalue(), *(round(CSS_PIXELS_PER_INCH * side) for side in inches))


def _pdf(task: tuple[Drawing, str | float]) -> bytes:
    vectors = io.BytesIO()
    with plot.width(task[1]), _figure(task[0]) as figure:
        figure.savefig(vectors, format="pdf", dpi=300, metadata={"CreationDate": None})
    return vectors.getvalue()


@contextmanager
def _figure(drawing: Drawing) -> Iterator[Figure]:
    chart, algorithms, functions = drawing
    with offscreen(), algorithms.palette(), plot.function_names(functions):
        figure = getattr(plot, chart.plot)(chart.result, **chart.options).figure
        figure.set_dpi(min(DOTS_PER_INCH, MOST_DOTS / figure.get_size_inches().max()))
        FigureCanvasAgg(figure)
        # Left to savefig, the layout would cost an extra drawing.
        figure.get_layout_engine().execute(figure)
        figure.set_layout_engine(None)
        yield figure

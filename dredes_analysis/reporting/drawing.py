"""A report's charts as images, drawn on all cores."""

import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from dredes_analysis import plot
from dredes_analysis.common.parallel import run_tasks
from dredes_analysis.reporting.content import Chart

CSS_PIXELS_PER_INCH = 110
DOTS_PER_INCH = 165
# Past this a figure of hundreds of panels gets coarser; WebP ends at 16,383.
MOST_DOTS = 8_000


@dataclass(frozen=True)
class Image:
    """A bitmap for the page, whose size does not grow with the data, and a PDF if asked for."""

    webp: bytes
    pdf: bytes | None
    width: int
    height: int


def draw_all(
    charts: Sequence[Chart], algorithms: Sequence[str], functions: Mapping[int, str], pdf: bool
) -> list[Image]:
    return list(run_tasks(partial(_draw, algorithms, functions, pdf), charts, "Drawing figures"))


def _draw(
    algorithms: Sequence[str], functions: Mapping[int, str], pdf: bool, chart: Chart
) -> Image:
    # Importing seaborn takes seconds, which a report whose images are cached does not spend.
    from matplotlib.backends.backend_agg import FigureCanvasAgg

    from dredes_analysis.plot.style import offscreen

    with offscreen(), plot.palette(algorithms), plot.function_names(functions):
        figure = getattr(plot, chart.plot)(chart.result, **chart.options).figure
        inches = figure.get_size_inches()
        figure.set_dpi(min(DOTS_PER_INCH, MOST_DOTS / inches.max()))
        FigureCanvasAgg(figure)
        # Left to savefig, the layout would cost an extra drawing for each format.
        figure.get_layout_engine().execute(figure)
        figure.set_layout_engine(None)
        bitmap, vectors = io.BytesIO(), io.BytesIO()
        figure.savefig(
            bitmap, format="webp", dpi=figure.dpi, pil_kwargs={"quality": 80, "method": 2}
        )
        if pdf:
            figure.savefig(vectors, format="pdf", dpi=300, metadata={"CreationDate": None})
    width, height = (round(CSS_PIXELS_PER_INCH * side) for side in inches)
    return Image(bitmap.getvalue(), vectors.getvalue() if pdf else None, width, height)

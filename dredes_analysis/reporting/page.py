"""Chapters as one HTML page that needs no other file."""

import base64
import gzip
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from typing import Any

import jinja2
import pandas as pd
lazy from plotly.offline import get_plotlyjs

from dredes_analysis.formatting.tables import column_names, format_table
from dredes_analysis.plot.looks import COLOURS, looks
from dredes_analysis.reporting.content import Chapter, Listing, Table, folders, slug
from dredes_analysis.reporting.drawing import Image, Names
from dredes_analysis.reporting.explorer import END, Choices, View
from dredes_analysis.reporting.scope import LABELS
from dredes_analysis.reporting.terms import COLUMNS, TERMS
from dredes_analysis.reporting.wording import counted

OPEN_ROWS = 40
LONG_TEXT = 44
FIRST_ALGORITHMS, FIRST_FUNCTIONS = 12, 3
# For the markers of plot/looks.py, in their order: Plotly's name, and a character for the legend.
SYMBOLS = (
    *(("circle", "●"), ("square", "■"), ("triangle-up", "▲"), ("triangle-down", "▼")),
    *(("diamond", "◆"), ("cross", "✚"), ("star-diamond", "✦"), ("triangle-left", "◄")),
    *(("triangle-right", "►"), ("pentagon", "⬟"), ("star", "★"), ("hexagon", "⬢")),
)


def render(title: str, chapters: Sequence[Chapter], images: Mapping[str, Image]) -> str:
    """`images` holds each chart's image under `folder/name`."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("dredes_analysis.reporting"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(slug=slug, base64=_base64, laid_out=_laid_out, counted=counted)
    environment.tests["table"] = lambda block: isinstance(block, Table)
    environment.tests["listing"] = lambda block: isinstance(block, Listing)
    with Names.of(chapters).palette():
        contests = [
            _explorable(chapter.choices, chapter.views)
            for chapter in chapters
            if chapter.choices and chapter.views
        ]
    return environment.get_template("page.html").render(
        title=title,
        chapters=list(folders(chapters)),
        images=images,
        contests=contests,
        library=_chart_library,
        terms=TERMS,
        version=version("dredes"),
        open_rows=OPEN_ROWS,
    )


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()


def _packed(text: str) -> str:
    # Higher levels take several times as long to save a tenth. No time stamp, so pages repeat.
    return _base64(gzip.compress(text.encode(), compresslevel=3, mtime=0))


def _chart_library() -> str:
    return _packed(get_plotlyjs())


def _laid_out(frame: pd.DataFrame) -> dict[str, Any]:
    """Each column's name and CSS classes, the meanings of the technical ones, and all the rows."""
    if any(name is not None for name in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    names = column_names(frame)
    # The labels, which stay in view, reach as far as the last that leads the table.
    labels = 1 + max((place for place, name in enumerate(names[:3]) if name in LABELS), default=0)

    def classes(place: int, column: pd.Series) -> str:
        numeric = column.dtype.kind in "iuf"
        long = not numeric and place >= labels and column.astype(str).str.len().max() > LONG_TEXT
        kinds = {"n": numeric, "label": place < labels, "long": long}
        return " ".join(kind for kind, applies in kinds.items() if applies)

    return {
        "columns": [(name, classes(at, frame.iloc[:, at])) for at, name in enumerate(names)],
        "meanings": {name: COLUMNS[name] for name in names if name in COLUMNS},
        "csv": _packed(format_table(frame, "csv")),
    }


def _explorable(choices: Choices, views: Sequence[View]) -> dict[str, Any]:
    first = set(choices.algorithms[:FIRST_ALGORITHMS])
    return {
        "title": choices.title,
        "algorithms": [
            {
                "name": name,
                "colour": COLOURS[look.colour],
                "symbol": SYMBOLS[look.marker][0],
                "sign": SYMBOLS[look.marker][1],
                "hollow": look.hollow,
                "chosen": name in first,
            }
            for name, look in [
                *looks(first).items(),
                *looks(set(choices.algorithms) - first).items(),
            ]
        ],
        "functions": [
            {"id": key, "name": name, "raw": key in choices.raw, "chosen": place < FIRST_FUNCTIONS}
            for place, (key, name) in enumerate(choices.functions.items())
        ],
        "views": [
            {
                **{key: value for key, value in vars(view).items() if key != "frame"},
                "scales": [{"columns": names, "log": log} for names, log in view.scales.items()],
                "end": END,
                "csv": _packed(format_table(view.frame, "csv")),
            }
            for view in views
        ],
    }

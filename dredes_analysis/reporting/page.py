"""Chapters as one HTML page that needs no other file."""

import base64
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from typing import Any

import jinja2
import pandas as pd

from dredes_analysis.formatting.tables import column_names, format_table
from dredes_analysis.reporting.content import Chapter, Table, folders, slug
from dredes_analysis.reporting.drawing import Image

OPEN_ROWS = 40
SHOWN_ROWS = 2_000


def render(title: str, chapters: Sequence[Chapter], images: Mapping[str, Image]) -> str:
    """`images` holds each chart's image under `folder/name`."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("dredes_analysis.reporting"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(slug=slug, base64=_base64, laid_out=_laid_out)
    environment.tests["table"] = lambda block: isinstance(block, Table)
    return environment.get_template("page.html").render(
        title=title,
        chapters=list(folders(chapters)),
        images=images,
        version=version("dredes"),
        open_rows=OPEN_ROWS,
    )


def csv_bytes(frame: pd.DataFrame) -> bytes:
    # Without the byte-order mark, Excel misreads Greek letters.
    return format_table(frame, "csv").encode("utf-8-sig")


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()


def _laid_out(frame: pd.DataFrame) -> dict[str, Any]:
    """The rounded cells to show, and the exact CSV to download."""
    shown = frame.head(SHOWN_ROWS)
    if any(name is not None for name in shown.index.names):
        shown = shown.reset_index(allow_duplicates=True)
    columns = [column for _, column in shown.items()]
    return {
        "names": column_names(shown),
        "numeric": [column.dtype.kind in "iuf" for column in columns],
        "rows": list(zip(*(map(_cell, column.tolist()) for column in columns), strict=True)),
        "total": len(frame),
        "csv": csv_bytes(frame),
    }


def _cell(value: Any) -> str:
    if pd.isna(value):
        return ""
    if not isinstance(value, float):
        return str(value)
    return f"{value:.0f}" if 1e3 <= abs(value) < 1e9 else f"{value:.4g}".replace("inf", "∞")

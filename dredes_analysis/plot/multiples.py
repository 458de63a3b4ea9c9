"""Small multiples: a panel for each study, dimension and function of a table."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from dredes_analysis.common.errors import DredesError
from dredes_analysis.plot.axes import labels_of, legend_beside
from dredes_analysis.plot.looks import Look, function_label
from dredes_analysis.plot.style import new_figure, width_of

PER_DIMENSION = ("study", "dimension")
PER_FUNCTION = (*PER_DIMENSION, "function_id")

PAGE_WIDTH = 10.4
MAX_PANELS = 400
LEGEND_HANDLE = 0.56
ONE_AXES = "select one to draw on ax, or leave out ax"


def require_columns(table: Any, columns: Sequence[str], source: str) -> None:
    """Refuse anything but a table with rows and these columns."""
    if not isinstance(table, pd.DataFrame):
        raise DredesError(f"this plot draws the table of {source}, not a {type(table).__name__}")
    if missing := [column for column in columns if column not in table]:
        raise DredesError(
            f"this plot draws the table of {source}, but this one lacks {', '.join(missing)}"
        )
    if table.empty:
        raise DredesError(f"this table of {source} has no rows to draw")


class Panels:
    """The parts of a table that must not be pooled, each with its axes.

    `size` is that of one among several panels, in inches. `rows` are labels that the panels share
    down their left side, and `legend` the algorithms that one legend explains for all of them.
    """

    def __init__(
        self,
        table: pd.DataFrame,
        ax: Axes | None,
        by: Sequence[str],
        *,
        size: tuple[float, float] = (2.4, 1.85),
        rows: Sequence[str] = (),
        legend: Mapping[str, Look] | None = None,
        lines: bool = True,
    ) -> None:
        # A figure of its own names its function even if there is only one.
        keys = [
            key
            for key in by
            if key in table and (table[key].nunique() > 1 or (key == "function_id" and ax is None))
        ]
        groups = list(table.groupby(keys, dropna=False)) if keys else [((), table)]
        if len(groups) > (MAX_PANELS if ax is None else 1):
            room = f"a figure holds {MAX_PANELS}: select fewer" if ax is None else ONE_AXES
            raise DredesError(
                f"this table needs {len(groups)} panels, one for each {' and '.join(keys)}; {room}"
            )
        self.parts = [part for _, part in groups]
        self._titles = [", ".join(map(_title, keys, values)) for values, _ in groups]
        self._legend: dict[str, Artist] = {
            name: Line2D([], [], **look.line, linewidth=None if lines else 0)
            for name, look in (legend or {}).items()
        }
        self._own_figure = ax is None
        self._columns = self._legend_columns = 1
        self.axes = self._new_axes(*size, rows) if ax is None else [ax]

    def __iter__(self) -> Iterator[tuple[Axes, pd.DataFrame]]:
        return zip(self.axes, self.parts, strict=True)

    def finish(self, xlabel: str | None, ylabel: str) -> Axes:
        """Add the titles, the outer axes' labels and the legend, and return the first axes."""
        for place, (ax, title) in enumerate(zip(self.axes, labels_of(self._titles), strict=True)):
            if title:
                ax.set_title(title, pad=3)
            if xlabel and place + self._columns >= len(self.axes):
                ax.set_xlabel(xlabel)
            if place % self._columns == 0:
                ax.set_ylabel(ylabel)
        first = self.axes[0]
        if self._legend and self._own_figure:
            first.figure.legend(
                self._legend.values(),
                labels_of(self._legend),
                loc="outside upper center",
                ncols=self._legend_columns,
                columnspacing=1.2,
                handlelength=2.4,
            )
        elif self._legend:
            legend_beside(first, self._legend)
        return first

    def _new_axes(self, width: float, height: float, rows: Sequence[str]) -> list[Axes]:
        count = len(self.parts)
        lines = math.ceil(count / max(int((PAGE_WIDTH - width_of(rows)) / width), 1))
        self._columns = math.ceil(count / lines)
        # Few panels may be larger.
        zoom = {1: 2.2, 2: 1.5, 3: 1.2}.get(self._columns, 1) if width < 2.5 else 1
        total_width = self._columns * width * zoom + width_of(rows) + 0.3
        total_height = lines * height * (1 if rows else zoom**0.75) + 0.3
        if self._legend:
            self._legend_columns, legend_height = _fit_legend(labels_of(self._legend), total_width)
            total_height += legend_height
        figure = new_figure(total_width, total_height)
        grid = figure.add_gridspec(lines, self._columns)
        axes = [figure.add_subplot(grid[place]) for place in range(count)]
        for place, ax in enumerate(axes):
            ax.tick_params(labelleft=not rows or place % self._columns == 0)
        return axes


def _fit_legend(labels: Sequence[str], width: float) -> tuple[int, float]:
    """The number of columns that gives the fewest lines within the width, and their inches."""
    for lines in range(1, len(labels) + 1):
        columns = np.array_split(np.array(labels), math.ceil(len(labels) / lines))
        if sum(width_of(column) + LEGEND_HANDLE for column in columns) < width:
            break
    tallest = max(sum(0.18 + 0.14 * label.count("\n") for label in column) for column in columns)
    return len(columns), tallest + 0.1


def _title(key: str, value: Any) -> str:
    if key == "function_id":
        return function_label(value)
    return {"dimension": "{}-D", "target": "target {:g}"}.get(key, "{}").format(value)

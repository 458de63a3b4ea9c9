"""What many plots do to their axes: logarithmic scales, rows of names, legends and heatmaps."""

import math
from collections.abc import Iterable, Mapping, Sequence
from itertools import count
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import ticker
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import Normalize

from dredes_analysis.plot.columns import SERIES_LABELS
from dredes_analysis.plot.looks import function_label, in_display_order
from dredes_analysis.plot.sizes import given_width
from dredes_analysis.plot.style import (
    INK,
    LINE_CHARACTERS,
    SEQUENTIAL,
    new_figure,
    row_height,
    text,
    width_of,
)

_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
CELL_WIDTH = 0.36
PRECISION_FLOOR = 1e-8
LEGEND_HANDLE = 0.56
# Inches of a figure that a heatmap's colour bar and the label of its rows take.
BESIDE_HEATMAP = 1.0
SMALLEST_LETTERS, MOST_NUMBERS = 4.5, 750
NARROW_FIGURE, NARROW_CHARACTERS = 4.5, 18


class _LogTicks(ticker.LogLocator):
    """A few powers of ten, or round numbers where the axis spans too few of those."""

    def tick_values(self, vmin: float, vmax: float) -> Any:
        low, high = sorted((vmin, vmax))
        if high < 8 * low:
            return [t for t in ticker.MaxNLocator(3).tick_values(low, high) if t > 0]
        first, last = math.log10(low), math.log10(high)
        if last - first < 2:
            return np.outer(10.0 ** np.arange(math.floor(first), last), [1, 3]).ravel()
        step = math.ceil((last - first) / 5.6)
        return 10.0 ** np.arange(math.ceil(first / step) * step, last + 1e-9, step)


class _LogLabels(ticker.Formatter):
    """Powers of ten in plain characters, which draw many times faster than mathematical text."""

    def __call__(self, x: float, pos: int | None = None) -> str:
        return f"{x:g}"

    def format_ticks(self, values: list[float]) -> list[str]:
        powers = np.log10(values)
        if not np.allclose(powers, powers.round()):
            return super().format_ticks(values)
        return ["10" + str(round(power)).translate(_SUPERSCRIPTS) for power in powers]


def logarithmic(*axes: Axis) -> None:
    """Switch the axes that have been given positive values."""
    for axis in axes:
        if not 0 < axis.get_data_interval()[1] < math.inf:
            continue
        axis.axes.set(**{f"{axis.axis_name}scale": "log"})  # type: ignore[attr-defined]
        axis.set_major_locator(_LogTicks())
        axis.set_major_formatter(_LogLabels())
        axis.set_minor_locator(ticker.NullLocator())


def linear(*axes: Axis) -> None:
    """Few enough round ticks for a small panel."""
    for axis in axes:
        most = 4 if axis is axis.axes.xaxis else 5
        axis.set_major_locator(ticker.MaxNLocator(most, steps=[1, 2, 5, 10], min_n_ticks=3))
        formatter = ticker.ScalarFormatter()
        formatter.set_powerlimits((-3, 6))
        axis.set_major_formatter(formatter)


def show_floor(table: pd.DataFrame, columns: Sequence[str]) -> pd.DataFrame:
    """Precisions raised to the last target, since a logarithmic axis has no place for 0."""
    floor = np.where(table["measure"] == "precision", PRECISION_FLOOR, -np.inf)
    return table.assign(**{column: np.maximum(table[column], floor) for column in columns})


def measure_label(table: pd.DataFrame) -> str:
    return " / ".join(SERIES_LABELS[measure] for measure in table["measure"].unique())


def own_axes(ax: Axes | None, width: float, height: float) -> Axes:
    """The user's axes, or else those of a new figure of this size."""
    return new_figure(width, height).add_subplot() if ax is None else ax


def in_order(values: Iterable[Any], column: str | None) -> list[Any]:
    """The distinct values of a column, in the order that every figure lists them in."""
    if column == "algorithm":
        return in_display_order(values)
    return sorted(set(values)) if column == "function_id" else list(dict.fromkeys(values))


def labels_of(values: Iterable[Any], column: str | None = None, short: bool = False) -> list[str]:
    """Labels for the values of a column, f7 for a function, shortened only while they differ."""
    names = [
        function_label(value, short) if column == "function_id" else str(value) for value in values
    ]
    narrow = (given_width() or math.inf) < NARROW_FIGURE
    for width in count(NARROW_CHARACTERS if narrow else LINE_CHARACTERS, 4):
        labels = [text(name, width) for name in names]
        if len(set(labels)) == len(set(names)) or width > max(map(len, names)):
            break
    return labels


def name_rows(ax: Axes, labels: Sequence[str]) -> None:
    """Put row 0 at the top and label each row."""
    ax.set_yticks(range(len(labels)), labels)
    ax.set_ylim(len(labels) - 0.5, -0.5)
    ax.yaxis.grid(False)


def strip(labels: Sequence[str]) -> tuple[float, float]:
    """Inches for one of several panels with these rows."""
    return 2.1, 0.5 + max(0.9 * row_height(labels) * len(labels), 0.6)


def name_columns(ax: Axes, labels: Sequence[str], cell: float = CELL_WIDTH) -> None:
    """Label each column of `cell` inches, upright unless the labels are too wide for that."""
    upright = not _too_wide(labels, cell)
    lines = 1 + any("\n" in label for label in labels)
    size = 8 if upright else min(8, 66 * cell / lines)
    step = math.ceil(SMALLEST_LETTERS / size)
    ax.set_xticks(
        range(0, len(labels), step),
        labels[::step],
        rotation=0 if upright else 90,
        size=min(8, size * step),
    )
    ax.set_xlim(-0.5, len(labels) - 0.5)
    ax.xaxis.grid(False)


def height_below(labels: Sequence[str]) -> float:
    """Inches that `name_columns` takes."""
    return width_of(labels) if _too_wide(labels) else 0.15


def _too_wide(labels: Sequence[str], cell: float = CELL_WIDTH) -> bool:
    return width_of(labels) > cell - 0.05


def legend(ax: Axes, entries: Mapping[str, Artist], own_figure: bool) -> None:
    """Above a figure of our own, which grows to hold it, or else beside the user's axes."""
    labels = labels_of(entries)
    if not own_figure:
        place: dict[str, Any] = {
            "loc": "upper left",
            "bbox_to_anchor": (1.01, 1),
            "borderaxespad": 0,
        }
        ax.legend(entries.values(), labels, ncols=math.ceil(len(entries) / 16), **place)
        return
    figure: Any = ax.figure
    columns, height = _fit_legend(labels, figure.get_figwidth())
    figure.set_figheight(figure.get_figheight() + height)
    spacing = {"columnspacing": 1.2, "handlelength": 2.4}
    figure.legend(entries.values(), labels, loc="outside upper center", ncols=columns, **spacing)


def _fit_legend(labels: Sequence[str], width: float) -> tuple[int, float]:
    """The number of columns that gives the fewest lines within the width, and their inches."""
    for lines in range(1, len(labels) + 1):
        columns = np.array_split(np.array(labels), math.ceil(len(labels) / lines))
        if sum(width_of(column) + LEGEND_HANDLE for column in columns) < width:
            break
    tallest = max(sum(0.18 + 0.14 * label.count("\n") for label in column) for column in columns)
    return len(columns), tallest + 0.1


def heatmap(
    ax: Axes,
    values: np.ndarray,
    rows: Sequence[str],
    columns: Sequence[str],
    scale: Normalize,
    digits: int,
    numbers: np.ndarray | None = None,
) -> Any:
    """Cells shaded by their value. It, or else `numbers`, is written in them if there is room."""
    mesh = ax.pcolormesh(
        np.arange(len(columns) + 1) - 0.5,
        np.arange(len(rows) + 1) - 0.5,
        values,
        cmap=SEQUENTIAL,
        norm=scale,
        edgecolors="white",
        linewidth=0.5,
    )
    name_rows(ax, rows)
    cell = CELL_WIDTH
    if (room := given_width()) and (grid := ax.get_gridspec()):
        cell = (room - width_of(rows) - BESIDE_HEATMAP) / grid.ncols / len(columns)
    name_columns(ax, columns, cell)
    ax.spines[:].set_visible(False)
    texts = {
        (row, column): f"{number:.{digits}f}" if numbers is None else f"{number:g}"
        for (row, column), number in np.ndenumerate(values if numbers is None else numbers)
        if np.isfinite(number)
    }
    # A digit is 0.64 of the font's size wide, and an inch has 72 points.
    size = min(6.5, 72 * cell / (0.64 * max(map(len, texts.values()), default=1)))
    if size >= SMALLEST_LETTERS and len(texts) <= MOST_NUMBERS:
        dark = np.ma.filled(scale(values) > 0.4, False)
        for (row, column), number in texts.items():
            ax.text(
                column,
                row,
                number,
                color="white" if dark[row, column] else INK,
                ha="center",
                va="center",
                size=size,
                in_layout=False,
            )
    return mesh


def heatmap_size(rows: Sequence[str], columns: Sequence[str]) -> tuple[float, float]:
    """Inches for the cells alone, with room for the colour bar's label beside few of them."""
    height = max(row_height(rows), 0.24) * len(rows)
    return max(CELL_WIDTH * len(columns), 1.8), max(height, 1.6)


def square(labels: Sequence[str]) -> tuple[float, float]:
    """Inches for a figure of one heatmap with these labels on both sides."""
    width, height = heatmap_size(labels, labels)
    return width + width_of(labels) + 1.3, height + height_below(labels) + 0.6


def colour_bar(axes: Sequence[Axes], shaded: Any, label: str, whole: bool = False) -> None:
    figure = axes[0].figure
    height = figure.bbox.height / figure.dpi
    length = min(height, 3.5)
    bar = figure.colorbar(
        shaded, ax=axes, label=label, pad=0.02, shrink=length / height, aspect=7 * length
    )
    bar.outline.set_visible(False)  # type: ignore[operator]
    bar.ax.tick_params(length=0)
    bar.locator = ticker.MaxNLocator(5, integer=whole, steps=[1, 2, 5, 10])

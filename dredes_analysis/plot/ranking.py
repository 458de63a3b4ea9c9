"""Which algorithm beats which: pairwise tests and the critical-difference diagram."""

import math

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.ticker import MaxNLocator

from dredes_analysis.plot.axes import (
    colour_bar,
    heatmap,
    heatmap_size,
    height_below,
    labels_of,
    name_rows,
)
from dredes_analysis.plot.looks import in_display_order, looks
from dredes_analysis.plot.multiples import PER_CONTEST, PER_DIMENSION, Panels, drawable
from dredes_analysis.plot.style import INK, row_height, text, theme, width_of

SIDES = ("algorithm", "other_algorithm")


@theme()
def pairwise_tests(table: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """On how many functions the row's algorithm is significantly better than the column's.

    The cell of a pair that was never tested is blank.

    >>> da.plot.pairwise_tests(da.compare(archive, pairs="all"))
    """
    table = drawable(table, ["algorithm", "other_algorithm", "outcome"], "compare")
    names = in_display_order([*table["algorithm"], *table["other_algorithm"]])
    places, labels = {name: place for place, name in enumerate(names)}, labels_of(names)
    width, height = heatmap_size(labels, labels)
    size = (width + 1.1, height + height_below(labels) + 0.3)
    panels = Panels(table, ax, PER_DIMENSION, size=size, rows=labels)
    scale = Normalize(0, table["function_id"].nunique())
    for each, part in panels:
        pairs = tuple(part[side].map(places).to_numpy() for side in SIDES)
        wins = np.full((len(names), len(names)), np.nan)
        wins[pairs] = wins.T[pairs] = 0
        np.add.at(wins, pairs, part["outcome"] == "better")
        np.add.at(wins.T, pairs, part["outcome"] == "worse")
        mesh = heatmap(each, wins, labels, labels, scale, 0)
    colour_bar(panels.axes, mesh, "Functions", whole=True)
    return panels.finish("Loser", "Winner")


@theme()
def critical_difference(table: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """Mean ranks with their intervals, best first.

    A bar joins algorithms whose ranks lie within the critical difference of each other.

    >>> da.plot.critical_difference(da.rank(archive))
    """
    table = drawable(table, ["algorithm", "mean_rank", "critical_difference"], "rank")
    absent = table["algorithm"][table["mean_rank"].isna()].unique()
    table = drawable(table[table["mean_rank"].notna()], [], "rank")
    known = looks(table["algorithm"])
    labels = labels_of(known)
    size = (4.6 + width_of(labels), 0.85 + 1.15 * row_height(labels) * max(len(labels), 3))
    panels = Panels(table, ax, PER_CONTEST, size=size, tall=True)
    for each, part in panels:
        ranked = part.sort_values("mean_rank", kind="stable")
        for row, entry in enumerate(ranked.to_dict("records")):
            line = known[entry["algorithm"]].dot
            each.hlines(row, entry["low"], entry["high"], color=line["color"], alpha=0.55)
            each.plot(entry["mean_rank"], row, **line, markersize=6)
        count = max(len(ranked), math.ceil(ranked["mean_rank"].max()))
        difference = ranked["critical_difference"].iloc[0]
        groups = tied_groups(ranked["mean_rank"].to_numpy(), difference)
        step = 0.025 * count
        for place, (first, last) in enumerate(groups, start=2):
            each.vlines(count + place * step, first - 0.2, last + 0.2, color=INK, linewidth=2.2)
        each.set_xlim(1 - 2 * step, count + (len(groups) + 2) * step)
        ticks = MaxNLocator(10, integer=True).tick_values(1, count)
        each.set_xticks([1, *(tick for tick in ticks if 1 < tick <= count)])
        name_rows(each, labels_of(ranked["algorithm"]))
        each.set_xlabel(f"Mean rank (1 is best)\nCritical difference {difference:.2f}")
    if len(absent) and ax is None:
        panels.axes[0].figure.supxlabel(text(f"Not ranked: {', '.join(absent)}", 48), size=8)
    return panels.finish(None, "")


def tied_groups(ranks: np.ndarray, difference: float) -> list[tuple[int, int]]:
    """The first and last place of each longest stretch of sorted ranks within `difference`."""
    ends = np.searchsorted(ranks, ranks + difference, side="right") - 1
    return [
        (first, int(last))
        for first, last in enumerate(ends)
        if last > first and (first == 0 or last > ends[first - 1])
    ]

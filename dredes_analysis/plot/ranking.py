"""Which algorithm beats which: pairwise tests and the critical-difference diagram."""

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
from dredes_analysis.plot.multiples import Panels, require_columns
from dredes_analysis.plot.style import INK, row_height, theme, width_of

PER_SUITE = ("suite", "dimension")


@theme()
def pairwise_tests(table: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """On how many functions the row's algorithm is significantly better than the column's.

    >>> da.plot.pairwise_tests(da.compare(archive))
    """
    require_columns(table, ["algorithm", "other_algorithm", "outcome"], "compare")
    several = pd.concat([table["study"], table["other_study"]]).nunique() > 1
    named = table.assign(
        first=_names(table["algorithm"], table["study"], several),
        second=_names(table["other_algorithm"], table["other_study"], several),
    )
    names = in_display_order([*named["first"], *named["second"]])
    places, labels = {name: place for place, name in enumerate(names)}, labels_of(names)
    width, height = heatmap_size(labels, labels)
    size = (width + 1.1, height + height_below(labels) + 0.3)
    panels = Panels(named, ax, PER_SUITE, size=size, rows=labels)
    scale = Normalize(0, table["function_id"].nunique())
    for each, part in panels:
        pairs = part["first"].map(places).to_numpy(), part["second"].map(places).to_numpy()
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
    require_columns(table, ["algorithm", "mean_rank", "critical_difference"], "rank")
    known = looks(table["algorithm"])
    named = table.assign(
        name=_names(table["algorithm"], table["study"], table["study"].nunique() > 1)
    )
    labels = labels_of(set(named["name"]))
    size = (4.6 + width_of(labels), 0.7 + 1.15 * row_height(labels) * max(len(labels), 3))
    panels = Panels(named, ax, PER_SUITE, size=size)
    for each, part in panels:
        ranked = part.sort_values("mean_rank", kind="stable")
        for row, entry in enumerate(ranked.to_dict("records")):
            line = known[entry["algorithm"]].line
            each.hlines(row, entry["low"], entry["high"], color=line["color"], alpha=0.55)
            each.plot(entry["mean_rank"], row, **line, markersize=6)
        count, difference = len(ranked), ranked["critical_difference"].iloc[0]
        groups = tied_groups(ranked["mean_rank"].to_numpy(), difference)
        step = 0.025 * count
        for place, (first, last) in enumerate(groups, start=2):
            each.vlines(count + place * step, first - 0.2, last + 0.2, color=INK, linewidth=2.2)
        each.set_xlim(1 - 2 * step, count + (len(groups) + 2) * step)
        ticks = MaxNLocator(10, integer=True).tick_values(1, count)
        each.set_xticks([1, *(tick for tick in ticks if 1 < tick <= count)])
        name_rows(each, labels_of(ranked["name"]))
        each.set_xlabel(f"Mean rank (1 is best); critical difference {difference:.2f}")
    return panels.finish(None, "")


def tied_groups(ranks: np.ndarray, difference: float) -> list[tuple[int, int]]:
    """The first and last place of each longest stretch of sorted ranks within `difference`."""
    ends = np.searchsorted(ranks, ranks + difference, side="right") - 1
    return [
        (first, int(last))
        for first, last in enumerate(ends)
        if last > first and (first == 0 or last > ends[first - 1])
    ]


def _names(algorithms: pd.Series, studies: pd.Series, several_studies: bool) -> pd.Series:
    return algorithms + " (" + studies + ")" if several_studies else algorithms

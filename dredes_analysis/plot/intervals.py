"""Plots with a row for each algorithm: a marker, and a line for its spread."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from dredes_analysis.plot.axes import labels_of, logarithmic, measure_label, name_rows, show_floor
from dredes_analysis.plot.looks import looks
from dredes_analysis.plot.multiples import PER_FUNCTION, Panels, require_columns
from dredes_analysis.plot.style import FAINT, row_height, theme

SPREAD_WIDTHS = (2.6, 0.7)


@theme()
def final_values(table: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """The median final value, with a thick line between the quartiles and a thin one for the range.

    >>> da.plot.final_values(da.final_values(archive))
    """
    columns = ["median", "q25", "q75", "minimum", "maximum"]
    require_columns(table, ["algorithm", "measure", *columns], "final_values")
    panels = _intervals(show_floor(table, columns), ax, columns)
    for each, part in panels:
        if (part["measure"] == "precision").all() and np.isfinite(part["minimum"]).any():
            logarithmic(each.xaxis)
    return panels.finish(f"Final {measure_label(table).lower()}", "")


@theme()
def cpu_time(table: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """CPU time a generation: the mean over the runs, and one standard deviation either side.

    >>> da.plot.cpu_time(da.cpu_time_table(archive))
    """
    require_columns(table, ["algorithm", "seconds_per_generation", "std"], "cpu_time_table")
    mean, spread = 1e6 * table["seconds_per_generation"], 1e6 * table["std"]
    shown = table.assign(mean=mean, low=mean - spread, high=mean + spread)
    panels = _intervals(shown, ax, ["mean", "low", "high"])
    for each, part in panels:
        if part["mean"].max() > 20 * part["mean"].min() > 0:
            logarithmic(each.xaxis)
        else:
            each.set_xlim(left=0)
    return panels.finish("CPU µs a generation", "")


@theme()
def improvement(table: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """The improvement of each pair, with its bootstrap interval, in the look of the "after" one.

    >>> da.plot.improvement(da.improvement_table(archive))
    """
    columns = ["improvement", "low", "high"]
    require_columns(table, ["after_algorithm", *columns], "improvement_table")
    panels = _intervals(table.assign(algorithm=table["after_algorithm"]), ax, columns)
    for each in panels.axes:
        each.axvline(0, color=FAINT, linewidth=0.9, zorder=1)
    return panels.finish("Improvement (%)", "")


def _intervals(table: pd.DataFrame, ax: Axes | None, columns: Sequence[str]) -> Panels:
    """`columns` are the marker's place, then the two ends of each line through it."""
    known = looks(table["algorithm"])
    labels = labels_of(known)
    places = {name: place for place, name in enumerate(known)}
    height = 0.55 + max(0.8 * row_height(labels) * len(labels), 0.6)
    panels = Panels(table, ax, PER_FUNCTION, size=(2.1, height), rows=labels)
    for each, part in panels:
        rows = [places[name] for name in part["algorithm"]]
        lines = [known[name].line for name in part["algorithm"]]
        values = part[list(columns)].to_numpy(float, na_value=np.nan)
        centres, *ends = np.where(np.isfinite(values), values, np.nan).T
        colours = [line["color"] for line in lines]
        for low, high, width in zip(ends[::2], ends[1::2], SPREAD_WIDTHS, strict=False):
            each.hlines(rows, low, high, colors=colours, linewidth=width, alpha=0.55)
        for row, centre, line in zip(rows, centres, lines, strict=True):
            each.plot(centre, row, **line, markersize=5)
        each.xaxis.set_major_locator(MaxNLocator(3, steps=[1, 2, 5, 10]))
        each.ticklabel_format(axis="x", scilimits=(-3, 5), useOffset=False)
        name_rows(each, labels)
    return panels

"""Plots with a row for each algorithm or function: a marker, and a line for its spread."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from dredes_analysis.plot.axes import (
    in_order,
    labels_of,
    linear,
    logarithmic,
    measure_label,
    name_rows,
    show_floor,
    strip,
)
from dredes_analysis.plot.looks import looks
from dredes_analysis.plot.multiples import PER_DIMENSION, PER_FUNCTION, Panels, drawable
from dredes_analysis.plot.style import FAINT, theme

SPREAD_WIDTHS = (2.6, 0.7)


@theme()
def final_values(table: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """The median final value, with a thick line between the quartiles and a thin one for the range.

    >>> da.plot.final_values(da.final_values(archive))
    """
    columns = ["median", "q25", "q75", "minimum", "maximum"]
    table = drawable(table, ["algorithm", "measure", *columns], "final_values")
    panels = _intervals(show_floor(table, columns), ax, columns)
    for each, part in panels:
        if (part["measure"] == "precision").all():
            logarithmic(each.xaxis)
    return panels.finish(f"Final {measure_label(table).lower()}", "")


@theme()
def cpu_time(table: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """CPU time a generation: the mean over the runs, and one standard deviation either side.

    >>> da.plot.cpu_time(da.cpu_time_table(archive))
    """
    table = drawable(table, ["algorithm", "seconds_per_generation", "std"], "cpu_time_table")
    mean, spread = 1e6 * table["seconds_per_generation"], 1e6 * table["std"]
    shown = table.assign(mean=mean, low=mean - spread, high=mean + spread)
    panels = _intervals(shown, ax, ["mean", "low", "high"])
    for each, part in panels:
        if part["mean"].max() > 20 * part["mean"].min() > 0:
            logarithmic(each.xaxis)
        else:
            each.set_xlim(0, 1.06 * each.get_xlim()[1])
    return panels.finish("CPU µs a generation", "")


@theme()
def improvement(table: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """The improvement on each function, with its bootstrap interval, in a panel for each pair.

    >>> da.plot.improvement(da.improvement_table(archive))
    """
    columns = ["improvement", "low", "high"]
    table = drawable(table, ["after_algorithm", *columns], "improvement_table")
    pairs = table["algorithm"] + " → " + table["after_algorithm"]
    shown = table.assign(algorithm=table["after_algorithm"], pair=pairs)
    panels = _intervals(shown, ax, columns, "function_id", [*PER_DIMENSION, "pair"])
    for each in panels.axes:
        each.axvline(0, color=FAINT, linewidth=0.9, zorder=1)
    return panels.finish("Improvement (%)", "")


def _intervals(
    table: pd.DataFrame,
    ax: Axes | None,
    columns: Sequence[str],
    key: str = "algorithm",
    by: Sequence[str] = PER_FUNCTION,
) -> Panels:
    """A row for each `key`. `columns` are its marker's place, then the two ends of each line."""
    known = looks(table["algorithm"])
    members = in_order(table[key], key)
    labels = labels_of(members, key)
    panels = Panels(table, ax, by, size=strip(labels), rows=labels)
    for each, part in panels:
        rows = pd.Index(members).get_indexer(part[key])
        lines = [known[name].dot for name in part["algorithm"]]
        values = part[list(columns)].to_numpy(float, na_value=np.nan)
        centres, *ends = np.where(np.isfinite(values), values, np.nan).T
        colours = [line["color"] for line in lines]
        for low, high, width in zip(ends[::2], ends[1::2], SPREAD_WIDTHS, strict=False):
            each.hlines(rows, low, high, colors=colours, linewidth=width, alpha=0.55)
        for row, centre, line in zip(rows, centres, lines, strict=True):
            each.plot(centre, row, **line, markersize=5)
        linear(each.xaxis)
        name_rows(each, labels)
    return panels

"""Tables drawn as shaded cells."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import Normalize, PowerNorm
from matplotlib.ticker import MaxNLocator

from dredes_analysis.plot.axes import (
    colour_bar,
    heatmap,
    heatmap_size,
    height_below,
    labels_of,
    logarithmic,
    name_rows,
    strip,
)
from dredes_analysis.plot.looks import in_display_order
from dredes_analysis.plot.multiples import PER_DIMENSION, PER_FUNCTION, Panels, require_columns
from dredes_analysis.plot.style import SEQUENTIAL, theme


@theme()
def targets_hit(table: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """The targets that a run hit on average, for each algorithm and function.

    >>> da.plot.targets_hit(da.targets_hit(archive))
    """
    require_columns(table, ["algorithm", "function_id", "targets_hit"], "targets_hit")
    scale = Normalize(0, max(table["targets_hit"].max(), 1))
    return _by_function(table, ax, "targets_hit", scale, 0, "Mean targets hit")


@theme()
def aocc(table: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """The area over the convergence curve, for each algorithm and function. Darker is better.

    >>> da.plot.aocc(da.aocc(archive))
    """
    require_columns(table, ["algorithm", "function_id", "aocc"], "aocc")
    return _by_function(table, ax, "aocc", Normalize(0, 1), 2, "AOCC")


@theme()
def attainment(table: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """The share of runs that reach each target within each budget, a panel for each algorithm.

    >>> da.plot.attainment(da.attainment(archive))
    """
    require_columns(table, ["algorithm", "target", "budget", "share"], "attainment")
    order = pd.CategoricalDtype(in_display_order(table["algorithm"]))
    panels = Panels(table.astype({"algorithm": order}), ax, [*PER_FUNCTION, "algorithm"])
    for each, part in panels:
        shares = part.pivot_table("share", "target", "budget")
        budgets, targets = shares.columns.to_numpy(float), shares.index.to_numpy(float)
        mesh = each.pcolormesh(
            _edges(budgets),
            _edges(targets),
            shares.to_numpy(),
            cmap=SEQUENTIAL,
            norm=Normalize(0, 1),
            rasterized=True,
        )
        each.grid(False)
        logarithmic(each.xaxis, *([each.yaxis] if targets[0] > 0 else []))
    colour_bar(panels.axes, mesh, "Share of runs")
    return panels.finish("Evaluations", "Target")


@theme()
def dimension_frequency(table: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """The percentage of each algorithm's generations at each sampled dimension.

    >>> da.plot.dimension_frequency(da.dimension_frequency(archive))
    """
    require_columns(table, ["algorithm", "sampled_dimension", "percent"], "dimension_frequency")
    algorithms = in_display_order(table["algorithm"])
    labels = labels_of(algorithms)
    panels = Panels(table, ax, PER_FUNCTION, size=strip(labels), rows=labels)
    # The square root keeps rare dimensions visible beside one that takes nearly all generations.
    scale = PowerNorm(0.5, 0, 100)
    for each, part in panels:
        dimensions = np.arange(1, part["dimension"].max() + 1)
        percent = part.pivot_table("percent", "algorithm", "sampled_dimension")
        mesh = each.pcolormesh(
            np.arange(len(dimensions) + 1) + 0.5,
            np.arange(len(algorithms) + 1) - 0.5,
            percent.reindex(index=algorithms, columns=dimensions).to_numpy(float),
            cmap=SEQUENTIAL,
            norm=scale,
        )
        each.grid(False)
        each.xaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))
        name_rows(each, labels)
    colour_bar(panels.axes, mesh, "% of generations")
    return panels.finish("Sampled dimension", "")


def _by_function(
    table: pd.DataFrame, ax: Axes | None, value: str, scale: Normalize, digits: int, label: str
) -> Axes:
    algorithms, functions = in_display_order(table["algorithm"]), sorted(set(table["function_id"]))
    rows, columns = labels_of(algorithms), labels_of(functions, "function_id")
    width, height = heatmap_size(rows, columns)
    size = (width + 0.8, height + height_below(columns) + 0.3)
    panels = Panels(table, ax, PER_DIMENSION, size=size, rows=rows)
    for each, part in panels:
        cells = part.pivot_table(value, "algorithm", "function_id")
        cells = cells.reindex(index=algorithms, columns=functions)
        mesh = heatmap(each, cells.to_numpy(float, na_value=np.nan), rows, columns, scale, digits)
    colour_bar(panels.axes, mesh, label)
    return panels.finish("Function", "")


def _edges(starts: np.ndarray) -> np.ndarray:
    """A cell runs from its own value to the next, since what is attained there stays attained."""
    return np.append(starts, starts[-1] + (0.25 * abs(starts[-1]) or 1))

"""Tables drawn as shaded cells."""

from collections.abc import Sequence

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
from dredes_analysis.plot.multiples import PER_CONTEST, PER_FUNCTION, Panels, drawable
from dredes_analysis.plot.style import SEQUENTIAL, theme


@theme()
def targets_hit(table: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """The targets that a run hit on average, for each algorithm and function.

    >>> da.plot.targets_hit(da.targets_hit(archive))
    """
    table = drawable(table, ["algorithm", "function_id", "targets_hit"], "targets_hit")
    scale = Normalize(0, max(table["targets_hit"].max(), 1))
    return by_function(table, ax, "targets_hit", scale, 0, "Mean targets hit")


@theme()
def aocc(table: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """The area over the convergence curve, for each algorithm and function. Darker is better.

    >>> da.plot.aocc(da.aocc(archive))
    """
    table = drawable(table, ["algorithm", "function_id", "aocc"], "aocc")
    return by_function(table, ax, "aocc", Normalize(0, 1), 2, "AOCC")


@theme()
def function_ranks(table: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """Each algorithm's rank on each function. The darker, the more of its rivals' runs it beats.

    >>> da.plot.function_ranks(da.tables.function_ranks(archive))
    """
    table = drawable(table, ["algorithm", "function_id", "rank", "score"], "function_ranks")
    return by_function(
        table, ax, "score", Normalize(0, 1), 0, "Chance to beat a rival", written="rank"
    )


@theme()
def attainment(table: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """The share of runs that reach each target within each budget, a panel for each algorithm.

    >>> da.plot.attainment(da.attainment(archive))
    """
    table = drawable(table, ["algorithm", "target", "budget", "share"], "attainment")
    order = pd.CategoricalDtype(in_display_order(table["algorithm"]))
    panels = Panels(
        table.astype({"algorithm": order}), ax, [*PER_CONTEST, "function_id", "algorithm"]
    )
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
    table = drawable(table, ["algorithm", "sampled_dimension", "percent"], "dimension_frequency")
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


def by_function(
    table: pd.DataFrame,
    ax: Axes | None,
    value: str,
    scale: Normalize,
    digits: int,
    label: str,
    key: str = "algorithm",
    order: Sequence[str] = (),
    written: str | None = None,
) -> Axes:
    """A column for each function and a row for each `key`, shaded by the mean of `value`."""
    members = list(order) or in_display_order(table[key])
    functions = sorted(set(table["function_id"]))
    rows, columns = labels_of(members), labels_of(functions, "function_id", short=True)
    width, height = heatmap_size(rows, columns)
    size = (width + 0.8, height + height_below(columns) + 0.3)
    panels = Panels(table, ax, PER_CONTEST, size=size, rows=rows)

    def cells(part: pd.DataFrame, column: str) -> np.ndarray:
        means = part.pivot_table(column, key, "function_id")
        return means.reindex(index=members, columns=functions).to_numpy(float, na_value=np.nan)

    for each, part in panels:
        numbers = cells(part, written) if written else None
        mesh = heatmap(each, cells(part, value), rows, columns, scale, digits, numbers)
    colour_bar(panels.axes, mesh, label)
    return panels.finish("Function", "")


def _edges(starts: np.ndarray) -> np.ndarray:
    """A cell runs from its own value to the next, since what is attained there stays attained."""
    return np.append(starts, starts[-1] + (0.25 * abs(starts[-1]) or 1))

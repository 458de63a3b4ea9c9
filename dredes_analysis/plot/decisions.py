"""What to do next: which algorithm to go on with, and which parameters and variables matter."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.ticker import MaxNLocator

from dredes_analysis.plot.axes import labels_of, legend, linear, name_rows, own_axes
from dredes_analysis.plot.heatmaps import by_function
from dredes_analysis.plot.multiples import PER_DIMENSION, Panels, drawable
from dredes_analysis.plot.style import CONTRASTS, FAINT, INK, row_height, text, theme, width_of
lazy from dredes_analysis.models import AlgorithmSelection, ParameterImportance, VariableImportance

PER_INSTANCE = (*PER_DIMENSION, "function_id", "instance")
CHOOSERS = {
    "single_best": ("Single best", {"marker": "s", "color": CONTRASTS[1]}),
    "chosen": ("Chosen", {"marker": "o", "color": CONTRASTS[0]}),
    "virtual_best": ("Virtual best", {"marker": "|", "color": INK, "markersize": 9}),
}


@theme()
def algorithm_selection(result: AlgorithmSelection, ax: Axes | None = None) -> Axes:
    """On each function, the loss of the chosen algorithms, the single best and the virtual best.

    >>> early = da.extract_features(archive, "values", evaluations=200)
    >>> da.plot.algorithm_selection(da.select_algorithm(early, archive, budget=800))
    """
    table, own_figure = result.per_function.sort_values("function_id"), ax is None
    labels, rows = labels_of(table["function_id"], "function_id"), np.arange(len(table))
    ax = own_axes(ax, 4.2 + width_of(labels), 0.7 + row_height(labels) * max(len(labels), 3))
    losses = table[list(CHOOSERS)]
    ax.hlines(rows, losses.min(axis=1), losses.max(axis=1), color=FAINT, linewidth=0.7)
    entries = {
        name: ax.plot(table[column], rows, linestyle="none", **style)[0]
        for column, (name, style) in CHOOSERS.items()
    }
    name_rows(ax, labels)
    linear(ax.xaxis)
    ax.set_xlabel(text(f"Mean {result.measure} (lower is better)", 34))
    legend(ax, entries, own_figure)
    return ax


@theme()
def parameter_importance(result: ParameterImportance, ax: Axes | None = None) -> Axes:
    """How much each module or parameter changes the AOCC on each function, as mean |SHAP|.

    >>> da.plot.parameter_importance(da.parameter_importance(archive))
    """
    table = result.importance
    order = result.overall["parameter"].tolist()
    scale = Normalize(0, table["importance"].max() or 1)
    return by_function(table, ax, "importance", scale, 2, "Mean |SHAP|", "parameter", order)


@theme()
def variable_importance(result: VariableImportance, ax: Axes | None = None) -> Axes:
    """A bar for each variable, in a panel for each function and instance. Grey ones do not matter.

    >>> import numpy as np
    >>> with da.Recorder("tuning", "wing", algorithm="random", points=True) as recorder:
    ...     with recorder.run("lift", dimension=3) as run:
    ...         X = np.random.default_rng(0).uniform(size=(300, 3))
    ...         run.record(X[:, 0] ** 2, points=X)
    >>> da.plot.variable_importance(da.variable_importance(da.Archive("tuning")))
    """
    table = result.importance
    shown = table.assign(colour=[CONTRASTS[0] if each else FAINT for each in table["matters"]])
    return _per_variable(shown, ax, ["study", *PER_INSTANCE], "importance", "Importance")


@theme()
def kept_variables(table: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """Each variable's share in the subspace that a reducer ended with: 1 is kept, 0 is dropped.

    >>> da.plot.kept_variables(archive.select(function_id=1).query("kept_variables"))
    """
    table = drawable(table, ["algorithm", "variable", "share"], "the query kept_variables")
    shown = table.assign(colour=[CONTRASTS[0]] * len(table))
    return _per_variable(shown, ax, [*PER_INSTANCE, "algorithm"], "share", "Share in the subspace")


def _per_variable(
    table: pd.DataFrame, ax: Axes | None, by: list[str], value: str, label: str
) -> Axes:
    panels = Panels(table, ax, by)
    for each, part in panels:
        each.bar(part["variable"], part[value], color=part["colour"].tolist(), linewidth=0)
        linear(each.yaxis)
        each.xaxis.set_major_locator(MaxNLocator(8, integer=True, steps=[1, 2, 5, 10]))
        each.xaxis.grid(False)
    return panels.finish("Variable, from 0", label)

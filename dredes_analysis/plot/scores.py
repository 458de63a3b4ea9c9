"""How well the models predict, beside chance. Named results are drawn side by side."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import Normalize

from dredes_analysis.errors import DredesError
from dredes_analysis.plot.axes import (
    colour_bar,
    heatmap,
    labels_of,
    legend_beside,
    name_rows,
    own_axes,
    square,
)
from dredes_analysis.plot.looks import in_display_order
from dredes_analysis.plot.style import CONTRASTS, INK, row_height, theme, width_of

if TYPE_CHECKING:
    from dredes_analysis.models.results import Classification, CrossValidation

SCORE_LABELS = {"accuracy": "Accuracy", "f1": "F1", "r2": "R²"}
CONTRAST_MARKERS = "osD^vP"


@theme()
def fold_scores(
    result: "CrossValidation | Mapping[str, CrossValidation]", ax: Axes | None = None
) -> Axes:
    """Each fold's accuracy or R² as a dot, their mean as a marker, and chance as a dashed line.

    There is a row for each model if `per=` was given, as for R² per variant, and for each
    function if functions were held out.

    >>> da.plot.fold_scores(da.regress(features, da.targets_hit(archive), per="algorithm"))
    >>> da.plot.fold_scores({"k-fold": da.classify(features), "functions": by_function})
    """
    named = _named(result)
    first = next(iter(named.values()))
    score = "accuracy" if "accuracy" in first.folds else "r2"
    if any(score not in each.folds for each in named.values()):
        raise DredesError("draw classifications and regressions in separate plots")
    layouts = {(each.per, each.cv) for each in named.values()}
    if len(layouts) == 1 and (first.per or first.cv == "logo"):
        row = first.per or "fold"
        tables = {name: each.folds.assign(row=each.folds[row]) for name, each in named.items()}
        return _dots(tables, ax, score, first.per or "function_id")
    folds = [each.folds.assign(row=name or each.target) for name, each in named.items()]
    return _dots({"": pd.concat(folds)}, ax, score, None)


@theme()
def f1_per_label(
    result: "Classification | Mapping[str, Classification]", ax: Axes | None = None
) -> Axes:
    """Each label's F1 in each fold, with the mean and chance.

    >>> da.plot.f1_per_label(da.classify(features, target="function_id"))
    """
    named = _named(result)
    tables = {name: each.labels.assign(row=each.labels["label"]) for name, each in named.items()}
    return _dots(tables, ax, "f1", next(iter(named.values())).target)


@theme()
def confusion(result: "Classification", ax: Axes | None = None) -> Axes:
    """The percentage of each label's runs that got each prediction.

    >>> da.plot.confusion(da.classify(features, cv="logo"))
    """
    members = _ordered(list(result.confusion.index), result.target)
    counts = result.confusion.loc[members, members]
    percent = 100 * counts.div(counts.sum(axis=1), axis=0).where(counts > 0)
    labels = labels_of(members, result.target)
    ax = own_axes(ax, *square(labels))
    mesh = heatmap(ax, percent.to_numpy(float), labels, labels, Normalize(0, 100), 0)
    colour_bar([ax], mesh, "% of the row's runs")
    ax.set(xlabel="Predicted", ylabel="Actual")
    return ax


def _named(result: Any) -> dict[str, Any]:
    named = dict(result) if isinstance(result, Mapping) else {"": result}
    if not named or not all(hasattr(each, "folds") for each in named.values()):
        raise DredesError("this plot draws a result of classify or regress, or a dict of them")
    return named


def _ordered(values: list[Any], column: str | None) -> list[Any]:
    if column == "algorithm":
        return in_display_order(values)
    return sorted(set(values)) if column == "function_id" else list(dict.fromkeys(values))


def _dots(
    tables: Mapping[str, pd.DataFrame], ax: Axes | None, score: str, column: str | None
) -> Axes:
    """Each table has `row`, the score and `chance`, and gets a lane in every row."""
    everything = pd.concat(tables.values())
    members = _ordered(everything["row"].tolist(), column)
    labels, lane = labels_of(members, column), 0.7 / len(tables)
    pitch = max(1.1 * row_height(labels), 0.13 * len(tables))
    legend_width = 0.6 + width_of(labels_of([*tables, "Chance"]))
    ax = own_axes(ax, 4.4 + width_of(labels) + legend_width, 0.7 + pitch * max(len(labels), 4))
    entries: dict[str, Any] = {}
    for place, (name, table) in enumerate(tables.items()):
        rows = pd.Index(members).get_indexer(table["row"]) + lane * (place + 0.5) - 0.35
        colour, marker = CONTRASTS[place % len(CONTRASTS)], CONTRAST_MARKERS[place % 6]
        # Folds often tie, so they are spread across the lane.
        spread = 0.5 * lane * (np.arange(len(table)) * 0.618 % 1 - 0.5)
        if table["row"].duplicated().any():
            ax.plot(table[score], rows + spread, ".", color=colour, alpha=0.35, markeredgewidth=0)
        means = table[[score, "chance"]].groupby(rows).mean()
        (entries[name or "Mean"],) = ax.plot(
            means[score], means.index, marker, color=colour, markersize=5.5, markeredgecolor=INK
        )
        ends = means.index - lane / 1.4, means.index + lane / 1.4
        chance = ax.vlines(means["chance"], *ends, color=INK, linewidth=0.9, linestyle=(0, (2, 1)))
    name_rows(ax, labels)
    ax.set(xlim=(min(everything[score].min(), 0) - 0.03, 1.03), xlabel=SCORE_LABELS[score])
    legend_beside(ax, {**entries, "Chance": chance})
    return ax

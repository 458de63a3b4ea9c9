"""How well the models predict, beside the baseline. Named results are drawn side by side."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import Normalize

from dredes_analysis.common.errors import DredesError
from dredes_analysis.plot.axes import (
    colour_bar,
    heatmap,
    in_order,
    labels_of,
    legend,
    name_rows,
    own_axes,
    square,
)
from dredes_analysis.plot.multiples import drawable
from dredes_analysis.plot.style import CONTRASTS, INK, row_height, theme, width_of
lazy from dredes_analysis.models.results import Classification, CrossValidation

SCORE_LABELS = {"accuracy": "Accuracy", "f1": "F1", "r2": "R²", "score": "Accuracy or R²"}
STRIPE = "#F4F4F4"
CONTRAST_MARKERS = "osD^vP"
# R² has no lower bound, and one odd fold would squeeze the others into a corner.
LOWEST_SHOWN = -1


@theme()
def fold_scores(
    result: CrossValidation | Mapping[str, CrossValidation], ax: Axes | None = None
) -> Axes:
    """Each fold's accuracy or R² as a dot, the model's as a marker, and the baseline dashed.

    There is a row for each model if `per=` was given, as for R² per variant, and for each
    function if functions were held out.

    >>> da.plot.fold_scores(da.regress(features, da.targets_hit(archive), per="algorithm"))
    >>> early = da.extract_features(archive, length=50)
    >>> da.plot.fold_scores({"L = 50": da.classify(early), "L = 100": da.classify(features)})
    """
    named = _named(result)
    first = next(iter(named.values()))
    score = "accuracy" if "accuracy" in first.folds else "r2"
    if any(score not in each.folds for each in named.values()):
        raise DredesError("draw classifications and regressions in separate plots")
    layouts = {(each.per, each.cv) for each in named.values()}
    if len(layouts) == 1 and (first.per or first.cv == "logo"):
        lanes = {name: _by_row(each) for name, each in named.items()}
        return _dots(lanes, ax, score, first.per or "function_id")
    named = {name or each.target: each for name, each in named.items()}
    scores = {name: each.scores[[score, "baseline"]].mean() for name, each in named.items()}
    folds = pd.concat({name: each.folds for name, each in named.items()}).droplevel(1)
    return _dots({"": (pd.DataFrame(scores).T, folds)}, ax, score, None)


@theme()
def f1_per_label(
    result: Classification | Mapping[str, Classification], ax: Axes | None = None
) -> Axes:
    """Each label's F1 in each fold, with the mean and the baseline.

    >>> da.plot.f1_per_label(da.classify(features, target="function_id"))
    """
    named = _named(result)
    lanes = {name: _by_label(each) for name, each in named.items()}
    return _dots(lanes, ax, "f1", next(iter(named.values())).target)


@theme()
def paper_scores(table: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """Each feature set's accuracy or R² at each task and length, beside the published one.

    >>> few = archive.select(algorithm=["standard", "msr"], function_id=[1, 2])
    >>> da.plot.paper_scores(da.analyse_paper(few, ["dynamics"], [50], folds=2).scores)
    """
    table = drawable(
        table, ["task", "length", "feature_set", "published"], "analyse_paper().scores"
    )
    table = table[table["metric"] != "f1"]
    table = table.iloc[np.argsort(pd.factorize(table["task"])[0], kind="stable")]
    table = table.set_index(table["task"] + ", L=" + table["length"].astype(str))
    parts = dict(list(table.groupby("feature_set", sort=False)))
    published = table[~table.index.duplicated() & table["published"].notna()]
    if len(published):
        parts["published"] = published.assign(score=published["published"])
    return _dots({name: (part, part.iloc[:0]) for name, part in parts.items()}, ax, "score", None)


@theme()
def confusion(result: Classification, ax: Axes | None = None) -> Axes:
    """The percentage of each label's runs that got each prediction.

    >>> da.plot.confusion(da.classify(features, cv="logo"))
    """
    _named(result)
    members = in_order(result.confusion.index, result.target)
    counts = result.confusion.loc[members, members]
    percent = 100 * counts.div(counts.sum(axis=1), axis=0).where(counts > 0)
    labels = labels_of(members, result.target, short=True)
    ax = own_axes(ax, *square(labels))
    mesh = heatmap(ax, percent.to_numpy(float), labels, labels, Normalize(0, 100), 0)
    colour_bar([ax], mesh, "% of the row's runs")
    ax.set(xlabel="Predicted", ylabel="Actual")
    return ax


def _named(result: Any) -> dict[str, Any]:
    named = dict(result) if isinstance(result, Mapping) else {"": result}
    if not named or not all(hasattr(each, "folds") for each in named.values()):
        raise DredesError("this plot draws a result of classify or regress, or a dict of them")
    if any("output" in each.keys for each in named.values()):
        raise DredesError("this plot draws one output at a time; model each of them alone")
    return named


def _dots(
    lanes: Mapping[str, tuple[pd.DataFrame, pd.DataFrame]],
    ax: Axes | None,
    score: str,
    column: str | None,
) -> Axes:
    """A lane has a table of markers and one of folds, both indexed by the row they belong to."""
    members = in_order((row for scores, _ in lanes.values() for row in scores.index), column)
    labels, height = labels_of(members, column), 0.7 / len(lanes)
    pitch = max(1.1 * row_height(labels), 0.13 * len(lanes))
    own_figure = ax is None
    ax = own_axes(ax, 4.4 + width_of(labels), 0.7 + pitch * max(len(labels), 3))
    entries: dict[str, Any] = {}
    lowest = 0.0
    for place, (name, (scores, folds)) in enumerate(lanes.items()):
        centres = pd.Series(np.arange(len(members)) + height * (place + 0.5) - 0.35, members)
        colour = CONTRASTS[place % len(CONTRASTS)]
        marker = CONTRAST_MARKERS[place % len(CONTRAST_MARKERS)]
        marks, dots = scores[score].clip(LOWEST_SHOWN), folds[score].clip(LOWEST_SHOWN)
        baselines = scores["baseline"].clip(LOWEST_SHOWN)
        lowest = min(lowest, marks.min(), dots.min(), baselines.min())
        # Folds often tie, so they are spread across the lane.
        spread = 0.5 * height * (np.arange(len(folds)) * 0.618 % 1 - 0.5)
        rows = centres.loc[folds.index] + spread
        ax.plot(dots, rows, "o", color=colour, alpha=0.35, markersize=3, markeredgewidth=0)
        rows = centres.loc[scores.index]
        (entries[name or "Score"],) = ax.plot(
            marks, rows, marker, color=colour, markersize=5.5, markeredgecolor=INK
        )
        ends = rows - height / 2, rows + height / 2
        baseline = ax.vlines(baselines, *ends, color=INK, linewidth=0.9, linestyle=(0, (2, 1)))
    for row in range(1, len(members), 2):
        ax.axhspan(row - 0.5, row + 0.5, color=STRIPE, linewidth=0, zorder=0)
    name_rows(ax, labels)
    clipped = f"\n(lower values are drawn at {LOWEST_SHOWN})" if lowest == LOWEST_SHOWN else ""
    ax.set(xlim=(lowest - 0.03, 1.03), xlabel=SCORE_LABELS[score] + clipped)
    legend(ax, {**entries, "Baseline": baseline}, own_figure)
    return ax


def _by_row(result: CrossValidation) -> tuple[pd.DataFrame, pd.DataFrame]:
    if result.per:
        return result.scores.set_index(result.per), result.folds.set_index(result.per)
    folds = result.folds.set_index("fold")
    return folds, folds.iloc[:0]


def _by_label(result: Classification) -> tuple[pd.DataFrame, pd.DataFrame]:
    folds = result.labels.set_index("label")
    return folds.groupby("label").mean(numeric_only=True), folds

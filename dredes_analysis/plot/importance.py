"""Which features matter: SHAP values and Boruta's selection."""

import math

import pandas as pd
from matplotlib.axes import Axes

from dredes_analysis.common.checks import whole_number
from dredes_analysis.common.errors import DredesError
from dredes_analysis.plot.axes import name_rows, own_axes
from dredes_analysis.plot.sizes import given_width
from dredes_analysis.plot.style import CONTRASTS, row_height, text, theme, width_of
lazy from dredes_analysis.models.results import Explanation
lazy from dredes_analysis.selection import FeatureSelection

# tsfresh's names spell out every parameter.
FEATURE_CHARACTERS = 84
# Labels may take about half of a figure whose width is given.
CHARACTERS_PER_INCH = 9


@theme()
def shap_importance(result: Explanation, ax: Axes | None = None, *, top: int = 15) -> Axes:
    """The features with the largest mean |SHAP| value.

    >>> da.plot.shap_importance(da.explain(da.classify(features)))
    """
    return _bars(result.overall, top, ax, "Mean |SHAP|")


@theme()
def selected_features(result: FeatureSelection, ax: Axes | None = None, *, top: int = 40) -> Axes:
    """The features that Boruta selected, by their share of the importance.

    >>> da.plot.selected_features(da.select_features(features))
    """
    if result.reason:
        raise DredesError(result.reason)
    return _bars(result.selected, top, ax, "Share of importance")


def _bars(table: pd.DataFrame, top: int, ax: Axes | None, label: str) -> Axes:
    table = table.head(whole_number(top, "top", 1))
    room = min(FEATURE_CHARACTERS, CHARACTERS_PER_INCH * (given_width() or math.inf))
    labels = [text(name, int(room)) for name in table["feature"]]
    ax = own_axes(ax, 3.2 + width_of(labels), 0.7 + row_height(labels) * max(len(labels), 3))
    ax.barh(range(len(labels)), table["importance"], height=0.7, color=CONTRASTS[0])
    name_rows(ax, labels)
    ax.set_xlabel(label)
    return ax

"""What the page's explorer is given: tables of curves, and the algorithms and functions on offer.

templates/explorer.js draws them.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from dredes_analysis.plot.columns import GEOMETRIC_MEAN, MEAN, fits_logarithm

CURVE = ["algorithm", "function_id"]
END = "runs_end"
MOST_ROWS = 60_000
FEWEST_POINTS = 15
SINGLE = np.finfo(np.float32)

Scales = Mapping[tuple[str, ...], bool]


@dataclass(frozen=True)
class View:
    """A table with a curve for each algorithm and function, along the column `x`.

    `scales` maps the columns of a line and its band to whether their axis is logarithmic; a panel
    takes the first that it has values for. A `pooled` view averages the chosen functions.
    """

    name: str
    title: str
    caption: str
    frame: pd.DataFrame
    x: str
    x_label: str
    y_label: str
    scales: Scales
    pooled: bool = False
    raw_label: str | None = None


@dataclass(frozen=True)
class Choices:
    """Algorithms with the leaders first, each function's name, and those with no known optimum."""

    title: str
    algorithms: Sequence[str]
    functions: Mapping[int, str]
    raw: frozenset[int]


MEANS: Scales = {GEOMETRIC_MEAN: True, MEAN: False}


def curves(
    table: pd.DataFrame, x: str, *values: str, ends: pd.Series | None = None
) -> pd.DataFrame:
    """The columns that a view needs, at few enough points to keep the page small.

    `ends`, by algorithm and function, is where to mark the curves.
    """
    table = _on_common_ground(table)
    table = table.assign(algorithm=table["entrant"]).sort_values([*CURVE, x])
    if ends is not None:
        table = table.join(ends.rename(END), on=CURVE)
    each = table.groupby(CURVE)
    step = min(math.ceil(len(table) / MOST_ROWS), max(each.size().max() // FEWEST_POINTS, 1))
    # Counting from the end keeps each curve's last point.
    kept = table[each.cumcount(ascending=False) % step == 0]
    return kept.filter([*CURVE, x, *values, END]).reset_index(drop=True)


def _on_common_ground(table: pd.DataFrame) -> pd.DataFrame:
    """Raw values come for several sets of instances. Keep the set that most algorithms ran."""
    grounds = table.groupby(
        list(table.filter(["function_id", "measure", "instances"])), dropna=False
    )
    labels = table[["function_id"]].assign(
        rivals=grounds["entrant"].transform("nunique"), ground=grounds.ngroup()
    )
    widest = labels.drop_duplicates().sort_values("rivals", kind="stable")
    return table[labels["ground"].isin(widest.groupby("function_id")["ground"].last())]


def mean_curves(table: pd.DataFrame, x: str, ends: pd.Series, exact: bool) -> pd.DataFrame:
    """Curves with either the geometric or the plain means, as the figures choose for a function.

    Seven digits are enough to draw and halve the page, but raw values must stay `exact`: those near
    an optimum of -450 differ only in later digits.
    """
    frame = curves(table, x, *GEOMETRIC_MEAN, *MEAN, ends=ends)
    positive = {key: fits_logarithm(part) for key, part in frame.groupby("function_id")}
    logarithmic = frame["function_id"].map(positive)
    frame.loc[logarithmic, list(MEAN)] = np.nan
    frame.loc[~logarithmic, list(GEOMETRIC_MEAN)] = np.nan
    frame = frame.dropna(axis=1, how="all")
    for name in frame.filter([*GEOMETRIC_MEAN, *MEAN]):
        sizes = frame[name].abs()
        sizes = sizes[np.isfinite(sizes) & (sizes > 0)]
        if not exact and sizes.between(SINGLE.tiny, SINGLE.max).all():
            frame[name] = frame[name].astype(np.float32)
    return frame

"""Means over runs as time passes, with 95% confidence bands."""

import pandas as pd
from scipy.special import stdtrit

from dredes_analysis.common.checks import whole_number
from dredes_analysis.querying.archive import Archive
from dredes_analysis.store import SERIES
from dredes_analysis.tables.arguments import Numbers, budget_list, optional_count
from dredes_analysis.tables.requirements import available_vectors, measured, require_series
from dredes_analysis.tables.statistics import TAILS


def convergence(archive: Archive, budgets: Numbers = None) -> pd.DataFrame:
    """The best value so far against the `budget` of evaluations, as far as each entrant had it.

    `mean`, `low` and `high` suit a linear axis, and their `geometric_` twins a logarithmic one.

    >>> da.convergence(archive.select(function_id=1))
    """
    return _with_bands(measured(archive, "convergence", budgets=budget_list(budgets)))


def series_over_time(
    archive: Archive, series: str = "sigma", window: int = 1, points: int | None = None
) -> pd.DataFrame:
    """Any logged series against the `generation`, with the bands of `convergence`.

    A vector such as "v" has a curve for each `component`. A stopped run keeps its last value.
    `window` is the length of a trailing moving average. With `points`, only about so many evenly
    spaced generations of each curve are read.

    >>> da.series_over_time(archive.select(algorithm="pca"), "sampled_dimension", window=20)
    """
    window, points = whole_number(window, "window", lowest=1), optional_count(points, "points")
    # Looking a series up opens every file, so one that each of them has is just tried.
    is_declared = series in (*SERIES, "sampled_dimension")
    is_vector = not is_declared and bool(available_vectors(archive, [series]))
    if not is_declared and not is_vector:
        require_series(archive, [series], "series_over_time")
    query = "vector_over_time" if is_vector else "series_over_time"
    curves = archive.query(query, series=series, window=window, points=points)
    if curves.empty and is_declared:
        require_series(archive, [series], "series_over_time")
    return _with_bands(curves)


def _with_bands(curves: pd.DataFrame) -> pd.DataFrame:
    """Add Student's t interval for the mean, and for the mean of the logarithms."""
    runs = curves.pop("effective_runs")
    sizes = runs.unique()
    width = runs.map(pd.Series(stdtrit(sizes - 1, TAILS[1]) / sizes**0.5, index=sizes))
    place = curves.columns.get_loc("geometric_mean")
    curves.insert(place, "low", curves["mean"] - width * curves["std"])
    curves.insert(place + 1, "high", curves["mean"] + width * curves["std"])
    return curves.assign(
        geometric_low=curves.geometric_mean / curves.geometric_std**width,
        geometric_high=curves.geometric_mean * curves.geometric_std**width,
    )

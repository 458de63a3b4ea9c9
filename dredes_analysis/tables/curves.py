"""Means over runs as time passes, with 95% confidence bands."""

import pandas as pd
from scipy.special import stdtrit

from dredes_analysis.querying.archive import Archive
from dredes_analysis.tables.arguments import Numbers, budget_list, count
from dredes_analysis.tables.performance import measured
from dredes_analysis.tables.requirements import require_series
from dredes_analysis.tables.statistics import TAILS


def convergence(archive: Archive, budgets: Numbers = None) -> pd.DataFrame:
    """The best value so far against the `budget` of evaluations. A stopped run keeps its value.

    `mean`, `low` and `high` suit a linear axis, and their `geometric_` twins a logarithmic one.

    >>> convergence(archive.select(function_id=1))
    """
    return _with_bands(measured(archive, "convergence", budgets=budget_list(budgets)))


def series_over_time(archive: Archive, series: str = "sigma", window: int = 1) -> pd.DataFrame:
    """Any logged series against the `generation`, with the bands of `convergence`.

    A stopped run keeps its last value. `window` is the length of a trailing moving average.

    >>> series_over_time(archive.select(algorithm="pca"), "sampled_dimension", window=20)
    """
    window = count("window", window)
    require_series(archive, [series], "series_over_time")
    return _with_bands(archive.query("series_over_time", series=series, window=window))


def _with_bands(curves: pd.DataFrame) -> pd.DataFrame:
    """Add Student's t interval for the mean, and for the mean of the logarithms."""
    runs = curves.runs.unique()
    widths = pd.Series(stdtrit(runs - 1, TAILS[1]) / runs**0.5, index=runs)
    width = curves.runs.map(widths)
    place = curves.columns.get_loc("geometric_mean")
    curves.insert(place, "low", curves["mean"] - width * curves["std"])
    curves.insert(place + 1, "high", curves["mean"] + width * curves["std"])
    return curves.assign(
        geometric_low=curves.geometric_mean / curves.geometric_std**width,
        geometric_high=curves.geometric_mean * curves.geometric_std**width,
    )

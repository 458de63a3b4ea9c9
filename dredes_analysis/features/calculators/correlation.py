"""Features that relate a series to delayed copies of itself."""

import numpy as np

from dredes_analysis.features.calculators.block import Block, calculator, only_if, shared

# tsfresh takes a series for constant below these variances, whatever its scale.
FLAT_FOR_AUTOCORRELATION = 1e-8
FLAT_FOR_AGGREGATES = 1e-10


@shared
def _correlation(x: Block, lag: int) -> np.ndarray:
    pairs = x.length - lag
    return np.vecdot(x.centred[:, :pairs], x.centred[:, lag:]) / (pairs * x.variance)


@calculator
def autocorrelation(x: Block, lag: int) -> np.ndarray | float:
    only_if(lag >= 0)
    if lag >= x.length:
        return np.nan
    return np.where(x.variance <= FLAT_FOR_AUTOCORRELATION, np.nan, _correlation(x, lag))


@calculator
def agg_autocorrelation(x: Block, f_agg: str, maxlag: int) -> np.ndarray:
    only_if(maxlag >= 1 and f_agg in ("mean", "median", "var", "std"))
    lags = range(1, min(int(maxlag) + 1, x.length))
    correlations = np.stack([_correlation(x, lag) for lag in lags], axis=1)
    return np.where(x.variance < FLAT_FOR_AGGREGATES, 0, getattr(np, f_agg)(correlations, axis=1))


@calculator
def partial_autocorrelation(x: Block, lag: int) -> np.ndarray | float:
    """The Levinson-Durbin recursion, which fits autoregressions of growing order."""
    only_if(lag >= 0)
    if max(lag, 1) >= x.length // 2:
        return np.nan
    coefficients: list[np.ndarray] = []
    unexplained = np.ones(x.count)
    for order in range(1, lag + 1):
        predicted = sum(c * _correlation(x, order - k) for k, c in enumerate(coefficients, 1))
        last = (_correlation(x, order) - predicted) / unexplained
        mirrored = zip(coefficients, reversed(coefficients), strict=True)
        coefficients = [*(c - last * opposite for c, opposite in mirrored), last]
        unexplained *= 1 - last**2
    return coefficients[-1] if lag else 1


def _three_delays(x: Block, lag: int) -> tuple[np.ndarray, ...]:
    only_if(lag >= 0)
    terms = max(x.length - 2 * lag, 0)
    return tuple(x.values[:, start : start + terms] for start in (0, lag, 2 * lag))


@calculator
def c3(x: Block, lag: int) -> np.ndarray:
    now, next_, last = _three_delays(x, lag)
    return np.vecdot(last * next_, now) / max(now.shape[1], 1)


@calculator
def time_reversal_asymmetry_statistic(x: Block, lag: int) -> np.ndarray:
    now, next_, last = _three_delays(x, lag)
    return np.vecdot((last - now) * (last + now), next_) / max(now.shape[1], 1)


@calculator
def query_similarity_count(x: Block, query: object = None, threshold: float = 0.0) -> float:
    """tsfresh's default settings hold this calculator without a query to look for."""
    only_if(query is None)
    return np.nan

"""Features from least-squares fits: trends, autoregression and the Dickey-Fuller test."""

import math

import numpy as np
lazy from scipy.special import ndtr, stdtr

from dredes_analysis.common.compiling import kernel
from dredes_analysis.features.calculators.block import Block, calculator, only_if, shared

TREND_ATTRIBUTES = ("pvalue", "rvalue", "intercept", "slope", "stderr")
# A regressor that keeps less than this share of its norm repeats earlier ones.
NEGLIGIBLE = 4e-15

# MacKinnon's (1994) approximation of the p-value, for one series and a constant.
TAU_LOWEST, TAU_SWITCH, TAU_HIGHEST = -18.83, -1.61, 2.74
BELOW_SWITCH = (0.038269, 1.4412, 2.1659)
ABOVE_SWITCH = (-0.010368, -0.12745, 0.93202, 1.7339)


@shared
def _trend(y: Block) -> dict[str, np.ndarray]:
    time = Block(np.arange(y.length)[None])
    covariance = np.vecdot(y.centred, time.centred) / y.length
    slope = covariance / time.variance
    r = np.clip(covariance / np.sqrt(time.variance * y.variance), -1, 1)
    r[(y.variance == 0) & (covariance != 0)] = 0
    if freedom := y.length - 2:
        stderr = np.sqrt((1 - r**2) * y.variance / time.variance / freedom)
        pvalue = 2 * stdtr(freedom, -np.abs(r) * np.sqrt(freedom / ((1 - r) * (1 + r))))
    else:
        stderr, pvalue = np.zeros(y.count), y.minimum == y.maximum
    intercept = y.mean - slope * time.mean
    return dict(zip(TREND_ATTRIBUTES, (pvalue, r, intercept, slope, stderr), strict=True))


@calculator
def linear_trend(x: Block, attr: str) -> np.ndarray:
    only_if(attr in TREND_ATTRIBUTES)
    return _trend(x)[attr]


@shared
def _chunk_summaries(x: Block, chunk_len: int, f_agg: str) -> Block:
    summarise, whole = getattr(np, f_agg), x.length - x.length % chunk_len
    chunks = x.values[:, :whole].reshape(x.count, -1, chunk_len)
    rest = [summarise(x.values[:, whole:], axis=1)] if whole < x.length else []
    return Block(np.column_stack([summarise(chunks, axis=2), *rest]))


@calculator
def agg_linear_trend(x: Block, attr: str, chunk_len: int, f_agg: str) -> np.ndarray | float:
    only_if(chunk_len >= 1 and f_agg in ("max", "min", "mean", "var"))
    if chunk_len >= x.length:
        return np.nan
    return linear_trend(_chunk_summaries(x, chunk_len, f_agg), attr)


def _triangular_factor(columns: list[np.ndarray]) -> np.ndarray:
    """For each series, R of the QR decomposition of a constant and `columns`, the response last.

    Its last column holds the part of the response that each regressor explains beyond the ones
    before it, and then the residual's norm. So one decomposition answers for all nested models.
    """
    series, rows = columns[0].shape
    factor = np.zeros((series, len(columns) + 1, len(columns) + 1))
    at_once = max(2**17 // (rows * len(columns)), 1)  # to stay in the processor's cache
    for start in range(0, series, at_once):
        part = slice(start, start + at_once)
        constant = np.ones(columns[0][part].shape)
        _gram_schmidt(np.stack([constant, *(c[part] for c in columns)], axis=1), factor[part])
    return factor


@kernel(fastmath={"reassoc", "contract"})
def _gram_schmidt(designs: np.ndarray, factors: np.ndarray) -> None:
    """The modified process, which is as stable for least squares as Householder's."""
    _, columns, rows = designs.shape
    for series in range(len(designs)):
        design, factor = designs[series], factors[series]
        for j in range(columns):
            remaining = explained = 0.0
            for t in range(rows):
                remaining += design[j, t] * design[j, t]
            for i in range(j):
                explained += factor[i, j] * factor[i, j]
            if remaining <= NEGLIGIBLE * NEGLIGIBLE * explained:
                continue
            factor[j, j] = np.sqrt(remaining)
            for k in range(j + 1, columns):
                product = 0.0
                for t in range(rows):
                    product += design[j, t] * design[k, t]
                factor[j, k] = product / factor[j, j]
                multiple = product / remaining
                for t in range(rows):
                    design[k, t] -= multiple * design[j, t]


@shared
def _autoregression(x: Block, k: int) -> np.ndarray:
    delayed = [x.values[:, k - lag : x.length - lag] for lag in (*range(1, k + 1), 0)]
    factor = _triangular_factor(delayed)
    finite = np.isfinite(factor).all(axis=(1, 2))
    # As in statsmodels, a fit that is not unique takes the smallest coefficients.
    inverse = np.linalg.pinv(factor[finite, :-1, :-1], rcond=1e-15)
    coefficients = np.full((x.count, k + 1), np.nan)
    coefficients[finite] = np.vecdot(inverse, factor[finite, None, :-1, -1])
    return coefficients


@calculator
def ar_coefficient(x: Block, coeff: int, k: int) -> np.ndarray | float:
    only_if(0 <= coeff <= k and k >= 1)
    if x.length - k < k + 1:
        return np.nan
    return _autoregression(x, k)[:, coeff]


def _dickey_fuller_terms(values: np.ndarray, lags: int) -> list[np.ndarray]:
    """The level before each step, the steps 1 to `lags` before it, and the step itself."""
    steps = np.diff(values)
    delayed = [steps[:, lags - lag : steps.shape[1] - lag] for lag in (*range(1, lags + 1), 0)]
    return [values[:, lags:-1], *delayed]


def _ranks(factor: np.ndarray) -> np.ndarray:
    """The rank of the first one, two, … regressors."""
    return (factor.diagonal(axis1=1, axis2=2)[:, :-1] != 0).cumsum(axis=1)


@shared
def _lags_by_aic(x: Block) -> np.ndarray:
    """Akaike's choice among the numbers of lags up to Schwert's rule of thumb."""
    most = min(math.ceil(12 * (x.length / 100) ** 0.25), x.length // 2 - 2)
    factor = _triangular_factor(_dickey_fuller_terms(x.values, most))
    unexplained = np.square(factor[:, :0:-1, -1]).cumsum(axis=1)[:, ::-1].copy()
    aic = (x.length - 1 - most) * np.log(unexplained) + 2 * _ranks(factor)
    usable = (x.minimum < x.maximum) & np.isfinite(factor).all(axis=(1, 2))
    return np.where(usable, aic[:, 1:].argmin(axis=1), np.nan)


@shared
def _dickey_fuller_statistic(x: Block) -> np.ndarray:
    """The t-value of the level. With the level as the last regressor, R holds it."""
    lags, statistic = _lags_by_aic(x), np.full(x.count, np.nan)
    for lag in np.unique(lags[np.isfinite(lags)]).astype(int):
        level, *delayed, step = _dickey_fuller_terms(x.values[lags == lag], lag)
        factor = _triangular_factor([*delayed, level, step])
        freedom = step.shape[1] - _ranks(factor)[:, -1]
        t = factor[:, -2, -1] / factor[:, -1, -1] * np.sqrt(freedom)
        statistic[lags == lag] = np.where((factor[:, -2, -2] > 0) & np.isfinite(t), t, np.nan)
    return statistic


@calculator
def augmented_dickey_fuller(x: Block, attr: str, autolag: str = "AIC") -> np.ndarray | float:
    only_if(autolag == "AIC" and attr in ("teststat", "pvalue", "usedlag"))
    x.refuse_if_too_long("augmented_dickey_fuller")
    if x.length < 4:
        return np.nan
    if attr == "usedlag":
        return _lags_by_aic(x)
    tau = _dickey_fuller_statistic(x)
    if attr == "teststat":
        return tau
    z = np.where(tau <= TAU_SWITCH, np.polyval(BELOW_SWITCH, tau), np.polyval(ABOVE_SWITCH, tau))
    return np.select([tau < TAU_LOWEST, tau > TAU_HIGHEST], [0, 1], ndtr(z))

"""Small statistics that the sets share. Each gives NaN where it is undefined."""

import numpy as np

# Smaller ratios may be rounding, which depends on the level of the values or of the points.
SMALLEST_RATIO = 1e-9


def log_ratio(a: np.ndarray | float, b: np.ndarray | float) -> np.ndarray:
    """The decimal logarithm of a/b, kept within nine decades of 1."""
    return np.log10(np.clip(np.divide(a, b), SMALLEST_RATIO, 1 / SMALLEST_RATIO))


def mean(x: np.ndarray) -> float:
    """Of the values that are not NaN."""
    known = x[~np.isnan(x)]
    return known.sum() / np.float64(len(known))


def sd(x: np.ndarray) -> float:
    """Of the values that are not NaN."""
    return np.sqrt(mean((x - mean(x)) ** 2))


def correlation(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Pearson's, along the last axis."""
    a, b = _centred(a), _centred(b)
    return (a * b).sum(axis=-1) / np.sqrt((a * a).sum(axis=-1) * (b * b).sum(axis=-1))


def slope(x: np.ndarray, y: np.ndarray) -> float:
    x = _centred(x)
    return (x * _centred(y)).sum() / (x * x).sum()


def ranks(x: np.ndarray) -> np.ndarray:
    """From 0 to 1, with equal values sharing their mean rank. SciPy's takes five times as long."""
    ordered = np.sort(x)
    return (ordered.searchsorted(x) + ordered.searchsorted(x, "right")) / (2 * len(x))


def _centred(x: np.ndarray) -> np.ndarray:
    # Taking the first value away leaves exact zeros of a constant, which its mean may not.
    x = x - x[..., :1]
    return x - x.sum(axis=-1, keepdims=True) / np.float64(x.shape[-1])

"""Statistics of each row of an array.

Unlike a matrix product, `einsum` rounds a row the same way whatever rows are beside it.
"""

from collections.abc import Mapping

import numpy as np
from scipy.ndimage import uniform_filter1d

Arrays = Mapping[str, np.ndarray]
Features = dict[str, np.ndarray]

TREND_GENERATIONS = 17
# Keeps logarithms and quotients finite on constant series.
TINY = 1e-6


def dot(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    return np.einsum("rt,rt->r", x, y)


def rms(x: np.ndarray) -> np.ndarray:
    return np.sqrt(dot(x, x) / x.shape[1])


def detrended(x: np.ndarray) -> np.ndarray:
    return x - uniform_filter1d(x, TREND_GENERATIONS, axis=1)


def standardised(x: np.ndarray) -> np.ndarray:
    centred = x - x.mean(axis=1, keepdims=True)
    return centred / (rms(centred)[:, None] + TINY)


def skewness(x: np.ndarray) -> np.ndarray:
    standard = standardised(x)
    return dot(standard * standard, standard) / x.shape[1]


def cosine(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    return dot(x, y) / (np.sqrt(dot(x, x) * dot(y, y)) + TINY)


def mean_where(x: np.ndarray, where: np.ndarray) -> np.ndarray:
    """The mean over some generations, or 0 if there are none."""
    return np.where(where, x, 0).sum(axis=1) / where.sum(axis=1).clip(1)


def slope_where(x: np.ndarray, y: np.ndarray, where: np.ndarray) -> np.ndarray:
    """The slope of y on x over some generations, which is drawn to 0 where x hardly varies."""
    deviation = x - mean_where(x, where)[:, None]
    return mean_where(deviation * y, where) / (mean_where(deviation**2, where) + 0.01)


class Scatter:
    """The covariances of named signals whose means are 0."""

    def __init__(self, signals: Arrays) -> None:
        self.names, stacked = list(signals), np.stack(list(signals.values()), axis=1)
        products = stacked @ stacked.transpose(0, 2, 1)  # one product for each run
        self.covariances = products / stacked.shape[2] + TINY * np.eye(len(signals))

    def sd(self, name: str) -> np.ndarray:
        return np.sqrt(self._of(name)[:, 0, 0])

    def correlation(self, first: str, second: str) -> np.ndarray:
        return self._of(first, second)[:, 0, 1] / (self.sd(first) * self.sd(second))

    def residual_sd(self, name: str, *given: str) -> np.ndarray:
        """The scatter of one signal that the others do not explain."""
        return np.exp(self.log_volume(name, *given) - self.log_volume(*given))

    def log_volume(self, *names: str) -> np.ndarray:
        """The logarithm of the volume over which several signals scatter together."""
        return np.linalg.slogdet(self._of(*names)).logabsdet / 2

    def _of(self, *names: str) -> np.ndarray:
        places = [self.names.index(name) for name in names]
        return self.covariances[:, places][:, :, places]

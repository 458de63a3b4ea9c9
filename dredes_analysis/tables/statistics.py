"""Holm's correction and the bootstrap, shared by the tables that test and estimate."""

import numpy as np
from numpy.typing import ArrayLike

SIGNIFICANCE = 0.05
TAILS = (SIGNIFICANCE / 2, 1 - SIGNIFICANCE / 2)
RESAMPLES = 2000
DRAWS_AT_ONCE = 1_000_000


def holm(p_values: ArrayLike) -> np.ndarray:
    """The p-values of one family of tests, adjusted by Holm's step-down rule."""
    p_values = np.asarray(p_values, float)
    order = np.argsort(p_values)
    adjusted = np.empty_like(p_values)
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)


def resampled_means(sample: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """The mean of each bootstrap resample of the sample's rows."""
    step = max(1, DRAWS_AT_ONCE // sample.size)
    sizes = [(min(step, RESAMPLES - done), len(sample)) for done in range(0, RESAMPLES, step)]
    return np.concatenate([sample[random.integers(len(sample), size=n)].mean(1) for n in sizes])


def interval(estimates: np.ndarray) -> np.ndarray:
    """The ends of the 95% percentile interval. They are not interpolated, so may be infinite."""
    return np.quantile(estimates, TAILS, axis=0, method="nearest")

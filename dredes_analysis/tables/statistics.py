"""Holm's correction and the bootstrap, shared by the tables that test and estimate."""

import numpy as np
import pandas as pd

SIGNIFICANCE = 0.05
TAILS = (SIGNIFICANCE / 2, 1 - SIGNIFICANCE / 2)
RESAMPLES = 2000
DRAWS_AT_ONCE = 1_000_000


def holm(p_values: pd.Series, families: pd.Series, tests: pd.Series) -> pd.Series:
    """Holm's adjusted p-values, for many families at once. A missing p-value stays missing.

    `tests` is the size of each one's family, which may count tests that were not made.
    statsmodels takes one family a call and collects garbage in each, which takes far longer.
    """
    rising = p_values.dropna().sort_values(kind="stable")
    steps = rising.groupby(families).cumcount()
    adjusted = (rising * (tests[rising.index] - steps)).groupby(families).cummax()
    return adjusted.clip(upper=1).reindex(p_values.index).astype(float)


def resampled_means(sample: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """The mean of each bootstrap resample of the sample's rows."""
    step = max(1, DRAWS_AT_ONCE // sample.size)
    sizes = [(min(step, RESAMPLES - done), len(sample)) for done in range(0, RESAMPLES, step)]
    return np.concatenate([sample[random.integers(len(sample), size=n)].mean(1) for n in sizes])


def interval(estimates: np.ndarray) -> np.ndarray:
    """The ends of the 95% percentile interval. They are not interpolated, so may be infinite."""
    return np.quantile(estimates, TAILS, axis=0, method="nearest")

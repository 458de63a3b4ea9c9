"""Making feature values safe for a model, and scaling them for comparisons."""

import numpy as np
import pandas as pd

from dredes_analysis.common.errors import DredesError, did_you_mean
from dredes_analysis.features.checks import LARGEST, identity

SCALINGS = ("function", "all")


def bounded(features: pd.DataFrame) -> np.ndarray:
    """A copy of the values with anything beyond float32's range at its edge. NaN stays."""
    return np.clip(features.to_numpy(dtype=float, na_value=np.nan), -LARGEST, LARGEST)


def medians(values: np.ndarray) -> np.ndarray:
    """Each column's median over its known values, or 0 if it has none."""
    return pd.DataFrame(values, copy=False).median().fillna(0.0).to_numpy()


def filled(values: np.ndarray, replacements: np.ndarray) -> np.ndarray:
    return np.where(np.isnan(values), replacements, values)


def scaled(features: pd.DataFrame, scale: str) -> pd.DataFrame:
    """Each feature on [0, 1], within each function or over all runs."""
    if scale not in SCALINGS:
        raise DredesError(f"unknown scale {scale!r}{did_you_mean(scale, SCALINGS)}")
    values = bounded(features)
    groups = identity(features, "function_id") if scale == "function" else np.zeros(len(values))
    for group in np.unique(groups):
        rows = groups == group
        part = filled(values[rows], medians(values[rows]))
        span = np.ptp(part, axis=0)
        values[rows] = (part - part.min(axis=0)) / np.where(span > 0, span, 1.0)
    result = pd.DataFrame(values, index=features.index, columns=features.columns, copy=False)
    result.attrs = features.attrs
    return result


def refuse_scaling_per_function(subject: str) -> DredesError:
    return DredesError(
        f"scaling per function writes the function into the features, so it cannot be used for "
        f"{subject}; leave out scale="
    )

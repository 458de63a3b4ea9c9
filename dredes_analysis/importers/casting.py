"""Turning a column of text into numbers, with the place of the first that is not one."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa

from dredes_analysis.common.checks import LARGEST_COUNT
from dredes_analysis.common.errors import DredesError

# Makes the error for a row and a problem.
Fault = Callable[[int, str], DredesError]


def to_floats(texts: pa.Array, fault: Fault) -> np.ndarray:
    """NULL becomes NaN."""
    try:
        return texts.cast(pa.float64()).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        row = _first_failure(texts)
        text = texts.slice(row, 1).cast(pa.large_binary())[0].as_py().decode(errors="replace")
        raise fault(row, f"{text[:40]!r} is not a number") from None


def to_counts(values: np.ndarray, what: str, fault: Fault) -> np.ndarray:
    is_count = (values >= 0) & (values <= LARGEST_COUNT) & (values == np.floor(values))
    if not is_count.all():
        row = int(is_count.argmin())
        found = "missing" if np.isnan(values[row]) else f"{values[row]:g}"
        raise fault(row, f"{what} must be a whole number from 0 to 2^53, but is {found}")
    return values.astype(np.int64)


def _first_failure(texts: pa.Array) -> int:
    """Arrow does not say which row failed, so halve the column until one is left."""
    low, high = 0, len(texts)
    while high - low > 1:
        middle = (low + high) // 2
        try:
            texts[low:middle].cast(pa.float64())
            low = middle
        except pa.ArrowInvalid:
            high = middle
    return low

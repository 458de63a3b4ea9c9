"""Features that count a series' peaks."""

import math

import numpy as np

from dredes_analysis.common.compiling import kernel
from dredes_analysis.features.calculators.block import Block, calculator, count, only_if, shared

# The defaults of scipy.signal.find_peaks_cwt, which tsfresh calls.
LONGEST_GAP = 1
NOISE_QUANTILE = 0.1
NOISE_WINDOWS = 20


@shared
def _window_maxima(x: Block, width: int) -> np.ndarray:
    """The maximum of each window, from those of its two halves."""
    if width == 1:
        return x.values
    halves, offset = _window_maxima(x, (width + 1) // 2), width // 2
    return np.maximum(halves[:, :-offset], halves[:, offset:])


@calculator
def number_peaks(x: Block, n: int) -> np.ndarray | float:
    only_if(n >= 1)
    if x.length <= 2 * n:
        return 0
    highest, middle = _window_maxima(x, n), x.values[:, n:-n]
    return count((middle > highest[:, : -n - 1]) & (middle > highest[:, n + 1 :]))


@shared
def _ricker_transform(x: Block, width: int) -> np.ndarray:
    points = min(10 * width, x.length)
    squares = (np.arange(points) - (points - 1) / 2) ** 2
    height = 2 / (np.sqrt(3 * width) * np.pi**0.25)
    wavelet = height * (1 - squares / width**2) * np.exp(-squares / (2 * width**2))
    # One series at a time, as SciPy does it: rounding decides where a plateau has its maximum.
    return np.array([np.convolve(series, wavelet, "same") for series in x.values])


@calculator
def number_cwt_peaks(x: Block, n: int) -> np.ndarray:
    only_if(n >= 1)
    x.refuse_if_too_long("number_cwt_peaks")
    transform = np.stack([_ricker_transform(x, width) for width in range(1, n + 1)], axis=1)
    inner = transform[..., 1:-1]
    is_maximum = np.zeros(transform.shape, dtype=bool)
    is_maximum[..., 1:-1] = (inner > transform[..., :-2]) & (inner > transform[..., 2:])
    peaks = np.zeros(x.count)
    _count_clear_ridges(transform, is_maximum, math.ceil(x.length / NOISE_WINDOWS), peaks)
    return peaks


@kernel()
def _count_clear_ridges(
    transform: np.ndarray, is_maximum: np.ndarray, window: int, peaks: np.ndarray
) -> None:
    """A peak is a ridge of maxima through a quarter of the widths that ends above the noise."""
    _, widths, length = transform.shape
    ridges = np.zeros((widths * length, 3), np.int64)
    ridge_at = np.zeros(length, np.int64)
    lowest = np.zeros(window + 1)
    for row in range(len(transform)):
        for ridge in range(_trace_ridges(is_maximum[row], ridges, ridge_at)):
            level, time, points = ridges[ridge, 0], ridges[ridge, 1], ridges[ridge, 2]
            if 4 * points >= widths:
                start, stop = max(time - window // 2, 0), min(time + (window + 1) // 2, length)
                noise = _noise(transform[row, 0], start, stop, lowest)
                peaks[row] += not abs(transform[row, level, time] / noise) < 1


@kernel()
def _trace_ridges(is_maximum: np.ndarray, ridges: np.ndarray, ridge_at: np.ndarray) -> int:
    """Link maxima from the widest wavelet down. A ridge is its last level, last time and size."""
    widths, length = is_maximum.shape
    found = 0
    for level in range(widths - 1, -1, -1):
        for time in range(length):
            ridge_at[time] = -1
        for ridge in range(found):
            if ridges[ridge, 0] - level <= LONGEST_GAP + 1:
                ridge_at[ridges[ridge, 1]] = ridge
        for time in range(length):
            if is_maximum[level, time]:
                ridge = _nearest_ridge(ridge_at, time, (level + 1) // 4)
                if ridge < 0:
                    ridge, ridges[found, 2] = found, 0
                    found += 1
                ridges[ridge, 0], ridges[ridge, 1] = level, time
                ridges[ridge, 2] += 1
    return found


@kernel()
def _nearest_ridge(ridge_at: np.ndarray, time: int, reach: int) -> int:
    """Of two equally near, the older; -1 if none is within reach."""
    for distance in range(reach + 1):
        left = ridge_at[time - distance] if distance <= time else -1
        right = ridge_at[time + distance] if time + distance < len(ridge_at) else -1
        if max(left, right) >= 0:
            return min(left, right) if min(left, right) >= 0 else max(left, right)
    return -1


@kernel()
def _noise(values: np.ndarray, start: int, stop: int, lowest: np.ndarray) -> float:
    """A low quantile of values[start:stop]. Only the few lowest values are kept in order."""
    position = NOISE_QUANTILE * (stop - start - 1)
    below = int(position)
    for place in range(below + 2):
        lowest[place] = np.inf
    for time in range(start, stop):
        value = values[time]
        for place in range(below + 2):
            lowest[place], value = min(lowest[place], value), max(lowest[place], value)
    share = position - below
    return lowest[below] * (1 - share) + lowest[below + 1] * share if share else lowest[below]

"""Features of a series' values, whatever their order."""

from functools import cache

import numpy as np

from dredes_analysis.features.calculators.block import Block, calculator, count, shared


@calculator
def length(x: Block) -> float:
    return x.length


@calculator
def sum_values(x: Block) -> np.ndarray:
    return x.values.sum(axis=1)


@calculator
def mean(x: Block) -> np.ndarray:
    return x.mean


@calculator
@shared
def median(x: Block) -> np.ndarray:
    return x.sorted[:, (x.length - 1) // 2 : x.length // 2 + 1].mean(axis=1)


@calculator
def quantile(x: Block, q: float) -> np.ndarray:
    return x.quantile(q)


@calculator
def minimum(x: Block) -> np.ndarray:
    return x.minimum


@calculator
def maximum(x: Block) -> np.ndarray:
    return x.maximum


@calculator
def absolute_maximum(x: Block) -> np.ndarray:
    return np.maximum(np.abs(x.minimum), np.abs(x.maximum))


@shared
def _sorted_magnitudes(x: Block) -> np.ndarray:
    return np.sort(np.abs(x.values))


@calculator
def mean_n_absolute_max(x: Block, number_of_maxima: int) -> np.ndarray | float:
    if x.length < number_of_maxima:
        return np.nan
    return _sorted_magnitudes(x)[:, -number_of_maxima:].mean(axis=1)


@calculator
@shared
def abs_energy(x: Block) -> np.ndarray:
    return np.vecdot(x.values, x.values)


@calculator
def root_mean_square(x: Block) -> np.ndarray:
    return np.sqrt(abs_energy(x) / x.length)


@calculator
def variance(x: Block) -> np.ndarray:
    return x.variance


@calculator
def standard_deviation(x: Block) -> np.ndarray:
    return x.std


@calculator
def variation_coefficient(x: Block) -> np.ndarray:
    return x.std / x.mean


@calculator
def variance_larger_than_standard_deviation(x: Block) -> np.ndarray:
    return x.variance > x.std


@calculator
def large_standard_deviation(x: Block, r: float) -> np.ndarray:
    return x.std > r * (x.maximum - x.minimum)


@calculator
def symmetry_looking(x: Block, r: float) -> np.ndarray:
    return np.abs(x.mean - median(x)) < r * (x.maximum - x.minimum)


@shared
def _distances_from_mean(x: Block) -> np.ndarray:
    return np.abs(x.centred)


@calculator
def ratio_beyond_r_sigma(x: Block, r: float) -> np.ndarray:
    return count(_distances_from_mean(x) > r * x.std[:, None]) / x.length


@shared
def _standardised_moments(x: Block) -> tuple[np.ndarray, np.ndarray]:
    """The third and fourth. Values are first mapped onto [0, 1], so no power overflows."""
    unit = Block((x.values - x.minimum[:, None]) / (x.maximum - x.minimum)[:, None])
    squares = np.square(unit.centred)
    third, fourth = np.vecdot(squares, unit.centred), np.vecdot(squares, squares)
    return third / x.length / unit.std**3, fourth / x.length / unit.variance**2


@calculator
def skewness(x: Block) -> np.ndarray | float:
    n = x.length
    if n < 3:
        return np.nan
    unbiased = _standardised_moments(x)[0] * np.sqrt(n * (n - 1)) / (n - 2)
    return np.where(x.minimum == x.maximum, 0, unbiased)


@calculator
def kurtosis(x: Block) -> np.ndarray | float:
    n = x.length
    if n < 4:
        return np.nan
    excess = ((n + 1) * _standardised_moments(x)[1] - 3 * (n - 1)) * (n - 1) / ((n - 2) * (n - 3))
    return np.where(x.minimum == x.maximum, 0, excess)


@calculator
def count_above_mean(x: Block) -> np.ndarray:
    return count(x.centred > 0)


@calculator
def count_below_mean(x: Block) -> np.ndarray:
    return count(x.centred < 0)


@calculator
def count_above(x: Block, t: float) -> np.ndarray:
    return count(x.values >= t) / x.length


@calculator
def count_below(x: Block, t: float) -> np.ndarray:
    return count(x.values <= t) / x.length


@calculator
def value_count(x: Block, value: float) -> np.ndarray:
    return count(x.values == value)


@calculator
def range_count(x: Block, min: float, max: float) -> np.ndarray:
    return count((x.values >= min) & (x.values < max))


@shared
def _repeats(x: Block) -> np.ndarray:
    """Which of the sorted values equal the one before."""
    repeats = np.zeros(x.values.shape, dtype=bool)
    repeats[:, 1:] = x.sorted[:, 1:] == x.sorted[:, :-1]
    return repeats


@shared
def _first_repeats(x: Block) -> np.ndarray:
    """Marks one of the sorted values for each value that occurs more than once."""
    return _repeats(x) & ~np.roll(_repeats(x), 1, axis=1)


@calculator
def has_duplicate(x: Block) -> np.ndarray:
    return count(_repeats(x)) > 0


@calculator
def has_duplicate_min(x: Block) -> np.ndarray:
    return _repeats(x)[:, 1]


@calculator
def has_duplicate_max(x: Block) -> np.ndarray:
    return _repeats(x)[:, -1]


@calculator
def ratio_value_number_to_time_series_length(x: Block) -> np.ndarray:
    return count(~_repeats(x)) / x.length


@calculator
def percentage_of_reoccurring_values_to_all_values(x: Block) -> np.ndarray:
    return count(_first_repeats(x)) / count(~_repeats(x))


@calculator
def percentage_of_reoccurring_datapoints_to_all_datapoints(x: Block) -> np.ndarray:
    return (count(_repeats(x)) + count(_first_repeats(x))) / x.length


@calculator
@shared
def sum_of_reoccurring_values(x: Block) -> np.ndarray:
    return np.vecdot(x.sorted, _first_repeats(x))


@calculator
def sum_of_reoccurring_data_points(x: Block) -> np.ndarray:
    return np.vecdot(x.sorted, _repeats(x)) + sum_of_reoccurring_values(x)


@cache
def _leading_digit_table() -> tuple[np.ndarray, np.ndarray]:
    """Where each leading digit begins. A logarithm would misplace values such as 0.3."""
    starts = [(float(f"{digit}e{k}"), digit) for k in range(-323, 309) for digit in range(1, 10)]
    return np.array([start for start, _ in starts]), np.array([0, *(d for _, d in starts)], np.int8)


@calculator
def benford_correlation(x: Block) -> np.ndarray:
    starts, digits = _leading_digit_table()
    leading = digits[np.searchsorted(starts, _sorted_magnitudes(x), side="right")]
    observed = Block(np.stack([count(leading == digit) for digit in range(1, 10)], axis=1))
    expected = Block(np.log10(1 + 1 / np.arange(1, 10))[None])
    return np.vecdot(observed.centred, expected.centred) / (9 * observed.std * expected.std)

"""The marks that Halton and Sobol sequences leave on a signal with a value for each generation."""

import math
from functools import lru_cache

import numpy as np

from dredes_analysis.features.dynamics.statistics import dot

HALTON_BASES = (2, 3, 5, 7, 11, 13, 17, 19)
# Joe and Kuo's polynomials and initial direction numbers, for the coordinates after the first.
SOBOL = (
    (0b11, (1,)),
    (0b111, (1, 3)),
    (0b1011, (1, 3, 1)),
    (0b1101, (1, 1, 1)),
    (0b10011, (1, 1, 3, 3)),
    (0b11001, (1, 3, 5, 13)),
    (0b100101, (1, 1, 5, 5, 17)),
)
# A match is judged on the first 2¹¹ samples, and on at most so many generations.
BITS, MOST_GENERATIONS = 11, 128
# Knowing in which of m equally likely intervals a normal variable lies leaves about m^-1.35 of
# its variance.
FINENESS = 1.35
CYCLE_BASES = (3, 5, 7, 9, 11)


def match(x: np.ndarray, sequence: str, lam: int, d: int) -> np.ndarray:
    """How far the products of a standardised signal's values follow the sequence's covariances.

    This is the score test for a weak signal, and is about standard normal for independent samples.
    """
    steps = min(x.shape[1], MOST_GENERATIONS, 2**BITS // lam - 1)
    if steps < 2:
        return np.zeros(len(x))
    pattern, x = _covariances(sequence, lam, min(d, len(HALTON_BASES)), steps), x[:, :steps]
    # One product for each run, so that its rounding does not depend on the others.
    return dot(np.matmul(x[:, None], pattern)[:, 0], x)


@lru_cache(maxsize=64)
def _covariances(sequence: str, lam: int, d: int, steps: int) -> np.ndarray:
    """Between the sums of the samples of two generations from the second on, over all scramblings.

    For two samples it depends only on how many leading digits their coordinates share, which
    scrambling does not change.
    """
    samples = np.arange(lam, lam * (steps + 1), dtype=np.int16)
    if sequence == "halton":
        bases, apart = HALTON_BASES[:d], np.abs(samples[:, None] - samples)
        shared = [
            (np.arange(2**BITS)[:, None] % b ** np.arange(1, BITS) == 0).sum(1) for b in bases
        ]
    else:
        bases, apart = (2,) * d, samples[:, None] ^ samples
        shared = [BITS - np.frexp(points)[1] for points in sobol_points(d)]
    by_distance = np.zeros(2**BITS)
    for base, digits in zip(bases, shared, strict=True):
        known, one_more = (1 - float(base) ** (-FINENESS * n) for n in (digits, digits + 1))
        by_distance += known - (one_more - known) / (base - 1)
    pattern = by_distance[apart].reshape(steps, lam, steps, lam).sum(axis=(1, 3))
    np.fill_diagonal(pattern, 0)
    return pattern / math.sqrt(2 * (pattern**2).sum() + 1e-12)


def sobol_points(d: int) -> np.ndarray:
    """The unscrambled points' coordinates, times 2¹¹. scipy.stats takes a second to import."""
    directions = [[1] * BITS]
    for polynomial, initial in SOBOL[: d - 1]:
        m, degree = list(initial), len(initial)
        while len(m) < BITS:
            new = m[-degree]
            for back in range(1, degree + 1):
                new ^= (polynomial >> (degree - back) & 1) * (m[-back] << back)
            m.append(new)
        directions.append(m)
    points = np.zeros((d, 1), dtype=np.int64)
    for column in (np.array(directions) << np.arange(BITS)[::-1]).T:
        points = np.hstack([points, points[:, ::-1] ^ column[:, None]])
    return points


def halton_power(rows: list[np.ndarray], lam: int) -> np.ndarray:
    """Log power at the frequencies with which λ points a generation cycle through small bases."""
    steps = rows[0].shape[1]
    frequencies = [k * lam / base for k in (1, 2) for base in CYCLE_BASES if lam % base] or [0.5]
    angles = 2 * np.pi * np.outer(np.arange(steps), frequencies)
    waves = np.hstack([np.cos(angles), np.sin(angles)])
    power = np.matmul(np.stack(rows, axis=1), waves) ** 2
    return np.log(2 * power.mean(axis=(1, 2)) / steps + 0.01)


def walsh_peakedness(x: np.ndarray) -> np.ndarray:
    """Log mean squared Walsh power. Sobol points, made by XOR, put theirs in a few peaks."""
    power = walsh_transform(x) ** 2 / x.shape[1]
    return np.log(dot(power, power) / power.shape[1] + 0.01)


def walsh_transform(x: np.ndarray) -> np.ndarray:
    """The fast transform, with x placed after the first generation and padded to a power of 2."""
    steps = x.shape[1]
    values = np.pad(x, ((0, 0), (1, 2 ** steps.bit_length() - steps - 1)))
    for _ in range(steps.bit_length()):
        even, odd = values[:, ::2], values[:, 1::2]
        values = np.concatenate([even + odd, even - odd], axis=1)
    return values

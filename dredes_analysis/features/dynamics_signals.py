"""Undo the updates of CMA-ES, to see what each generation's selected samples were like.

The paths and C are slow averages, which hide single generations. Their update rules are known,
so consecutive values give back what one generation added. Everything here assumes the default
parameters of Hansen's tutorial (arXiv 1604.00772, equation numbers in parentheses): a strategy
with others leaves a bias in the signals, which is as telling.
"""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from dredes_analysis.common.cma_defaults import Defaults

# The signals are near standard normal. This stops one wild generation from ruling a statistic.
LIMIT = 5.0


class Signals(NamedTuple):
    """Arrays shaped (runs, length - 1): a value for each generation after the first."""

    spread: np.ndarray  # of the parents, in which C's long axes count most
    length: np.ndarray  # the same, with the axes counted more evenly
    elongation: np.ndarray  # how far the spread exceeds that length
    ps_growth: np.ndarray  # of ‖p_σ‖, given its previous value
    pc_growth: np.ndarray  # of ‖p_c‖, likewise
    shift: np.ndarray  # of the mean, along the diagonal, in the units of p_σ
    pc_shift: np.ndarray  # the same in the units of p_c


def signals(series: Mapping[str, np.ndarray], c: Defaults) -> Signals:
    """Each signal is scaled to be about standard normal if parents are picked at random."""
    old = {name: values[:, :-1] for name, values in series.items()}
    new = {name: values[:, 1:] for name, values in series.items()}
    axes = c.d * roundness(old, c.d)
    long_axes = _long_axes(axes, c.d)

    # v_norm² is the trace of C. Without its decay and rank-one term, (47) leaves Σ w‖y‖².
    pc_squared, ps_squared = (new["pc_norm"] / old["v_norm"]) ** 2, new["ps_norm"] ** 2 / c.d
    stalled = new["ps_norm"] >= (1.4 + 2 / (c.d + 1)) * c.chi
    decay = 1 - c.c_1 - c.c_mu + stalled * c.c_1 * c.c_c * (2 - c.c_c)
    spread = ((new["v_norm"] / old["v_norm"]) ** 2 - decay - c.c_1 * pc_squared) / c.c_mu
    # v_mean weighs each axis by its length, not its square. Its rank-one term is not logged, but
    # lies between those of p_c (squares) and p_σ (equal weights).
    rank_one = np.where(stalled, pc_squared, pc_squared**0.7 * ps_squared**0.3)
    length = ((new["v_mean"] / old["v_mean"]) ** 2 - decay - c.c_1 * rank_one) / c.c_mu
    # The two coincide for a round C, and for one with a single long axis.
    difference_variance = 2 / c.mu_eff * (1 / long_axes - 1 / axes).clip(0) + 0.002

    pc_unit = old["v_norm"] / np.sqrt(long_axes)
    raw = Signals(
        spread=_normal_score(spread, c.mu_eff * long_axes),
        length=_normal_score(length, c.mu_eff * axes),
        elongation=(spread - length) / np.sqrt(difference_variance),
        ps_growth=_growth(old["ps_norm"], new["ps_norm"], c.c_sigma, c.d),
        pc_growth=_growth(old["pc_norm"] / pc_unit, new["pc_norm"] / pc_unit, c.c_c, long_axes),
        shift=_innovation(old["ps_mean"], new["ps_mean"], c.c_sigma) * math.sqrt(c.d),
        pc_shift=_innovation(old["pc_mean"], new["pc_mean"], c.c_c) * c.d / old["v_norm"],
    )
    updated = is_update(series)
    return Signals(*(np.where(updated & ~np.isnan(x), x.clip(-LIMIT, LIMIT), 0.0) for x in raw))


def is_update(series: Mapping[str, np.ndarray]) -> np.ndarray:
    """False for the generations that ended in a reset, which empties the paths."""
    return series["ps_norm"][:, 1:] > 0


def roundness(series: Mapping[str, np.ndarray], d: int) -> np.ndarray:
    """1 if all axes of C are equally long, down to 1/d if one dwarfs the rest."""
    return np.nan_to_num(d * (series["v_mean"] / series["v_norm"]) ** 2, nan=1.0).clip(1 / d, 1)


def _long_axes(axes: np.ndarray, d: int) -> np.ndarray:
    """(Σv²)²/Σv⁴ from (Σv)²/Σv², supposing that the axis lengths v fall geometrically."""
    v = np.exp(-np.geomspace(10, 1e-3 / d, 200)[:, None] * np.arange(d))
    sums = [(v**power).sum(axis=1) for power in (1, 2, 4)]
    return np.interp(axes, sums[0] ** 2 / sums[1], sums[1] ** 2 / sums[2])


def _normal_score(mean_square: np.ndarray, freedom: np.ndarray) -> np.ndarray:
    """Wilson and Hilferty's transformation of a χ² variable over its degrees of freedom."""
    variance = 2 / (9 * freedom)
    return (np.cbrt(mean_square) - 1 + variance) / np.sqrt(variance)


def _innovation(old: np.ndarray, new: np.ndarray, rate: float) -> np.ndarray:
    """What a path's update, (43) or (45), added to one of its components."""
    return (new - (1 - rate) * old) / math.sqrt(rate * (2 - rate))


def _growth(old: np.ndarray, new: np.ndarray, rate: float, freedom: np.ndarray | int) -> np.ndarray:
    """A normal score for a path's new norm, which is noncentral χ given the old one."""
    gain = rate * (2 - rate)
    carried = (1 - rate) ** 2 * old**2 / gain
    variance = (freedom + 2 * carried) / (2 * (freedom + carried))
    return (new / math.sqrt(gain) - np.sqrt(freedom + carried - variance)) / np.sqrt(variance)

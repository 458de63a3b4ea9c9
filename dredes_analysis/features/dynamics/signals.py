"""Undo the updates of CMA-ES, to see what each generation's selected samples were like.

The paths and C are slow averages, which hide single generations. Their update rules and rates are
known, so consecutive values give back what one generation added. Numbers in parentheses are the
equations of Hansen's tutorial (arXiv 1604.00772).
"""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from dredes_analysis.common.cma_defaults import defaults
from dredes_analysis.features.dynamics.statistics import Arrays, detrended, rms

# The signals are near standard normal. This stops one wild generation from ruling a statistic.
LIMIT = 5.0
# Values that agree to this many digits differ by rounding.
ROUNDING = 1e-13
# The scatter of `spread` under plain sampling and selection, if c_μ is right.
USUAL_SCATTER = 0.86
# The tutorial of 2023 has a c_μ up to about this much above that of 2016.
LARGEST_C_MU_FACTOR = 1.28


class Signals(NamedTuple):
    """Arrays shaped (runs, length - 1): a value for each generation after the first."""

    spread: np.ndarray  # of the parents, in which C's long axes count most
    length: np.ndarray  # the same, with the axes counted more evenly
    elongation: np.ndarray  # how far the spread exceeds that length
    ps_growth: np.ndarray  # of ‖p_σ‖, given its previous value
    pc_growth: np.ndarray  # of ‖p_c‖, likewise
    shift: np.ndarray  # of the mean, along the diagonal, in the units of p_σ
    pc_shift: np.ndarray  # the same in the units of p_c
    widening: np.ndarray  # of the gap between the generation's mean value and its best
    mean_rise: np.ndarray  # of its mean value, in units of that gap
    best_rise: np.ndarray  # of its best value, likewise


def signals(series: Arrays, d: int) -> Signals:
    """Those of the state are scaled to be about standard normal if parents are picked at random."""
    old = {name: values[:, :-1] for name, values in series.items()}
    new = {name: values[:, 1:] for name, values in series.items()}
    rates = ("c_sigma", "c_c", "c_1", "c_mu", "usual_mu_eff")
    c_sigma, c_c, c_1, c_mu, mu_eff = (_one_column_if_constant(new[name]) for name in rates)
    axes = d * roundness(old, d)
    long_axes = np.interp(axes, *_long_axes_by_axes(d))

    # v_norm² is the trace of C. Without its decay and rank-one term, (47) leaves Σ w‖y‖².
    pc_squared, ps_squared = (new["pc_norm"] / old["v_norm"]) ** 2, new["ps_norm"] ** 2 / d
    stalled = new["ps_norm"] >= (1.4 + 2 / (d + 1)) * defaults(d).chi
    decay = 1 - c_1 - c_mu + stalled * (c_1 * c_c * (2 - c_c))
    spread = ((new["v_norm"] / old["v_norm"]) ** 2 - decay - c_1 * pc_squared) / c_mu
    # v_mean weighs each axis by its length, not its square. Its rank-one term is not logged, but
    # lies between those of p_c (squares) and p_σ (equal weights).
    rank_one = np.where(stalled, pc_squared, pc_squared * (ps_squared / pc_squared) ** 0.3)
    length = ((new["v_mean"] / old["v_mean"]) ** 2 - decay - c_1 * rank_one) / c_mu
    # An update that stretches some axes more than others adds less to their sum. The expected loss
    # depends on the rates, so leaving it in would make other rates look like another variant.
    rank_mu_scatter = c_mu * (c_mu + 2 * c_1 * c_c * (2 - c_c)) / mu_eff
    length += ((axes - 1) * (c_1 * rank_one) ** 2 + (axes + 1) * rank_mu_scatter) / (4 * c_mu)
    # The two coincide for a round C, and for one with a single long axis.
    difference_variance = 2 / mu_eff * (1 / long_axes - 1 / axes).clip(0) + 0.002

    pc_unit = old["v_norm"] / np.sqrt(long_axes)
    gap = value_gap(series)
    # Its sign is that of "worse", so the direction of the objective cancels.
    value_unit = np.sign(gap[:, 1:]) * np.sqrt(np.abs(gap[:, 1:])) * np.sqrt(np.abs(gap[:, :-1]))
    raw = Signals(
        spread=_normal_score(spread, mu_eff * long_axes),
        length=_normal_score(length, mu_eff * axes),
        elongation=(spread - length) / np.sqrt(difference_variance),
        ps_growth=_growth(old["ps_norm"], new["ps_norm"], c_sigma, d),
        pc_growth=_growth(old["pc_norm"] / pc_unit, new["pc_norm"] / pc_unit, c_c, long_axes),
        shift=_innovation(old["ps_mean"], new["ps_mean"], c_sigma) * math.sqrt(d),
        pc_shift=_innovation(old["pc_mean"], new["pc_mean"], c_c) * d / old["v_norm"],
        widening=np.log(gap[:, 1:] / gap[:, :-1]),
        mean_rise=np.arcsinh(np.diff(series["f_mean"]) / value_unit),
        best_rise=np.arcsinh(np.diff(series["f_generation"]) / value_unit),
    )
    skipped = ~is_update(series)
    for x in raw:
        x.clip(-LIMIT, LIMIT, out=x)[skipped | np.isnan(x)] = 0
    return raw


def with_estimated_c_mu(series: Arrays, d: int) -> Arrays:
    """Raise a c_μ that is only assumed, until `spread` scatters as usual.

    Some variants scatter more too, so the limit is tight: it keeps most of what tells them apart.
    """
    if (known := series["c_mu_known"] > 0).all():
        return series
    factor = rms(detrended(signals(series, d).spread)) / USUAL_SCATTER
    raised = series["c_mu"] * factor.clip(1, LARGEST_C_MU_FACTOR)[:, None]
    return {**series, "c_mu": np.where(known, series["c_mu"], raised)}


def is_update(series: Arrays) -> np.ndarray:
    """For each generation after the first: whether it follows from the last by the update rules."""
    return series["continues"][:, 1:] > 0


def value_gap(series: Arrays) -> np.ndarray:
    """A generation's mean value less its best. NaN where that is unknown, or only rounding."""
    gap = series["f_mean"] - series["f_generation"]
    return np.where(np.abs(gap) > ROUNDING * np.abs(series["f_mean"]), gap, np.nan)


def roundness(series: Arrays, d: int) -> np.ndarray:
    """1 if all axes of C are equally long, down to 1/d if one dwarfs the rest."""
    return np.fmax(np.fmin(d * (series["v_mean"] / series["v_norm"]) ** 2, 1), 1 / d)


def _one_column_if_constant(rate: np.ndarray) -> np.ndarray:
    """Rates seldom change within a run, and arithmetic on one column takes next to no time."""
    return rate[:, :1] if (rate == rate[:, :1]).all() else rate


@cache
def _long_axes_by_axes(d: int) -> tuple[np.ndarray, np.ndarray]:
    """(Σv)²/Σv² and the (Σv²)²/Σv⁴ that goes with it, if the axis lengths v fall geometrically."""
    v = np.exp(-np.geomspace(10, 1e-3 / d, 200)[:, None] * np.arange(d))
    sums = [(v**power).sum(axis=1) for power in (1, 2, 4)]
    return sums[0] ** 2 / sums[1], sums[1] ** 2 / sums[2]


def _normal_score(mean_square: np.ndarray, freedom: np.ndarray) -> np.ndarray:
    """Wilson and Hilferty's transformation of a χ² variable over its degrees of freedom."""
    variance = 2 / (9 * freedom)
    return (np.cbrt(mean_square) - 1 + variance) / np.sqrt(variance)


def _innovation(old: np.ndarray, new: np.ndarray, rate: np.ndarray) -> np.ndarray:
    """What a path's update, (43) or (45), added to one of its components."""
    return (new - (1 - rate) * old) / np.sqrt(rate * (2 - rate))


def _growth(
    old: np.ndarray, new: np.ndarray, rate: np.ndarray, freedom: np.ndarray | int
) -> np.ndarray:
    """A normal score for a path's new norm, which is noncentral χ given the old one."""
    gain = rate * (2 - rate)
    carried = (1 - rate) ** 2 / gain * old**2
    variance = (freedom + 2 * carried) / (2 * (freedom + carried))
    return (new / np.sqrt(gain) - np.sqrt(freedom + carried - variance)) / np.sqrt(variance)

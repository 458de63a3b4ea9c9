"""The features of `dynamics` that follow σ, the shape of C and the gains through a run."""

import numpy as np

from dredes_analysis.common.cma_defaults import defaults
from dredes_analysis.features.dynamics.signals import is_update, roundness, value_gap
from dredes_analysis.features.dynamics.statistics import (
    Arrays,
    Features,
    cosine,
    mean_where,
    slope_where,
    standardised,
)

# Smaller shares of a run's total gain may be rounding, which depends on the objective's level.
SMALLEST_GAIN = 1e-12
LAST_IMPROVEMENTS = 6


def step_size_rule(series: Arrays, d: int) -> Features:
    """How the steps of log σ compare with those of cumulative step-size adaptation (44)."""
    updated = is_update(series)
    steps = np.where(updated, np.diff(np.log(series["sigma"])), 0.0)
    rule = series["c_sigma"] / series["d_sigma"] * (series["ps_norm"] / defaults(d).chi - 1)
    centred = standardised(steps)
    # Only the correlation counts, since libraries differ in the slope as much as variants do.
    agreement = cosine(centred, standardised(np.where(updated, rule[:, 1:], 0.0)))
    return {
        # Where the rule holds exactly, further digits are rounding.
        "sigma__rule_correlation": agreement.round(3),
        "sigma__step_sd": steps.std(axis=1),
        "sigma__step_autocorrelation": cosine(centred[:, 1:], centred[:, :-1]),
    }


def course(series: Arrays, d: int) -> Features:
    """How the distribution's size and shape, and the gains, develop. Logarithms are decimal."""
    log_sigma, updated = np.log10(series["sigma"]), is_update(series)
    radius = log_sigma + np.log10(series["v_norm"])
    radius = radius - radius[:, :1]
    shape = roundness(series, d)
    f_best = series["f_best"]
    remaining = np.abs(f_best - f_best[:, -1:])
    total = np.where(remaining[:, :1] > 0, remaining[:, :1], 1.0)
    gains = np.abs(np.diff(f_best)) / total
    improved = gains > SMALLEST_GAIN
    log_gain, used_radius = np.log10(gains.clip(SMALLEST_GAIN)), radius[:, :-1]

    runs, steps = np.arange(len(gains)), gains.shape[1]
    last = (improved * np.arange(1, steps + 1)).max(axis=1)
    latest = improved & (improved[:, ::-1].cumsum(axis=1)[:, ::-1] <= LAST_IMPROVEMENTS)
    tenth, third = round(steps / 10), round(steps / 3)
    to_come = np.log10((remaining[:, [tenth, third]] / total).clip(SMALLEST_GAIN))
    # A restart's jump back to the first σ is no adaptation, and would hide how far a start got.
    contraction = np.where(updated, np.diff(radius), 0.0)
    late = slice(steps - third - 1, None)
    gaps = np.log10(np.fmax(np.abs(value_gap(series)[:, 1:]) / total, SMALLEST_GAIN))
    time = np.broadcast_to(np.linspace(0, 1, steps), gains.shape)
    return {
        "radius__max": radius.max(axis=1),
        "radius__min": radius.min(axis=1),
        "radius__at_tenth": contraction[:, :tenth].sum(axis=1),
        "radius__at_third": contraction[:, :third].sum(axis=1),
        "radius__at_last_improvement": radius[runs, last],
        "radius__late_change": contraction[:, late].sum(axis=1),
        "sigma__log_change": np.where(updated, np.diff(log_sigma), 0.0).sum(axis=1),
        "roundness__at_third": shape[:, third],
        "roundness__at_last_improvement": shape[runs, last],
        "improvement__share": improved.mean(axis=1),
        "improvement__early_share": improved[:, : third + 1].mean(axis=1),
        "improvement__late_share": improved[:, late].mean(axis=1),
        "improvement__last": last / steps,
        "gain__remaining_at_tenth": to_come[:, 0],
        "gain__remaining_at_third": to_come[:, 1],
        "gain__late": mean_where(log_gain, latest),
        "gain__trend": slope_where(time, log_gain, improved),
        "gain__per_squared_radius": mean_where(log_gain - 2 * used_radius, improved),
        "gain__late_per_radius": mean_where(log_gain - used_radius, latest),
        "gain__late_per_squared_radius": mean_where(log_gain - 2 * used_radius, latest),
        "gain__exponent": slope_where(used_radius, log_gain, improved),
        "gap__late": gaps[:, late].mean(axis=1),
    }

"""Weighted sums of features, since a tree cuts one at a time and so wastes weak evidence.

Unlike all other features, these were made for the labels of the runner's variants: the weights are
those of a linear discriminant on the study `behaviour`, rounded.
"""

from functools import reduce

import numpy as np

from dredes_analysis.features.dynamics.statistics import Features

WEIGHTS: dict[str, dict[str, float]] = {
    "contrast__quasi_random": {
        "joint__spread_growth_volume": -20,
        "joint__shortfall": 3,
        "joint__sobol_match": 1,
        "joint__halton_match": 1,
        "spread__excess_correlation": -7,
        "spread__low_quantile": 3,
        "length__next_rise_correlation": 5,
        "shift__sd": -12,
        "pc_growth__mean_after_short_path": -6,
        "gain__trend": 0.3,
        "radius__min": 0.7,
    },
    "contrast__sobol": {
        "gap__sobol_lead": 0.7,
        "joint__sobol_match": 1,
        "joint__halton_match": -0.7,
        "joint__halton_power": -1,
        "spread__walsh_peakedness": 2,
    },
    "contrast__mirrored": {
        "spread__sd": 14,
        "spread__skewness": -3,
        "spread__excess_correlation": 6,
        "shift__mean_size": -20,
        "shift__growth_correlation": 12,
        "gap__rise_residual_sd": 30,
        "joint__spread_growth_volume": 9,
        "pc_growth__mean_after_short_path": -1.5,
    },
    "contrast__pairwise": {
        "spread__excess_correlation": 8,
        "spread__mean": 6,
        "spread__residual_sd": -7,
        "shift__sd": 12,
        "length__next_rise_correlation": -5,
        "length__best_rise_correlation": 4,
        "ps_growth__residual_sd": 6,
        "gap__best_rise_correlation": 2,
        "gain__late": -0.2,
    },
    "contrast__orthogonal": {
        "ps_growth__residual_sd": -6,
        "ps_growth__skewness": -0.6,
        "spread__mean": 2,
        "spread__sd": -3,
        "spread__skewness": 0.5,
        "shift__residual_sd": -4,
        "elongation__mean": -1,
    },
    "contrast__equal": {
        "ps_growth__residual_sd": 13,
        "ps_growth__mean_after_short_path": 7,
        "spread__sd": -15,
        "spread__residual_sd": -12,
        "elongation__mean": -5,
        "length__next_rise_correlation": -4,
    },
    "contrast__elitist": {
        "length__best_rise_correlation": -18,
        "spread__autocorrelation": 14,
        "spread__improvement_correlation": 8,
        "shift__mean_size": -10,
    },
}


def contrasts(features: Features) -> Features:
    return {
        name: reduce(np.add, (weight * features[term] for term, weight in terms.items()))
        for name, terms in WEIGHTS.items()
    }

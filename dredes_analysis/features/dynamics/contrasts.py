"""Weighted sums of features, since a tree cuts one at a time and so wastes weak evidence.

Unlike all other features, these were made for the labels of the runner's variants: the weights are
those of a linear discriminant on development runs, rounded.
"""

CONTRASTS: dict[str, dict[str, float]] = {
    "contrast__quasi_random": {
        "joint__spread_growth_volume": -16,
        "joint__shortfall": 3,
        "joint__sobol_match": 1,
        "joint__halton_match": 1,
        "spread__excess_correlation": -7,
        "elongation__mean": 6,
        "gap__best_rise_correlation": -3,
        "length__next_rise_correlation": 7,
        "shift__sd": -6,
        "pc_growth__mean_after_short_path": -2,
    },
    "contrast__sobol": {
        "gap__sobol_lead": 1,
        "joint__sobol_match": 1,
        "joint__halton_match": -0.5,
        "joint__halton_power": -2,
        "spread__walsh_peakedness": 3,
    },
    "contrast__mirrored": {
        "spread__sd": 20,
        "spread__skewness": -3,
        "spread__excess_correlation": 6,
        "shift__mean_size": -17,
        "shift__growth_correlation": 11,
        "gap__rise_residual_sd": 25,
        "pc_growth__mean_after_short_path": -1,
    },
    "contrast__pairwise": {
        "spread__excess_correlation": 10,
        "spread__residual_sd": -12,
        "shift__mean_size": 9,
        "shift__residual_sd": 11,
        "length__mean_after_short_path": 3,
        "length__best_rise_correlation": 5,
        "gap__best_rise_correlation": 3,
        "pc_growth__residual_sd": 7,
    },
    "contrast__orthogonal": {
        "ps_growth__residual_sd": -6,
        "ps_growth__skewness": -1,
        "shift__residual_sd": -6,
        "shift__growth_correlation": -1,
        "pc_growth__mean_after_short_path": 1,
        "length__mean_after_short_path": 1,
        "elongation__mean": -1,
    },
    "contrast__elitist": {
        "length__best_rise_correlation": -18,
        "spread__autocorrelation": 14,
        "spread__improvement_correlation": 8,
        "shift__mean_size": -10,
    },
}

"""One line of plain words for each feature: a noun phrase that fits "a higher …"."""

from dredes_analysis.features.dynamics.descriptions import DYNAMICS

VALUES = {
    "progress__rate": "share of evaluations that improved the best so far",
    "progress__early_rate": "share of improving evaluations in the first third",
    "progress__late_rate": "share of improving evaluations in the last third",
    "progress__last": "share of the evaluations that came before the last improvement",
    "progress__longest_wait": "longest wait for an improvement",
    "progress__wait_sd": "variation in the waits between improvements",
    "progress__largest_gain": "share of the total gain that came from one improvement",
    "progress__gain_mean": "typical size of an improvement, relative to the total gain",
    "progress__gain_trend": "growth of the improvements over time",
    "progress__bite_mean": "share of the gain still to come that an improvement takes",
    "progress__bite_sd": "variation in the share of the remaining gain that an improvement takes",
    "generation__record_share": "share of generations that improved the best so far",
    "generation__tie_share": "share of generations that only equalled the best so far",
    "generation__shortfall_mean": "lag of a generation's best value behind the best so far",
    "generation__shortfall_sd": "variation in a generation's lag behind the best so far",
    "generation__spread_change": "growth of the gap between a generation's mean and best value",
    "generation__spread_step_sd": "fluctuation of the gap between a generation's mean and best",
    "generation__spread_per_gain": "gap between a generation's mean and best, for the total gain",
    "generation__best_falls": "share of generations whose best value beat the last one's",
    "generation__best_trend": "tendency of the generations' best values to get worse",
    "generation__best_persistence": "tendency of the generations' best to keep its direction",
    "generation__mean_falls": "share of generations whose mean value beat the last one's",
    "generation__mean_trend": "tendency of the generations' mean values to get worse",
    "generation__mean_persistence": "tendency of the generations' mean to keep its direction",
}
SEARCH_SIGNALS = {
    "nearest__distance": "distance from a new point to the nearest earlier one",
    "nearest__age": "age of the earlier point that is nearest to a new one",
    "nearest__rank": "share of points better than the earlier one that is nearest to a new one",
    "nearest__beaten": "share of points that beat their nearest earlier point",
    "coordinates__inherited": "share of coordinates copied from one earlier point",
    "coordinates__reused": "share of coordinates copied from any earlier point",
    "coordinates__at_edge": "share of coordinates on the edge of the searched box",
    "point__from_best": "distance from a new point to the best so far",
    "point__from_centre": "distance from a new point to the centre of the recent points",
    "point__from_elite": "distance from a new point to the centre of the best points",
    "point__from_previous": "distance from a new point to the one before it",
    "point__alignment": "tendency of consecutive points to lie on the same side of the centre",
    "point__toward_best": "tendency of new points to lie on the best point's side of the centre",
    "point__rank": "share of the recent points that are better than a new one",
    "elite__spread": "spread of the best points, relative to that of the recent ones",
    "group__spread": "spread of consecutive points, relative to the searched box",
    "group__contraction": "growth of the points' spread from one group to the next",
    "group__elongation": "elongation of the cloud of consecutive points",
    "group__axis_elongation": "elongation of the cloud of points along the variables' axes",
    "group__tails": "share of outliers among consecutive points",
    "group__shift": "shift of the points' centre, relative to their spread",
    "group__persistence": "tendency of the points' centre to keep its direction",
    "group__from_best": "distance from the points' centre to the best so far",
    "group__funnel": "tendency of points to be worse the further they are from the best",
    "lineage__from_previous": "distance from a member's new point to its previous one",
    "lineage__from_incumbent": "distance from a member's new point to its own best",
    "lineage__success": "share of points that beat their member's own best",
}
SUMMARIES = {
    "mean": "{}",
    "sd": "variation in the {}",
    "early": "{}, early on",
    "late": "{}, late in the search",
}
SEARCH = {
    "period__strength": "likeness of points that are one population apart",
    "pull__best": "pull of a member toward the best point",
    "pull__centre": "pull of a member toward the centre of the population",
    "pull__previous": "pull of a member toward its own previous point",
    "pull__momentum": "share of a member's last step that it repeats",
    "pull__neighbours": "pull of a member toward a better member beside it",
    "pull__unexplained": "share of a member's steps that no pull explains",
    "pull__noise": "size of the random part of a step, relative to the population's spread",
    "pull__noise_tails": "share of outliers in the random part of the steps",
}
LANDSCAPE = {
    "ela_distr.skewness": "skewness of the objective values",
    "ela_distr.kurtosis": "kurtosis of the objective values",
    "ela_distr.modes": "number of peaks in the distribution of the values",
    "ela_distr.tied": "share of values that repeat another",
    "ela_meta.lin_simple.adj_r2": "fit of a linear model",
    "ela_meta.lin_simple.coef.min_scaled": "smallest slope of a linear model",
    "ela_meta.lin_simple.coef.max_scaled": "largest slope of a linear model",
    "ela_meta.lin_simple.coef.max_by_min": "ratio of a linear model's largest and smallest slope",
    "ela_meta.lin_w_interact.adj_r2": "fit of a linear model with interactions",
    "ela_meta.quad_simple.adj_r2": "fit of a quadratic model without interactions",
    "ela_meta.quad_simple.cond": "ratio of the largest and smallest curvature along the axes",
    "ela_meta.quad_w_interact.adj_r2": "fit of a quadratic model with interactions",
    "funnel.correlation": "tendency of points to be worse the further they are from the best",
    "nbc.nn_nb.sd_ratio": "variation in distance to the nearest point, against a better one",
    "nbc.nn_nb.mean_ratio": "distance to the nearest point, relative to the nearest better one",
    "nbc.nn_nb.cor": "agreement between the distances to the nearest and the nearest better point",
    "nbc.dist_ratio.coeff_var": "variation in how much further the nearest better point is",
    "nbc.nb_fitness.cor": "tendency of poor points to be the nearest better point of others",
    "rough.exponent": "power of their distance by which neighbours' values differ",
    "ic.h_max": "variety of ups and downs on a walk through the points",
    "ic.m0": "share of changes of direction on a walk through the points",
    "ic.eps_s_scaled": "slope below which nearly all of a walk through the points lies",
    "ic.eps_max_scaled": "slope at which a walk through the points is most varied",
    "ic.eps_ratio_scaled": "slope that half of a walk's changes of direction exceed",
}
# Families whose names end in a percentage.
BY_PERCENTAGE = {
    "progress__remaining_at": "share of the gain still to come after {}% of the evaluations",
    "ela_distr.height": "height above the best of the value at {}%, relative to the median's",
    "disp.ratio_mean": "mean distance between the best {}% of the points, relative to all",
    "disp.ratio_median": "median distance between the best {}% of the points, relative to all",
}
BY_DISTANCE = {
    "funnel.exponent": "power of the distance by which values rise, {} the best point",
    "funnel.scatter": "scatter of the values at a given distance, {} the best point",
}
DISTANCES = {"all": "all around", "near": "near", "middle": "some way from", "far": "far from"}
BY_NEARNESS = {
    "rough.slope": "slope between {} neighbours",
    "rough.change": "difference between {} neighbours, relative to their height above the best",
    "rough.agreement": "agreement between the values of {} neighbours",
}
NEARNESS = {"near": "very close", "middle": "fairly close", "far": "distant"}
CURVES = {
    "linear": "error of a linear model {}",
    "sphere": "error of a spherical model {}",
    "separable": "error of a separable quadratic model {}",
    "quadratic": "error of a full quadratic model {}",
    "condition": "ratio of the largest and smallest curvature in a model {}",
    "second_axis": "ratio of the two largest curvatures in a model {}",
    "middle_axis": "ratio of the largest and the median curvature in a model {}",
    "concavity": "share of downward curvature in a model {}",
    "rotation": "share of the curvature that is off the axes in a model {}",
}
CURVE_SAMPLES = {
    "half": "of the better half of the points",
    "relative": "that weighs errors by the value",
    "squared": "of the squared values",
}
SERIES = {
    "sigma": "the step size",
    "f_best": "the best value so far",
    "v_norm": "the overall length of C's axes",
    "v_mean": "the mean length of C's axes",
    "ps_norm": "the length of the step-size path",
    "ps_mean": "the mean entry of the step-size path",
    "pc_norm": "the length of the covariance path",
    "pc_mean": "the mean entry of the covariance path",
}


def _combined(templates: dict[str, str], words: dict[str, str], name: str) -> dict[str, str]:
    """Each template with each of the words, under a name made from the keys of both."""
    return {
        name.format(template=first, words=second): template.format(text)
        for first, template in templates.items()
        for second, text in words.items()
    }


DESCRIPTIONS = {
    **DYNAMICS,
    **VALUES,
    **SEARCH,
    **LANDSCAPE,
    **_combined(SUMMARIES, SEARCH_SIGNALS, "{words}_{template}"),
    **_combined(BY_DISTANCE, DISTANCES, "{template}_{words}"),
    **_combined(BY_NEARNESS, NEARNESS, "{template}_{words}"),
    **_combined(CURVES, CURVE_SAMPLES, "curve.{words}.{template}"),
}


def describe_feature(column: str) -> str:
    """What a column of any feature set measures. Any other name is given back as it is.

    >>> from dredes_analysis.features import describe_feature
    >>> describe_feature("sigma__step_sd")
    """
    if column in DESCRIPTIONS:
        return DESCRIPTIONS[column]
    family, _, percentage = column.rpartition("_")
    if family in BY_PERCENTAGE and percentage.isdecimal():
        return BY_PERCENTAGE[family].format(int(percentage))
    match column.split("__"):
        case [series, calculator, *parameters]:
            pairs = (" = ".join(p.replace('"', "").rsplit("_", 1)) for p in parameters)
            settings = f" ({', '.join(pairs)})" if parameters else ""
            return f"{calculator.replace('_', ' ')}{settings} of {SERIES.get(series, series)}"
    return column

"""The report's technical words and columns, in plain words."""

TERMS = {
    "A contest": (
        "is a set of algorithms that all ran the same functions of one suite and dimension, from "
        "whichever study. Nobody is judged at a budget that it was not given."
    ),
    "Precision": (
        "is how far the best value found is from the function's optimal value. Lower is better, "
        "and 1e-8 counts as solved."
    ),
    "A target": (
        "is a precision to reach. Where the optimum is unknown it is a gap instead: a percentage "
        "of the way from the best value that any run found (0) back to where the runs start (100)."
    ),
    "ERT": (
        "is the expected running time: the evaluations that an algorithm needs to reach a target "
        "if it starts again after each failure."
    ),
    "An ECDF": "shows what share of the targets the runs have reached after each budget.",
    "AOCC": (
        "is the area over the convergence curve: 0 for no progress, and 1 for a function solved "
        "at the first evaluation."
    ),
    "The effect": (
        "is the chance that a run of one algorithm beats a run of the other. At 0.5, neither is "
        "ahead."
    ),
    "Significant": (
        "means that a difference this large would arise by luck less than 5% of the time, allowing "
        "for the other tests of its family."
    ),
    "A feature": "is one number that describes how a run behaved.",
    "A baseline": (
        "is the score of the best prediction that uses no features. A model has learnt something "
        "from the runs' behaviour only as far as it beats its baseline."
    ),
    "R²": "is 1 for a perfect prediction, 0 for one as good as the mean, and below 0 for worse.",
}

# What follows a column's name under any table that has the column.
COLUMNS = {
    "aocc": "is the area over the convergence curve, from 0 to 1; higher is better.",
    "baseline": "is the score of the best prediction that uses no features.",
    "budget": "is the number of evaluations at which the runs are read.",
    "chance": "is the score of always guessing the same.",
    "critical_difference": "is the smallest gap between two mean ranks that is significant.",
    "effect": "is the chance that a run of the algorithm beats a run of the other; 0.5 is a tie.",
    "ert": "is the expected number of evaluations to reach the target; ∞ means that no run did.",
    "f1": "balances missed runs against false alarms, from 0 to 1.",
    "friedman_p": "tests whether the algorithms differ at all.",
    "mean_rank": "is the rank on each function, averaged; 1 is the best.",
    "measure": "says whether values are precisions (distances from the optimum) or raw values.",
    "p_holm": "is the p-value corrected for the other tests of its family.",
    "ratio": "is the running time divided by the reference's; below 1 is faster.",
    "score": "is the chance of beating a rival's run.",
}

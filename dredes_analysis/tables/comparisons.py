"""Which algorithm is better: tests on each function, and a ranking over all of them.

An entrant is an algorithm of one study, so runs of different studies meet but are never pooled.
"""

import math

import numpy as np
import pandas as pd
from scipy.special import chdtrc, ndtr

from dredes_analysis.common.errors import DredesError
from dredes_analysis.querying.archive import Archive
from dredes_analysis.tables.arguments import finite, optional_count
from dredes_analysis.tables.requirements import lacking
from dredes_analysis.tables.statistics import SIGNIFICANCE, holm, interval, resampled_means


def compare(
    archive: Archive, budget: int | None = None, target: float | None = 1e-8
) -> pd.DataFrame:
    """Two-sided rank-sum tests between each pair of algorithms on each function.

    Runs that reach the `target` precision are ordered by how soon, ahead of the others, which are
    ordered by their value at the `budget`; with `target=None` only values count. The default
    budget is the largest that every algorithm on the function had.

    `effect` is the chance that a run of `algorithm` beats one of `other_algorithm`. `p_holm` is
    corrected for all pairs on the function, and decides the `outcome` at the 5% level.

    >>> compare(archive).query("algorithm == 'active' and outcome == 'better'")
    """
    pairs = _contest(archive, "compare", budget, target)
    pairs["p_value"] = 2 * ndtr(-pairs.z.abs())
    pairs["p_holm"] = pairs.groupby(["suite", "dimension", "function_id"]).p_value.transform(holm)
    direction = np.where(pairs.effect > 0.5, "better", "worse")
    return pairs.assign(outcome=np.where(pairs.p_holm < SIGNIFICANCE, direction, "undecided"))


def rank(archive: Archive, budget: int | None = None, target: float | None = 1e-8) -> pd.DataFrame:
    """Each algorithm's `mean_rank` over the functions that all have run; 1 is the best.

    Runs are ordered as in `compare`. `low` to `high` is a 95% bootstrap interval over functions.
    `friedman_p` tests whether the algorithms differ at all, and two differ at the 5% level if their
    mean ranks are further apart than Nemenyi's `critical_difference`.

    >>> rank(archive)[["algorithm", "mean_rank", "critical_difference"]]
    """
    ranking = _contest(archive, "rank", budget, target)
    if not ranking.functions.any():
        raise DredesError(
            "rank needs a function that all algorithms of a suite and dimension have run; "
            "narrow the archive with select(study=...) or select(algorithm=...)"
        )
    fields = ranking[ranking.functions > 0].groupby(["suite", "dimension"]).ranks
    uncertainty = pd.concat(_uncertainty(ranks) for _, ranks in fields)
    return ranking.drop(columns="ranks").join(uncertainty)


def _contest(
    archive: Archive, query: str, budget: int | None, target: float | None
) -> pd.DataFrame:
    table = archive.query(
        query,
        budget=optional_count("budget", budget),
        target=-math.inf if target is None else finite("target", target),
    )
    if table.empty:
        raise lacking(archive, query, "two algorithms on one function, suite and dimension")
    return table


def _uncertainty(rank_lists: pd.Series) -> pd.DataFrame:
    from scipy.stats import studentized_range

    ranks = np.column_stack(rank_lists.tolist())
    functions, algorithms = ranks.shape
    low, high = interval(resampled_means(ranks, np.random.default_rng(0)))
    quantile = studentized_range.ppf(1 - SIGNIFICANCE, algorithms, np.inf)
    columns = {
        "low": low if functions > 1 else np.nan,
        "high": high if functions > 1 else np.nan,
        "critical_difference": quantile * np.sqrt(algorithms * (algorithms + 1) / (12 * functions)),
        "friedman_p": _friedman_p(ranks),
    }
    return pd.DataFrame(columns, index=rank_lists.index)


def _friedman_p(ranks: np.ndarray) -> float:
    """Friedman's test with ties. SciPy's refuses two algorithms."""
    centred, freedom = ranks - ranks.mean(), ranks.shape[1] - 1
    if not centred.any():
        return 1.0
    return chdtrc(freedom, freedom * np.sum(centred.sum(0) ** 2) / np.sum(centred**2))

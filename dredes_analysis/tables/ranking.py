"""Who meets whom, and which entrant is best over all the functions of a contest."""

import itertools
import math
from functools import cache

import numpy as np
import pandas as pd
from scipy.special import bdtr, chdtrc, ndtr

from dredes_analysis.querying.archive import Archive
from dredes_analysis.tables.arguments import optional_count, solved_at
from dredes_analysis.tables.requirements import without_rivals
from dredes_analysis.tables.statistics import SIGNIFICANCE, interval, resampled_means

MOST_EXACT_ORDERS = 100_000


def contests(archive: Archive) -> pd.DataFrame:
    """A row for each contest: entrants that all ran the same functions of a suite and dimension.

    The `main` one of a suite and dimension is the largest. `tiers` counts the budgets at which it
    is ranked. A contest with one entrant has no ranking.

    >>> da.contests(archive)[["contest", "entrants", "tiers"]]
    """
    archive.require_runs()
    return archive.sql("""
        SELECT * EXCLUDE (contest_id) REPLACE (coalesce(tiers, 0) AS tiers)
        FROM contests
        LEFT JOIN (SELECT contest_id, max(tier) AS tiers FROM tiers GROUP BY ALL) USING (contest_id)
        ORDER BY contest_id
    """)


def entrants(archive: Archive, budget: int | None = None) -> pd.DataFrame:
    """Who is in each tier of each contest, and why anybody else is `left_out`.

    >>> da.entrants(archive)[["contest", "budget", "entrant", "left_out"]]
    """
    return archive.query("entrants", budget=optional_count(budget, "budget"))


def function_ranks(
    archive: Archive, budget: int | None = None, target: float | None = 1e-8
) -> pd.DataFrame:
    """Each entrant's `rank` on each function, in each tier of each contest; 1 is the best.

    Entrants are ordered by their `score`, the chance that one of their runs beats a rival's. Runs
    are ordered as in `compare`.

    >>> da.function_ranks(archive).pivot(index="function_id", columns="entrant", values="rank")
    """
    table = _ranked(archive, "function_ranks", budget, target)
    return table.drop(columns=["contest_id", "entrant_id", "problem"])


def rank(archive: Archive, budget: int | None = None, target: float | None = 1e-8) -> pd.DataFrame:
    """Each entrant's `mean_rank` over the functions, in each tier of each contest; 1 is the best.

    Balanced runs give one ranking for a suite and dimension. Otherwise `main` marks the largest,
    and an entrant that is in none has a row that says why it is `left_out`.

    `low` to `high` is a 95% bootstrap interval over functions. `friedman_p` tests whether the
    entrants differ at all. An entrant's `outcome` is "worse" if it is further behind the leader
    than Nemenyi's `critical_difference`, and "too few functions" if nobody could be.

    >>> da.rank(archive)[["entrant", "mean_rank", "outcome"]]
    """
    table = _ranked(archive, "rank", budget, target)
    rankings = table[table["functions"] > 0].groupby(["contest", "tier"])
    verdicts = pd.concat(_verdicts(rows) for _, rows in rankings)
    table = table.loc[:, :"mean_rank"].join([verdicts, table.loc[:, "left_out":"restart"]])
    return table.fillna({"outcome": "left out", "restarts_differ": False}).astype(
        {"functions_needed": "Int64", "restarts_differ": bool}
    )


def _ranked(archive: Archive, query: str, budget: int | None, target: float | None) -> pd.DataFrame:
    table = archive.query(query, budget=optional_count(budget, "budget"), target=solved_at(target))
    if table.filter(["rank", "mean_rank"]).isna().all(axis=None):
        raise without_rivals(archive, query)
    return table


def _verdicts(ranking: pd.DataFrame) -> pd.DataFrame:
    ranks = np.column_stack(ranking["ranks"].tolist())
    functions, size = ranks.shape
    low, high = interval(resampled_means(ranks, np.random.default_rng(0)))
    if size == 2:
        wins, losses = np.count_nonzero(ranks == 1, axis=0)
        p_value, critical = _sign_test(wins, losses), _critical_lead(wins + losses) / functions
    else:
        p_value, critical = _friedman_p(ranks), _nemenyi(size, functions)
    needed = next(n for n in itertools.count(1) if _could_differ(size, n))
    behind = ranking["mean_rank"] - ranking["mean_rank"].min()
    outcomes = {
        "leader": behind == 0,
        "worse": behind > critical,
        "too few functions": np.full(size, functions < needed),
    }
    columns = {
        "low": low if functions > 1 else np.nan,
        "high": high if functions > 1 else np.nan,
        "critical_difference": critical,
        "friedman_p": p_value,
        "outcome": np.select(list(outcomes.values()), list(outcomes), "undecided"),
        "functions_needed": needed,
        "restarts_differ": ranking["restart"].nunique() > 1,
    }
    return pd.DataFrame(columns, index=ranking.index)


def _could_differ(size: int, functions: int) -> bool:
    """Whether an entrant that is always first would be significantly ahead of one always last."""
    if size == 2:
        return _sign_test(functions, 0) < SIGNIFICANCE
    return _nemenyi(size, functions) < size - 1


def _nemenyi(size: int, functions: int) -> float:
    return _range_quantile(size) * math.sqrt(size * (size + 1) / (12 * functions))


@cache
def _range_quantile(size: int) -> float:
    """Of the range of `size` standard normals. Importing SciPy's takes longer than a ranking."""
    least, width = np.linspace(-9, 9, 721, retstep=True)
    weights = size * width * np.exp(-(least**2) / 2) / math.sqrt(2 * math.pi)
    below, above = 0.0, 18.0
    while (middle := (below + above) / 2) not in (below, above):
        within = weights @ (ndtr(least + middle) - ndtr(least)) ** (size - 1)
        below, above = (middle, above) if within < 1 - SIGNIFICANCE else (below, middle)
    return middle


def _sign_test(wins: int, losses: int) -> float:
    """What Friedman's and Nemenyi's tests come to for two entrants, but exact."""
    return min(1.0, 2 * bdtr(min(wins, losses), wins + losses, 0.5))


def _critical_lead(decided: int) -> float:
    """A lead in functions won that parts significant leads from the rest. Leads go up in twos."""
    too_many = next(n for n in itertools.count() if _sign_test(decided - n, n) >= SIGNIFICANCE)
    return decided - 2 * too_many + 1


def _friedman_p(ranks: np.ndarray) -> float:
    """Friedman's test with ties, exact where all orders can be tried. SciPy's is never exact."""
    (functions, size), centred = ranks.shape, ranks - ranks.mean()
    if functions == 1 or not centred.any():
        return 1.0
    spread = np.sum(centred.sum(0) ** 2)
    if math.factorial(size) ** (functions - 1) > MOST_EXACT_ORDERS:
        return chdtrc(size - 1, (size - 1) * spread / np.sum(centred**2))
    orders, sums = np.array(list(itertools.permutations(range(size)))), centred[:1]
    for row in centred[1:]:
        sums = (sums[:, None] + row[orders]).reshape(-1, size)
    return np.mean(np.sum(sums**2, axis=1) >= spread)

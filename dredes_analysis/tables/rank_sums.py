"""The rank-sum test's p-values and verdicts, from the statistics of macros/rank_sums.sql."""

import math
from functools import cache, lru_cache
from itertools import count

import numpy as np
import pandas as pd
from scipy.special import ndtr

from dredes_analysis.common.compiling import kernel
from dredes_analysis.tables.statistics import SIGNIFICANCE, holm

# Up to 30 runs against 30. The work grows with the square of this.
MOST_EXACT_PAIRS = 900

# For each ground: the numbers of runs of the two sides, and the sizes of the groups of tied runs.
Design = tuple[tuple[int, int, tuple[int, ...]], ...]


def with_verdicts(table: pd.DataFrame, families: pd.Series, tests: pd.Series) -> pd.DataFrame:
    """The table with `p_value`, `p_holm`, `outcome` and `runs_needed` in place of the raw material.

    `runs_needed` is how many runs of each side could be significant in a family of that size.
    """
    tested = table[table["effect"].notna()]
    p_values, least, needed = [], [], []
    for effect, z, even, grounds, family_size in zip(
        *(tested[name].tolist() for name in ("effect", "z", "even", "grounds")),
        tests[tested.index].tolist(),
        strict=True,
    ):
        design = tuple((ground["m"], ground["n"], tuple(ground["ties"])) for ground in grounds)
        least.append(_least_p(tuple(ground[:2] for ground in design)))
        p_values.append(max(_p_value(design, effect, z, even), least[-1]))
        needed.append(_runs_needed(len(design), family_size))
    p_value, least_p, runs_needed = (
        pd.Series(column, tested.index, float).reindex(table.index)
        for column in (p_values, least, needed)
    )
    p_holm = holm(p_value, families, tests)
    decided = p_holm < SIGNIFICANCE
    outcomes = {
        "not comparable": p_value.isna(),
        "better": decided & (table["effect"] > 0.5),
        "worse": decided,
        "too few runs": least_p * tests >= SIGNIFICANCE,
    }
    return table.drop(columns=["even", "grounds"]).assign(
        p_value=p_value,
        p_holm=p_holm,
        outcome=np.select(list(outcomes.values()), list(outcomes), "undecided"),
        runs_needed=runs_needed.astype("Int64"),
    )


def _p_value(design: Design, effect: float, z: float, even: bool) -> float:
    """Two-sided. SciPy's exact test ignores ties, and its permutation test is far slower."""
    pairs = sum(m * n for m, n, _ in design)
    if not even or pairs > MOST_EXACT_PAIRS:
        return 2 * ndtr(-abs(z))
    at_most, at_least = _tails(design)
    half_wins = round(2 * pairs * effect)
    return min(1.0, 2 * at_most[half_wins], 2 * at_least[half_wins])


@lru_cache(maxsize=1024)
def _tails(design: Design) -> tuple[np.ndarray, np.ndarray]:
    """The chances of at most and of at least each number of half wins, if the sides are alike."""
    chances = np.ones(1)
    for m, n, ties in design:
        ways = _orderings(min(m, n), max(m, n), np.array(ties, np.int64))
        chances = np.convolve(chances, (ways if m <= n else ways[::-1]) / ways.sum())
    return chances.cumsum(), chances[::-1].cumsum()[::-1]


@kernel
def _orderings(m: int, n: int, ties: np.ndarray) -> np.ndarray:
    """The ways to pick m of the m + n runs, for each number of half wins over the rest.

    Going from the worst run up, ways[k, s] counts the picks of k runs whose doubled ranks sum to s.
    """
    total = m + n
    ways = np.zeros((m + 1, 2 * m * total + 1))
    ways[0, 0] = 1
    seen = 0
    for tied in ties[::-1]:
        doubled_rank = 2 * seen + tied - 1  # the group's mean rank, counted from 0
        for _ in range(tied):
            for k in range(min(seen + 1, m), max(m - total + seen, 0), -1):
                fewer, more = ways[k - 1], ways[k, doubled_rank:]
                for s in range((k - 1) * doubled_rank + 1):
                    more[s] += fewer[s]
            seen += 1
    return ways[m, m * (m - 1) : m * (m - 1) + 2 * m * n + 1].copy()


@cache
def _least_p(sizes: tuple[tuple[int, int], ...]) -> float:
    """The p-value if on every ground each run of one side beat each of the other."""
    return min(1.0, 2 / math.prod(math.comb(m + n, m) for m, n in sizes))


@cache
def _runs_needed(grounds: int, tests: int) -> int:
    enough = (n for n in count(1) if _least_p(((n, n),) * grounds) * tests < SIGNIFICANCE)
    return grounds * next(enough)

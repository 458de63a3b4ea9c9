"""COCO's simulated restarts: an unsuccessful run is followed by random ones until one succeeds.

The running time is then the length of some unsuccessful runs and one hitting time. Only the former
is simulated, and it is combined with every hitting time, which is both quicker and more accurate.
"""

from functools import cache

import numpy as np
import pandas as pd

from dredes_analysis.common.compiling import kernel

SAMPLES = 1024
DRAWS = 2**16
SEED = 0
RUN_LISTS = ["spent", "hit", "weights"]
STEP_LISTS = ["reached_before", "reached", *RUN_LISTS]


def shares_reached(steps: pd.DataFrame) -> list[np.ndarray]:
    """For each row of the query restart_steps, the share of its targets reached by each budget."""
    rows = zip(steps["budgets"], *(steps[name] for name in STEP_LISTS), strict=True)
    return [_shares(*map(np.asarray, row), _draws()) for row in rows]


def central_ranges(table: pd.DataFrame) -> np.ndarray:
    """For each row of the query ert_table, the range from the 10th to the 90th percentile."""
    rows = zip(*(table[name] for name in RUN_LISTS), strict=True)
    return np.array([_central_range(*map(np.asarray, row), _draws()) for row in rows])


@cache
def _draws() -> np.ndarray:
    """The same for every entrant, so that no result depends on who else is there."""
    return np.random.default_rng(SEED).integers(SAMPLES, size=DRAWS)


@kernel
def _shares(
    budgets: np.ndarray,
    reached_before: np.ndarray,
    reached: np.ndarray,
    spent: np.ndarray,
    hit: np.ndarray,
    weights: np.ndarray,
    draws: np.ndarray,
) -> np.ndarray:
    shares, targets = np.zeros(len(budgets)), reached.max()
    order = np.argsort(spent)
    failures, delays = 0, np.zeros(1)
    for target in range(targets):
        runs = order[(reached_before[order] <= target) & (target < reached[order])]
        won, lost = runs[hit[runs]], runs[~hit[runs]]
        if len(won) == 0:
            break
        total = weights[runs].sum()
        success = weights[won].sum() / total if len(lost) else 1.0
        if len(lost) > failures:  # Otherwise the runs that failed the last target fail this one.
            failures, delays = len(lost), _delays(spent[lost], weights[lost], success, draws)
        for run in won:
            for place in range(np.searchsorted(budgets, spent[run]), len(budgets)):
                in_time = _chance(delays, success, budgets[place] - spent[run])
                shares[place] += weights[run] / (total * success) * in_time
    return np.minimum(shares / targets, 1)


@kernel
def _central_range(
    spent: np.ndarray, hit: np.ndarray, weights: np.ndarray, draws: np.ndarray
) -> float:
    order = np.argsort(spent)
    won, lost = order[hit[order]], order[~hit[order]]
    if len(won) == 0:
        return np.nan
    mass = weights[won].sum()
    success = mass / weights[order].sum() if len(lost) else 1.0
    delays = _delays(spent[lost], weights[lost], success, draws) if len(lost) else np.zeros(1)
    ends = np.zeros(2)
    for end, level in enumerate((0.1, 0.9)):
        below, above = spent[won[0]] - 1, spent[won[-1]] + int(delays[-1])
        while above - below > 1:
            middle, reached = (below + above) // 2, 0.0
            for run in won:
                if spent[run] <= middle:
                    reached += weights[run] * _chance(delays, success, middle - spent[run])
            below, above = (below, middle) if reached > (level - 1e-9) * mass else (middle, above)
        ends[end] = above
    return ends[1] - ends[0]


@kernel
def _delays(
    lengths: np.ndarray, weights: np.ndarray, success: float, draws: np.ndarray
) -> np.ndarray:
    """Sorted samples of the evaluations lost before a success, given that the first run fails.

    `lengths` are those of the unsuccessful runs, in rising order. The numbers of failures are not
    drawn but are evenly spaced quantiles of their geometric distribution.
    """
    levels = (np.arange(SAMPLES) + 0.5) / SAMPLES
    lots = lengths[np.searchsorted(np.cumsum(weights) / weights.sum(), levels - 1e-12)]
    delays, drawn = np.zeros(SAMPLES), 0
    failure = round(1 - success, 12)  # The last digits of a sum of weights must decide nothing.
    failures, more_failures = 1, failure
    for sample in range(SAMPLES):
        while more_failures > 1 - levels[sample]:
            failures, more_failures = failures + 1, more_failures * failure
        for _ in range(failures):
            delays[sample] += lots[draws[drawn % DRAWS]]
            drawn += 1
    return delays if lengths[0] == lengths[-1] else np.sort(delays)


@kernel
def _chance(delays: np.ndarray, success: float, spare: float) -> float:
    """The chance that the failures before a success take no more than `spare` evaluations."""
    if spare >= delays[-1]:
        return 1.0
    return success + (1 - success) * np.searchsorted(delays, spare, side="right") / len(delays)

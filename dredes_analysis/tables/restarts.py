"""COCO's simulated restarts: an unsuccessful run is followed by random ones until one succeeds.

The running time is then the length of some unsuccessful runs, the delay, and one hitting time. Only
delays are simulated. Each is combined with every hitting time, which is quicker and more accurate.
"""

from functools import cache

import numpy as np
import pandas as pd

from dredes_analysis.common.compiling import kernel

SAMPLES = 1024
DRAWS = 2**16
SEED = 0
RUN_LISTS = ["spent", "hit", "weights"]
STEP_LISTS = [*RUN_LISTS, "reached_before", "reached"]


def shares_reached(steps: pd.DataFrame) -> list[np.ndarray]:
    """For each row of the query restart_steps, the share of its targets reached by each budget."""
    rows = zip(steps["budgets"], *(steps[name] for name in STEP_LISTS), strict=True)
    return [_shares(*map(np.asarray, row)) for row in rows]


def central_ranges(table: pd.DataFrame) -> np.ndarray:
    """For each row of the query ert_table, the range from the 10th to the 90th percentile."""
    ranges = np.full(len(table), np.nan)
    rows = zip(*(table[name] for name in ["successes", *RUN_LISTS]), strict=True)
    for row, (successes, spent, hit, weights) in enumerate(rows):
        if successes:
            order = spent.argsort()
            spent, hit, weights = spent[order], hit[order], weights[order]
            delays = np.sort(_delays(spent, weights, hit, ~hit, _draws()))
            ranges[row] = _central_range(spent, weights, hit, ~hit, delays)
    return ranges


def _shares(budgets: np.ndarray, spent: np.ndarray, *others: np.ndarray) -> np.ndarray:
    order = spent.argsort()
    spent, hit, weights, reached_before, reached = (column[order] for column in (spent, *others))
    # Each run has one step that covers a target. The same runs fail until a further one gives up.
    firsts = np.unique(np.append(reached_before[~hit], 0))
    shares, targets = np.zeros(len(budgets)), reached.max()
    for first, end in zip(firsts, [*firsts[1:], targets], strict=True):
        covers = (reached_before <= first) & (first < reached)
        won, lost = covers & hit, covers & ~hit
        if won.any():
            delays = np.sort(_delays(spent, weights, won, lost, _draws()))
            spans = hit * (np.minimum(reached, end) - np.maximum(reached_before, first))
            _add_shares(shares, budgets, spent, weights, won, lost, spans, delays)
    return np.minimum(shares / targets, 1)


@cache
def _draws() -> np.ndarray:
    """The same for every entrant, so that no result depends on who else is there."""
    return np.random.default_rng(SEED).integers(SAMPLES, size=DRAWS, dtype=np.int16)


# In what follows, `spent` rises, and `won` and `lost` pick the runs that hit and miss a target.


@kernel
def _mass(weights: np.ndarray, chosen: np.ndarray) -> float:
    total = 0.0
    for run in range(len(weights)):
        total += weights[run] * chosen[run]
    return total


@kernel
def _delays(
    spent: np.ndarray, weights: np.ndarray, won: np.ndarray, lost: np.ndarray, draws: np.ndarray
) -> np.ndarray:
    """Samples of the evaluations lost before a success, given that the first run fails.

    The numbers of failures are not drawn, but are evenly spaced quantiles of their distribution.
    """
    failing = _mass(weights, lost)
    if failing == 0:
        return np.zeros(1)
    # Rounded, since the last digits of a sum of weights must decide nothing.
    failure = np.rint(1e12 * failing / (failing + _mass(weights, won))) / 1e12
    lots, filled, passed = np.zeros(SAMPLES), 0, 0.0
    for run in range(len(spent)):
        passed += weights[run] * lost[run] / failing
        while filled < SAMPLES and filled + 0.5 < passed * SAMPLES + 1e-9:
            lots[filled], filled = spent[run], filled + 1
    delays, drawn, failures, more_failures = np.zeros(SAMPLES), 0, 1, failure
    for sample in range(SAMPLES):
        while more_failures > 1 - (sample + 0.5) / SAMPLES:
            failures, more_failures = failures + 1, more_failures * failure
        for _ in range(failures):
            delays[sample] += lots[draws[drawn & (DRAWS - 1)]]
            drawn += 1
    return delays


@kernel
def _chance(delays: np.ndarray, success: float, spare: float) -> float:
    """The chance that the failures before a success take no more than `spare` evaluations."""
    if spare < delays[0]:
        return success if spare >= 0 else 0.0
    if spare >= delays[-1]:
        return 1.0
    return success + (1 - success) * np.searchsorted(delays, spare, side="right") / len(delays)


@kernel
def _add_shares(
    shares: np.ndarray,
    budgets: np.ndarray,
    spent: np.ndarray,
    weights: np.ndarray,
    won: np.ndarray,
    lost: np.ndarray,
    spans: np.ndarray,
    delays: np.ndarray,
) -> None:
    """Add the chances of a success by each budget, for steps that each hit `spans` targets."""
    winning = _mass(weights, won)
    success = winning / (winning + _mass(weights, lost))
    for step in range(len(spent)):
        if spans[step] > 0:
            part = spans[step] * weights[step] / winning
            for place in range(len(budgets)):
                shares[place] += part * _chance(
                    delays, success, float(budgets[place] - spent[step])
                )


@kernel
def _central_range(
    spent: np.ndarray, weights: np.ndarray, won: np.ndarray, lost: np.ndarray, delays: np.ndarray
) -> float:
    """Both percentiles are found by bisection."""
    winning, ends = _mass(weights, won), np.zeros(2)
    success = winning / (winning + _mass(weights, lost))
    for end, level in enumerate((0.1, 0.9)):
        below, above = 0.0, spent[-1] + delays[-1]
        while above - below > max(1, 1e-15 * above):
            middle, reached = (below + above) // 2, 0.0
            for run in range(len(spent)):
                if won[run]:
                    reached += weights[run] * _chance(delays, success, middle - spent[run])
            enough = reached > (level - 1e-9) * winning
            below, above = (below, middle) if enough else (middle, above)
        ends[end] = above
    return ends[1] - ends[0]

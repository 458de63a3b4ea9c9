"""COCO's simulated restarts: an unsuccessful run is followed by random ones until one succeeds.

The running time is then the length of some unsuccessful runs, the delay, and one hitting time. Only
delays are simulated. Each is combined with every hitting time, which is quicker and more accurate.
"""

from functools import cache
from itertools import chain
from typing import NamedTuple

import numpy as np
import pandas as pd

from dredes_analysis.common.compiling import kernel
from dredes_analysis.common.parallel import run_tasks

SAMPLES = 1024
DRAWS = 2**16
SEED = 0
RUN_LISTS = ["spent", "hit", "weights"]
ROWS_IN_A_TASK = 500


class Steps(NamedTuple):
    """In a step, one run `spent` evaluations on the targets from `reached_before` to `reached`."""

    spent: np.ndarray
    hit: np.ndarray
    weights: np.ndarray
    reached_before: np.ndarray
    reached: np.ndarray


STEP_LISTS = list(Steps._fields)


def shares_reached(steps: pd.DataFrame) -> list[np.ndarray]:
    """For each row of the query restart_steps, the share of its targets reached by each budget."""
    rows = steps[["budgets", *STEP_LISTS]].to_numpy()
    parts = np.array_split(rows, 1 + len(rows) // ROWS_IN_A_TASK)
    return [*chain(*run_tasks(_shares_of_rows, parts, "Simulating restarts", threads=True))]


def central_ranges(table: pd.DataFrame) -> np.ndarray:
    """For each row of the query ert_table, the range from the 10th to the 90th percentile."""
    return np.array([_range(*row) for row in table[RUN_LISTS].to_numpy()])


def _shares_of_rows(rows: np.ndarray) -> list[np.ndarray]:
    return [_shares(*map(np.asarray, row)) for row in rows]


def _range(spent: np.ndarray, hit: np.ndarray, weights: np.ndarray) -> float:
    if not hit.any():
        return np.nan
    order = spent.argsort()
    spent, hit, weights = spent[order], hit[order], weights[order]
    delays = np.sort(_delays(spent, weights, hit, ~hit, _draws()))
    return _central_range(spent, weights, hit, ~hit, delays)


def _shares(budgets: np.ndarray, spent: np.ndarray, *others: np.ndarray) -> np.ndarray:
    order = spent.argsort()
    steps = Steps(*(column[order] for column in (spent, *others)))
    # The same runs fail on all targets of a stretch, which ends where a further one gives up.
    ends = np.unique(np.append(steps.reached_before[~steps.hit], [0, steps.reached.max()]))
    delays = _delays_of_stretches(steps, ends, _draws())
    delays.sort()  # NumPy's sort is several times as fast as Numba's
    return np.minimum(_targets_reached(steps, ends, delays, budgets) / ends[-1], 1)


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
        return np.zeros(SAMPLES)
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
def _outcomes(steps: Steps, target: int) -> tuple[np.ndarray, np.ndarray]:
    """Each run has one step that covers the target, which is either `won` or `lost`."""
    covers = (steps.reached_before <= target) & (target < steps.reached)
    return covers & steps.hit, covers & ~steps.hit


@kernel
def _delays_of_stretches(steps: Steps, ends: np.ndarray, draws: np.ndarray) -> np.ndarray:
    delays = np.zeros((len(ends) - 1, SAMPLES))
    for stretch in range(len(delays)):
        won, lost = _outcomes(steps, ends[stretch])
        if _mass(steps.weights, won) > 0:
            for sample, delay in enumerate(_delays(steps.spent, steps.weights, won, lost, draws)):
                delays[stretch, sample] = delay
    return delays


@kernel
def _targets_reached(
    steps: Steps, ends: np.ndarray, delays: np.ndarray, budgets: np.ndarray
) -> np.ndarray:
    """The expected number of targets reached by each budget."""
    reached = np.zeros(len(budgets))
    for stretch in range(len(delays)):
        first, end = ends[stretch], ends[stretch + 1]
        won, lost = _outcomes(steps, first)
        winning, sorted_delays = _mass(steps.weights, won), delays[stretch]
        success = winning / (winning + _mass(steps.weights, lost))
        for step in range(len(won)):
            targets = min(steps.reached[step], end) - max(steps.reached_before[step], first)
            if steps.hit[step] and targets > 0:
                part, spent = targets * steps.weights[step] / winning, steps.spent[step]
                for place in range(len(budgets)):
                    spare = float(budgets[place] - spent)
                    reached[place] += part * _chance(sorted_delays, success, spare)
    return reached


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

"""When a start of CMA-ES is over: the rules of the tutorial's appendix B.3, alike for all variants.

`restarts.py` says what follows.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from dredes_analysis.common.compiling import inlined, step
from runner.strategy.pinning import pinned_kernel
from runner.strategy.selection import offspring_value
from runner.strategy.state import State, of_run

RULES = (
    *(None, "degenerate", "condition", "tol_fun", "equal_values", "tol_x", "tol_x_up"),
    *("no_effect_axis", "no_effect_coord", "stagnation", "start_budget", "own_rule"),
)
DEGENERATE, CONDITION, TOL_FUN, EQUAL_VALUES, TOL_X, TOL_X_UP = range(1, 7)
NO_EFFECT_AXIS, NO_EFFECT_COORD, STAGNATION, START_BUDGET, OWN_RULE = range(7, 12)

VALUE_TOLERANCE = STEP_TOLERANCE = 1e-12
LARGEST_GROWTH = 1e4
LARGEST_CONDITION = 1e14
LONGEST_HISTORY = 20_000
SMALLEST_SIGMA, LARGEST_SIGMA = 1e-16, 1e6  # for the safeguard of restart = "reset"

WATCH = np.dtype(
    [
        ("first_sigma", "f8"),
        ("allowance", "f8"),  # evaluations that this start may use
        ("value_scale", "f8"),  # the widest range of values in a start's first generation
        ("equal_bests", "i8"),  # generations in a row with the same best value
        ("asked", "?"),  # an own rule wants this start to end
    ],
    align=True,
)


class Stopping(NamedTuple):
    watch: Any  # WATCH
    bests: np.ndarray  # (run, generation), as rings
    medians: np.ndarray
    spare: np.ndarray
    safeguard_only: bool
    value_tolerance: float
    default_sigma: float


def new_stopping(
    runs: int, generations: int, safeguard_only: bool, precision: float, default_sigma: float
) -> Stopping:
    """`precision` is the study's target, which TolFun must not keep a run from reaching."""
    length = 1 if safeguard_only else min(generations, LONGEST_HISTORY)
    tolerance = min(VALUE_TOLERANCE, precision / 10) if precision >= 0 else VALUE_TOLERANCE
    histories = np.empty((runs, length)), np.empty((runs, length)), np.empty(length)
    return Stopping(np.zeros(runs, WATCH), *histories, safeguard_only, tolerance, default_sigma)


@pinned_kernel
def finish_generation(state: State, s: Stopping, live: np.ndarray, refreshed: np.ndarray) -> bool:
    """Count the generation and set each run's `now.stop`. Returns whether any is set."""
    any_stop = False
    for i in live:
        run = of_run(state, i)
        run.now.generation += 1
        run.now.age += 1
        run.now.evaluations += run.c.lam
        smallest, largest = extreme_eigenvalues(run)
        if refreshed[i] and smallest > 0:
            for j in range(run.c.d):
                run.D[j] = math.sqrt(run.eigenvalues[j])
        ill_conditioned = largest > LARGEST_CONDITION * smallest
        if s.watch[i].asked:
            run.now.stop, s.watch[i].asked = OWN_RULE, False
        elif s.safeguard_only:
            sound = SMALLEST_SIGMA < run.now.sigma < LARGEST_SIGMA and not ill_conditioned
            run.now.stop = 0 if sound else DEGENERATE
        elif smallest == 0 or not 0 < run.now.sigma < math.inf:
            run.now.stop = DEGENERATE
        elif ill_conditioned:
            run.now.stop = CONDITION
        else:
            run.now.stop = rule_on_values(run, s, i) or rule_on_steps(run, s, i, largest)
        any_stop |= run.now.stop != 0
    return any_stop


@inlined
def extreme_eigenvalues(run: State) -> tuple[float, float]:
    """The smallest and the largest, or 0 and infinity unless all are positive and finite."""
    smallest, largest = math.inf, 0.0
    for eigenvalue in run.eigenvalues:
        if not 0 < eigenvalue < math.inf:
            return 0.0, math.inf
        smallest, largest = min(smallest, eigenvalue), max(largest, eigenvalue)
    return smallest, largest


@inlined
def rule_on_values(run: State, s: Stopping, i: int) -> int:
    watch, bests, medians = s.watch[i], s.bests[i], s.medians[i]
    age, lam = run.now.age, run.c.lam
    best, worst = ranked_value(run, 0), ranked_value(run, lam - 1)
    repeated = age > 1 and best == bests[(age - 2) % len(bests)]
    watch.equal_bests = watch.equal_bests + 1 if repeated else 1
    slot = (age - 1) % len(bests)
    bests[slot], medians[slot] = best, ranked_value(run, lam // 2)
    if age == 1 and worst - best < math.inf:
        watch.value_scale = max(watch.value_scale, worst - best)

    window = 10 + math.ceil(30 * run.c.d / lam)
    # An objective whose values are all tiny would otherwise count as solved from the start.
    tolerance = s.value_tolerance * min(1.0, watch.value_scale)
    if age >= window and worst - best < tolerance and is_flat(bests, age, window, worst, tolerance):
        return TOL_FUN
    if watch.equal_bests >= window:
        return EQUAL_VALUES
    # Medians are costly, so this rule looks ten times in each of its windows.
    window = min(max(window + 110, age // 5), len(bests))
    due = age >= window >= 120 and age % (window // 10) == 0
    if due and stagnates(bests, age, window, s.spare) and stagnates(medians, age, window, s.spare):
        return STAGNATION
    return START_BUDGET if age * lam >= watch.allowance else 0


@inlined
def ranked_value(run: State, rank: int) -> float:
    value = offspring_value(run, rank)
    return math.inf if math.isnan(value) else value


@step
def is_flat(bests: np.ndarray, age: int, window: int, worst: float, tolerance: float) -> bool:
    low = high = worst
    for generation in range(age - window, age):
        best = bests[generation % len(bests)]
        low, high = min(low, best), max(high, best)
    return high - low < tolerance


@step
def stagnates(history: np.ndarray, age: int, window: int, spare: np.ndarray) -> bool:
    """Whether the median of the window's last 30% is no better than that of its first 30%."""
    part = spare[: math.ceil(0.3 * window)]
    return median(history, age - len(part), part) >= median(history, age - window, part)


@step
def median(ring: np.ndarray, first: int, part: np.ndarray) -> float:
    """The middle value of a stretch of a ring, by Hoare's selection in its copy `part`."""
    slot = first % len(ring)
    for i in range(len(part)):
        part[i] = ring[slot]
        slot = slot + 1 if slot + 1 < len(ring) else 0
    low, middle, high = 0, len(part) // 2, len(part) - 1
    while low < high:
        pivot, i, j = part[middle], low, high
        while i <= j:
            while part[i] < pivot:
                i += 1
            while pivot < part[j]:
                j -= 1
            if i <= j:
                part[i], part[j] = part[j], part[i]
                i, j = i + 1, j - 1
        low, high = i if j < middle else low, j if middle < i else high
    return part[middle]


@inlined
def rule_on_steps(run: State, s: Stopping, i: int, largest_eigenvalue: float) -> int:
    sigma, first_sigma = run.now.sigma, s.watch[i].first_sigma
    # Measured from the box as well, since a cautious first σ has every reason to grow.
    if sigma * math.sqrt(largest_eigenvalue) > LARGEST_GROWTH * max(first_sigma, s.default_sigma):
        return TOL_X_UP
    axis = run.now.age % run.c.d
    longest, axis_has_effect, coordinates_have_effect = 0.0, False, True
    for j in range(run.c.d):
        deviation, mean = sigma * math.sqrt(run.C[j, j]), run.mean[j]
        longest = max(longest, deviation, sigma * abs(run.pc[j]))
        axis_has_effect |= mean + 0.1 * sigma * run.D[axis] * run.B[axis, j] != mean
        coordinates_have_effect &= mean + 0.2 * deviation != mean
    if longest < STEP_TOLERANCE * first_sigma:
        return TOL_X
    if not axis_has_effect:
        return NO_EFFECT_AXIS
    return 0 if coordinates_have_effect else NO_EFFECT_COORD

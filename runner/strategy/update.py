"""The update of CMA-ES from a generation's values. `adapt` reads as the whole of it."""

import math

import numpy as np

from dredes_analysis.common.compiling import inlined, lean_kernel, step
from runner.strategy.constants import Constants
from runner.strategy.eigen import decompose
from runner.strategy.selection import beats, select
from runner.strategy.state import Scratch, State, of_run, squared_mahalanobis, start
from runner.strategy.vectors import add_scaled, dot, fill, set_scaled

SMALLEST_SIGMA, LARGEST_SIGMA = 1e-16, 1e6
LARGEST_CONDITION = 1e14
SUCCESS_RATE = 0.3  # how fast s of msr and tpa follows the latest generation
MSR_QUANTILE = 0.3


def tell(
    state: State,
    c: Constants,
    scratch: Scratch,
    live: np.ndarray,
    points: np.ndarray,
    values: np.ndarray,
    generation: int,
) -> None:
    """Update the live runs. A run that degenerates returns to its start, and so has age 0."""
    _adapt_all(state, c, scratch, live, points, values)
    refresh = generation % c.eigenvector_gap == 0
    decompose(state.C, live, state.eigenvalues, state.B, refresh)
    _settle_all(state, c, live, refresh)


@lean_kernel
def _adapt_all(
    state: State,
    c: Constants,
    scratch: Scratch,
    live: np.ndarray,
    points: np.ndarray,
    values: np.ndarray,
) -> None:
    for i in range(len(live)):
        run = of_run(state, live[i])
        set_scaled(run.f, 1.0, values[i], c.lam)
        adapt(run, c, scratch, points[i])


@inlined
def adapt(run: State, c: Constants, scratch: Scratch, x: np.ndarray) -> None:
    if c.elitist and run.now.age > 0:
        for i in range(c.mu):
            for j in range(c.d):
                run.y[c.lam + i, j] = (run.parents[i, j] - run.mean[j]) / run.now.sigma
    select(run, c, scratch)
    recombine(run, c, scratch.ranking)
    stalled = update_paths(run, c)
    adapt_covariance(run, c, scratch.ranking, stalled)
    if c.msr:
        exponent = median_success_exponent(run, c, scratch.order)
    elif c.tpa:
        exponent = two_point_exponent(run, c)
    else:
        exponent = c.c_sigma / c.d_sigma * (math.sqrt(dot(run.ps, run.ps, c.d)) / c.chi - 1)  # (44)
    run.now.sigma *= math.exp(min(exponent, 1.0))
    if c.elitist:
        keep_parents(run, c, scratch.ranking, x)
    run.now.age += 1


@inlined
def recombine(run: State, c: Constants, ranking: np.ndarray) -> None:
    fill(run.y_w, 0.0)
    for i in range(c.mu):
        add_scaled(run.y_w, c.weights[i], run.y[ranking[i]], c.d)  # (41)
    add_scaled(run.mean, run.now.sigma, run.y_w, c.d)  # (42)


@inlined
def update_paths(run: State, c: Constants) -> bool:
    """Returns whether p_c stalled (h_σ = 0) because p_σ is long."""
    gain = math.sqrt(c.c_sigma * (2 - c.c_sigma) * c.mu_eff)
    set_scaled(run.ps, 1 - c.c_sigma, run.ps, c.d)
    for j in range(c.d):
        add_scaled(run.ps, gain * dot(run.B[j], run.y_w, c.d) / run.D[j], run.B[j], c.d)  # (43)
    warm_up = 1 - (1 - c.c_sigma) ** (2 * (run.now.age + 1))
    stalled = math.sqrt(dot(run.ps, run.ps, c.d) / warm_up) >= (1.4 + 2 / (c.d + 1)) * c.chi
    set_scaled(run.pc, 1 - c.c_c, run.pc, c.d)
    if not stalled:
        add_scaled(run.pc, math.sqrt(c.c_c * (2 - c.c_c) * c.mu_eff), run.y_w, c.d)  # (45)
    return stalled


@inlined
def adapt_covariance(run: State, c: Constants, ranking: np.ndarray, stalled: bool) -> None:
    """(47), on the lower triangle, which is then mirrored so that C stays exactly symmetric."""
    decay = 1 - c.c_1 + stalled * c.c_1 * c.c_c * (2 - c.c_c)
    for weight in c.weights:
        decay -= c.c_mu * weight
    for i in range(c.d):
        for j in range(i + 1):
            run.C[i, j] = decay * run.C[i, j] + c.c_1 * run.pc[i] * run.pc[j]
    for rank in range(len(c.weights)):
        y, weight = run.y[ranking[rank]], c.weights[rank]
        if weight < 0:
            weight *= c.d / squared_mahalanobis(run, y)  # (46)
        for i in range(c.d):
            add_scaled(run.C[i], c.c_mu * weight * y[i], y, i + 1)
    for i in range(c.d):
        for j in range(i):
            run.C[j, i] = run.C[i, j]


@inlined
def median_success_exponent(run: State, c: Constants, order: np.ndarray) -> float:
    if run.now.age > 0:
        successes = 0
        for i in range(c.lam):
            successes += beats(run.f[i], run.now.f_to_beat)
        surplus = 2 / c.lam * (successes - (c.lam + 1) / 2)
        run.now.success += SUCCESS_RATE * (surplus - run.now.success)
    run.now.f_to_beat = offspring_quantile(run.f, c.lam, order)
    return run.now.success / (2 - 2 / c.d)


@step
def offspring_quantile(f: np.ndarray, lam: int, order: np.ndarray) -> float:
    """Interpolated as by numpy.quantile. `order` may also hold an elitist's parents."""
    place = MSR_QUANTILE * (lam - 1)
    below, rank = math.nan, 0
    for i in order:
        if i < lam:
            if rank > place:
                share = place - (rank - 1)
                if share == 0 or below == f[i]:
                    return below
                return (1 - share) * below + share * f[i]
            below, rank = f[i], rank + 1
    return below


@inlined
def two_point_exponent(run: State, c: Constants) -> float:
    if run.now.has_test_pair:
        lead = 0  # the backward point's rank minus the forward point's; equal values rank alike
        for i in range(c.lam):
            lead += int(beats(run.f[i], run.f[1])) - int(beats(run.f[i], run.f[0]))
        run.now.success += SUCCESS_RATE * (lead / (c.lam - 1) - run.now.success)
    return run.now.success / math.sqrt(c.d)


@inlined
def keep_parents(run: State, c: Constants, ranking: np.ndarray, x: np.ndarray) -> None:
    # From the back, since a surviving parent can only move to a later place.
    for place in range(c.mu - 1, -1, -1):
        i = ranking[place]
        set_scaled(run.parents[place], 1.0, x[i] if i < c.lam else run.parents[i - c.lam], c.d)
        run.f[c.lam + place] = run.f[i]


@lean_kernel
def _settle_all(state: State, c: Constants, live: np.ndarray, refreshed: bool) -> None:
    for i in live:
        run = of_run(state, i)
        if has_degenerated(run):
            start(run, c)
        elif refreshed:
            for j in range(c.d):
                run.D[j] = math.sqrt(run.eigenvalues[j])


@inlined
def has_degenerated(run: State) -> bool:
    smallest, largest = math.inf, 0.0
    for eigenvalue in run.eigenvalues:
        if not 0 < eigenvalue < math.inf:
            return True
        smallest, largest = min(smallest, eigenvalue), max(largest, eigenvalue)
    sound_sigma = SMALLEST_SIGMA < run.now.sigma < LARGEST_SIGMA
    return not sound_sigma or largest > LARGEST_CONDITION * smallest

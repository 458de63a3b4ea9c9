"""The update of the mean, the paths and C from a generation's values. `adapt` is the whole of it.

The step size follows, by one of the rules in `rules.py`.
"""

import math

import numpy as np

from dredes_analysis.common.compiling import inlined, lean_kernel
from runner.strategy.pinning import pinned_kernel
from runner.strategy.selection import select
from runner.strategy.state import Scratch, State, add_whitened, of_run, squared_mahalanobis
from runner.strategy.vectors import add_scaled, copy, dot, fill, scale


@pinned_kernel
def adapt_all(
    state: State,
    scratch: Scratch,
    live: np.ndarray,
    points: np.ndarray,
    values: np.ndarray,
    refresh: np.ndarray,
) -> None:
    """Also sets `refresh` to whether a run's eigenvectors are due."""
    for i in live:
        run = of_run(state, i)
        copy(run.f, values[run.now.first_row :], run.c.lam)
        adapt(run, scratch, points[run.now.first_row :])
        refresh[i] = (run.now.generation + 1) % run.c.eigenvector_gap == 0


@inlined
def adapt(run: State, scratch: Scratch, x: np.ndarray) -> None:
    if run.c.elitist:
        admit_elders(run)
    select(run, scratch)
    recombine(run, scratch.ranking)
    stalled = update_paths(run)
    adapt_covariance(run, scratch.ranking, stalled)
    if run.c.elitist:
        keep_parents(run, scratch.ranking, x)


@inlined
def recombine(run: State, ranking: np.ndarray) -> None:
    fill(run.y_w, 0.0)
    for i in range(run.c.mu):
        add_scaled(run.y_w, run.weights[i], run.y[ranking[i]], run.c.d)  # (41)
    add_scaled(run.mean, run.now.sigma, run.y_w, run.c.d)  # (42)


@inlined
def update_paths(run: State) -> bool:
    """Returns whether p_c stalled (h_σ = 0) because p_σ is long."""
    c = run.c
    scale(run.ps, 1 - c.c_sigma, c.d)
    add_whitened(run.ps, math.sqrt(c.c_sigma * (2 - c.c_sigma) * c.mu_eff), run, run.y_w)  # (43)
    warm_up = 1 - (1 - c.c_sigma) ** (2 * (run.now.age + 1))
    stalled = math.sqrt(dot(run.ps, run.ps, c.d) / warm_up) >= (1.4 + 2 / (c.d + 1)) * c.chi
    scale(run.pc, 1 - c.c_c, c.d)
    if not stalled:
        add_scaled(run.pc, math.sqrt(c.c_c * (2 - c.c_c) * c.mu_eff), run.y_w, c.d)  # (45)
    return stalled


@inlined
def adapt_covariance(run: State, ranking: np.ndarray, stalled: bool) -> None:
    """(47), on the lower triangle, which is then mirrored so that C stays exactly symmetric."""
    c = run.c
    decay = 1 - c.c_1 + stalled * c.c_1 * c.c_c * (2 - c.c_c)
    for rank in range(c.weighted):
        decay -= c.c_mu * run.weights[rank]
    for i in range(c.d):
        scale(run.C[i], decay, i + 1)
    add_outer_product(run.C, c.c_1, run.pc)  # the rank-one update
    for rank in range(c.weighted):  # the rank-μ update
        y, weight = run.y[ranking[rank]], run.weights[rank]
        if weight < 0:
            weight *= c.d / squared_mahalanobis(run, y)  # (46)
        add_outer_product(run.C, c.c_mu * weight, y)
    for i in range(c.d):
        for j in range(i):
            run.C[j, i] = run.C[i, j]


@inlined
def add_outer_product(C: np.ndarray, factor: float, y: np.ndarray) -> None:
    """Add a multiple of yyᵀ to the lower triangle."""
    for i in range(len(y)):
        add_scaled(C[i], factor * y[i], y, i + 1)


@inlined
def admit_elders(run: State) -> None:
    """The last parents compete again, with their steps measured from the present mean and σ."""
    for i in range(run.now.elders):
        for j in range(run.c.d):
            run.y[run.c.lam + i, j] = (run.elders[i, j] - run.mean[j]) / run.now.sigma


@inlined
def keep_parents(run: State, ranking: np.ndarray, x: np.ndarray) -> None:
    lam = run.c.lam
    # From the back, since a surviving parent can only move to a later place.
    for place in range(run.c.mu - 1, -1, -1):
        i = ranking[place]
        copy(run.elders[place], x[i] if i < lam else run.elders[i - lam], run.c.d)
        run.f[lam + place] = run.f[i]
    run.now.elders = run.c.mu


@lean_kernel
def limit_deviations(state: State, live: np.ndarray, largest: np.ndarray) -> None:
    """Shrink C along each coordinate whose standard deviation is above its limit."""
    for i in live:
        run = of_run(state, i)
        for j in range(run.c.d):
            factor = largest[j] / (run.now.sigma * math.sqrt(run.C[j, j]))
            if factor < 1:
                run.pc[j] *= factor
                for k in range(run.c.d):
                    run.C[j, k] *= factor
                    run.C[k, j] *= factor

"""From standard normal vectors to a generation's points."""

import math

import numpy as np

from dredes_analysis.common.compiling import inlined, lean_kernel, step
from runner.strategy.constants import Constants
from runner.strategy.state import Scratch, State, of_run, squared_mahalanobis
from runner.strategy.vectors import add_scaled, dot, fill, set_scaled

THRESHOLD_DECAY = 0.995


@lean_kernel
def ask(
    state: State,
    c: Constants,
    scratch: Scratch,
    live: np.ndarray,
    normals: np.ndarray,
    slot: int,
    evaluations: int,
    points: np.ndarray,
) -> None:
    """Put the λ points of the i-th live run in `points[i]`."""
    budget_left = max(0.0, 1 - evaluations / c.budget)
    threshold = c.initial_threshold * budget_left**THRESHOLD_DECAY
    for i in range(len(live)):
        run = of_run(state, live[i])
        mutate(run, c, scratch, normals[live[i], slot], threshold)
        sigma = run.now.sigma
        for k in range(c.lam):
            for j in range(c.d):
                points[i, k, j] = run.mean[j] + sigma * run.y[k, j]  # (40)


@inlined
def mutate(run: State, c: Constants, scratch: Scratch, z: np.ndarray, threshold: float) -> None:
    """Fill `run.y`. In a subspace of k dimensions, only the first k entries of each z are used."""
    k = run.now.sampled_dimension
    steps_per_sample = 2 if c.mirrored else 1
    run.now.has_test_pair = c.tpa and place_test_pair(run, c, math.sqrt(dot(z[0], z[0], k)))
    first = 2 if run.now.has_test_pair else 0
    z = z[first // steps_per_sample :]
    if c.orthogonal:
        orthogonalise(z, k)
    if threshold > 0:
        lengthen(z, k, threshold)
    axes = scratch.axes
    if k < c.d:
        subspace_axes(run.C, run.P, k, axes, scratch.matrix)
    else:
        for j in range(c.d):
            set_scaled(axes[j], run.D[j], run.B[j], c.d)
    for sample, i in enumerate(range(first, c.lam, steps_per_sample)):
        set_scaled(run.y[i], z[sample, 0], axes[0], c.d)
        for j in range(1, k):
            add_scaled(run.y[i], z[sample, j], axes[j], c.d)  # (39)
        if c.mirrored and i + 1 < c.lam:
            set_scaled(run.y[i + 1], -1.0, run.y[i], c.d)


@inlined
def place_test_pair(run: State, c: Constants, length: float) -> bool:
    """tpa: the first two steps go along and against the last shift of the mean, if there is one."""
    forward, k = run.y[0], run.now.sampled_dimension
    if k < c.d:
        fill(forward, 0.0)
        for j in range(k):
            add_scaled(forward, dot(run.P[j], run.y_w, c.d), run.P[j], c.d)
    else:
        set_scaled(forward, 1.0, run.y_w, c.d)
    squared = squared_mahalanobis(run, forward)
    if squared == 0:
        return False
    set_scaled(run.y[1], -length / math.sqrt(squared), forward, c.d)
    set_scaled(forward, -1.0, run.y[1], c.d)
    return True


@step
def orthogonalise(z: np.ndarray, k: int) -> None:
    """Gram-Schmidt on as many samples as can be orthogonal. Each keeps its length."""
    for i in range(1, min(len(z), k)):
        squared_length = dot(z[i], z[i], k)
        for j in range(i):
            add_scaled(z[i], -dot(z[i], z[j], k) / dot(z[j], z[j], k), z[j], k)
        set_scaled(z[i], math.sqrt(squared_length / dot(z[i], z[i], k)), z[i], k)


@step
def lengthen(z: np.ndarray, k: int, threshold: float) -> None:
    """Threshold convergence: reflect each length below the threshold about it."""
    for i in range(len(z)):
        length = math.sqrt(dot(z[i], z[i], k))
        if 0 < length < threshold:
            set_scaled(z[i], (2 * threshold - length) / length, z[i], k)


@step
def subspace_axes(C: np.ndarray, P: np.ndarray, k: int, axes: np.ndarray, L: np.ndarray) -> None:
    """Set the first k axes to the rows of LᵀP, where LLᵀ = PCPᵀ is the Cholesky factorisation."""
    d = len(C)
    for i in range(k):
        row_of_PC = axes[i]
        fill(row_of_PC, 0.0)
        for j in range(d):
            if P[i, j] != 0:
                add_scaled(row_of_PC, P[i, j], C[j], d)
        for j in range(i + 1):
            rest = dot(row_of_PC, P[j], d) - dot(L[i], L[j], j)
            if j == i:
                L[i, i] = math.sqrt(max(rest, 0.0))  # rounding, near the limit on C's condition
            else:
                L[i, j] = rest / L[j, j] if L[j, j] > 0 else 0.0
    for j in range(k):
        fill(axes[j], 0.0)
        for i in range(j, k):
            add_scaled(axes[j], L[i, j], P[i], d)

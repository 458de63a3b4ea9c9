"""From standard normal vectors to a generation's points."""

import math

import numpy as np

from dredes_analysis.common.compiling import inlined, step
from runner.strategy.lanes import WIDTH, add_product, load, store
from runner.strategy.pinning import pinned_kernel
from runner.strategy.state import Scratch, State, of_run
from runner.strategy.vectors import add_scaled, copy, dot, fill, scale, set_scaled

THRESHOLD_DECAY = 0.995


@pinned_kernel
def sample(
    state: State,
    scratch: Scratch,
    live: np.ndarray,
    normals: np.ndarray,
    first_threshold: float,
    budget: int,
    points: np.ndarray,
) -> None:
    """Put the λ points of each live run in its rows of `points`."""
    for i in live:
        run = of_run(state, i)
        threshold = 0.0
        if first_threshold > 0:
            budget_left = max(0.0, 1 - run.now.evaluations / budget)
            threshold = first_threshold * budget_left**THRESHOLD_DECAY
        mutate(run, scratch, normals[i, run.now.drawn : run.now.drawn + run.c.samples], threshold)
        run.now.drawn += run.c.samples
        sigma, x = run.now.sigma, points[run.now.first_row :]
        for k in range(run.c.lam):
            for j in range(run.c.d):
                x[k, j] = run.mean[j] + sigma * run.y[k, j]  # (40)


@inlined
def mutate(run: State, scratch: Scratch, z: np.ndarray, threshold: float) -> None:
    """Fill `run.y`. In a subspace of k dimensions, only the first k entries of each z are used."""
    d, k, lam = run.c.d, run.now.sampled_dimension, run.c.lam
    steps_per_sample = 2 if run.c.mirrored else 1
    z = z[run.now.placed // steps_per_sample :]
    if run.c.orthogonal:
        orthogonalise(z, k)
    if threshold > 0:
        lengthen(z, k, threshold)
    axes = scratch.axes
    if k < d:
        subspace_axes(run.C, run.P, k, axes, scratch.matrix)
    else:
        for j in range(d):
            set_scaled(axes[j], run.D[j], run.B[j], d)
    for row, i in enumerate(range(run.now.placed, lam, steps_per_sample)):
        combine(axes, z[row], k)  # (39)
        copy(run.y[i], axes[d], d)
        if run.c.mirrored and i + 1 < lam:
            set_scaled(run.y[i + 1], -1.0, run.y[i], d)


@inlined
def combine(axes: np.ndarray, z: np.ndarray, k: int) -> None:
    """Set the spare last row to the sum of the first k axes, each times its entry of z."""
    length = axes.shape[1]
    for column in range(0, length, WIDTH):
        total = z[0] * load(axes, column)
        for j in range(1, k):
            total = add_product(total, z[j], load(axes, j * length + column))
        store(axes[-1], column, total)


@step
def orthogonalise(z: np.ndarray, k: int) -> None:
    """Gram-Schmidt on as many samples as can be orthogonal. Each keeps its length."""
    for i in range(1, min(len(z), k)):
        squared_length = dot(z[i], z[i], k)
        for j in range(i):
            add_scaled(z[i], -dot(z[i], z[j], k) / dot(z[j], z[j], k), z[j], k)
        scale(z[i], math.sqrt(squared_length / dot(z[i], z[i], k)), k)


@step
def lengthen(z: np.ndarray, k: int, threshold: float) -> None:
    """Threshold convergence: reflect each length below the threshold about it."""
    for i in range(len(z)):
        length = math.sqrt(dot(z[i], z[i], k))
        if 0 < length < threshold:
            scale(z[i], (2 * threshold - length) / length, k)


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

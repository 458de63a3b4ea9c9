"""Two-point adaptation, `tpa`: σ grows when a step along the mean's last shift beats one back."""

import math

import numpy as np

from runner.strategy.pinning import pinned_kernel
from runner.strategy.selection import beats
from runner.strategy.state import State, of_run, squared_mahalanobis
from runner.strategy.step_size import SUCCESS_RATE, StepSizeRule, change_sigma
from runner.strategy.vectors import add_scaled, copy, dot, fill, set_scaled


class TwoPoint(StepSizeRule):
    def __init__(self, runs: int) -> None:
        self._success = np.zeros(runs)

    def place(self, state: State, live: np.ndarray, normals: np.ndarray) -> None:
        _place_pair(state, live, normals)

    def adapt(self, state: State, live: np.ndarray) -> None:
        _adapt(state, live, self._success)


@pinned_kernel
def _place_pair(state: State, live: np.ndarray, normals: np.ndarray) -> None:
    """The pair is as long in C's metric as a normal sample. Without a shift there is none."""
    for i in live:
        run = of_run(state, i)
        forward, d, k = run.y[0], run.c.d, run.now.sampled_dimension
        if k < d:
            fill(forward, 0.0)
            for j in range(k):
                add_scaled(forward, dot(run.P[j], run.y_w, d), run.P[j], d)
        else:
            copy(forward, run.y_w, d)
        squared = squared_mahalanobis(run, forward)
        run.now.placed = 0 if squared == 0 else 2
        if run.now.placed:
            z = normals[i, run.now.drawn]
            set_scaled(run.y[1], -math.sqrt(dot(z, z, k)) / math.sqrt(squared), forward, d)
            set_scaled(forward, -1.0, run.y[1], d)


@pinned_kernel
def _adapt(state: State, live: np.ndarray, success: np.ndarray) -> None:
    for i in live:
        run = of_run(state, i)
        if run.now.age == 0:
            success[i] = 0.0
        if run.now.placed:
            lead = 0  # the backward point's rank minus the forward point's; equal values rank alike
            for k in range(run.c.lam):
                lead += int(beats(run.f[k], run.f[1])) - int(beats(run.f[k], run.f[0]))
            success[i] += SUCCESS_RATE * (lead / (run.c.lam - 1) - success[i])
        change_sigma(run, success[i] / math.sqrt(run.c.d))

"""What a built-in step-size rule is, and the default one."""

import math

import numpy as np

from dredes_analysis.common.compiling import inlined
from runner.strategy.pinning import pinned_kernel
from runner.strategy.state import State, of_run
from runner.strategy.vectors import dot

SUCCESS_RATE = 0.3  # how fast a rule that counts successes follows the latest generation


class StepSizeRule:
    """A rule for all runs of a batch. It holds its own state, and renews that at age 0."""

    def __init__(self, runs: int) -> None:
        pass

    @staticmethod
    def check(dimension: int) -> None:
        """Raise a DredesError where the rule cannot work."""

    def place(self, state: State, live: np.ndarray, normals: np.ndarray) -> None:
        """Before sampling: set the first `now.placed` steps in `y`, if the rule needs its own."""

    def adapt(self, state: State, live: np.ndarray) -> None:
        """After the update of the mean, the paths and C: change σ."""
        raise NotImplementedError


@inlined
def change_sigma(run: State, exponent: float) -> None:
    run.now.sigma *= math.exp(min(exponent, 1.0))


class Cumulative(StepSizeRule):
    """σ grows when p_σ is longer than it would be under random selection."""

    def adapt(self, state: State, live: np.ndarray) -> None:
        _adapt_cumulatively(state, live)


@pinned_kernel
def _adapt_cumulatively(state: State, live: np.ndarray) -> None:
    for i in live:
        run = of_run(state, i)
        length = math.sqrt(dot(run.ps, run.ps, run.c.d))
        change_sigma(run, run.c.c_sigma / run.c.d_sigma * (length / run.c.chi - 1))  # (44)

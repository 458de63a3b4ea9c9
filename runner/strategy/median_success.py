"""The median success rule, `msr`: σ grows when many offspring beat the last generation's."""

import numpy as np

from dredes_analysis.common.compiling import inlined
from dredes_analysis.common.errors import DredesError
from runner.strategy.pinning import pinned_kernel
from runner.strategy.selection import beats, offspring_value
from runner.strategy.state import State, of_run
from runner.strategy.step_size import SUCCESS_RATE, StepSizeRule, change_sigma

QUANTILE = 0.3


class MedianSuccess(StepSizeRule):
    def __init__(self, runs: int) -> None:
        self._success, self._f_to_beat = np.zeros(runs), np.zeros(runs)

    @staticmethod
    def check(dimension: int) -> None:
        if dimension == 1:
            raise DredesError("msr needs a dimension of at least 2: its damping is 2 - 2/d")

    def adapt(self, state: State, live: np.ndarray) -> None:
        _adapt(state, live, self._success, self._f_to_beat)


@pinned_kernel
def _adapt(state: State, live: np.ndarray, success: np.ndarray, f_to_beat: np.ndarray) -> None:
    for i in live:
        run = of_run(state, i)
        lam = run.c.lam
        if run.now.age == 0:
            success[i] = 0.0
        else:
            successes = 0
            for k in range(lam):
                successes += beats(run.f[k], f_to_beat[i])
            surplus = 2 / lam * (successes - (lam + 1) / 2)
            success[i] += SUCCESS_RATE * (surplus - success[i])
        f_to_beat[i] = _quantile(run)
        change_sigma(run, success[i] / (2 - 2 / run.c.d))


@inlined
def _quantile(run: State) -> float:
    """Interpolated as by numpy.quantile."""
    place = QUANTILE * (run.c.lam - 1)
    below, above = offspring_value(run, int(place)), offspring_value(run, int(place) + 1)
    share = place - int(place)
    return below if share == 0 or below == above else (1 - share) * below + share * above

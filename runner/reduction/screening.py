"""Which variables matter, found by moving one at a time.

The steps are long, so this also works on plateaus, on rugged functions and under noise.
"""

from collections.abc import Callable

import numpy as np

from runner.reduction.gaussian import Gaussian

Evaluate = Callable[[np.ndarray], np.ndarray]

FIRST_LOOK = 10  # if as many variables in a row matter, too few are inert to go on
ROUNDS = 3
CONFIRMATIONS = 3
REPEATS_UNDER_NOISE = 6
NOISE_RANGES = 1.5  # a change counts beyond this many ranges of the repeated values


class Baseline:
    """A point's value, against which others are told apart in spite of any noise."""

    def __init__(self, evaluate: Evaluate, point: np.ndarray, noisy: bool) -> None:
        values = evaluate(np.tile(point, (REPEATS_UNDER_NOISE if noisy else 1, 1)))
        self._evaluate, self.point, self._value = evaluate, point, values.mean()
        self.tolerance = NOISE_RANGES * np.ptp(values)

    def changes_with(self, variables: np.ndarray, moved: np.ndarray) -> bool:
        """Whether the value changes when these variables are taken from `moved`."""
        point = self.point.copy()
        point[variables] = moved[variables]
        # Under noise a change must show twice.
        return all(self._differs(point) for _ in range(2 if self.tolerance else 1))

    def _differs(self, point: np.ndarray) -> bool:
        return not abs(self._evaluate(point[None])[0] - self._value) <= self.tolerance


def noise_at(evaluate: Evaluate, point: np.ndarray) -> float:
    return float(np.ptp(evaluate(np.array([point, point]))))


def screen(
    evaluate: Evaluate,
    wide: Gaussian,
    known: np.ndarray,
    noisy: bool,
    spread: float,
    rng: np.random.Generator,
) -> np.ndarray:
    """A mask of the variables that matter, the `known` ones among them; all, if in doubt.

    `spread` is how much a generation's values differ. Noise beyond that would hide too many.
    """
    matters, d = known.copy(), len(known)
    baseline = Baseline(evaluate, wide.mean, noisy)
    if baseline.tolerance > spread:
        return np.ones(d, bool)
    for _ in range(ROUNDS):
        moved = baseline.point + wide.sigma * rng.choice([-1, 1], d) * rng.uniform(0.5, 1.5, d)
        for tried, variable in enumerate(rng.permutation(np.flatnonzero(~matters)), start=1):
            matters[variable] = baseline.changes_with(variable, moved)
            if tried == FIRST_LOOK and matters.sum() == known.sum() + tried:
                return np.ones(d, bool)
        if matters.all():
            break
        # A variable may matter only elsewhere, or only together with others.
        for point in (wide.mean, *wide.sample(CONFIRMATIONS - 1, rng)):
            baseline = Baseline(evaluate, point, noisy)
            if baseline.changes_with(~matters, point + wide.steps(1, rng)[0]):
                break
        else:
            return matters
    return np.ones(d, bool)

"""Evaluations that `auto` makes to learn about the objective. Like any others, they count."""

from dataclasses import replace

import numpy as np

from runner.optimizers import OptimizerProblem
from runner.reduction.gaussian import Gaussian


class Probes:
    """The objective in coordinates that are scaled like the search's, but not bent at the bounds.

    Only there do the gradients of a function of k directions lie in one subspace.
    """

    def __init__(self, problem: OptimizerProblem) -> None:
        self._problem, self._space = problem, problem.space
        self._floor = self._space.floor / self._space.scale
        self._ceiling = self._space.ceiling / self._space.scale

    def __call__(self, points: np.ndarray) -> np.ndarray:
        space = self._space
        return self.searched(space.to_search(points * space.scale) if space.bounded else points)

    def searched(self, points: np.ndarray) -> np.ndarray:
        """The values at points of the search itself. Any that is not finite is NaN."""
        values = self._problem.search(points)
        return np.where(np.isfinite(values), values, np.nan)

    def inside(self, points: np.ndarray) -> np.ndarray:
        """Where points of the search really are."""
        space = self._space
        return space.to_problem(points) / space.scale if space.bounded else points

    def fitted(self, points: np.ndarray, steps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Points near these, and their steps shortened alike, so that none leaves the bounds."""
        room = (self._ceiling - self._floor) / 3
        steps = steps / max(1, (np.abs(steps) / room).max())
        reach = np.abs(steps).max(axis=0)
        return points.clip(self._floor + reach, self._ceiling - reach), steps

    def unmirrored(self, whole: Gaussian) -> Gaussian:
        """The same distribution of real points, from a mean that is not beyond a mirror."""
        if not self._space.bounded:
            return whole
        mean = self._space.to_search(self._space.to_problem(whole.mean))
        nudge = 1e-6 * self._space.sigma
        signs = np.where(self.inside(whole.mean + nudge) < self.inside(whole.mean - nudge), -1, 1)
        return replace(
            whole, mean=mean, axes=whole.axes * signs, ps=whole.ps * signs, pc=whole.pc * signs
        )

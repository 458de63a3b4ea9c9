"""Steps out of a subspace, to notice when a direction that was dropped matters after all."""

import math
from dataclasses import replace

import numpy as np

from runner.reduction.gaussian import Gaussian
from runner.reduction.search import Search

EVALUATIONS_BETWEEN_LOOKS = 50
SPREADS_TO_GAIN = 2  # less could come from a subspace that is slightly askew
ROUNDING = 1e-13  # of a value


class Watch:
    """Tries a step from the best point and its opposite, along a random dropped direction.

    Only a gain counts, not a mere change: a subspace that is askew still holds an optimum. The
    step is kept at the length at which it costs as much as the generation's values differ.
    """

    LAST_LOOKS = 5

    def __init__(self, search: Search, rng: np.random.Generator) -> None:
        self._search, self._rng = search, rng
        self._length, self._imbalance = math.inf, 1.0
        self._last_look = search.problem.evaluations

    def is_due(self) -> bool:
        return self._search.problem.evaluations >= self._last_look + EVALUATIONS_BETWEEN_LOOKS

    def finds_gain(self) -> bool:
        search = self._search
        assert search.slice
        self._last_look = search.problem.evaluations
        best, middle = search.best_and_middle_value()
        if not math.isfinite(best):
            return False
        spread = max(ROUNDING * abs(best), middle - best)
        self._length = min(self._length, search.start.sigma)
        outside = search.slice.complement
        step = self._length * self._rng.standard_normal(len(outside)) @ outside
        changes = (
            search.problem.search(
                search.points[np.nanargmin(search.values)] + np.array([step, -step])
            )
            - best
        )
        cost = sum(changes.tolist()) / 2  # the slope cancels, and the curvature remains
        if (changes < -SPREADS_TO_GAIN * spread).any():
            self._imbalance = math.sqrt(cost / spread) if cost > spread > 0 else 1.0
            return True
        self._length *= 4 if cost <= spread / 16 else max(0.01, math.sqrt(spread / cost))
        return False

    def widened(self) -> Gaussian:
        """The search's state, as wide outside the subspace as the step that gained.

        C should follow the curvature, and takes long to unlearn a wrong shape. So the inside
        widens until a step there costs as much, and the outside, which mattered less, is never
        the narrower.
        """
        search = self._search
        assert search.slice
        whole = search.whole()
        inside = whole.axes[-search.k :]
        longest = float(np.linalg.norm(inside, 2))
        sigma = max(whole.sigma, min(whole.sigma * self._imbalance, search.start.sigma / longest))
        outside = max(self._length / sigma, longest) * search.slice.complement
        return replace(whole, sigma=sigma, axes=np.vstack([outside, inside]))

"""A problem's box, and the coordinates in which CMA-ES searches it.

Search coordinates are unbounded. With bounds, each variable is scaled so that its range is as wide
as the widest, and points are folded into the box: unchanged in its inner 90%, bent by a parabola
near a bound, and mirrored beyond. An optimum on a bound thus becomes a smooth one.
"""

import math
from functools import cached_property
from typing import Any

import numpy as np

from dredes_analysis.common.compiling import lean_kernel

USUAL_BOX = 5.0  # from -5 to 5, where a problem does not say
SIGMA_SHARE = 0.2  # of the box's width
START_MARGIN = 0.1
BEND_MARGIN = 0.05
LARGEST_DEVIATION = 1 / 3  # wider samples would be folded into mere noise


class Space:
    """`lower` and `upper` are the box. `floor` and `ceiling` are infinite where it may be left."""

    def __init__(
        self,
        lower: np.ndarray,
        upper: np.ndarray,
        closed_below: Any = False,
        closed_above: Any = False,
    ) -> None:
        self.lower, self.upper = np.array(lower, float), np.array(upper, float)
        self.floor = np.where(closed_below, self.lower, -np.inf)
        self.ceiling = np.where(closed_above, self.upper, np.inf)
        self.bounded = bool(np.any(closed_below) or np.any(closed_above))
        self.dimension = len(self.lower)
        self._width = self.upper - self.lower
        self.scale = self._width / self._width.max()  # x = scale * u, well inside the box
        self.sigma = SIGMA_SHARE * float(self._width.max())
        self.diagonal = float(np.linalg.norm(self._width / self.scale))
        self.is_plain = not self.bounded and bool((self.scale == 1).all())

    @cached_property
    def largest_deviations(self) -> np.ndarray | None:
        """Of a sample, in search coordinates."""
        if not self.bounded:
            return None
        return LARGEST_DEVIATION * (self.ceiling - self.floor) / self.scale

    def draw_start(self, rng: np.random.Generator) -> np.ndarray:
        share = START_MARGIN + (1 - 2 * START_MARGIN) * rng.random(self.dimension)
        return (self.lower + share * self._width) / self.scale

    def to_problem(self, points: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
        """Rows in search coordinates as the problem's own. It may be the same array."""
        if self.is_plain:
            return points
        out = np.multiply(points, self.scale, out=out, order="C")
        if self.bounded:
            _fold(out.reshape(-1, self.dimension), self.floor, self.ceiling, self._width)
        return out

    def to_search(self, x: np.ndarray) -> np.ndarray:
        if self.bounded:
            margin = BEND_MARGIN * self._width
            for bound, inward in ((self.floor, 1), (self.ceiling, -1)):
                distance = np.clip(inward * (x - bound), 0, margin)
                unbent = bound + inward * (2 * np.sqrt(margin * distance) - margin)
                x = np.where(distance < margin, unbent, x)
        return x / self.scale


@lean_kernel
def _fold(points: np.ndarray, floor: np.ndarray, ceiling: np.ndarray, width: np.ndarray) -> None:
    for x in points:
        for j in range(len(x)):
            margin = BEND_MARGIN * width[j]
            low, high, u = floor[j] - margin, ceiling[j] + margin, x[j]
            if not low <= u <= high and high - low < math.inf:
                u = low + (u - low) % (2 * (high - low))
            u = 2 * low - u if u < low else 2 * high - u if u > high else u
            if u < floor[j] + margin:
                u = floor[j] + (u - low) * ((u - low) / (4 * margin))
            elif u > ceiling[j] - margin:
                u = ceiling[j] - (high - u) * ((high - u) / (4 * margin))
            x[j] = u

"""The subspace that a smooth objective's gradients span, found by finite differences.

A function of k directions has all its gradients in those k. A full gradient costs d evaluations,
but the rank shows in far fewer: the slopes at m points along m random directions form an m×m
matrix, which is singular once m exceeds k. So the matrix grows until it is, and only then are k
gradients completed.
"""

import math

import numpy as np

from runner.reduction.gaussian import Gaussian
from runner.reduction.probes import Probes

EPSILON = float(np.finfo(float).eps)
# Steps in units of σ, the likeliest first. The long ones suit single precision and rounded values.
STEPS = (1e-7, 1e-5, 1e-3, 1e-9)
GOOD_ERROR, USABLE_ERROR = 1e-6, 3e-3  # of a slope, relative to the slopes
# Irrational, so that values which are rounded to a grid cannot look linear.
SHORTER = 1 / math.sqrt(5)
SPARE_ROWS = 2  # beyond the rank; a square random matrix is often nearly singular by chance
ERRORS_PER_ENTRY = 3  # a singular value counts if entries of this many errors cannot explain it
CONFIRMATIONS = 3
UNEXPLAINED = 0.05  # what steps across the span may change, as a share of what steps along it do


def gradient_span(
    probes: Probes, around: Gaussian, most: int, rng: np.random.Generator
) -> np.ndarray | None:
    """Orthonormal rows that span the gradients, or None if `most` do not, or they are no guide.

    Giving up takes at most (most + 3)² evaluations, and 18 to choose the step.
    """
    largest = min(most + SPARE_ROWS, len(around.axes))
    if largest <= SPARE_ROWS:
        return None
    slopes = Slopes(probes, around, rng)
    while slopes.usable:
        if (rank := slopes.rank()) is not None:
            return slopes.span(rank) if rank else None
        if slopes.size == largest:
            break
        slopes.grow()
    return None


class Slopes:
    """The growing matrix of slopes of an objective under a search distribution.

    It moves only along `around.axes`, in whose units the gradients are best conditioned.
    """

    def __init__(self, probes: Probes, around: Gaussian, rng: np.random.Generator) -> None:
        self._probes, self._around, self._rng = probes, around, rng
        n = len(around.axes)
        self._directions = around.sigma * np.linalg.qr(rng.standard_normal((n, n))).Q @ around.axes
        self._points = np.empty((0, len(around.mean)))
        self._values = np.empty(0)
        self._errors = np.empty(0)
        self._rises = np.empty((0, 0))
        self._step = self._best_step()

    @property
    def size(self) -> int:
        return len(self._points)

    @property
    def usable(self) -> bool:
        """False on plateaus, under noise, and where values are not finite."""
        return self._step > 0 and bool(np.isfinite(self._rises).all())

    def grow(self) -> None:
        """Add a direction and a point, for 2·size + 3 evaluations."""
        m = self.size
        column = self._rises_at(np.arange(m), self._directions[m : m + 1])
        point = self._sample(1)
        self._points = np.vstack([self._points, point])
        self._values = np.append(self._values, self._probes(point))
        row = self._rises_at(np.array([m]), self._directions[: m + 1])
        self._rises = np.vstack([np.hstack([self._rises, column]), row])
        nearer = self._rises_at(np.array([m]), SHORTER * self._directions[m : m + 1])
        self._errors = np.append(self._errors, _error(row[0, m], nearer[0, 0]))

    def rank(self) -> int | None:
        """How many directions matter, or None while the matrix is too small to tell."""
        if self.size <= SPARE_ROWS:
            return None
        lengths = np.linalg.svd(self._rises / self._row_errors(), compute_uv=False)
        rank = int((lengths > ERRORS_PER_ENTRY * self.size).sum())
        return rank if rank + SPARE_ROWS <= self.size else None

    def span(self, rank: int) -> np.ndarray | None:
        """Orthonormal rows that span the gradients, the steepest first; None if that fails."""
        from scipy.linalg import qr

        errors = self._row_errors()
        telling = qr((self._rises / errors).T, mode="r", pivoting=True)[1][:rank]
        rest = self._rises_at(telling, self._directions[self.size :])
        rises = np.hstack([self._rises[telling], rest]) / errors[telling]
        if not np.isfinite(rises).all() or not self._explains(np.linalg.qr(rises.T).Q.T):
            return None
        gradients = np.linalg.lstsq(self._directions, rises.T, rcond=0)[0]
        return np.linalg.svd(gradients.T, full_matrices=False).Vh

    def _explains(self, span: np.ndarray) -> bool:
        """Whether long steps across the span change little. Gradients miss a staircase."""
        z = self._rng.standard_normal((CONFIRMATIONS, len(self._directions)))
        along = z @ span.T @ span
        steps = np.array([along, z - along]) @ self._directions
        points, steps = self._probes.fitted(self._points[:CONFIRMATIONS], steps)
        values = self._probes(points)
        inside, outside = (np.abs(self._probes(points + step) - values).sum() for step in steps)
        return bool(outside < UNEXPLAINED * inside)

    def _sample(self, count: int) -> np.ndarray:
        return self._probes.inside(self._around.sample(count, self._rng))

    def _rises_at(self, rows: np.ndarray, directions: np.ndarray) -> np.ndarray:
        moved = self._points[rows, None] + self._step * directions
        values = self._probes(moved.reshape(-1, moved.shape[-1]))
        return values.reshape(moved.shape[:2]) - self._values[rows, None]

    def _row_errors(self) -> np.ndarray:
        """A single measured error may be small by luck, so the typical one is a floor."""
        sizes = np.abs(self._rises).mean(axis=1)
        sloping = sizes > 0
        typical = np.median(self._errors[sloping] / sizes[sloping]) if sloping.any() else 0.0
        errors = np.max([self._errors, typical * sizes, EPSILON * np.abs(self._values)], axis=0)
        return np.where(errors > 0, errors, 1.0)[:, None]

    def _best_step(self) -> float:
        """The step over which the objective is most nearly linear, or 0 if none will do."""
        points = self._sample(2)
        values, directions = self._probes(points), self._directions[[0, -1]]
        best, least = 0.0, USABLE_ERROR
        for step in STEPS:
            far = self._probes(points + step * directions) - values
            near = self._probes(points + SHORTER * step * directions) - values
            if (error := _error(far, near).sum()) < least * (rise := np.abs(far).sum()):
                best, least = step, error / rise
            if least < GOOD_ERROR:
                break
        return best


def _error(far: np.ndarray, near: np.ndarray) -> np.ndarray:
    """How far the rise over a whole step is from what the rise over a part of it predicts."""
    return np.abs(far - near / SHORTER)

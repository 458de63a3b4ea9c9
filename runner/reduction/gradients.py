"""The subspace that a smooth objective's gradients span, found by finite differences.

A function of k directions has all its gradients in those k. A full gradient costs d evaluations,
but the rank shows in far fewer: the slopes at m points along m random directions form an m×m
matrix, which is singular once m exceeds k. So the matrix grows until it is, and only then are k
gradients completed.
"""

import math

import numpy as np
lazy from scipy.linalg import qr

from runner.reduction.gaussian import Gaussian
from runner.reduction.probes import Probes

EPSILON = float(np.finfo(float).eps)
# Steps in units of σ, the likeliest first. The long ones suit single precision and rounded values.
STEPS = (1e-7, 1e-5, 1e-3, 1e-9)
GOOD_ERROR, USABLE_ERROR = 1e-6, 3e-3  # of a slope, relative to the slopes
# Irrational, so that values which are rounded to a grid cannot look linear.
SHORTER = 1 / math.sqrt(5)
SPARE_ROWS = 2  # beyond the rank; a square random matrix is often nearly singular by chance
MOST_SPARE_ROWS = 6
ERRORS_PER_ENTRY = 3  # a singular value counts if entries of this many errors cannot explain it
MOST_DRAWS = 8
CONFIRMATIONS, LONG_STEP = 4, 2.5
UNEXPLAINED = 0.02  # what steps across the span may change, as a share of what steps along it do


def gradient_span(
    probes: Probes, around: Gaussian, most: int, rng: np.random.Generator
) -> np.ndarray | None:
    """Orthonormal rows that span the gradients, or None if `most` do not, or they are no guide.

    Giving up takes up to about (most + 3)² evaluations.
    """
    largest = min(most + SPARE_ROWS, len(around.axes))
    if largest <= SPARE_ROWS:
        return None
    slopes, refuted = Slopes(probes, around, rng), 0
    while slopes.usable:
        if (rank := slopes.rank()) is not None and rank > refuted:
            if slopes.explains(rank):
                return slopes.span(rank)
            refuted = rank  # further points may show further gradients
        if slopes.size == largest or (rank is not None and slopes.size >= rank + MOST_SPARE_ROWS):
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
        point, value = self._sample(1)
        self._points = np.vstack([self._points, point])
        self._values = np.append(self._values, value)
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

    def explains(self, rank: int) -> bool:
        """Whether long steps across the gradients change little. Gradients miss a staircase."""
        m, n = self.size, len(self._directions)
        span = np.linalg.svd(self._rises / self._row_errors()).Vh[:rank]
        z = LONG_STEP * self._rng.standard_normal((min(m, CONFIRMATIONS), m))
        along = z @ span.T @ span
        # Lengthened so that these m directions stand in for all n.
        parts = [along * math.sqrt(n / m), (z - along) * math.sqrt((n - rank) / (m - rank))]
        steps = np.array(parts) @ self._directions[:m]
        points, steps = self._probes.fitted(self._points[: len(z)], steps)
        values = self._probes(points)
        inside, outside = (
            np.nansum(np.abs(self._probes(points + step) - values)) for step in steps
        )
        return bool(outside < UNEXPLAINED * inside)

    def span(self, rank: int) -> np.ndarray | None:
        """Orthonormal rows that span the gradients, the steepest first; None if that fails."""
        errors = self._row_errors()
        telling = qr((self._rises / errors).T, mode="r", pivoting=True)[1][:rank]
        rest = self._rises_at(telling, self._directions[self.size :])
        rises = np.hstack([self._rises[telling], rest]) / errors[telling]
        if not np.isfinite(rises).all():
            return None
        gradients = np.linalg.lstsq(self._directions, rises.T, rcond=0)[0]
        return np.linalg.svd(gradients.T, full_matrices=False).Vh

    def _sample(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Points and their values, drawn again a few times where there is no value."""
        points, values = np.empty((count, len(self._around.mean))), np.full(count, np.nan)
        for _ in range(MOST_DRAWS):
            if (missing := np.isnan(values)).any():
                points[missing] = self._probes.inside(self._around.sample(missing.sum(), self._rng))
                values[missing] = self._probes(points[missing])
        return points, values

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
        (points, values), directions = self._sample(2), self._directions[[0, -1]]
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

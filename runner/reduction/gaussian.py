"""The state of a CMA-ES as plain arrays, and how it passes into and out of a subspace."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np


@dataclass(frozen=True)
class Gaussian:
    """A point is `mean + sigma * z @ axes` for a standard normal z, so C is `axes.T @ axes`."""

    mean: np.ndarray
    sigma: float
    axes: np.ndarray
    ps: np.ndarray
    pc: np.ndarray

    @classmethod
    def spherical(cls, mean: np.ndarray, sigma: float) -> Self:
        return cls(mean, sigma, np.eye(len(mean)), np.zeros(len(mean)), np.zeros(len(mean)))

    def steps(self, count: int, rng: np.random.Generator) -> np.ndarray:
        return self.sigma * rng.standard_normal((count, len(self.axes))) @ self.axes

    def sample(self, count: int, rng: np.random.Generator) -> np.ndarray:
        return self.mean + self.steps(count, rng)


class Slice:
    """A Gaussian cut through its mean along the orthonormal rows of `basis`.

    `inside` is the conditional distribution there, in the k coordinates of the basis. What is
    left of C and of the paths waits outside, so that `lift(inside)` is the whole Gaussian again.
    """

    def __init__(self, whole: Gaussian, basis: np.ndarray) -> None:
        self.basis, k = basis, len(basis)
        self.complement = complement(basis)
        frame = np.vstack([self.complement, basis])
        # The last k rows of a triangular factor lie in the subspace. Working on factors, not on
        # C, keeps the short axes accurate.
        triangle = np.asarray(np.linalg.qr(whole.axes @ frame.T, mode="r"))
        self.inside = Gaussian(
            np.zeros(k), whole.sigma, triangle[-k:, -k:], basis @ whole.ps, basis @ whole.pc
        )
        self._outside = replace(
            whole,
            axes=triangle[:-k] @ frame,
            ps=whole.ps - self.inside.ps @ basis,
            pc=whole.pc - self.inside.pc @ basis,
        )

    def points(self, coordinates: np.ndarray) -> np.ndarray:
        return self._outside.mean + coordinates @ self.basis

    def lift(self, inside: Gaussian) -> Gaussian:
        """The whole Gaussian, with the outside shrunk or grown as much as the inside has."""
        growth = _size(inside.axes) / _size(self.inside.axes)
        return Gaussian(
            mean=self.points(inside.mean),
            sigma=inside.sigma,
            axes=np.vstack([growth * self._outside.axes, inside.axes @ self.basis]),
            ps=self._outside.ps + inside.ps @ self.basis,
            pc=growth * self._outside.pc + inside.pc @ self.basis,
        )


def complement(basis: np.ndarray) -> np.ndarray:
    """Orthonormal rows that span all the directions across the basis."""
    return np.linalg.qr(basis.T, mode="complete").Q.T[len(basis) :]


def orthonormal_span(rows: np.ndarray) -> np.ndarray:
    """Orthonormal rows with the same span."""
    _, lengths, directions = np.linalg.svd(rows, full_matrices=False)
    return directions[lengths > 1e-9 * lengths[0]]


def _size(axes: np.ndarray) -> float:
    """The geometric mean of the principal axes' lengths."""
    return float(np.exp(np.linalg.slogdet(axes).logabsdet / len(axes)))

"""The features of `landscape` that come from fitting polynomials to the sample."""

from functools import cache

import numpy as np
from scipy.linalg.lapack import dgeqrf, dtrtrs

from dredes_analysis.features.black_box.statistics import SMALLEST_RATIO, log_ratio

# A fit's time grows with the square of its terms. The full quadratic of 40 variables has 860.
MOST_TERMS = 1000
# Gives a term that repeats others, as x² does for a binary x, a coefficient of about 0.
RIDGE = 1e-11
MODELS = ("linear", "sphere", "separable", "quadratic")
SHAPE = ("condition", "second_axis", "middle_axis", "concavity", "rotation")


class NestedFits:
    """Least-squares fits with an intercept and the first so many terms, from one QR factorisation.

    Each term is a row. A fit with more terms than the points can support gives NaN.
    """

    def __init__(self, terms: np.ndarray, f: np.ndarray, weights: np.ndarray | None = None) -> None:
        self.points, count = len(f), len(terms)
        weights = np.ones(self.points) if weights is None else weights
        rows = np.vstack([terms, f])
        rows = (rows - (rows @ weights**2 / (weights @ weights))[:, None]) * weights
        self.norms = np.sqrt(np.einsum("ij,ij->i", rows, rows))
        scaled = rows / np.where(self.norms > 0, self.norms, 1)[:, None]
        ridge = RIDGE * np.eye(count + 1)
        ridge[-1, -1] = 0
        self.R = dgeqrf(np.hstack([scaled, ridge]).T, overwrite_a=True)[0][: count + 1]

    def has(self, count: int) -> bool:
        return count < len(self.R) and can_fit(count, self.points) and self.norms[-1] > 0

    def unexplained(self, count: int) -> float:
        """1 less the adjusted R²."""
        if not self.has(count):
            return np.nan
        rest = self.R[count:, -1]
        return rest @ rest * (self.points - 1) / (self.points - count - 1)

    def coefficients(self, count: int) -> np.ndarray:
        if not self.has(count):
            return np.full(count, np.nan)
        solution = dtrtrs(self.R[:count, :count], self.R[:count, -1])[0]
        return np.where(self.norms[:count] > 0, solution * self.norms[-1] / self.norms[:count], 0)


def can_fit(terms: int, points: int) -> bool:
    return terms <= min(points - 2, MOST_TERMS)


def meta_models(X: np.ndarray, f: np.ndarray) -> dict[str, float]:
    """How well linear and quadratic models fit, without and with the products of their terms."""
    d = X.shape[1]
    linear, quadratic = (
        NestedFits(_with_products(terms, terms), f) for terms in (X.T, np.vstack([X.T, X.T**2]))
    )
    slopes, curvatures = np.abs(linear.coefficients(d)), np.abs(quadratic.coefficients(2 * d)[d:])
    if linear.unexplained(d) < SMALLEST_RATIO:  # the curvature of a plane is rounding
        curvatures[:] = np.nan
    return {
        "ela_meta.lin_simple.adj_r2": 1 - linear.unexplained(d),
        "ela_meta.lin_simple.coef.min_scaled": slopes.min(),
        "ela_meta.lin_simple.coef.max_scaled": slopes.max(),
        "ela_meta.lin_simple.coef.max_by_min": slopes.max() / slopes.min(),
        "ela_meta.lin_w_interact.adj_r2": 1 - linear.unexplained(d * (d + 1) // 2),
        "ela_meta.quad_simple.adj_r2": 1 - quadratic.unexplained(2 * d),
        "ela_meta.quad_simple.cond": curvatures.max() / curvatures.min(),
        "ela_meta.quad_w_interact.adj_r2": 1 - quadratic.unexplained(d * (2 * d + 1)),
    }


def curvature(X: np.ndarray, f: np.ndarray) -> dict[str, float]:
    """Quadratic models in which the large values of a few bad points do not rule the fit."""
    half = f <= np.median(f)
    height = f - f.min()
    level = height + max(np.quantile(height, 0.25), SMALLEST_RATIO)
    # Around the best point, the terms of a converged run's points stay distinct.
    X = X - X[f.argmin()]
    samples = {
        "half": (X[half], height[half], None),
        "relative": (X, height, 1 / level),
        "squared": (X, level**2, level**-2),
    }
    return {
        f"curve.{part}.{name}": value
        for part, sample in samples.items()
        for name, value in zip(MODELS + SHAPE, _quadratics(*sample), strict=True)
    }


def _quadratics(X: np.ndarray, f: np.ndarray, weights: np.ndarray | None) -> list[float]:
    """What each of `MODELS` leaves unexplained, and the `SHAPE` of the last."""
    d, squares = X.shape[1], X.T**2
    terms = np.vstack([X.T, squares.sum(axis=0), squares[1:]])
    fits, counts = NestedFits(_with_products(terms, X.T), f, weights), d * (d + 3) // 2
    rests = np.array([fits.unexplained(count) for count in (d, d + 1, 2 * d, counts)])
    if np.isnan(rests[-1]) or rests[0] < SMALLEST_RATIO:
        return [*log_ratio(rests, 1), *[np.nan] * len(SHAPE)]
    coefficients = fits.coefficients(counts)
    diagonal = coefficients[d] + np.append(0, coefficients[d + 1 : 2 * d])
    hessian = np.diag(diagonal)
    hessian[_pairs(d)] = coefficients[2 * d :] / 2
    eigenvalues = np.linalg.eigvalsh(hessian, "U")
    sizes = np.sort(np.abs(eigenvalues))
    return [
        *log_ratio(rests, 1),
        *log_ratio(sizes[-1], sizes[[0, max(d - 2, 0), d // 2]]),
        (eigenvalues.clip(max=0) ** 2).sum() / (sizes @ sizes),
        float(log_ratio(1 - diagonal @ diagonal / (sizes @ sizes), 1)),
    ]


def _with_products(terms: np.ndarray, factors: np.ndarray) -> np.ndarray:
    """The terms that can be fitted, then the products of each two factors if they all can."""
    count, points = len(factors), terms.shape[1]
    if not can_fit(len(terms) + count * (count - 1) // 2, points):
        return terms[: min(points, MOST_TERMS)]
    first, second = _pairs(count)
    return np.vstack([terms, factors[first] * factors[second]])


@cache
def _pairs(count: int) -> tuple[np.ndarray, ...]:
    return np.triu_indices(count, 1)

"""Features of a Langevin model's drift: a polynomial for the next step, given the value."""

import numpy as np

from dredes_analysis.features.calculators.block import Block, calculator, only_if, shared


def _quantile_edges(x: Block, bins: int) -> np.ndarray:
    """The edges of `pandas.qcut`, which rounds up the shares that a float cannot hold."""
    shares = np.linspace(0, 1, bins + 1)
    shares = np.where(bins * shares == np.arange(bins + 1), shares, np.nextafter(shares, 1))
    return np.stack([x.quantile(share) for share in shares], axis=1)


@shared
def _drift_polynomial(x: Block, m: int, r: int) -> np.ndarray:
    """Degree m, highest power first, through the mean value and step in each of r quantile bins."""
    only_if(isinstance(r, int) and r >= 2)
    before = Block(x.values[:, :-1])
    edges = _quantile_edges(before, r)
    bins = (before.bins(edges[:, 1:-1]) + r * np.arange(x.count)[:, None]).ravel()
    sizes, value_sums, step_sums = (
        np.bincount(bins, weights, x.count * r).reshape(x.count, r)
        for weights in (None, before.values.ravel(), x.steps.ravel())
    )
    values, steps = value_sums / np.maximum(sizes, 1), step_sums / np.maximum(sizes, 1)
    powers = np.vander(values.ravel(), m + 1).reshape(x.count, r, m + 1) * (sizes > 0)[..., None]
    # Columns are scaled, and small singular values cut, as in np.polyfit.
    norms = np.sqrt(np.square(powers).sum(axis=1))
    fits = (np.diff(edges) > 0).all(axis=1) & ((norms > 0) & np.isfinite(norms)).all(axis=1)
    cutoff = np.count_nonzero(sizes[fits], axis=1) * np.finfo(float).eps
    inverse = np.linalg.pinv(powers[fits] / norms[fits, None], rcond=cutoff)
    polynomial = np.full((x.count, m + 1), np.nan)
    polynomial[fits] = np.vecdot(inverse, steps[fits, None]) / norms[fits]
    return polynomial


@calculator
def friedrich_coefficients(x: Block, coeff: int, m: int, r: int) -> np.ndarray | float:
    return _drift_polynomial(x, m, r)[:, coeff] if coeff <= m else np.nan


@calculator
def max_langevin_fixed_point(x: Block, m: int, r: int) -> np.ndarray:
    """The largest real part of the drift's roots, the eigenvalues of its companion matrix."""
    polynomial = _drift_polynomial(x, m, r)
    companion = np.tile(np.eye(m, k=-1), (x.count, 1, 1))
    companion[:, 0] = -polynomial[:, 1:] / polynomial[:, :1]
    solvable = np.isfinite(companion).all(axis=(1, 2))
    largest = np.full(x.count, np.nan)
    largest[solvable] = np.linalg.eigvals(companion[solvable]).real.max(axis=1)
    return largest

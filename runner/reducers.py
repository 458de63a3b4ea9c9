"""Reducers: from a population to the subspace in which the next generations are sampled.

A reducer is a function of a `Population`. It returns the coordinates to keep, or a k×d matrix
with orthonormal rows. The selectors import their libraries only when they are called.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, Literal

import numpy as np

from dredes_analysis import forest
from dredes_analysis.common.errors import DredesError

ForestKind = Literal["compiled", "scikit-learn"]

PERMUTATION_REPEATS = 5
ORTHONORMAL_TOLERANCE = 1e-6


@dataclass(frozen=True)
class Population:
    """What a reducer learns from: evaluated points, and the study's settings for reducers."""

    points: np.ndarray  # (n, d)
    values: np.ndarray  # (n,), smaller is better
    rng: np.random.Generator
    share: float  # of the variance or importance to keep
    trees: int
    forest: ForestKind


Reducer = Callable[[Population], np.ndarray]


def pca(population: Population) -> np.ndarray:
    """The fewest principal components of the points that reach the share of the variance."""
    points = population.points - population.points[0]
    if not points.any():
        return np.eye(points.shape[1])
    points = points / np.abs(points).max()
    _, lengths, components = np.linalg.svd(points - points.mean(axis=0), full_matrices=False)
    return components[_leading(lengths**2, population.share)]


def rf(population: Population) -> np.ndarray:
    """The coordinates that a random forest's splits gain most from."""
    fitted = _new_forest(population).fit(*_standardised_data(population))
    return _leading(fitted.feature_importances_, population.share)


def permutation(population: Population) -> np.ndarray:
    """The coordinates whose shuffling harms a random forest's fit most."""
    X, y = _standardised_data(population)
    fitted = _new_forest(population).fit(X, y)
    losses = forest.permutation_importances(
        fitted, X, y, repeats=PERMUTATION_REPEATS, seed=_seed(population)
    )
    return _leading(losses, population.share)


def boruta(population: Population) -> np.ndarray:
    """The coordinates that Boruta confirms or leaves tentative."""
    from boruta import BorutaPy

    selector = (forest.Boruta if population.forest == "compiled" else BorutaPy)(
        _new_forest(population), n_estimators=population.trees, random_state=_seed(population)
    )
    selector.fit(*_standardised_data(population))
    return np.flatnonzero(selector.support_ | selector.support_weak_)


def shap(population: Population) -> np.ndarray:
    """The coordinates with the largest mean absolute SHAP values in a random forest."""
    X, y = _standardised_data(population)
    values = forest.shap_values(_new_forest(population).fit(X, y), X)
    return _leading(np.abs(values).mean(axis=0), population.share)


REDUCERS: dict[str, Reducer] = {
    "pca": pca,
    "rf": rf,
    "permutation": permutation,
    "boruta": boruta,
    "shap": shap,
}


def fit_subspace(reducer: Reducer, population: Population) -> tuple[np.ndarray, np.ndarray | None]:
    """The k×d matrix P that a reducer chooses, and its coordinates unless it is a projection.

    The reducer sees finite copies of the points and values. If it keeps nothing, or a point is
    not finite, every coordinate is kept.

    >>> rng = np.random.default_rng(0)
    >>> points = rng.normal(size=(60, 3))
    >>> fit_subspace(rf, Population(points, points[:, 1], rng, 0.9, 100, "compiled"))
    (array([[0., 1., 0.]]), array([1]))
    """
    identity = np.eye(population.points.shape[1])
    if not np.isfinite(population.points).all():
        return identity, None if reducer is pca else np.arange(len(identity))
    seen = replace(population, points=population.points.copy(), values=_finite(population.values))
    answer = reducer(seen)
    try:
        checked = _checked(np.asarray(answer), len(identity))
    except ValueError as fault:
        raise DredesError(
            f"the reducer {getattr(reducer, '__name__', reducer)!r} gave an unusable answer: "
            f"{fault}. Return distinct whole numbers from 0 to {len(identity) - 1}, or a matrix "
            f"with {len(identity)} columns and orthonormal rows"
        ) from None
    return (identity[checked], checked) if checked.ndim == 1 else (checked, None)


def prepare(reducer: Reducer, forest: ForestKind) -> None:
    """Import and compile what a built-in reducer needs, so that CPU timings leave that out.

    >>> prepare(shap, "compiled")
    """
    if reducer in REDUCERS.values():
        _rehearse(reducer, forest)


@cache
def _rehearse(reducer: Reducer, forest: ForestKind) -> None:
    rng = np.random.default_rng(0)
    points = rng.normal(size=(8, 2))
    reducer(Population(points, points[:, 0], rng, share=0.9, trees=2, forest=forest))


def _checked(answer: np.ndarray, dimension: int) -> np.ndarray:
    """A reducer's answer as sorted coordinates or a float matrix. A ValueError names its fault."""
    if answer.size == 0:
        return np.arange(dimension)
    if answer.ndim == 1 and answer.dtype.kind in "iu":
        kept = np.unique(answer).astype(np.int64)
        if len(kept) < len(answer) or kept[0] < 0 or kept[-1] >= dimension:
            raise ValueError(f"the coordinates {answer.tolist()}")
        return kept
    if answer.ndim != 2 or answer.dtype.kind not in "iuf" or answer.shape[1] != dimension:
        raise ValueError(f"an array of {answer.dtype} with shape {answer.shape}")
    matrix = np.array(answer, dtype=np.float64, order="C")
    if not np.abs(matrix @ matrix.T - np.eye(len(matrix))).max() <= ORTHONORMAL_TOLERANCE:
        raise ValueError("a matrix whose rows are not orthonormal")
    return matrix


def _leading(weights: np.ndarray, share: float) -> np.ndarray:
    """Positions of the fewest weights that reach a share of the positive ones, largest first."""
    order = np.argsort(-weights, kind="stable")
    reached = np.cumsum(np.maximum(weights[order], 0))
    if reached[-1] == 0:
        return order
    return order[: np.searchsorted(reached, share * reached[-1]) + 1]


def _finite(values: np.ndarray) -> np.ndarray:
    """The values with NaN and infinity as bad as the worst, and -infinity as good as the best."""
    finite = values[np.isfinite(values)]
    best, worst = (finite.min(), finite.max()) if finite.size else (0.0, 0.0)
    return np.nan_to_num(values, nan=worst, posinf=worst, neginf=best)


def _standardised_data(population: Population) -> tuple[np.ndarray, np.ndarray]:
    """Forests work in float32, where a converged population would look constant."""
    table = np.column_stack([population.points, population.values])
    # Subtracting a row, unlike a mean, leaves a constant column exactly zero. Halving and scaling
    # to 1 first keep differences and squares finite.
    table = table / 2 - table[0] / 2
    extents = np.abs(table).max(axis=0)
    table /= np.where(extents > 0, extents, 1)
    table = (table - table.mean(axis=0)) / np.where(extents > 0, table.std(axis=0), 1)
    return table[:, :-1], table[:, -1]


def _new_forest(population: Population) -> Any:
    if population.forest == "compiled":
        return forest.ForestRegressor(population.trees, random_state=_seed(population))
    from sklearn.ensemble import RandomForestRegressor

    return RandomForestRegressor(population.trees, random_state=_seed(population))


def _seed(population: Population) -> int:
    return int(population.rng.integers(2**32))

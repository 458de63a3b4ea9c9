"""Reducers: from a population to the subspace in which the next generations are sampled.

A reducer is a function of a `Population`. It returns the coordinates to keep, or a k×d matrix
with orthonormal rows. Libraries are imported only when a reducer that needs them is called.
"""

import warnings
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
lazy from boruta import BorutaPy
lazy from sklearn.cross_decomposition import PLSRegression
lazy from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
lazy from sklearn.ensemble import RandomForestRegressor

from dredes_analysis import forest
from dredes_analysis.common.errors import DredesError
from runner.reduction.gaussian import orthonormal_span
from runner.reduction.population import (
    ForestKind,
    Population,
    centred_points,
    draw_seed,
    rank_classes,
    ranks,
    standardised_data,
)
from runner.reduction.transformers import Transformed

PERMUTATION_REPEATS = 5
ORTHONORMAL_TOLERANCE = 1e-6
SHADOWS = 8  # shuffled columns, whose importance shows what chance gives
POOLED_DEPTH = 5  # deeper trees on hundreds of points spend their splits on noise
MOST_PLS_COMPONENTS = 20


Reducer = Callable[[Population], np.ndarray]


def pca(population: Population) -> np.ndarray:
    """The fewest principal components of the points that reach the share of the variance."""
    points = centred_points(population)
    if not points.any():
        return np.eye(points.shape[1])
    _, lengths, components = np.linalg.svd(points, full_matrices=False)
    return components[_leading(lengths**2, population.share)]


def lda(population: Population) -> np.ndarray:
    """The fewest discriminants between classes of ranks that reach the share of the separation."""
    points, classes = centred_points(population), rank_classes(population)
    varied = [np.ptp(points[classes == label], axis=0).any() for label in np.unique(classes)]
    if len(varied) < 2 or not any(varied):
        return np.eye(points.shape[1])
    with np.errstate(invalid="ignore"):  # classes may have the same mean
        fitted = LinearDiscriminantAnalysis().fit(points, classes)
    separations = fitted.explained_variance_ratio_[: fitted.scalings_.shape[1]]
    if not separations.size:
        return np.eye(points.shape[1])
    return orthonormal_span(fitted.scalings_.T[_leading(separations, population.share)])


def pls(population: Population) -> np.ndarray:
    """The first partial-least-squares directions that reach the share of what all explain."""
    points, target = centred_points(population), ranks(population)
    most = min(MOST_PLS_COMPONENTS, np.linalg.matrix_rank(points, rtol=1e-6))
    if np.abs(points.T @ target).max() < 1e-9:
        return np.eye(points.shape[1])
    with warnings.catch_warnings(action="ignore"):  # that fewer components fit the ranks exactly
        fitted = PLSRegression(int(most), scale=False).fit(points, target)
    explained = np.cumsum((fitted.x_scores_**2).sum(axis=0) * fitted.y_loadings_[0] ** 2)
    needed = np.searchsorted(explained, population.share * explained[-1]) + 1
    return orthonormal_span(fitted.x_weights_.T[:needed])


def rf(population: Population) -> np.ndarray:
    """The coordinates that a random forest's splits gain most from."""
    return _most_important(population, lambda fitted, X, y: fitted.feature_importances_)


def permutation(population: Population) -> np.ndarray:
    """The coordinates whose shuffling harms a random forest's fit most."""

    def losses(fitted: Any, X: np.ndarray, y: np.ndarray) -> np.ndarray:
        seed = draw_seed(population)
        return forest.permutation_importances(fitted, X, y, repeats=PERMUTATION_REPEATS, seed=seed)

    return _most_important(population, losses)


def boruta(population: Population) -> np.ndarray:
    """The coordinates that Boruta confirms or leaves tentative."""
    selector = (forest.Boruta if population.forest == "compiled" else BorutaPy)(
        _new_forest(population), n_estimators=population.trees, random_state=draw_seed(population)
    )
    selector.fit(*standardised_data(population))
    return np.flatnonzero(selector.support_ | selector.support_weak_)


def shap(population: Population) -> np.ndarray:
    """The coordinates with the largest mean absolute SHAP values in a random forest."""
    return _most_important(
        population, lambda fitted, X, y: np.abs(forest.shap_values(fitted, X)).mean(axis=0)
    )


REDUCERS: dict[str, Reducer] = {
    "pca": pca,
    "lda": lda,
    "pls": pls,
    "rf": rf,
    "permutation": permutation,
    "boruta": boruta,
    "shap": shap,
}
PROJECTIONS = ("pca", "lda", "pls")  # the others are selectors, and grow forests


def as_reducer(given: Any) -> Reducer:
    """A user's function as it is, and a transformer or its class through `Transformed`."""
    if not hasattr(given, "fit_transform"):
        return given
    return Transformed(given() if isinstance(given, type) else given)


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
        return identity, None if reducer in (pca, lda, pls) else np.arange(len(identity))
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
        _run_once(reducer, forest)


@cache
def _run_once(reducer: Reducer, forest: ForestKind) -> None:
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


def _most_important(
    population: Population, importances: Callable[[Any, np.ndarray, np.ndarray], np.ndarray]
) -> np.ndarray:
    """In a longer history only importance beyond chance counts.

    A forest gives every coordinate some, and many inert ones would add up to most of the share.
    """
    X, y = standardised_data(population)
    d = X.shape[1]
    if population.generations is not None:
        shadows = X[:, population.rng.integers(d, size=SHADOWS)]
        X = np.hstack([X, population.rng.permuted(shadows, axis=0)])
    weights = importances(_new_forest(population).fit(X, y), X, y)
    return _leading(weights[:d] - weights[d:].max(initial=0), population.share)


def _new_forest(population: Population) -> Any:
    depth = None if population.generations is None else POOLED_DEPTH
    settings: dict[str, Any] = {"max_depth": depth, "random_state": draw_seed(population)}
    if population.forest == "compiled":
        return forest.ForestRegressor(population.trees, **settings)
    return RandomForestRegressor(population.trees, **settings)

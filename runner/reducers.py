"""Reducers: from a population to the subspace in which the next generations are sampled."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from dredes_analysis.errors import DredesError

ForestKind = Literal["compiled", "scikit-learn"]


@dataclass(frozen=True)
class Population:
    """What a reducer learns from: evaluated points, and the study's settings for reducers."""

    points: np.ndarray
    values: np.ndarray
    rng: np.random.Generator
    share: float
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


REDUCERS: dict[str, Reducer] = {"pca": pca}


def fit_subspace(reducer: Reducer, population: Population) -> tuple[np.ndarray, np.ndarray | None]:
    """The k×d matrix P that a reducer chooses, and its coordinates unless it is a projection."""
    identity = np.eye(population.points.shape[1])
    answer = np.asarray(reducer(replace(population, values=_finite(population.values))))
    if answer.size == 0:
        answer = np.arange(len(identity))
    if answer.ndim == 1:
        return identity[answer], answer
    if answer.ndim == 2:
        return np.ascontiguousarray(answer, dtype=np.float64), None
    raise DredesError("a reducer must return coordinates or a matrix with orthonormal rows")


def prepare(reducer: Reducer, forest: ForestKind) -> None:
    """Import and compile what a reducer needs, so that CPU timings leave that out."""


def _leading(weights: np.ndarray, share: float) -> np.ndarray:
    """Positions of the fewest weights that reach a share of their sum, largest first."""
    order = np.argsort(-weights, kind="stable")
    reached = np.cumsum(weights[order])
    return order[: np.searchsorted(reached, share * reached[-1]) + 1]


def _finite(values: np.ndarray) -> np.ndarray:
    """The values with NaN and infinity as bad as the worst, and -infinity as good as the best."""
    finite = values[np.isfinite(values)]
    best, worst = (finite.min(), finite.max()) if finite.size else (0.0, 0.0)
    return np.nan_to_num(values, nan=worst, posinf=worst, neginf=best)

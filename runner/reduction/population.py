"""What a reducer learns from, and the forms in which the built-in ones read it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
lazy from scipy.stats import rankdata

ForestKind = Literal["compiled", "scikit-learn"]

RANK_CLASSES = 8


@dataclass(frozen=True)
class Population:
    """What a reducer learns from: evaluated points, and the study's settings for reducers."""

    points: np.ndarray  # (n, d)
    values: np.ndarray  # (n,), smaller is better
    rng: np.random.Generator
    share: float  # of the variance or importance to keep
    trees: int
    forest: ForestKind
    generations: np.ndarray | None = None  # (n,), where the history is longer than one


def _by_generation(
    population: Population, data: np.ndarray, function: Callable[[np.ndarray], np.ndarray]
) -> np.ndarray:
    """Generations lie in other places, on other scales, so each is measured against itself."""
    if population.generations is None:
        return function(data)
    result = np.empty(data.shape)
    for generation in np.unique(population.generations):
        rows = population.generations == generation
        result[rows] = function(data[rows])
    return result


def centred_points(population: Population) -> np.ndarray:
    """Scaled alike in all coordinates, since scaling each would turn a projection's axes."""

    def centred(points: np.ndarray) -> np.ndarray:
        points = points - points[0]
        points /= np.abs(points).max() or 1.0
        return points - points.mean(axis=0)

    return _by_generation(population, population.points, centred)


def ranks(population: Population) -> np.ndarray:
    """From -½ for the best of a generation to ½ for the worst."""
    return _by_generation(
        population, population.values, lambda f: (rankdata(f) - 0.5) / len(f) - 0.5
    )


def rank_classes(population: Population) -> np.ndarray:
    classes = min(RANK_CLASSES, max(2, len(population.values) // 4))
    return ((ranks(population) + 0.5) * classes).astype(int)


def standardised_data(population: Population) -> tuple[np.ndarray, np.ndarray]:
    """Forests work in float32, where a converged population would look constant."""
    values = population.values if population.generations is None else ranks(population)
    table = _by_generation(population, np.column_stack([population.points, values]), _standardised)
    return table[:, :-1], table[:, -1]


def _standardised(table: np.ndarray) -> np.ndarray:
    # Subtracting a row, unlike a mean, leaves a constant column exactly zero. Halving and scaling
    # to 1 first keep differences and squares finite.
    table = table / 2 - table[0] / 2
    extents = np.abs(table).max(axis=0)
    table /= np.where(extents > 0, extents, 1)
    return (table - table.mean(axis=0)) / np.where(extents > 0, table.std(axis=0), 1)


def draw_seed(population: Population) -> int:
    return int(population.rng.integers(2**32))

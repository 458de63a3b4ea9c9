"""Permutation importance of a regression forest."""

from typing import Any

import numpy as np
from sklearn.inspection import permutation_importance

from dredes_analysis.forest.estimators import ForestRegressor
from dredes_analysis.forest.predicting import add_shuffled_changes


def permutation_importances(
    fitted: Any,
    X: np.ndarray,
    y: np.ndarray,
    *,
    repeats: int = 5,
    seed: int = 0,
    donors: np.ndarray | None = None,
) -> np.ndarray:
    """The mean loss of score from shuffling each column, as `permutation_importance` gives it.

    scikit-learn predicts every row anew for each column and repeat. For a compiled regression
    forest the same shuffles, and so the same numbers, come from one pass over the trees. With
    such a forest, `donors[repeat, row]` can name the row whose value each row takes.

    >>> X = np.random.default_rng(0).normal(size=(50, 4))
    >>> int(permutation_importances(ForestRegressor().fit(X, X[:, 2]), X, X[:, 2]).argmax())
    2
    """
    if donors is not None and np.ptp(y) == 0:
        return np.zeros(X.shape[1])
    if not isinstance(fitted, ForestRegressor) or np.ptp(y) == 0:
        result = permutation_importance(fitted, X, y, n_repeats=repeats, random_state=seed)
        return result.importances_mean
    rows = fitted.checked_rows(X)
    if donors is None:
        donors = _donors(len(rows), repeats, seed)
    changes = np.zeros((rows.shape[1], len(donors), len(rows)))
    visits = np.zeros(rows.shape[1], np.int64)
    add_shuffled_changes(fitted.trees_, rows, donors, visits, changes)
    errors = fitted.predict(X) - y
    shuffled_errors = errors + changes / (len(fitted.trees_.roots) - 1)
    return (shuffled_errors**2 - errors**2).mean(axis=(1, 2)) / np.var(y)


def _donors(rows: int, repeats: int, seed: int) -> np.ndarray:
    """scikit-learn's shuffles: the same for every column, and each applied on top of the last."""
    random = np.random.RandomState(seed)
    random.seed(random.randint(2**31, dtype=np.int64))
    shuffle, donors = np.arange(rows), [np.arange(rows)]
    for _ in range(repeats):
        random.shuffle(shuffle)
        donors.append(donors[-1][shuffle])
    return np.array(donors[1:])

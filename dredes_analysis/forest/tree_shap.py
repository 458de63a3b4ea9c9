"""SHAP values of a fitted forest, computed by shap's TreeExplainer."""

from typing import Any

import numpy as np
import shap
from numpy.typing import ArrayLike
from sklearn.base import is_classifier

from dredes_analysis.forest.estimators import Forest


def shap_values(fitted: Any, X: ArrayLike) -> np.ndarray:
    """SHAP values with shape (rows, features), or (rows, features, classes) for a classifier.

    A row's values add up to its prediction, less the mean prediction of the trees on their own
    training rows. `fitted` is a compiled forest or any tree model that shap knows.

    >>> X = np.random.default_rng(0).normal(size=(50, 4))
    >>> shap_values(ForestRegressor().fit(X, X[:, 2]), X[:3]).shape
    (3, 4)
    """
    if not isinstance(fitted, Forest):
        return shap.TreeExplainer(fitted).shap_values(X)
    rows = fitted.checked_rows(X)
    tables = tree_tables(fitted)
    # Given all the trees, shap would make an object of each and then copy them into these very
    # tables, which for small trees takes longer than explaining them. So it is given one.
    first_tree = {name: table[0] for name, table in tables.items()}
    explainer = shap.TreeExplainer({"trees": [first_tree]})
    vars(explainer.model).update(
        tables,
        threshold_types=np.zeros_like(tables["features"]),
        max_depth=_depth(tables["children_left"]),
    )
    values = explainer.shap_values(rows, check_additivity=False)
    return values.reshape(*rows.shape, -1) if is_classifier(fitted) else values


def tree_tables(fitted: Forest) -> dict[str, np.ndarray]:
    """The forest under shap's names, indexed by [tree, node]. Only leaves have values."""
    roots, nodes, votes, _ = fitted.trees_
    sizes = np.diff(roots)
    exists = np.arange(sizes.max()) < sizes[:, None]

    def by_tree(column: np.ndarray, dtype: type, padding: int) -> np.ndarray:
        table: np.ndarray = np.full(exists.shape, padding, dtype)
        table[exists] = column
        return table

    splits = nodes["feature"] >= 0
    left = np.where(splits, nodes["first"] - np.repeat(roots[:-1], sizes), -1)
    leaves = np.flatnonzero(~splits)
    leaves = leaves[np.argsort(nodes["first"][leaves])]
    voters = np.repeat(np.flatnonzero(exists)[leaves], -nodes["feature"][leaves])
    values = np.zeros((exists.size, fitted.n_outputs_))
    values[voters, votes["output"]] = votes["value"] / len(sizes)
    return {
        "children_left": by_tree(left, np.int32, -1),
        "children_right": by_tree(left + splits, np.int32, -1),
        "children_default": by_tree(left, np.int32, -1),
        "features": by_tree(np.maximum(nodes["feature"], -1), np.int32, -1),
        "thresholds": by_tree(nodes["threshold"], np.float64, 0),
        "node_sample_weight": by_tree(nodes["weight"], np.float64, 1),
        "values": values.reshape(*exists.shape, -1),
    }


def _depth(children_left: np.ndarray) -> int:
    trees = np.arange(len(children_left))
    nodes, depth = np.zeros_like(trees), -1
    while len(nodes):
        left = children_left[trees, nodes]
        trees, left = trees[left >= 0], left[left >= 0]
        trees, nodes = np.concatenate([trees, trees]), np.concatenate([left, left + 1])
        depth += 1
    return depth

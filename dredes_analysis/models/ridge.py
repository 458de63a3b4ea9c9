"""The regressor for functions that it has not seen: a linear model, unless trees do better."""

from typing import Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.linear_model import ridge_regression

from dredes_analysis.features.checks import identity
from dredes_analysis.forest import ExtraTreesRegressor

PENALTY_PER_RUN = 0.1
MOST_DEVIATIONS = 3
TRIAL_RUNS, TRIAL_FOLDS, TRIAL_TREES = 1_000, 5, 16
# Errors on a few functions are noisy, so the trees must cut them to this share.
CLEAR_WIN = 0.8


class BoundedRidge(RegressorMixin, BaseEstimator):
    """Ridge regression on standardised features, which never leaves the range that it has seen."""

    def fit(self, X: pd.DataFrame | np.ndarray, y: np.ndarray) -> Self:
        X = np.asarray(X)
        self.mean_, self.scale_ = X.mean(axis=0), np.where(np.ptp(X, 0) > 0, X.std(axis=0), np.inf)
        Z = self._standardised(X)
        centre = Z.mean(axis=0)
        penalty = PENALTY_PER_RUN * len(y)
        self.coef_ = ridge_regression(Z - centre, y - y.mean(), penalty, check_input=False)
        self.intercept_, self.range_ = y.mean() - centre @ self.coef_, (y.min(), y.max())
        return self

    def predict(self, X: pd.DataFrame | np.ndarray) -> np.ndarray:
        return (self._standardised(np.asarray(X)) @ self.coef_ + self.intercept_).clip(*self.range_)

    def _standardised(self, X: np.ndarray) -> np.ndarray:
        return ((X - self.mean_) / self.scale_).clip(-MOST_DEVIATIONS, MOST_DEVIATIONS)


class RidgeOrTrees(RegressorMixin, BaseEstimator):
    """`BoundedRidge`, or extra trees if they clearly do better on held-out training functions.

    However many runs there are, a few dozen functions are a few dozen examples. Trees then give a
    new function the result of the one that it most resembles, where a smooth model weighs them all.
    """

    def __init__(self, random_state: int | None = None) -> None:
        self.random_state = random_state

    def fit(self, X: pd.DataFrame, y: np.ndarray) -> Self:
        """`X` has `function_id` in its index. With a single function, the trees are taken."""
        random, values = np.random.default_rng(self.random_state), X.to_numpy()
        rows = random.permutation(len(y))[:TRIAL_RUNS]
        known = "function_id" in X.index.names
        functions = identity(X, "function_id")[rows] if known else np.zeros(len(rows))
        folds = pd.factorize(functions)[0] % TRIAL_FOLDS

        def error(model: BoundedRidge | ExtraTreesRegressor) -> float:
            splits = ((rows[folds != k], rows[folds == k]) for k in np.unique(folds))
            return sum(
                np.sum((model.fit(values[train], y[train]).predict(values[test]) - y[test]) ** 2)
                for train, test in splits
            )

        trees = ExtraTreesRegressor(TRIAL_TREES, random_state=self.random_state)
        is_linear = folds.any() and CLEAR_WIN * error(BoundedRidge()) < error(trees)
        self.model_ = BoundedRidge() if is_linear else trees.set_params(n_estimators=100)
        self.model_.fit(values, y)
        return self

    def predict(self, X: pd.DataFrame | np.ndarray) -> np.ndarray:
        return self.model_.predict(np.asarray(X))

"""The model that picks an algorithm from the features of a run's first part."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from dredes_analysis.forest import ExtraTreesClassifier, ExtraTreesRegressor

FEATURE_SHARE = 0.3
ALWAYS_CONSIDERED = 8


class Chooser(BaseEstimator):
    """Predicts each candidate's loss, relative to the others', and names the one with the least.

    It averages two predictions. One is direct, and can tell a lucky run from an unlucky one. The
    other asks which training functions the run resembles, and takes their mean losses, in which
    the luck of single runs has cancelled.
    """

    def __init__(self, candidates: Any, trees: int = 40, random_state: int | None = None) -> None:
        self.candidates = candidates
        self.trees = trees
        self.random_state = random_state

    def fit(self, X: pd.DataFrame, y: np.ndarray) -> Self:
        """Each row of `y` holds a run's function, and then its loss with each candidate."""
        values, functions, losses = X.to_numpy(np.float32), y[:, 0], y[:, 1:]
        means = pd.DataFrame(losses).groupby(functions).mean().to_numpy()
        # Among hundreds of candidates, only the best overall and the best somewhere need a model.
        leaders = means.mean(axis=0).argsort()[:ALWAYS_CONSIDERED]
        kept = np.union1d(leaders, means.argmin(axis=1))
        self.classes_ = np.array(self.candidates, dtype=object)[kept]
        losses, self.means_ = (
            each[:, kept] - each[:, kept].mean(axis=1, keepdims=True) for each in (losses, means)
        )
        settings: dict[str, Any] = {
            "max_features": FEATURE_SHARE,
            "random_state": self.random_state,
        }
        self.direct_ = [
            ExtraTreesRegressor(self.trees, **settings).fit(values, y, False) for y in losses.T
        ]
        self.by_function_ = ExtraTreesClassifier(2 * self.trees, **settings)
        self.by_function_.fit(values, functions, False)
        return self

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        values = X.to_numpy(np.float32)
        direct = np.column_stack([trees.predict(values) for trees in self.direct_])
        by_function = self.by_function_.predict_proba(values) @ self.means_
        return self.classes_[(direct + by_function).argmin(axis=1)]

"""Boruta as a step of a scikit-learn Pipeline."""

import warnings
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, is_classifier
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.multiclass import type_of_target
from sklearn.utils.validation import check_is_fitted, validate_data

from dredes_analysis.common.errors import DredesError
from dredes_analysis.common.parallel import status
from dredes_analysis.forest import ForestClassifier, ForestRegressor
from dredes_analysis.selection.verdict import check_settings, judge_columns


class BorutaSelector(SelectorMixin, BaseEstimator):
    """Keeps the features that Boruta confirms on the training rows, so no test row has a say.

    If it confirms none, it warns and keeps them all: the next step needs something to fit.

    >>> few = features.xs(1, level="function_id")
    >>> da.classify(few, folds=2, selector=da.BorutaSelector(iterations=20))

    Args:
        forest: A compiled forest. The default, `ForestClassifier()`, takes the target as labels;
            `ForestRegressor()` is for a number. Both are in `dredes_analysis.forest`.
        iterations: Boruta's `max_iter`.
        random_state: The seed, a whole number.

    Attributes:
        confirmed_: Whether each feature was confirmed.
        feature_importances_: Each feature's mean importance in Boruta's forests.
    """

    def __init__(self, forest: Any = None, *, iterations: int = 150, random_state: int = 0) -> None:
        self.forest = forest
        self.iterations = iterations
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        """Run Boruta. NaN counts as smaller than any number."""
        iterations, seed = check_settings(self.iterations, self.random_state)
        forest = ForestClassifier() if self.forest is None else self.forest
        if not isinstance(forest, ForestClassifier | ForestRegressor):
            raise DredesError(
                f"forest must be one of dredes_analysis.forest, such as ForestRegressor(), "
                f"not {forest!r}"
            )
        X, y = validate_data(self, X, y, ensure_all_finite=False)
        if is_classifier(forest):
            if type_of_target(y, raise_unknown=True) == "continuous":
                raise DredesError("the target is continuous; use BorutaSelector(ForestRegressor())")
            y = np.unique(y, return_inverse=True)[1]
        with status("Boruta"):
            verdict = judge_columns(X, y, forest, iterations, seed)
        self.confirmed_, self.feature_importances_ = verdict.confirmed, verdict.importances
        if not self.confirmed_.any():
            warnings.warn("Boruta confirmed no feature, so all are kept", stacklevel=2)
        return self

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return self.confirmed_ if self.confirmed_.any() else ~self.confirmed_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.target_tags.required = True
        return tags

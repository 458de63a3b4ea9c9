"""Random forests and extra trees with scikit-learn's interface and defaults."""

import math
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, check_random_state, validate_data

from dredes_analysis.common.checks import whole_number
from dredes_analysis.common.errors import DredesError
from dredes_analysis.forest.growing import grow_trees
from dredes_analysis.forest.predicting import add_votes
from dredes_analysis.forest.state import Settings, empty_trees, lay_out, workspace

Seed = int | np.random.RandomState | None
PARAMETERS = ("max_depth", "max_features", "n_estimators", "random_state")
# Weights are counted in float32, and nodes are numbered in int32.
MOST_ROWS = 2**24
MOST_ROWS_TIMES_TREES = 2**30


class Forest(BaseEstimator):
    """What the four estimators share. Their parameters mean what they do in scikit-learn."""

    _random_cuts = False  # and, with them, no bootstrap
    n_features_in_: int

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        max_depth: int | None = None,
        max_features: float | str | None = 1.0,
        random_state: Seed = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.max_depth = max_depth
        self.max_features = max_features
        self.random_state = random_state

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        # Boruta sets parameters before every fit, and scikit-learn would inspect the signature.
        return {name: getattr(self, name) for name in PARAMETERS}

    def checked_rows(self, X: ArrayLike) -> np.ndarray:
        """X as the fitted trees read it: finite float32 rows, with the columns of the fit."""
        check_is_fitted(self)
        return validate_data(self, X, dtype=np.float32, order="C", reset=False)

    def _grow(self, X: np.ndarray, targets: np.ndarray, classes: int) -> Self:
        rows, self.n_features_in_ = X.shape
        count = whole_number(self.n_estimators, "n_estimators", 1)
        if rows > MOST_ROWS or rows * count > MOST_ROWS_TIMES_TREES:
            raise DredesError(
                f"cannot grow {count:,} trees on {rows:,} rows: the limits are {MOST_ROWS:,} rows "
                f"and {MOST_ROWS_TIMES_TREES:,} rows × trees; use fewer of either"
            )
        settings = Settings(
            classes=classes,
            max_features=_features_per_split(self.max_features, self.n_features_in_),
            max_depth=rows
            if self.max_depth is None
            else whole_number(self.max_depth, "max_depth", 1),
            bootstrap=not self._random_cuts,
            random_cuts=self._random_cuts,
        )
        work = workspace(rows, self.n_features_in_, classes, _seed(self.random_state))
        trees = empty_trees(count, rows, self.n_features_in_)
        votes = grow_trees(lay_out(X, targets, settings), settings, work, trees)
        self.trees_ = trees._replace(
            nodes=trees.nodes[: trees.roots[-1]], votes=trees.votes[:votes]
        )
        self.n_outputs_ = max(classes, 1)
        self.feature_importances_ = trees.importances / (trees.importances.sum() or 1)
        return self

    def _mean_votes(self, X: ArrayLike) -> np.ndarray:
        rows = self.checked_rows(X)
        sums = np.zeros((len(rows), self.n_outputs_))
        add_votes(self.trees_, rows, sums)
        return sums / (len(self.trees_.roots) - 1)


class ForestRegressor(RegressorMixin, Forest):
    """A compiled `RandomForestRegressor` for one target, on finite features.

    >>> X = np.random.default_rng(0).normal(size=(50, 4))
    >>> int(ForestRegressor(random_state=0).fit(X, X[:, 2]).feature_importances_.argmax())
    2
    """

    def fit(self, X: Any, y: Any, check_input: bool = True) -> Self:
        """Grow the trees. Without `check_input`, X and y must be matching finite arrays."""
        if check_input:
            X, y = validate_data(self, X, y, dtype=np.float32, y_numeric=True)
        return self._grow(X, y, classes=0)

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The mean of the trees' predictions."""
        return self._mean_votes(X)[:, 0]


class ForestClassifier(ClassifierMixin, Forest):
    """A compiled `RandomForestClassifier` for one target, on finite features.

    >>> ForestClassifier(random_state=0).fit([[0], [1], [8], [9]], list("aabb")).predict([[7]])
    array(['b'], dtype='<U1')
    """

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        max_depth: int | None = None,
        max_features: float | str | None = "sqrt",
        random_state: Seed = None,
    ) -> None:
        super().__init__(
            n_estimators, max_depth=max_depth, max_features=max_features, random_state=random_state
        )

    def fit(self, X: Any, y: Any, check_input: bool = True) -> Self:
        """Grow the trees. Without `check_input`, X and y must be matching finite arrays."""
        if check_input:
            X, y = validate_data(self, X, y, dtype=np.float32)
            check_classification_targets(y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        return self._grow(X, labels, classes=len(self.classes_))

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """The mean share of each of `classes_` in the leaves that a row reaches."""
        return self._mean_votes(X)

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The most probable class."""
        most_probable = self.predict_proba(X).argmax(axis=1)
        return self.classes_[most_probable]


class ExtraTreesRegressor(ForestRegressor):
    """A compiled `ExtraTreesRegressor`: random thresholds, and every row in every tree.

    >>> ExtraTreesRegressor().fit([[0], [1], [2]], [5, 6, 9]).predict([[2]])
    array([9.])
    """

    _random_cuts = True


class ExtraTreesClassifier(ForestClassifier):
    """A compiled `ExtraTreesClassifier`: random thresholds, and every row in every tree.

    >>> ExtraTreesClassifier().fit([[0], [1], [2]], list("abb")).predict_proba([[0]])
    array([[1., 0.]])
    """

    _random_cuts = True


def _features_per_split(wanted: Any, features: int) -> int:
    if wanted is None:
        return features
    if wanted in ("sqrt", "log2"):
        return max(1, int(math.sqrt(features) if wanted == "sqrt" else math.log2(features)))
    if isinstance(wanted, Integral):
        return min(whole_number(wanted, "max_features", 1), features)
    if isinstance(wanted, Real) and 0 < float(wanted) <= 1:
        return max(1, int(float(wanted) * features))
    raise DredesError(
        f"max_features must be 'sqrt', 'log2', a count, a share in (0, 1] or None, not {wanted!r}"
    )


def _seed(random_state: Seed) -> int:
    # Seeding a RandomState takes longer than growing a small forest.
    if isinstance(random_state, Integral):
        return int(random_state) % 2**64
    return int(check_random_state(random_state).randint(2**63, dtype=np.int64))

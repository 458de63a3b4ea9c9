"""Each shortcut around shap, scikit-learn and BorutaPy, against the library's own route."""

import itertools
import math

import numpy as np
import pytest
import shap
from boruta import BorutaPy
from sklearn.ensemble import RandomForestRegressor
from sklearn.inspection import permutation_importance

from dredes_analysis import forest
from dredes_analysis.forest.tree_shap import tree_tables


def problem(rows, columns, seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, columns))
    return X, X[:, 0] + X[:, 1] ** 2 + 0.5 * rng.normal(size=rows)


@pytest.mark.parametrize("estimator", [forest.ForestRegressor, forest.ExtraTreesRegressor])
def test_shap_values_add_up_to_the_prediction(estimator):
    X, y = problem(150, 7, 0)
    fitted = estimator(20, random_state=0).fit(X, y)
    unexplained = fitted.predict(X + 0.1) - forest.shap_values(fitted, X + 0.1).sum(axis=1)
    assert np.ptp(unexplained) < 1e-9
    assert unexplained[0] == pytest.approx(y.mean(), abs=0.1)


@pytest.mark.parametrize("classes", [1, 2, 3])
def test_shap_values_of_a_classifier_add_up_to_each_probability(classes):
    X, y = problem(90, 4, 0)
    labels = y.argsort().argsort() % classes
    fitted = forest.ExtraTreesClassifier(10, max_depth=4, random_state=0).fit(X, labels)
    values = forest.shap_values(fitted, X)
    assert values.shape == (90, 4, classes)
    np.testing.assert_allclose(values.sum(axis=1) + 1 / classes, fitted.predict_proba(X), atol=1e-9)


def test_shap_values_equal_those_of_an_explainer_given_every_tree():
    X, y = problem(40, 6, 1)
    fitted = forest.ForestRegressor(15, random_state=0).fit(X, y)
    tables = tree_tables(fitted)
    trees = [{name: table[tree] for name, table in tables.items()} for tree in range(15)]
    explainer = shap.TreeExplainer({"trees": trees, "input_dtype": np.float32})
    np.testing.assert_allclose(forest.shap_values(fitted, X), explainer.shap_values(X), atol=1e-12)


def test_shap_values_are_shapley_values_on_a_full_factorial_design():
    X = np.array(list(itertools.product([0.0, 1.0], repeat=3)))
    y = np.random.default_rng(0).normal(size=8)
    expected = np.zeros((8, 3))
    for row, order in itertools.product(range(8), itertools.permutations(range(3))):
        means = [y[(X[row] == X)[:, list(order[:k])].all(axis=1)].mean() for k in range(4)]
        expected[row, list(order)] += np.diff(means) / math.factorial(3)
    fitted = forest.ExtraTreesRegressor(5, random_state=0).fit(X, y)
    np.testing.assert_allclose(forest.shap_values(fitted, X), expected, atol=1e-12)


def test_shap_values_take_a_forest_of_scikit_learn():
    X, y = problem(30, 4, 0)
    fitted = RandomForestRegressor(5, random_state=0).fit(X, y)
    assert np.ptp(fitted.predict(X) - forest.shap_values(fitted, X).sum(axis=1)) < 1e-9


@pytest.mark.parametrize(("rows", "columns", "seed"), [(10, 10, 0), (15, 40, 1), (200, 3, 2)])
def test_permutation_importances_equal_those_of_scikit_learn(rows, columns, seed):
    X, y = problem(rows, columns, seed)
    fitted = forest.ForestRegressor(30, random_state=seed).fit(X, y)
    expected = permutation_importance(fitted, X, y, n_repeats=5, random_state=seed)
    np.testing.assert_allclose(
        forest.permutation_importances(fitted, X, y, seed=seed),
        expected.importances_mean,
        atol=1e-12,
    )


class BorutaPyWithOurShadows(BorutaPy):
    _shuffler = None
    _add_shadows_get_imps = forest.Boruta._add_shadows_get_imps


@pytest.mark.parametrize("two_step", [True, False])
@pytest.mark.parametrize("seed", range(5))
def test_boruta_decides_and_ranks_as_borutapy_does_on_the_same_shadows(seed, two_step):
    X, y = problem(25, 30, seed)
    ours, stock = (
        kind(forest.ForestRegressor(), 20, two_step=two_step, random_state=seed).fit(X, y)
        for kind in (forest.Boruta, BorutaPyWithOurShadows)
    )
    for name in ("support_", "support_weak_", "ranking_", "importance_history_"):
        np.testing.assert_array_equal(getattr(ours, name), getattr(stock, name))


class RecordingForest(forest.ForestRegressor):
    def fit(self, X, y, **options):
        self.seen = [*getattr(self, "seen", []), X.copy()]
        return super().fit(X, y, **options)


@pytest.mark.parametrize("columns", [2, 3, 4, 9])
def test_boruta_shadows_are_those_of_borutapy_in_another_order(columns):
    X, y = problem(20, columns, 0)
    ours, stock = (
        kind(RecordingForest(), 5, max_iter=3, random_state=0).fit(X, y).estimator.seen
        for kind in (forest.Boruta, BorutaPy)
    )
    np.testing.assert_array_equal(ours[0][:, :columns], X)
    np.testing.assert_array_equal(np.sort(ours[0], axis=0), np.sort(stock[0], axis=0))
    shuffles = np.hstack([ours[0][:, columns:], ours[1][:, columns:]]).argsort(axis=0)
    assert np.unique(shuffles, axis=1).shape == shuffles.shape

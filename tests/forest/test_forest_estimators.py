import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn import ensemble
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from sklearn.utils.estimator_checks import check_estimator

from dredes_analysis import forest
from dredes_analysis.common.errors import DredesError
from dredes_analysis.forest import state
from dredes_analysis.forest.growing import grow_trees

STOCK = {
    forest.ForestRegressor: ensemble.RandomForestRegressor,
    forest.ForestClassifier: ensemble.RandomForestClassifier,
    forest.ExtraTreesRegressor: ensemble.ExtraTreesRegressor,
    forest.ExtraTreesClassifier: ensemble.ExtraTreesClassifier,
}
every_estimator = pytest.mark.parametrize("estimator", STOCK)


def classifies(estimator):
    return issubclass(estimator, forest.ForestClassifier)


def problem(estimator, rows, columns, seed=0):
    """Continuous, tied and constant columns, of which the first three matter."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, columns))
    X[:, 1::4] = X[:, 1::4].round()
    X[:, 3::5] = 7.0
    y = 2 * X[:, 0] + X[:, 1] * X[:, 2] + 0.3 * rng.normal(size=rows)
    return X, np.digitize(y, [-2, -0.5, 0.5, 2]) if classifies(estimator) else y


def outputs(fitted, X):
    return fitted.predict_proba(X) if hasattr(fitted, "predict_proba") else fitted.predict(X)


@every_estimator
@pytest.mark.parametrize(("rows", "columns"), [(12, 40), (120, 21)])
def test_agrees_with_scikit_learn_as_its_own_seeds_do(estimator, rows, columns):
    X, y = problem(estimator, rows, columns)
    unseen, _ = problem(estimator, 200, columns, seed=1)
    ours = [estimator(150, random_state=seed).fit(X, y) for seed in range(4)]
    stock = [STOCK[estimator](150, random_state=seed).fit(X, y) for seed in range(4)]

    for measure in (lambda fitted: outputs(fitted, unseen), lambda f: f.feature_importances_):
        mine, theirs = [measure(f) for f in ours], [measure(f) for f in stock]
        across = np.mean([np.abs(a - b).mean() for a in mine for b in theirs])
        within = np.mean([np.abs(a - b).mean() for a in theirs for b in theirs if a is not b])
        assert across < 1.25 * within


@pytest.mark.parametrize("classes", [0, 5])
@pytest.mark.parametrize("seed", range(12))
def test_a_tree_makes_the_best_splits_of_its_bootstrap_sample(classes, seed):
    rows, columns = np.random.default_rng(seed).integers([60, 4], [700, 40]).tolist()
    X, y = problem(forest.ForestClassifier if classes else forest.ForestRegressor, rows, columns)
    depth = 1 if classes else 2  # deeper down, ties leave a choice
    settings = state.Settings(classes, columns, depth, bootstrap=True, random_cuts=False)
    work, trees = state.workspace(rows, columns, classes, seed), state.empty_trees(1, rows, columns)
    grow_trees(state.lay_out(X, y, settings), settings, work, trees)

    stock = (DecisionTreeClassifier if classes else DecisionTreeRegressor)(max_depth=depth)
    stock.fit(X, y, sample_weight=work.draws)
    nodes = trees.nodes[: trees.roots[1]]
    assert work.draws.sum() == rows
    assert nodes[0]["feature"] == stock.tree_.feature[0]
    assert nodes[0]["threshold"] == pytest.approx(stock.tree_.threshold[0], abs=1e-6)
    assert sorted(nodes["weight"]) == sorted(stock.tree_.weighted_n_node_samples)
    np.testing.assert_allclose(trees.importances, stock.feature_importances_, atol=1e-4)


@pytest.mark.parametrize("seed", range(30))
def test_extra_trees_reproduce_any_training_set(seed):
    rng = np.random.default_rng(seed)
    rows, columns = rng.integers(1, [90, 70])
    X = rng.integers(3, size=(rows, columns)) * 10.0 ** rng.integers(-5, 38, size=columns)
    X[:, rng.random(columns) < 0.7] = 1
    y, twins = rng.integers(4, size=rows), np.unique(X, axis=0, return_inverse=True)[1]
    features = [None, "sqrt", "log2", 0.5, 1][seed % 5]

    regressor = forest.ExtraTreesRegressor(3, max_features=features, random_state=seed).fit(X, y)
    np.testing.assert_allclose(
        regressor.predict(X), pd.Series(y).groupby(twins).transform("mean"), atol=1e-12
    )
    classifier = forest.ExtraTreesClassifier(3, max_features=features, random_state=seed).fit(X, y)
    np.testing.assert_allclose(
        classifier.predict_proba(X), pd.get_dummies(y).groupby(twins).transform("mean"), atol=1e-12
    )


@every_estimator
def test_equally_good_features_share_the_importance_evenly(estimator):
    column = np.array([0.0, 0, 1, 1, 1, 0, 1])
    X = np.outer(column, np.resize([1, -1], 35))
    y = column if classifies(estimator) else column * 0.37
    shares = estimator(30_000, random_state=0).fit(X, y).feature_importances_
    np.testing.assert_allclose(shares, 1 / 35, rtol=0.15)


@pytest.mark.parametrize("estimator", [forest.ForestRegressor, forest.ExtraTreesRegressor])
@pytest.mark.parametrize(("scale", "shift"), [(1e-30, 0), (1e30, 0), (1, 1e9)])
def test_the_scale_of_the_target_does_not_matter(estimator, scale, shift):
    X, y = problem(estimator, 100, 6)
    plain = estimator(random_state=0).fit(X, y)
    moved = estimator(random_state=0).fit(X, y * scale + shift)
    np.testing.assert_allclose(moved.feature_importances_, plain.feature_importances_, atol=0.02)


@every_estimator
def test_a_seed_fixes_the_forest_and_pickling_keeps_it(estimator):
    X, y = problem(estimator, 50, 9)
    first, again, other = (estimator(5, random_state=seed).fit(X, y) for seed in (1, 1, 2))
    assert np.array_equal(outputs(first, X + 1), outputs(pickle.loads(pickle.dumps(again)), X + 1))
    assert not np.array_equal(outputs(first, X + 1), outputs(other, X + 1))


@every_estimator
def test_defaults_are_those_of_scikit_learn(estimator):
    assert estimator().get_params().items() <= STOCK[estimator]().get_params().items()


@every_estimator
@pytest.mark.filterwarnings("ignore")
def test_passes_the_estimator_checks_of_scikit_learn(estimator):
    check_estimator(estimator(10))


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"n_estimators": 0}, "n_estimators must be"),
        ({"max_depth": 1.5}, "max_depth must be"),
        ({"max_features": "half"}, "max_features must be"),
        ({"max_features": 1.5}, "max_features must be"),
        ({"n_estimators": 10**9}, "use fewer"),
    ],
)
def test_bad_parameters_are_named(parameters, message):
    with pytest.raises(DredesError, match=message):
        forest.ForestRegressor(**parameters).fit([[0], [1]], [0, 1])

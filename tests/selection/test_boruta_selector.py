import numpy as np
import pandas as pd
import pytest
from boruta import BorutaPy
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from dredes_analysis.common.errors import DredesError
from dredes_analysis.forest import ExtraTreesClassifier, ForestRegressor
from dredes_analysis.selection import BorutaSelector


def problem(rows=150, columns=12):
    X = np.random.default_rng(0).normal(size=(rows, columns))
    return X, X[:, 1] + X[:, 4] - X[:, 9]


def test_confirms_what_the_stock_libraries_do():
    X, y = problem()
    stock = BorutaPy(RandomForestClassifier(), "auto", max_iter=20, random_state=0).fit(X, y > 0)
    ours = BorutaSelector(iterations=20).fit(X, np.where(y > 0, "high", "low"))
    assert ours.get_support(indices=True).tolist() == [1, 4, 9]
    np.testing.assert_array_equal(ours.get_support(), stock.support_)


def test_a_regression_forest_takes_a_continuous_target_and_names_are_kept():
    X, y = problem()
    frame = pd.DataFrame(X).add_prefix("x").assign(gaps=np.where(y > 1, np.nan, 0))
    selector = BorutaSelector(ForestRegressor()).set_output(transform="pandas")
    assert selector.fit_transform(frame, y).columns.tolist() == ["x1", "x4", "x9", "gaps"]
    with pytest.raises(DredesError, match="ForestRegressor"):
        BorutaSelector().fit(X, y)
    with pytest.raises(DredesError, match=r"dredes_analysis\.forest"):
        BorutaSelector(RandomForestClassifier()).fit(X, y > 0)


def test_a_tentative_feature_is_not_confirmed():
    X, y = problem(60)
    X = np.column_stack([y, 0.35 * y + X[:, 0]])
    # After eight forests, a feature with some hits and some misses is still undecided.
    selectors = [BorutaSelector(iterations=9, random_state=s).fit(X, y > 0) for s in range(10)]
    assert all(selector.confirmed_[0] for selector in selectors)
    assert not all(selector.confirmed_[1] for selector in selectors)


def test_with_nothing_confirmed_it_warns_and_keeps_everything():
    with pytest.warns(UserWarning, match="confirmed no feature"):
        selector = BorutaSelector().fit(np.ones((20, 3)), np.arange(20) % 2)
    assert selector.get_support().all() and not selector.confirmed_.any()


@pytest.mark.filterwarnings("ignore:Boruta confirmed no feature")
def test_selecting_inside_the_folds_finds_no_skill_in_noise():
    X, _ = problem(80, 300)
    pipeline = make_pipeline(BorutaSelector(iterations=30), ExtraTreesClassifier(random_state=0))
    assert cross_val_score(pipeline, X, np.arange(80) % 2).mean() == pytest.approx(0.5, abs=0.15)


@pytest.mark.filterwarnings("ignore")
def test_passes_the_estimator_checks_of_scikit_learn():
    check_estimator(BorutaSelector(iterations=9))

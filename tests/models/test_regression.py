import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.metrics import r2_score
from sklearn.model_selection import KFold, cross_val_predict

from dredes_analysis import DredesError, regress


@pytest.fixture
def performance(features):
    noise = np.random.default_rng(1).normal(size=len(features))
    return (2 * features["sigma__f"] + noise).rename("targets_hit")


def test_r2_equals_scikit_learns(features, performance):
    splitter = KFold(5, shuffle=True, random_state=0)
    expected = cross_val_predict(LinearRegression(), features, performance, cv=splitter)
    result = regress(features, performance, "kfold", folds=5, estimator=LinearRegression())
    assert result.r2 == pytest.approx(r2_score(performance, expected))
    _, test = next(splitter.split(features))
    assert result.folds["r2"][0] == pytest.approx(r2_score(performance.iloc[test], expected[test]))
    assert result.chance == 0
    assert f"R² {result.r2:.3f}" in repr(result)


def test_performance_is_matched_by_run_in_every_form(features, performance):
    table = performance.reset_index().sample(frac=1, random_state=0)
    forms = [table, table.set_index("run_id")["targets_hit"], performance.iloc[::-1]]
    for form in forms:
        result = regress(features.iloc[10:], form, folds=2, estimator=LinearRegression())
        assert result.predictions["actual"].tolist() == performance.iloc[10:].tolist()


def test_an_algorithm_that_always_succeeds_does_not_stop_the_others(features, performance):
    performance[performance.index.get_level_values("algorithm") == "b"] = 51
    result = regress(features, performance, "kfold", per="algorithm")
    scores = result.scores.set_index("algorithm")["r2"]
    assert np.isnan(scores["b"])
    assert result.r2 == pytest.approx(scores[["c", "standard"]].mean())
    assert result.r2 > 0.7
    assert result.folds["runs"].min() >= 10
    assert "undefined" in repr(result)


@pytest.mark.parametrize("column", ["f_best__minimum", "precision__mean", "f_mean", "performance"])
def test_the_answer_is_hidden_unless_asked_for(features, column):
    answer = pd.Series(np.random.default_rng(2).normal(size=len(features)), index=features.index)
    features[column] = answer
    hidden = regress(features, answer, folds=3)
    assert hidden.r2 < 0.1
    assert "left out" in repr(hidden)
    assert regress(features, answer, folds=3, keep_objective=True).r2 > 0.9


@pytest.mark.parametrize(
    ("change", "settings", "message"),
    [
        (lambda p: p, {"scale": "function"}, "writes the function into the features"),
        (lambda p: p.iloc[3:], {}, "3 of 108 runs have no finite performance"),
        (lambda p: p.reset_index(drop=True), {}, "must name their runs"),
        (lambda p: p.reset_index().iloc[:, :-1], {}, "needs a column"),
        (lambda p: pd.concat([p, p]), {}, "several values"),
        (lambda p: p.astype(str), {}, "must be numbers"),
        (lambda p: p * 0, {}, "nothing to predict"),
        (lambda p: p.to_numpy(), {}, "not ndarray"),
    ],
)
def test_bad_input_is_explained(features, performance, change, settings, message):
    with pytest.raises(DredesError, match=message):
        regress(features, change(performance), **settings)

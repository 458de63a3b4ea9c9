import itertools
import math

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression, RidgeClassifier

from dredes_analysis import DredesError, classify, explain, regress
from dredes_analysis.models import explanation


def test_a_linear_model_gets_its_closed_form(features):
    model = LinearRegression().fit(features, features @ [1.0, -2.0, 0.5, 0.0])
    result = explain(model, features, background=len(features), max_runs=5)
    expected = (result.features - features.mean()) * model.coef_
    np.testing.assert_allclose(result.values[:, :, 0], expected, atol=1e-9)
    assert result.importance["feature"].tolist() == ["sigma__f", "sigma__a", "v__x", "v__y"]


def test_values_approach_the_definition_and_add_up(features):
    result = classify(features, folds=2)
    explained = explain(result, background=len(features), max_runs=2)
    estimator, count = result.fit().estimator, features.shape[1]

    def worth(run, members):
        mixed = features.copy()
        mixed.iloc[:, list(members)] = run[list(members)]
        return estimator.predict_proba(mixed).mean(axis=0)

    run = explained.features.to_numpy()[0]
    exact = np.zeros((count, 3))
    for feature, size in itertools.product(range(count), repeat=2):
        for others in itertools.combinations(set(range(count)) - {feature}, size):
            gain = worth(run, (*others, feature)) - worth(run, others)
            exact[feature] += gain / (count * math.comb(count - 1, size))
    np.testing.assert_allclose(explained.values[0], exact, atol=0.005)
    totals = explained.values.sum(axis=1) + explained.baseline.to_numpy()
    np.testing.assert_allclose(totals, estimator.predict_proba(explained.features), atol=1e-9)
    assert explained.by_output.columns.tolist() == ["b", "c", "standard"]
    assert "most important: sigma__a" in repr(explained)


def test_regressions_and_classifiers_without_probabilities(features):
    regression = regress(features, features["sigma__f"].rename("score"), folds=2)
    assert explain(regression, max_runs=10).importance["feature"][0] == "sigma__f"
    ridge = classify(features, folds=2, estimator=RidgeClassifier()).fit()
    assert explain(ridge, features, max_runs=10).importance["feature"][0] == "sigma__a"
    with pytest.raises(DredesError, match="pass the features"):
        explain(ridge)


def test_wide_frames_stay_within_the_budget_and_the_chunk_size(monkeypatch):
    monkeypatch.setattr(explanation, "PREDICTIONS", 20_000)
    monkeypatch.setattr(explanation, "VALUES_PER_CALL", 50_000)
    wide = pd.DataFrame(np.random.default_rng(0).normal(size=(16, 100))).add_prefix("x")
    sizes = []

    class Counting(LinearRegression):
        def predict(self, X):
            sizes.append(len(X))
            return super().predict(X)

    model = Counting().fit(wide, wide["x0"])
    result = explain(model, wide)
    assert sum(sizes) <= 20_000 and max(sizes) * 100 <= 50_000
    expected = (result.features - wide.mean()) * model.coef_
    np.testing.assert_allclose(result.values[:, :, 0], expected, atol=1e-9)

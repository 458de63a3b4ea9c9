import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.dummy import DummyClassifier
from sklearn.feature_selection import SelectKBest
from sklearn.model_selection import (
    GroupKFold,
    LeaveOneGroupOut,
    PredefinedSplit,
    StratifiedKFold,
    cross_val_predict,
)
from sklearn.neighbors import KNeighborsClassifier

from dredes_analysis import BorutaSelector, DredesError, classify, workers


def level(frame, name):
    return frame.index.get_level_values(name).to_numpy()


@pytest.mark.parametrize("cv", ["kfold", "logo"])
def test_scores_equal_scikit_learns_cross_validation(features, cv):
    features = features.iloc[7:]  # unequal classes
    labels, estimator = level(features, "algorithm"), KNeighborsClassifier(1)
    splitter, groups = StratifiedKFold(4, shuffle=True, random_state=3), None
    if cv == "logo":
        splitter, groups = LeaveOneGroupOut(), level(features, "function_id")
    expected = cross_val_predict(estimator, features, labels, cv=splitter, groups=groups)

    result = classify(features, cv=cv, folds=4, estimator=estimator, seed=3)

    assert result.predictions["predicted"].tolist() == expected.tolist()
    assert result.accuracy == pytest.approx(metrics.accuracy_score(labels, expected))
    assert result.f1 == pytest.approx(metrics.f1_score(labels, expected, average="macro"))
    assert (result.confusion.to_numpy() == metrics.confusion_matrix(labels, expected)).all()
    assert result.chance == DummyClassifier().fit(features, labels).score(features, labels)
    _, test = next(splitter.split(features, labels, groups))
    first = result.labels[result.labels["fold"] == 1]
    per_label = metrics.f1_score(labels[test], expected[test], average=None)
    assert first["f1"].tolist() == pytest.approx(per_label)
    assert result.folds["accuracy"][0] == pytest.approx(np.mean(labels[test] == expected[test]))


def test_a_model_per_function_equals_separate_calls(features):
    result = classify(features, per="function_id", folds=3)
    separate = [classify(features.xs(f, level="function_id"), folds=3).accuracy for f in (1, 6, 10)]
    assert result.scores["function_id"].tolist() == [1, 6, 10]
    assert result.scores["accuracy"].tolist() == separate
    assert result.accuracy == pytest.approx(np.mean(separate))
    fitted, shuffled = result.fit(), features.sample(frac=1, random_state=0)
    own = fitted[6].predict(shuffled)[level(shuffled, "function_id") == 6]
    assert fitted.predict(shuffled).loc[own.index].equals(own)
    with pytest.raises(DredesError, match="no model is for function_id 7"):
        fitted.predict(features.rename({6: 7}, level="function_id"))


def test_folds_shrink_to_the_smallest_class(make_features):
    assert len(classify(make_features(functions=(1,), runs=5)).folds) == 5


def test_results_depend_on_the_seed_but_not_on_the_workers(features):
    with workers(jobs=1):
        serial = classify(features, folds=4).predictions
    with workers(jobs=2):
        pd.testing.assert_frame_equal(classify(features, folds=4).predictions, serial)
    assert not classify(features, folds=4, seed=1).predictions.equals(serial)


def test_functions_and_their_groups_come_from_standard_runs(features):
    result = classify(features, "bbob_group", folds=3)
    assert set(level(result.predictions, "algorithm")) == {"standard"}
    assert set(result.confusion.index) == {"separable", "moderate", "ill-conditioned"}
    assert "Only runs of standard" in repr(result)
    own = classify(
        features, {1: "easy", 6: "hard", 10: "hard"}, "kfold", folds=3, algorithms=["b", "c"]
    )
    assert own.confusion.sum(axis=1).to_dict() == {"easy": 24, "hard": 48}
    assert own.chance == pytest.approx(2 / 3)


def test_selection_inside_the_folds_finds_nothing_in_noise(features):
    noise = np.random.default_rng(0).normal(size=(len(features), 3000))
    noise = pd.DataFrame(noise, index=features.index).add_prefix("x")
    chosen = SelectKBest(k=20).fit(noise, level(noise, "algorithm")).get_support()
    beforehand = noise.loc[:, chosen]
    beforehand.attrs["selected_on_all_data"] = True

    leaky = classify(beforehand, folds=4)
    honest = classify(noise, folds=4, selector=SelectKBest(k=20))

    assert leaky.accuracy > 0.6
    assert leaky.selected_on_all_data and "selected on all the data" in repr(leaky)
    assert honest.accuracy < honest.chance + 0.12
    assert not honest.selected_on_all_data


def test_gaps_are_filled_from_the_training_fold_alone(features):
    seen = []

    class Spy(ClassifierMixin, BaseEstimator):
        def fit(self, X, y):
            self.label_ = y[0]
            return self

        def predict(self, X):
            seen.append(X)
            return np.full(len(X), self.label_)

    held_out = level(features, "function_id") == 10
    features.loc[held_out, "sigma__f"] = [np.nan, np.inf, -1e300] + [99.0] * 33
    with workers(jobs=1):
        classify(features, cv="logo", estimator=Spy())
    largest = np.finfo(np.float32).max
    expected = [features["sigma__f"][~held_out].median(), largest, -largest]
    assert seen[-1]["sigma__f"].tolist()[:3] == expected


def test_scaling_per_function_is_off_by_default_and_refused_for_functions(make_features):
    features = make_features(functions=(1, 6), runs=60)
    features[:] = np.random.default_rng(1).normal(size=features.shape)
    # One outlier a function is enough for scaling to move all its other runs to one side.
    features.iloc[0, 0], features.iloc[60, 0] = 1e3, -1e3
    features = features.iloc[:120]
    by_function = features.groupby(level="function_id")
    lowest, highest = by_function.transform("min"), by_function.transform("max")

    assert classify((features - lowest) / (highest - lowest), "function_id", folds=3).accuracy > 0.9
    assert classify(features, "function_id", folds=3).accuracy < 0.65
    for target in ("function_id", "bbob_group", {1: "a", 6: "b"}):
        with pytest.raises(DredesError, match="writes the function into the features"):
            classify(features, target, scale="function")


def test_the_papers_scaling_removes_a_functions_offset(features):
    features["sigma__a"] += 100 * level(features, "function_id")
    assert classify(features, cv="logo").accuracy < 0.6
    assert classify(features, cv="logo", scale="function").accuracy > 0.7


@pytest.mark.parametrize(("name", "other"), [("study", "another"), ("dimension", 10)])
def test_studies_and_dimensions_are_pooled_only_on_purpose(features, name, other):
    second = features.reset_index().assign(**{name: other}, run_id=lambda t: t["run_id"] + "'")
    mixed = pd.concat([features, second.set_index(features.index.names)])
    with pytest.raises(DredesError, match=rf"archive.select\({name}="):
        classify(mixed)
    assert len(classify(mixed, per=name, folds=2).scores) == 2
    assert len(classify(mixed.droplevel(name), folds=2).predictions) == len(mixed)


@pytest.mark.parametrize(
    ("change", "settings", "message"),
    [
        (None, {"target": "algoritm"}, "did you mean 'algorithm'"),
        (None, {"cv": "loo"}, "did you mean 'logo'"),
        (None, {"per": "function"}, "did you mean 'function_id'"),
        (None, {"folds": 1}, "from 2"),
        (None, {"algorithms": "standrd"}, "did you mean 'standard'"),
        (None, {"target": "function_id", "cv": "logo"}, "held out cannot be predicted"),
        (None, {"per": "function_id", "cv": "logo"}, "function_id 1 have only one"),
        (None, {"target": {1: "a"}}, "6, 10 belongs to no group"),
        (None, {"estimator": KNeighborsClassifier}, "classifier object"),
        (None, {"cv": 5}, "goes in folds="),
        (None, {"cv": "instance"}, "have only one"),
        (None, {"cv": "logo", "groups": "instance"}, "for a scikit-learn splitter"),
        (None, {"cv": GroupKFold(5)}, "GroupKFold cannot split the 108 runs"),
        (None, {"cv": PredefinedSplit([0, 1] * 99)}, "cannot split"),
        (None, {"target": np.zeros(108)}, "name their runs"),
        (None, {"target": pd.Series([0, 1] * 54)}, "name their runs"),
        (None, {"target": pd.Series([0.5], pd.Index([1], name="instance"))}, "use regress"),
        (None, {"target": pd.Series([1], pd.Index(["b"], name="algorithm"))}, "72 of 108 runs"),
        (None, {"selector": "boruta"}, "BorutaSelector"),
        (lambda f: f.iloc[:36], {}, "every run has algorithm standard"),
        (lambda f: f.iloc[:37], {}, "only one run has the label b"),
        (lambda f: f.iloc[:0], {}, "0 runs"),
        (lambda f: f.reset_index(), {}, "belongs in the index"),
        (lambda f: pd.concat([f, f]), {}, "a run occurs twice"),
        (lambda f: f.to_numpy(), {}, "not ndarray"),
    ],
)
def test_bad_input_is_explained(features, change, settings, message):
    with pytest.raises(DredesError, match=message):
        classify(change(features) if change else features, **settings)


@pytest.mark.parametrize("target", ["algorithm", "function_id"])
def test_resemblance_knows_fresh_runs_and_turns_away_distant_ones(make_features, target):
    model = classify(make_features(runs=40), target, folds=3).fit()
    fresh = make_features(runs=40, seed=1)

    def strange(runs):
        table = model.resemblance(runs)
        return table["runs"][table["resembles"] == "none of these"].sum() / len(runs)

    assert strange(fresh) < 0.12
    assert strange(fresh + 30) == 1  # although the trees are as sure as can be


def test_scores_only_drops_the_features(features):
    result = classify(features, folds=2)
    small = pickle.loads(pickle.dumps(result.scores_only()))
    assert (small.trainings, small.accuracy) == (None, result.accuracy)
    with pytest.raises(DredesError, match="scores only"):
        small.fit()


def test_boruta_runs_inside_the_folds(features):
    result = classify(features, folds=2, selector=BorutaSelector(iterations=20))
    assert result.fit().replacements.index.tolist() == ["sigma__a"]
    assert result.accuracy > 0.75 and not result.selected_on_all_data

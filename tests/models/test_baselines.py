"""Default folds and baselines, on runs of unequal numbers."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.metrics import f1_score, r2_score
from sklearn.model_selection import GroupKFold, RepeatedKFold, ShuffleSplit, cross_val_predict
from sklearn.naive_bayes import GaussianNB

from dredes_analysis import classify, explain, regress

QUICK = {"estimator": GaussianNB(), "folds": 4}
LINEAR = {"estimator": LinearRegression(), "folds": 4}


@pytest.fixture
def runs(make_features):
    features = make_features(("a1", "a2", "b1", "b2"), (1, 2, 6, 7, 10, 11), runs=9, instances=3)
    return features.sample(frac=0.8, random_state=0)


def column(frame, name):
    return frame.index.to_frame()[name]


def test_default_folds_hold_out_what_gives_the_answer_away(runs):
    function, algorithm = column(runs, "function_id"), column(runs, "algorithm")
    for target, held_out in [
        ("algorithm", "runs"),
        (algorithm.str.upper().rename("name"), "runs"),
        (algorithm.str[0], "algorithms"),
        ("function_id", "instances"),
        (function.map("f{}".format).rename("name"), "instances"),
        ("bbob_group", "functions"),
        (function > 5, "functions"),
        (runs["v__x"] > 0, "functions"),
    ]:
        result = classify(runs, target, **QUICK)
        assert (result.held_out, result.baseline < 0.7) == (held_out, True)
        if held_out != "runs":
            unit = held_out[:-1].replace("function", "function_id")
            assert result.predictions.groupby(level=unit)["fold"].nunique().eq(1).all()
    assert regress(runs, runs["v__x"].rename("y"), **LINEAR).held_out == "functions"
    assert regress(runs, runs["v__x"], per="function_id", **LINEAR).held_out == "instances"
    one_instance = runs.xs(1, level="instance", drop_level=False)
    assert classify(one_instance, "function_id", **QUICK).held_out == "runs"


@pytest.mark.parametrize(
    ("cv", "keys"), [("kfold", ["function_id", "algorithm"]), ("logo", ["algorithm"])]
)
def test_the_baseline_of_a_regression_is_a_lookup_in_the_training_folds(runs, cv, keys):
    table = runs.index.to_frame(index=False)
    noise = np.random.default_rng(0).normal(size=len(runs))
    table["y"] = table["function_id"] + 9 * pd.factorize(table["algorithm"])[0] + noise
    result = regress(runs, table, cv, **LINEAR)
    table["fold"] = result.predictions["fold"].to_numpy()
    for fold, test in table.groupby("fold"):
        train = table[table["fold"] != fold]
        means = test.join(train.groupby(keys)["y"].mean().rename("mean"), on=keys)["mean"]
        table.loc[test.index, "guess"] = means.fillna(train["y"].mean())
    assert result.baseline == pytest.approx(r2_score(table["y"], table["guess"]))
    assert f"baseline {result.baseline:.3f}, from " in repr(result)


def test_algorithms_that_ran_on_different_functions_are_no_achievement(runs):
    apart = runs[(column(runs, "function_id") > 5) == (column(runs, "algorithm") == "a1")]
    apart = apart[column(apart, "algorithm").isin(["a1", "a2"])]
    result = classify(apart, **QUICK)
    assert (result.baseline, result.f1_baseline) == (1, 1) and result.chance < 0.8
    assert "follows from its function" in repr(result)


def test_the_windows_of_one_run_stay_in_one_fold(runs):
    windows = pd.concat({50: runs, 60: runs}, names=["generation"])
    result = classify(windows, **QUICK)
    assert result.predictions.groupby(level="run_id")["fold"].nunique().eq(1).all()
    assert result.folds["runs"].max() - result.folds["runs"].min() <= 2


def test_a_label_that_one_function_has_alone_is_named(runs):
    groups = {1: "a", 2: "a", 6: "b", 7: "b", 10: "b", 11: "lonely"}
    assert "count as errors: lonely" in repr(classify(runs, groups, **QUICK))


def test_labels_are_matched_by_run_or_by_any_identity_column(runs):
    family = column(runs, "algorithm").str[0].rename("family")
    by_algorithm = pd.Series({"b2": "b", "a1": "a", "a2": "a", "b1": "b"}).rename_axis("algorithm")
    forms = [family.iloc[::-1], family.reset_index(), by_algorithm, family.astype("category")]
    for form in forms:
        assert classify(runs, form, **QUICK).predictions["actual"].tolist() == family.tolist()


def test_any_splitter_gives_scikit_learns_predictions(runs):
    labels = column(runs, "algorithm")
    for groups in (None, "instance"):
        result = classify(runs, cv=GroupKFold(3), groups=groups, **QUICK)
        grouping = column(runs, groups or "function_id")
        expected = cross_val_predict(GaussianNB(), runs, labels, groups=grouping, cv=GroupKFold(3))
        assert result.predictions["predicted"].tolist() == expected.tolist()
        assert result.held_out == f"{groups or 'function'}s"
    repeated = classify(runs, cv=RepeatedKFold(n_splits=2, n_repeats=3, random_state=0), **QUICK)
    assert len(repeated.predictions) == 3 * len(runs) and len(repeated.folds) == 6
    splitter = ShuffleSplit(1, test_size=40, random_state=0)
    train, test = next(splitter.split(runs))
    expected = GaussianNB().fit(runs.iloc[train], labels.iloc[train]).predict(runs.iloc[test])
    score = f1_score(labels.iloc[test], expected, average="macro")
    assert classify(runs, cv=splitter, **QUICK).f1 == pytest.approx(score)


def test_several_outputs_equal_separate_calls(runs):
    both = classify(runs, ["algorithm", "function_id"], **QUICK)
    for place, name in enumerate(["algorithm", "function_id"]):
        alone = classify(runs, name, **QUICK)
        assert both.scores.loc[place, ["output", "accuracy"]].tolist() == [name, alone.accuracy]
        assert both.confusion.loc[name, alone.confusion.columns].equals(alone.confusion)
        assert both.fit().predict(runs)[name].tolist() == alone.fit().predict(runs).tolist()
        resembles = both.fit().resemblance(runs).query("output == @name")["resembles"]
        assert resembles.tolist() == alone.fit().resemblance(runs)["resembles"].tolist()

    outputs = pd.DataFrame({"y": 2 * runs["v__x"], "z": runs["v__y"] - runs["sigma__a"]})
    result = regress(runs, outputs, per="instance", **LINEAR)
    assert result.keys == ("instance", "output") and result.r2 == pytest.approx(1)
    pd.testing.assert_frame_equal(result.fit().predict(runs), outputs)
    sizes = explain(result, max_runs=6).by_output
    assert (sizes > 1e-9).T.dot(sizes.index).to_dict() in (
        {"y": "v__x", "z": "sigma__av__y"},
        {"y": "v__x", "z": "v__ysigma__a"},
    )


def test_explain_gives_each_function_its_own_importances(runs):
    early = column(runs, "function_id") < 5
    target = runs["v__x"].where(early, runs["v__y"]).rename("y")
    separate = explain(regress(runs, target, per="function_id", **LINEAR), max_runs=12)
    leaders = separate.importance.groupby("function_id")["feature"].first()
    assert leaders.tolist() == ["v__x"] * 2 + ["v__y"] * 4
    assert separate.baseline.index.tolist() == leaders.index.tolist()

    pooled = explain(regress(runs, target, **LINEAR), per="algorithm", max_runs=8)
    assert pooled.features.groupby(level="algorithm").size().tolist() == [2] * 4
    means = pooled.importance.groupby("feature")["importance"].mean()
    assert means[pooled.overall["feature"]].tolist() == pytest.approx(pooled.overall["importance"])

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pytest

import dredes_analysis as da
from dredes_analysis import models, selection
from dredes_analysis.common.errors import Failure
from dredes_analysis.paper import TASKS, analyse_paper, analysis, published

FEW = {"median": None, "variance": None}


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("DREDES_CACHE", str(tmp_path / "cache"))


@pytest.fixture(scope="module")
def archive(run_study, tmp_path_factory):
    return run_study(
        tmp_path_factory.mktemp("paper"),
        algorithms=["standard", "msr", "threshold"],
        functions=[1, 2, 8],
        instances=[1, 2],
        runs=3,
        generations=100,
    )


@pytest.fixture
def few_tsfresh_features(monkeypatch):
    def with_few(function, archive, features, length):
        return function(archive, FEW if features == "tsfresh" else features, length)

    for name in ("cache_features", "extract_features"):
        monkeypatch.setattr(analysis, name, partial(with_few, getattr(analysis, name)))


def test_every_result_equals_the_direct_call(archive, few_tsfresh_features):
    result = analyse_paper(archive, folds=2)

    assert list(result.results) == [("paper32", 100), ("boruta", 100), ("dynamics", 100)]
    assert all(
        value is not None for each in result.results.values() for value in vars(each).values()
    )
    assert "No run has 500 generations" in repr(result)
    scores = result.scores.set_index(["feature_set", "task", "metric"]).sort_index()
    features = da.extract_features(archive, "paper32")
    logo = scores.loc["paper32", "variant_logo", "accuracy"]
    assert logo["score"] == da.classify(features, cv="logo").accuracy
    assert (logo["chance"], logo["published"]) == (1 / 3, 0.691)
    for task, cv in (("performance", "kfold"), ("performance_held_out", None)):
        direct = da.regress(features, da.targets_hit(archive), cv, folds=2)
        row = scores.loc["paper32", task, "r2"]
        assert (row["score"], row["baseline"]) == (direct.r2, direct.baseline)
    assert scores.loc["paper32", "bbob_group", "accuracy"]["baseline"] == 1
    assert set(scores.index.unique("task")) == set(TASKS)
    unseen = scores.xs("paper32")["held_out"].groupby("task").first()
    assert unseen[["function", "function_held_out", "bbob_group_held_out"]].tolist() == [
        "runs",
        "instances",
        "functions",
    ]
    marked = scores[scores["selected_on_all_data"]].index.unique("feature_set")
    assert marked.tolist() == ["boruta"]
    assert result.results["boruta", 100].variant_clusters.profiles.columns.tolist() == (
        result.selection.columns
    )
    direct = da.select_features(da.extract_features(archive, FEW))
    pd.testing.assert_frame_equal(result.selection.selected, direct.selected)
    assert result.per_function["published"].tolist()[:3] == [0.939, 0.742, 0.771]


def test_an_interrupted_analysis_resumes_and_a_failure_is_not_a_note(archive, monkeypatch):
    def fail(*_, **__):
        raise Failure("the disk is full")

    analyse = partial(analyse_paper, archive, ["dynamics"], [100], folds=2)
    with monkeypatch.context() as patch:
        patch.setattr(models, "regress", fail)
        with pytest.raises(Failure):
            analyse()
    monkeypatch.setattr(models, "classify", fail)
    monkeypatch.setattr(models, "embed", fail)
    resumed = analyse()
    assert resumed.results["dynamics", 100].performance is not None
    pd.testing.assert_frame_equal(analyse().seconds, resumed.seconds)
    with pytest.raises(Failure):
        analyse(folds=3)


def test_the_share_is_relaxed_only_as_far_as_needed(archive, few_tsfresh_features, monkeypatch):
    select = selection.select_features

    def with_one_dissenting_group(frames, share, cache):
        found = select(frames, share=share, cache=cache, prune=False)
        found.confirmed.iloc[0] = False
        return replace(found)  # a copy, without the votes already counted

    monkeypatch.setattr(analysis, "select_features", with_one_dissenting_group)
    result = analyse_paper(archive, ["boruta"], [100], folds=2)
    assert result.selection.share == 0.5
    assert "No feature was confirmed in all 3 groups" in repr(result)


def test_what_one_function_cannot_support_is_left_out_with_a_reason(archive):
    result = analyse_paper(archive.select(function_id=1), ["dynamics"], [100], folds=2)
    found = result.results["dynamics", 100]
    assert found.variant_logo is found.function is found.ranking_group is None
    assert found.variant_kfold.accuracy > found.variant_kfold.chance
    assert "Left out variant_logo: cv='logo' holds out functions" in repr(result)


def test_bad_requests_are_refused(archive, run_study, tmp_path):
    with pytest.raises(da.DredesError, match="did you mean 'paper32'"):
        analyse_paper(archive, ["paper23"])
    with pytest.raises(da.DredesError, match="the longest has 100"):
        analyse_paper(archive, lengths=[500])
    with pytest.raises(da.DredesError, match="dimension 2, 3"):
        analyse_paper(run_study(tmp_path / "two", dimensions=[2, 3]))


def test_the_published_table_adds_up_to_its_printed_average():
    for length, accuracies in published.ACCURACY_PER_FUNCTION.items():
        printed = published.SCORES["variant_per_function", "accuracy"][length]
        assert len(accuracies) == 24
        assert np.mean(accuracies) == pytest.approx(printed, abs=0.002)

"""The models with their defaults, on real runs."""

import joblib
import numpy as np
import pandas as pd
import pytest

import dredes_analysis as da
from dredes_analysis.models import NONE_OF_THESE, load_model

VARIANTS = ["standard", "active", "msr", "tpa"]


@pytest.fixture(scope="module")
def dynamics(quick_archive):
    return da.extract_features(quick_archive)


@pytest.fixture(scope="module")
def model(dynamics):
    return da.classify(dynamics, algorithms=VARIANTS, folds=2).fit()


def test_dynamics_beats_the_papers_features_on_unseen_functions(quick_archive, dynamics):
    paper32 = da.extract_features(quick_archive, "paper32")
    errors = [1 - da.classify(frame, cv="logo").accuracy for frame in (dynamics, paper32)]
    assert errors[0] < 2 / 3 * errors[1]


def test_shuffled_labels_score_their_baseline(quick_archive, dynamics):
    shuffled = dynamics.set_axis(
        dynamics.index[np.random.default_rng(0).permutation(len(dynamics))]
    )
    for settings in ({"cv": "logo"}, {}, {"per": "function_id"}, {"target": "function_id"}):
        result = da.classify(shuffled, folds=4, **settings)
        sd = np.sqrt(result.chance * (1 - result.chance) / len(result.predictions))
        assert abs(result.accuracy - result.baseline) < 3 * sd
    assert da.regress(shuffled, da.targets_hit(quick_archive), folds=4).r2 < 0.05
    assert da.regress(dynamics, da.targets_hit(quick_archive), "kfold", folds=4).r2 > 0.4


def test_random_groups_of_functions_score_no_more_than_their_baseline(dynamics):
    random, functions = np.random.default_rng(0), dynamics.index.unique("function_id")
    groupings = [dict(zip(functions, random.permutation(8) % 2, strict=True)) for _ in range(6)]
    results = [da.classify(dynamics, groups) for groups in groupings]
    assert np.mean([result.accuracy - result.baseline for result in results]) < 0.05
    leaky = da.classify(dynamics, groupings[0], "kfold", folds=4)
    assert leaky.chance + 0.2 < leaky.accuracy <= leaky.baseline == 1


def test_regression_ignores_tsfreshs_view_of_f_best(quick_archive):
    features = da.extract_features(quick_archive, {"minimum": None, "median": None})
    hits = da.targets_hit(quick_archive)
    without = features.drop(columns=["f_best__minimum", "f_best__median"])
    default, blind = (da.regress(frame, hits, folds=3) for frame in (features, without))
    pd.testing.assert_frame_equal(default.predictions, blind.predictions)


def test_a_saved_model_recognises_variants_in_another_dimension(model, run_study, tmp_path):
    other = run_study(
        tmp_path / "other",
        algorithms=VARIANTS,
        functions=[3, 9],
        dimensions=[8],
        instances=[4],
        runs=10,
        generations=100,
    )
    model.save(tmp_path / "model.joblib")
    loaded = load_model(tmp_path / "model.joblib")
    table = loaded.resemblance(other)
    best = table.groupby("algorithm").first()
    assert best["resembles"].tolist() == best.index.tolist()
    assert table.groupby("algorithm")["share"].sum().tolist() == pytest.approx([1] * 4)
    pd.testing.assert_series_equal(loaded.predict(other), model.predict(da.extract_features(other)))


def test_a_variant_that_the_model_does_not_know_is_none_of_these(model, run_study, tmp_path):
    larger = {"name": "larger", "population_size": 16}
    algorithms = ["msr", "threshold", "elitist", larger]
    other = run_study(tmp_path, algorithms=algorithms, functions="1,3,9,14", generations=100)
    answers = model.resemblance(other).groupby("algorithm")["resembles"].first()
    assert answers["larger"] in ("standard", NONE_OF_THESE)
    assert answers[["msr", "threshold", "elitist"]].tolist() == ["msr", *[NONE_OF_THESE] * 2]


def test_a_saved_model_carries_a_scripts_calculator_and_refuses_another(quick_archive, tmp_path):
    def calculator(body):
        script = {"__name__": "__main__"}
        exec(f"def mine(x): return {body}", script)
        return {"ps_norm": {script["mine"]: None}}

    few = quick_archive.select(algorithm=["standard", "tpa"], function_id=1)
    with da.workers(jobs=1):
        features = da.extract_features(few, calculator("x.std()"))
        da.classify(features, folds=2).fit().save(tmp_path / "model")
        others = da.extract_features(few, calculator("-x.std()"))
        loaded = load_model(tmp_path / "model")
        assert loaded.predict(few).tolist() == features.index.get_level_values("algorithm").tolist()
    with pytest.raises(da.DredesError, match="not the one that the model learned from"):
        loaded.predict(others)


def test_features_unlike_the_training_ones_are_refused(model, quick_archive, dynamics):
    few = quick_archive.select(function_id=1, algorithm="msr")
    with pytest.raises(da.DredesError, match="length=100"):
        model.predict(da.extract_features(few, length=50))
    with pytest.raises(da.DredesError, match=r"lack \d+ of the model's columns"):
        model.predict(da.extract_features(few, "paper32"))
    with pytest.raises(da.DredesError, match="scaled per function"):
        da.classify(dynamics, scale="function", folds=2).fit().predict(few)


def test_files_that_hold_no_current_model_are_refused(model, tmp_path):
    path = tmp_path / "model.joblib"
    with pytest.raises(da.DredesError, match="cannot read a model"):
        load_model(path)
    joblib.dump(("0.0.0", model), path)
    with pytest.raises(da.DredesError, match="fit it again"):
        load_model(path)
    path.write_bytes(path.read_bytes()[:500])
    with pytest.raises(da.DredesError, match="cannot read a model"):
        load_model(path)


def test_studies_share_a_model_if_their_labels_mean_the_same(run_study, tmp_path):
    def pooled(*studies):
        return da.extract_features(da.Archive(tmp_path).select(study=studies), length=20)

    shape = {"functions": [1, 2, 8], "runs": 4}
    run_study(tmp_path, name="mine", algorithms=["msr"], **shape)
    run_study(tmp_path, name="theirs", algorithms=["standard", "tpa"], **shape | {"runs": 2})
    features = pooled("mine", "theirs")
    result = da.classify(features, cv="function")
    assert result.accuracy == da.classify(features.droplevel("study"), cv="function").accuracy
    assert result.accuracy > result.baseline
    assert list(da.cluster(features).distances) == ["msr", "standard", "tpa"]
    hits = da.targets_hit(da.Archive(tmp_path))
    assert len(da.regress(features, hits).predictions) == len(features)

    run_study(tmp_path, name="again", algorithms=["msr"], **shape | {"sigma": 2})
    for name, algorithm in (("wing", "standard"), ("hull", "tpa")):
        problem = {"name": name, "objective": lambda x: x @ x}
        run_study(tmp_path, name=name, algorithms=[algorithm], problems=[problem], functions=None)
    for studies in (["mine", "again"], ["mine", "wing"], ["wing", "hull"]):
        with pytest.raises(da.DredesError, match="may mean different things"):
            da.cluster(pooled(*studies))

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier

from dredes_analysis.common.errors import DredesError
from dredes_analysis.features import FeatureExtractor, extract_features


def test_a_search_over_lengths_finds_the_one_that_shows_the_difference(log):
    for _ in range(4):
        log.add([20], algorithm="calm")
        log.add([20], algorithm="bursts", edit=lambda run: run["sigma"][15:].fill(1e6))
    runs = log.archive.sql("SELECT run_id, algorithm FROM runs ORDER BY run DESC, algorithm")
    extractor = FeatureExtractor({"maximum": None}, series="sigma", archive=log.archive)
    model = make_pipeline(extractor, DecisionTreeClassifier())
    search = GridSearchCV(model, {"featureextractor__length": [10, 20]}, cv=2)
    search.fit(runs, runs["algorithm"])
    assert (search.best_params_, search.best_score_) == ({"featureextractor__length": 20}, 1)
    assert list(search.best_estimator_[:-1].get_feature_names_out()) == ["sigma__maximum"]


def test_rows_follow_the_runs_as_given(log):
    archive = log.add([20] * 3)
    frame = extract_features(archive, "paper32", 20)
    extractor = FeatureExtractor("paper32", 20, archive=archive).fit(archive)
    pd.testing.assert_frame_equal(extractor.transform(archive), frame)
    wanted = frame.iloc[[2, 0, 2]]
    table = wanted.index.to_frame(index=False)
    for runs in (wanted, wanted.index, table, table.run_id, list(table.run_id)):
        pd.testing.assert_frame_equal(extractor.transform(runs), wanted)


def test_values_beyond_float32_are_exact_in_frames_and_clipped_for_estimators(log):
    archive = log.add([5, 5], edit=lambda run: run["sigma"].fill(1e100))
    settings = {"sigma": {"maximum": None}}
    assert extract_features(archive, settings, 5).iloc[0, 0] == 1e100
    model = make_pipeline(FeatureExtractor(settings, 5), DecisionTreeClassifier())
    np.testing.assert_array_equal(model.fit(archive, [1, 0]).predict(archive), [1, 0])


def test_a_run_without_features_is_refused_rather_than_shifting_labels(log):
    archive = log.add([20, 5])
    long, short = log.series
    extractor = FeatureExtractor("paper32", 20, archive=archive).fit([long])
    with pytest.raises(DredesError, match=f"{short}.*too short"):
        extractor.transform([long, short])
    with pytest.raises(DredesError, match="1 runs are too short"):
        extractor.transform(archive)
    with pytest.raises(DredesError, match="must be an Archive"):
        FeatureExtractor().fit([long])

import numpy as np
import pandas as pd
import pytest
from scipy.cluster.hierarchy import linkage
from sklearn.metrics import pairwise_distances, silhouette_score
from sklearn.preprocessing import minmax_scale

from dredes_analysis import DredesError, aocc, cluster, embed, function_groups


def test_algorithms_are_compared_on_features_scaled_within_each_function(features):
    scaled = features.groupby(level="function_id").transform(minmax_scale)
    means = scaled.groupby(level="algorithm").mean()
    result = cluster(features, by="algorithm")
    np.testing.assert_allclose(result.distances, pairwise_distances(means), atol=1e-7)
    np.testing.assert_allclose(result.linkage, linkage(means, "ward"))
    assert result.distances.index.tolist() == ["b", "c", "standard"]
    assert "farthest c and standard" in repr(result)


def test_functions_are_compared_on_standard_runs_scaled_together(features):
    standard = features.xs("standard", level="algorithm")
    means = standard.transform(minmax_scale).groupby(level="function_id").mean()
    result = cluster(features, by="function_id")
    np.testing.assert_allclose(result.distances, pairwise_distances(means), atol=1e-7)
    with pytest.raises(DredesError, match="writes the function into the features"):
        cluster(features, by="function_id", scale="function")


def test_a_function_that_one_algorithm_lacks_does_not_count(features):
    partial = features.iloc[12:]
    result = cluster(partial)
    shared = cluster(features.drop(1, level="function_id"))
    pd.testing.assert_frame_equal(result.distances, shared.distances)
    assert "Only the 2 functions" in repr(result)


def test_gaps_constants_and_extremes_give_finite_distances(features):
    features["constant"], features["unknown"] = 1.0, np.nan
    features.iloc[:3, 2] = [np.nan, np.inf, -1e308]
    assert np.isfinite(cluster(features).linkage).all()
    with pytest.raises(DredesError, match="the runs have 1"):
        cluster(features.iloc[:36])


def test_function_groups_follow_the_rankings(quick_archive):
    groups = pd.Series(function_groups(quick_archive, groups=2))
    table = aocc(quick_archive).pivot(index="function_id", columns="algorithm", values="aocc")
    agreement = table.T.corr(method="spearman").to_numpy()
    same = groups.to_numpy()[:, None] == groups.to_numpy()
    assert groups.index.tolist() == table.index.tolist()
    assert groups.unique().tolist() == ["group 1", "group 2"]
    assert agreement[same & ~np.eye(len(same), dtype=bool)].mean() > agreement[~same].mean()
    with pytest.raises(DredesError, match="two algorithms"):
        function_groups(quick_archive.select(algorithm="standard"))


def test_the_embedding_keeps_distinct_algorithms_apart(features):
    features["sigma__a"] += 50 * pd.factorize(features.index.get_level_values("algorithm"))[0]
    features[["copy", "another"]] = features[["sigma__a", "sigma__a"]].to_numpy()
    performance = features["v__x"].rename("targets_hit")
    result = embed(features, performance.iloc[::-1], max_runs=60)
    points = result.points
    assert (len(points), result.total_runs) == (60, 108)
    assert silhouette_score(points[["x", "y"]], points["algorithm"]) > 0.3
    by_run = performance.set_axis(performance.index.get_level_values("run_id"))
    assert points["targets_hit"].tolist() == by_run[points["run_id"]].tolist()
    with pytest.raises(DredesError, match="at least two features that differ"):
        embed(features * 0)

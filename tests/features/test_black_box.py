import itertools

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.spatial.distance import cdist, pdist
from sklearn.linear_model import LinearRegression

from dredes_analysis import DredesError
from dredes_analysis.features import (
    SERIES,
    FeatureExtractor,
    RunsLeftOut,
    describe_feature,
    extract_features,
    richest_features,
    window_features,
)
from dredes_analysis.features.black_box import landscape, search, search_kernels, values
from dredes_analysis.features.descriptions import BY_PERCENTAGE, DESCRIPTIONS

ALL = ["values", "search", "landscape"]
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning:dredes_analysis.features.black_box")


def rugged(X):
    return (X**2 * np.arange(1, X.shape[1] + 1)).sum(axis=1) + np.sin(3 * X).prod(axis=1)


def evolve(size=12, generations=20, pull=0.0, F=0.5, CR=0.7, d=4, seed=0):
    """The points and values of differential evolution, from each member toward the best."""
    rng = np.random.default_rng(seed)
    points = [X := rng.uniform(-5, 5, (size, d))]
    for _ in range(generations - 1):
        a, b = X[rng.permutation(size)], X[rng.permutation(size)]
        mutants = X + pull * (X[rugged(X).argmin()] - X) + F * (a - b) * rng.normal(1, 0.1)
        points.append(trials := np.where(rng.random(X.shape) < CR, mutants, X))
        X = np.where((rugged(trials) < rugged(X))[:, None], trials, X)
    return np.vstack(points), rugged(np.vstack(points))


def sample(n=200, d=3):
    X = np.random.default_rng(1).uniform(-3, 3, (n, d))
    return X, rugged(X)


def test_progress_is_counted_as_by_hand():
    found = values.progress_features(np.array([1, 10, 40, 80]), np.array([105.0, 15, 6, 5]), 100)
    expected = {
        "remaining_at_5": 0,
        "remaining_at_10": -1,
        "remaining_at_65": -2,
        "rate": 0.03,
        "late_rate": 0.03,
        "last": 0.8,
        "longest_wait": 0.4,
        "largest_gain": 0.9,
        "bite_mean": np.log10(0.9),
    }
    assert {name: found[f"progress__{name}"] for name in expected} == pytest.approx(expected)


def test_generations_are_ranked_as_by_scipy():
    groups = evolve()[1].reshape(-1, 12).round()
    found = values.generation_features(groups.min(axis=1), groups.mean(axis=1))
    trend = stats.spearmanr(np.arange(20), groups.min(axis=1)).statistic
    assert found["generation__best_trend"] == pytest.approx(trend)
    assert found["generation__mean_falls"] == (np.diff(groups.mean(axis=1)) < 0).mean()


def test_the_history_of_each_point_equals_a_plain_search():
    X, f = evolve(F=0.9, pull=0.2)
    X = 0.5 + X / 100
    h = search_kernels.compare_with_history(X, f, 20, 50)
    for now in range(20, len(X)):
        first, elite = max(0, now - 50), X[np.argsort(f[:now], kind="stable")[:20]]
        distances, same = cdist(X[[now]], X[first:now])[0], X[first:now] == X[now]
        assert distances[h.nearest[now] - first] == distances.min()
        assert h.best[now] == f[:now].argmin()
        assert h.rank[now] == (f[now - 20 : now] < f[now]).mean()
        assert h.inherited[now] == same.mean(axis=1).max()
        assert h.reused[now] == same.any(axis=0).mean()
        assert h.spread[now] == pytest.approx(np.sqrt(X[now - 20 : now].var(axis=0).sum()))
        np.testing.assert_allclose(h.elite_centre[now], elite.mean(axis=0))


@pytest.mark.parametrize(("size", "pull", "CR"), [(11, 0.0, 0.5), (30, 0.4, 0.9), (45, 0.8, 0.7)])
def test_an_optimisers_rule_is_recovered_without_knowing_its_generations(size, pull, CR):
    X, f = evolve(size, 14, pull, CR=CR, d=8)
    found = search.search_features(X, f)
    assert search._period(*search_kernels.likeness_by_lag(0.5 + X / 100, 50))[0] == size
    # It comes out low, since the best point can change within a generation.
    assert 0.7 * pull - 0.1 < np.sinh(found["pull__best"]) < pull + 0.1
    assert found["coordinates__reused_mean"] == pytest.approx(1 - CR, abs=0.1)
    assert found["period__strength"] > search.search_features(*sample(600))["period__strength"]


def test_search_sees_only_ranks_and_no_variables_unit():
    X, f = evolve()
    changed = np.column_stack([X * [1, 1e-6, -40, 3] + [0, 0, 7, 100], np.ones(len(X))])
    expected = search.search_features(X, f)
    assert search.search_features(changed, np.exp(f / 50)) == pytest.approx(expected, abs=1e-6)


def test_the_distribution_and_dispersion_equal_scipys():
    X, f = sample()
    found, best = landscape.landscape_features(X, f), X[f <= np.quantile(f, 0.1)]
    shrink = 1 - 1 / len(f)
    assert found["ela_distr.skewness"] == pytest.approx(stats.skew(f) * shrink**1.5)
    kurtosis = stats.kurtosis(f, fisher=False) * shrink**2 - 3
    assert found["ela_distr.kurtosis"] == pytest.approx(kurtosis)
    assert found["disp.ratio_mean_10"] == pytest.approx(pdist(best).mean() / pdist(X).mean())
    medians = np.median(pdist(best)) / np.median(pdist(X))
    assert found["disp.ratio_median_10"] == pytest.approx(medians)
    assert landscape.landscape_features(X, X[:, 0] + 20 * (X[:, 1] > 0))["ela_distr.modes"] == 2


def test_the_meta_models_equal_scikit_learns():
    X, f = sample()
    found = landscape.landscape_features(X, f)
    for name, terms in (("lin", X), ("quad", np.hstack([X, X**2]))):
        products = np.column_stack([terms, *(a * b for a, b in itertools.combinations(terms.T, 2))])
        for kind, A in (("simple", terms), ("w_interact", products)):
            rest = (1 - LinearRegression().fit(A, f).score(A, f)) * 199 / (199 - A.shape[1])
            assert found[f"ela_meta.{name}_{kind}.adj_r2"] == pytest.approx(1 - rest)
    curvatures = np.abs(LinearRegression().fit(terms, f).coef_[3:])
    assert found["ela_meta.quad_simple.cond"] == pytest.approx(curvatures.max() / curvatures.min())


def test_the_curvature_of_a_rotated_ellipsoid_is_found():
    X, _ = sample()
    rotation = stats.ortho_group.rvs(3, random_state=0)
    found = landscape.landscape_features(X, ((X - 1) @ rotation) ** 2 @ [1, 10, 1000])
    assert found["curve.half.condition"] == pytest.approx(3)
    assert found["curve.relative.second_axis"] == pytest.approx(2)
    assert found["curve.half.quadratic"] == -9 < -2 < found["curve.half.separable"]


def test_neighbours_and_information_equal_a_plain_version():
    X, f = sample(80)
    found = landscape.landscape_features(X, f)
    distances = cdist(X, X) + np.diag(np.full(80, np.inf))
    near, far = distances.min(axis=1), np.where(f < f[:, None], distances, np.inf).min(axis=1)
    far[f.argmin()] = near[f.argmin()]
    assert found["nbc.nn_nb.cor"] == pytest.approx(stats.pearsonr(near, far).statistic)
    assert found["nbc.dist_ratio.coeff_var"] == pytest.approx(stats.variation(near / far, ddof=1))

    tour = [0]
    while rest := [point for point in range(80) if point not in tour]:
        tour.append(rest[distances[tour[-1], rest].argmin()])
    slopes = np.diff(f[tour]) / distances[tour[:-1], tour[1:]] * X.var(0).mean() ** 0.5 / f.std()
    entropies = []
    for epsilon in landscape.EPSILONS[200:350]:
        symbols = np.sign(slopes) * (np.abs(slopes) >= epsilon)
        changes = (3 * symbols[:-1] + symbols[1:])[symbols[:-1] != symbols[1:]]
        shares = np.unique(changes, return_counts=True)[1] / 78
        entropies.append(-(shares * np.log(shares)).sum() / np.log(6))
    assert found["ic.h_max"] == pytest.approx(max(entropies))
    assert found["ic.m0"] == pytest.approx((np.diff(np.sign(slopes)) != 0).mean())


def test_units_offsets_and_the_direction_change_nothing(log):
    X, f = evolve()
    log.add_search(X, f, algorithm="plain")
    archive = log.add_search(1e-3 * X + 2, 1e200 * (7 - f), algorithm="changed", maximize=True)
    first, second = extract_features(archive, ALL, evaluations=200).to_dict("records")
    assert not np.isnan(list(first.values())).any()
    assert first == pytest.approx(second, abs=1e-5)


def test_only_the_first_evaluations_count(log):
    X, f = evolve()
    log.add_search(X, f)
    frame = extract_features(log.add_search(X[:100], f[:100], cut_off=True), ALL, evaluations=100)
    np.testing.assert_array_equal(*frame.to_numpy())


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "spoil",
    [
        lambda X, f: (X, 0 * f),
        lambda X, f: (0 * X, f),
        lambda X, f: (1.0 * (X > 0), f.round()),
        lambda X, f: (X[:, :1], f),
        lambda X, f: (np.tile(X, 60), f),
        lambda X, f: (X * 1e307, np.where(f > 30, 1.7e308, -f * 1e306)),
        lambda X, f: (np.where(X > 4, np.nan, X), np.where(X[:, 0] > 1, np.nan, f)),
        lambda X, f: (X, np.where(X[:, 0] > 1, np.inf, f)),
    ],
)
def test_awkward_runs_get_every_column(log, spoil):
    X, f = evolve(10, 6)
    with np.errstate(all="ignore"):
        log.add_search(*spoil(X, f), algorithm="awkward", keep=["points"])
    frame = extract_features(log.add_search(X, f, keep=["points"]), ALL, evaluations=60)
    assert len(frame) == 2
    assert not np.isinf(frame).any(axis=None)


def test_a_long_run_is_thinned_only_for_features_of_pairs(monkeypatch):
    X, f = sample(199)
    whole, thinned = (landscape.landscape_features(X[::k], f[::k]) for k in (1, 2))
    monkeypatch.setattr(landscape, "MOST_PAIRED_POINTS", 100)
    found = landscape.landscape_features(X, f)
    assert found["ela_distr.skewness"] == whole["ela_distr.skewness"]
    assert found["nbc.nn_nb.cor"] == pytest.approx(thinned["nbc.nn_nb.cor"])


@pytest.mark.parametrize(
    ("summary", "reason"),
    [
        ({}, "were stopped before that many evaluations"),
        ({"stop_reason": "target", "budget": 80}, "were stopped before that many evaluations"),
        ({"cut_off": True, "budget": 500}, "were interrupted"),
        ({"stop_reason": "target"}, None),
        ({"budget": 500}, None),
    ],
)
def test_a_short_run_counts_only_if_it_chose_to_end(log, summary, reason, recwarn):
    X, f = evolve(10)
    log.add_search(X, f)
    frame = extract_features(log.add_search(X[:60], f[:60], **summary), ALL, evaluations=100)
    assert frame.attrs["left_out"] == ({reason: 1} if reason else {})
    assert (len(frame), len(recwarn)) == ((1, 1) if reason else (2, 0))


def test_a_log_of_some_points_is_not_taken_for_the_search(log):
    X, f = evolve(10)
    some = {"evaluations": np.arange(1, 200, 2), "f": f[::2], "x": X[::2]}
    log.add_run({"points": some}, dimension=4, evaluations=200)
    archive = log.add_search(X, f, keep=[])
    with pytest.raises(DredesError, match=r"(?=.*only some eval)(?=.*no points).*points=True"):
        extract_features(archive, "search", evaluations=150)


def test_values_does_not_show_how_an_algorithm_was_logged(log):
    X, f = evolve(10)
    rich = extract_features(log.add_search(X, f), "values")
    mixed = extract_features(log.add_search(X, f, algorithm="b", keep=[]), "values")
    assert list(mixed) == [name for name in rich if name.startswith("progress__")] != list(rich)
    np.testing.assert_array_equal(*mixed.to_numpy())


def test_the_richest_set_is_one_that_every_algorithm_supports(log):
    X, f = evolve(10, 70, d=5)
    log.add([30], algorithm="cma", edit=lambda run: run.update(evaluations=8 * run["generation"]))
    assert richest_features(log.archive) == (["dynamics"], 30, None)
    log.add_search(X, f, algorithm="long")
    log.add_search(X[:300], f[:300], algorithm="short")
    log.add_search(X[:10], f[:10], algorithm="brief", keep=[])
    assert richest_features(log.archive) == (["values"], None, 240)
    assert richest_features(log.archive.select(algorithm="brief")) is None
    assert richest_features(log.archive.select(algorithm="long")) == (ALL, None, 600)
    archive = log.archive.select(algorithm=["long", "short", "brief"])
    choice = richest_features(archive)
    assert choice.words == "the objective values and the points of the first 300 evaluations"
    with pytest.warns(RunsLeftOut, match="1 were stopped.*brief"):
        frame = extract_features(archive, **choice._asdict())
    np.testing.assert_array_equal(*frame.to_numpy())


def test_every_feature_has_its_own_words(log):
    columns = [*extract_features(log.add([9], names=SERIES), length=9)]
    columns += [
        *extract_features(log.add_search(*evolve(), algorithm="b").select(algorithm="b"), ALL)
    ]
    assert {name for name in columns if name not in DESCRIPTIONS} == {
        name for name in columns if name.rpartition("_")[0] in BY_PERCENTAGE
    }
    assert DESCRIPTIONS.keys() <= {*columns}
    assert "best 5% of the points" in describe_feature("disp.ratio_mean_05")
    assert describe_feature("sigma__quantile__q_0.1") == "quantile (q = 0.1) of the step size"


def test_the_sets_reach_sql_the_command_line_and_pipelines(log, command):
    archive = log.add_search(*evolve())
    result = command("dredes_analysis", "features", "values", "search", "--archive", log.path)
    assert "values at 240 evaluations and search at 240 evaluations for 1 runs" in result.stdout
    rows = archive.sql("FROM features WHERE length = 240").set_index("feature")["value"]
    extractor = FeatureExtractor(["values", "search"]).fit(archive)
    log.add_search(*evolve(generations=10), algorithm="b")
    found = extractor.transform(archive.select(algorithm="a")).iloc[0]
    pd.testing.assert_series_equal(found, rows[found.index], check_names=False)
    with pytest.raises(DredesError, match="windows count generations"):
        window_features(archive, "search")

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import runner

D = 24
A = np.linalg.qr(np.random.default_rng(0).normal(size=(D, 3))).Q.T


def bowl(z):
    return ((z - 1) ** 2 * np.arange(1, z.shape[1] + 1)).sum(axis=1)


def rotated(x):
    return bowl(x @ A.T)


@pytest.fixture
def solve(run_study, tmp_path_factory):
    def run(objective, algorithm="active+auto", lower=None, upper=None, **settings):
        problem = runner.Problem(
            name="own", objective=objective, batch=True, f_opt=0, lower=lower, upper=upper
        )
        usual = {"dimensions": D, "runs": 2, "budget_per_dim": 100, "target": 1e-8, "sigma": None}
        folder = tmp_path_factory.mktemp("auto")
        return run_study(folder, algorithms=[algorithm], problems=[problem], **usual | settings)

    return run


def last_choices(archive):
    assert set(archive.sql("FROM runs").stop_reason) == {"target"}
    return archive.sql("FROM refits ORDER BY generation").groupby("run").tail(1)


def assert_spans(directions, basis, tolerance=1e-4):
    found, basis = np.reshape(directions, (-1, D)), np.linalg.qr(basis.T).Q.T
    assert_allclose(found.T @ found, basis.T @ basis, atol=tolerance)


def test_it_finds_rotated_directions(solve):
    for choice in last_choices(solve(rotated)).itertuples():
        assert (choice.method, choice.kept_dimension) == ("gradients", 3)
        assert_spans(choice.directions, A)
        assert_allclose(choice.loadings, (A**2).sum(axis=0), atol=1e-4)


def test_it_finds_directions_in_single_precision(solve):
    choices = last_choices(solve(lambda x: rotated(x).astype(np.float32)))
    assert set(choices.kept_dimension) == {3}


@pytest.mark.parametrize(
    "shape",
    [
        bowl,
        lambda z: bowl(np.round(z)),
        lambda z: bowl(z) * np.exp(0.05 * np.random.normal(size=len(z))),  # noqa: NPY002
    ],
    ids=["smooth", "plateaus", "noise"],
)
def test_it_finds_variables(solve, shape):
    for choice in last_choices(solve(lambda x: shape(x[:, [2, 9, 20]]), runs=1)).itertuples():
        assert (choice.method, list(choice.kept)) == ("variables", [2, 9, 20])


@pytest.mark.parametrize(("noise", "sizes"), [(0.05, [13, 28]), (3, [13])])
def test_noise_enlarges_the_population_of_a_subspace_or_rules_it_out(solve, noise, sizes):
    def noisy(x):
        return bowl(x[:, :3]) * np.exp(noise * np.random.normal(size=len(x)))  # noqa: NPY002

    rows = solve(noisy, runs=1, generations=40).sql("FROM iterations ORDER BY generation")
    spent = rows.evaluations.diff().groupby(rows.sampled_dimension, sort=False).min()
    assert spent.tolist() == sizes


def test_it_finds_directions_among_the_variables_that_matter(solve):
    basis = np.linalg.qr(np.where(np.arange(D) < 14, A, 0).T).Q.T
    for choice in last_choices(solve(lambda x: bowl(x @ basis.T))).itertuples():
        assert_spans(choice.directions, basis)
        assert not np.any(choice.loadings[14:] > 1e-20)


def test_it_takes_back_a_direction_too_weak_to_see_at_first(solve):
    archive = solve(lambda x: 1e10 * bowl(x @ A[:2].T) + (x @ A[2] - 1) ** 2, budget_per_dim=200)
    last_choices(archive)
    for _, choices in archive.sql("FROM refits ORDER BY generation").groupby("run"):
        assert choices.kept_dimension.tolist() == [2, 3]


def test_it_gives_up_a_subspace_when_everything_matters_a_little(solve):
    archive = solve(lambda x: 1e10 * rotated(x) + bowl(x - (x - 1) @ A.T @ A), budget_per_dim=600)
    assert set(last_choices(archive).method) == {"none"}
    assert archive.sql("FROM refits").kept_dimension.min() == 3


def test_gradients_that_miss_a_staircase_are_not_believed(solve):
    archive = solve(lambda x: rotated(x) + np.abs(np.round(x)).sum(axis=1), budget_per_dim=30)
    assert set(archive.sql("FROM refits").method) == {"none"}


def test_where_all_matters_it_is_plain_cma_es_and_every_probe_counts(solve):
    calls = []

    def counted(x):
        calls.append(len(x))
        return bowl(x)

    def rows(objective, modules):  # one name gives both the same seed
        archive = solve(objective, {"name": "same", "modules": modules}, runs=1, budget_per_dim=400)
        return archive.sql("FROM iterations ORDER BY generation")

    plain, auto = rows(bowl, "active"), rows(counted, "active+auto")
    series = ["sigma", "v_norm", "ps_norm", "pc_mean"]
    pd.testing.assert_frame_equal(auto[series], plain[series], check_exact=True)
    spent = auto.evaluations.iloc[-1]
    assert spent == sum(calls)
    assert 1 < spent / plain.evaluations.iloc[-1] < 1.15


def test_bounds_are_kept_and_directions_come_in_the_units_of_the_problem(solve):
    scales, seen = 10.0 ** np.linspace(-2, 2, D), []

    def objective(x):
        seen.append(x / scales)
        return rotated(x / scales)

    for choice in last_choices(solve(objective, lower=-5 * scales, upper=5 * scales)).itertuples():
        assert_spans(choice.directions, A / scales)
    assert np.abs(np.concatenate(seen)).max() <= 5 + 1e-12


def test_an_optimum_in_a_corner_is_reached_though_one_direction_matters(solve):
    weights = np.linspace(1, 2, D)
    last_choices(solve(lambda x: x @ weights, lower=0, upper=1, budget_per_dim=600))


def test_values_that_are_not_finite_do_no_harm(solve):
    def holed(x):
        return np.where(x @ A[0] < -1, np.nan, np.where(x @ A[1] > 3, np.inf, rotated(x)))

    last_choices(solve(holed, budget_per_dim=600, runs=3))


def test_restarts_stay_in_the_subspace_and_double_its_population(solve):
    archive = solve(rotated, "active+auto+ipop", target=None, runs=1, budget_per_dim=250)
    starts = archive.sql("FROM starts ORDER BY generation")
    rows = archive.sql("FROM iterations ORDER BY generation")
    assert starts.population_size.tolist()[:3] == [13, 14, 28]
    assert (rows.generation[rows.reset] + 1).tolist() == starts.generation[1:].tolist()
    assert set(rows.sampled_dimension[rows.generation > 30]) == {3}
    assert rows.evaluations.iloc[-1] == 250 * D


@pytest.mark.parametrize(
    ("given", "sizes"), [({}, [13, 14, 28, 56]), ({"population_size": 9}, [9] * 4)]
)
def test_the_same_restarts_try_larger_populations_unless_one_is_stated(solve, given, sizes):
    algorithm = {"name": "auto", "modules": "active+auto"} | given
    archive = solve(rotated, algorithm, target=None, runs=1, budget_per_dim=250)
    assert archive.sql("FROM starts ORDER BY generation").population_size.tolist()[:4] == sizes


@pytest.mark.parametrize(
    "algorithm",
    [
        "auto+msr",
        "auto+tpa+mirrored",
        "auto+elitist+orthogonal+bipop",
        "auto+sobol",
        {"name": "parents", "modules": "auto", "parents": 6},
        {"name": "second", "modules": "auto", "first": "active", "switch_at": 100},
    ],
    ids=str,
)
def test_it_combines_with_other_settings_even_in_one_direction(solve, algorithm):
    choices = last_choices(solve(lambda x: bowl(x @ A[:1].T), algorithm, runs=1))
    assert choices.kept_dimension.tolist() == [1]


@pytest.mark.parametrize("dimension", [1, 2, 3])
def test_few_variables_need_no_reduction(solve, dimension):
    last_choices(solve(bowl, dimensions=dimension, budget_per_dim=1_000, runs=1))


def test_rows_do_not_depend_on_the_other_runs_of_a_batch(run_study, tmp_path):
    problem = {"function": 8, "directions": 3, "noise": 0.01}
    settings = {"algorithms": "auto,pls+update", "problems": [problem], "generations": 50}
    query = "FROM iterations ORDER BY algorithm, run, generation"
    together = run_study(tmp_path / "a", **settings, dimensions=12, runs=2).sql(query)
    run_study(tmp_path / "b", **settings, dimensions=12, runs=1)
    apart = run_study(tmp_path / "b", **settings, dimensions=12, runs=2).sql(query)
    pd.testing.assert_frame_equal(together, apart, check_exact=True)

"""Which parameters and variables matter, where the answer is known."""

import itertools

import numpy as np
import pandas as pd
import pytest

import dredes_analysis as da
import runner
from dredes_analysis.models import variables


@pytest.fixture(scope="module")
def sweep(run_study, tmp_path_factory):
    grid = {"population_size": [6, 40], "sigma": [1, 1.01]}
    algorithms = [{"modules": modules, "grid": grid} for modules in ("standard", "active")]
    path = tmp_path_factory.mktemp("sweep")
    return run_study(path, algorithms=algorithms, functions=[1, 11], runs=6, budget_per_dim=200)


def test_shap_values_of_a_full_grid_equal_their_definition(sweep):
    result = da.parameter_importance(sweep)
    names = ["active", "population_size", "sigma"]  # and none of the rates that follow from them
    table = da.aocc(sweep).query("function_id == 11").merge(sweep.sql("FROM algorithms"))
    exact = pd.DataFrame(0.0, table.index, names)
    for order in itertools.permutations(names):
        before = table["aocc"].mean()
        for count, name in enumerate(order, start=1):
            after = table.groupby(list(order[:count]))["aocc"].transform("mean")
            exact[name] += (after - before) / 6
            before = after
    found = result.values.xs(11, level="function_id").droplevel([0, 1, 2]).loc[table["algorithm"]]
    assert sorted(found.columns) == names
    np.testing.assert_allclose(found[names], exact, atol=1e-6)

    assert result.overall["parameter"].tolist() == ["population_size", "active", "sigma"]
    effects = result.effects.set_index(["function_id", "parameter", "value"])["effect"]
    assert effects[1, "population_size", 6] > 0.1 and effects[11, "active", True] > 0.01
    assert result.scores["r2"][0] > 0.9


def test_a_brief_or_unknown_algorithm_is_named_and_changes_nothing(sweep, run_study, tmp_path):
    da.merge(sweep, tmp_path)
    run_study(tmp_path, name="brief", algorithms=["tpa"], generations=3)
    recorder = da.Recorder(tmp_path, study="own", algorithm="mine")
    with recorder, recorder.run(1, suite="bbob", dimension=5) as run:
        run.record([200.0])
    result = da.parameter_importance(da.Archive(tmp_path))
    pd.testing.assert_frame_equal(result.importance, da.parameter_importance(sweep).importance)
    assert "not known: mine" in repr(result) and "no rival: tpa" in repr(result)


def test_own_settings_stand_in_for_the_view(sweep):
    view = sweep.sql("FROM algorithms").set_index("algorithm")
    own = pd.DataFrame({"size": view["population_size"].map({6: "small", 40: "large"})})
    own = own.assign(twin=view["population_size"], step=view["sigma"], constant=1)
    assert da.parameter_importance(sweep, own).overall["parameter"].tolist() == [
        "size, twin",
        "step",
    ]
    with pytest.raises(da.DredesError, match="did you mean 'sigma'"):
        da.parameter_importance(sweep, ["sigmas"])
    with pytest.raises(da.DredesError, match="names no algorithm"):
        da.parameter_importance(sweep, own.reset_index(drop=True))
    with pytest.raises(da.DredesError, match="do not differ"):
        da.parameter_importance(sweep.select(algorithm=view.index[0]))


def test_settings_that_do_not_apply_take_no_credit(run_study, tmp_path):
    algorithms = ["standard", "active", "pca", "rf", {"name": "own", "optimizer": random_search}]
    archive = run_study(tmp_path, algorithms=algorithms, budget_per_dim=20)
    found = da.parameter_importance(archive).overall["parameter"]
    assert sorted(found) == ["active", "optimizer", "pca", "rf"]


def ellipsoid(x):
    return float(np.sum([1, 1e2, 1e4, 1e6] * (x[[6, 1, 4, 3]] - 1) ** 2))


def rugged_with_penalty(x):
    z = x[[6, 1, 4, 3]] - 1
    return 1e200 if z[0] > 3.5 else float(np.sum(z**2 - 3 * np.cos(2 * np.pi * z)))


def random_search(problem, rng):
    while True:
        problem(rng.uniform(problem.lower, problem.upper, (50, problem.dimension)))


@pytest.mark.parametrize("algorithm", ["active", {"name": "random", "optimizer": random_search}])
def test_inert_variables_rank_below_those_that_matter(algorithm, tmp_path):
    problems = [
        runner.Problem(name=f.__name__, objective=f, lower=-5, upper=5)
        for f in (ellipsoid, rugged_with_penalty)
    ]
    study = runner.Study(
        name="own",
        problems=problems,
        dimensions=[8],
        algorithms=[algorithm],
        runs=2,
        budget_per_dim=80,
        points=True,
    )
    with da.workers(jobs=1):
        result = da.variable_importance(runner.run(study, tmp_path))
    for _, table in result.importance.groupby("function_id"):
        assert (
            set(table["variable"][:4]) == set(table["variable"][table["matters"]]) == {1, 3, 4, 6}
        )
    assert result.overall["variable"][0] == 3
    assert not result.notes


def test_noise_has_no_variable_that_matters(tmp_path):
    random = np.random.default_rng(0)
    with da.Recorder(tmp_path, study="own", algorithm="walk", points=True) as recorder:
        for _ in range(20):  # short runs, in which values fall while the points drift
            with recorder.run("noise", dimension=3) as run:
                for step, x in enumerate(random.normal(size=(6, 10, 3)) * [1, 1, 0]):
                    run.record(
                        random.normal(size=10) - 0.1 * step, points=x + step * np.array([0.1, 0, 0])
                    )
    result = da.variable_importance(da.Archive(tmp_path))
    assert not result.importance["matters"].any()
    assert "0 of 3 variables" in repr(result) and "explain little" in repr(result)


def test_the_quadratics_closed_form_equals_refitting():
    random = np.random.default_rng(0)
    Z = random.normal(size=(40, 2))
    y = Z[:, 0] ** 2 + 0.3 * Z[:, 1] + 0.2 * random.normal(size=40)
    trend = np.vander(np.linspace(-1, 1, 40), 4)

    def error(*terms):
        A = np.column_stack([*terms, trend])
        fits = (np.linalg.lstsq(np.delete(A, i, 0), np.delete(y, i))[0] for i in range(40))
        return np.mean([abs(A[i] @ fit - y[i]) for i, fit in enumerate(fits)])

    full = error(Z, Z**2, Z.prod(axis=1))
    expected = [1 - (full / error(Z[:, other], Z[:, other] ** 2)) ** 2 for other in (1, 0)]
    assert variables._by_quadratic(Z, y, trend)[0] == pytest.approx(expected, rel=1e-5)


def test_runs_without_points_are_refused(sweep):
    with pytest.raises(da.DredesError, match="did not keep their points"):
        da.variable_importance(sweep)

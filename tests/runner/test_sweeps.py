import re

import numpy as np
import pytest
from numpy.testing import assert_allclose
from tutorial import Tutorial

import dredes_analysis as da
import runner
from dredes_analysis.store import algorithms as view
from dredes_analysis.store import study_file
from runner import Algorithm, Study
from runner.modules import MODULES


def test_a_grid_is_the_product_of_its_axes():
    grid = {"modules": ["standard", "tpa"], "Population-Size": (8, 16), "sigma": np.array([0.5, 2])}
    algorithms = Study(name="s", algorithms=[{"modules": "active", "grid": grid}]).algorithms
    assert [(a.modules, a.population_size, a.sigma) for a in algorithms] == [
        (modules, lam, sigma)
        for modules in [("active",), ("active", "tpa")]
        for lam in (8, 16)
        for sigma in (0.5, 2)
    ]
    assert algorithms[-1].name == "active+tpa population_size=16 sigma=2"


@pytest.mark.parametrize(
    ("algorithm", "message"),
    [
        ({"grid": {"sigmas": [1]}}, "did you mean 'sigma'"),
        ({"grid": {"sigma": []}}, "grid"),
        ({"grid": {"sigma": [1, 1.0]}}, "listed twice"),
        ({"sigma": 1, "grid": {"sigma": [2]}}, "both in its grid and beside it"),
        ({"grid": dict.fromkeys(["c_1", "c_c", "c_mu"], np.linspace(0.1, 0.2, 99))}, "the limit"),
        ({"name": "a", "parents": 9}, "at most 8 parents"),
        ({"name": "a", "c_1": 0.5, "c_mu": 0.6}, "must not be above 1"),
        ({"name": "a", "restart": "twice"}, "restart"),
        ({"name": "a", "modules": "ipop", "restart": "none"}, "one rule for restarts"),
        ({"name": "a", "modules": "msr", "step_size": np.sum}, "one step-size rule"),
        ({"name": "a", "modules": "active", "optimizer": np.sum}, "cannot have active"),
        ({"name": "a", "optimizer": np.sum, "c_mu": 0.1}, "c_mu has no effect"),
        ({"name": "a", "optimizer": lambda problem, rng: 0, "options": {"F": 1}}, "option 'F'"),
        ({"name": "a", "first": "active"}, "both first and switch_at"),
        ({"name": "a", "first": "active", "switch_at": 7}, "must pay for a generation"),
    ],
)
def test_a_bad_algorithm_is_refused_with_the_cause(algorithm, message):
    with pytest.raises(da.DredesError, match=re.escape(message)):
        Study(name="s", algorithms=[algorithm])


@pytest.fixture(scope="module")
def sweep(run_study, tmp_path_factory):
    algorithms = [
        "equal+pairwise+ipop",
        {"modules": "active", "grid": {"population_size": [8, 16], "sigma": [0.25, 2]}},
        Algorithm(name='it\'s "slow"', c_1=0.01, rate_factors={"c_mu": 0.5}, mean=[0] * 6),
        Algorithm(name="switch", first=Algorithm(name="wide", sigma=3), switch_at=20),
    ]
    path = tmp_path_factory.mktemp("sweep")
    return run_study(path, algorithms=algorithms, dimensions=6, instances="1-2,4", runs=1)


def test_the_view_has_the_parameters_that_ran(sweep):
    rows = sweep.sql("FROM algorithms ORDER BY algorithm").set_index("algorithm")
    starts = sweep.sql("FROM starts ORDER BY generation").groupby("algorithm").last()
    columns = ["population_size", "parents", "mu_eff", "c_sigma", "d_sigma", "c_c", "c_1", "c_mu"]
    assert_allclose(rows[columns].astype(float), starts[columns])
    assert rows.sigma.tolist() == [0.25, 2, 0.25, 2, 0.5, 0.5, 0.5]
    assert rows.active.tolist() == [True] * 4 + [False] * 3
    assert rows.restart.tolist() == ["same"] * 4 + ["same", "ipop", "same"]
    slow = rows.iloc[4]
    assert slow.c_mu == pytest.approx(0.5 * Tutorial([], 6, 1).cmu)
    assert {"c_1", "c_mu_factor"} <= set(slow.stated) and "c_mu" not in slow.stated


def test_the_view_knows_every_module_and_leaves_open_what_varies(run_study, tmp_path):
    assert {"standard", *view.MODULES} == set(MODULES)
    archive = run_study(tmp_path, dimensions="2,5", sigma=None)
    assert archive.sql("FROM algorithms").population_size.isna().item()
    row = archive.select(dimension=2).sql("FROM algorithms").iloc[0]
    assert (row.population_size, row.sigma) == (6, 2)


def test_a_stored_study_s_file_repeats_it(sweep, tmp_path, contents):
    text = study_file("test", sweep.studies()["test"].settings, sweep.sql("FROM runs"))
    (tmp_path / "again.toml").write_text(text, encoding="utf-8")
    with da.workers(jobs=1):
        runner.run(tmp_path / "again.toml", tmp_path / "again")
    assert contents(tmp_path / "again") == contents(sweep.path)

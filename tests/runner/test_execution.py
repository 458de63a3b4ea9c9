import sys

import ioh
import numpy as np
import pytest

import dredes_analysis as da
import runner
from dredes_analysis.store import Store
from runner import planning
from runner.modules import VARIANTS

MIXED = {
    "name": "mixed",
    "algorithms": "active+orthogonal,elitist+msr,sobol+tpa,halton,pca+guide,rf+noprobe",
    "functions": [7],
    "dimensions": [3, 21],
    "instances": [1, 2],
    "runs": 3,
    "generations": 60,
    "tolerance": 1e-9,
    "vectors": True,
}


@pytest.fixture(scope="module")
def undisturbed(run_study, contents, tmp_path_factory):
    return contents(run_study(tmp_path_factory.mktemp("mixed"), **MIXED).path)


def test_rows_do_not_depend_on_jobs(tmp_path, contents, undisturbed):
    with da.workers(jobs=2):
        runner.run(runner.Study(**MIXED, sigma=0.5), tmp_path)
    assert contents(tmp_path) == undisturbed


def test_rows_do_not_depend_on_batch_size(run_study, tmp_path, contents, undisturbed, monkeypatch):
    monkeypatch.setattr(planning, "MOST_RUNS_PER_BATCH", 1)
    assert len(run_study(tmp_path, **MIXED).batches()) == 6 * 2 * 6
    assert contents(tmp_path) == undisturbed


def test_rows_do_not_depend_on_growing_or_shards(run_study, tmp_path, contents, undisturbed, files):
    run_study(tmp_path, **MIXED | {"runs": 1, "instances": 2, "algorithms": "halton,pca+guide"})
    with da.workers(jobs=1):
        for shard in [(1, 3), *((i, 17) for i in range(17))]:
            runner.run(runner.Study(**MIXED, sigma=0.5), tmp_path, shard=shard)
    assert contents(tmp_path) == undisturbed
    before = files(tmp_path)
    run_study(tmp_path, **MIXED)
    assert files(tmp_path) == before


@pytest.mark.parametrize("shards", [1, 2, 7, 50, 500])
def test_shards_divide_a_study_exactly(tmp_path, shards):
    study = runner.Study(name="s", functions="1-3", instances="1-2", runs=40, generations=9000)
    plans = [planning.plan(study, Store(tmp_path), (i, shards)) for i in range(shards)]
    plans = [planning.in_batches(jobs, 1 + i % 5) for i, jobs in enumerate(plans) if jobs]
    runs = [(job.cell, *run) for jobs in plans for job in jobs for run in job.runs.tolist()]
    assert len(runs) == len(set(runs)) == study.run_count
    assert sum(map(bool, plans)) == min(shards, study.run_count)


def test_no_two_runs_are_alike(run_study, tmp_path):
    archive = run_study(tmp_path, algorithms=VARIANTS, instances="1-2", functions="1-2", runs=4)
    first = archive.sql("FROM iterations WHERE generation = 1")
    assert first.ps_mean.nunique() == first.run_id.nunique() == 12 * 2 * 2 * 4


def test_other_settings_under_the_same_name_are_refused(run_study, tmp_path, files):
    run_study(tmp_path, algorithms="pca")
    before = files(tmp_path)
    for change, named in [({"seed": 2}, "seed is 1 and 2"), ({"interval": 5}, "interval of pca")]:
        with pytest.raises(da.DredesError, match=named):
            run_study(tmp_path, algorithms="pca", **change)
    assert files(tmp_path) == before


def test_runs_stop_at_the_budget_the_tolerance_or_the_target(run_study, tmp_path):
    def run(name, **settings):
        archive = run_study(tmp_path, name=name, budget_per_dim=999, **settings).select(study=name)
        return archive.sql("FROM runs"), archive.sql("FROM iterations").groupby("run")

    runs, _ = run("budget")
    assert set(zip(runs.stop_reason, runs.evaluations, strict=True)) == {("budget", 4992)}
    runs, rows = run("stagnation", tolerance=1e-6)
    assert set(runs.stop_reason) == {"stagnation"}
    assert runs.generations.tolist() == rows.size().tolist()
    for _, values in rows.f_generation:
        assert np.flatnonzero(values.diff().abs() < 1e-6).tolist() == [len(values) - 1]
    runs, rows = run("target", target=1e-3)
    assert set(runs.stop_reason) == {"target"}
    for _, precision in rows.precision:
        assert np.flatnonzero(precision <= 1e-3).tolist() == [len(precision) - 1]


def test_each_instance_has_its_own_problem(run_study, tmp_path):
    archive = run_study(tmp_path, instances="0-2", generations=250, vectors=True)
    for row in archive.sql("FROM iterations WHERE generation = 100").itertuples():
        optimum = ioh.get_problem(1, row.instance, 5).optimum
        assert row.precision == row.f_best - optimum.y
        assert np.allclose(row.mean, optimum.x, atol=1e-2)


@pytest.mark.parametrize(
    ("suite", "function", "maximize"),
    [("sbox", 1, False), ("cec2022", 1001, False), ("cec2013", 1104, True)],
)
def test_other_ioh_suites_are_solved(run_study, tmp_path, suite, function, maximize):
    archive = run_study(tmp_path, suite=suite, functions=function, dimensions=2, generations=200)
    runs = archive.sql("FROM runs")
    assert set(zip(runs.suite, runs.maximize, strict=True)) == {(suite, maximize)}
    assert runs.precision.abs().median() < 1e-6


def test_an_own_objective_may_be_maximised_or_have_no_optimum(run_study, tmp_path):
    problems = [
        runner.Problem(name="hill", objective=lambda x: 7 - x @ x, maximize=True, f_opt=7),
        runner.Problem(name="bowl", objective=lambda x: (x**2).sum(axis=1) - 2, batch=True),
    ]
    archive = run_study(tmp_path, problems=problems, functions=None, generations=120)
    hill, bowl = (archive.select(function_id=i).sql("FROM runs") for i in (1, 2))
    assert np.allclose(hill.f_best, 7) and (hill.precision == 7 - hill.f_best).all()
    assert np.allclose(bowl.f_best, -2) and bowl[["f_opt", "precision"]].isna().all(axis=None)
    rows = archive.select(function_id=1, run=1).sql("FROM iterations")
    assert rows.f_best.is_monotonic_increasing and (rows.f_mean <= rows.f_generation).all()


def test_an_exception_names_the_run_and_keeps_the_others(run_study, tmp_path, contents):
    calls = []

    def fragile(x):
        calls.append(None)
        return 1 / 0 if len(calls) == 11 else (x**2).sum(axis=1)

    problems = [runner.Problem(name="fragile", objective=fragile, batch=True)]
    message = "ZeroDivisionError.* in generation 4 of run 2 of standard on fragile"
    with pytest.raises(da.DredesError, match=message):
        run_study(tmp_path / "a", problems=problems)
    assert da.Archive(tmp_path / "a").sql("SELECT DISTINCT run FROM iterations").run.sum() == 1 + 3
    for name in "ab":
        run_study(tmp_path / name, problems=problems)
    assert contents(tmp_path / "a") == contents(tmp_path / "b")


@pytest.mark.parametrize("answer", [None, "1.5", [1.0, 2.0]])
def test_an_objective_that_returns_no_number_is_refused(run_study, tmp_path, answer):
    with pytest.raises(da.DredesError, match="one number for each point"):
        run_study(tmp_path, problems=[runner.Problem(name="p", objective=lambda _: answer)])


def test_a_study_too_large_for_the_disk_or_memory_is_refused(run_study, tmp_path):
    with pytest.raises(da.DredesError, match=r"needs up to .*B of disk"):
        run_study(tmp_path / "a", runs=5000, functions="1-24", generations=10**7)
    with pytest.raises(da.DredesError, match="of memory"):
        run_study(tmp_path / "a", dimensions=500, generations=10**6, vectors=True)
    assert not (tmp_path / "a").exists()


def test_a_run_that_saw_only_nan_counts_as_a_failure(run_study, tmp_path):
    archive = run_study(
        tmp_path, problems=[runner.Problem(name="p", objective=lambda _: np.nan, f_opt=0)]
    )
    table = da.expected_running_time(archive, targets=[1])
    assert table[["runs", "successes", "ert"]].to_numpy().tolist() == [[3, 0, np.inf]]


def test_an_objective_that_exits_fails_its_run_and_is_located(run_study, tmp_path):
    with pytest.raises(da.DredesError, match=r"SystemExit: 0 \(.*test_execution\.py, line \d+\)"):
        run_study(tmp_path, problems=[runner.Problem(name="p", objective=lambda _: sys.exit(0))])


@pytest.mark.parametrize("sign", [1, -1])
def test_without_an_optimum_the_target_is_a_value(run_study, tmp_path, sign):
    bowl = runner.Problem(name="p", objective=lambda x: sign * (x @ x - 3), maximize=sign < 0)
    archive = run_study(tmp_path, problems=[bowl], target=sign * -2.99, generations=200)
    assert set(archive.sql("FROM runs").stop_reason) == {"target"}
    for _, best in archive.sql("FROM iterations").groupby("run").f_best:
        assert np.flatnonzero(sign * best <= -2.99).tolist() == [len(best) - 1]


def test_star_discrepancy_starts_where_it_is_defined(tmp_path):
    study = runner.Study(name="s", suite="star_real", functions=30, dimensions=10, generations=20)
    with da.workers(jobs=1):
        assert runner.run(study, tmp_path).sql("FROM runs").f_best.between(0, 1).all()


@pytest.mark.parametrize("maximize", [False, True])
def test_points_are_those_evaluated_and_hold_the_best(run_study, tmp_path, maximize):
    def wave(x):
        return np.sin(x).sum()

    problems = [runner.Problem(name="p", objective=wave, maximize=maximize)]
    archive = run_study(tmp_path, problems=problems, points=True)
    points = archive.sql("FROM points ORDER BY run, evaluations")
    assert points.f.tolist() == [wave(x) for x in points.x]
    assert points.evaluations.tolist() == [*range(1, 161)] * 3
    assert points.generation.tolist() == np.repeat(range(1, 21), 8).tolist() * 3
    best = points.sort_values("f", ascending=not maximize).groupby("run").x.first()
    assert np.array_equal(best.tolist(), archive.sql("FROM runs ORDER BY run").x_best.tolist())


def test_thinning_leaves_out_rows_and_changes_nothing_else(run_study, tmp_path):
    settings = {"algorithms": "bipop", "functions": 4, "budget_per_dim": 2000, "vectors": True}
    whole = run_study(tmp_path / "whole", **settings)
    thinned = run_study(tmp_path / "thinned", thin_after=20, **settings)
    all_rows, rows = (
        each.sql("FROM iterations").set_index(["run", "generation"]) for each in (whole, thinned)
    )
    assert rows.to_csv() == all_rows.loc[rows.index].to_csv()
    assert len(rows) < len(all_rows) / 4 and rows.reset.sum() == all_rows.reset.sum() > 0
    assert rows.loc[1].index[:22].tolist() == [*range(1, 21), 22, 24]
    for table in ("runs", "progress", "starts"):
        query = f"SELECT COLUMNS(lambda name: name != 'cpu_seconds') FROM {table} ORDER BY ALL"
        assert whole.sql(query).to_csv() == thinned.sql(query).to_csv()
    assert "sound" in str(da.verify(thinned.path))

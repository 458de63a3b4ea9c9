import re

import numpy as np
import pytest
from numpy.testing import assert_allclose

import dredes_analysis as da
import runner
from runner import Algorithm, planning

SERIES = ["sigma", "f_generation", "v_mean", "ps_norm", "pc_mean"]


def cumulative(runs):
    length = np.linalg.norm(runs.ps, axis=-1)
    return runs.sigma * np.exp(runs.c_sigma / runs.d_sigma * (length / runs.chi - 1))


def median_success(runs):
    lam, memory = runs.population_size, runs.memory
    if "to_beat" in memory:
        successes = np.sum(runs.values < memory["to_beat"][:, None], axis=1)
        memory["s"] = 0.7 * memory["s"] + 0.3 * 2 / lam * (successes - (lam + 1) / 2)
    memory["to_beat"] = np.quantile(runs.values, 0.3, axis=1)
    runs.record(success=memory.setdefault("s", 0.0))
    return runs.sigma * np.exp(memory["s"] / (2 - 2 / runs.dimension))


def equal(runs):
    return np.ones(runs.population_size // 2)


def mirrored(runs):
    half = runs.z[:, : runs.population_size // 2]
    return np.stack([half, -half], axis=2).reshape(runs.z.shape)


@pytest.mark.parametrize(
    ("built_in", "own"),
    [
        ("standard", {"step_size": cumulative}),
        ("active+msr", {"modules": "active", "step_size": median_success}),
        ("active+equal", {"modules": "active", "weights": equal}),
        ("standard", {"sampler": lambda runs: runs.z, "after_update": lambda r: {"C": r.C}}),
    ],
)
def test_a_built_in_rule_written_as_an_own_one_makes_the_same_run(
    run_study, tmp_path, built_in, own
):
    algorithms = Algorithm(name="same seeds", modules=built_in), Algorithm(name="same seeds", **own)
    theirs, ours = (
        run_study(tmp_path / str(i), algorithms=[algorithm], functions=8, generations=30)
        for i, algorithm in enumerate(algorithms)
    )
    for table, columns in (("iterations", SERIES), ("starts", ["parents", "mu_eff", "c_mu"])):
        rows = [each.sql(f"FROM {table} ORDER BY run, generation") for each in (ours, theirs)]
        assert_allclose(rows[0][columns], rows[1][columns], rtol=1e-6)


def test_a_sampler_decides_the_points(watch):
    points, _, _ = watch(Algorithm(name="own", sampler=mirrored), generations=1)
    assert_allclose(points[0, ::2], -points[0, 1::2])


def test_a_rule_sees_the_generation_that_was_evaluated(watch):
    seen = []

    def look(runs):
        axes = runs.B[0] * runs.D[0]
        assert_allclose(runs.y[0], runs.z[0] @ axes.T, atol=1e-12)
        seen.append((runs.points[0], runs.values[0], runs.generation[0], runs.mean[0]))
        assert_allclose(runs.weights[0] @ runs.points[0][np.argsort(runs.values[0])], runs.mean[0])

    points, values, archive = watch(Algorithm(name="own", after_update=look))
    means = archive.sql("FROM iterations ORDER BY generation")["mean"].tolist()
    for ours, expected in zip(
        zip(*seen, strict=True), (points, values, range(1, 16), means), strict=True
    ):
        assert np.array_equal(ours, expected)


def test_a_changed_state_is_what_is_sampled_and_logged(watch):
    def flatten(runs):
        runs.C *= np.eye(runs.dimension)
        runs.C[:, 0, 0] = 1e-12
        runs.mean[:, 0] = 7
        runs.sigma = np.full(len(runs), 0.25)

    points, _, archive = watch(Algorithm(name="own", after_update=flatten), dimension=40)
    assert_allclose(points[1:, :, 0], 7, atol=1e-5)
    rows = archive.sql("FROM iterations")
    assert set(rows.sigma) == {0.25} and np.allclose([v[0] for v in rows.v], 1e-6)


def test_a_rule_may_end_a_start_and_its_memory_goes_with_it(run_study, tmp_path):
    def impatient(runs, patience):
        seen = runs.memory.setdefault("seen", [])
        seen.append(runs.values.min(axis=1))
        runs.record(remembered=len(seen))
        runs.stop(len(seen) == patience)

    sweep = Algorithm(name="own", after_update=impatient, grid={"patience": [3, 7]})
    archive = run_study(tmp_path, algorithms=[sweep])
    rows = archive.sql("FROM iterations JOIN algorithms USING (study, algorithm)")
    assert (rows.remembered == (rows.generation - 1) % rows.patience + 1).all()
    assert (rows.reset == (rows.remembered == rows.patience)).all()


def jittered(runs):
    return runs.z * np.array([rng.uniform(0.9, 1.1) for rng in runs.rngs])[:, None, None]


def by_rank(runs):
    parents = 2 + runs.generation % 2 + (runs.values[:, 0] < runs.values[:, 1])
    return np.maximum(parents[:, None] - np.arange(runs.population_size), 0)


def test_rows_depend_on_no_batch_job_or_shard(tmp_path, contents, monkeypatch):
    algorithms = [
        "active+bipop+sobol",
        "elitist+tpa+ipop",
        Algorithm(name="own", modules="bipop", step_size=median_success, sampler=jittered),
        Algorithm(name="ranks", modules="active+ipop+elitist", weights=by_rank),
    ]
    settings = {"functions": 3, "dimensions": 2, "instances": "1-2", "budget_per_dim": 700}

    def run(folder, runs=5, jobs=1, **how):
        with da.workers(jobs=jobs):
            study = runner.Study(name="s", algorithms=algorithms, runs=runs, **settings)
            return runner.run(study, tmp_path / folder, **how)

    assert run("whole").sql("SELECT avg(resets) AS n FROM runs GROUP BY algorithm").n.min() > 0.5
    run("pieces", runs=1)
    run("pieces", jobs=2, shard=(1, 3))
    monkeypatch.setattr(planning, "MOST_RUNS_PER_BATCH", 2)
    run("pieces")
    assert contents(tmp_path / "pieces") == contents(tmp_path / "whole")


def keeps_a_function(runs):
    runs.memory["f"] = print


@pytest.mark.parametrize(
    ("kind", "rule", "message"),
    [
        ("step_size", lambda runs: 1 / 0, "raised ZeroDivisionError.*test_own_rules.py, line"),
        (
            "step_size",
            lambda runs: runs.sigmas,
            "no 'sigmas'; did you mean 'sigma'.*test_own_rules",
        ),
        ("step_size", lambda runs: runs.ps, r"returned an array of shape \(3, 5\), not \(3,\)"),
        ("step_size", lambda runs: None, "returned None, not numbers"),
        ("step_size", lambda runs: runs.sigma * np.nan, "returned the step size nan"),
        ("step_size", lambda runs: -runs.sigma, "returned the step size -0.5"),
        ("step_size", lambda runs: runs.record(sigma=1), "call it my_sigma"),
        ("weights", lambda runs: [0, 1], "begin with 1 to 8 positive ones"),
        ("weights", lambda runs: [1, np.nan], "weights are finite"),
        ("weights", lambda runs: np.ones(9), r"shape \(9,\)"),
        ("sampler", lambda runs: runs.z[0], r"shape \(8, 5\), not \(3, 8, 5\)"),
        ("sampler", lambda runs: runs.z * np.inf, "returned NaN or infinity"),
        ("sampler", lambda runs: runs.values, "before the generation has points or values"),
        ("after_update", lambda runs: runs.C, "return a dictionary"),
        ("after_update", lambda runs: {"C": runs.C * np.nan}, "set C to NaN"),
        ("after_update", lambda runs: {"C": -runs.C}, "not positive definite"),
        ("after_update", lambda runs: setattr(runs, "c_mu", 0), "c_mu"),
        ("after_update", keeps_a_function, "runs.memory, which holds"),
    ],
)
def test_a_faulty_rule_is_named_and_other_work_is_kept(run_study, tmp_path, kind, rule, message):
    named = re.escape(f"the {kind} rule {rule.__name__!r}")
    with pytest.raises(
        da.DredesError, match=f"(?s){named}.*{message}.* of run 1 of mine on Sphere"
    ):
        run_study(tmp_path, algorithms=[Algorithm(name="mine", **{kind: rule}), "active"])
    assert da.Archive(tmp_path).sql("FROM runs").algorithm.tolist() == ["active"] * 3


def test_nan_fails_only_the_runs_that_it_is_for(run_study, tmp_path):
    def unlucky(runs):
        return np.where((runs.generation == 3) & (runs.ps[:, 0] > 0), np.nan, cumulative(runs))

    with pytest.raises(da.DredesError, match="in generation 3 of") as error:
        run_study(tmp_path, algorithms=[Algorithm(name="mine", step_size=unlucky)], runs=12)
    stored = da.Archive(tmp_path).sql("FROM iterations WHERE generation = 20")
    assert f"{12 - len(stored)} run(s) failed" in str(error.value) and len(stored) > 0


def test_a_study_file_names_rules_beside_it(tmp_path):
    (tmp_path / "idea.py").write_text("def shrink(runs, rate=1):\n    return rate * runs.sigma\n")
    (tmp_path / "s.toml").write_text(
        "functions = 1\nruns = 1\ngenerations = 3\n"
        'algorithms = [{ name = "mine", Step-Size = "idea.py:shrink", options = { rate = 0.5 } }]'
    )
    with da.workers(jobs=1):
        archive = runner.run(tmp_path / "s.toml", tmp_path / "archive")
    assert archive.sql("FROM iterations ORDER BY generation").sigma.tolist() == [1, 0.5, 0.25]

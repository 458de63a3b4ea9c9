import ioh
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from tutorial import Tutorial

import dredes_analysis as da
import runner
from runner.modules import VARIANTS
from runner.strategy.stopping import median


def own(objective, **settings):
    return [runner.Problem(name="own", objective=objective, batch=True, **settings)]


def test_each_start_is_uniform_in_the_inner_box(run_study, tmp_path):
    settings = {"runs": 30, "generations": 400, "dimensions": 2, "vectors": True, "points": True}
    archive = run_study(tmp_path, **settings, sigma=1e-3)
    first = archive.sql("SELECT x FROM points WHERE evaluations = 1").x
    again = archive.sql("SELECT mean FROM iterations WHERE reset")["mean"]
    for means in (first, again):
        numbers = np.concatenate(means.tolist())
        assert len(set(numbers)) == len(numbers) >= 60
        assert stats.kstest(numbers, stats.uniform(-4, 8).cdf).pvalue > 0.001


def test_every_variant_is_restarted_in_a_local_optimum(run_study, tmp_path):
    archive = run_study(tmp_path, algorithms=VARIANTS, functions=21, generations=900, sigma=2)
    assert archive.sql("SELECT min(resets) AS fewest FROM runs").fewest.item() >= 1


def jitter(x):
    return np.sin(1e9 * x.sum(axis=1))


@pytest.mark.parametrize(
    ("objective", "reason"),
    [
        (lambda x: np.sum(x**2, axis=1), "tol_fun"),
        (lambda x: np.zeros(len(x)), "equal_values"),
        (lambda x: np.full(len(x), np.nan), "equal_values"),
        (lambda x: np.log(np.sum(x**2, axis=1)), "tol_x"),
        (lambda x: x[:, 0], "tol_x_up"),
        (lambda x: np.log(1e20 * x[:, 0] ** 2 + x[:, 1] ** 2), "condition"),
        (jitter, "stagnation"),
    ],
)
def test_each_stopping_rule_ends_a_run_that_is_not_restarted(
    run_study, tmp_path, objective, reason
):
    settings = {"restart": "none", "dimensions": 2, "generations": 3000, "runs": 5}
    runs = run_study(tmp_path, problems=own(objective), **settings).sql("FROM runs")
    assert runs.stop_reason.mode().item() == reason
    assert runs.resets.max() == 0 and set(runs.budget) == {3000 * 6}


def test_steps_too_small_to_move_the_mean_end_a_run(run_study, tmp_path):
    far = own(lambda x: np.log(np.sum((x - 1e9) ** 2, axis=1) + 1e-300))
    runs = run_study(tmp_path, problems=far, mean=1e9, restart="none", generations=900).sql(
        "FROM runs"
    )
    assert set(runs.stop_reason) <= {"no_effect_axis", "no_effect_coord"}


def test_tol_fun_holds_first_where_its_definition_does(watch):
    _, values, archive = watch("standard", 3, generations=900, restart="none")
    window = 10 + int(np.ceil(30 * 3 / 7))
    ranges = [
        np.ptp([*values[g - window : g].min(axis=1), *values[g - 1]])
        for g in range(window, len(values) + 1)
    ]
    assert archive.sql("FROM runs").stop_reason.item() == "tol_fun"
    assert ranges[-1] < 1e-12 <= min(ranges[:-1])


def test_neither_tiny_values_nor_a_tiny_target_stop_a_run_early(run_study, tmp_path):
    tiny = own(lambda x: 1e-20 * np.sum(x**2, axis=1))
    runs = run_study(tmp_path, problems=tiny, generations=400, restart="none").sql("FROM runs")
    assert runs.f_best.max() < 1e-30
    exact = own(lambda x: np.sum(x**2, axis=1), f_opt=0)
    runs = run_study(tmp_path / "b", problems=exact, generations=400, target=1e-20).sql("FROM runs")
    assert set(runs.stop_reason) == {"target"}


def test_ipop_doubles_the_population_within_the_budget(run_study, tmp_path):
    archive = run_study(tmp_path, algorithms="ipop", functions=4, budget_per_dim=6000, runs=4)
    runs = archive.sql("FROM runs").set_index("run")
    for run, starts in archive.sql("FROM starts ORDER BY generation").groupby("run"):
        assert starts.population_size.tolist() == [8 * 2**n for n in range(runs.resets[run] + 1)]
        rows = archive.select(run=run).sql("FROM iterations ORDER BY generation")
        lengths = np.diff([*starts.generation, len(rows) + 1])
        sizes = np.diff(rows.evaluations, prepend=0)
        assert sizes.tolist() == np.repeat(starts.population_size, lengths).tolist()
        assert (rows.generation[rows.reset] + 1).tolist() == starts.generation.tolist()[1:]
        assert 0 <= 30_000 - runs.evaluations[run] < 2 * sizes[-1]
    assert runs.resets.min() >= 3 and set(runs.budget) == {30_000}


def test_each_start_of_ipop_follows_the_tutorial(run_study, tmp_path):
    settings = {"functions": 4, "dimensions": 2, "budget_per_dim": 6000, "runs": 1}
    archive = run_study(tmp_path, algorithms="active+ipop", points=True, vectors=True, **settings)
    rows = archive.sql("FROM iterations").set_index("generation")
    points = archive.sql("FROM points ORDER BY evaluations").groupby("generation")
    starts = archive.sql("FROM starts WHERE generation > 1")
    assert starts.population_size.max() > 64  # past the size from which sorting merges
    for start in starts.itertuples():
        reference = Tutorial(["active"], 2, 0.5, lam=start.population_size)
        reference.m = rows["mean"][start.generation - 1]
        assert_allclose([start.mu_eff, start.c_mu], [reference.mueff, reference.cmu])
        for generation in range(start.generation, min(start.generation + 3, len(rows))):
            told = points.get_group(generation)
            reference.tell(np.stack(told.x), told.f.to_numpy())
            assert_allclose(rows.sigma[generation], reference.sigma)
            assert_allclose(rows.v[generation], reference.v)


def test_bipop_gives_each_start_to_the_regime_that_has_used_less(run_study, tmp_path):
    settings = {"functions": 4, "dimensions": 3, "budget_per_dim": 15_000}
    archive = run_study(tmp_path, algorithms="bipop", **settings)
    starts = archive.sql(
        "SELECT run, population_size, starts.sigma, evaluations - population_size AS before "
        "FROM starts JOIN iterations USING (run, generation) ORDER BY run, generation"
    )
    for _, of_run in starts.groupby("run"):
        used, largest = {"small": of_run.before.iloc[1], "large": 0}, 7
        costs = np.diff([*of_run.before, 0])
        for start, cost in list(zip(of_run.itertuples(), costs, strict=True))[1:]:
            regime = "small" if used["small"] < used["large"] else "large"
            if regime == "large":
                largest *= 2
                assert (start.population_size, start.sigma) == (largest, 0.5)
            else:
                assert 7 <= start.population_size < largest and 0.005 <= start.sigma < 0.5
                assert cost < used["large"] / 2 + start.population_size
            used[regime] += cost
        assert len(of_run) > np.log2(largest / 7) + 3


def test_ipop_is_as_efficient_as_that_of_pycma(run_study, tmp_path):
    """benchmarks/restarts.py has many more runs, functions and BIPOP."""
    import cma

    theirs = []
    for seed in range(1, 11):
        problem, rng = ioh.get_problem(17, 1, 2), np.random.default_rng(seed)
        options = {"ftarget": problem.optimum.y + 1e-8, "seed": 100 * seed, "verbose": -9}
        cma.fmin2(problem, lambda rng=rng: rng.uniform(-4, 4, 2), 2, options, restarts=9)
        theirs.append(problem.state.evaluations)
    study = runner.load_study("bbob", functions=17, dimensions=2, instances=1, runs=200)
    with da.workers(jobs=1):
        ours = runner.run(study, tmp_path).sql("FROM runs")
    assert (ours.stop_reason == "target").all()
    assert stats.mannwhitneyu(ours.evaluations, theirs).pvalue > 0.01


def test_the_median_of_a_stretch_of_a_ring_is_that_of_numpy():
    rng = np.random.default_rng(0)
    for count in range(2, 60):
        ring, part = rng.choice([np.inf, *rng.normal(size=count // 2)], count), np.empty(count // 2)
        first = rng.integers(2 * count)
        expected = np.sort(np.roll(ring, -first)[: len(part)])[len(part) // 2]
        assert median.py_func(ring, first, part) == expected

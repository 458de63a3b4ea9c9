from concurrent.futures import ThreadPoolExecutor

import ioh
import numpy as np
import pytest
from scipy.optimize import differential_evolution, rosen

import dredes_analysis as da
from dredes_analysis.recording import recorder as recorder_module


@pytest.fixture
def recorder(tmp_path):
    return da.Recorder(tmp_path, "mine", algorithm="(μ,λ)-ES <b>50%</b> o'k/../$_")


def table(recorder, query):
    return da.Archive(recorder.path).sql(query)


@pytest.mark.parametrize("maximize", [False, True])
def test_rows_equal_a_numpy_computation(maximize, recorder):
    values = np.random.default_rng(0).normal(size=(30, 4))
    values[7, 1] = np.nan
    f_opt, better = (9, np.fmax) if maximize else (-9, np.fmin)
    with recorder, recorder.run("noise", dimension=2, f_opt=f_opt, maximize=maximize) as run:
        for generation in values:
            run.record(generation)
        run.stop_reason = "budget"
    best = better.accumulate(values.ravel())
    rows = table(recorder, "FROM iterations ORDER BY generation")
    np.testing.assert_array_equal(rows.f_generation, better.reduce(values, axis=1))
    np.testing.assert_allclose(rows.f_mean, values.mean(axis=1))
    np.testing.assert_array_equal(rows.precision, abs(best[3::4] - f_opt))
    improved = np.flatnonzero(np.diff(best, prepend=np.nan) != 0)
    progress = table(recorder, "FROM progress ORDER BY evaluations")
    np.testing.assert_array_equal(progress.evaluations, improved + 1)
    np.testing.assert_array_equal(progress.f_best, best[improved])
    summary = table(recorder, "SELECT algorithm, generations, evaluations, stop_reason FROM runs")
    assert summary.values.tolist() == [[recorder.algorithm, 30, 120, "budget"]]


def test_differential_evolution_with_a_series_of_its_own(recorder):
    spreads = []

    def after_generation(intermediate_result):
        spreads.append(intermediate_result.population.std())
        run.record(spread=spreads[-1])

    with recorder, recorder.run("rosenbrock", dimension=2, f_opt=0) as run:
        result = differential_evolution(
            run.watch(rosen), [(-2, 2)] * 2, callback=after_generation, maxiter=12, rng=1
        )
    summary = table(recorder, "FROM runs").iloc[0]
    assert (summary.evaluations, summary.generations) == (result.nfev, result.nit)
    assert summary.f_best <= result.fun
    assert list(table(recorder, "FROM iterations ORDER BY generation").spread) == spreads
    settings = {"spread": {"median": None}}
    features = da.extract_features(da.Archive(recorder.path), features=settings, length=None)
    assert features["spread__median"].item() == pytest.approx(np.median(spreads))


def test_an_ioh_problem_describes_itself(recorder):
    problem = ioh.get_problem(8, 3, 2)
    with recorder.run(problem) as run:
        run.watch(problem)(np.array([problem.optimum.x + 1, problem.optimum.x]))
    runs = table(recorder, "SELECT suite, function_id, instance, dimension, f_opt FROM runs")
    assert runs.values.tolist() == [["bbob", 8, 3, 2, problem.optimum.y]]
    assert da.expected_running_time(da.Archive(recorder.path), targets=[1e-8]).ert.item() == 2


def test_a_series_that_comes_and_goes_stays_with_its_generations(recorder, monkeypatch):
    monkeypatch.setattr("dredes_analysis.recording.series.WAITING_GENERATIONS", 1)
    with recorder:
        for given in ([{}, {"gap": 2}, {}], [{}]):
            with recorder.run(1, dimension=2) as run:
                for series in given:
                    run.record([1], **series)
    rows = table(
        recorder, "SELECT coalesce(gap, 0) AS gap FROM iterations ORDER BY run, generation"
    )
    assert list(rows.gap) == [0, 2, 0, 0]


def test_an_exception_drops_its_run_and_keeps_the_finished_in_one_file(recorder):
    with pytest.raises(KeyboardInterrupt), recorder:
        for seed in range(4):
            with recorder.run("f", dimension=2, seed=seed) as run:
                run.record([seed])
                if seed == 3:
                    raise KeyboardInterrupt
    assert list(table(recorder, "FROM runs ORDER BY run").seed) == [0, 1, 2]
    assert len(da.Archive(recorder.path).batches()) == 1


def test_finished_runs_do_not_wait_for_the_end(recorder, monkeypatch):
    monkeypatch.setattr(recorder_module, "SECONDS_BETWEEN_WRITES", 0)
    with recorder:
        with recorder.run("f", dimension=2) as run:
            run.record([1])
        assert len(table(recorder, "FROM runs")) == 1


def test_equal_repetitions_count_and_a_repeated_script_adds_nothing(tmp_path):
    for added in (2, 0):
        with da.Recorder(tmp_path, algorithm="fixed") as recorder:
            for _ in range(2):
                with recorder.run("f", dimension=2) as run:
                    run.record([np.nan, np.nan])
        assert recorder.added == added


def test_recorders_share_a_study(tmp_path):
    def record(first):
        recorder = da.Recorder(tmp_path, algorithm="shared")
        for seed in range(first, 12, 3):
            with recorder.run("f", dimension=2, seed=seed) as run:
                run.record([1.0])

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(record, range(3)))
    runs = da.Archive(tmp_path).sql("FROM runs")
    assert (sorted(runs.seed), sorted(runs.run - 1)) == (list(range(12)),) * 2


def test_another_suite_is_refused_before_the_run(recorder):
    with recorder.run("f", dimension=2) as run:
        run.record([1])
    with pytest.raises(da.DredesError, match="suite"), recorder.run(ioh.get_problem(1, 1, 2)):
        pytest.fail("the run started")


@pytest.mark.parametrize(
    ("use", "message"),
    [
        (lambda run: None, "without an evaluation"),
        (lambda run: run.record(), "no new evaluations"),
        (lambda run: run.record([[1, 2], [3, 4]]), "one number for each evaluation"),
        (lambda run: run.record([1], f_best=1), "is a column of the archive"),
        (lambda run: run.record([1], My__series=1), "call it 'my_series'"),
        (lambda run: run.record([1], spread="wide"), "takes one number"),
        (lambda run: run.record([1], object()), "adapters for"),
        (lambda run: run.record([run.watch(abs)(1)]), "count twice"),
    ],
)
def test_misuse_is_explained(use, message, recorder):
    with pytest.raises(da.DredesError, match=message), recorder.run("f", dimension=2) as run:
        use(run)


def test_a_name_needs_a_dimension(recorder):
    with pytest.raises(da.DredesError, match="dimension must be"), recorder.run("f"):
        pass

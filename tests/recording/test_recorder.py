from concurrent.futures import ThreadPoolExecutor

import ioh
import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
from scipy.optimize import differential_evolution, rosen

import dredes_analysis as da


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
    np.testing.assert_allclose(rows.f_mean, np.nanmean(values, axis=1))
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


def test_unseeded_runs_are_never_taken_for_one_another(tmp_path):
    """A search for a needle among 8 has few outcomes, so many of its runs are equal."""
    lengths = np.random.default_rng(0).geometric(1 / 8, 40)
    for length in lengths:
        with da.Recorder(tmp_path, algorithm="random").run("needle", dimension=3, f_opt=0) as run:
            run.record([1.0] * (length - 1) + [0.0])
    runs = da.Archive(tmp_path).sql("FROM runs ORDER BY run")
    assert runs.evaluations.tolist() == lengths.tolist()


def test_a_seeded_script_adds_nothing_when_repeated(tmp_path):
    def script(values, **series):
        with da.Recorder(tmp_path, algorithm="fixed") as recorder:
            for seed in range(2):
                with recorder.run("f", dimension=2, seed=seed) as run:
                    run.record(values, **series)
        return recorder.added

    assert [script([np.nan, np.nan]), script([np.nan, np.nan])] == [2, 0]
    assert [script([np.nan, np.nan], spread=3), script([np.nan, np.nan])] == [0, 0]
    assert da.Archive(tmp_path).sql(
        "SELECT run, spread FROM iterations ORDER BY 1"
    ).values.tolist() == [[1, 3], [2, 3]]
    assert script([1, 2]) == 2  # the seed is the same, but these are plainly other runs
    assert not da.verify(tmp_path).faults


def test_a_run_that_is_cut_off_keeps_its_rows_until_its_rerun_comes(recorder):
    def script(cut_at):
        with recorder:
            for seed in range(3):
                with recorder.run("f", dimension=2, seed=seed) as run:
                    for generation in range(10):
                        if (seed, generation) == (1, cut_at):
                            raise KeyboardInterrupt
                        run.record([-generation])

    query = """
        SELECT run, seed, cut_off, stop_reason IS NOT NULL, count(*)
        FROM runs JOIN iterations USING (run_id, run) GROUP BY ALL ORDER BY ALL
    """
    for cut_at, rows in ((4, 4), (8, 8), (2, 8)):
        with pytest.raises(KeyboardInterrupt):
            script(cut_at)
        assert table(recorder, query).values.tolist() == [[1, 0, 0, 0, 10], [2, 1, 1, 1, rows]]
    script(None)
    with pytest.raises(KeyboardInterrupt):
        script(5)
    assert table(recorder, query).values.tolist() == [[n + 1, n, 0, 0, 10] for n in range(3)]
    assert len(pd.read_parquet(recorder.path / "runs")) == 3


def test_an_instance_has_one_optimum(recorder, tmp_path):
    with recorder.run("f", dimension=2, f_opt=1, seed=1) as run:
        run.record([2])
    for other in (recorder, da.Recorder(tmp_path, "another", algorithm="b")):
        refusal = pytest.raises(da.DredesError, match=r"instance 1 of f .* 1\.0 for .* 0\.5 for")
        with refusal, other.run("f", dimension=2, f_opt=0.5, seed=1):
            pytest.fail("the run started")
        with (
            pytest.raises(da.DredesError, match="below its optimum"),
            other.run("f", dimension=2) as run,
        ):
            run.record([0.5])
    with recorder.run("f", dimension=2, instance="other", f_opt=0.5) as run:
        run.record([2])
    assert table(recorder, "FROM runs ORDER BY f_opt").instance_name.fillna("").tolist() == [
        "other",
        "",
    ]


def test_an_optimum_that_was_unknown_can_be_supplied(recorder):
    for f_opt in (None, 1):
        with recorder.run("f", dimension=2, f_opt=f_opt, seed=1) as run:
            run.record([3])
    assert table(recorder, "FROM progress").precision.tolist() == [2]


@pytest.mark.parametrize(("maximize", "beyond"), [(False, -1.81), (True, -1.79)])
def test_a_value_clearly_beyond_the_optimum_stops_the_recording(recorder, maximize, beyond):
    problem = {"dimension": 2, "f_opt": -1.8013, "maximize": maximize}
    with recorder.run("michalewicz", **problem) as run:
        run.record([-1.801303, -1.801297])  # the optimum is a rounded one
    with (
        pytest.raises(da.DredesError, match="Most likely f_opt is wrong"),
        recorder.run("michalewicz", **problem) as run,
    ):
        run.record([beyond])
        pytest.fail("the run went on")
    assert len(table(recorder, "FROM runs")) == 1


@pytest.mark.parametrize("way", ["given", "watched", "watched in columns"])
def test_points_are_kept(way, tmp_path):
    X = np.random.default_rng(0).normal(size=(3, 4, 2))
    f = (X**2).sum(axis=-1)

    def spoiling_sphere(x):
        value = (x**2).sum(axis=0)
        x[...] = 0
        return value

    with da.Recorder(tmp_path, algorithm="a", points=way != "given").run("f", dimension=2) as run:
        for points, values in zip(X.copy(), f, strict=True):
            if way == "given":
                run.record(values, points=points)
            else:
                list(map(run.watch(spoiling_sphere), points if way == "watched" else [points.T]))
                run.record()
    archive = da.Archive(tmp_path)
    rows = archive.sql("FROM points ORDER BY evaluations")
    np.testing.assert_array_equal(np.stack(rows.x), X.reshape(-1, 2))
    np.testing.assert_array_equal(rows.f, f.ravel())
    assert (rows.generation.tolist(), rows.evaluations.tolist()) == (
        [1] * 4 + [2] * 4 + [3] * 4,
        [*range(1, 13)],
    )
    np.testing.assert_array_equal(archive.sql("FROM runs").x_best[0], X.reshape(-1, 2)[f.argmin()])


def test_plain_readers_get_every_algorithm_s_series(tmp_path):
    for algorithm, series in (("a", {"spread": 1}), ("b", {"inertia": 2}), ("c", {})):
        with da.Recorder(tmp_path, algorithm=algorithm).run("f", dimension=2) as run:
            run.record([1], **series)
    rows = pd.read_parquet(tmp_path / "iterations").sort_values("algorithm")
    assert rows[["spread", "inertia"]].fillna(0).values.tolist() == [[1, 0], [0, 2], [0, 0]]
    schemas = [pq.read_schema(path) for path in (tmp_path / "iterations").rglob("*.parquet")]
    assert len(schemas) == 3 and all(schema == schemas[0] for schema in schemas)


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
        (lambda run: run.record([1, 2], points=[[1, 2, 3]]), "expected 2 of dimension 2"),
        (lambda run: run.record([1], mean=3), "mean takes 2 numbers"),
        (lambda run: run.record([run.watch(abs)(1)]), "count twice"),
    ],
)
def test_misuse_is_explained(use, message, recorder):
    with pytest.raises(da.DredesError, match=message), recorder.run("f", dimension=2) as run:
        use(run)


def test_a_name_needs_a_dimension(recorder):
    with pytest.raises(da.DredesError, match="dimension must be"), recorder.run("f"):
        pass


def test_an_own_strategy_states_its_starts(recorder):
    with recorder.run("f", dimension=2) as run:
        for size in (2, 4):
            run.start(population_size=size, c_mu=size / 100)
            run.record([1] * size, reset=size > 2)
    starts = table(recorder, "SELECT generation, population_size, c_mu FROM starts ORDER BY 1")
    assert starts.values.tolist() == [[1, 2, 0.02], [2, 4, 0.04]]
    assert table(recorder, "FROM runs").resets.item() == 1

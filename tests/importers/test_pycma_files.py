import pickle

import cma
import numpy as np
import pytest

import dredes_analysis as da

HEADER = '% # columns="iteration, evaluation, sigma, axis ratio, bestever, best", seed=5\n'


def minimise(prefix, restarts=0, **options):
    options |= {"verb_filenameprefix": str(prefix), "verb_disp": 0, "seed": 3, "maxiter": 30}
    cma.fmin2(cma.ff.rosen, [0] * 4, 0.5, options, restarts=restarts)
    return np.loadtxt(f"{prefix}fit.dat", comments="%")


def test_sigma_is_kept_as_logged_and_not_as_a_running_minimum(tmp_path, imported):
    fit = minimise(tmp_path / "log" / "outcmaes")
    archive = imported(tmp_path / "log", function="rosenbrock", f_opt=0)
    rows = archive.sql("FROM iterations ORDER BY generation")
    assert (np.diff(fit[:, 2]) > 0).any()
    assert list(da.series_over_time(archive, "sigma")["mean"]) == pytest.approx(fit[:, 2])
    assert list(rows.precision) == list(np.minimum.accumulate(fit[:, 5]))
    assert archive.sql("SELECT dimension, seed, function_name FROM runs").values.tolist() == [
        [4, 3, "rosenbrock"]
    ]


def test_restarts_at_intervals_are_one_run(tmp_path, imported):
    fit = minimise(tmp_path / "log" / "x", restarts=1, verb_log=7)
    archive = imported(tmp_path / "log")
    rows = archive.sql("FROM iterations ORDER BY generation")
    assert archive.sql("SELECT generations, resets FROM runs").values.tolist() == [[60, 1]]
    assert list(rows.evaluations) == list(fit[:, 1])
    assert len(rows) < 60
    assert rows.v_mean.notna().all()


def test_appended_runs_with_values_that_are_not_finite(write, imported):
    rows = "1 4 1 1 inf nan nan nan 0 0 nan\n2 8 1 1 3 3 4 inf 0 0 nan\n1 4 1 1 5 5 6 7 0 0 nan\n"
    archive = imported(write({"fit.dat": HEADER + rows}), dimension=3)
    progress = archive.sql("SELECT run, evaluations, f_best FROM progress ORDER BY ALL")
    assert progress.values.tolist() == [[1, 4, np.inf], [1, 8, 3], [2, 4, 5]]


def test_appended_runs_keep_their_own_dimensions(write, imported):
    files = {
        "fit.dat": HEADER + "0 1 1 1 nan nan nan nan\n1 4 1 1 3 3 4 5\n1 4 1 1 2 2 4 5\n",
        "xmean.dat": HEADER + "0 0 0 0 0 7 7\n1 4 0 0 0 7 7\n1 4 0 0 0 7 7 7\n",
    }
    runs = imported(write(files)).sql("SELECT dimension, f_best FROM runs ORDER BY 1")
    assert runs.values.tolist() == [[2, 3], [3, 2]]


def test_a_cut_row_is_named(write, imported):
    with pytest.raises(da.DredesError, match=r"fit\.dat, line 3"):
        imported(write({"fit.dat": HEADER + "1 4 1 1 3 3 4 5\n2 8 1 1 2"}))


def test_an_analysis_says_which_series_the_source_lacks(write, imported):
    archive = imported(write({"fit.dat": HEADER + "1 4 1 1 3 3 4 5\n"}))
    with pytest.raises(da.DredesError, match=r"ps_norm.*expected_running_time"):
        da.series_over_time(archive, "ps_norm")


def test_a_run_resumed_from_a_checkpoint_is_one_run(tmp_path, imported):
    options = {"verb_filenameprefix": str(tmp_path / "log" / "x"), "verb_disp": 0, "seed": 1}
    es = cma.CMAEvolutionStrategy([1] * 3, 0.5, options).optimize(cma.ff.sphere, iterations=5)
    checkpoint = es.pickle_dumps()
    es.optimize(cma.ff.sphere, iterations=3)
    es = pickle.loads(checkpoint).optimize(cma.ff.sphere, iterations=6)
    rows = imported(tmp_path / "log").sql("FROM iterations ORDER BY generation")
    assert (list(rows.generation), set(rows.run)) == (list(range(1, 12)), {1})
    assert (rows.evaluations.iloc[-1], rows.f_best.iloc[-1]) == (es.countevals, es.best.f)
    assert rows.v_norm.notna().all()


@pytest.mark.parametrize(
    "options", [{}, {"CMA_diagonal": 6}, {"CMA_diagonal": True}, {"CMA_stds": [0.1] * 4}]
)
def test_the_series_are_those_of_the_recorder(options, tmp_path, archive_path, imported):
    options |= {"verb_filenameprefix": str(tmp_path / "log" / "x"), "verb_disp": 0, "seed": 3}
    es = cma.CMAEvolutionStrategy([1] * 4, 0.5, options)
    with (
        da.Recorder(archive_path, "recorded", algorithm="pycma") as recorder,
        recorder.run("f", dimension=4) as run,
    ):
        for _ in range(12):
            points = es.ask()
            es.tell(points, values := [cma.ff.elli(x) for x in points])
            es.logger.add()
            run.record(values, es)
    archive = imported(tmp_path / "log", study="read")
    query = "SELECT sigma, v_norm, v_mean FROM iterations WHERE study = ? ORDER BY generation"
    read, recorded = (archive.sql(query, [study]) for study in ("read", "recorded"))
    np.testing.assert_allclose(read[["sigma", "v_norm"]], recorded[["sigma", "v_norm"]])
    known = read.v_mean.notna()
    assert known.sum() == (6 if options.get("CMA_diagonal") == 6 else 12)
    np.testing.assert_allclose(read.v_mean[known][:-1], recorded.v_mean[known][:-1])
    assert list(archive.sql("FROM runs WHERE study = 'read'").x_best.item()) == list(es.best.x)


@pytest.mark.parametrize("bound", [1, -9])
@pytest.mark.filterwarnings("ignore")
def test_a_constrained_run_is_refused(bound, tmp_path, imported, monkeypatch):
    monkeypatch.chdir(tmp_path)
    options = {"verb_filenameprefix": "log/", "verb_disp": 0, "seed": 1, "maxiter": 15}
    cma.fmin_con2(cma.ff.sphere, [2, 2], 1, lambda x: [bound - x[0]], options=options)
    with pytest.raises(da.DredesError, match=r"fit\.dat is the log of a run with constraints"):
        imported(tmp_path / "log", f_opt=0)

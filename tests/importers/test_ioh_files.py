import json
import re

import ioh
import numpy as np
import pytest

import dredes_analysis as da

LEGACY_HEADER = '"function evaluation" "current f(x)" "best-so-far f(x)" "absent"\n'


def index(runs, **keys):
    scenario = {"dimension": 2, "path": "f.dat", "runs": runs}
    keys = {"function_id": 7, "algorithm": {"name": "a"}, "scenarios": [scenario]} | keys
    return json.dumps(keys)


def progress(archive):
    return archive.sql("SELECT evaluations, f_best FROM progress ORDER BY run, 1").values.tolist()


@pytest.mark.parametrize(
    ("kind", "suite", "best"),
    [(ioh.ProblemClass.BBOB, "bbob", np.minimum), (ioh.ProblemClass.PBO, "pbo", np.maximum)],
)
def test_the_loggers_files_round_trip(kind, suite, best, log_with_ioh, imported):
    problems = [ioh.get_problem(f, i, 9, kind) for f in (1, 3) for i in (1, 2)]
    folder, seen = log_with_ioh(problems, store_positions=True)
    archive = imported(folder)
    runs = archive.sql("FROM runs ORDER BY function_id, instance, run")
    rows = archive.sql("FROM progress ORDER BY evaluations").groupby("run_id")
    assert list(runs.f_best) == list(best.reduce(seen, axis=1))
    assert (set(runs.suite), set(runs.evaluations)) == ({suite}, {40})
    assert runs.precision.equals(runs.f_best) if suite == "bbob" else runs.precision.isna().all()
    for run_id, curve in zip(runs.run_id, best.accumulate(seen, axis=1), strict=True):
        improved = np.flatnonzero(np.diff(curve, prepend=np.nan) != 0)
        assert list(rows.get_group(run_id).evaluations) == list(improved + 1)
        assert list(rows.get_group(run_id).f_best) == [float(f"{y:.10f}") for y in curve[improved]]


def test_a_target_off_the_grid_is_not_snapped(log_with_ioh, imported):
    folder, seen = log_with_ioh([ioh.get_problem(1, 1, 2)], runs=20)
    target = np.median(seen.min(axis=1))
    hit = seen <= target
    spent = np.where(hit.any(axis=1), hit.argmax(axis=1) + 1, 40).sum()
    assert da.expected_running_time(imported(folder), targets=[target]).ert.item() == spent / 10


def test_a_run_missing_from_the_index_does_not_shift_the_others(write, imported):
    listed = {"instance": 2, "evals": 40, "best": {"evals": 30, "y": 0.5}}
    data = "evaluations raw_y\n15 3\n30 1\nevaluations raw_y\n15 8\n30 0.5\n40 9\n"
    archive = imported(write({"f.json": index([listed]), "f.dat": data}))
    assert progress(archive) == [[15, 8], [30, 0.5]]


def test_names_stay_text_and_nan_ranks_last(log_with_ioh, imported):
    name = '(μ,λ)-ES <b>50%</b> o\'k/../$_ "x" \\'
    problem = ioh.wrap_problem(lambda x: np.nan if x[0] > 0 else x[0], "half", dimension=2)
    folder, seen = log_with_ioh([problem], algorithm_name=name)
    runs = imported(folder).sql("FROM runs ORDER BY run")
    assert set(runs.algorithm) == {name}
    assert list(runs.f_best) == list(np.nanmin(seen, axis=1))


def test_text_is_never_evaluated(write, imported, tmp_path):
    code = f"open({str(tmp_path / 'ran')!r}, 'w')"
    keys = {"experiment_attributes": [{"x": code}], "algorithm": {"name": "1+1", "info": code}}
    files = {
        "f.json": index([{"evals": 1}], **keys),
        "f.dat": "evaluations raw_y\n1 2\n",
        "fit.dat": f"% iteration, <python>{code}</python>\n1 4 1 1 2 2 3 4\n",
    }
    assert set(imported(write(files)).sql("FROM runs").algorithm) == {"1+1", "pycma"}
    assert not (tmp_path / "ran").exists()


def test_a_precision_of_zero(write, imported):
    runs = [{"instance": 0, "evals": 9, "best": {"evals": 9, "y": 3e-14}}]
    files = {
        "f.json": index(runs, function_id=1, function_name="Sphere"),
        "f.dat": "evaluations raw_y x0\n1 100.0000000000\n9 0.0000000000\n",
    }
    archive = imported(write(files))
    assert archive.sql("SELECT instance, precision FROM runs").values.tolist() == [[0, 3e-14]]
    assert da.expected_running_time(archive, targets=[1e-8]).ert.item() == 9
    assert da.aocc(archive, budget=10).aocc.item() == pytest.approx(2 / 10)


def test_equal_runs_in_one_file_all_count_and_a_copy_does_not(write, archive_path):
    files = {"f.json": index([{"evals": 1}] * 3000), "f.dat": "evaluations raw_y\n1 2\n" * 3000}
    copy = {f"copy/{name}": text.replace("\n", "\r\n") for name, text in files.items()}
    result = da.import_runs(write(files | copy), archive_path)
    assert (result.added, result.copies) == (3000, 3000)


def test_a_file_that_grew_adds_only_its_new_runs(write, archive_path):
    for count, added in ((2, 2), (5, 3)):
        data = "evaluations raw_y\n1 2\n" * count
        folder = write({"f.json": index([{"evals": 1}] * count), "f.dat": data})
        assert da.import_runs(folder, archive_path).added == added


def test_two_functions_that_claim_one_id_stay_apart(write, archive_path):
    for name in ("first", "second"):
        files = {"f.json": index([{"evals": 1}], function_name=name), "f.dat": '"a"\n1 2\n'}
        result = da.import_runs(write(files, name), archive_path, "both")
    ids = da.Archive(archive_path).sql("FROM runs ORDER BY function_name").function_id
    assert ids[0] == 7
    assert f"second is function {ids[1]}" in str(result)


def test_a_run_that_is_still_going_is_skipped(write, archive_path):
    files = {"f.json": index([{"evals": 1}]), "f.dat": "evaluations raw_y\n1 2\n" * 2}
    result = da.import_runs(write(files), archive_path)
    assert result.added == 1
    assert re.search(r"not list as finished.*\n.*f\.dat, line 3", str(result))


@pytest.mark.parametrize(
    ("header", "values", "expected"),
    [
        ("suite = 'PBO', ", (1, 2, 2), [[1, 1], [4, 2]]),
        ("", (2, 1, 1), [[1, 2], [4, 1]]),
        ('maximization = "F", ', (2, 2, 1), [[1, 2], [9, 1]]),
    ],
)
def test_the_legacy_formats_direction(header, values, expected, write, imported):
    rows = "".join(f"{n} 7 {y}\n" for n, y in zip((1, 4, 9), values, strict=True))
    info = f"{header}funcId = 30, DIM = 2, algId = 'a, b'\n%\nd/f.dat, 1:4|{values[-1]};3"
    archive = imported(write({"f.info": info, "d/f.dat": LEGACY_HEADER + rows}))
    assert progress(archive) == expected
    assert archive.sql("SELECT algorithm, evaluations FROM runs").values.tolist() == [["a, b", 9]]


def test_a_file_cut_anywhere_is_refused(log_with_ioh, tmp_path):
    folder, seen = log_with_ioh([ioh.get_problem(1, 1, 2)], runs=2, budget=10)
    for path in sorted(folder.rglob("*.*")):
        whole = path.read_bytes()
        for length in range(1, len(whole) - 1, 1 if path.suffix == ".dat" else 13):
            path.write_bytes(whole[:length])
            with pytest.raises(da.DredesError, match=rf"{path.name}, line \d+"):
                da.import_runs(folder, tmp_path / "archive")
        path.write_bytes(whole.rstrip())
    assert not (tmp_path / "archive").exists()
    assert da.import_runs(folder, tmp_path / "archive").added == len(seen)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (index([{"evals": "ten"}]), "evals must be a whole number"),
        (index([{}]), "lacks the key 'evals'"),
        (index([], maximization="no"), "must be true or false"),
    ],
)
def test_a_bad_index_is_named(text, message, write, imported):
    with pytest.raises(da.DredesError, match=rf"f\.json.*{message}"):
        imported(write({"f.json": text}))


def test_a_penalised_point_is_not_the_best(tmp_path, imported):
    constraint = ioh.RealConstraint(
        lambda x: max(0, 2 - x[0]), weight=100, enforced=ioh.ConstraintEnforcement.SOFT
    )
    problem = ioh.wrap_problem(lambda x: x[0], "fenced", dimension=1, constraints=[constraint])
    logger = ioh.logger.Analyzer(root=str(tmp_path), folder_name="logged")
    problem.attach_logger(logger)
    for x in (1.0, 4.0, 3.0, 0.0):
        problem([x])
    problem.reset()
    logger.close()
    archive = imported(tmp_path / "logged")
    assert archive.sql("SELECT f_best, evaluations FROM runs").values.tolist() == [[3, 4]]
    assert list(da.expected_running_time(archive, targets=[2, 3]).sort_values("target").ert) == [
        np.inf,
        3,
    ]


@pytest.mark.parametrize("kind", [ioh.ProblemClass.CEC2013, ioh.ProblemClass.CEC2022])
def test_the_cec_suites_log_distances(kind, tmp_path, imported):
    rng, expected = np.random.default_rng(0), []
    logger = ioh.logger.Analyzer(root=str(tmp_path), folder_name="logged")
    for number in sorted(kind.problems):
        problem = ioh.get_problem(number, 1, 10, kind)
        problem.attach_logger(logger)
        for _ in range(5):
            problem(rng.uniform(problem.bounds.lb, problem.bounds.ub))
        expected.append([problem.optimum.y, problem.state.current_best.y])
        problem.reset()
        problem.detach_logger()
    logger.close()
    runs = imported(tmp_path / "logged").sql("FROM runs ORDER BY function_id")
    np.testing.assert_allclose(runs[["f_opt", "f_best"]], expected, rtol=1e-9, atol=1e-9)
    np.testing.assert_allclose(runs.precision, abs(runs.f_best - runs.f_opt), atol=1e-6)
    assert set(runs.suite) == {kind.name.lower()}


def test_the_best_point_tells_sbox_from_bbob(log_with_ioh, imported):
    for seed, kind in enumerate((ioh.ProblemClass.SBOX, ioh.ProblemClass.BBOB)):
        problems = [ioh.get_problem(f, 2, 3, kind) for f in (1, 5)]  # f5 is the same in both
        folder, _ = log_with_ioh(problems, runs=1, folder=kind.name, seed=seed)
        runs = imported(folder).sql("FROM runs WHERE study = ? ORDER BY function_id", [kind.name])
        assert set(runs.suite) == {kind.name.lower()}
        for problem, run in zip(problems, runs.itertuples(), strict=True):
            assert problem(list(run.x_best)) - problem.optimum.y == pytest.approx(run.precision)


@pytest.mark.parametrize("function", [4, 16, 23])
@pytest.mark.parametrize("evidence", ["positions", "penalty"])
def test_a_penalty_is_restored_where_the_file_shows_it(function, evidence, tmp_path, imported):
    logger = ioh.logger.Analyzer(
        [ioh.logger.trigger.ALWAYS],
        [ioh.logger.property.PENALTY] if evidence == "penalty" else [],
        str(tmp_path),
        "logged",
        store_positions=evidence == "positions",
    )
    problem = ioh.get_problem(function, 1, 2)
    problem.attach_logger(logger)
    values = problem(np.random.default_rng(0).uniform(-7, 7, (60, 2)))
    problem.reset()
    logger.close()
    best = np.minimum.accumulate(values) - problem.optimum.y
    rows = np.flatnonzero(np.diff(best, prepend=np.inf))
    found = progress(imported(tmp_path / "logged"))
    np.testing.assert_allclose(found, np.c_[rows + 1, best[rows]], rtol=1e-5)


def test_the_index_supplies_a_best_that_no_trigger_logged(write, imported):
    listed = {"instance": 1, "evals": 20, "best": {"evals": 13, "y": 0.5}}
    files = {"f.json": index([listed]), "f.dat": "evaluations raw_y\n10 3\n20 2\n"}
    assert progress(imported(write(files))) == [[10, 3], [13, 0.5]]


def test_a_second_objective_is_skipped_and_parameters_are_not(write, imported):
    files = {"f.json": index([{"evals": 1}]), "f.dat": "evaluations raw_y F2\n1 2 3\n"}
    with pytest.raises(da.DredesError, match="multi-objective"):
        imported(write(files))
    files["f.dat"] = "evaluations raw_y F1 F2\n1 2 3 4\n"
    assert progress(imported(write(files))) == [[1, 2]]


@pytest.mark.parametrize(
    ("folders", "rates", "chosen", "names"),
    [
        (("high", "low"), (1, 1), "setting=@folder", ["a high", "a low"]),
        (("out", "out-1"), (1, 2), "setting=rate", ["a rate=1", "a rate=2"]),
    ],
)
def test_one_name_with_other_settings(folders, rates, chosen, names, write, answer, runs):
    files = {}
    for y, (folder, rate) in enumerate(zip(folders, rates, strict=True)):
        files[f"{folder}/f.json"] = index([{"evals": 1}], experiment_attributes=[{"rate": rate}])
        files[f"{folder}/f.dat"] = f"evaluations raw_y\n1 {y}\n"
    answer(write(files), chosen)
    assert runs("algorithm, f_best") == [[names[0], 0], [names[1], 1]]

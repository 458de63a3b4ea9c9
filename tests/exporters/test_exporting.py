"""Exports against the loggers of coco-experiment and ioh, iohinspector, and the importers."""

import json

import ioh
import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import dredes_analysis as da
from dredes_analysis.cli.exporting import commands

PROBLEMS = [(function, instance) for function in (1, 8) for instance in (1, 2, 3)]


def search(function, instance):
    """Points that close in on the optimum."""
    noise = np.random.default_rng(instance).normal(size=(120, 3)) * np.logspace(0, -3, 120)[:, None]
    return (ioh.get_problem(function, instance, 3).optimum.x + noise).clip(-5, 5)


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    path = tmp_path_factory.mktemp("export") / "archive"
    with da.Recorder(path, "s", algorithm="walk") as recorder:
        for function, instance in PROBLEMS:
            problem = ioh.get_problem(function, instance, 3)
            with recorder.run(problem, seed=instance) as run:
                for points in np.split(search(function, instance), 12):
                    run.record(problem(points), points=points)
    return da.Archive(path)


def sections(path):
    """Each run's header line, and its rows."""
    runs = []
    for line in path.read_text().splitlines():
        if line[0].isdigit():
            runs[-1][1].append(list(map(float, line.split())))
        else:
            runs.append((line, []))
    return [(header, np.array(rows)) for header, rows in runs]


def test_the_files_equal_those_of_coco(archive, tmp_path, monkeypatch):
    cocoex = pytest.importorskip("cocoex")
    monkeypatch.chdir(tmp_path)
    observer = cocoex.Observer("bbob", "result_folder: walk algorithm_name: walk")
    for problem in cocoex.Suite("bbob", "instances: 1-3", "dimensions: 3 function_indices: 1,8"):
        problem.observe_with(observer)
        for point in search(problem.id_function, problem.id_instance):
            problem(point)
        problem.free()
    theirs, ours = tmp_path / "exdata" / "walk", da.export_runs(archive, "out").folders["walk"]
    for index in theirs.glob("*.info"):
        header, _, entries = (ours / index.name).read_text().splitlines()
        expected = index.read_text().replace(cocoex.__version__, "2.8.2").splitlines()
        assert expected[0].startswith(header)
        assert entries == expected[2]
    logs = [*theirs.glob("*/*.dat"), *theirs.glob("*/*.tdat")]
    assert len(logs) == 4
    for path in logs:
        pairs = zip(sections(ours / path.relative_to(theirs)), sections(path), strict=True)
        for (header, rows), (expected_header, expected) in pairs:
            assert header == expected_header
            if path.suffix == ".dat":  # COCO logs only the improvements that pass a target
                rows = rows[np.isin(rows[:, 0], expected[:, 0])]
                np.testing.assert_allclose(rows[-1], expected[-1], rtol=1e-6, atol=1e-11)
            np.testing.assert_allclose(rows[:, [0, 1, 2, 4]], expected[:, [0, 1, 2, 4]], atol=1e-11)


def test_the_files_equal_those_of_ioh(archive, tmp_path):
    logger = ioh.logger.Analyzer(root=str(tmp_path), folder_name="theirs", algorithm_name="walk")
    for function, instance in PROBLEMS:
        problem = ioh.get_problem(function, instance, 3)
        problem.attach_logger(logger)
        problem(search(function, instance))
        problem.reset()
        problem.detach_logger()
    logger.close()
    ours = da.export_runs(archive, tmp_path / "out", "ioh").folders["walk"]
    indexes = list((tmp_path / "theirs").glob("*.json"))
    assert len(indexes) == 2
    for path in indexes:
        expected, index = (json.loads(file.read_text()) for file in (path, ours / path.name))
        for key in ("function_id", "function_name", "maximization", "attributes"):
            assert index[key] == expected[key]
        (scenario,), (their_scenario,) = index["scenarios"], expected["scenarios"]
        for run, their_run in zip(scenario["runs"], their_scenario["runs"], strict=True):
            their_run["best"]["y"] = pytest.approx(their_run["best"]["y"], abs=1e-12)
            assert {key: run[key] for key in their_run} == their_run
        files = (folder / their_scenario["path"] for folder in (ours, path.parent))
        for (header, rows), (their_header, their_rows) in zip(*map(sections, files), strict=True):
            their_rows[:, 1] = np.minimum.accumulate(their_rows[:, 1])  # ioh's last is any value
            assert header == their_header
            np.testing.assert_allclose(rows, their_rows, atol=1e-10)


@pytest.mark.parametrize("format", ["coco", "ioh"])
@pytest.mark.filterwarnings("ignore")
def test_iohinspector_reads_the_same_progress(format, archive, tmp_path):
    iohinspector = pytest.importorskip("iohinspector")
    da.export_runs(archive, tmp_path, format)
    manager = iohinspector.DataManager()
    manager.add_folder(str(tmp_path))
    rows = manager.load(monotonic=True, include_columns=["function_id"])
    found = rows.sort("function_id", "run_id", "evaluations")["evaluations", "raw_y"].to_numpy()
    found = found[np.diff(found[:, 1], prepend=np.inf) != 0]  # it adds the rows of .tdat
    query = "SELECT evaluations, precision FROM progress ORDER BY function_id, instance, 1"
    np.testing.assert_allclose(found, archive.sql(query), rtol=1e-9)


@pytest.mark.parametrize("format", ["coco", "ioh"])
def test_an_export_comes_back(format, archive, tmp_path):
    da.export_runs(archive, tmp_path / "s", format)
    da.import_runs(tmp_path / "s", tmp_path / "back")
    back = da.Archive(tmp_path / "back")
    for query in (
        "SELECT run_id, suite, f_opt, precision, evaluations FROM runs ORDER BY ALL",
        "FROM progress ORDER BY ALL",
    ):
        pd.testing.assert_frame_equal(back.sql(query), archive.sql(query), rtol=1e-9, atol=1e-12)
    points = (np.stack(one.sql("FROM runs ORDER BY run_id").x_best) for one in (back, archive))
    np.testing.assert_allclose(*points, rtol=1e-4)


OWN = pd.DataFrame(
    {"algorithm": "(μ,λ) o'k/../x", "function": "tour", "instance": ["a", "a", "b", "b"]}
).assign(evaluations=[10, 20, 10, 30], f_best=[1.0, 4, 2, 2])


@pytest.mark.parametrize("format", ["coco", "ioh"])
def test_own_maximised_runs_keep_their_running_times(format, tmp_path):
    da.import_runs(OWN, tmp_path / "own", f_opt=5)
    (folder,) = da.export_runs(tmp_path / "own", tmp_path / "imported", format).folders.values()
    assert folder.parent == tmp_path / "imported"
    da.import_runs(folder.parent, tmp_path / "back")
    query = "SELECT function_id, instance, evaluations, precision FROM {} ORDER BY ALL"
    for table in ("runs", "progress"):
        own, back = (
            da.Archive(tmp_path / name).sql(query.format(table)) for name in ("own", "back")
        )
        pd.testing.assert_frame_equal(back, own)


def test_what_cannot_be_written_is_named_and_leaves_nothing(tmp_path):
    da.import_runs(OWN, tmp_path / "own")
    with pytest.raises(
        da.DredesError, match=r"distances from the optimum, which imported/.* lacks"
    ):
        da.export_runs(tmp_path / "own", tmp_path / "out")
    assert not list((tmp_path / "out").iterdir())
    with pytest.raises(da.DredesError, match="did you mean 'coco'"):
        da.export_runs(tmp_path / "own", tmp_path / "out", "cocoo")
    da.import_runs(OWN.rename(columns={"evaluations": "generation"}), tmp_path / "own", "other")
    result = da.export_runs(tmp_path / "own", tmp_path / "out", "ioh")
    assert (result.runs, result.skipped) == (2, {"without a count of evaluations": 2})
    with pytest.raises(da.DredesError, match="exists already"):
        da.export_runs(tmp_path / "own", tmp_path / "out", "ioh")


def test_the_command_takes_a_selection(archive, tmp_path):
    flags = ["--archive", archive.path, "--format", "ioh", "--function", "8", "--instance", "1-2"]
    outcome = CliRunner().invoke(commands, list(map(str, [tmp_path, *flags])))
    assert outcome.output.startswith("Exported 2 runs.")
    assert [path.name for path in tmp_path.glob("*/*.json")] == ["IOHprofiler_f8_Rosenbrock.json"]


@pytest.mark.parametrize(
    ("kind", "function"), [("CEC2013", 1104), ("CEC2022", 1001), ("SBOX", 2), ("PBO", 1)]
)
def test_the_other_suites_of_ioh_come_back(kind, function, tmp_path):
    problem = ioh.get_problem(function, 1, 2, getattr(ioh.ProblemClass, kind))
    points = [[0, 0], [0, 1], [1, 0]]
    recorder = da.Recorder(tmp_path / "own", "s", algorithm="a")
    with recorder, recorder.run(problem) as run:
        run.record(problem(points))
    da.export_runs(tmp_path / "own", tmp_path / "s", "ioh")
    da.import_runs(tmp_path / "s", tmp_path / "back")
    query = "SELECT run_id, suite, maximize, f_opt, f_best, precision, evaluations FROM runs"
    pd.testing.assert_frame_equal(*(da.Archive(tmp_path / n).sql(query) for n in ("own", "back")))

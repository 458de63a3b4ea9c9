"""Reports of archives that support little, and what happens when something goes wrong."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from made_up import write_rows

import dredes_analysis as da
from dredes_analysis import store
from dredes_analysis.common.errors import Failure
from dredes_analysis.reporting import behaviour, decisions, described, registry, scope
from dredes_analysis.reporting.content import Chapter, Content, folders


@pytest.fixture(autouse=True)
def one_process():
    with da.workers(jobs=1):
        yield


@pytest.fixture
def tiny(run_study, tmp_path):
    return run_study(tmp_path / "archive", algorithms=["standard"])


def only(monkeypatch, **sections):
    monkeypatch.setattr(registry, "PER_CONTEST", {})
    monkeypatch.setattr(registry, "MODELLED", {})
    monkeypatch.setattr(registry, "DECIDING", {})
    monkeypatch.setattr(registry, "PER_DIMENSION", sections)


def add_progress(root, study, algorithm, dimension, evaluations):
    """Five runs that have nothing but a first value and a hit."""
    ends = evaluations + np.arange(5)
    runs = {"instance": [1] * 5, "fingerprint": list("abcde"), "suite": ["bbob"] * 5}
    runs |= {"evaluations": ends, "precision": [0.0] * 5}
    progress = {
        "position": np.repeat(np.arange(5), 2),
        "evaluations": np.column_stack([np.ones(5, int), ends]).ravel(),
        "precision": [50.0, 0.0] * 5,
    }
    cell = store.Cell(study, algorithm, dimension, 1)
    write_rows(root, cell, pa.table(runs), {"progress": pa.table(progress)})


def test_progress_alone_gives_the_performance_measures(tmp_path):
    add_progress(tmp_path / "archive", "imported", "bfgs", 2, 30)
    report = da.report(tmp_path / "archive", tmp_path / "r.html")
    title = "bbob, 2-D, f1, bfgs alone"
    solved = "A precision of 1e-8 is reached in 5 of 5 runs, on 1 of 1 function."
    assert f"{title}: {solved}" in report.findings
    assert "two algorithms" in report.left_out[f"{title}: Ranking"]
    assert f"{title}: ECDF and attainment" not in report.left_out
    assert "f1 Sphere" in report.path.read_text("utf-8")
    # The reasons name no function or argument of the API.
    assert [why for why in report.left_out.values() if re.search(r"\w[_=(]|`", why)] == []


def test_one_run_without_an_optimum_is_reported_in_its_own_values(tmp_path):
    with (
        da.Recorder(tmp_path / "archive", "own", algorithm="climber") as recorder,
        recorder.run("profit in $", dimension=2, maximize=True) as run,
    ):
        for generation in range(5):
            run.record([generation - 9.0, -20.0])
    report = da.report(tmp_path / "archive", tmp_path / "r.html")
    assert report.findings[0].endswith("final value of climber is -5 on profit in $ (1 run).")


def test_an_optimiser_and_an_interrupted_run_leave_no_analysis_out(run_study, tmp_path):
    def sample(problem, rng, points):
        while True:
            problem(rng.uniform(-5, 5, (points, problem.dimension)))

    random = {"name": "random", "optimizer": sample, "grid": {"points": [4, 16]}}
    shape = {"functions": [1, 2], "dimensions": [2], "budget_per_dim": 60}
    archive = run_study(tmp_path, algorithms=["active", "msr", random], **shape)
    recorder = da.Recorder(tmp_path, "lab", algorithm="late")
    with pytest.raises(KeyboardInterrupt), recorder.run(1, dimension=2, suite="bbob") as run:
        for value in range(150):
            run.record([1000.0 - value])
        raise KeyboardInterrupt
    runs = scope.Scope(da.Archive(archive.path))
    assert "24 of the 25 runs" in decisions.parameters_that_matter(runs).findings[0]
    assert len(runs.once(described.described).frame) == 25
    assert "24 runs" in behaviour.map_of_runs(runs).blocks[0].caption
    features = da.extract_features(runs.archive, "values")
    result = da.regress(features, da.targets_hit(runs.archive))
    assert len(result.predictions) == 24 and "interrupted" in result.notes[-1]


def test_studies_meet_in_a_chapter_for_each_contest(tmp_path, monkeypatch):
    only(monkeypatch)
    root = tmp_path / "archive"
    add_progress(root, "first", "es", 2, 30)
    add_progress(root, "first", "es", 4, 90)
    add_progress(root, "second", "es", 2, 300)
    report = da.report(root, tmp_path / "r.html", tmp_path / "export")
    assert re.findall("<h2>(.*)</h2>", report.path.read_text("utf-8"))[3:-1] == [
        *("bbob, 2-D, f1", "bbob, 4-D, f1, es alone", "bbob, all dimensions")
    ]
    scaling = pd.read_csv(report.export / "bbob-all-dimensions" / "ert-scaling.csv")
    assert set(scaling.algorithm) == {"es (first)", "es (second)"}


def test_new_runs_change_the_report(tmp_path, monkeypatch):
    def count(scope):
        return Content(findings=[str(len(scope.archive.sql("FROM runs")))])

    only(monkeypatch, Count=count)
    for algorithm, runs in [("a", 5), ("b", 10)]:
        add_progress(tmp_path / "archive", "grown", algorithm, 2, 30)
        report = da.report(tmp_path / "archive", tmp_path / "r.html")
        assert report.findings[0].endswith(f": {runs}")


@pytest.mark.parametrize(
    "section, error",
    [(lambda scope: 1 / 0, ZeroDivisionError), (lambda scope: scope.archive.sql("SELEC"), Failure)],
)
def test_a_fault_surfaces_and_keeps_the_old_report(tiny, tmp_path, monkeypatch, section, error):
    only(monkeypatch, Broken=section)
    (tmp_path / "r.html").write_text("old")
    with pytest.raises(error):
        da.report(tiny, tmp_path / "r.html")
    assert (tmp_path / "r.html").read_text() == "old"


@pytest.mark.parametrize(
    "out, export",
    [(".", None), ("notes.txt", None), ("notes.txt/r.html", None), ("r.html", "notes.txt")],
)
def test_a_bad_destination_is_refused_before_any_work(tiny, tmp_path, monkeypatch, out, export):
    only(monkeypatch, Unwanted=lambda scope: pytest.fail("work began"))
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(
        da.DredesError, match=re.escape(str((tmp_path / (export or out)).resolve().parent))
    ):
        da.report(tiny, tmp_path / out, export and tmp_path / export)
    assert (tmp_path / "notes.txt").read_text() == "mine"


@pytest.mark.parametrize("export, width", [("out", "wide"), ("out", 0), (None, "column")])
def test_a_bad_width_is_refused_before_any_work(tiny, tmp_path, monkeypatch, export, width):
    only(monkeypatch, Unwanted=lambda scope: pytest.fail("work began"))
    with pytest.raises(da.DredesError, match="width"):
        da.report(tiny, tmp_path / "r.html", export and tmp_path / export, width=width)


def test_a_sample_is_even_seeded_and_declared(quick_archive, monkeypatch):
    monkeypatch.setattr(described, "MOST_MODELLED_RUNS", 20)
    runs = scope.Scope(quick_archive.select(algorithm=["standard", "msr"], function_id=[1, 2]))
    sample = described.described(runs).sample
    assert sample.groupby(level=["algorithm", "function_id"]).size().tolist() == [5] * 4
    assert sample.index.equals(described.described(runs).sample.index)
    assert runs.basis(described.run_ids(sample)) == " This rests on 20 of the 40 runs."


def test_titles_that_differ_only_in_signs_get_folders_of_their_own():
    chapters = [Chapter(title, {}) for title in ["μ, 5-D", "λ, 5-D", "../.., 5-D", "σ", "τ"]]
    names = [name for name, _ in folders(chapters)]
    assert len(set(names)) == 5
    assert all(re.fullmatch("[a-z0-9-]+", name) for name in names)

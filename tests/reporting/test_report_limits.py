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
from dredes_analysis.reporting import comparison, page, registry, scope
from dredes_analysis.reporting.content import Chapter, Content, Table, folders


@pytest.fixture(autouse=True)
def one_process():
    with da.workers(jobs=1):
        yield


@pytest.fixture
def tiny(run_study, tmp_path):
    return run_study(tmp_path / "archive", algorithms=["standard"])


def only(monkeypatch, **sections):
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
    assert "imported, 2-D: A precision of 1e-8 is reached in 5 of 5 runs, on 1 of 1 function." in (
        report.findings
    )
    assert "'sigma'" in report.left_out["imported, 2-D: Map of the runs"]
    assert "two algorithms" in report.left_out["imported, 2-D: Ranking"]
    assert "imported, 2-D: ECDF and attainment" not in report.left_out
    assert "do apply" not in report.path.read_text("utf-8")


def test_one_run_without_an_optimum_gets_no_targets(tmp_path):
    with (
        da.Recorder(tmp_path / "archive", "own", algorithm="climber") as recorder,
        recorder.run("profit in $", dimension=2, maximize=True) as run,
    ):
        for generation in range(5):
            run.record([generation - 9.0, -20.0])
    report = da.report(tmp_path / "archive", tmp_path / "r.html")
    assert "own, 2-D: The median final value of climber is -5 on profit in $ (1 run)." in (
        report.findings
    )
    assert "optimum" in report.left_out["own, 2-D: Expected running time"]


def test_studies_and_dimensions_get_chapters_and_meet_unpooled(tmp_path, monkeypatch):
    only(monkeypatch)
    root = tmp_path / "archive"
    add_progress(root, "first", "es", 2, 30)
    add_progress(root, "first", "es", 4, 90)
    add_progress(root, "second", "es", 2, 300)
    report = da.report(root, tmp_path / "r.html")
    assert re.findall("<h2>(.*)</h2>", report.path.read_text("utf-8"))[2:-1] == [
        *("first, 2-D", "first, 4-D", "first, all dimensions", "second, 2-D"),
        "Across the bbob studies, 2-D",
    ]
    assert report.findings[-1].endswith("better than all the others: es (first) on f1.")


def test_new_runs_change_the_report(tmp_path, monkeypatch):
    def count(scope):
        return Content(findings=[str(len(scope.archive.sql("FROM runs")))])

    only(monkeypatch, Count=count)
    for algorithm, runs in [("a", 5), ("b", 10)]:
        add_progress(tmp_path / "archive", "grown", algorithm, 2, 30)
        report = da.report(tmp_path / "archive", tmp_path / "r.html")
        assert report.findings == (f"grown, 2-D: {runs}",)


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


def test_a_sample_is_even_seeded_and_declared(quick_archive, monkeypatch):
    monkeypatch.setattr(scope, "MOST_MODELLED_RUNS", 20)
    runs = quick_archive.select(algorithm=["standard", "msr"], function_id=[1, 2])
    sample, notes = scope.Scope(runs).sample
    assert sample.groupby(level=["algorithm", "function_id"]).size().tolist() == [5] * 4
    assert sample.index.equals(scope.Scope(runs).sample[0].index)
    assert "sample of 20 of the 40 runs" in notes[-1]


def test_runs_that_stop_early_shorten_the_features_or_are_declared(run_study, tmp_path):
    archive = run_study(tmp_path, algorithms=["standard"], runs=40, generations=200, target=1e-4)
    described, generations = scope.Scope(archive), archive.sql("FROM runs").generations
    short = (generations < described.length).sum()
    assert described.length < 100 and 0 < short < 4
    assert len(described.features) == 40 - short
    assert f"Left out: {short} run" in described.feature_notes[-1]


@pytest.mark.parametrize(
    "ranks, difference, words",
    [
        ([2, 2, 2], 1, "All 3 algorithms have the same mean rank"),
        ([1, 2, 3], 2.5, "the lead may be chance"),
        ([1, 2, 3], 1.5, "significant only over c."),
        ([1, 2, 3], 0.5, "significant over every other algorithm"),
        ([1.5, 1.5, 3], 2, "a and b share the best"),
    ],
)
def test_the_lead_is_as_sure_as_the_critical_difference(ranks, difference, words):
    table = pd.DataFrame({"algorithm": list("abc"), "mean_rank": ranks}).assign(
        study="s", functions=9, budget=100, critical_difference=difference
    )
    assert words in comparison._leader(table)


def test_titles_that_differ_only_in_signs_get_folders_of_their_own():
    chapters = [Chapter(title, {}) for title in ["μ, 5-D", "λ, 5-D", "../.., 5-D", "σ", "τ"]]
    names = [name for name, _ in folders(chapters)]
    assert len(set(names)) == 5
    assert all(re.fullmatch("[a-z0-9-]+", name) for name in names)


def test_a_long_table_says_that_the_page_has_only_its_start():
    table = Table("long", "Long", pd.DataFrame({"n": range(2_500)}))
    text = page.render("Title", [Chapter("c", {"s": Content([table])})], {})
    assert text.count("<td") == 2_000
    assert "first 2,000 rows" in text and "2,500 rows" in text

"""One full report with awkward names, read as text and as files."""

import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pandas as pd
import pytest
from awkward import FOLDER

import dredes_analysis as da
from dredes_analysis.reporting import publishing, registry

TITLE = "bbob, 3-D, 3 functions"


@pytest.fixture
def report(full_report):
    return full_report


@pytest.fixture
def archive(awkward_archive):
    return awkward_archive


def finding(report, words):
    (found,) = [sentence for sentence in report.findings if words in sentence]
    return found


def test_every_section_that_applies_is_there_and_names_its_contest(report):
    absent = ["Variables that the reducers kept", "Parameters that matter"]
    absent.append("Variables that matter")
    if "nothing to choose" in report.left_out.get(f"{TITLE}: Selecting an algorithm", ""):
        absent.insert(1, "Selecting an algorithm")  # One algorithm is best on all three functions.
    assert list(report.left_out) == [f"{TITLE}: {heading}" for heading in absent]
    headings = [*registry.PER_CONTEST, *registry.PER_DIMENSION, *registry.MODELLED]
    headings += [*registry.DECIDING, "Left out"]
    found = re.findall(
        '<h3>(.*) <span class="where">· (.*)</span>', Path(report).read_text("utf-8")
    )
    assert [heading for heading, where in found if where == TITLE] == [
        heading for heading in headings if heading not in absent
    ]


def test_the_result_is_a_path_and_prints_its_findings(report):
    assert os.fspath(report) == str(report.path)
    printed = " ".join(str(report).split())
    assert all(each.removeprefix(f"{TITLE}: ") in printed for each in report.findings)
    assert f"Report: {report.path}" in str(report)


def test_findings_agree_with_the_runs(report, archive):
    runs = archive.sql("FROM runs")
    solved = runs[runs.precision <= 1e-8]
    assert len(solved) > 0
    assert f"in {len(solved)} of 72 runs" in finding(report, "precision of 1e-8")
    before, after = runs.groupby("algorithm").precision.mean()[["pca", "pca+guide"]]
    gain = f"from {before:.4g} to {after:.4g} (improvement {1 - after / before:.0%}"
    assert gain in finding(report, "From pca to pca+guide")
    sampled = archive.sql("FROM iterations").groupby("algorithm").sampled_dimension.mean()
    assert f"{sampled['pca']:.1f} for pca" in finding(report, "number sampled")
    leader = da.rank(archive).sort_values("mean_rank").algorithm.iloc[0]
    assert leader in finding(report, "best mean rank").partition("best mean rank")[0]


def test_export_has_every_figure_and_table_inside_its_folder(report):
    shown = re.findall(
        r'<(?:figure|details) id="([^"]+\.(?:pdf|csv))"', report.path.read_text("utf-8")
    )
    assert len(shown) == len(set(shown)) > 50
    for name in shown:
        if name.endswith(".pdf"):
            data = (report.export / name).read_bytes()
            assert data.startswith(b"%PDF") and b"/Type3" not in data
            points = float(re.search(rb"/MediaBox \[ 0 0 ([\d.]+)", data)[1])
            assert round(points / 72, 2) in ((3.33,) if name == f"{FOLDER}/ecdf.pdf" else (3.33, 7))
        else:
            assert len(pd.read_csv(report.export / name)) > 0
            assert r"\toprule" in (report.export / name).with_suffix(".tex").read_text("utf-8")
    assert {path.name for path in report.path.parent.iterdir()} == {"archive", "export", "r.html"}


@pytest.mark.skipif(
    not shutil.which("kpsewhich")
    or subprocess.run(["kpsewhich", "booktabs.sty"], capture_output=True).returncode != 0,
    reason="needs LaTeX with booktabs",
)
def test_exported_tables_compile(report, tmp_path):
    tables = "\n\n".join(path.read_text("utf-8") for path in report.export.rglob("*.tex"))
    source = rf"\documentclass{{article}}\usepackage{{booktabs,graphicx}}\begin{{document}}{tables}"
    (tmp_path / "all.tex").write_text(source + r"\end{document}", "utf-8")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "all.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True)
    assert done.returncode == 0, done.stdout[-800:]


def test_an_unchanged_archive_is_neither_analysed_nor_drawn_again(
    report, archive, tmp_path, monkeypatch
):
    monkeypatch.setattr(registry, "_chapter", lambda *_: pytest.fail("analysed again"))
    for drawing in ("draw_images", "draw_pdfs"):
        monkeypatch.setattr(publishing, drawing, lambda *_: pytest.fail("drawn again"))
    again = da.report(archive.path, tmp_path / "again.html", tmp_path / "export")
    assert again.path.read_bytes() == report.path.read_bytes()


def test_every_score_stands_beside_its_baseline(report):
    scores = [sentence for sentence in report.findings if "a model" in sentence]
    assert len(scores) == 3
    assert all("held out" in sentence and "the baseline is" in sentence for sentence in scores)


def test_every_feature_shown_has_its_meaning(report):
    for name in ("marks", "shap-importance"):
        table = pd.read_csv(report.export / FOLDER / f"{name}.csv")
        assert table.meaning.str.count(" ").min() >= 3


def test_the_commands_repeat_the_runs_and_their_fingerprint(
    report, archive, command, tmp_path, monkeypatch
):
    def fingerprint(runs):
        page = da.report(runs, tmp_path / "r.html").path.read_text("utf-8")
        return re.search(r"fingerprint of these runs is (\w+)", page)[1]

    shutil.copytree(report.export / "repeating-this", tmp_path, dirs_exist_ok=True)
    run, write = map(shlex.split, (tmp_path / "repeat.sh").read_text("utf-8").splitlines())
    assert run[:3] == ["python", "-m", "runner"] and write[:2] == ["dredes", "report"]
    done = command(*run[2:], "--jobs", 1, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    monkeypatch.setattr(registry, "_parts", lambda _: [])
    repeated = da.Archive(tmp_path / "repeated")
    assert fingerprint(repeated) in report.path.read_text("utf-8")
    assert fingerprint(repeated.select(run=range(1, 6))) != fingerprint(repeated)

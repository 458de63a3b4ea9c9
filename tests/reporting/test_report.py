"""One full report with awkward names, read as text, as files and in a browser."""

import io
import os
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import dredes_analysis as da
from dredes_analysis.reporting import publishing, registry

HOSTILE = "(μ,λ)-ES <b>50%</b> o'k/../$_"
FORMULA = "=1+1"
STUDY = "../<script>alert(1)</script>"
FOLDER = "script-alert-1-script-3-d"
QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
]


@pytest.fixture(scope="module")
def archive(run_study, tmp_path_factory):
    named = [{"name": HOSTILE, "modules": "elitist"}, {"name": FORMULA, "modules": "msr"}]
    return run_study(
        tmp_path_factory.mktemp("report") / "archive",
        name=STUDY,
        algorithms=[*named, "pca", "pca+guide"],
        functions=[1, 2, 8],
        dimensions=[3],
        runs=6,
        generations=90,
    )


@pytest.fixture(scope="module")
def report(archive):
    with da.workers(jobs=1):
        return da.report(archive, archive.path.parent / "r.html", archive.path.parent / "export")


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture(scope="module")
def page(browser, report):
    page = browser.new_page(viewport={"width": 360, "height": 740})
    page.complaints, page.requests_made = [], []
    page.on("console", lambda message: page.complaints.append(message.text))
    page.on("pageerror", lambda error: page.complaints.append(str(error)))
    page.on("dialog", lambda dialog: (page.complaints.append("a dialog"), dialog.dismiss()))
    page.on("request", lambda request: page.requests_made.append(request.url))
    page.goto(report.path.as_uri())
    page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    return page


def finding(report, words):
    (found,) = [sentence for sentence in report.findings if words in sentence]
    return found


def test_every_section_that_applies_is_there(report):
    assert report.left_out == {
        f"{STUDY}, 3-D: Scaling with dimension": "the study has only one dimension"
    }
    text = Path(report).read_text(encoding="utf-8")
    order = ["Findings", "Contents", *registry.PER_DIMENSION, "Left out", "Settings, seeds"]
    places = [re.search(f"<h[23]>{re.escape(heading)}", text).start() for heading in order]
    assert places == sorted(places)


def test_the_result_is_a_path_and_prints_its_findings(report):
    assert os.fspath(report) == str(report.path)
    printed = " ".join(str(report).split())
    assert all(each.removeprefix(f"{STUDY}, 3-D: ") in printed for each in report.findings)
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
    shown = re.findall(r'<(?:figure|details) id="([^"]+)"', report.path.read_text("utf-8"))
    assert len(shown) == len(set(shown)) > 50
    for name in shown:
        if name.endswith(".pdf"):
            data = (report.export / name).read_bytes()
            assert data.startswith(b"%PDF") and b"/Type3" not in data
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
    source = rf"\documentclass{{article}}\usepackage{{booktabs}}\begin{{document}}{tables}"
    (tmp_path / "all.tex").write_text(source + r"\end{document}", "utf-8")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "all.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True)
    assert done.returncode == 0, done.stdout[-800:]


def test_an_unchanged_archive_is_neither_analysed_nor_drawn_again(
    report, archive, tmp_path, monkeypatch
):
    monkeypatch.setattr(registry, "_content_or_reason", lambda *_: pytest.fail("analysed again"))
    monkeypatch.setattr(publishing, "draw_all", lambda *_: pytest.fail("drawn again"))
    again = da.report(archive.path, tmp_path / "again.html", tmp_path / "export")
    assert again.path.read_bytes() == report.path.read_bytes()


def test_the_page_loads_without_errors_or_requests(page, report):
    assert page.complaints == []
    assert [url for url in page.requests_made if not url.startswith("data:")] == [
        report.path.as_uri()
    ]
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    links = "[...document.querySelectorAll('a[href^=\"#\"]')].map(a => a.hash.slice(1))"
    assert page.evaluate(f"{links}.filter(id => !document.getElementById(id))") == []


def test_the_page_fits_a_phone(page):
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_names_stay_text(page):
    assert page.locator("b").count() == 0
    assert page.locator("script").count() == 1
    assert page.locator("h1").inner_text() == f"Report on {STUDY}"
    assert HOSTILE in page.locator(f"[id='{FOLDER}/ranking.csv'] td").all_inner_texts()


@pytest.mark.parametrize("name, column", [("ert", "ert"), ("improvement-tests", "low")])
def test_tables_sort_by_value(page, report, name, column):
    table = page.locator(f"[id='{FOLDER}/{name}.csv']")
    stored = pd.read_csv(report.export / FOLDER / f"{name}.csv")
    cells = table.locator(f"td:nth-child({stored.columns.get_loc(column) + 1})")
    for ascending in (True, False):
        table.get_by_text(column, exact=True).click()
        shown = [
            float(text.replace("∞", "inf").strip() or "nan") for text in cells.all_inner_texts()
        ]
        np.testing.assert_allclose(shown, stored[column].sort_values(ascending=ascending), 1e-3)


def test_a_table_downloads_with_every_digit_and_no_formula(page, archive):
    with page.expect_download() as download:
        page.locator(f"[id='{FOLDER}/final-values.csv'] a").click()
    assert download.value.suggested_filename == f"{FOLDER}-final-values.csv"
    table = pd.read_csv(io.BytesIO(download.value.path().read_bytes()))
    assert set(table.algorithm) == {HOSTILE, f"'{FORMULA}", "pca", "pca+guide"}
    medians = archive.sql("FROM runs").groupby(["algorithm", "function_id"]).precision.median()
    np.testing.assert_allclose(np.sort(table["median"]), np.sort(medians), rtol=1e-12)

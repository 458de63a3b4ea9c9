"""The page in Chromium and in Firefox: choosing, zooming, filtering, sorting and downloading."""

import io
import json

import browsers
import numpy as np
import pandas as pd
import pytest
from awkward import FOLDER, FORMULA, HOSTILE, STUDY

import dredes_analysis as da
from dredes_analysis.reporting import page as rendering
from dredes_analysis.reporting.content import Chapter, Content, Table

CHARTS = "[...document.querySelectorAll('.chart')]"
FIRST_CHART = "document.querySelector('.chart')"


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def browser(request, tmp_path_factory):
    with getattr(browsers, request.param)(tmp_path_factory.mktemp("browser")) as started:
        yield started


@pytest.fixture
def page(browser, full_report):
    """The report, loaded once for each browser. No test may cause an error or a request."""
    address = full_report.path.as_uri()
    if browser.evaluate("location.href") != address:
        browser.resize(1200, 900)
        browser.open(address)
    settled(browser)
    yield browser
    browser.evaluate("0")
    assert browser.complaints == []
    assert [
        url for url in browser.requests if not url.startswith(("data:", "blob:", "file:"))
    ] == []


def settled(page):
    page.wait_for("document.getElementById('explore').ariaBusy === 'false'")


def choose(page, view, algorithms, functions):
    for part, wanted in [("algorithms", algorithms), ("functions", functions)]:
        box = f"[data-part={part}]"
        page.click(f"{box} [value=none]")
        names = page.texts(f"{box} label")
        for name in wanted:
            page.click(f"{box} label:nth-child({names.index(name) + 1}) input")
    page.evaluate(f"""(() => {{
        const menu = document.querySelector('[data-part=view]');
        menu.value = [...menu.options].find(each => each.text === {json.dumps(view)}).value;
        menu.dispatchEvent(new Event('change'));
    }})()""")
    settled(page)


def lines(page):
    """For each panel, the points of each algorithm's line."""
    drawn = "chart.data.filter(trace => trace.name).map(trace => [trace.name, [trace.x, trace.y]])"
    return page.evaluate(f"{CHARTS}.map(chart => Object.fromEntries({drawn}))")


def table(page, name):
    selector = f"[id='{FOLDER}/{name}.csv']"
    if not page.evaluate(f'document.querySelector("{selector}").open'):
        page.click(f"{selector} summary")
    page.wait_for(f'document.querySelector("{selector} output").value')
    return selector


def column(page, selector, name):
    return page.texts(f"{selector} td:nth-child({page.texts(f'{selector} th').index(name) + 1})")


def read(download):
    return pd.read_csv(io.BytesIO(download[1]))


def test_images_load_links_lead_somewhere_and_names_stay_text(page):
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    links = "[...document.querySelectorAll('a[href^=\"#\"]')].map(a => a.hash.slice(1))"
    assert page.evaluate(f"{links}.filter(id => !document.getElementById(id))") == []
    assert page.texts("h1") == [f"Report on {STUDY}"]
    assert {HOSTILE, FORMULA} < set(column(page, table(page, "ranking"), "algorithm"))
    assert page.texts("b") == []


def test_a_choice_draws_and_downloads_just_those_rows(page, awkward_archive):
    choose(page, "Convergence", ["pca", FORMULA], ["f2 Ellipsoid", "f10 EllipsoidRotated"])
    assert page.texts("[data-part=panels] h4") == ["f2 Ellipsoid", "f10 EllipsoidRotated"]
    chosen = awkward_archive.select(algorithm=["pca", FORMULA], function_id=[2, 10])
    expected = da.convergence(chosen)
    for panel, (_, rows) in zip(lines(page), expected.groupby("function_id"), strict=True):
        assert set(panel) == {"pca", FORMULA}
        for name, curve in rows.groupby("algorithm"):
            np.testing.assert_allclose(panel[name], curve[["budget", "geometric_mean"]].T, 1e-6)
    ends = chosen.sql("FROM runs WHERE function_id = 2").groupby("algorithm").evaluations.median()
    assert sorted(page.evaluate(f"{FIRST_CHART}.data.at(-1).x")) == sorted(ends)
    saved = read(page.download("[data-part=save]"))
    assert set(saved.algorithm) == {"pca", f"'{FORMULA}"}
    np.testing.assert_allclose(
        np.sort(saved.geometric_mean), np.sort(expected.geometric_mean), 1e-6
    )


@pytest.mark.parametrize("view, restarts", [("ECDF", False), ("ECDF with restarts", True)])
def test_the_ecdf_covers_just_the_chosen_functions(page, awkward_archive, view, restarts):
    choose(page, view, ["pca"], ["f1 Sphere", "f10 EllipsoidRotated"])
    ((budgets, shares),) = lines(page)[0].values()
    chosen = awkward_archive.select(algorithm="pca", function_id=[1, 10])
    assert len(budgets) > 20
    np.testing.assert_allclose(shares, da.ecdf(chosen, budgets=budgets, restarts=restarts).share)


def test_a_series_shows_values_on_hover_and_zooms(page, awkward_archive):
    choose(page, "Step size σ", [HOSTILE], ["f1 Sphere"])
    ((generations, sigmas),) = lines(page)[0].values()
    rows = awkward_archive.select(algorithm=HOSTILE, function_id=1).sql("FROM iterations")
    expected = np.exp(np.log(rows.sigma).groupby(rows.generation).mean())
    np.testing.assert_allclose(sigmas[:30], expected[generations[:30]], 1e-6)
    page.evaluate(f"{FIRST_CHART}.scrollIntoView({{block: 'center'}})")
    box = page.evaluate(
        "document.querySelector('.scatterlayer .point').getBoundingClientRect().toJSON()"
    )
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    page.mouse((x, y))
    assert HOSTILE in page.wait_for("document.querySelector('.hovertext')?.textContent")
    before = np.ptp(page.evaluate(f"{FIRST_CHART}.layout.xaxis.range"))
    page.mouse((x, y), (x + 40, y + 40), (x + 120, y + 90))
    assert np.ptp(page.evaluate(f"{FIRST_CHART}.layout.xaxis.range")) < before / 4


def test_a_table_filters_sorts_and_downloads_what_it_shows(page, full_report):
    selector, stored = table(page, "ert"), pd.read_csv(full_report.export / FOLDER / "ert.csv")
    page.type(f"{selector} input", "PCA f1 successes > 0")
    wanted = stored.query("algorithm == 'pca' and function_id == 1 and successes > 0")
    assert page.texts(f"{selector} output") == [f"{len(wanted)} of {len(stored)} rows"]
    page.type(f"{selector} input", "f1")
    wanted = stored[stored.function_id == 1]
    for ascending in (True, False):
        page.click(f"{selector} th:nth-child({stored.columns.get_loc('ert') + 1}) button")
        shown = [float(text.replace("∞", "inf")) for text in column(page, selector, "ert")]
        np.testing.assert_allclose(shown, wanted.ert.sort_values(ascending=ascending), 1e-3)
    download = page.download(f"{selector} [data-file]")
    assert download[0] == f"{FOLDER}-ert.csv"
    assert set(read(download).algorithm) == {HOSTILE, f"'{FORMULA}", "pca", "pca+guide"}
    np.testing.assert_allclose(read(download).ert, wanted.ert.sort_values(ascending=False), 1e-14)


def test_the_page_fits_a_phone_and_labels_stay_in_view(page):
    selector = table(page, "final-values")
    page.resize(360, 740)
    page.wait_for("innerWidth === 360 && document.documentElement.scrollWidth <= 360")
    page.evaluate(f'document.querySelector("{selector} .scrolls").scrollLeft = 9999')
    cells = f'[...document.querySelector("{selector} tbody tr").cells]'
    edges = f"{cells}.map(cell => cell.getBoundingClientRect()).map(box => [box.left, box.right])"
    page.wait_for(f"(edges => Math.abs(edges[0][1] - edges[1][0]) < 1)({edges})")
    algorithm, function, *_, last = page.evaluate(edges)
    assert algorithm[0] >= 0 and function[1] <= last[0] and last[1] <= 360
    page.resize(1200, 900)


def test_a_long_table_holds_all_its_rows(browser, tmp_path):
    frame = pd.DataFrame({"name": [f'row, "{n}"' for n in range(5_000)], "n": range(5_000)})
    content = Content([Table("long", "Long", frame, open=True)])
    text = rendering.render("Title", [Chapter("c", {"s": content})], {})
    (tmp_path / "long.html").write_text(text, "utf-8")
    browser.open((tmp_path / "long.html").as_uri())
    browser.wait_for("document.querySelector('output').value")
    browser.evaluate("document.querySelector('details .scrolls').scrollTop = 1e6")
    browser.wait_for("document.querySelectorAll('tbody tr').length > 100")
    browser.type("details input", "4321")
    assert browser.texts("td") == ['row, "4321"', "4321"]

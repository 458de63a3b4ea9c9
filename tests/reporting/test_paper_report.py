"""The paper's report shows every result of the analysis."""

import re

import pandas as pd
import pytest

import dredes_analysis as da
from dredes_analysis.paper.results import PaperResults
from dredes_analysis.plot.style import offscreen
from dredes_analysis.reporting import paper
from dredes_analysis.reporting.content import Chart, Table


@pytest.fixture(scope="module")
def runs(quick_archive):
    algorithms = ["standard", "msr", "pca"]
    return quick_archive.select(algorithm=algorithms, function_id=[1, 6, 21], run=range(1, 5))


def test_each_result_has_a_figure_and_its_numbers_at_both_lengths(runs):
    with da.workers(jobs=1):
        analysis = da.analyse_paper(runs, ["dynamics"], [30, 100], folds=2)
    overview, chapter = paper.paper_chapters(analysis)
    assert set(paper.SECTIONS) == set(PaperResults.__dataclass_fields__)
    assert list(chapter.left_out) == [paper.TASKS["function_held_out"]]  # There is one instance.
    for heading, content in chapter.sections.items():
        charts = [block for block in content.blocks if isinstance(block, Chart)]
        tables = [block.frame for block in content.blocks if isinstance(block, Table)]
        assert charts, heading
        if heading == "Map of the runs":
            assert sum(chart.points is not None for chart in charts) == 2
        else:
            assert set(tables[0]["length"]) == {30, 100}, heading
    short, long = (analysis.results["dynamics", n].variant_logo.accuracy for n in (30, 100))
    expected = f"at L = 30 / 100: dynamics {short:.3f} / {long:.3f}; published – / 0.691"
    assert any(expected in finding for finding in overview.findings)
    with offscreen():
        ax = da.plot.paper_scores(analysis.scores)
    assert 0.691 in ax.lines[-1].get_xdata()


def test_the_page_says_what_one_algorithm_cannot_support(runs, tmp_path):
    alone = runs.select(algorithm="standard", function_id=6)
    with da.workers(jobs=1):
        options = {"feature_sets": ["dynamics"], "lengths": [30, 500], "folds": 2}
        report = da.reproduce_paper(alone, tmp_path / "p.html", tmp_path / "export", **options)
    text = report.path.read_text("utf-8")
    assert "No run has 500 generations" in text
    assert "Features: dynamics: Variant, k-fold" in report.left_out
    assert len(re.findall("<img", text)) == len(list(report.export.rglob("*.pdf"))) > 0
    assert len(pd.read_csv(report.export / "features-dynamics" / "map-30.csv")) == 4


def test_selected_features_are_drawn_most_important_first(quick_archive):
    with da.workers(jobs=1):
        features = da.extract_features(quick_archive.select(function_id=1), length=100)
        selection = da.select_features(features, iterations=20)
    with offscreen():
        ax = da.plot.selected_features(selection)
    assert [label.get_text() for label in ax.get_yticklabels()] == selection.columns
    assert sum(bar.get_width() for bar in ax.patches) == pytest.approx(1)

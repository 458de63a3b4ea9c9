import re
import runpy
import shutil
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

import dredes_analysis as da
import runner

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "archive" / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]


def blocks(page, language):
    text = page.read_text(encoding="utf-8")
    return re.findall(rf"^```{language}\n(.*?)^```$", text, re.MULTILINE | re.DOTALL)


def pages_with(language):
    return [
        pytest.param(page, id=str(page.relative_to(ROOT)))
        for page in PAGES
        if blocks(page, language)
    ]


@pytest.mark.parametrize("page", pages_with("python"))
def test_the_examples_run(page, quick_archive, tmp_path, monkeypatch):
    shutil.copytree(
        quick_archive.path, tmp_path / "archive", ignore=shutil.ignore_patterns("features")
    )
    script = tmp_path / "examples.py"
    script.write_text("\n".join(blocks(page, "python")), encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    plt.switch_backend("agg")
    with da.workers(jobs=1):
        runpy.run_path(str(script), run_name="__main__")
    plt.close("all")


@pytest.mark.parametrize("page", pages_with("toml"))
def test_the_study_files_load(page, tmp_path):
    (tmp_path / "problems.py").write_text("def rosenbrock(x): ...")
    for text in blocks(page, "toml"):
        (tmp_path / "study.toml").write_text(text, encoding="utf-8")
        assert runner.load_study(tmp_path / "study.toml").run_count > 0


def test_links_lead_somewhere():
    links = [
        page.parent / target
        for page in PAGES
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8"))
    ]
    assert links and [link for link in links if not link.exists()] == []


def test_the_api_page_names_everything_public():
    text = (ROOT / "docs" / "api.md").read_text(encoding="utf-8")
    for name in da.__all__:
        assert getattr(da, name).__doc__ and re.search(rf"`{name}\b", text), name

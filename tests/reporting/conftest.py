"""One full report with awkward names, shared by the tests that read it as files and in browsers."""

import pytest
from awkward import FORMULA, HOSTILE, STUDY

import dredes_analysis as da


@pytest.fixture(scope="session")
def awkward_archive(run_study, tmp_path_factory):
    named = [{"name": HOSTILE, "modules": "elitist"}, {"name": FORMULA, "modules": "msr"}]
    return run_study(
        tmp_path_factory.mktemp("report") / "archive",
        name=STUDY,
        algorithms=[*named, "pca", "pca+guide"],
        functions=[1, 2, 10],
        dimensions=[3],
        runs=6,
        generations=90,
    )


@pytest.fixture(scope="session")
def full_report(awkward_archive):
    folder = awkward_archive.path.parent
    with da.workers(jobs=1):
        return da.report(awkward_archive, folder / "r.html", folder / "export")

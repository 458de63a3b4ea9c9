"""Real files against the values that cocopp, iohinspector and pycma computed from them."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import dredes_analysis as da

SAMPLES = Path(__file__).parents[3] / "shared" / "samples"
pytestmark = pytest.mark.skipif(not SAMPLES.is_dir(), reason="needs ../shared/samples")


def expected(name):
    return json.loads((SAMPLES / "expected" / f"{Path(name).name}.json").read_text())


@pytest.mark.parametrize(
    "name",
    [
        "coco-old/direct-2009",
        "coco-new/bfgs-scipy-2019",
        "ioh-json/iohexperimenter-038",
        "ioh-json/iohinspector-so",
        "ioh-json/iohinspector-split",
    ],
)
def test_expected_running_times(name, imported):
    reference = expected(name)
    groups = reference.get("cocopp", reference.get("iohinspector"))["groups"]
    table = da.expected_running_time(imported(SAMPLES / name), targets=groups[0]["targets"])
    assert len(table) == sum(len(group["targets"]) for group in groups)
    for group in groups:
        rows = table[
            (table.function_id == group["function"]) & (table.dimension == group["dimension"])
        ]
        if "iohinspector" in reference:  # cocopp names an algorithm after its folder
            rows = rows[rows.algorithm == group["algorithm"]]
        rows = rows.sort_values("target", ascending=False)
        assert set(rows.runs) == {group["runs"]}
        assert list(rows.successes) == group["successes"]
        assert list(rows.ert) == pytest.approx([ert or np.inf for ert in group["ert"]], rel=1e-12)


@pytest.mark.parametrize("name", ["pycma/robotswarm", "pycma/tics-2020"])
def test_pycma_logs(name, imported):
    reference, archive = expected(name)["pycma"], imported(SAMPLES / name)
    rows = archive.sql("FROM iterations ORDER BY generation")
    last = rows.iloc[-1]
    assert (len(rows), last.dimension) == (reference["rows"], reference["dimension"])
    assert last.generation == reference["last_iteration"]
    assert last.evaluations == reference["last_evaluations"]
    assert (rows.sigma[0], last.sigma) == (reference["first_sigma"], reference["last_sigma"])
    assert last.f_best == reference["last_bestever"]
    assert rows.f_generation.min() == reference["min_best"]
    assert rows.v_norm.notna().all()
    assert da.expected_running_time(archive, targets=[last.f_best]).successes.item() == 1


def test_onemax_is_maximised_without_a_flag(imported):
    folder = SAMPLES / "ioh-legacy/iohanalyzer-onemax"
    lines = next(folder.rglob("*.dat")).read_text().splitlines()
    hits = [int(line.split()[0]) for line in lines if line.split()[2] == "+1.00000e+02"]
    archive = imported(folder)
    runs = archive.sql("SELECT DISTINCT suite, maximize, f_best, evaluations FROM runs")
    assert runs.values.tolist() == [["pbo", True, 100, 5000]]
    assert len(hits) == 10
    assert da.expected_running_time(archive, targets=[100]).ert.item() == np.mean(hits)


def test_text_ids_with_equal_data_stay_apart(imported):
    archive = imported(SAMPLES / "ioh-legacy/iohanalyzer-string-fids")
    runs = archive.sql(
        "SELECT function_name, count(*) FROM runs GROUP BY 1, function_id ORDER BY 1"
    )
    assert runs.values.tolist() == [["bla", 10], ["blubb", 10]]


def test_a_legacy_run_lasts_beyond_its_best_value(imported):
    archive = imported(SAMPLES / "ioh-legacy/iohexperimenter-bbob")
    runs = archive.sql("SELECT suite, evaluations, precision FROM runs ORDER BY function_id")
    assert runs.values.tolist() == [["bbob", 10000, 10.198506], ["bbob", 10000, 610190.408762]]


def test_everything_at_once_from_a_packed_file(tmp_path, archive_path):
    packed = shutil.make_archive(tmp_path / "all", "tar", SAMPLES)
    result = da.import_runs(packed, archive_path)
    assert result.added == 175
    assert set(result.studies) == {"all-bbob", "all-pbo", "all-unknown"}
    assert "temp3-1/data_f2_Ellipsoid/IOHprofiler_f2_DIM5.dat" in str(result)
    assert da.Archive(archive_path).sql("FROM runs ANTI JOIN progress USING (run_id)").empty
    assert da.import_runs(SAMPLES, archive_path).added == 0

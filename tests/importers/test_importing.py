"""Folders and packed files, limits, studies, and imports that are repeated or killed."""

import io
import os
import shutil
import subprocess
import sys
import tarfile
import zipfile

import ioh
import pytest

import dredes_analysis as da
from dredes_analysis.importers import files
from dredes_analysis.store import adding

TABLE = "evaluations,f_best\n1,2\n"


@pytest.fixture
def logged(log_with_ioh):
    return log_with_ioh([ioh.get_problem(f, 1, 2) for f in (1, 2, 3)], runs=4)[0]


def all_rows(path):
    archive = da.Archive(path)
    return [archive.sql(f"FROM {table} ORDER BY ALL").to_csv() for table in ("runs", "progress")]


@pytest.mark.parametrize("packing", ["zip", "gztar"])
def test_a_packed_file_equals_its_folder(packing, logged, tmp_path):
    (logged / "._IOHprofiler_f1_Sphere.json").write_bytes(b"\0\5\26\7")
    (logged / "IOHprofiler_f9.json").touch()
    (logged / "IOHprofiler_f8.json").write_text("\n")
    (tmp_path / "packed").mkdir()
    packed = shutil.make_archive(tmp_path / "packed" / "logged", packing, tmp_path, "logged")
    nested = shutil.make_archive(tmp_path / "logged", "zip", tmp_path / "packed")
    da.import_runs(logged, tmp_path / "plain")
    for number, path in enumerate((packed, nested)):
        result = da.import_runs(path, tmp_path / str(number))
        assert all_rows(tmp_path / str(number)) == all_rows(tmp_path / "plain")
        assert {reason for _, reason in result.skipped} == {"a hidden file", "empty"}


@pytest.mark.parametrize("packing", ["zip", "gztar", "tar"])
def test_a_cut_packed_file_is_refused(packing, logged, tmp_path, archive_path):
    packed = shutil.make_archive(tmp_path / "cut", packing, logged)
    os.truncate(packed, 4608 if packing == "tar" else os.path.getsize(packed) - 6)  # noqa: PTH202
    with pytest.raises(da.DredesError, match=r"cannot unpack .*cut\."):
        da.import_runs(packed, archive_path)


def test_a_packed_file_cannot_write_outside_its_folder(tmp_path, archive_path, monkeypatch):
    scratch = tmp_path / "deep" / "scratch"
    scratch.mkdir(parents=True)
    monkeypatch.setattr("tempfile.tempdir", str(scratch))
    with tarfile.open(tmp_path / "t.tar", "w") as tar:
        link = tarfile.TarInfo("link")
        link.type, link.linkname = tarfile.SYMTYPE, str(tmp_path)
        tar.addfile(link)
        for name in ("../../../out.csv", "link/out.csv", f"{tmp_path.as_posix()}/out.csv"):
            member = tarfile.TarInfo(name)
            member.size = len(TABLE)
            tar.addfile(member, io.BytesIO(TABLE.encode()))
    result = da.import_runs(tmp_path / "t.tar", archive_path)
    assert "leads out of the packed file" in str(result)
    assert not list(tmp_path.rglob("out.csv"))
    assert not list(scratch.iterdir())


def test_a_file_past_the_limit_is_refused_from_its_stated_size(tmp_path, archive_path):
    member = tarfile.TarInfo("huge.dat")
    member.size = files.LARGEST_FILE + 1
    (tmp_path / "t.tar").write_bytes(member.tobuf())
    with pytest.raises(da.DredesError, match=r"huge\.dat holds 1,000,000,001 bytes.*1 GB"):
        da.import_runs(tmp_path / "t.tar", archive_path)


@pytest.mark.parametrize("limit", ["LARGEST_FILE", "LARGEST_IMPORT", "MOST_FILES"])
def test_limits_hold_for_folders_and_packed_files(limit, write, tmp_path, monkeypatch):
    folder = write({f"{number}.csv": TABLE + "\n" * 9000 for number in range(3)})
    with zipfile.ZipFile(tmp_path / "t.zip", "w", zipfile.ZIP_DEFLATED) as packed:
        for path in folder.iterdir():
            packed.write(path, path.name)
    monkeypatch.setattr(files, limit, 2 if limit == "MOST_FILES" else 5000)
    for path in (folder, tmp_path / "t.zip"):
        with pytest.raises(da.DredesError, match="limit"):
            da.import_runs(path, tmp_path / "archive")


def test_importing_again_adds_nothing_under_any_folder_name(logged, archive_path, contents):
    assert da.import_runs(logged, archive_path).added == 12
    before = contents(archive_path)
    for path in (logged, shutil.copytree(logged, logged.with_name("copy")), logged.parent):
        result = da.import_runs(path, archive_path)
        assert "Skipped 12 runs: already in the study 'logged'" in str(result)
    assert contents(archive_path) == before
    assert da.import_runs(logged, archive_path, "on purpose").added == 12


def test_different_runs_with_the_same_labels_all_count(log_with_ioh, imported):
    for seed in (1, 2):
        folder, _ = log_with_ioh([ioh.get_problem(1, 1, 2)], folder=f"try {seed}", seed=seed)
        archive = imported(folder, study="both")
    assert sorted(archive.sql("FROM runs").run) == [1, 2, 3, 4, 5, 6]


def test_another_suite_gets_another_study(logged, write, archive_path):
    da.import_runs(logged, archive_path, "mine")
    result = da.import_runs(write({"t.csv": TABLE}), archive_path, "mine", suite="toys")
    assert result.studies == ("mine-toys",)


def test_a_study_of_the_runner_is_not_added_to(run_study, logged, archive_path, contents):
    run_study(archive_path, name="logged")
    before = contents(archive_path)
    with pytest.raises(da.DredesError, match="choose another study name"):
        da.import_runs(logged, archive_path)
    assert contents(archive_path) == before


KILLED_AT_A_RENAME = """
import itertools, os, pathlib, sys
import dredes_analysis as da
from dredes_analysis.store import adding

adding.ROWS_PER_BATCH = 8
renames, replace = itertools.count(1), pathlib.Path.replace
pathlib.Path.replace = lambda *paths: os._exit(9) if next(renames) == 6 else replace(*paths)
da.import_runs(*sys.argv[1:])
"""


def test_a_killed_import_is_finished_by_the_same_command(logged, tmp_path, monkeypatch):
    monkeypatch.setattr(adding, "ROWS_PER_BATCH", 8)
    command = [sys.executable, "-c", KILLED_AT_A_RENAME, logged, tmp_path / "killed"]
    for _ in range(2):
        assert subprocess.run(command, check=False).returncode == 9
    assert 0 < da.import_runs(logged, tmp_path / "killed").added < 12
    da.import_runs(logged, tmp_path / "undisturbed")
    assert all_rows(tmp_path / "killed") == all_rows(tmp_path / "undisturbed")

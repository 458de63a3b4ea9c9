import os
import shutil

import numpy as np
import pyarrow as pa
import pytest
from made_up import write_rows

import dredes_analysis as da
from dredes_analysis.store import batches, checked

STUDY = {"functions": "1-2", "algorithms": "pca", "generations": 25}


def flip_a_bit(path, rng):
    times, data = path.stat(), bytearray(path.read_bytes())
    data[rng.integers(len(data))] ^= 1 << rng.integers(8)
    path.write_bytes(data)
    os.utime(path, ns=(times.st_atime_ns, times.st_mtime_ns))


DAMAGE = {
    "flipped": flip_a_bit,
    "truncated": lambda path, _: path.write_bytes(path.read_bytes()[:-20]),
    "deleted": lambda path, _: path.unlink(),
}


@pytest.mark.parametrize(
    ("table", "damage"),
    [(table, "flipped") for table in ("runs", "iterations", "progress", "refits")]
    + [("runs", "truncated"), ("iterations", "truncated"), ("progress", "deleted")]
    + [("runs", "deleted")],
)
def test_damage_is_refused_by_name_and_mended(run_study, contents, tmp_path, table, damage):
    whole = contents(run_study(tmp_path, **STUDY).path)
    victim = min(path for path in (tmp_path / table).rglob("*") if path.is_file())
    DAMAGE[damage](victim, np.random.default_rng(len(table)))
    with pytest.raises(da.DredesError, match=f"{victim.name} is damaged.*verify --repair"):
        contents(tmp_path)
    assert [fault.path for fault in da.verify(tmp_path).faults] == [victim]
    assert da.verify(tmp_path, repair=True).repaired
    assert list((tmp_path / "set-aside").rglob("*.aside"))
    run_study(tmp_path, **STUDY)
    assert da.verify(tmp_path).ok
    assert contents(tmp_path) == whole


def test_a_passed_check_is_remembered_until_verify_finds_rot(run_study, tmp_path, monkeypatch):
    archive = run_study(tmp_path)
    monkeypatch.setattr(checked, "_stamp", lambda _: "1 as ever")
    archive.sql("FROM iterations")
    with monkeypatch.context() as patch:
        patch.setattr(batches, "checksum", None)
        archive.sql("FROM iterations")
    flip_a_bit(archive.batches()[0].path("iterations"), np.random.default_rng(0))
    assert not da.verify(tmp_path).ok
    with pytest.raises(da.DredesError, match="damaged"):
        archive.sql("FROM iterations")


def test_stray_files_are_never_read_and_are_set_aside(run_study, contents, tmp_path):
    batch = run_study(tmp_path).batches()[0]
    whole = contents(tmp_path)
    strays = [
        shutil.copy(batch.path("runs"), batch.path("runs").with_name("copy.parquet")),
        shutil.copy(batch.path("progress"), batch.path("progress").with_stem("0 (1)")),
    ]
    assert contents(tmp_path) == whole
    assert {fault.path for fault in da.verify(tmp_path).faults} == set(strays)
    assert da.verify(tmp_path, repair=True).ok
    assert contents(tmp_path) == whole


def test_a_renamed_folder_is_refused(run_study, tmp_path):
    run_study(tmp_path)
    folder = tmp_path / "runs" / "study=test"
    shutil.copytree(folder / "algorithm=standard", folder / "algorithm=mine")
    with pytest.raises(da.DredesError, match="belongs elsewhere"):
        da.Archive(tmp_path).sql("FROM runs")


def test_generations_out_of_order_are_found(tmp_path):
    runs = pa.table({"instance": [1], "fingerprint": ["a"]})
    rows = pa.table({"position": [0, 0, 0], "generation": [1, 3, 2]})
    write_rows(tmp_path, ("s", "a", 2, 1), runs, {"iterations": rows})
    assert "out of order" in repr(da.verify(tmp_path))


@pytest.mark.parametrize("lose", [os.unlink, lambda path: shutil.rmtree(path.parents[2])])
def test_a_lost_runs_file_is_noticed_on_first_use(run_study, tmp_path, lose):
    archive = run_study(tmp_path / "a", algorithms="standard,active")
    da.rank(archive)
    lose(victim := archive.batches()[0].path("runs"))
    for use in (da.rank, da.compact, lambda source: da.merge(source, tmp_path / "b")):
        with pytest.raises(da.DredesError, match=f"{victim.name} is damaged: it is missing"):
            use(archive)
    assert len(run_study(tmp_path / "a", algorithms="standard,active").sql("FROM runs")) == 6


def test_a_later_recording_does_not_hide_a_lost_runs_file(tmp_path):
    def record():
        with da.Recorder(tmp_path, algorithm="a").run("f", dimension=2) as run:
            run.record([1])

    record()
    da.Archive(tmp_path).batches()[0].path("runs").unlink()
    record()
    with pytest.raises(da.DredesError, match="it is missing"):
        da.Archive(tmp_path).sql("FROM runs")


@pytest.mark.parametrize("damage", ["deleted", "flipped"])
def test_a_study_without_its_settings_takes_no_more_runs(run_study, contents, tmp_path, damage):
    for algorithms in ("standard", "standard,active"):
        whole = contents(run_study(tmp_path, algorithms=algorithms).path)
    (record,) = (tmp_path / "studies").rglob("*.json")
    DAMAGE[damage](record, np.random.default_rng(0))
    for use in (contents, lambda path: run_study(path, sigma=2, runs=4)):
        with pytest.raises(da.DredesError, match=r"study=test.*verify --repair"):
            use(tmp_path)
    assert not da.verify(tmp_path).ok and da.verify(tmp_path, repair=True).ok
    assert contents(tmp_path) == whole
    with pytest.raises(da.DredesError, match="settings were lost"):
        run_study(tmp_path, sigma=2, runs=4)


def test_reading_writes_nothing_to_the_archive(run_study, contents, files, tmp_path):
    run_study(tmp_path)
    before = files(tmp_path)
    contents(tmp_path)
    assert da.verify(tmp_path).ok
    assert files(tmp_path) == before


@pytest.mark.parametrize("text", [None, "", "[]", '{"format": 0}', '{"format": Infinity}'])
def test_a_damaged_format_file_says_what_it_should_read(tmp_path, text):
    (tmp_path / "runs/study=s/algorithm=a/dimension=2/function_id=1").mkdir(parents=True)
    if text is not None:
        (tmp_path / "dredes.json").write_text(text)
    with pytest.raises(da.DredesError, match=r'dredes\.json is .* read \{"format": \d\}'):
        da.Archive(tmp_path)


@pytest.mark.skipif(os.name != "posix", reason="makes a symbolic link")
def test_a_broken_link_is_damage(run_study, tmp_path):
    archive = run_study(tmp_path)
    victim = archive.batches()[0].path("runs")
    victim.unlink()
    victim.symlink_to("gone")
    with pytest.raises(da.DredesError, match="it is missing"):
        archive.sql("FROM runs")
    assert da.verify(tmp_path, repair=True).ok
    assert len(run_study(tmp_path).sql("FROM runs")) == 3

import errno
import os
import shutil
from dataclasses import replace

import duckdb
import numpy as np
import pandas as pd
import pytest

from dredes_analysis.common import caching
from dredes_analysis.common.errors import DredesError
from dredes_analysis.features import cache_features, extract_features, tasks
from dredes_analysis.store import IDENTITY, feature_cache, writing


@pytest.fixture
def computed(monkeypatch):
    """The names of the batches whose series were read."""
    names, read = [], tasks.read_series

    def spy(batch, *arguments, **options):
        names.append(batch.name)
        return read(batch, *arguments, **options)

    monkeypatch.setattr(tasks, "read_series", spy)
    return names


def paper32(archive, length=20):
    return extract_features(archive, "paper32", length)


def faults(log):
    found = feature_cache.problems(log.path, log.archive.batches())
    return [fault.kind for fault in found]


def flip_a_bit(path):
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 1
    path.write_bytes(data)


def test_only_new_runs_are_computed(log, computed):
    first = paper32(log.add([20] * 3))
    grown = paper32(log.add([20] * 2))
    assert len(computed) == len(set(computed)) == 2
    pd.testing.assert_frame_equal(grown.iloc[:3], first, check_exact=True)
    assert faults(log) == []


@pytest.mark.parametrize("rows_per_group", [2, 16])
def test_a_file_of_several_row_groups_reads_back(log, computed, monkeypatch, rows_per_group):
    monkeypatch.setattr(feature_cache, "ROWS_PER_GROUP", rows_per_group)
    archive = log.add([20] * 3)
    pd.testing.assert_frame_equal(paper32(archive), paper32(archive), check_exact=True)
    assert len(computed) == 1


def test_one_file_serves_every_selection(log, computed):
    archive = log.add([20] * 4)
    some = paper32(archive.select(run=[2, 4]))
    pd.testing.assert_frame_equal(some, paper32(archive).iloc[[1, 3]], check_exact=True)
    assert len(computed) == 1
    assert set(archive.select(run=3).sql("FROM features").run) == {3}


def test_lengths_and_settings_never_share_values(log):
    archive = log.add([20])
    (run,) = log.series.values()
    for length, name, q in [
        (20, "sigma", 0.1),
        (9, "sigma", 0.1),
        (9, "sigma", 0.7),
        (9, "v_norm", 0.7),
    ]:
        frame = extract_features(archive, {"quantile": [{"q": q}]}, length, series=name)
        assert frame[f"{name}__quantile__q_{q}"].item() == np.quantile(run[name][:length], q)


def test_files_of_other_code_are_never_served(log, computed, monkeypatch):
    archive = log.add([20])
    paper32(archive)
    monkeypatch.setattr(feature_cache, "_code_version", lambda feature_set: "edited")
    assert archive.sql("FROM features").empty
    assert faults(log) == ["outdated"]
    paper32(archive)
    assert (len(computed), len(log.cache_files()), faults(log)) == (2, 1, [])


def test_the_code_version_follows_the_source(tmp_path, monkeypatch):
    for folder in ("features", "common"):
        ignored = shutil.ignore_patterns("__pycache__")
        shutil.copytree(caching.PACKAGE / folder, tmp_path / folder, ignore=ignored)
    monkeypatch.setattr(caching, "PACKAGE", tmp_path)

    def versions():
        caching._source_checksum.cache_clear()
        version = feature_cache._code_version.__wrapped__
        return {name: version(name) for name in ("dynamics", "paper32", "search")}

    for source, affected in {
        "dynamics/signals.py": ["dynamics"],
        "calculators/entropy.py": ["paper32"],
        "black_box/search_kernels.py": ["search"],
        "series.py": ["dynamics", "paper32", "search"],
    }.items():
        before = versions()
        (tmp_path / "features" / source).write_text("edited")
        assert [name for name, version in versions().items() if version != before[name]] == affected


def test_a_damaged_file_is_refused_by_sql_and_replaced_by_extraction(log):
    archive = log.add([20] * 3)
    expected = paper32(archive)
    assert len(archive.sql("FROM features")) == expected.size
    (path,) = log.cache_files()
    flip_a_bit(path)
    assert faults(log) == ["damaged"]
    with pytest.raises(DredesError, match=path.name):
        archive.sql("FROM features")
    pd.testing.assert_frame_equal(paper32(archive), expected, check_exact=True)
    assert faults(log) == []


def test_a_killed_write_and_a_removed_batch_leave_only_listed_files(log):
    paper32(log.add([20]))
    (path,) = log.cache_files()
    path.with_name(".unfinished.tmp").write_bytes(path.read_bytes()[:100])
    shutil.copy(path, path.with_name("f" * 32 + path.name[32:]))
    assert faults(log) == ["stray", "outdated"]
    assert len(log.archive.sql("FROM features")) == 32
    paper32(log.archive, length=10)  # the next writer clears what the killed one left
    assert faults(log) == ["outdated"]


def test_an_archive_that_cannot_be_written_is_still_analysed(log, monkeypatch):
    def refuse(descriptor):
        raise OSError(errno.EROFS, "Read-only file system")

    archive = log.add([20] * 2)
    monkeypatch.setattr(os, "fsync", refuse)
    assert paper32(archive).shape == (2, 32)
    with pytest.raises(DredesError, match="Read-only"):
        cache_features(archive, "paper32", 20)
    assert (log.cache_files(), faults(log)) == ([], [])


def test_runs_of_archives_copied_together_count_once(log, tmp_path):
    other = type(log)(tmp_path / "other")
    other.add([20] * 2)
    shutil.copytree(other.path, log.path)
    (batch,) = other.archive.batches()
    writing.copy_runs(log.path, [replace(batch, runs=frozenset([2]))])
    assert len(log.archive.batches()) == 2
    pd.testing.assert_frame_equal(paper32(log.archive), paper32(other.archive))
    assert len(log.archive.sql("FROM features")) == 2 * 32


@pytest.mark.parametrize("algorithm", ["a", "(μ,λ)-ES <b>50%</b> o'k/../$_"])
def test_the_view_holds_what_the_frames_do(log, computed, algorithm):
    log.add([20] * 2, algorithm="=1+1", edit=lambda run: run["ps_norm"].fill(1))
    archive = log.add([20] * 3, algorithm=algorithm)
    columns = list(archive.sql("FROM features"))
    assert cache_features(archive, "paper32", 20) == cache_features(archive, "paper32", None) == 5
    frame = paper32(archive)
    assert len(computed) == 4
    rows = archive.sql("FROM features WHERE feature_set = 'paper32' AND length = 20")
    assert list(rows) == columns
    wide = rows.pivot(index=list(IDENTITY), columns="feature", values="value")
    np.testing.assert_array_equal(wide.loc[frame.index, frame.columns], frame)
    nulls = archive.sql("FROM features WHERE length IS NULL AND value IS NULL")
    assert len(nulls) == frame.isna().sum(axis=None) > 0


def test_plain_duckdb_reads_the_cache(log):
    frame = paper32(log.add([20] * 2))
    rows = duckdb.execute(
        "SELECT algorithm, value FROM read_parquet(?) WHERE feature = ? ORDER BY run",
        [f"{log.path}/features/**/*.parquet", "v_norm__median"],
    )
    assert rows.fetchall() == [("a", value) for value in frame["v_norm__median"]]

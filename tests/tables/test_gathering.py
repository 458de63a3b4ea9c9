"""The measures read a copy of many small files, which must never be stale."""

import shutil
import tempfile

import pytest

import dredes_analysis as da


def test_the_copy_follows_the_archive(archive_of, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(scratch := tmp_path / "scratch"))
    scratch.mkdir()
    archive = archive_of({("s", "a", 2, f): [[5, 1], [5, 5, 1]] for f in range(20)})
    assert set(da.expected_running_time(archive, [1]).ert) == {2.5}
    copies = list(scratch.glob("*/*.parquet"))
    assert len(copies) == 2

    shutil.rmtree(copies[0].parent)  # as a cleaner of temporary files may
    assert set(da.expected_running_time(archive, [1]).ert) == {2.5}
    assert set(da.expected_running_time(archive.select(run=1), [1]).ert) == {2}
    archive_of({("s", "b", 2, 1): [[1]]})
    assert set(da.expected_running_time(archive, [1]).ert) == {2.5, 1}

    next(archive.path.glob("progress/**/*.parquet")).write_bytes(b"damaged")
    with pytest.raises(da.DredesError, match="damaged"):
        da.expected_running_time(archive, [1])

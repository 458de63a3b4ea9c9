import itertools
import os

import pytest

from dredes_analysis.common import caching
from dredes_analysis.querying.result_cache import ResultCache


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("DREDES_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache" / "results"


@pytest.fixture
def archive(run_study, tmp_path, folder):
    return run_study(tmp_path / "archive")


@pytest.fixture
def count():
    return itertools.count().__next__


def test_a_result_is_reused_only_if_nothing_differs(archive, run_study, count, monkeypatch):
    assert ResultCache(archive).get("step", count, a=1, b=2) == 0
    assert ResultCache(archive).get("step", count, b=2, a=1) == 0
    assert ResultCache(archive).get("step", count, a=1, b=3) == 1
    assert ResultCache(archive).get("other", count, a=1, b=2) == 2
    assert ResultCache(archive.select(run=1)).get("step", count, a=1, b=2) == 3
    run_study(archive.path, runs=4)
    assert ResultCache(archive).get("step", count, a=1, b=2) == 4
    monkeypatch.setattr(caching, "_source_checksum", lambda _: "edited")
    assert ResultCache(archive).get("step", count, a=1, b=2) == 5
    assert not list(archive.path.rglob("*.pickle"))


def test_a_damaged_or_long_unused_result_is_computed_again(archive, folder, count):
    ResultCache(archive).get("step", count)
    (path,) = folder.iterdir()
    path.write_bytes(path.read_bytes()[:-2] + b"\x07.")
    assert ResultCache(archive).get("step", count) == 1
    os.utime(path, (0, 0))
    assert ResultCache(archive).get("step", count) == 2


def test_a_result_is_not_kept_if_runs_arrive_meanwhile(archive, run_study, folder):
    ResultCache(archive).get("step", lambda: run_study(archive.path, runs=4))
    assert not folder.exists()


def test_a_cache_that_cannot_be_written_only_costs_time(archive, folder, count):
    folder.parent.mkdir(exist_ok=True)
    folder.write_text("a file where the folder should be")
    assert [ResultCache(archive).get("step", count) for _ in range(2)] == [0, 1]

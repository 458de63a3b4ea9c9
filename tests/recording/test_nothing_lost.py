"""Finished runs reach the archive, whatever the script does and wherever they were made."""

import errno
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import pytest

import dredes_analysis as da
from dredes_analysis.recording import outbox, trace

posix_only = pytest.mark.skipif(os.name != "posix", reason="forks or sends POSIX signals")

SCRIPT = """
import multiprocessing, os, signal, sys
import joblib
import dredes_analysis as da
from dredes_analysis.recording import trace

def work(recorder, seed):
    with recorder.run("f", dimension=2, seed=seed) as run:
        run.record([1.0])

def with_a_global(seed):
    work(recorder, seed)

if __name__ == "__main__":
    with da.Recorder(sys.argv[1], algorithm="a") as recorder:
"""


def run_script(folder, body):
    script = folder / "script.py"
    script.write_text(SCRIPT + "".join(f"        {line}\n" for line in body.splitlines()))
    return subprocess.run([sys.executable, script, folder / "archive"], timeout=120).returncode


def record(recorder, seed):
    with recorder.run("f", dimension=2, seed=seed) as run:
        run.record([1.0])


@pytest.mark.parametrize(
    "body",
    [
        pytest.param(
            "multiprocessing.set_start_method('fork')\n"
            "with multiprocessing.Pool(2) as p: p.map(with_a_global, range(20))",
            marks=posix_only,
        ),
        "joblib.Parallel(2)(joblib.delayed(work)(recorder, seed) for seed in range(20))",
    ],
)
def test_worker_processes_share_a_recorder(body, tmp_path):
    assert run_script(tmp_path, body) == 0
    assert sorted(pd.read_parquet(tmp_path / "archive" / "runs").seed) == list(range(20))


def test_threads_share_a_recorder(tmp_path, monkeypatch):
    monkeypatch.setattr(outbox, "SECONDS_BETWEEN_BATCHES", 0.02)
    with da.Recorder(tmp_path, algorithm="a") as recorder, ThreadPoolExecutor(4) as pool:
        list(pool.map(record, [recorder] * 300, [None] * 300))
    assert sorted(pd.read_parquet(tmp_path / "runs").run) == list(range(1, 301))


@posix_only
def test_a_killed_script_leaves_its_finished_runs_and_the_rows_of_the_last(tmp_path):
    body = """for seed in range(20): work(recorder, seed)
trace.SECONDS_BETWEEN_SNAPSHOTS, trace.SHARE_OF_TIME_FOR_SNAPSHOTS = 0, 1e9
with recorder.run("f", dimension=2, seed=20) as run:
    for value in range(7): run.record([-value])
    os.kill(os.getpid(), signal.SIGTERM)"""
    assert run_script(tmp_path, body) == -signal.SIGTERM
    runs = da.Archive(tmp_path / "archive").sql("FROM runs ORDER BY seed")
    assert runs.cut_off.tolist() == [False] * 20 + [True]
    assert runs.evaluations.iloc[-1] == 7
    assert not list((tmp_path / "archive" / "pending").rglob("*.*"))


def test_a_run_that_is_going_on_is_not_taken_for_cut_off(tmp_path, monkeypatch):
    monkeypatch.setattr(trace, "SECONDS_BETWEEN_SNAPSHOTS", 0)
    with da.Recorder(tmp_path, algorithm="a").run("f", dimension=2) as run:
        run.record([1])
        assert list(tmp_path.rglob("*.npz")) and da.Archive(tmp_path).sql("FROM runs").empty
    assert da.Archive(tmp_path).sql("FROM runs").cut_off.tolist() == [False]


def test_finished_runs_reach_every_reader_before_the_block_ends(tmp_path, monkeypatch):
    monkeypatch.setattr(outbox, "SECONDS_BETWEEN_BATCHES", 0.05)
    with da.Recorder(tmp_path, algorithm="a") as recorder:
        record(recorder, 1)
        assert len(da.Archive(tmp_path).sql("FROM runs")) == 1
        record(recorder, 2)
        deadline = time.monotonic() + 60
        while len(list((tmp_path / "runs").rglob("*.parquet"))) < 2:
            assert time.monotonic() < deadline
            time.sleep(0.02)


@pytest.mark.parametrize("elsewhere", [None, "other"])
@pytest.mark.parametrize("fails_from", [3, 10])
def test_runs_outlast_a_failed_write(fails_from, elsewhere, tmp_path, monkeypatch):
    opened = Path.open

    def no_room(path, mode="r", *arguments, **options):
        if "w" in mode:
            raise OSError(errno.EFBIG, os.strerror(errno.EFBIG))
        return opened(path, mode, *arguments, **options)

    recorder = da.Recorder(tmp_path / "archive", algorithm="a")
    with (
        pytest.raises(da.DredesError, match="File too large"),
        monkeypatch.context() as patch,
        recorder,
    ):
        for seed in range(10):
            record(recorder, seed)
            if seed + 1 == fails_from:
                patch.setattr(Path, "open", no_room)
    recorder.save(elsewhere and tmp_path / elsewhere)
    assert sorted(da.Archive(tmp_path / (elsewhere or "archive")).sql("FROM runs").seed) == list(
        range(10)
    )


@posix_only
def test_recording_scripts_survive_random_kills():
    script = Path(__file__).parents[2] / "benchmarks" / "recorder_kills.py"
    result = subprocess.run([sys.executable, script, "4"], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert result.stdout.strip().endswith("| 0 | 0 | 0 |")

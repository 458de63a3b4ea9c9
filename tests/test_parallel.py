import os
import signal
import socket
import subprocess
import sys
import threading
import time

import numpy as np
import pandas as pd
import pytest

import dredes_analysis as da
import runner
from dredes_analysis.common.parallel import run_tasks


@pytest.mark.parametrize("threads", [True, False])
def test_results_come_in_order_and_nested_work_stays_put(threads):
    def task(n):
        place = os.getpid(), threading.get_ident()
        inner = run_tasks(lambda _: (os.getpid(), threading.get_ident()), range(3), "inner")
        return n * n, set(inner) == {place}

    with da.workers(jobs=2):
        results = list(run_tasks(task, range(9), "outer", threads=threads))
    assert results == [(n * n, True) for n in range(9)]


def test_one_job_can_run_elsewhere_and_one_task_at_a_time():
    def task(_):
        started = time.time()
        time.sleep(0.1)
        return os.getpid(), started, time.time()

    with da.workers(jobs=1):
        pids, starts, ends = zip(
            *run_tasks(task, range(5), "apart", never_in_this_process=True), strict=True
        )
    assert os.getpid() not in pids
    assert all(end <= start for end, start in zip(ends, starts[1:], strict=False))


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@pytest.fixture(scope="module")
def cluster():
    """A real scheduler and two workers on loopback: the address and the workers' processes."""
    distributed = pytest.importorskip("distributed")

    def dask(*words):
        options = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        return subprocess.Popen([sys.executable, "-m", "dask", *words, *options])

    port = free_port()
    address = f"tcp://127.0.0.1:{port}"
    processes = [dask("scheduler", "--port", str(port))]
    processes += [dask("worker", address, "--nthreads", "1", "--no-nanny") for _ in range(2)]
    try:
        with distributed.Client(address, timeout=60) as client:
            client.wait_for_workers(2, timeout=60)
        yield address, processes[1:], processes[0]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_cluster_gives_the_same_runs_though_a_worker_dies(cluster, command, contents, tmp_path):
    address, workers, _ = cluster

    def kill_a_worker_at_work():
        while len(list(tmp_path.glob("dask/runs/**/*.parquet"))) < 2:
            time.sleep(0.01)
        workers[0].kill()

    threading.Thread(target=kill_a_worker_at_work, daemon=True).start()
    words = ["quick", "--generations", 30, "--scheduler", address, "--archive", "dask"]
    result = command("runner", *words, cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    assert workers[0].wait(timeout=5) != 0
    with da.workers(jobs=1):
        runner.run(runner.load_study("quick", generations=30), tmp_path / "local")
    assert contents(tmp_path / "dask") == contents(tmp_path / "local")
    assert not da.verify(tmp_path / "dask").faults


def test_a_cluster_gives_the_same_analyses(cluster, run_study, tmp_path):
    results = []
    for name, where in {"dask": {"scheduler": cluster[0]}, "local": {"jobs": 1}}.items():
        archive = run_study(tmp_path / name, algorithms="standard,tpa", functions="1-2", runs=10)
        with da.workers(**where):
            assert (set(run_tasks(lambda _: os.getpid(), [0], "")) == {os.getpid()}) == (
                name == "local"
            )
            features = da.extract_features(archive, "paper32", length=20)
            columns = da.select_features(features, iterations=15, share=0.5).columns
            results.append((features, list(columns), da.classify(features, folds=3).confusion))
    pd.testing.assert_frame_equal(results[0][0], results[1][0])
    assert results[0][1] == results[1][1] != []
    assert np.array_equal(results[0][2], results[1][2])


def test_a_lost_scheduler_is_named(cluster):
    """This ends the cluster, so it comes after the tests that use it."""
    address, _, scheduler = cluster
    with da.workers(scheduler=address), pytest.raises(da.DredesError, match=f"{address}.*lost"):
        for _ in run_tasks(time.sleep, [0, 30], "waiting"):
            scheduler.kill()


def test_an_unreachable_scheduler_is_named(monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr("dredes_analysis.common.parallel.CONNECT_SECONDS", 0.3)
    with (
        da.workers(scheduler=f"tcp://127.0.0.1:{free_port()}"),
        pytest.raises(da.DredesError, match="cannot reach a Dask scheduler"),
    ):
        list(run_tasks(abs, [1], "nothing"))


def test_what_cannot_be_pickled_is_explained():
    lock = threading.Lock()
    with da.workers(jobs=2), pytest.raises(da.DredesError, match="jobs=1"):
        list(run_tasks(lambda _: lock.locked(), range(2), "locked"))


@pytest.mark.skipif(os.name != "posix", reason="reads POSIX signal masks")
def test_a_program_that_a_task_starts_hears_ctrl_c():
    def interrupted(_):
        with subprocess.Popen(["sleep", "20"]) as program:
            program.send_signal(signal.SIGINT)
        return program.returncode

    with da.workers(jobs=2):
        assert list(run_tasks(interrupted, range(2), "programs")) == [-signal.SIGINT] * 2

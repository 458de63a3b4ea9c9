import errno
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

import dredes_analysis as da

STUDY = {"algorithms": "pca", "runs": 4}
posix_only = pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")


def moments_of(action, root, monkeypatch):
    """Copies of the archive as a kill would leave it, before each rename and deletion."""
    copies = []

    def after_a_copy(change):
        def changed(path, *arguments, **options):
            if path.is_relative_to(root) and path.exists():
                copies.append(shutil.copytree(root, root.with_name(f"killed-{len(copies)}")))
            return change(path, *arguments, **options)

        return changed

    with monkeypatch.context() as patch:
        for name in ("replace", "unlink"):
            patch.setattr(Path, name, after_a_copy(getattr(Path, name)))
        action(root)
    assert len(copies) >= 4
    return copies


def whole_runs(root):
    archive = da.Archive(root)
    runs = archive.sql("SELECT run_id, generations FROM runs ORDER BY ALL")
    rows = archive.sql("SELECT run_id, count(*) FROM iterations GROUP BY ALL ORDER BY ALL")
    assert runs.to_numpy().tolist() == rows.to_numpy().tolist()
    return len(runs)


@pytest.mark.parametrize("work", ["run", "merge", "compact", "remove"])
def test_a_kill_at_any_step_is_mended_by_the_same_command(
    run_study, contents, tmp_path, monkeypatch, work
):
    root, other = tmp_path / "archive", run_study(tmp_path / "other", **STUDY).path
    for runs in (1, 2):
        run_study(root, **STUDY | {"runs": runs})
    action, allowed = {
        "run": (lambda path: run_study(path, **STUDY), {2}),
        "merge": (lambda path: da.merge(other, path), {2}),
        "compact": (da.compact, {2}),
        "remove": (lambda path: da.remove_study("test", path), {0, 2}),
    }[work]
    moments = moments_of(action, root, monkeypatch)
    undisturbed = contents(root)
    for killed in moments:
        assert whole_runs(killed) in allowed
        action(killed)
        assert contents(killed) == undisturbed
        assert not da.verify(killed).faults


def test_a_full_disk_leaves_whole_runs(run_study, contents, tmp_path, monkeypatch):
    room = iter(range(7, -99, -1))

    def fsync(_):
        if next(room) <= 0:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch, pytest.raises(da.DredesError, match="No space left"):
        patch.setattr(os, "fsync", fsync)
        run_study(tmp_path / "a", functions="1-3")
    assert whole_runs(tmp_path / "a") == 3 and not da.verify(tmp_path / "a").faults
    for name in "ab":
        run_study(tmp_path / name, functions="1-3")
    assert contents(tmp_path / "a") == contents(tmp_path / "b")


@posix_only
def test_concurrent_writers_survive_random_kills():
    script = Path(__file__).parents[2] / "benchmarks" / "kills.py"
    result = subprocess.run([sys.executable, script, "4"], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert result.stdout.strip().endswith("| 0 | 0 | 0 |")


@posix_only
@pytest.mark.parametrize(
    ("victim", "sent", "message"),
    [("all", "SIGINT", "to resume"), ("worker", "SIGKILL", "died"), ("parent", "SIGKILL", "")],
)
def test_an_ended_command_leaves_no_process(tmp_path, victim, sent, message):
    words = [sys.executable, "-m", "runner", "variants", "--runs", "20", "--jobs", "2"]
    process = subprocess.Popen(
        words, cwd=tmp_path, stderr=subprocess.PIPE, text=True, start_new_session=True
    )
    while not list(tmp_path.glob("archive/runs/**/*.parquet")):
        assert process.poll() is None
        time.sleep(0.05)
    family = psutil.Process(process.pid).children(recursive=True)
    worker = next(child for child in family if "popen_loky" in " ".join(child.cmdline()))
    os.kill(
        {"all": -process.pid, "worker": worker.pid, "parent": process.pid}[victim],
        signal.Signals[sent],
    )
    errors = process.communicate(timeout=30)[1]  # ends once no process holds the pipe
    assert process.returncode != 0
    assert message in errors and "Traceback" not in errors and "Warning" not in errors
    alive = psutil.wait_procs(family, timeout=1)[1]
    assert all(child.status() == psutil.STATUS_ZOMBIE for child in alive)
    assert whole_runs(tmp_path / "archive") > 0


@posix_only
def test_ctrl_c_is_heard_while_ioh_builds_a_large_problem(tmp_path):
    """The build takes minutes, so the command can end within the timeout only by abandoning it."""
    words = [sys.executable, "-m", "runner", "quick", "--dimensions", "2000", "--jobs", "1"]
    process = subprocess.Popen(
        words, cwd=tmp_path, stderr=subprocess.PIPE, text=True, start_new_session=True
    )
    try:
        assert any(line.startswith("quick") for line in process.stderr)  # the progress bar
        time.sleep(3)
        os.killpg(process.pid, signal.SIGINT)
        assert "to resume" in process.communicate(timeout=20)[1]
    finally:
        process.kill()

import os
import subprocess
import sys

import pytest

import dredes_analysis as da
import runner
from dredes_analysis.common.parallel import collect_garbage_seldom

collect_garbage_seldom()


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    """A folder's tests go to one worker, which builds their fixtures and kernels once."""
    for item in items:
        if item.path.parent != config.rootpath / "tests":
            item.add_marker(pytest.mark.xdist_group(item.path.parent.name))


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """Tests neither use nor fill the user's cache."""
    os.environ["DREDES_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def run_study():
    """`run_study(path, **settings)`: a tiny study unless the settings say otherwise."""

    def run(path, **settings):
        tiny = {"name": "test", "functions": [1], "runs": 3, "sigma": 0.5}
        if "budget_per_dim" not in settings:
            tiny["generations"] = 20
        with da.workers(jobs=1):
            return runner.run(runner.Study(**tiny | settings), path)

    return run


@pytest.fixture(scope="session")
def quick_archive(tmp_path_factory, private_cache):
    """The study `quick`. Tests share it, so they must not change its runs."""
    with da.workers(jobs=1):
        return runner.run("quick", tmp_path_factory.mktemp("quick") / "archive")


@pytest.fixture(scope="session")
def example_archive(tmp_path_factory, private_cache):
    """`quick` with fewer runs, on which the examples in docstrings take half the time."""
    with da.workers(jobs=1):
        return runner.run(runner.load_study("quick", runs=4), tmp_path_factory.mktemp("examples"))


@pytest.fixture(scope="session")
def command():
    """`command("runner", "quick", ...)`: `python -m ...` as a user would run it."""

    def run(module, *arguments, **options):
        words = [sys.executable, "-m", module, *map(str, arguments)]
        return subprocess.run(words, capture_output=True, encoding="utf-8", timeout=300, **options)

    return run


@pytest.fixture(scope="session")
def contents():
    """`contents(path)`: every table of an archive but for CPU times, to compare with another."""

    def read(path):
        archive = da.Archive(path)
        tables = ("runs", "iterations", "progress", "refits")
        frames = [archive.sql(f"FROM {table} ORDER BY ALL") for table in tables]
        return [frame.drop(columns="cpu_seconds", errors="ignore").to_csv() for frame in frames]

    return read


@pytest.fixture(scope="session")
def files():
    """`files(path)`: the bytes of every file below a folder, to show that nothing changed."""
    return lambda path: {p: p.read_bytes() for p in path.rglob("*") if p.is_file()}

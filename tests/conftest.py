import os
import subprocess
import sys

import pytest

import dredes_analysis as da
import runner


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
def command():
    """`command("runner", "quick", ...)`: `python -m ...` as a user would run it."""

    def run(module, *arguments, **options):
        words = [sys.executable, "-m", module, *map(str, arguments)]
        return subprocess.run(words, capture_output=True, encoding="utf-8", timeout=300, **options)

    return run

import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

import dredes_analysis as da
import runner
from runner.fingerprints import fingerprint

VERSION_1 = Path(__file__).parents[1] / "data" / "archive-v1"


class Costly:
    """An objective that counts its calls, and presses Ctrl-C at one of them."""

    def __init__(self):
        self.calls, self.last = 0, None

    def interrupt_at(self, call):
        self.last = call

    def __call__(self, x):
        if self.calls == self.last:
            raise KeyboardInterrupt
        self.calls += 1
        return np.sum(np.cos(3 * x) + x**2)


def random_search(problem, rng):
    while True:
        problem(rng.uniform(problem.lower, problem.upper))


@pytest.mark.parametrize("algorithm", ["ipop", {"name": "random", "optimizer": random_search}])
def test_an_interrupted_run_pays_for_nothing_twice(run_study, tmp_path, contents, algorithm):
    def run(folder):
        problems = [runner.Problem(name="costly", objective=costly)]
        return run_study(
            tmp_path / folder, problems=problems, algorithms=[algorithm], budget_per_dim=80
        )

    costly = Costly()
    for call in (101, 1163):
        costly.interrupt_at(call)
        with pytest.raises(KeyboardInterrupt):
            run("resumed")
    costly.interrupt_at(None)
    assert run("resumed").sql("FROM runs").evaluations.sum() == costly.calls == 1200
    assert contents(tmp_path / "resumed") == contents(run("whole").path)
    assert not list((tmp_path / "resumed").glob("**/replays/*/*"))


def test_a_killed_run_loses_only_its_last_seconds(tmp_path):
    (tmp_path / "slow.py").write_text(
        "import os, pathlib, time\n"
        "import runner.replaying\n"
        "runner.replaying.SAVE_SECONDS = 0\n"
        "def bowl(x):\n"
        "    with open('calls', 'a') as file:\n"
        "        file.write('.')\n"
        "    while os.path.getsize('calls') > 37 and not os.path.exists('go-on'):\n"
        "        time.sleep(0.05)\n"
        "    return x @ x\n"
    )
    (tmp_path / "s.toml").write_text(
        'runs = 1\ngenerations = 6\nproblems = [{ name = "p", objective = "slow.py:bowl" }]'
    )
    words, calls = [sys.executable, "-m", "runner", "s.toml", "--jobs", "1"], tmp_path / "calls"
    with subprocess.Popen(words, cwd=tmp_path) as process:
        while process.poll() is None and not (calls.exists() and calls.stat().st_size == 38):
            time.sleep(0.05)
        process.kill()
    [replay] = tmp_path.glob("archive/studies/*/replays/*/*")
    replay.write_bytes(replay.read_bytes() + b"torn")
    (tmp_path / "go-on").touch()
    subprocess.run(words, cwd=tmp_path, check=True)
    assert calls.stat().st_size == 48 + 1  # the one that was under way


def compiled(text):
    exec(text, names := {"__name__": "mine"})
    return names["f"]


BASE = """
import numpy as np
SHIFT, WEIGHTS, TABLE, calls, seen = 1, [1, 2], np.ones(2), 0, []
def helper(x):
    return x ** 2
def f(x, power=1):
    global calls
    calls += 1
    seen.append(x)
    y = x.copy()
    y[0] = WEIGHTS[0]
    return np.sum(helper(y - SHIFT) * TABLE) ** power
"""


@pytest.mark.parametrize(
    ("old", "new", "is_same"),
    [
        ("    return x ** 2", '    """Squared."""\n\n    return x**2  # a comment', True),
        ("np.ones(2), 0, []", "np.ones(2), 77, [5]", True),
        ("def helper", "def unused():\n    pass\ndef helper", True),
        ("x ** 2", "x ** 4", False),
        ("= 1, [1, 2]", "= 1000, [1, 2]", False),
        ("[1, 2]", "[3, 2]", False),
        ("np.ones", "np.zeros", False),
        ("np.sum", "np.max", False),
        ("power=1", "power=2", False),
    ],
)
def test_a_fingerprint_follows_what_the_code_computes(old, new, is_same):
    assert old in BASE
    assert (fingerprint(compiled(BASE)) == fingerprint(compiled(BASE.replace(old, new)))) == is_same


def test_a_lazy_import_that_fails_is_named():
    with pytest.raises(da.DredesError, match=r"lazy import.*No module named 'absent'"):
        fingerprint(compiled("lazy from absent import g\ndef f(x):\n    return g(x)"))


def test_a_fingerprint_sees_enclosed_values_and_attributes():
    class Shifted:
        def __init__(self, shift):
            self.shift = shift

        def __call__(self, x):
            return x + self.shift

    for make in (Shifted, lambda shift: lambda x: x + shift, lambda shift: Shifted(shift).__call__):
        assert fingerprint(make(1)) == fingerprint(make(1)) != fingerprint(make(2))


@pytest.mark.parametrize("subject", ["problem 1", "the step_size of mine"])
def test_changed_code_is_refused_unless_it_was_mended(tmp_path, files, subject):
    def run(factor, runs, **how):
        function = compiled(f"def f(x):\n    return {factor} * getattr(x, 'sigma', 1.0)")
        own = {"problems": [{"name": "p", "objective": function}]}
        if subject != "problem 1":
            own = {"algorithms": [{"name": "mine", "step_size": function}], "functions": 1}
        with da.workers(jobs=1):
            study = runner.Study(name="s", runs=runs, generations=2, **own)
            return len(runner.run(study, tmp_path, **how).sql("FROM runs"))

    run(1, runs=1)
    before = files(tmp_path)
    with pytest.raises(da.DredesError, match=f"the code of {subject} is not what.*--mended"):
        run(2, runs=2)
    assert files(tmp_path) == before
    assert [run(2, runs=2, mended=True), run(2, runs=3)] == [2, 3]


def test_a_rule_that_made_no_run_yet_may_change_freely(run_study, tmp_path):
    with pytest.raises(da.DredesError, match="ZeroDivisionError"):
        run_study(tmp_path, algorithms=[{"name": "mine", "step_size": lambda runs: 1 / 0}])
    archive = run_study(tmp_path, algorithms=[{"name": "mine", "step_size": lambda runs: 1}])
    assert len(archive.sql("FROM runs")) == 3


def test_a_study_keeps_its_settings_where_it_is_silent(tmp_path, contents):
    stated = {"sigma": 0.1, "mean": [1, 2], "restart": "ipop", "generations": 9, "seed": 0}
    stated |= {"points": True, "population_size": 12, "c_mu": 0.1}
    grid = {"name": "s", "functions": 1, "dimensions": 2}
    with da.workers(jobs=1):
        runner.run(runner.Study(**grid, **stated, runs=1), tmp_path / "grown")
        runner.run(runner.Study(**grid, runs=2), tmp_path / "grown")
        runner.run(runner.Study(**grid, **stated, runs=2), tmp_path / "whole")
        assert contents(tmp_path / "grown") == contents(tmp_path / "whole")
        changed = runner.Algorithm(name="standard", c_1=0.1)
        with pytest.raises(da.DredesError, match=r"c_1 of standard is None and 0\.1"):
            runner.run(runner.Study(**grid, algorithms=[changed]), tmp_path / "grown")


def test_a_study_of_format_1_grows_under_its_own_protocol(tmp_path):
    archive = da.Archive(shutil.copytree(VERSION_1, tmp_path / "old"))
    old = archive.sql("FROM iterations ORDER BY run, generation")
    grid = {"name": "v1", "functions": 1, "dimensions": 3, "runs": int(old.run.max()) + 1}
    with da.workers(jobs=1):
        with pytest.raises(da.DredesError, match="restart is 'reset' and 'same'"):
            runner.run(runner.Study(**grid, algorithms="rf", restart="same"), archive.path)
        grown = runner.run(runner.Study(**grid, algorithms="rf,tpa"), archive.path)
    protocols = grown.sql("SELECT algorithm, restart, mean, history FROM algorithms ORDER BY ALL")
    assert protocols.fillna(0).to_numpy().tolist() == [
        ["rf", "reset", "0.0", 1],
        ["tpa", "reset", "0.0", 0],
    ]
    runs = grown.sql("FROM runs")
    assert len(runs) == 2 * grid["runs"] and set(runs.generations) == {old.generation.max()}


LAZY_SCRIPT = """
lazy from helpers import sphere
import dredes_analysis as da
import runner

def objective(x):
    return sphere(x)

problems = [{"name": name, "objective": objective} for name in "ab"]
with da.workers(jobs=2):
    runner.run(runner.Study(name="s", runs=2, generations=2, problems=problems), "archive")
"""


def test_lazily_imported_code_reaches_workers_and_is_watched_for_changes(tmp_path):
    def run(formula, script):
        (tmp_path / "helpers.py").write_text(f"def sphere(x):\n    return {formula}")
        command = [sys.executable, "-c", script]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stderr

    errors = run("x @ x", LAZY_SCRIPT)
    assert len(da.Archive(tmp_path / "archive").sql("FROM runs")) == 4, errors
    assert "--mended" in run("x @ x + 100", LAZY_SCRIPT.replace("runs=2", "runs=3"))

from types import SimpleNamespace

import numpy as np
import pytest
from known_runs import Run, descent, write
from scipy.cluster.hierarchy import fclusterdata


@pytest.fixture
def tied():
    """`tied(a, b)`: both samples, with each chain of values within 1e-8 set to its least."""

    def tie(first, second):
        values = np.concatenate([first, second])
        chains = fclusterdata(values[:, None], 1e-8, criterion="distance", method="single")
        return np.split(np.array([values[chains == c].min() for c in chains]), [len(first)])

    return tie


@pytest.fixture(scope="session")
def world(tmp_path_factory):
    """Five studies. Two share a suite, a dimension and an algorithm's name."""
    random, cells = np.random.default_rng(7), {}
    speeds = {"standard": 1.6, "rf+noprobe": 0.4, "rf+guide+noprobe": 0.9}
    for algorithm, speed in speeds.items():
        for function_id, f_opt in ((1, 79.48), (2, -209.88), (16, 0.0)):
            runs = [descent(random, speed, f_opt) for _ in range(9)]
            cells["main", algorithm, 5, function_id] = runs
        cells["main", algorithm, 10, 1] = [descent(random, speed / 2, -3.0) for _ in range(5)]
    for function_id, f_opt in ((1, 79.48), (2, -209.88)):
        runs = [descent(random, 2, f_opt, longest=25) for _ in range(6)]
        cells["short", "standard", 5, function_id] = runs
    others = {"up": (True, True), "raw up": (True, False), "raw down": (False, False)}
    for study, (maximize, known) in others.items():
        for algorithm, speed in (("(μ,λ)-ES o'k", 0.3), ("=1+1", 0.7)):
            f_opt = 50.0 if maximize else -2.0
            runs = [descent(random, speed, f_opt, maximize, known, name=study) for _ in range(6)]
            cells[study, algorithm, 5, 100 + len(study)] = runs
    archive = write(tmp_path_factory.mktemp("world"), cells, dict.fromkeys(others, "custom"))

    def runs_of(row):
        return cells[row.study, row.algorithm, row.dimension, row.function_id]

    def gaps(row):
        """Turns the raw values on a row's function into the scale of the default targets."""
        runs = [run for cell, each in cells.items() if cell[0] == row.study for run in each]
        best = min(run.sign * run.curve[-1] for run in runs)
        start = np.median([run.sign * run.curve[0] - best for run in runs])
        unit = 10 ** np.ceil(np.log10(start)) / 100
        return [Run((run.sign * run.values - best) / unit) for run in runs_of(row)]

    def gauged(row, targets):
        return gaps(row) if targets is None and runs_of(row)[0].f_opt is None else runs_of(row)

    return SimpleNamespace(archive=archive, cells=cells, runs_of=runs_of, gauged=gauged)


@pytest.fixture
def archive_of(tmp_path):
    """Makes an archive of {cell: [the values of one run]}; keywords go to each `Run`."""

    def make(cells, suites=None, **problem):
        runs = {cell: [Run(values, **problem) for values in each] for cell, each in cells.items()}
        return write(tmp_path / "archive", runs, suites)

    return make

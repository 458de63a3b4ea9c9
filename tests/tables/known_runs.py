"""Made-up runs whose every evaluation is known, so that tests can use brute force."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from made_up import write_rows

from dredes_analysis import Archive, store

POPULATION = 4


@dataclass
class Run:
    values: np.ndarray  # Of each evaluation.
    f_opt: float | None = 0.0
    maximize: bool = False
    function_name: str | None = None
    stop_reason: str | None = None
    budget: int | None = None
    instance: int = 1
    cut_off: bool = False
    converged: bool | None = None

    def __post_init__(self):
        self.values = np.asarray(self.values, float)
        self.direction = -1 if self.maximize else 1
        lower_is_better = np.nan_to_num(self.direction * self.values, nan=np.inf, posinf=np.inf)
        self.f_best = self.direction * np.minimum.accumulate(lower_is_better)
        known = self.f_opt is not None
        self.precision = self.direction * (self.f_best - self.f_opt) if known else None
        self.curve = self.precision if known else self.f_best
        self.sign = 1 if known else self.direction
        self.generations = len(self.values) // POPULATION
        random = np.random.default_rng(len(self.values))
        self.sigma = random.lognormal(size=self.generations)
        self.sampled_dimension = random.integers(1, 5, self.generations)
        self.cpu_seconds = random.random()

    def hitting_time(self, target):
        hits = np.flatnonzero(self.curve <= target if self.sign == 1 else self.curve >= target)
        return hits[0] + 1 if len(hits) else np.inf

    def value_at(self, budget):
        return self.curve[:budget][-1]


def rows_at(position, run, indices):
    return {
        "position": np.full(len(indices), position),
        "evaluations": indices + 1,
        "f_best": run.f_best[indices],
        **({} if run.f_opt is None else {"precision": run.precision[indices]}),
    }


def summary(run):
    copied = ["f_opt", "maximize", "function_name", "stop_reason", "generations", "cpu_seconds"]
    return {
        name: getattr(run, name) for name in [*copied, "budget", "instance", "cut_off", "converged"]
    } | {
        "f_best": run.f_best[-1],
        "precision": None if run.f_opt is None else run.precision[-1],
        "evaluations": len(run.values),
    }


def write(path, cells, suites=None):
    """An archive of {(study, algorithm, dimension, function_id): [Run]}, in two batches a cell."""
    for cell, all_runs in cells.items():
        suite = (suites or {}).get(cell[0], "bbob")
        for first, runs in ((0, all_runs[:7]), (7, all_runs[7:])):
            summaries, details = [], defaultdict(list)
            for position, run in enumerate(runs):
                summaries.append(
                    summary(run) | {"fingerprint": str(first + position), "suite": suite}
                )
                before = np.append(run.direction * np.inf, run.f_best[:-1])
                improved = np.flatnonzero(run.f_best != before)
                details["progress"].append(pa.table(rows_at(position, run, improved)))
                generation = np.arange(1, run.generations + 1)
                series = {"sigma": run.sigma, "sampled_dimension": run.sampled_dimension}
                ends = rows_at(position, run, generation * POPULATION - 1)
                details["iterations"].append(pa.table(ends | series | {"generation": generation}))
            if runs:
                tables = {name: pa.concat_tables(parts) for name, parts in details.items()}
                write_rows(path, store.Cell(*cell), pa.Table.from_pylist(summaries), tables, suite)
    return Archive(path)


def descent(random, speed, f_opt, maximize=False, known=True, longest=40, name=None):
    """A noisy run that stops at a random time, with a few NaN values, and exact hits at the end."""
    length = POPULATION * random.integers(longest // 2, longest + 1)
    distance = 10 ** (2.5 - speed * np.arange(length) / 16 + random.normal(size=length))
    distance[distance < 1e-10] = 0
    distance[1:][random.random(length - 1) < 0.05] = np.nan
    values = f_opt + (-distance if maximize else distance)
    return Run(values, f_opt if known else None, maximize, name, budget=POPULATION * longest)

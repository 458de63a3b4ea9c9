"""Every output of a benchmarking paper, from an archive of 50 algorithms of COCO's shape.

    python benchmarks/contests.py [--algorithms 50] [--archive DIR] [--ragged]

The runs are made up: 24 functions, 6 dimensions and 15 instances, with budgets from 1e3 to 1e6
times the dimension. With --ragged, unsuccessful runs end at random times and for no stated reason.
An archive given by --archive is kept, and used again if it exists.
"""

import argparse
import tempfile
import time
from itertools import product
from pathlib import Path

import numpy as np
from measuring import measure, print_header

import dredes_analysis as da
from dredes_analysis import tables
from dredes_analysis.store import OWN_DATA, Cell, Labels, Run, Store

DIMENSIONS = [2, 3, 5, 10, 20, 40]
FUNCTIONS = range(1, 25)
INSTANCES = range(1, 16)

OUTPUTS = {
    "ECDF with restarts, by suite": lambda archive: da.ecdf(archive, restarts=True),
    "by group": lambda archive: da.ecdf(archive, restarts=True, by="group"),
    "by function": lambda archive: da.ecdf(archive, restarts=True, by="function"),
    "ert_table as LaTeX": lambda archive: tables.ert_latex(da.ert_table(archive)),
    "ert_scaling": tables.ert_scaling,
    "rank": da.rank,
    "compare": da.compare,
}


def made_up_run(random, labels, instance, budget, skill, ragged):
    """As in COCO's logs, a row for about every fifth of a decade of precision."""
    depth = np.clip(random.normal(skill, 3), 0.5, 10.2)
    precision = 10 ** (2 - np.sort(random.uniform(0, depth, int(5 * depth) + 1)))
    precision[-1] = 10 ** (2 - depth)
    length = int(budget * random.uniform(0.1, 1)) if ragged else budget
    times = np.geomspace(1, length * random.uniform(0.05, 0.9), len(precision)).astype(int)
    times += np.arange(len(times))
    summary = {
        "f_opt": 0.0,
        "evaluations": int(times[-1]) if depth > 10 else max(length, times[-1]),
    }
    progress = {"evaluations": times, "f_best": precision}
    return Run(labels, instance, f"{labels} {instance}", summary, {"progress": progress})


def write_archive(path, algorithms, ragged):
    store, random = Store(path), np.random.default_rng(0)
    hardness = random.uniform(0, 8, len(FUNCTIONS) + 1)
    for number in range(algorithms):
        name, per_dimension = f"algorithm {number}", 10 ** (3 + number % 4)
        store.register(name, {"suite": "bbob", "source": OWN_DATA})
        talent = random.uniform(8, 16)
        for function, dimension in product(FUNCTIONS, DIMENSIONS):
            labels = Labels(name, "bbob", function, None, dimension, False)
            setting = (
                per_dimension * dimension,
                talent - hardness[function] - dimension / 20,
                ragged,
            )
            runs = [made_up_run(random, labels, instance, *setting) for instance in INSTANCES]
            store.write(Cell(name, name, dimension, function), runs)


def time_outputs(path):
    archive, lines = da.Archive(path), []
    for name, output in OUTPUTS.items():
        started, cpu = time.perf_counter(), time.process_time()
        output(archive)
        seconds, cpu = time.perf_counter() - started, time.process_time() - cpu
        lines.append(f"| {name} | {seconds:.1f} | {cpu:.1f} |")
    path.with_name("times.md").write_text("\n".join(lines))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--algorithms", type=int, default=50)
    parser.add_argument("--archive", type=Path)
    parser.add_argument("--ragged", action="store_true")
    parser.add_argument("--child", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.child:
        return time_outputs(options.archive)
    with tempfile.TemporaryDirectory() as scratch:
        path = options.archive or Path(scratch, "archive")
        if not path.exists():
            write_archive(path, options.algorithms, options.ragged)
        # The first use checks every file and compiles, which is measured elsewhere.
        da.Archive(path).sql("SELECT count(*) FROM runs, (FROM progress LIMIT 1)")
        da.ert_table(small := da.Archive(path).select(function_id=1, dimension=2))
        da.ecdf(small, restarts=True)
        cost = measure(__file__, "--child", "--archive", path)
        print_header("Output", "s", "CPU s")
        print(path.with_name("times.md").read_text())
        print(f"\nAll, with start-up: {cost.seconds:.1f} s and {cost.all_processes_gb:.2f} GB")


if __name__ == "__main__":
    main()

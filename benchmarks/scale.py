"""Whole studies: their time and memory, at ten times the size, in odd shapes, and on Dask.

Usage: python benchmarks/scale.py PART…, where a part is studies, tenfold, shapes or workers.
`studies` and `tenfold` need up to 12 GB in the temporary folder, which they delete again.
"""

import os
import shutil
import sys
import tempfile
from contextlib import chdir
from pathlib import Path
from unittest.mock import patch

from measuring import dredes, print_header, run_study

TABLES = (
    *("improvement", "dimension_frequency", "cpu_time", "targets_hit", "expected_running_time"),
    *("ecdf", "aocc", "fixed_budget", "convergence", "series_over_time", "compare", "rank"),
)
COSTS = ("Time", "Largest process, GB", "All processes, GB")
ONE_RUN = "FROM iterations WHERE run_id = 'variants/tpa/d5/f13/i1/r77'"


def disk_gb(folder):
    return sum(path.stat().st_size for path in folder.rglob("*.parquet")) / 1e9


def studies(folder):
    def row(program, words, archive, remark=""):
        cost = program(*words.split(), "--archive", archive)
        name = "dredes" if program is dredes else "python -m runner"
        print(
            f"| `{name} {words}`{remark} | {cost} | {disk_gb(folder / archive):.2f} |", flush=True
        )

    print_header("Command", *COSTS, "Archive, GB")
    with chdir(folder):  # for the reports
        row(run_study, "--help", "none")
        with patch.dict(os.environ, NUMBA_CACHE_DIR="kernels"):
            row(run_study, "quick --report", "first", ", compiling")
            with patch.dict(os.environ, DREDES_CACHE="empty"):
                row(run_study, "quick --report", "second", ", compiled")
        row(run_study, "reduction --report", "reduction")
        row(run_study, "variants", "variants")
        for features in ("dynamics", "paper32", "tsfresh"):
            for length in (100, 500):
                row(dredes, f"features {features} --length {length}", "variants")
        shutil.rmtree("variants/features")
        row(dredes, "paper", "variants", ", extracting its features")
        row(dredes, "paper", "variants", ", repeated")


def tenfold(folder):
    costs = {}
    for runs in (100, 1000):
        where = ("--archive", folder / str(runs))
        commands = {
            "first query, which checks every file": ("sql", ONE_RUN),
            "opening and querying one run": ("sql", ONE_RUN),
            **{f"`{table}`": ("sql", table, "--format", "csv") for table in TABLES},
            "`dynamics`, L = 500": ("features", "dynamics", "--length", 500),
        }
        costs.setdefault("writing", []).append(run_study("variants", "--runs", runs, *where))
        for name, words in commands.items():
            costs.setdefault(name, []).append(dredes(*words, *where))
    print_header("Step", "14.4 million rows", "144 million rows", "Ratio", "All processes, GB")
    for name, (small, large) in costs.items():
        times = (
            f"{small.seconds:.1f} s | {large.seconds:.1f} s | {large.seconds / small.seconds:.1f}"
        )
        print(f"| {name} | {times} | {large.all_processes_gb:.2f} |")


def shapes(folder):
    print_header("Shape", *COSTS)
    for runs, generations in ((1, 1_000_000), (100_000, 10)):
        cell = ("--algorithms", "standard", "--functions", 8, "--archive", folder / str(runs))
        cost = run_study("variants", "--runs", runs, "--generations", generations, *cell)
        print(f"| {runs:,} × {generations:,} generations | {cost} |", flush=True)


def workers(folder):
    from distributed import LocalCluster

    study = ("variants", "--archive")
    times = {f"`--jobs {n}`": run_study(*study, folder / str(n), "--jobs", n) for n in (1, 2)}
    loopback = {"host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=2, threads_per_worker=1, **loopback) as cluster:
        address = cluster.scheduler_address
        times["Dask, 2 workers"] = run_study(*study, folder / "dask", "--scheduler", address)
    print_header("`variants` on", "Time", "Speed-up")
    for name, cost in times.items():
        print(
            f"| {name} | {cost.seconds:.1f} s | {times['`--jobs 1`'].seconds / cost.seconds:.2f}x |"
        )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (studies, tenfold, shapes, workers)}
    for name in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as scratch:
            os.environ["DREDES_CACHE"] = str(Path(scratch, "cache"))
            tiny = ("--algorithms", "boruta", "--functions", 1, "--runs", 1)
            run_study("quick", *tiny, "--archive", Path(scratch, "compiled"))
            parts[name](Path(scratch))
        print()

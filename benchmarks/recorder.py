"""What `Recorder` adds to pycma's time in 10-D, and how it grows with the number of functions.

Writing is included. The objective is one of ioh's, which costs next to nothing, and pycma's own
logging is off: both make the recorder's share as large as it can be. Each seed runs with and
without the recorder in turn, so that a change in the machine's load falls on both.
"""

import tempfile
import time

import cma
import ioh
from threadpoolctl import threadpool_limits

import dredes_analysis as da

DIMENSION = 10
GENERATIONS = 500
SEEDS = range(1, 21)


def optimise(problem, seed, run=None):
    es = cma.CMAEvolutionStrategy(DIMENSION * [0], 2, {"verbose": -9, "seed": seed})
    for _ in range(GENERATIONS):
        points = es.ask()
        values = [problem(x) for x in points]
        es.tell(points, values)
        if run:
            run.record(values, es)


def measure(archive, seeds):
    """Seconds without and with the recorder."""
    problem = ioh.get_problem(10, 1, DIMENSION)
    plain, start = 0.0, time.perf_counter()
    with da.Recorder(archive, algorithm="pycma") as recorder:
        for seed in seeds:
            before = time.perf_counter()
            optimise(problem, seed)
            plain += time.perf_counter() - before
            with recorder.run(problem, seed=seed) as run:
                optimise(problem, seed, run)
    return plain, time.perf_counter() - start - plain


def seconds_for_functions(archive, count):
    start = time.perf_counter()
    with da.Recorder(archive, algorithm="short") as recorder:
        for number in range(count):
            with recorder.run(f"function {number}", dimension=2, f_opt=0) as run:
                run.record([2.0, 1.0])
    return time.perf_counter() - start


def main():
    with tempfile.TemporaryDirectory() as scratch, threadpool_limits(1):
        measure(f"{scratch}/warm-up", SEEDS[:1])
        plain, recorded = measure(f"{scratch}/archive", SEEDS)
    microseconds = 1e6 / (len(SEEDS) * GENERATIONS)
    print("| Runs | pycma, µs a generation | With Recorder | Ratio | Added |")
    print("|---|---|---|---|---|")
    print(
        f"| {len(SEEDS)} | {plain * microseconds:.0f} | {recorded * microseconds:.0f} "
        f"| {recorded / plain:.3f} | {recorded / plain - 1:.1%} |"
    )
    print("\n| Functions, with one run each | Time, s | ms a function |\n|---|---|---|")
    for count in (100, 1000, 5000):
        with tempfile.TemporaryDirectory() as scratch:
            seconds = seconds_for_functions(scratch, count)
        print(f"| {count:,} | {seconds:.1f} | {1000 * seconds / count:.1f} |", flush=True)


if __name__ == "__main__":
    main()

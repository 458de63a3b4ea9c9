"""From 10,080 runs written by ioh's logger to ERT, ECDF and AOCC, against iohinspector.

Both sides compute ERT at 50 targets for each algorithm and function, an ECDF at 50 budgets for
each algorithm, and AOCC for each algorithm and function. dredes's time from the raw files
includes writing the archive. The libraries are imported, and both sides warmed up, beforehand.
"""

import tempfile
import time
import warnings
from pathlib import Path

import ioh
import iohinspector
import numpy as np
from iohinspector import metrics

import dredes_analysis as da

# Stand-ins for optimisers: samples that close in on the optimum by so many decades in a run.
DECADES = {"slow": 1, "steady": 2, "brisk": 4, "fast": 6}
FUNCTIONS = range(1, 25)
INSTANCES = range(1, 16)
REPETITIONS = 7
DIMENSION = 5
BUDGET = 500
TARGETS = np.logspace(2, -8, 50)
BUDGETS = np.unique(np.geomspace(1, BUDGET, 50).astype(int))


def write_runs(folder, functions):
    rng = np.random.default_rng(0)
    for algorithm, decades in DECADES.items():
        logger = ioh.logger.Analyzer(
            root=str(folder), folder_name=algorithm, algorithm_name=algorithm
        )
        spread = 2 * np.logspace(0, -decades, BUDGET)[:, None]
        for function in functions:
            for instance in INSTANCES:
                problem = ioh.get_problem(function, instance, DIMENSION)
                problem.attach_logger(logger)
                for _ in range(REPETITIONS):
                    points = problem.optimum.x + spread * rng.normal(size=(BUDGET, DIMENSION))
                    # Outside the box ioh logs values without BBOB's penalty. dredes drops those
                    # that beat the run's true best, and iohinspector counts them.
                    problem(points.clip(-5, 5))
                    problem.reset()
                problem.detach_logger()
        logger.close()


def with_iohinspector(folder):
    manager = iohinspector.DataManager()
    manager.add_folder(str(folder))
    groups = ["algorithm_name", "function_id"]
    data = manager.load(monotonic=True, include_columns=groups.copy())
    bounds = {"f_min": 1e-8, "f_max": 1e2}
    ert = metrics.aggregate_running_time(data, free_vars=groups, eval_max=BUDGET, **bounds)
    metrics.get_data_ecdf(data, eval_values=BUDGETS, turbo=True, **bounds)
    metrics.get_aocc(metrics.transform_fval(data, lb=1e-8, ub=1e2), BUDGET, free_vars=groups)
    return ert.rename(columns={"algorithm_name": "algorithm", "raw_y": "target", "ERT": "ert"})


def from_archive(path):
    archive = da.Archive(path)
    ert = da.expected_running_time(archive, targets=TARGETS)
    da.ecdf(archive, budgets=BUDGETS)
    da.aocc(archive, budget=BUDGET)
    return ert


def from_files(folder, path):
    da.import_runs(folder, path)
    return from_archive(path)


def timed(function, *arguments):
    start = time.perf_counter()
    result = function(*arguments)
    return time.perf_counter() - start, result


def check_agreement(ours, theirs):
    # iohinspector loses a run whose first value equals the best of the run before it, which
    # happens on f5's plateau at the optimum.
    order = ["algorithm", "function_id", "target"]
    ours, theirs = (table.query("function_id != 5").sort_values(order) for table in (ours, theirs))
    np.testing.assert_allclose(ours.ert, theirs.ert)


def main():
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as scratch:
        small, full = Path(scratch, "small"), Path(scratch, "full")
        write_runs(small, [1])
        write_runs(full, FUNCTIONS)
        with_iohinspector(small)
        from_files(small, Path(scratch, "warm-up"))

        peer, theirs = timed(with_iohinspector, full)
        raw, ours = timed(from_files, full, Path(scratch, "archive"))
        stored, _ = timed(from_archive, Path(scratch, "archive"))
        check_agreement(ours, theirs)
        runs, rows = (
            da.Archive(Path(scratch, "archive"))
            .sql("SELECT count(DISTINCT run_id), count(*) FROM progress")
            .iloc[0]
        )

    print(f"ERT, ECDF and AOCC of {runs:,} runs with {rows:,} improvements\n")
    print("| dredes starts from | iohinspector, s | dredes, s | Ratio |")
    print("|---|---|---|---|")
    for start, seconds in (("raw files", raw), ("the archive", stored)):
        print(f"| {start} | {peer:.2f} | {seconds:.2f} | {peer / seconds:.1f}x |")


if __name__ == "__main__":
    main()

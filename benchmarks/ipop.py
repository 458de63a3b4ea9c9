"""IPOP under COCO's protocol with 10⁴d evaluations, logging included, on one core.

dredes runs the study `bbob`. pycma runs with coco-experiment and its observer, and modcma with
ioh's logger. pycma is so slow that it gets the first instances only, so the ratios are of the time
for an evaluation. The default takes a few minutes;
`--dimensions 2 3 5 10 20 40` is the whole study.
"""

import argparse
import contextlib
import tempfile
import time
import warnings

import cma
import cocoex
import ioh
import numpy as np
from measuring import print_header
from modcma import c_maes
from threadpoolctl import threadpool_limits

import dredes_analysis as da
import runner

BUDGET_PER_DIM = 10_000
INSTANCES = 15


def with_pycma(functions, d, instances):
    indices = f"function_indices: {','.join(map(str, functions))} instance_indices: 1-{instances}"
    suite = cocoex.Suite("bbob", "instances: 1-15", f"dimensions: {d} {indices}")
    observer, rng = cocoex.Observer("bbob", "result_folder: pycma"), np.random.default_rng(0)
    evaluations = 0
    for problem in suite:
        problem.observe_with(observer)
        options = {"maxfevals": BUDGET_PER_DIM * d, "verbose": -9, "seed": 1}
        options["termination_callback"] = lambda _, problem=problem: problem.final_target_hit
        cma.fmin2(problem, lambda: rng.uniform(-4, 4, d), 2, options, restarts=9)
        evaluations += problem.evaluations
    return evaluations


def with_modcma(functions, d, instances):
    modules = c_maes.parameters.Modules()
    modules.active, modules.restart_strategy = True, c_maes.options.RestartStrategy.IPOP
    modules.center_placement = c_maes.options.CenterPlacement.UNIFORM
    logger, rng = ioh.logger.Analyzer(root=".", folder_name="modcma"), np.random.default_rng(0)
    evaluations = 0
    for function in functions:
        for instance in range(1, instances + 1):
            problem = ioh.get_problem(function, instance, d)
            problem.attach_logger(logger)
            limits = {"budget": BUDGET_PER_DIM * d, "target": problem.optimum.y + 1e-8}
            settings = c_maes.Settings(d, modules, sigma0=2.0, x0=rng.uniform(-4, 4, d), **limits)
            c_maes.ModularCMAES(settings).run(problem)
            evaluations += problem.state.evaluations
            problem.reset()
    logger.close()
    return evaluations


def with_dredes(functions, d, instances):
    chosen = {"functions": functions, "dimensions": d, "instances": range(1, instances + 1)}
    archive = runner.run(runner.load_study("bbob", **chosen))
    return archive.sql("SELECT sum(evaluations) AS n FROM runs").n.item()


def measure(clock, contender, *arguments):
    """Seconds, and microseconds an evaluation."""
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        started = clock()
        evaluations = contender(*arguments)
        seconds = clock() - started
    return seconds, seconds / evaluations * 1e6


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dimensions", type=int, nargs="+", default=[2, 5, 10])
    parser.add_argument("--functions", type=int, nargs="+", default=range(1, 25))
    parser.add_argument("--pycma-instances", type=int, default=1)
    parser.add_argument("--cpu", action="store_true", help="use CPU time, as on a busy machine")
    given = parser.parse_args()
    clock = time.process_time if given.cpu else time.perf_counter
    cocoex.log_level("warning")
    measure(clock, with_dredes, [1], 2, 1)  # compiles
    per_evaluation = [f"{name}, µs an evaluation" for name in ("pycma", "modcma", "dredes")]
    print_header("", *per_evaluation, "modcma, s", "dredes, s", "against pycma", "against modcma")
    for d in given.dimensions:
        _, pycma = measure(clock, with_pycma, given.functions, d, given.pycma_instances)
        modcma_seconds, modcma = measure(clock, with_modcma, given.functions, d, INSTANCES)
        seconds, ours = measure(clock, with_dredes, given.functions, d, INSTANCES)
        times = " | ".join(f"{t:.2f}" for t in (pycma, modcma, ours, modcma_seconds, seconds))
        print(f"| {d}-D | {times} | {pycma / ours:.1f}x | {modcma / ours:.2f}x |", flush=True)


if __name__ == "__main__":
    with threadpool_limits(1), da.workers(jobs=1), warnings.catch_warnings(action="ignore"):
        main()

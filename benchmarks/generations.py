"""Microseconds a generation on one core, over the 24 BBOB functions, against the peers.

dredes is timed from the study to finished Parquet files, under its default protocol. modcma and
fcmaes log nothing. The second table sets own NumPy rules against the built-in ones that they copy.
`--slow-peers` adds pycma and cmaes.
"""

import argparse
import tempfile
import time

import ioh
import numpy as np
from fcmaes.cmaescpp import ACMA_C
from measuring import print_header
from modcma import c_maes
from threadpoolctl import threadpool_limits

import dredes_analysis as da
import runner

FUNCTIONS = range(1, 25)
SIGMA = 2.0
GENERATIONS = 500
RUNS = {2: 100, 5: 100, 10: 30, 20: 30, 40: 30}  # as in the built-in studies


def population_size(d):
    return 4 + int(3 * np.log(d))


def start(d):
    return np.random.default_rng(d).uniform(-4, 4, d)


def with_ioh_alone(problem, d):
    points = np.random.default_rng(0).normal(size=(100 * population_size(d), d))
    for _ in range(GENERATIONS // 100):
        problem(points)
    return GENERATIONS


def with_modcma(problem, d):
    modules = c_maes.parameters.Modules()
    modules.restart_strategy = c_maes.options.RestartStrategy.RESTART
    strategy = c_maes.ModularCMAES(c_maes.Settings(d, modules, sigma0=SIGMA, x0=start(d)))
    for _ in range(GENERATIONS):
        strategy.step(problem)
    return GENERATIONS


def with_fcmaes(problem, d):
    stopped = True
    for _ in range(GENERATIONS):
        if stopped:
            strategy = ACMA_C(d, x0=start(d), input_sigma=SIGMA, popsize=population_size(d))
        stopped = strategy.tell(problem(strategy.ask()))
    return GENERATIONS


def with_cmaes(problem, d):
    import cmaes

    strategy = cmaes.CMA(start(d), SIGMA, seed=1)
    for _ in range(50):
        points = [strategy.ask() for _ in range(strategy.population_size)]
        strategy.tell(list(zip(points, problem(np.array(points)), strict=True)))
    return 50


def with_pycma(problem, d):
    import cma

    strategy = cma.CMAEvolutionStrategy(start(d), SIGMA, {"verbose": -9, "seed": 1})
    for _ in range(50):
        points = strategy.ask()
        strategy.tell(points, list(problem(np.array(points))))
    return 50


def time_peer(peer, d, clock):
    problems = [ioh.get_problem(function, 1, d) for function in FUNCTIONS]
    started = clock()
    generations = sum(peer(problem, d) for problem in problems)
    return (clock() - started) / generations * 1e6


def time_dredes(d, runs, clock, algorithm="standard", functions=FUNCTIONS):
    settings = {"dimensions": d, "runs": runs, "generations": GENERATIONS, "functions": functions}
    study = runner.Study(name="benchmark", algorithms=[algorithm], **settings)
    with tempfile.TemporaryDirectory() as folder, da.workers(jobs=1):
        started = clock()
        runner.run(study, folder)
        return (clock() - started) / (len(functions) * runs * GENERATIONS) * 1e6


def cumulative(runs):
    length = np.linalg.norm(runs.ps, axis=-1)
    return runs.sigma * np.exp(runs.c_sigma / runs.d_sigma * (length / runs.chi - 1))


def equal(runs):
    return np.ones(runs.population_size // 2)


def normal(runs):
    return runs.z


def compare_with_peers(dimensions, peers, clock):
    print_header("", "ioh alone", *peers, "dredes", "against the fastest")
    for d in dimensions:
        floor = time_peer(with_ioh_alone, d, clock)
        theirs = [min(time_peer(peer, d, clock) for _ in range(2)) for peer in peers.values()]
        ours = time_dredes(d, RUNS[d], clock)
        times = " | ".join(f"{t:.1f}" for t in (floor, *theirs, ours))
        print(f"| {d}-D | {times} | {min(theirs) / ours:.2f}x |", flush=True)


def compare_own_rules(dimensions, clock):
    print_header("Own rule, 100 runs a cell", "", "built in", "own", "ratio")
    rules = {"step_size": (cumulative, "standard"), "weights": (equal, "equal")}
    for d in dimensions:
        for kind, (rule, built_in) in (rules | {"sampler": (normal, "standard")}).items():
            own = runner.Algorithm(name="own", **{kind: rule})
            theirs, ours = (time_dredes(d, 100, clock, a, FUNCTIONS[::6]) for a in (built_in, own))
            print(
                f"| {kind} | {d}-D | {theirs:.1f} | {ours:.1f} | {ours / theirs:.2f} |", flush=True
            )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dimensions", type=int, nargs="+", default=list(RUNS), choices=RUNS)
    parser.add_argument("--slow-peers", action="store_true")
    parser.add_argument("--cpu", action="store_true", help="use CPU time, as on a busy machine")
    given = parser.parse_args()
    clock = time.process_time if given.cpu else time.perf_counter
    peers = {"fcmaes": with_fcmaes, "modcma C++": with_modcma}
    peers |= {"cmaes": with_cmaes, "pycma": with_pycma} if given.slow_peers else {}
    time_dredes(2, 1, clock, functions=[1])  # compiles
    compare_with_peers(given.dimensions, peers, clock)
    print()
    compare_own_rules([d for d in given.dimensions if d <= 10], clock)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()

"""Microseconds a generation on one core, over the 24 BBOB functions, against the peers.

dredes is timed from the study to finished Parquet files. The peers only log to a list.
"""

import tempfile
import time

import cma
import cmaes
import ioh
import numpy as np
from modcma import c_maes
from threadpoolctl import threadpool_limits

import dredes_analysis as da
import runner

FUNCTIONS = range(1, 25)
SIGMA = 0.5
GENERATIONS = 500
RUNS = {5: 100, 10: 30, 40: 30}  # as in the built-in studies


def state_row(sigma, f_best, v, ps, pc):
    return sigma, f_best, v.copy(), ps.copy(), pc.copy()


def with_ioh_alone(problem, d):
    points = np.random.default_rng(0).normal(size=(100 * (4 + int(3 * np.log(d))), d))
    for _ in range(5):
        problem(points)
    return 500


def with_modcma(problem, d):
    modules = c_maes.parameters.Modules()
    modules.restart_strategy = c_maes.options.RestartStrategy.RESTART
    settings = c_maes.Settings(d, modules, sigma0=SIGMA, x0=np.zeros(d))
    strategy, log = c_maes.ModularCMAES(settings), []
    for _ in range(GENERATIONS):
        strategy.step(problem)
        p = strategy.p
        adaptation = p.adaptation
        best = p.stats.global_best.y
        log.append(state_row(p.mutation.sigma, best, adaptation.d, adaptation.ps, adaptation.pc))
    return len(log)


def with_cmaes(problem, d):
    strategy, log = cmaes.CMA(np.zeros(d), SIGMA, seed=1), []
    for _ in range(100):
        points = [strategy.ask() for _ in range(strategy.population_size)]
        values = problem(np.array(points))
        strategy.tell(list(zip(points, values, strict=True)))
        v = strategy._eigen_decomposition()[1]
        log.append(state_row(strategy._sigma, values.min(), v, strategy._p_sigma, strategy._pc))
    return len(log)


def with_pycma(problem, d):
    strategy, log = cma.CMAEvolutionStrategy(np.zeros(d), SIGMA, {"verbose": -9, "seed": 1}), []
    for _ in range(100):
        points = strategy.ask()
        strategy.tell(points, list(problem(np.array(points))))
        ps = strategy.adapt_sigma.ps
        log.append(state_row(strategy.sigma, strategy.best.f, strategy.D, ps, strategy.pc))
    return len(log)


def time_peer(peer, d):
    problems = [ioh.get_problem(function, 1, d) for function in FUNCTIONS]
    started = time.perf_counter()
    generations = sum(peer(problem, d) for problem in problems)
    return (time.perf_counter() - started) / generations * 1e6


def time_dredes(d, runs):
    settings = {"dimensions": d, "runs": runs, "generations": GENERATIONS, "sigma": SIGMA}
    with tempfile.TemporaryDirectory() as folder, da.workers(jobs=1):
        started = time.perf_counter()
        runner.run(runner.Study(name="benchmark", **settings), folder)
        return (time.perf_counter() - started) / (len(FUNCTIONS) * runs * GENERATIONS) * 1e6


def main():
    time_dredes(2, 1)  # compiles
    print("| | ioh alone | modcma C++ | cmaes | pycma | dredes | against modcma |")
    print("|---|---|---|---|---|---|---|")
    for d, runs in RUNS.items():
        floor = time_peer(with_ioh_alone, d)
        modcma = min(time_peer(with_modcma, d) for _ in range(2))
        others = [time_peer(peer, d) for peer in (with_cmaes, with_pycma)]
        ours = time_dredes(d, runs)
        times = " | ".join(f"{t:.1f}" for t in (floor, modcma, *others, ours))
        print(f"| {d}-D | {times} | {modcma / ours:.1f}x |", flush=True)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()

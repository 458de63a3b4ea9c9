"""The expected running time of IPOP and BIPOP on multimodal BBOB functions, against pycma's.

Both start uniformly in [-4, 4] with σ = 2, use active CMA, and stop at the precision 1e-8.
The interval is a bootstrap's 95% interval for the ratio. `--runs 10` takes about seven minutes.
"""

import argparse
import tempfile
import warnings

import cma
import ioh
import numpy as np
from measuring import print_header
from threadpoolctl import threadpool_limits

import dredes_analysis as da
import runner

PROBLEMS = ((3, 2), (15, 5), (16, 5), (17, 5), (18, 5), (20, 2), (21, 5), (22, 5), (23, 2))
INSTANCES = range(1, 6)
BUDGET_PER_DIM = 20_000
TARGET = 1e-8


def with_pycma(function, d, instance, seed, restart):
    """The evaluations that one run used, and whether it hit the target."""
    problem, rng = ioh.get_problem(function, instance, d), np.random.default_rng(seed)
    target = problem.optimum.y + TARGET
    options = {"ftarget": target, "maxfevals": BUDGET_PER_DIM * d, "seed": seed, "verbose": -9}
    cma.fmin2(
        None,
        lambda: rng.uniform(-4, 4, d),
        2,
        options | {"eval_final_mean": False},
        restarts=9,
        bipop=restart == "bipop",
        parallel_objective=lambda points: list(problem(np.array(points))),
    )
    return problem.state.evaluations, problem.state.current_best.y <= target


def with_dredes(function, d, restart, runs):
    study = runner.Study(
        name="restarts",
        algorithms=f"active+{restart}",
        functions=function,
        dimensions=d,
        instances=INSTANCES,
        runs=runs,
        budget_per_dim=BUDGET_PER_DIM,
        target=TARGET,
        thin_after=10,
    )
    with tempfile.TemporaryDirectory() as folder, da.workers(jobs=1):
        query = "SELECT evaluations, stop_reason = 'target' FROM runs"
        return runner.run(study, folder).sql(query).to_numpy(float)


def ert(results):
    with np.errstate(divide="ignore"):
        return results[..., 0].sum(axis=-1) / results[..., 1].sum(axis=-1)


def main(runs, restarts):
    rng = np.random.default_rng(0)
    print_header("Restarts", "Function", "pycma", "dredes", "Ratio", "Interval")
    for restart in restarts:
        ratios = []
        for function, d in PROBLEMS:
            seeds = enumerate([*INSTANCES] * runs)
            theirs = np.array([with_pycma(function, d, i, 1000 * n + 1, restart) for n, i in seeds])
            ours = with_dredes(function, d, restart, 2 * runs)
            again = [ert(rng.choice(each, (2000, len(each)))) for each in (ours, theirs)]
            low, high = np.nanquantile(again[0] / again[1], [0.025, 0.975])
            ratios.append(ert(ours) / ert(theirs))
            figures = f"{ert(theirs):,.0f} | {ert(ours):,.0f} | {ratios[-1]:.2f}"
            label = f"{restart} | f{function}, {d}-D"
            print(f"| {label} | {figures} | {low:.2f} to {high:.2f} |", flush=True)
        print(f"| {restart} | geometric mean | | | {np.exp(np.mean(np.log(ratios))):.2f} | |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=2, help="of pycma on each of five instances")
    parser.add_argument("--restarts", nargs="+", default=["ipop", "bipop"])
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        main(**vars(parser.parse_args()))

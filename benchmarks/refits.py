"""Milliseconds a refit on populations from real runs: the compiled forest against stock libraries.

    python benchmarks/refits.py

"Stock" is the study setting forest = "scikit-learn": its random forest, permutation_importance,
BorutaPy and TreeExplainer, unchanged. Both sides get the same populations.
"""

import tempfile
import time
from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

import dredes_analysis as da
import runner
from runner.reducers import REDUCERS, fit_subspace, prepare

# Populations for each selector: few where the stock libraries take seconds.
POPULATIONS = {"rf": 20, "permutation": 5, "boruta": 3, "shap": 20}
COMPILED_REPEATS = 20


def real_populations(dimension):
    """What a reducer is given during standard CMA-ES runs on f15 to f24, in a shuffled order."""
    seen = []

    def keep_everything(population):
        seen.append(population)
        return np.arange(dimension)

    watched = runner.Algorithm(name="watched", reducer=keep_everything, history=1, trees=100)
    study = runner.Study(
        name="refits",
        algorithms=[watched],
        functions="15-24",
        dimensions=[dimension],
        runs=1,
        generations=100,
    )
    with tempfile.TemporaryDirectory() as folder, da.workers(jobs=1):
        runner.run(study, folder)
    return [seen[i] for i in np.random.default_rng(0).permutation(len(seen))]


def milliseconds(reducer, populations, forest):
    prepare(reducer, forest)
    start = time.process_time()
    for population in populations:
        fit_subspace(reducer, replace(population, forest=forest))
    return 1e3 * (time.process_time() - start) / len(populations)


def main():
    print("| Selector | Dimension | Stock, ms | dredes, ms | Ratio |\n|---|---|---|---|---|")
    for dimension in (10, 40):
        populations = real_populations(dimension)
        for name, count in POPULATIONS.items():
            stock = milliseconds(REDUCERS[name], populations[:count], "scikit-learn")
            ours = milliseconds(REDUCERS[name], populations[:count] * COMPILED_REPEATS, "compiled")
            print(f"| {name} | {dimension} | {stock:,.0f} | {ours:.2f} | {stock / ours:.0f}x |")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()

"""Boruta on the tsfresh features of real runs, against BorutaPy with scikit-learn's forest.

    python benchmarks/selection.py            speed, and agreement on a smaller problem
    python benchmarks/selection.py --group    also one whole group, for a minute or so
    python benchmarks/selection.py --pruning  also what dropping hopeless candidates changes

NUMBA_CPU_NAME and NUMBA_CPU_FEATURES choose another processor to compile for.

A whole group takes the stock libraries too long to time, so the full-size comparison is of a
tree in the first forest. Overlap is the size of two sets' intersection over that of their union.
"""

import itertools
import platform
import re
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from boruta import BorutaPy
from llvmlite import binding
from numba import config
from sklearn.ensemble import RandomForestClassifier
from threadpoolctl import threadpool_limits

import dredes_analysis as da
import runner
from dredes_analysis.forest import ForestClassifier
from runner.modules import VARIANTS

SEEDS = range(3)
SMALL_RUNS, SMALL_COLUMNS, SMALL_ITERATIONS = 20, 150, 40


def processor():
    """The machine's processor, and what Numba compiles for."""
    info = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    features = config.CPU_FEATURES
    if features is None:
        features = binding.get_host_cpu_features().flatten()
    vectors = [name for name in ("avx2", "avx512f", "neon") if f"+{name}" in features.split(",")]
    return (
        f"{named[1] if named else platform.processor()}, compiled for "
        f"{config.CPU_NAME or binding.get_host_cpu_name()} with {', '.join(vectors) or 'no AVX2'}"
    )


def real_features(functions, runs):
    study = runner.Study(
        name="selection",
        algorithms=list(VARIANTS),
        functions=functions,
        runs=runs,
        generations=100,
        sigma=0.5,
    )
    with tempfile.TemporaryDirectory() as folder:
        return da.extract_features(runner.run(study, folder), "tsfresh", length=100)


def as_arrays(features):
    """scikit-learn needs values that float32 can hold."""
    X = features.fillna(0).clip(-1e30, 1e30).to_numpy(np.float32)
    return X, features.index.get_level_values("algorithm").factorize()[0]


def timed(work, *arguments):
    start = time.process_time()
    result = work(*arguments)
    return result, time.process_time() - start


def mean_overlap(pairs):
    return np.mean([len(a & b) / len(a | b) for a, b in pairs])


def print_times(name, stock, ours):
    print(f"| {name} | {stock:.3g} | {ours:.3g} | {stock / ours:.1f}x |")


def compare_first_forest(features):
    X, y = as_arrays(features)
    X = np.hstack([X, np.random.default_rng(0).permuted(X, axis=0)])
    ForestClassifier(1).fit(X, y)
    stock, ours = (
        1e3 * timed(forest.fit, X, y)[1] / forest.n_estimators
        for forest in (RandomForestClassifier(100), ForestClassifier(1000))
    )
    print_times(f"A tree on {X.shape[0]:,} × {X.shape[1]:,}, ms", stock, ours)


def compare_small_problem(features):
    small = features[features.index.get_level_values("run") <= SMALL_RUNS]
    X, y = as_arrays(small.sample(SMALL_COLUMNS, axis=1, random_state=0))

    def stock_selection(seed):
        forest = RandomForestClassifier()
        boruta = BorutaPy(forest, "auto", max_iter=SMALL_ITERATIONS, random_state=seed)
        return set(np.flatnonzero(boruta.fit(X, y).support_))

    def our_selection(seed):
        selector = da.BorutaSelector(iterations=SMALL_ITERATIONS, random_state=seed)
        return set(selector.fit(X, y).get_support(indices=True))

    stock, stock_seconds = timed(list, map(stock_selection, SEEDS))
    ours, our_seconds = timed(list, map(our_selection, SEEDS))
    name = f"Boruta on {X.shape[0]} × {X.shape[1]}, {SMALL_ITERATIONS} iterations, s"
    print_times(name, stock_seconds / len(SEEDS), our_seconds / len(SEEDS))
    print(
        f"\nConfirmed: {list(map(len, stock))} by the stock version, {list(map(len, ours))} by "
        f"dredes. Overlap: {mean_overlap(itertools.product(ours, stock)):.2f} with the stock "
        f"version, {mean_overlap(itertools.combinations(stock, 2)):.2f} among its seeds."
    )


def compare_pruning():
    features = real_features("1,2,6,8,10,13,15,21", SMALL_RUNS).sample(500, axis=1, random_state=0)

    def unanimous(seed, prune):
        votes = da.select_features(features, prune=prune, seed=seed).confirmed.sum()
        return set(votes.index[votes == 8])

    pruned, full = ([unanimous(seed, prune) for seed in SEEDS] for prune in (True, False))
    print(
        f"\nConfirmed in all 8 groups: {list(map(len, pruned))} with pruning, "
        f"{list(map(len, full))} without. Overlap: "
        f"{mean_overlap(itertools.product(pruned, full)):.2f} between the two, "
        f"{mean_overlap(itertools.combinations(full, 2)):.2f} among the seeds without."
    )


def main():
    features = real_features([10], 100)
    print(f"Processor: {processor()}\n")
    print("| Work | Stock | dredes | Ratio |\n|---|---|---|---|")
    compare_first_forest(features)
    compare_small_problem(features)
    if "--group" in sys.argv:
        selection, seconds = timed(da.select_features, features)
        print(f"\nOne whole group: {seconds:.0f} s, {selection.groups['confirmed'][0]} confirmed.")
    if "--pruning" in sys.argv:
        compare_pruning()


if __name__ == "__main__":
    with threadpool_limits(1), da.workers(jobs=1):
        main()

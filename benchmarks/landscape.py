"""The speed of `search` and `landscape`, and the agreement of `landscape` with pflacco.

    python benchmarks/landscape.py [--runs 10000] [--pflacco PYTHON]

pflacco needs NumPy 1.24, so PYTHON is the interpreter of an environment that has only pflacco.
"""

import argparse
import json
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from measuring import dredes, print_header
from portfolios import PORTFOLIOS
from threadpoolctl import threadpool_limits

import runner
from dredes_analysis.features.black_box.landscape import landscape_features
from dredes_analysis.features.black_box.search import search_features

EVALUATIONS = 600
RUNS_FOR_PFLACCO = 12
PFLACCO = """
import json, sys, time, warnings
import numpy as np
from pflacco import classical_ela_features as ela
from threadpoolctl import threadpool_limits

warnings.simplefilter("ignore")
threadpool_limits(1)
samples, rows, start = np.load(sys.argv[1]), [], time.process_time()
for X, f in zip(samples["X"], samples["f"]):
    rows.append({
        **ela.calculate_ela_distribution(X, f),
        **ela.calculate_ela_meta(X, f),
        **ela.calculate_dispersion(X, f),
        **ela.calculate_nbc(X, f, dist_tie_breaker="first"),
        **ela.calculate_information_content(X, f, ic_nn_start=0),
    })
print(json.dumps([time.process_time() - start, rows], default=float))
"""
# Standardising the sample gives these, which depend on units in pflacco.
SCALED = [
    "ela_meta.lin_simple.coef.min",
    "ela_meta.lin_simple.coef.max",
    "ic.eps_s",
    "ic.eps_ratio",
]


def make_runs(folder, count):
    optimisers = PORTFOLIOS["development"]
    names = ["DE rand/1", "PSO ring", "cross-entropy", "self-adaptive ES"]
    study = runner.Study(
        name="points",
        algorithms=[runner.Algorithm(name=name, optimizer=optimisers[name]) for name in names],
        functions="5-24",
        runs=max(1, count // 80),
        budget_per_dim=EVALUATIONS // 5,
        points=True,
    )
    return runner.run(study, folder)


def cpu_seconds(function, samples):
    function(*samples[0])  # loads the compiled loops
    start = time.process_time()
    for sample in samples:
        function(*sample)
    return (time.process_time() - start) / len(samples)


def whole_archive(archive):
    runs = archive.sql("SELECT count(*) FROM runs").iloc[0, 0]
    print(f"{runs:,} runs of {EVALUATIONS} evaluations in 5-D, on every core\n")
    print_header("Command", "Time", "Largest process, GB", "All processes, GB")
    for name in ("values", "search", "landscape"):
        cost = dredes("features", name, "--evaluations", EVALUATIONS, "--archive", archive.path)
        print(f"| `dredes features {name}` | {cost} |", flush=True)


def growth():
    lengths, rng = (600, 2_400, 9_600, 38_400), np.random.default_rng(0)
    print("\nCPU milliseconds for one run, by its evaluations\n")
    print_header("Set", *(f"{n:,}" for n in lengths))
    for name, function in (("search", search_features), ("landscape", landscape_features)):
        points = (rng.uniform(-5, 5, (3, n, 5)) for n in lengths)
        times = (cpu_seconds(function, [(X, np.cos(X).sum(axis=1)) for X in Xs]) for Xs in points)
        print(f"| `{name}` | {' | '.join(f'{1e3 * t:.1f}' for t in times)} |", flush=True)


def against_pflacco(archive, python, folder):
    rows = archive.select(run=1).sql("SELECT f, x FROM points ORDER BY run_id, evaluations")
    X, f = np.stack(rows["x"]).reshape(-1, EVALUATIONS, 5), rows["f"].to_numpy()
    chosen = np.linspace(1, len(X) - 1, RUNS_FOR_PFLACCO).astype(int)
    X, f = X[chosen], f.reshape(-1, EVALUATIONS)[chosen]
    ours = pd.DataFrame(map(landscape_features, X, f, strict=True))
    seconds = cpu_seconds(landscape_features, list(zip(X, f, strict=True)))

    X = X - X.mean(axis=1, keepdims=True)
    X, f = X / X.std(axis=(1, 2), keepdims=True), f / f.std(axis=1, keepdims=True)
    np.savez(path := Path(folder, "samples.npz"), X=X, f=f)
    total, rows = json.loads(subprocess.check_output([python, "-c", PFLACCO, path]))
    theirs = pd.DataFrame(rows).rename(columns={name: f"{name}_scaled" for name in SCALED})
    shared = ours.columns.intersection(theirs.columns)
    errors = (ours[shared] - theirs[shared]).abs() / theirs[shared].abs().clip(lower=1)
    print(f"\n{len(X)} runs; {len(shared)} features have the same definition\n")
    print_header("pflacco", "dredes", "Ratio")
    peer = total / len(X)
    print(f"| {1e3 * peer:.0f} ms | {1e3 * seconds:.1f} ms | {peer / seconds:.0f}x |\n")
    print(f"{(errors <= 1e-6).sum(axis=None)} of {errors.count().sum()} values agree to 1e-6")
    for (run, name), error in errors.stack()[lambda error: error > 1e-6].items():
        repeats = EVALUATIONS - len(np.unique(X[run], axis=0))
        print(f"{name} differs by {error:.1g} in a run that repeats {repeats} points")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=2_000)
    parser.add_argument("--pflacco")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        archive = make_runs(Path(folder, "archive"), arguments.runs)
        with threadpool_limits(1), np.errstate(all="ignore"):
            growth()
            if arguments.pflacco:
                against_pflacco(archive, arguments.pflacco, folder)
        print()
        whole_archive(archive)


if __name__ == "__main__":
    main()

"""Scores on held-out functions and instances, each beside its baseline, and checks for leaks.

    python benchmarks/decisions.py [selection] [performance] [variables] [--full] [--archive FOLDER]

`--full` gives the figures of docs/methods/decisions.md and docs/paper.md, in about seven minutes of
CPU time. Without it the studies are much smaller, and the scores lower and noisier. A named archive
is kept, so that a second call runs nothing again.

The methods were developed on seed 1, instances 1 to 10, and other portfolios and objectives.
"""

import argparse
import tempfile
import warnings

import ioh
import numpy as np
import pandas as pd
from measuring import print_header
from portfolios import PORTFOLIOS as OPTIMISERS

import dredes_analysis as da
import runner
from dredes_analysis.forest import ExtraTreesRegressor

SEED = 7
BUDGET, PROBE = 5_000, 400
THEN = {"first": "standard", "switch_at": PROBE}
PORTFOLIOS = {
    "restarting": [
        "standard",
        {"name": "greedy", "modules": "elitist+mirrored", "population_size": 4},
        {"name": "ipop", "modules": "active+ipop"},
        {"name": "wide", "modules": "active+tpa", "population_size": 24},
        {"name": "widest", "modules": "active", "population_size": 60},
    ],
    "continuing": [
        "standard",
        {"name": "then greedy", "modules": "elitist+mirrored", "population_size": 4, **THEN},
        {"name": "then ipop", "modules": "active+ipop", **THEN},
        {"name": "then wide", "modules": "active+tpa", "population_size": 24, **THEN},
        {"name": "then DE", "optimizer": OPTIMISERS["relatives"]["DE to-best/1"], **THEN},
    ],
}
FEATURES = {"dynamics": ["dynamics"], "all four": ["dynamics", "values", "search", "landscape"]}


def run(folder, name, **settings):
    return runner.run(runner.Study(name=name, seed=SEED, **settings), folder).select(study=name)


def print_row(*cells):
    texts = (f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in cells)
    print(f"| {' | '.join(texts)} |", flush=True)


def selection(folder, full):
    size = {"instances": "11-20", "runs": 5} if full else {"instances": "11-14", "runs": 1}
    # The same runs as those of `standard` below, as far as the probe goes, with their points.
    probes = run(folder, "probes", generations=PROBE // 8, points=True, **size)
    frames = {
        name: da.extract_features(probes, sets, PROBE // 8, evaluations=PROBE if sets[1:] else None)
        for name, sets in FEATURES.items()
    }
    print_header("Portfolio", "Features", "Held out", "Gap closed", "95% interval", "Baseline")
    for name, algorithms in PORTFOLIOS.items():
        limits = {"budget_per_dim": BUDGET // 5, "target": 1e-8, "thin_after": 10}
        archive = run(folder, name, algorithms=algorithms, **limits, **size)
        for sets, cv in [
            ("dynamics", "instance"),
            ("all four", "instance"),
            ("all four", "function"),
        ]:
            result = da.select_algorithm(frames[sets], archive, BUDGET, cv)
            interval = "{:.0%} to {:.0%}".format(*result.interval)
            shares = f"{result.gap_closed:.0%}", interval, f"{result.baseline:.0%}"
            print_row(name, sets, result.held_out, *shares)


def performance(folder, full):
    paper = runner.load_study("variants")
    size = {"instances": "11-15", "runs": 4} if full else {"instances": "11-12", "runs": 1}
    protocol = {name: getattr(paper, name) for name in ("generations", "mean", "sigma", "restart")}
    archive = run(folder, "variants", algorithms=paper.algorithms, **protocol, **size)
    features, hits = da.extract_features(archive, length=100), da.targets_hit(archive)
    random = np.random.default_rng(SEED)

    def shuffled(values):
        return pd.Series(random.permutation(values), features.index)

    algorithms, functions = features.index.get_level_values("algorithm"), range(1, 25)
    groupings = [dict(zip(functions, random.permutation(24) % 4, strict=True)) for _ in range(10)]
    results = {
        "R², targets hit": [da.regress(features, hits)],
        "R², by extra trees": [da.regress(features, hits, estimator=ExtraTreesRegressor())],
        "R², k-fold": [da.regress(features, hits, "kfold", folds=10)],
        "R², shuffled targets": [da.regress(features, shuffled(hits["targets_hit"]))],
        "Variant": [da.classify(features, cv="function", folds=8)],
        "Variant, shuffled labels": [da.classify(features, shuffled(algorithms), folds=8)],
        "Function": [da.classify(features, "function_id")],
        "Function, k-fold": [da.classify(features, "function_id", "kfold")],
        "Ten random groupings of the functions": [da.classify(features, g) for g in groupings],
    }
    print_header("Task", "Held out", "Score", "Baseline")
    for task, each in results.items():
        score = np.mean([getattr(result, "r2", None) or result.accuracy for result in each])
        print_row(task, each[0].held_out, score, np.mean([result.baseline for result in each]))


def variables(folder, full):
    """Each BBOB function of four variables, among four more that it ignores."""
    used = [1, 2, 5, 7]

    def problem(function):
        small = ioh.get_problem(function, 11, len(used))
        return runner.Problem(
            name=f"hidden {function}", objective=lambda x: small(x[used]), lower=-5, upper=5
        )

    problems = [problem(function) for function in range(1, 25, 1 if full else 4)]
    optimisers = {
        "CMA-ES": {"modules": "active"},
        "PSO": {"optimizer": OPTIMISERS["relatives"]["PSO star"]},
        "random search": {"optimizer": OPTIMISERS["strangers"]["random search"]},
    }
    print_header("Points from", "Functions", "All four ranked first", "Marked", "Inert marked")
    for name, settings in optimisers.items():
        size = {"dimensions": [8], "runs": 3, "budget_per_dim": 100, "points": True}
        with tempfile.TemporaryDirectory() as scratch:
            algorithms = [{"name": name, **settings}]
            archive = run(scratch, "hidden", problems=problems, algorithms=algorithms, **size)
            table = da.variable_importance(archive).importance
        is_used = table["variable"].isin(used)
        right = is_used.groupby(table["function_id"]).agg(lambda ranked: ranked[:4].all())
        missed = ", ".join(problems[place - 1].name[7:] for place in right.index[~right])
        marked = (f"{table['matters'][rows].mean():.0%}" for rows in (is_used, ~is_used))
        print_row(name, len(right), f"{right.sum()}{missed and f' (not {missed})'}", *marked)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (selection, performance, variables)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=", ".join(parts))
    parser.add_argument("--full", action="store_true")
    parser.add_argument("--archive")
    parser.add_argument("--jobs", type=int)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", da.RunsLeftOut)
    with tempfile.TemporaryDirectory() as temporary, da.workers(jobs=arguments.jobs):
        for part in arguments.parts or parts:
            parts[part](arguments.archive or temporary, arguments.full)
            print()

"""How well the features recognise variants, optimisers and functions that were held out.

    python benchmarks/recognition.py [variants] [libraries] [portfolios] [--archive FOLDER]

The scores are deterministic. All three parts take about ten minutes of CPU time; with --archive,
the runs and their features are kept for the next time.
"""

import argparse
import tempfile

import cma
import ioh
import numpy as np
import pandas as pd
from measuring import print_header
from portfolios import PORTFOLIOS

import dredes_analysis as da
import runner
from dredes_analysis.forest import ExtraTreesClassifier

VARIANTS = [algorithm.label for algorithm in runner.load_study("variants").algorithms]
LIKE_STANDARD = ["standard", "orthogonal", "halton", "sobol", "mirrored", "pairwise"]
# No run of this study was used in development, and `behaviour` has none of these settings.
UNSEEN = {
    "λ = 7": {"population_size": 7, "sigma": 1.5, "rate_factors": {"c_mu": 0.85, "c_sigma": 1.1}},
    "λ = 10": {"population_size": 10, "sigma": 2.5, "rate_factors": {"c_mu": 1.26}},
    "λ = 14": {"population_size": 14, "sigma": 0.8, "rate_factors": {"c_mu": 1.2, "c_1": 0.85}},
    "λ = 18": {"population_size": 18, "sigma": 1.5, "rate_factors": {"c_c": 1.15, "c_1": 1.15}},
}
FOLDS = 6
EVALUATIONS = 600


def described(archive, study):
    """The study's `dynamics`, and the variant of each row."""
    runs = runner.run(study, archive).select(study=study.name)
    features = da.extract_features(runs, "dynamics", length=100)
    modules = runs.sql("FROM algorithms").set_index("algorithm")["modules"]
    return features, modules[features.index.get_level_values("algorithm")].to_numpy()


def training_studies():
    default = runner.load_study("variants", name="default", generations=100, runs=40, seed=11)
    return {"`behaviour`": runner.load_study("behaviour"), "default settings": default}


def predict_unseen_functions(training, labels, *tests):
    """Each function's rows are predicted by a forest that saw no run on that function."""
    predicted = [np.empty(len(test), object) for test in tests]
    for fold in range(FOLDS):
        seen = training.index.get_level_values("function_id") % FOLDS != fold
        forest = ExtraTreesClassifier(random_state=0).fit(training[seen], labels[seen])
        for result, test in zip(predicted, tests, strict=True):
            rows = test.index.get_level_values("function_id") % FOLDS == fold
            result[rows] = forest.predict(test.loc[rows, training.columns])
    return predicted


def without_starts(archive, study):
    """The features of the same runs, as if a script had logged their series but not their rates."""
    name, source = f"{study}, rates unknown", da.Archive(archive).select(study=study)
    if name not in da.Archive(archive).studies():
        columns = "f_generation, f_mean, f_best, sigma, v_norm, v_mean, ps_norm, ps_mean, pc_norm"
        rows = source.sql(
            f"SELECT algorithm, dimension, function_id, instance, run, generation, evaluations, "
            f"{columns}, pc_mean FROM iterations ORDER BY ALL"
        )
        with tempfile.TemporaryDirectory() as folder:
            rows.to_parquet(f"{folder}/runs.parquet")
            da.import_runs(f"{folder}/runs.parquet", archive, study=name, maximize=False)
    return da.extract_features(da.Archive(archive).select(study=name), "dynamics", length=100)


def variants(archive):
    algorithms = [{"name": n, **s, "grid": {"modules": VARIANTS}} for n, s in UNSEEN.items()]
    settings = {"functions": "1-24", "instances": "34-38", "runs": 1, "generations": 100}
    study = runner.Study(name="unseen settings", algorithms=algorithms, seed=14, **settings)
    test, actual = described(archive, study)
    unknown = without_starts(archive, study.name)
    setting = test.index.get_level_values("algorithm").str.rpartition(" ").get_level_values(0)
    print(f"\nVariant accuracy on {len(test):,} runs; chance is {1 / len(VARIANTS):.3f}\n")
    print_header("Trained on", "All", *UNSEEN, "Rates estimated", "Without contrasts")
    for name, training_study in training_studies().items():
        training, labels = described(archive, training_study)
        told, estimated = predict_unseen_functions(training, labels, test, unknown)
        plain = training.loc[:, ~training.columns.str.startswith("contrast__")]
        (bare,) = predict_unseen_functions(plain, labels, test)
        right = pd.Series(told == actual)
        scores = [right.mean(), *right.groupby(setting).mean()[list(UNSEEN)]]
        scores += [(estimated == actual).mean(), (bare == actual).mean()]
        print(f"| {name} | {' | '.join(f'{score:.3f}' for score in scores)} |", flush=True)
        if training_study.name == "behaviour":
            by_variant = right.groupby(actual).mean().sort_values()
    print("\nTrained on `behaviour`:", ", ".join(f"{v} {x:.2f}" for v, x in by_variant.items()))


def record_pycma(archive, active):
    with da.Recorder(archive, study="pycma", algorithm=f"CMA_active={active}") as recorder:
        for function_id, instance in np.ndindex(24, 4):
            problem = ioh.get_problem(function_id + 1, instance + 41, 5)
            seed = 1 + 4 * function_id + instance
            options = {"seed": seed, "CMA_active": active, "verbose": -9}
            es = cma.CMAEvolutionStrategy(5 * [0], 1, options)
            with recorder.run(problem, seed=seed) as run:
                for _ in range(100):
                    points = es.ask()
                    es.tell(points, values := [problem(x) for x in points])
                    run.record(values, es)


def libraries(archive):
    trainings = {name: described(archive, study) for name, study in training_studies().items()}
    if "pycma" not in da.Archive(archive).studies():
        for active in (False, True):
            record_pycma(archive, active)
    test = da.extract_features(da.Archive(archive).select(study="pycma"), "dynamics", length=100)
    print("\nWhat pycma's runs are called, on functions held out\n")
    print_header("Trained on", "pycma", "Runs", "`standard`", "or another sampler", "`active`")
    for name, (training, labels) in trainings.items():
        called = pd.Series(predict_unseen_functions(training, labels, test)[0], test.index)
        for algorithm, names in called.groupby("algorithm"):
            shares = (
                names.isin(group).mean() for group in (["standard"], LIKE_STANDARD, ["active"])
            )
            cells = " | ".join(f"{share:.0%}" for share in shares)
            print(f"| {name} | `{algorithm}` | {len(names)} | {cells} |")


def portfolio_runs(archive, name):
    algorithms = [runner.Algorithm(name=n, optimizer=f) for n, f in PORTFOLIOS[name].items()]
    study = runner.Study(
        name=name,
        algorithms=algorithms,
        functions="1-24",
        instances="51-60",
        runs=1,
        budget_per_dim=EVALUATIONS // 5,
        points=True,
        seed=13,
    )
    return runner.run(study, archive).select(study=name)


def portfolios(archive):
    sets = ["values", "search", "landscape"]
    print(f"\nAccuracy from the first {EVALUATIONS} evaluations\n")
    print_header("Portfolio", "Target", "Baseline", *(f"`{name}`" for name in sets), "All three")
    for name in ("relatives", "strangers"):
        runs = portfolio_runs(archive, name)
        frames = [da.extract_features(runs, s, evaluations=EVALUATIONS) for s in (*sets, sets)]
        rng = np.random.default_rng(0)
        shuffled = rng.permutation(frames[-1].index.get_level_values("algorithm"))
        groups = {number: place % 4 for place, number in enumerate(rng.permutation(24) + 1)}
        for title, target, cv, tried in (
            ("Optimiser, functions held out", "algorithm", "function", frames),
            ("Function, instances held out", "function_id", "instance", frames),
            ("Shuffled optimisers", pd.Series(shuffled, frames[-1].index), "function", frames[3:]),
            ("Random groups of functions", groups, "function", frames[3:]),
        ):
            results = [da.classify(frame, target, cv, folds=FOLDS) for frame in tried]
            scores = [""] * (4 - len(tried)) + [f"{result.accuracy:.3f}" for result in results]
            print(
                f"| {name} | {title} | {results[0].baseline:.3f} | {' | '.join(scores)} |",
                flush=True,
            )


def main():
    parts = {part.__name__: part for part in (variants, libraries, portfolios)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--archive")
    parser.add_argument("--jobs", type=int)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, da.workers(arguments.jobs):
        for name in arguments.parts:
            parts[name](arguments.archive or folder)


if __name__ == "__main__":
    main()

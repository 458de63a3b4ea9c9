"""The compiled forests against scikit-learn's on one core: time a tree, and agreement.

    python benchmarks/extra_trees.py

The timed tables have the shape of a training fold of the `variants` study. A gap is the mean
absolute difference between two forests with different seeds.
"""

import itertools
import time

import numpy as np
from sklearn import ensemble
from sklearn.base import is_classifier
from threadpoolctl import threadpool_limits

from dredes_analysis import forest

STOCK = {
    forest.ExtraTreesClassifier: ensemble.ExtraTreesClassifier,
    forest.ExtraTreesRegressor: ensemble.ExtraTreesRegressor,
    forest.ForestClassifier: ensemble.RandomForestClassifier,
    forest.ForestRegressor: ensemble.RandomForestRegressor,
}
ROWS, CLASSES, FACTORS = 28_000, 12, 10
SEEDS = range(4)


def problem(estimator, rows, columns):
    """Noisy mixtures of a few factors, as time-series features are."""
    rng = np.random.default_rng(0)
    labels = rng.integers(CLASSES, size=rows)
    factors = rng.normal(size=(CLASSES, FACTORS))[labels] + rng.normal(size=(rows, FACTORS))
    X = factors @ rng.normal(size=(FACTORS, columns)) / 3 + rng.normal(size=(rows, columns))
    values = factors[:, 0] * factors[:, 1] + factors[:, 2]
    return X.astype(np.float32), labels if is_classifier(estimator()) else values


def milliseconds_a_tree(estimator, trees, X, y):
    estimator(1).fit(X[:100], y[:100])
    start = time.process_time()
    estimator(trees, random_state=0).fit(X, y)
    return 1e3 * (time.process_time() - start) / trees


def print_times():
    print("| Estimator | Columns | scikit-learn, ms a tree | dredes | Ratio |")
    print("|---|---|---|---|---|")
    for estimator, stock_trees in (
        (forest.ExtraTreesClassifier, 20),
        (forest.ExtraTreesRegressor, 3),
    ):
        for columns in (32, 100, 300):
            X, y = problem(estimator, ROWS, columns)
            stock = milliseconds_a_tree(STOCK[estimator], stock_trees, X, y)
            ours = milliseconds_a_tree(estimator, 50, X, y)
            name = estimator.__name__
            print(f"| {name} | {columns} | {stock:.0f} | {ours:.1f} | {stock / ours:.1f}x |")


def gaps(ours, stock):
    across = [np.abs(a - b).mean() for a, b in itertools.product(ours, stock)]
    within = [np.abs(a - b).mean() for a, b in itertools.combinations(stock, 2)]
    return f"{np.mean(across):.3g} / {np.mean(within):.3g}"


def print_agreement():
    print(
        "| Estimator | Test score: dredes / scikit-learn | Prediction gap: to scikit-learn / "
        "among its seeds | Importance gap, likewise |\n|---|---|---|---|"
    )
    for estimator, stock_estimator in STOCK.items():
        X, y = problem(estimator, 4_000, 32)
        train, test = (X[:1000], y[:1000]), (X[1000:], y[1000:])
        sides = [
            [kind(random_state=seed).fit(*train) for seed in SEEDS]
            for kind in (estimator, stock_estimator)
        ]
        method = "predict_proba" if is_classifier(estimator()) else "predict"
        ours, stock = (np.mean([fitted.score(*test) for fitted in side]) for side in sides)
        predictions = ([getattr(fitted, method)(test[0]) for fitted in side] for side in sides)
        importances = ([fitted.feature_importances_ for fitted in side] for side in sides)
        print(
            f"| {estimator.__name__} | {ours:.3f} / {stock:.3f} | {gaps(*predictions)} "
            f"| {gaps(*importances)} |"
        )


if __name__ == "__main__":
    with threadpool_limits(1):
        print_times()
        print()
        print_agreement()

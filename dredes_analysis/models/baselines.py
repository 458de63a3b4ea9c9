"""The best prediction that sees no features, only the labels that the folds let through."""

from collections.abc import Collection, Iterator
from itertools import combinations

import numpy as np
import pandas as pd

from dredes_analysis.models.folds import Split, noun

KNOWN = ("function_id", "instance", "algorithm")
CHANCE = "chance"


def best_lookup(
    runs: pd.Index, labels: np.ndarray, splits: list[Split], classes: bool, answer: str | None
) -> tuple[str, np.ndarray]:
    """What the best lookup goes by, and its predictions for the test runs, fold after fold.

    A lookup predicts the commonest label, or the mean, of the training runs with the same function,
    instance or algorithm, or with the same combination of them. `answer` is the identity column
    that is being predicted, if one is.
    """
    values, names = pd.factorize(labels, sort=True) if classes else (labels, None)
    actual = values[np.concatenate([test for _, _, test in splits])]
    # Taken from the test runs: holding out a function moves the others' mean away from its own.
    constant = np.bincount(actual).argmax() if classes else actual.mean()
    predictions = {CHANCE: np.full(len(actual), constant)}
    for name, cells in _groupings(runs, [answer]):
        if any(np.isin(cells[test], cells[train]).any() for _, train, test in splits):
            predict = _commonest if classes else _mean
            predictions[name] = np.concatenate([predict(cells, values, each) for each in splits])

    def error(name: str) -> float:
        return np.mean(
            predictions[name] != actual if classes else (predictions[name] - actual) ** 2
        )

    best = min(predictions, key=error)
    return best, predictions[best] if names is None else names[predictions[best]]


def _groupings(runs: pd.Index, hidden: Collection[str | None]) -> Iterator[tuple[str, np.ndarray]]:
    """Each combination of known columns, the simplest first, with each run's cell in it."""
    known = (name for name in KNOWN if name in runs.names and name not in hidden)
    codes = {name: pd.factorize(runs.get_level_values(name))[0] for name in known}
    varied = [name for name in codes if codes[name].any()]
    for size in range(1, len(varied) + 1):
        for columns in combinations(varied, size):
            chosen = [codes[name] for name in columns]
            cells = np.ravel_multi_index(chosen, [each.max() + 1 for each in chosen])
            yield " and ".join(map(noun, columns)), pd.factorize(cells)[0]


def _mean(cells: np.ndarray, values: np.ndarray, split: Split) -> np.ndarray:
    _, train, test = split
    counts = np.bincount(cells[train], minlength=cells.max() + 1)[cells[test]]
    sums = np.bincount(cells[train], values[train], cells.max() + 1)[cells[test]]
    return np.where(counts > 0, sums / counts.clip(1), values[train].mean())


def _commonest(cells: np.ndarray, codes: np.ndarray, split: Split) -> np.ndarray:
    _, train, test = split
    labels = codes.max() + 1
    pairs, counts = np.unique(cells[train] * labels + codes[train], return_counts=True)
    by_count = pairs[np.lexsort([counts, pairs // labels])]
    winners = by_count[np.diff(by_count // labels, append=-1) != 0]
    commonest = np.full(cells.max() + 1, np.bincount(codes[train]).argmax())
    commonest[winners // labels] = winners % labels
    return commonest[cells[test]]

"""Whether a run is like the training runs of the label that a classifier gave it."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from dredes_analysis.features.checks import identity

NONE_OF_THESE = "none of these"
# Each of the two tests turns away this share of a label's own runs.
UNUSUAL = 0.025
# Where a label is always certain, a little doubt should not count against a run.
ALWAYS_SURE_ENOUGH = 0.7
FOLDS = 6
# A feature that hardly varies within a label is allowed this share of its variance over all labels.
LEAST_VARIANCE = 0.01


class Familiarity(NamedTuple):
    """For each label, what its runs are like. A classifier names some label for any run, and can be
    sure of it far from all its training runs, so neither test would do alone."""

    centres: pd.DataFrame
    weights: pd.DataFrame  # of each feature's squared deviation from the centre
    farthest: pd.Series
    least_probability: pd.Series

    def accepts(
        self, inputs: pd.DataFrame, labels: np.ndarray, probability: np.ndarray
    ) -> np.ndarray:
        centres, weights = (x.reindex(labels).to_numpy() for x in (self.centres, self.weights))
        distances = ((inputs.to_numpy() - centres) ** 2 * weights).sum(axis=1)
        doubtful = probability < self.least_probability.reindex(labels).to_numpy()
        return (distances <= self.farthest.reindex(labels).to_numpy()) & ~doubtful


def learn_familiarity(
    inputs: pd.DataFrame, labels: np.ndarray, tested: pd.DataFrame
) -> Familiarity:
    """`tested` holds the predictions of cross-validation, with their `probability`."""
    values = inputs.to_numpy()
    rows_of = pd.Series(labels).groupby(labels).indices
    centres = np.array([values[rows].mean(axis=0) for rows in rows_of.values()])
    variance = np.where(np.ptp(values, axis=0) > 0, values.var(axis=0), np.inf)
    # Features count by how well they tell the labels apart. The others describe the function.
    relevance = centres.var(axis=0) / variance

    def weights(own: np.ndarray) -> np.ndarray:
        return relevance / (own.var(axis=0) + LEAST_VARIANCE * variance)

    def farthest(rows: np.ndarray) -> float:
        """Measured on held-out functions, so that a new function alone is nothing strange."""
        folds = np.arange(len(rows)) % FOLDS
        if "function_id" in inputs.index.names:
            functions = pd.factorize(identity(inputs, "function_id")[rows])[0]
            folds = functions % FOLDS if functions.any() else folds
        if not folds.any():
            return np.inf
        pairs = ((values[rows[folds != k]], values[rows[folds == k]]) for k in np.unique(folds))
        distances = [(test - train.mean(axis=0)) ** 2 @ weights(train) for train, test in pairs]
        return float(np.quantile(np.concatenate(distances), 1 - UNUSUAL, method="higher"))

    right = tested[tested["actual"] == tested["predicted"]].groupby("actual")["probability"]
    return Familiarity(
        centres=pd.DataFrame(centres, list(rows_of)),
        weights=pd.DataFrame([weights(values[rows]) for rows in rows_of.values()], list(rows_of)),
        farthest=pd.Series(map(farthest, rows_of.values()), list(rows_of)),
        least_probability=right.quantile(UNUSUAL, "lower").clip(upper=ALWAYS_SURE_ENOUGH),
    )

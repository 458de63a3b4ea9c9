"""SHAP values for any fitted model, by sampling orders in which features take their values."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import is_classifier

from dredes_analysis.common.errors import DredesError
from dredes_analysis.common.parallel import run_tasks
from dredes_analysis.features.checks import check_features
from dredes_analysis.models.fitted import FittedModel
from dredes_analysis.models.results import CrossValidation, Explanation

# The default effort: predictions in all, and feature values handed to the model in all.
PREDICTIONS = 400_000
VALUES = 2_000_000_000
MOST_RUNS = 200
VALUES_PER_CALL = 4_000_000


def explain(
    model: CrossValidation | FittedModel | Any,
    features: pd.DataFrame | None = None,
    *,
    max_runs: int | None = None,
    background: int = 16,
    seed: int = 0,
) -> Explanation:
    """Say how much each feature moves a model's output, for a sample of runs.

    Args:
        model: A result of `classify` or `regress`, a `FittedModel`, or any fitted scikit-learn
            estimator. A classifier's output is its probability of each label.
        features: The runs to sample from. A result's default is the runs that it learned from.
        max_runs: How many runs to explain. The default is at most 200, and fewer the more
            features there are, which bounds the time.
        background: How many sampled runs each explained run is compared with. More give less
            noise, in proportionally more time.
        seed: Seeds the samples.

    >>> explain(classify(features)).importance.head(10)
    """
    if background < 1 or (max_runs is not None and max_runs < 1):
        raise DredesError(f"max_runs ({max_runs}) and background ({background}) must be positive")
    estimator, inputs, target = _estimator_and_inputs(model, features)
    count = inputs.shape[1]
    per_run = 2 * background * (count + 1)
    affordable = min(MOST_RUNS, PREDICTIONS // per_run, VALUES // (per_run * count))
    random = np.random.default_rng(seed)
    runs = _sample(inputs, max_runs or max(1, affordable), random)
    references = _sample(inputs, background, random).to_numpy()

    output = partial(_output, estimator, inputs.columns)
    tasks = list(zip(runs.to_numpy(), random.spawn(len(runs)), strict=True))
    explain_run = partial(_shapley_values, output, references)
    values = np.stack(list(run_tasks(explain_run, tasks, "Explaining runs", threads=True)))
    outputs = estimator.classes_ if is_classifier(estimator) else [target]
    return Explanation(runs, values, pd.Series(output(references).mean(axis=0), index=outputs))


def _estimator_and_inputs(
    model: Any, features: pd.DataFrame | None
) -> tuple[Any, pd.DataFrame, str]:
    if isinstance(model, CrossValidation):
        training, model = model.training, model.fit()
        if features is None and training is not None:
            return model.estimator, model.inputs(training.features), model.target
    if not hasattr(model, "predict"):
        raise DredesError(f"expected a result of classify or regress or a model, not {model!r}")
    if features is None:
        raise DredesError("this model keeps no runs; pass the features to explain it on")
    check_features(features)
    if isinstance(model, FittedModel):
        return model.estimator, model.inputs(model.features_of(features)), model.target
    return model, features.astype(float), "prediction"


def _sample(frame: pd.DataFrame, count: int, random: np.random.Generator) -> pd.DataFrame:
    return frame.iloc[np.sort(random.permutation(len(frame))[:count])]


def _output(estimator: Any, columns: pd.Index, rows: np.ndarray) -> np.ndarray:
    """The model's output for each row, shaped (rows, outputs)."""
    named = hasattr(estimator, "feature_names_in_")
    inputs = pd.DataFrame(rows, columns=columns, copy=False) if named else rows
    if not is_classifier(estimator):
        return np.asarray(estimator.predict(inputs), dtype=float)[:, None]
    if hasattr(estimator, "predict_proba"):
        return estimator.predict_proba(inputs)
    return (estimator.predict(inputs)[:, None] == estimator.classes_).astype(float)


def _shapley_values(
    output: Any, references: np.ndarray, task: tuple[np.ndarray, np.random.Generator]
) -> np.ndarray:
    """Walk from each reference to the run a feature at a time, crediting each with its change.

    Every order is also walked backwards, which is exact for interactions between two features.
    """
    run, random = task
    count = len(run)
    forwards = random.permuted(np.tile(np.arange(count), (len(references), 1)), axis=1)
    turns = np.concatenate([forwards, count - 1 - forwards])
    starts = np.concatenate([references, references])
    walks_per_call = max(1, VALUES_PER_CALL // (count * (count + 1)))
    credits = []
    for first in range(0, len(turns), walks_per_call):
        turn, start = turns[first : first + walks_per_call], starts[first : first + walks_per_call]
        taken = turn[:, None, :] < np.arange(count + 1)[:, None]
        points = np.where(taken, run, start[:, None, :])
        outputs = output(points.reshape(-1, count)).reshape(len(turn), count + 1, -1)
        credits.append(np.take_along_axis(np.diff(outputs, axis=1), turn[:, :, None], axis=1))
    return np.concatenate(credits).mean(axis=0)

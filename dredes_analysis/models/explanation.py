"""SHAP values for any fitted model, by sampling orders in which features take their values."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import is_classifier

from dredes_analysis.common.checks import whole_number
from dredes_analysis.common.errors import DredesError
from dredes_analysis.common.parallel import run_tasks
from dredes_analysis.features.checks import check_features, identity
from dredes_analysis.models.fitted import FittedModel, FittedModels, Model
from dredes_analysis.models.results import CrossValidation, Explanation

# The default effort: predictions in all, and feature values handed to the model in all.
PREDICTIONS = 400_000
VALUES = 2_000_000_000
MOST_RUNS = 200
VALUES_PER_CALL = 4_000_000

Random = np.random.Generator


class _Subject(NamedTuple):
    """One estimator, and the runs that it may be explained on."""

    estimator: Any
    inputs: pd.DataFrame
    target: str


def explain(
    model: CrossValidation | FittedModel | Any,
    features: pd.DataFrame | None = None,
    *,
    per: str | None = None,
    max_runs: int | None = None,
    background: int = 16,
    seed: int = 0,
) -> Explanation:
    """Say how much each feature moves a model's output, for a sample of runs.

    Args:
        model: A result of `classify` or `regress`, a `FittedModel`, or any fitted scikit-learn
            estimator. A classifier's output is its probability of each label.
        features: The runs to sample from. A result's default is the runs that it learned from.
        per: An identity column, such as "function_id", to give the importances for each of its
            values, from equally many runs. A result with a model for each value has it already.
        max_runs: How many runs to explain. The default is at most 200, and fewer the more
            features there are, which bounds the time.
        background: How many sampled runs each explained run is compared with. More give less
            noise, in proportionally more time.
        seed: Seeds the samples.

    >>> da.explain(da.classify(features, folds=2), max_runs=8, per="algorithm").importance
    """
    background = whole_number(background, "background", 1)
    model, features = _model_and_runs(model, features, per)
    own_per = model.per if isinstance(model, FittedModels) else None
    if per and own_per and per != own_per:
        raise DredesError(f"there is a model for each {own_per}, so per= cannot be {per!r}")
    per = per or own_per

    groups = _subjects(model, features)
    count = max(subject.inputs.shape[1] for subjects in groups.values() for subject in subjects)
    per_run = 2 * background * (count + 1) * max(map(len, groups.values()))
    affordable = max(1, min(MOST_RUNS, PREDICTIONS // per_run, VALUES // (per_run * count)))
    runs = affordable if max_runs is None else whole_number(max_runs, "max_runs", 1)
    random = np.random.default_rng(seed)
    explained = {
        value: _explain(subjects, per, max(1, runs // len(groups)), background, random)
        for value, subjects in groups.items()
    }
    if own_per is None:
        return explained[None]
    # Separate models may have selected other features, or met other labels.
    inputs = pd.concat(each.features for each in explained.values())
    baseline = pd.DataFrame({value: each.baseline for value, each in explained.items()}).T
    values = [
        _spread(each.values, each.features.columns, each.baseline.index, inputs, baseline.columns)
        for each in explained.values()
    ]
    return Explanation(inputs, np.concatenate(values), baseline.rename_axis(per).fillna(0.0), per)


def _model_and_runs(
    model: Any, features: pd.DataFrame | None, per: str | None
) -> tuple[Any, pd.DataFrame]:
    if isinstance(model, CrossValidation):
        trainings, model = model.trainings, model.fit()
        if features is None and trainings is not None:
            first = next(iter(trainings.values())).target  # all outputs share their runs
            return model, pd.concat(t.features for t in trainings.values() if t.target == first)
    if not hasattr(model, "predict"):
        raise DredesError(f"expected a result of classify or regress or a model, not {model!r}")
    if features is None:
        raise DredesError("this model keeps no runs; pass the features to explain it on")
    check_features(features, separated=(per, getattr(model, "per", None)))
    return model, model.features_of(features) if isinstance(model, Model) else features


def _subjects(model: Any, features: pd.DataFrame) -> dict[Any, list[_Subject]]:
    """For each value that has its own models, or else for None, a subject for each output."""
    if isinstance(model, FittedModel):
        return {None: [_Subject(model.estimator, model.inputs(features), model.target)]}
    if not isinstance(model, FittedModels):
        return {None: [_Subject(model, features.astype(float), "prediction")]}
    groups: dict[Any, list[_Subject]] = {}
    for each, rows in model.with_their_runs(features):
        value = identity(features, model.per)[rows[0]] if model.per else None
        subject = _Subject(each.estimator, each.inputs(features.iloc[rows]), each.target)
        groups.setdefault(value, []).append(subject)
    return groups


def _explain(
    subjects: list[_Subject], per: str | None, runs: int, background: int, random: Random
) -> Explanation:
    """Explain the same sample of runs by each subject."""
    inputs = pd.concat([subject.inputs for subject in subjects], axis=1)
    inputs = inputs.loc[:, ~inputs.columns.duplicated()]
    strata = [inputs] if per is None else [x for _, x in inputs.groupby(identity(inputs, per))]
    sample = pd.concat(_sample(each, max(1, runs // len(strata)), random) for each in strata)
    references = _sample(inputs, background, random).to_numpy()

    output = partial(_outputs, subjects, inputs.columns)
    tasks = list(zip(sample.to_numpy(), random.spawn(len(sample)), strict=True))
    explain_run = partial(_shapley_values, output, references)
    values = np.stack(list(run_tasks(explain_run, tasks, "Explaining runs", threads=True)))
    means = output(references).mean(axis=0)
    names = [name for subject in subjects for name in _output_names(subject, len(subjects) > 1)]
    if len(names) != len(means):  # the user's own estimator has several outputs
        names = [f"prediction {number}" for number in range(len(means))]
    return Explanation(sample, values, pd.Series(means, index=names), per)


def _spread(
    values: np.ndarray, features: pd.Index, outputs: pd.Index, inputs: pd.DataFrame, wide: pd.Index
) -> np.ndarray:
    """One model's values among all the models' features and outputs, with zeros for the rest."""
    spread = np.zeros((len(values), inputs.shape[1], len(wide)))
    spread[:, inputs.columns.get_indexer(features)[:, None], wide.get_indexer(outputs)] = values
    return spread


def _output_names(subject: _Subject, among_others: bool) -> list[Any]:
    if not is_classifier(subject.estimator):
        return [subject.target]
    labels = subject.estimator.classes_
    return [f"{subject.target}: {label}" if among_others else label for label in labels]


def _sample(frame: pd.DataFrame, count: int, random: Random) -> pd.DataFrame:
    return frame.iloc[np.sort(random.permutation(len(frame))[:count])]


def _outputs(subjects: list[_Subject], columns: pd.Index, rows: np.ndarray) -> np.ndarray:
    if len(subjects) == 1:
        return _output(subjects[0].estimator, columns, rows)
    return np.hstack(
        [
            _output(estimator, inputs.columns, rows[:, columns.get_indexer(inputs.columns)])
            for estimator, inputs, _ in subjects
        ]
    )


def _output(estimator: Any, columns: pd.Index, rows: np.ndarray) -> np.ndarray:
    """The model's output for each row, shaped (rows, outputs)."""
    named = hasattr(estimator, "feature_names_in_")
    inputs = pd.DataFrame(rows, columns=columns, copy=False) if named else rows
    if not is_classifier(estimator):
        return np.asarray(estimator.predict(inputs), dtype=float).reshape(len(rows), -1)
    if hasattr(estimator, "predict_proba"):
        return estimator.predict_proba(inputs)
    return (estimator.predict(inputs)[:, None] == estimator.classes_).astype(float)


def _shapley_values(
    output: Any, references: np.ndarray, task: tuple[np.ndarray, Random]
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

"""Cross-validation: each run's prediction by a model that did not learn from it, and the scores."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import is_classifier, is_regressor

from dredes_analysis.common.checks import whole_number
from dredes_analysis.common.errors import DredesError
from dredes_analysis.common.parallel import run_tasks
from dredes_analysis.features.checks import identity
from dredes_analysis.models import folds as folding
from dredes_analysis.models.baselines import CHANCE, best_lookup
from dredes_analysis.models.folds import Split
from dredes_analysis.models.training import Learner, Training

# From one model's predictions, and a number for each of their rows, to the scores of each number.
Metrics = Callable[[pd.DataFrame, np.ndarray], pd.DataFrame]


@dataclass(frozen=True)
class Protocol:
    """The arguments of `classify` and `regress` that say which runs a model is tested on."""

    cv: Any
    per: str | None
    folds: int
    groups: str | None

    def __post_init__(self) -> None:
        folding.check_protocol(self.cv)
        object.__setattr__(self, "folds", whole_number(self.folds, "folds", 2))
        if self.groups is not None and not hasattr(self.cv, "get_n_splits"):
            raise DredesError("groups= is for a scikit-learn splitter; name the column in cv=")


class _Model(NamedTuple):
    """One of the separate models: there is one for each output and each value of `per`."""

    key: dict[str, Any]
    rows: np.ndarray
    training: Training
    cv: str
    splits: list[Split]


def check_learner(learner: Learner, kind: str) -> None:
    estimator, selector = learner.estimator, learner.selector
    is_kind = is_classifier if kind == "classifier" else is_regressor
    if isinstance(estimator, type) or not hasattr(estimator, "fit") or not is_kind(estimator):
        raise DredesError(f"estimator must be a scikit-learn {kind} object, not {estimator!r}")
    if selector is not None and not hasattr(selector, "get_support"):
        raise DredesError(
            f"selector must be a scikit-learn selector such as BorutaSelector(), not {selector!r}"
        )


def cross_validate(
    features: pd.DataFrame,
    outputs: Mapping[str, np.ndarray],
    learner: Learner,
    protocol: Protocol,
    metrics: Metrics,
    notes: tuple[str, ...],
) -> dict[str, Any]:
    """The fields of a `CrossValidation`."""
    models = list(_models(features, outputs, learner, protocol))
    target = ", ".join(outputs)
    description = f"Predicting {target}" + (f" per {protocol.per}" if protocol.per else "")
    tasks = [(model.training, split) for model in models for split in model.splits]
    results = iter(list(run_tasks(_predict, tasks, description, threads=True)))

    scores, folds, predictions, places, trainings = [], [], [], [], {}
    for model in models:
        predicted, probability = map(
            np.concatenate, zip(*islice(results, len(model.splits)), strict=True)
        )
        table, tested, source = _predictions(model, predicted)
        training = model.training
        if is_classifier(learner.estimator):
            table["probability"] = probability
            training = replace(training, tested=table)
        trainings[tuple(model.key.values())] = training
        by_fold = metrics(table, table["fold"].to_numpy())
        # A mean over folds would fail where a fold has a single label or no variance.
        pooled = metrics(table, np.zeros(len(table), int)).to_dict("records")[0]
        spread = {f"{name}_sd": by_fold[name].std() for name in by_fold.columns[1:3]}
        held_out = folding.held_out(model.training.features, model.splits)
        scores.append(model.key | pooled | spread | {"baseline_from": source, "held_out": held_out})
        folds.append(with_key(by_fold.rename_axis("fold").reset_index(), model.key))
        predictions.append(with_key(table, {k: v for k, v in model.key.items() if k == "output"}))
        places.append(model.rows[tested])
        notes += _caveats(model, table, scores[-1])
    selected = selection_notes(features)
    return {
        "target": target,
        "cv": ", ".join(dict.fromkeys(model.cv for model in models)),
        "per": protocol.per,
        "keys": tuple(models[0].key),
        "scores": pd.DataFrame(scores),
        "folds": pd.concat(folds, ignore_index=True),
        "predictions": pd.concat(predictions).iloc[np.concatenate(places).argsort(kind="stable")],
        "notes": tuple(dict.fromkeys(notes + selected)),
        "selected_on_all_data": bool(selected),
        "trainings": trainings,
    }


def selection_notes(features: pd.DataFrame) -> tuple[str, ...]:
    if features.attrs.get("selected_on_all_data"):
        return ("The features were selected on all the data, so the scores may be optimistic.",)
    return ()


def with_key(table: pd.DataFrame, key: Mapping[str, Any]) -> pd.DataFrame:
    """The table, led by columns that say which model it belongs to."""
    return table.assign(**key)[[*key, *table.columns]] if key else table


def _models(
    features: pd.DataFrame, outputs: Mapping[str, np.ndarray], learner: Learner, protocol: Protocol
) -> Iterator[_Model]:
    per, classes = protocol.per, is_classifier(learner.estimator)
    rows_of = {None: np.arange(len(features))}
    if per is not None:
        values = identity(features, per)
        rows_of = pd.Series(values).groupby(values).indices
    runs_of = {value: features.iloc[rows] if per else features for value, rows in rows_of.items()}
    groups = protocol.groups or ("function_id" if "function_id" in features.index.names else None)
    for name, labels in outputs.items():
        wanted = folding.FOR_PERFORMANCE
        if classes:
            wanted = folding.protocols_for_labels(features, labels, name)
        for value, rows in rows_of.items():
            where = f" with {per} {value}" if per else ""
            # One algorithm that always succeeds must not stop the regressions of the others.
            if (classes or per is None) and len(pd.unique(labels[rows])) < 2:
                raise DredesError(
                    f"every run{where} has {name} {labels[rows[0]]}, so there is nothing to "
                    "predict; select runs that differ in it"
                )
            runs, cv = runs_of[value], protocol.cv
            if cv is None:
                cv = folding.first_possible(wanted, runs, protocol.folds)
            splits = folding.split(
                runs, labels[rows], cv, protocol.folds, learner.seed, where, groups
            )
            key = ({per: value} if per else {}) | ({"output": name} if len(outputs) > 1 else {})
            training = Training(runs, labels[rows], name, learner)
            yield _Model(
                key, rows, training, cv if isinstance(cv, str) else type(cv).__name__, splits
            )


def _predict(task: tuple[Training, Split]) -> tuple[np.ndarray, np.ndarray]:
    training, (_, train, test) = task
    model = training.fit(train)
    return model.answers(model.inputs(training.features.iloc[test]))


def _predictions(model: _Model, predicted: np.ndarray) -> tuple[pd.DataFrame, np.ndarray, str]:
    """The model's table of predictions, the rows that it tested, and what its baseline goes by."""
    runs, labels = model.training.features, model.training.labels
    classes = is_classifier(model.training.learner.estimator)
    answer = folding.column_equal_to(runs, labels, model.training.target) if classes else None
    source, baseline = best_lookup(runs.index, labels, model.splits, classes, answer)
    tested = np.concatenate([test for _, _, test in model.splits])
    columns = {
        "fold": np.concatenate([np.full(len(test), fold) for fold, _, test in model.splits]),
        "actual": labels[tested],
        "predicted": predicted.astype(labels.dtype),
        "baseline": baseline,
    }
    return pd.DataFrame(columns, index=runs.index[tested]), tested, source


def _caveats(model: _Model, table: pd.DataFrame, score: dict[str, Any]) -> tuple[str, ...]:
    name, labels, notes = model.training.target, model.training.labels, []
    if score["baseline_from"] != CHANCE and table["baseline"].equals(table["actual"]):
        notes.append(
            f"The {name} of a test run follows from its {score['baseline_from']}, which the folds "
            "let through, so no model can beat the baseline."
        )
    if is_classifier(model.training.learner.estimator):
        codes, names = pd.factorize(labels)
        unlearned = [np.setdiff1d(codes[test], codes[train]) for _, train, test in model.splits]
        if len(lost := names[np.unique(np.concatenate(unlearned))]):
            notes.append(
                f"With {score['held_out']} held out, a model was tested on labels that it never "
                f"saw, which count as errors: {', '.join(map(str, lost[:10]))}."
            )
    return tuple(notes)

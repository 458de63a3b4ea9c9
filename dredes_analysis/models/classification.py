"""Telling algorithms, functions or groups of functions apart by their runs' features."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from dredes_analysis.common.errors import DredesError, did_you_mean
from dredes_analysis.features.checks import check_features, identity
from dredes_analysis.models.fitted import Training
from dredes_analysis.models.results import Classification
from dredes_analysis.models.runs import runs_of
from dredes_analysis.models.scaling import refuse_scaling_per_function, scaled
from dredes_analysis.models.validation import (
    check_settings,
    cross_validate,
    selection_notes,
    summarise,
)

BBOB_GROUPS = {
    function_id: name
    for name, functions in {
        "separable": range(1, 6),
        "moderate": range(6, 10),
        "ill-conditioned": range(10, 15),
        "multimodal": range(15, 20),
        "weakly structured": range(20, 25),
    }.items()
    for function_id in functions
}
TARGETS = ("algorithm", "function_id", "bbob_group", "instance", "dimension", "study")


def classify(
    features: pd.DataFrame,
    target: str | Mapping[int, Any] = "algorithm",
    cv: str = "kfold",
    *,
    per: str | None = None,
    folds: int = 24,
    algorithms: str | Sequence[str] | None = None,
    estimator: Any = None,
    selector: Any = None,
    scale: str | None = None,
    seed: int = 0,
) -> Classification:
    """Cross-validate a classifier, with every learned step fitted inside the training folds.

    Args:
        features: What `extract_features` returns, for one study and dimension.
        target: An identity column, "bbob_group", or a mapping from function_id to a group.
        cv: "kfold" for shuffled, stratified folds, or "logo" to hold out a function at a time.
        per: An identity column, such as "function_id", for a separate model for each value.
        folds: The number of folds for "kfold"; fewer are used if a label has fewer runs.
        algorithms: Whose runs to use. The default is all, except that functions and their groups
            are classified from `standard` runs where there are any.
        estimator: A scikit-learn classifier or pipeline in place of extra trees.
        selector: A feature selector, such as `BorutaSelector()`, to fit in each training fold.
        scale: "function" for the paper's protocol, which scales features within each function
            before splitting. It is allowed for the target "algorithm" only.
        seed: Seeds the folds, and any step that has no seed of its own.

    >>> result = classify(features, target="algorithm", cv="logo")
    >>> result.accuracy, result.chance
    """
    name, groups = _read_target(target)
    about_functions = name == "function_id" or groups is not None
    if estimator is None:
        from dredes_analysis.forest import ExtraTreesClassifier

        estimator = ExtraTreesClassifier()
    check_settings(cv, folds, estimator, selector, "classifier")
    check_features(features, separated=(name, per))
    if name == "function_id" and cv == "logo":
        raise DredesError("a function that is held out cannot be predicted; use cv='kfold'")
    features, notes = runs_of(features, algorithms, about_functions and per != "algorithm")
    if scale is not None:
        if scale != "function":
            raise DredesError(
                f"scale must be None or 'function', not {scale!r}; "
                "for other scaling, pass a pipeline as the estimator"
            )
        if name != "algorithm":
            raise refuse_scaling_per_function(f"the target {name}")
        features = scaled(features, scale)
        notes += ("The features were scaled within each function, test runs included.",)

    labels = identity(features, name) if groups is None else _group_labels(features, groups)
    training = Training(features, labels, name, estimator, selector, seed, scale is not None)
    predictions = cross_validate(training, cv, per, folds)
    scores, fold_scores = summarise(predictions, per, _metrics, spread=["accuracy", "f1"])
    return Classification(
        target=name,
        cv=cv,
        per=per,
        scores=scores,
        folds=fold_scores,
        predictions=predictions,
        notes=notes + selection_notes(features),
        selected_on_all_data=bool(selection_notes(features)),
        training=training,
        labels=_f1_per_label_and_fold(predictions),
        confusion=_confusion(predictions),
    )


def _read_target(target: str | Mapping[int, Any]) -> tuple[str, Mapping[int, Any] | None]:
    """The target's name and, if it is a group of functions, each function's group."""
    if isinstance(target, Mapping):
        return "function_group", target
    if not isinstance(target, str):
        raise DredesError(
            f"target must be a name or a dict of function groups, not {type(target).__name__}"
        )
    if target not in TARGETS:
        raise DredesError(f"unknown target {target!r}{did_you_mean(target, TARGETS)}")
    return target, BBOB_GROUPS if target == "bbob_group" else None


def _group_labels(features: pd.DataFrame, groups: Mapping[int, Any]) -> np.ndarray:
    functions = identity(features, "function_id").tolist()
    if missing := sorted(set(functions) - set(groups)):
        raise DredesError(
            f"function_id {', '.join(map(str, missing))} belongs to no group; "
            "pass as target a dict that maps every function_id to its group"
        )
    return np.array([str(groups[function_id]) for function_id in functions], dtype=object)


def _counts(predictions: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """The labels that occur or are predicted, and the confusion matrix over them."""
    both = np.concatenate([predictions["actual"].to_numpy(), predictions["predicted"].to_numpy()])
    codes, labels = pd.factorize(both, sort=True)
    counts = np.zeros((len(labels), len(labels)), dtype=int)
    np.add.at(counts, tuple(codes.reshape(2, -1)), 1)
    return labels, counts


def _f1(counts: np.ndarray) -> np.ndarray:
    return 2 * counts.diagonal() / (counts.sum(axis=0) + counts.sum(axis=1))


def _metrics(predictions: pd.DataFrame) -> dict[str, float]:
    _, counts = _counts(predictions)
    runs = counts.sum(axis=1)
    return {
        "accuracy": counts.trace() / runs.sum(),
        "f1": _f1(counts).mean(),
        "chance": runs.max() / runs.sum(),
        "f1_chance": 1 / np.count_nonzero(runs),
    }


def _f1_per_label_and_fold(predictions: pd.DataFrame) -> pd.DataFrame:
    tables = []
    for fold, part in predictions.reset_index(drop=True).groupby("fold"):
        labels, counts = _counts(part)
        share = counts.sum(axis=1) / len(part)
        table = pd.DataFrame({"fold": fold, "label": labels, "f1": _f1(counts), "chance": share})
        tables.append(table[share > 0])
    return pd.concat(tables, ignore_index=True)


def _confusion(predictions: pd.DataFrame) -> pd.DataFrame:
    labels, counts = _counts(predictions)
    return pd.DataFrame(
        counts, index=pd.Index(labels, name="actual"), columns=pd.Index(labels, name="predicted")
    )

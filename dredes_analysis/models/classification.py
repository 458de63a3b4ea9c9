"""Telling algorithms, functions or any other labels apart by their runs' features."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import confusion_matrix, f1_score

from dredes_analysis.common.errors import DredesError
from dredes_analysis.features.checks import check_features
from dredes_analysis.models.results import Classification
from dredes_analysis.models.runs import runs_of
from dredes_analysis.models.scaling import refuse_scaling_per_function, scaled
from dredes_analysis.models.targets import ABOUT_FUNCTIONS, Target, labels_of, target_names
from dredes_analysis.models.training import Learner
from dredes_analysis.models.validation import Protocol, check_learner, cross_validate, with_key
lazy from dredes_analysis.forest import ExtraTreesClassifier


def classify(
    features: pd.DataFrame,
    target: Target = "algorithm",
    cv: Any = None,
    *,
    per: str | None = None,
    folds: int = 24,
    groups: str | None = None,
    algorithms: str | Sequence[str] | None = None,
    estimator: Any = None,
    selector: Any = None,
    scale: str | None = None,
    seed: int = 0,
) -> Classification:
    """Cross-validate a classifier, with every learned step fitted inside the training folds.

    Args:
        features: What `extract_features` returns, for one suite and dimension.
        target: An identity column, "bbob_group", a mapping from function_id to a group, or a
            Series of labels indexed by run_id or by a column such as algorithm. A list of names,
            or a DataFrame, gives several outputs.
        cv: "kfold" for shuffled, stratified folds; "function", "instance" or "algorithm" to hold
            those out whole; "logo" to hold out each function on its own; or a scikit-learn
            splitter. By default the folds hold out whatever would give the answer away.
        per: An identity column, such as "function_id", for a separate model for each value.
        folds: The largest number of folds, except for "logo" and splitters.
        groups: The identity column that a splitter gets as its groups; by default "function_id".
        algorithms: Whose runs to use. The default is all, except that functions and their groups
            are classified from `standard` runs where there are any.
        estimator: A scikit-learn classifier or pipeline in place of extra trees.
        selector: A feature selector, such as `BorutaSelector()`, to fit in each training fold.
        scale: "function" for the paper's protocol, which scales features within each function
            before splitting. It is allowed for the target "algorithm" only.
        seed: Seeds the folds, and any step that has no seed of its own.

    >>> result = da.classify(features, target="algorithm", cv="logo")
    >>> result.accuracy, result.baseline
    """
    names = target_names(target)
    if estimator is None:
        estimator = ExtraTreesClassifier()
    protocol = Protocol(cv, per, folds, groups)
    learner = Learner(estimator, selector, seed, scaled_per_function=scale is not None)
    check_learner(learner, "classifier")
    check_features(features, separated=(*names, per))
    named = not isinstance(target, pd.DataFrame | pd.Series)
    if named and "function_id" in names and cv in ("logo", "function"):
        raise DredesError("a function that is held out cannot be predicted; use cv='instance'")
    about_functions = named and set(names) <= set(ABOUT_FUNCTIONS)
    features, notes = runs_of(
        features, algorithms, about_functions and "algorithm" not in (per, cv)
    )
    if scale is not None:
        if scale != "function":
            raise DredesError(
                f"scale must be None or 'function', not {scale!r}; "
                "for other scaling, pass a pipeline as the estimator"
            )
        if not named or names != ["algorithm"]:
            raise refuse_scaling_per_function(f"the target {', '.join(names)}")
        features = scaled(features, scale)
        notes += ("The features were scaled within each function, test runs included.",)

    fields = cross_validate(
        features, labels_of(features, target), learner, protocol, _metrics, notes
    )
    predictions = fields["predictions"]
    if len(names) == 1:
        labels, confusion = _by_label(predictions), _confusion(predictions)
    else:
        parts = {name: predictions[predictions["output"] == name] for name in names}
        tables = (with_key(_by_label(part), {"output": name}) for name, part in parts.items())
        labels = pd.concat(tables, ignore_index=True)
        counts = {name: _confusion(part) for name, part in parts.items()}
        confusion = pd.concat(counts, names=["output"]).fillna(0).astype(int)
    return Classification(**fields, labels=labels, confusion=confusion)


def _coded(predictions: pd.DataFrame, *columns: str) -> tuple[np.ndarray, np.ndarray]:
    """The labels that occur in some columns, and the columns as rows of places among them."""
    values = np.concatenate([predictions[name].to_numpy() for name in columns])
    codes, labels = pd.factorize(values, sort=True)
    return labels, codes.reshape(len(columns), -1)


def _f1(predictions: pd.DataFrame, column: str, parts: np.ndarray) -> pd.Series:
    """F1 by part and label, for each label that occurs or is predicted in a part."""
    labels, codes = _coded(predictions, "actual", column)
    # scikit-learn takes a millisecond to check its input, so it scores all the parts in one call.
    cells, (actual, predicted) = np.unique(parts * len(labels) + codes, return_inverse=True)
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # of so many classes
        f1 = f1_score(actual, predicted, average=None)
    return pd.Series(f1, [cells // len(labels), labels[cells % len(labels)]])


def _metrics(predictions: pd.DataFrame, parts: np.ndarray) -> pd.DataFrame:
    actual = pd.Series(predictions["actual"].to_numpy())
    sizes = actual.groupby([parts, actual]).size().groupby(level=0)
    accuracy, f1 = {}, {}
    for column in ("predicted", "baseline"):
        accuracy[column] = (actual == predictions[column].to_numpy()).groupby(parts).mean()
        f1[column] = _f1(predictions, column, parts).groupby(level=0).mean()
    runs, f1_chance = sizes.sum(), 1 / sizes.size()
    return pd.DataFrame(
        {
            "runs": runs,
            "accuracy": accuracy["predicted"],
            "f1": f1["predicted"],
            "baseline": accuracy["baseline"],
            "f1_baseline": np.maximum(f1["baseline"], f1_chance),
            "chance": sizes.max() / runs,
            "f1_chance": f1_chance,
        }
    )


def _by_label(predictions: pd.DataFrame) -> pd.DataFrame:
    folds, actual = predictions["fold"].to_numpy(), pd.Series(predictions["actual"].to_numpy())
    runs = actual.groupby([folds, actual]).size()
    chance = runs / runs.groupby(level=0).transform("sum")
    f1, baseline = (
        _f1(predictions, c, folds).reindex(runs.index) for c in ("predicted", "baseline")
    )
    table = pd.DataFrame({"f1": f1, "baseline": np.maximum(baseline, chance), "chance": chance})
    return table.rename_axis(["fold", "label"]).reset_index()


def _confusion(predictions: pd.DataFrame) -> pd.DataFrame:
    labels, (actual, predicted) = _coded(predictions, "actual", "predicted")
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # of so many classes
        counts = confusion_matrix(actual, predicted)
    return pd.DataFrame(counts, pd.Index(labels, name="actual"), pd.Index(labels, name="predicted"))

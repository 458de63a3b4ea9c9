"""Cross-validation: which fold each run is in, and its prediction by the other folds' model."""

from collections.abc import Callable, Iterator
from functools import partial
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import is_classifier, is_regressor
from sklearn.model_selection import KFold, StratifiedKFold

from dredes_analysis.common.errors import DredesError, did_you_mean
from dredes_analysis.common.parallel import run_tasks
from dredes_analysis.features.checks import identity
from dredes_analysis.models.fitted import Training

PROTOCOLS = ("kfold", "logo")
# R² means little on a handful of runs.
RUNS_PER_REGRESSION_FOLD = 10

Split = tuple[np.ndarray, np.ndarray]
Metrics = Callable[[pd.DataFrame], dict[str, float]]


def check_settings(cv: str, folds: int, estimator: Any, selector: Any, kind: str) -> None:
    if cv not in PROTOCOLS:
        raise DredesError(f"unknown cv {cv!r}{did_you_mean(cv, PROTOCOLS)}")
    if not isinstance(folds, Integral) or folds < 2:
        raise DredesError(f"folds must be a whole number of at least 2, not {folds!r}")
    is_kind = is_classifier if kind == "classifier" else is_regressor
    if isinstance(estimator, type) or not hasattr(estimator, "fit") or not is_kind(estimator):
        raise DredesError(f"estimator must be a scikit-learn {kind} object, not {estimator!r}")
    if selector is not None and not hasattr(selector, "get_support"):
        raise DredesError(
            f"selector must be a scikit-learn selector such as BorutaSelector(), not {selector!r}"
        )


def cross_validate(training: Training, cv: str, per: str | None, folds: int) -> pd.DataFrame:
    """Each run's `fold`, its `actual` label and the one `predicted` without that fold."""
    fold = np.zeros(len(training.labels), dtype=int)
    splits = []
    for where, rows in _models(training.features, per):
        # One algorithm that always succeeds must not stop the regressions of the others.
        must_vary = per is None or is_classifier(training.estimator)
        if must_vary and len(pd.unique(training.labels[rows])) < 2:
            raise DredesError(
                f"every run{where} has {training.target} {training.labels[rows[0]]}, so there is "
                "nothing to predict; select runs that differ in it"
            )
        if cv == "logo":
            fold[rows] = _function_folds(training, rows, where)
        else:
            fold[rows] = _shuffled_folds(training, rows, where, folds)
        splits += [(rows[fold[rows] != k], rows[fold[rows] == k]) for k in np.unique(fold[rows])]

    description = f"Predicting {training.target}" + (f" per {per}" if per else "")
    results = run_tasks(partial(_predict, training), splits, description, threads=True)
    predicted = np.empty_like(training.labels)
    for (_, test), result in zip(splits, results, strict=True):
        predicted[test] = result
    columns = {"fold": fold, "actual": training.labels, "predicted": predicted}
    return pd.DataFrame(columns, index=training.features.index)


def summarise(
    predictions: pd.DataFrame, per: str | None, metrics: Metrics, spread: list[str]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The scores of each model and of each fold.

    A model's score is taken over all its held-out predictions at once. A mean over folds would
    fail where a fold holds few runs, or a single function with one label or no variance.
    """
    scores, folds = [], []
    for _, rows in _models(predictions, per):
        model = predictions.iloc[rows]
        key = {per: identity(model, per)[0]} if per else {}
        table = pd.DataFrame(
            key | {"fold": fold, "runs": len(part)} | metrics(part)
            for fold, part in model.reset_index(drop=True).groupby("fold")
        )
        deviations = {f"{name}_sd": table[name].std() for name in spread}
        scores.append(key | {"runs": len(model)} | metrics(model) | deviations)
        folds.append(table)
    return pd.DataFrame(scores), pd.concat(folds, ignore_index=True)


def selection_notes(features: pd.DataFrame) -> tuple[str, ...]:
    if features.attrs.get("selected_on_all_data"):
        return ("The features were selected on all the data, so the scores may be optimistic.",)
    return ()


def _models(frame: pd.DataFrame, per: str | None) -> Iterator[tuple[str, np.ndarray]]:
    """For each separate model, words that locate it in a message, and its rows."""
    if per is None:
        yield "", np.arange(len(frame))
        return
    codes, values = pd.factorize(identity(frame, per), sort=True)
    for code, value in enumerate(values):
        yield f" with {per} {value}", np.flatnonzero(codes == code)


def _function_folds(training: Training, rows: np.ndarray, where: str) -> np.ndarray:
    functions = identity(training.features, "function_id")[rows]
    if len(np.unique(functions)) < 2:
        raise DredesError(
            f"cv='logo' holds out one function at a time, but the runs{where} have only one; "
            "use cv='kfold'"
        )
    return functions


def _shuffled_folds(training: Training, rows: np.ndarray, where: str, most: int) -> np.ndarray:
    labels = training.labels[rows]
    if is_classifier(training.estimator):
        sizes = pd.Series(labels).value_counts()
        if sizes.min() < 2:
            raise DredesError(
                f"only one run{where} has {training.target} {sizes.idxmin()}; "
                "cross-validation needs at least two of each"
            )
        splitter = partial(StratifiedKFold, min(most, sizes.min()))
    else:
        if len(rows) < 2:
            raise DredesError(f"there is only one run{where}; cross-validation needs at least two")
        splitter = partial(KFold, min(most, max(2, len(rows) // RUNS_PER_REGRESSION_FOLD)))
    fold = np.zeros(len(rows), dtype=int)
    splits = splitter(shuffle=True, random_state=training.seed).split(rows, labels)
    for number, (_, test) in enumerate(splits, start=1):
        fold[test] = number
    return fold


def _predict(training: Training, split: Split) -> np.ndarray:
    train, test = split
    model = training.fit(train)
    return model.estimator.predict(model.inputs(training.features.iloc[test]))

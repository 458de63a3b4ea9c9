"""Predicting how well a run ends from its features."""

from typing import Any

import numpy as np
import pandas as pd

from dredes_analysis.common.errors import DredesError
from dredes_analysis.features.checks import check_features
from dredes_analysis.models.fitted import Training
from dredes_analysis.models.results import Regression
from dredes_analysis.models.runs import performance_of
from dredes_analysis.models.scaling import refuse_scaling_per_function
from dredes_analysis.models.validation import (
    check_settings,
    cross_validate,
    selection_notes,
    summarise,
)

# The level of these series is the answer. A feature's name starts with its series.
OBJECTIVE_SERIES = ("f_best", "f_generation", "f_mean", "precision")


def regress(
    features: pd.DataFrame,
    performance: pd.DataFrame | pd.Series,
    cv: str = "kfold",
    *,
    per: str | None = None,
    folds: int = 24,
    estimator: Any = None,
    selector: Any = None,
    scale: None = None,
    keep_objective: bool = False,
    seed: int = 0,
) -> Regression:
    """Cross-validate a regression of performance. `classify` describes the shared arguments.

    Args:
        performance: `targets_hit(archive)`, another table with `run_id` and one number a run, or
            a Series indexed by run_id or like the features.
        per: "algorithm" for a separate model for each algorithm.
        folds: The number of folds for "kfold"; fewer are used to keep ten runs in each.
        scale: Refused here, because scaling per function gives away the function's difficulty.
        keep_objective: Also use the features of `f_best`, `f_generation`, `f_mean` and
            `precision`, although they tell the model how well the run has done.

    >>> regress(features, targets_hit(archive), per="algorithm").scores
    """
    if scale is not None:
        raise refuse_scaling_per_function("predicting performance")
    if estimator is None:
        from dredes_analysis.forest import ExtraTreesRegressor

        estimator = ExtraTreesRegressor()
    check_settings(cv, folds, estimator, selector, "regressor")
    check_features(features, separated=(per,))
    values = performance_of(features, performance)
    name = str(values.name)
    features, notes = _without_answer(features, name, keep_objective)

    training = Training(features, values.to_numpy(), name, estimator, selector, seed)
    predictions = cross_validate(training, cv, per, folds)
    scores, fold_scores = summarise(predictions, per, _metrics, spread=["r2", "mae"])
    if scores["r2"].isna().all():
        raise DredesError(f"{name} does not vary within any {per}, so there is nothing to predict")
    if undefined := scores["r2"].isna().sum():
        notes += (f"R² is undefined for {undefined} values of {per}, where {name} is constant.",)
    return Regression(
        target=name,
        cv=cv,
        per=per,
        scores=scores,
        folds=fold_scores,
        predictions=predictions,
        notes=notes + selection_notes(features),
        selected_on_all_data=bool(selection_notes(features)),
        training=training,
    )


def _without_answer(
    features: pd.DataFrame, target: str, keep_objective: bool
) -> tuple[pd.DataFrame, tuple[str, ...]]:
    series = features.columns.astype(str).str.split("__").str[0]
    revealing = series.isin([*OBJECTIVE_SERIES, target])
    if not revealing.any():
        return features, ()
    names = ", ".join(series[revealing].unique())
    if keep_objective:
        return features, (f"The model saw {names}, which reveals performance.",)
    if revealing.all():
        raise DredesError(
            f"every feature describes {names}, which is the answer; extract features of other "
            "series, or pass keep_objective=True"
        )
    note = f"{revealing.sum()} features of {names} were left out, since they reveal performance."
    return features.loc[:, ~revealing], (note,)


def _metrics(predictions: pd.DataFrame) -> dict[str, float]:
    actual = predictions["actual"].to_numpy()
    errors = actual - predictions["predicted"].to_numpy()
    return {
        "r2": 1 - np.mean(errors**2) / actual.var() if np.ptp(actual) > 0 else np.nan,
        "mae": np.abs(errors).mean(),
        "chance": 0.0,
    }

"""Predicting how well a run ends from its features."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from dredes_analysis.common.errors import DredesError
from dredes_analysis.features.checks import check_features
from dredes_analysis.models.results import Regression
from dredes_analysis.models.scaling import refuse_scaling_per_function
from dredes_analysis.models.targets import Values, performance_of, without_interrupted
from dredes_analysis.models.training import Learner
from dredes_analysis.models.validation import Protocol, check_learner, cross_validate
lazy from dredes_analysis.forest import ExtraTreesRegressor
lazy from dredes_analysis.models.ridge import RidgeOrTrees

# The level of these series is the answer. A feature's name starts with its series.
OBJECTIVE_SERIES = ("f_best", "f_generation", "f_mean", "precision")


def regress(
    features: pd.DataFrame,
    performance: Values,
    cv: Any = None,
    *,
    per: str | None = None,
    folds: int = 24,
    groups: str | None = None,
    estimator: Any = None,
    selector: Any = None,
    scale: None = None,
    keep_objective: bool = False,
    seed: int = 0,
) -> Regression:
    """Cross-validate a regression of performance. `classify` describes the shared arguments.

    Args:
        performance: `targets_hit(archive)`, another table with `run_id` and a column for each
            output, or a Series indexed by run_id or like the features.
        cv: By default functions are held out, or instances if there is only one function.
        per: "algorithm" for a separate model for each algorithm.
        estimator: In place of the default, which is extra trees. With functions held out it is a
            linear model if that does better on the training functions.
        scale: Refused here, because scaling per function gives away the function's difficulty.
        keep_objective: Also use the features of `f_best`, `f_generation`, `f_mean` and
            `precision`, although they tell the model how well the run has done.

    >>> result = da.regress(features, da.targets_hit(archive))
    >>> result.r2, result.baseline
    """
    if scale is not None:
        raise refuse_scaling_per_function("predicting performance")
    if estimator is None:
        estimator = RidgeOrTrees() if cv in (None, "logo", "function") else ExtraTreesRegressor()
    protocol, learner = Protocol(cv, per, folds, groups), Learner(estimator, selector, seed)
    check_learner(learner, "regressor")
    check_features(features, separated=(per,))
    features, left_out = without_interrupted(features)
    outputs = {name: x.to_numpy() for name, x in performance_of(features, performance).items()}
    features, notes = _without_answer(features, outputs, keep_objective)
    notes += left_out

    result = Regression(**cross_validate(features, outputs, learner, protocol, _metrics, notes))
    undefined, name = result.scores["r2"].isna(), result.target
    if undefined.all():
        raise DredesError(f"{name} does not vary within any {per}, so there is nothing to predict")
    if undefined.any():
        note = f"R² is undefined for {undefined.sum()} values of {per}, where {name} is constant."
        return replace(result, notes=(*result.notes, note))
    return result


def _without_answer(
    features: pd.DataFrame, targets: Iterable[str], keep_objective: bool
) -> tuple[pd.DataFrame, tuple[str, ...]]:
    series = features.columns.astype(str).str.split("__").str[0]
    revealing = series.isin([*OBJECTIVE_SERIES, *targets])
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


def _metrics(predictions: pd.DataFrame, parts: np.ndarray) -> pd.DataFrame:
    table = predictions.reset_index(drop=True)
    actual = table["actual"].groupby(parts)
    errors = table[["predicted", "baseline"]].sub(table["actual"], axis=0)
    variance = actual.var(ddof=0).where(actual.max() > actual.min())
    r2 = 1 - (errors**2).groupby(parts).mean().div(variance, axis=0)
    return pd.DataFrame(
        {
            "runs": actual.size(),
            "r2": r2["predicted"],
            "mae": errors["predicted"].abs().groupby(parts).mean(),
            "baseline": r2["baseline"].round(12) + 0.0,  # the mean's own R² is exactly 0
            "chance": 0.0,
        }
    )

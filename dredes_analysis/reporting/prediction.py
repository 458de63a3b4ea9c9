"""Sections on what a model can tell from a run's features, each score beside its baseline."""

from collections.abc import Mapping

import pandas as pd

from dredes_analysis import features, models, tables
from dredes_analysis.common.errors import DredesError
from dredes_analysis.reporting.content import Chart, Content, Table
from dredes_analysis.reporting.described import described, run_ids
from dredes_analysis.reporting.scope import SEED, Scope
lazy from dredes_analysis.models.results import Classification, CrossValidation

FOLDS = 10
EXPLAINED_RUNS = 24
FEATURES_SHOWN = 15
FOLD_DOTS = "Dots are folds, the marker is the overall score, and the dashed line is the baseline."
MODEL_NOTE = (
    f"The model is extra trees, scored in up to {FOLDS} folds on runs that it did not learn from. "
    "The baseline is the best prediction that uses no features."
)


def recognising_algorithms(scope: Scope) -> Content:
    runs = scope.once(described)
    runs.require_two("algorithm")
    # On functions that it never saw, a model must go by the algorithm's own behaviour.
    cv = "function" if len(runs.sample.index.unique("function_id")) > 1 else None
    result = models.classify(runs.sample, "algorithm", cv=cv, folds=FOLDS, seed=SEED)
    explained = models.explain(result, max_runs=EXPLAINED_RUNS, seed=SEED)
    importance = with_meanings(explained.overall)
    caption = f"The features that the model leans on most, over {len(explained.features)} runs."
    return Content(
        [
            *_classification(scope, result, "algorithm"),
            Chart(
                "shap-importance", caption, "shap_importance", explained, {"top": FEATURES_SHOWN}
            ),
            Table(
                "shap-importance", "What each feature means, and its mean |SHAP|", importance, True
            ),
        ],
        [_recognition(scope, result, "algorithm")],
        [*runs.notes, MODEL_NOTE, *result.notes],
    )


def recognising_functions(scope: Scope) -> Content:
    runs = scope.once(described)
    runs.require_two("function_id")
    # Functions are seen through `standard` alone if it ran, and its runs are few enough.
    frame = runs.frame if "standard" in runs.frame.index.unique("algorithm") else runs.sample
    result = models.classify(frame, "function_id", folds=FOLDS, seed=SEED)
    return Content(
        _classification(scope, result, "function"),
        [_recognition(scope, result, "function")],
        [*runs.notes, MODEL_NOTE, *result.notes],
    )


def predicting_performance(scope: Scope) -> Content:
    runs, hits = scope.once(described), scope.table(tables.targets_hit)
    frame = runs.sample[run_ids(runs.sample).isin(hits["run_id"])]
    if hits["targets_hit"][hits["run_id"].isin(run_ids(frame))].nunique() < 2:
        raise DredesError("all runs hit equally many targets, so there is nothing to predict")
    result = models.regress(frame, hits, folds=FOLDS, seed=SEED).scores_only()
    blocks: list[Table | Chart] = [
        Chart("r2", f"R² of the targets hit. {FOLD_DOTS}", "fold_scores", result),
        Table("r2", "Scores of one model for all runs", result.scores),
    ]
    # A model of its own needs an algorithm with several runs that end differently.
    ends = result.predictions.groupby(level="algorithm")["actual"].nunique()
    if len(varied := ends.index[ends > 1]) > 1:
        frame = frame[frame.index.isin(varied, level="algorithm")]
        each = models.regress(frame, hits, per="algorithm", folds=FOLDS, seed=SEED).scores_only()
        caption = f"R² of a separate model for each algorithm. {FOLD_DOTS}"
        blocks += [
            Chart("r2-per-algorithm", caption, "fold_scores", each),
            Table("r2-per-algorithm", "Scores of a model for each algorithm", each.scores),
        ]
    finding = (
        f"From {runs.span}, a model predicts how many targets a run hits with R² = {result.r2:.2f} "
        f"{_held_out(result)}; the baseline is {result.baseline:.2f}."
    )
    if runs.covers_whole_runs:
        finding += " Most runs end within that span, so this is no forecast."
    hidden = "The model never sees the level of the objective values."
    return Content(
        blocks,
        [finding + _beats_baseline(result.r2, result) + scope.basis(run_ids(result.predictions))],
        [*runs.notes, MODEL_NOTE, hidden, *result.notes],
    )


def with_meanings(table: pd.DataFrame) -> pd.DataFrame:
    return table.assign(meaning=table["feature"].map(features.describe_feature))


def confusion_blocks(
    result: Classification, name: str, setting: str = "", labels: Mapping[int, str] | None = None
) -> list[Table | Chart]:
    caption = f"What the runs of each row were taken for, in percent{setting}."
    counts = result.confusion.rename(index=labels or {}, columns=labels or {})
    return [
        Chart(f"{name}-confusion", caption, "confusion", result.scores_only()),
        Table(f"{name}-confusion", f"Confusion, in runs{setting}", counts, open=False),
    ]


def mean_f1(result: Classification) -> pd.DataFrame:
    by_label = result.labels.groupby("label")
    return by_label.agg(f1=("f1", "mean"), f1_sd=("f1", "std"), baseline=("baseline", "mean"))


def _classification(scope: Scope, result: Classification, name: str) -> list[Table | Chart]:
    result, names = result.scores_only(), scope.function_names
    caption = f"F1 of each label in {len(result.folds)} folds (dots), their mean, and the baseline."
    return [
        Table(name, "Scores, with their standard deviation over the folds", result.scores),
        Chart(f"{name}-f1", caption, "f1_per_label", result),
        Table(f"{name}-f1", "F1 of each label", mean_f1(result).rename(index=names), open=False),
        *confusion_blocks(result, name, labels=names),
    ]


def _recognition(scope: Scope, result: Classification, what: str) -> str:
    return (
        f"From {scope.once(described).span}, a model recognises the {what} in "
        f"{result.accuracy:.0%} of {len(result.predictions):,} runs {_held_out(result)}; the "
        f"baseline is {result.baseline:.0%}.{_beats_baseline(result.accuracy, result)}"
        f"{scope.basis(run_ids(result.predictions))}"
    )


def _held_out(result: CrossValidation) -> str:
    if result.held_out == "runs":
        return "with only runs held out, so on instances that it has seen"
    return f"with {result.held_out} held out"


def _beats_baseline(score: float, result: CrossValidation) -> str:
    return " The features add nothing." if score <= result.baseline else ""

"""Sections on what the runs' features reveal: who behaves alike, and what can be predicted."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

import pandas as pd

from dredes_analysis import models, tables
from dredes_analysis.common.errors import DredesError
from dredes_analysis.reporting.content import Chart, Content, Table
from dredes_analysis.reporting.scope import SEED, Scope

if TYPE_CHECKING:
    from dredes_analysis.models.results import Classification, Clustering, Embedding

FOLDS = 10
MAPPED_RUNS = 1_500
EXPLAINED_RUNS = 24
FOLD_DOTS = "Dots are folds, the marker is the overall score, and the dashed line is chance."
MODEL_NOTE = "The model is extra trees, scored only on runs that it did not learn from."
FOLD_NOTE = f"The report uses up to {FOLDS} folds; classify and regress default to 24."


def similar_algorithms(scope: Scope) -> Content:
    _require_two(scope, "algorithm")
    return _clusters(scope, models.cluster(scope.features, by="algorithm"), "algorithms", str)


def similar_functions(scope: Scope) -> Content:
    _require_two(scope, "function_id")
    result = models.cluster(scope.features, by="function_id")
    return _clusters(scope, result, "functions", scope.function)


def map_of_runs(scope: Scope) -> Content:
    hits = tables.targets_hit(scope.archive) if scope.has_every_optimum else None
    result = models.embed(scope.features, hits, max_runs=MAPPED_RUNS, seed=SEED)
    return Content(map_charts(result, "map"), notes=scope.feature_notes)


def recognising_algorithms(scope: Scope) -> Content:
    _require_two(scope, "algorithm")
    features, notes = scope.sample
    result = models.classify(features, "algorithm", folds=FOLDS, seed=SEED)
    explained = models.explain(result, max_runs=EXPLAINED_RUNS, seed=SEED)
    caption = f"The features that the model leans on most, over {len(explained.features)} runs."
    return Content(
        [
            *_classification(scope, result, "algorithm-kfold"),
            Chart("shap-importance", caption, "shap_importance", explained),
            Table("shap-importance", "Mean |SHAP| of each feature", explained.importance),
        ],
        [f"{_model_of(scope)} recognises the algorithm {_share(result)}."],
        [*notes, MODEL_NOTE, FOLD_NOTE, *result.notes],
    )


def unseen_functions(scope: Scope) -> Content:
    _require_two(scope, "algorithm")
    _require_two(scope, "function_id")
    features, notes = scope.sample
    result = models.classify(features, "algorithm", cv="logo", seed=SEED).scores_only()
    caption = "Accuracy on each function of a model trained on the others (LOGO), beside chance."
    folds = scope.readable(result.folds.rename(columns={"fold": "function_id"}))
    return Content(
        [
            Chart("algorithm-logo", caption, "fold_scores", result),
            Table("algorithm-logo", "Scores over all functions", result.scores),
            Table("algorithm-logo-folds", "Scores on each function", folds),
            *confusion_blocks(result, "algorithm-logo"),
        ],
        [f"On functions that it never saw, a model recognises the algorithm {_share(result)}."],
        [*notes, MODEL_NOTE, *result.notes],
    )


def recognising_functions(scope: Scope) -> Content:
    _require_two(scope, "function_id")
    # Functions are seen through `standard` alone, whose runs are few enough.
    alone = "standard" in scope.algorithms and len(scope.algorithms) > 1
    features, notes = (scope.features, scope.feature_notes) if alone else scope.sample
    result = models.classify(features, "function_id", folds=FOLDS, seed=SEED)
    return Content(
        _classification(scope, result, "function-kfold"),
        [f"{_model_of(scope)} recognises the function {_share(result)}."],
        [*notes, MODEL_NOTE, FOLD_NOTE, *result.notes],
    )


def predicting_performance(scope: Scope) -> Content:
    archive, left_out = scope.with_optimum
    hits, (features, notes) = tables.targets_hit(archive), scope.sample
    features = features[features.index.isin(hits["run_id"], level="run_id")]
    result = models.regress(features, hits, folds=FOLDS, seed=SEED).scores_only()
    blocks: list[Table | Chart] = [
        Chart("r2", f"R² of the targets hit. {FOLD_DOTS}", "fold_scores", result),
        Table("r2", "Scores of one model for all runs", result.scores),
    ]
    # A model of its own needs an algorithm with several runs that end differently.
    ends = result.predictions.groupby(level="algorithm")["actual"].nunique()
    if len(varied := ends.index[ends > 1]) > 1:
        features = features[features.index.isin(varied, level="algorithm")]
        each = models.regress(features, hits, per="algorithm", folds=FOLDS, seed=SEED).scores_only()
        caption = f"R² of a separate model for each algorithm. {FOLD_DOTS}"
        blocks += [
            Chart("r2-per-algorithm", caption, "fold_scores", each),
            Table("r2-per-algorithm", "Scores of a model for each algorithm", each.scores),
        ]
    finding = (
        f"{_model_of(scope)} predicts how many targets a run hits with "
        f"R² = {result.r2:.2f} on {len(result.predictions):,} held-out runs "
        "(1 is perfect, 0 is guessing the mean)."
    )
    hidden = "It never sees the level of the objective values."
    return Content(
        blocks, [finding], [*notes, *left_out, MODEL_NOTE, hidden, FOLD_NOTE, *result.notes]
    )


def map_charts(result: "Embedding", name: str, setting: str = "") -> list[Table | Chart]:
    runs = f"{len(result.points):,} runs"
    if len(result.points) < result.total_runs:
        runs = f"a seeded sample of {runs} of {result.total_runs:,}"
    caption = f"t-SNE of {runs}{setting}, with perplexity {result.perplexity:g}, by algorithm."
    charts: list[Table | Chart] = [Chart(name, caption, "embedding", result, points=result.points)]
    if "targets_hit" in result.points:
        options = {"colour": "targets_hit"}
        caption = f"The same map{setting}, by targets hit."
        charts.append(Chart(f"{name}-targets", caption, "embedding", result, options))
    return charts


def confusion_blocks(
    result: "Classification", name: str, setting: str = "", labels: Mapping[int, str] | None = None
) -> list[Table | Chart]:
    caption = f"What the runs of each row were taken for, in percent{setting}."
    counts = result.confusion.rename(index=labels or {}, columns=labels or {})
    return [
        Chart(f"{name}-confusion", caption, "confusion", result.scores_only()),
        Table(f"{name}-confusion", f"Confusion, in runs{setting}", counts),
    ]


def mean_f1(result: "Classification") -> pd.DataFrame:
    by_label = result.labels.groupby("label")
    return by_label.agg(f1=("f1", "mean"), f1_sd=("f1", "std"), chance=("chance", "mean"))


def _require_two(scope: Scope, key: str) -> None:
    if len({getattr(batch.cell, key) for batch in scope.archive.batches()}) < 2:
        raise DredesError(f"the study has only one {key.removesuffix('_id')}")


def _clusters(scope: Scope, result: "Clustering", kind: str, name: Callable[[Any], str]) -> Content:
    pairs = result.pairs
    pairs = pairs.assign(first=pairs["first"].map(name), second=pairs["second"].map(name))
    findings = []
    if len(pairs) > 1:
        nearest, farthest = (
            f"{pairs['first'][end]} and {pairs['second'][end]}" for end in (0, len(pairs) - 1)
        )
        findings = [f"Of the {kind}, {nearest} give the most similar runs, {farthest} the least."]
    tree = f"Ward's clustering of the {kind}: those that join further left are more alike."
    cells = "Distances between mean feature vectors, from 0 (nearest pair) to 1 (farthest)."
    return Content(
        [
            Chart(f"{kind}-dendrogram", tree, "dendrogram", result),
            Chart(f"{kind}-distances", cells, "distances", result),
            Table(f"{kind}-distances", "Euclidean distances, nearest first", pairs),
        ],
        findings,
        [*scope.feature_notes, *result.notes],
    )


def _classification(scope: Scope, result: "Classification", name: str) -> list[Table | Chart]:
    result = result.scores_only()
    caption = (
        f"F1 of each label in {len(result.folds)} shuffled folds (dots), their mean, and chance."
    )
    return [
        Table(name, "Scores, with their standard deviation over the folds", result.scores),
        Chart(f"{name}-f1", caption, "f1_per_label", result),
        Table(f"{name}-f1", "F1 of each label", mean_f1(result).rename(index=scope.function_names)),
        *confusion_blocks(result, name, labels=scope.function_names),
    ]


def _model_of(scope: Scope) -> str:
    return f"From a run's first {scope.length} generations, a model"


def _share(result: "Classification") -> str:
    runs = f"{len(result.predictions):,} held-out runs"
    return f"in {result.accuracy:.0%} of {runs} (chance {result.chance:.0%})"

"""Sections on how the runs behave: what marks each algorithm, and who is like whom."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtr

from dredes_analysis import features, models, tables
from dredes_analysis.plot.looks import in_display_order
from dredes_analysis.reporting.content import Chart, Content, Table
from dredes_analysis.reporting.described import described, run_ids
from dredes_analysis.reporting.scope import SEED, Scope
from dredes_analysis.reporting.wording import listed
from dredes_analysis.tables.statistics import SIGNIFICANCE
lazy from dredes_analysis.models.results import Clustering, Embedding

MAPPED_RUNS, MAP_ITERATIONS = 1_500, 500
MARKS_LISTED = 3


def marks(scope: Scope) -> Content:
    runs = scope.once(described)
    runs.require_two("algorithm")
    table = standing_out(runs.frame)
    table = table[table["p_value"] < SIGNIFICANCE].groupby("algorithm").head(MARKS_LISTED)
    table = table.assign(meaning=table["feature"].map(features.describe_feature))
    everyone = in_display_order(runs.frame.index.unique("algorithm"))
    first = {row["algorithm"]: row for row in table[::-1].to_dict("records")}
    findings = [_mark(first[name]) for name in everyone if name in first]
    if unmarked := [name for name in everyone if name not in first]:
        findings.append(f"No single feature significantly sets apart {listed(unmarked)}.")
    basis = scope.basis(run_ids(runs.frame))
    note = (
        "“higher” is the chance that a run of the algorithm has a higher value than a run of "
        "another on the same function. The p-values are corrected for all features and algorithms."
    )
    caption = "The features that set each algorithm apart most"
    return Content(
        [Table("marks", caption, table)] if len(table) else [],
        [finding + basis for finding in findings],
        [*runs.notes, note],
    )


def standing_out(frame: pd.DataFrame) -> pd.DataFrame:
    """For each algorithm and feature, the chance that its run is `higher` than another's.

    Runs meet only on the same function, and functions weigh the same. The test is the rank-sum
    test, summed over the functions, with Bonferroni's correction. The most marked rows come first.
    """
    ranks = frame.groupby(level="function_id").rank()
    cells = ranks.groupby(level=["function_id", "algorithm"])
    own = cells.count()
    everyone = own.groupby(level="function_id").transform("sum")
    others = (everyone - own).where((everyone > own) & (own > 0))
    higher = ((cells.mean() - (own + 1) / 2) / others).groupby(level="algorithm")
    variance = ((everyone + 1) / (12 * own * others)).groupby(level="algorithm").sum()
    z = (higher.mean() - 0.5) * higher.count() / np.sqrt(variance)
    table = pd.DataFrame({"higher": higher.mean().stack(), "z": z.stack()}).dropna()
    table["p_value"] = np.minimum(2 * ndtr(-table.pop("z").abs()) * len(table), 1)
    table = table.rename_axis(["algorithm", "feature"]).reset_index()
    return table.sort_values("higher", key=lambda chance: -abs(chance - 0.5), kind="stable")


def similar_algorithms(scope: Scope) -> Content:
    return _clusters(scope, "algorithm", "algorithms", str)


def similar_functions(scope: Scope) -> Content:
    return _clusters(scope, "function_id", "functions", scope.function)


def map_of_runs(scope: Scope) -> Content:
    runs = scope.once(described)
    hits = scope.table(tables.targets_hit)
    result = models.embed(
        runs.frame, hits, max_runs=MAPPED_RUNS, iterations=MAP_ITERATIONS, seed=SEED
    )
    return Content(map_charts(result, "map"), notes=runs.notes)


def map_charts(result: Embedding, name: str, setting: str = "") -> list[Table | Chart]:
    runs = f"{len(result.points):,} runs"
    if len(result.points) < result.total_runs:
        runs = f"a seeded sample of {runs} of {result.total_runs:,}"
    caption = (
        f"A t-SNE map of {runs}{setting}, with perplexity {result.perplexity:g}, by algorithm. "
        "Runs that lie close together behaved alike."
    )
    charts: list[Table | Chart] = [Chart(name, caption, "embedding", result, points=result.points)]
    if "targets_hit" in result.points:
        options = {"colour": "targets_hit"}
        caption = f"The same map{setting}, by targets hit."
        charts.append(Chart(f"{name}-targets", caption, "embedding", result, options))
    return charts


def _mark(row: dict[str, Any]) -> str:
    side, share = ("higher", row["higher"]) if row["higher"] > 0.5 else ("lower", 1 - row["higher"])
    return (
        f"What marks {row['algorithm']} is the {row['meaning']} ({row['feature']}): it is {side} "
        f"than in {share:.0%} of the others' runs on the same function."
    )


def _clusters(scope: Scope, by: str, kind: str, name: Callable[[Any], str]) -> Content:
    runs = scope.once(described)
    runs.require_two(by)
    result: Clustering = models.cluster(runs.frame, by=by)
    pairs = result.pairs
    pairs = pairs.assign(first=pairs["first"].map(name), second=pairs["second"].map(name))
    findings = []
    if len(pairs) > 1:
        nearest, farthest = (
            f"{pairs['first'][end]} and {pairs['second'][end]}" for end in (0, len(pairs) - 1)
        )
        alike = f"Of the {kind}, {nearest} give the most similar runs, and {farthest} the least."
        findings = [alike + scope.basis(run_ids(runs.frame))]
    tree = f"Ward's clustering of the {kind}: those that join further left are more alike."
    cells = "Distances between mean feature vectors, from 0 (nearest pair) to 1 (farthest)."
    return Content(
        [
            Chart(f"{kind}-dendrogram", tree, "dendrogram", result),
            Chart(f"{kind}-distances", cells, "distances", result),
            Table(f"{kind}-distances", "Euclidean distances, nearest first", pairs, open=False),
        ],
        findings,
        [*runs.notes, *result.notes],
    )

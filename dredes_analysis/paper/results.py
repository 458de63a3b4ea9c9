"""What `analyse_paper` returns, and its scores beside the published ones."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pandas as pd

from dredes_analysis.models.results import (
    Classification,
    Clustering,
    CrossValidation,
    Embedding,
    Regression,
)
from dredes_analysis.paper import published
lazy from dredes_analysis.selection import FeatureSelection

SCORE_COLUMNS = (
    *("task", "length", "feature_set", "metric"),
    *("score", "sd", "baseline", "chance", "published", "held_out", "selected_on_all_data"),
)
# Each field of `PaperResults` that has a score, with its heading.
TASKS = {
    "variant_per_function": "Variant, per function",
    "variant_kfold": "Variant, k-fold",
    "variant_logo": "Variant, functions held out",
    "function": "Function, k-fold",
    "function_held_out": "Function, instances held out",
    "bbob_group": "BBOB group, k-fold",
    "bbob_group_held_out": "BBOB group, functions held out",
    "ranking_group": "Group by ranking, k-fold",
    "ranking_group_held_out": "Group by ranking, functions held out",
    "performance": "Targets hit, k-fold",
    "performance_held_out": "Targets hit, functions held out",
    "performance_per_variant": "Targets hit per variant, k-fold",
    "performance_per_variant_held_out": "Targets hit per variant, functions held out",
}


@dataclass(frozen=True, eq=False)
class PaperResults:
    """Every result for one feature set and length; None where the archive cannot support it."""

    embedding: Embedding | None
    variant_clusters: Clustering | None
    function_clusters: Clustering | None
    variant_per_function: Classification | None
    variant_kfold: Classification | None
    variant_logo: Classification | None
    function: Classification | None
    function_held_out: Classification | None
    bbob_group: Classification | None
    bbob_group_held_out: Classification | None
    ranking_group: Classification | None
    ranking_group_held_out: Classification | None
    performance: Regression | None
    performance_held_out: Regression | None
    performance_per_variant: Regression | None
    performance_per_variant_held_out: Regression | None


@dataclass(frozen=True, repr=False, eq=False)
class PaperAnalysis:
    """The result of `analyse_paper`.

    Attributes:
        results: By feature set and length.
        selection: The Boruta selection behind the feature set "boruta", if that was run.
        function_groups: The groups of `ranking_group`, by function_id.
        notes: What was left out or relaxed, and why.
        seconds: The wall time of each `step`, `feature_set` and `length` when it was computed.
    """

    results: dict[tuple[str, int], PaperResults]
    selection: FeatureSelection | None
    function_groups: dict[int, str]
    notes: tuple[str, ...]
    seconds: pd.DataFrame

    @property
    def scores(self) -> pd.DataFrame:
        """A row per task, length, feature set and metric, with `baseline` and `published`.

        `sd` is over the folds, or over the models where each function or variant has its own.
        """
        rows = [
            {"task": task, "length": length, "feature_set": feature_set}
            | row
            | {"published": published.SCORES.get((task, row["metric"]), {}).get(length, math.nan)}
            for (feature_set, length), results in self.results.items()
            for task, result in vars(results).items()
            if isinstance(result, CrossValidation)
            for row in _score_rows(result)
        ]
        return pd.DataFrame(rows, columns=SCORE_COLUMNS)

    @property
    def per_function(self) -> pd.DataFrame:
        """The paper's table 3: the scores of `variant_per_function`, with `published` accuracy."""
        tables = []
        for (feature_set, length), results in self.results.items():
            if results.variant_per_function is not None:
                table = results.variant_per_function.scores
                printed = dict(enumerate(published.ACCURACY_PER_FUNCTION.get(length, ()), start=1))
                tables.append(
                    table.assign(
                        feature_set=feature_set,
                        length=length,
                        published=table["function_id"].map(printed),
                    )
                )
        return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()

    def __repr__(self) -> str:
        scores = self.scores
        scores = scores[scores["metric"] != "f1"].set_index(["task", "length"])
        table = scores.groupby(["task", "length"], sort=False)[["baseline", "published"]].first()
        for feature_set, part in scores.groupby("feature_set", sort=False):
            table[feature_set] = part["score"]
        text = table.sort_index().to_string(float_format="{:.3f}".format, na_rep="-")
        return "\n".join(["PaperAnalysis: accuracy, or R² for performance", text, *self.notes])


def _score_rows(result: CrossValidation) -> Iterator[dict[str, Any]]:
    prefixes = {"accuracy": "", "f1": "f1_"} if isinstance(result, Classification) else {"r2": ""}
    for metric, prefix in prefixes.items():
        yield {
            "metric": metric,
            "score": getattr(result, metric),
            "sd": (result.scores if result.per else result.folds)[metric].std(),
            "baseline": getattr(result, f"{prefix}baseline"),
            "chance": getattr(result, f"{prefix}chance"),
            "held_out": result.held_out,
            "selected_on_all_data": result.selected_on_all_data,
        }

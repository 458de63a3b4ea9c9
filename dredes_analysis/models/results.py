"""What the analyses return: small frozen records of tidy tables."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from dredes_analysis.common.errors import DredesError
from dredes_analysis.models.fitted import FittedModel, FittedModels
from dredes_analysis.models.training import Training


@dataclass(frozen=True, repr=False, eq=False)
class CrossValidation:
    """What classifications and regressions share.

    Attributes:
        target: What was predicted.
        cv: The protocol's name, or the class of the splitter.
        per: The identity column with a separate model for each value, or None.
        keys: The columns that lead `scores` and `folds` and tell the models apart: `per`, and
            `output` if there are several.
        scores: A row per model: `runs`, each score, its `baseline`, `chance`, the scores' standard
            deviation over the folds (`accuracy_sd`, ...), `baseline_from` and `held_out`.
        folds: A row per fold: `fold` (under "logo", the function held out), `runs`, each score,
            `baseline` and `chance`.
        predictions: A row per test of a run, indexed like the features: `fold`, `actual`,
            `predicted`, what the `baseline` predicted, and a classifier's `probability`.
        notes: Sentences to show beside the scores, such as which runs or columns were left out.
        selected_on_all_data: Whether the test runs helped to choose the features.
        trainings: For each model, the data and settings that `fit` needs.
    """

    target: str
    cv: str
    per: str | None
    keys: tuple[str, ...]
    scores: pd.DataFrame
    folds: pd.DataFrame
    predictions: pd.DataFrame
    notes: tuple[str, ...]
    selected_on_all_data: bool
    trainings: dict[tuple[Any, ...], Training] | None

    @property
    def baseline(self) -> float:
        """The best score without features, knowing each label that the folds let through."""
        return float(self.scores["baseline"].mean())

    @property
    def chance(self) -> float:
        """The score of giving every run the same prediction."""
        return float(self.scores["chance"].mean())

    @property
    def held_out(self) -> str:
        """What the model had not seen of a test run: "functions", "instances", or just "runs"."""
        return " or ".join(self.scores["held_out"].unique())

    def fit(self) -> Any:
        """Fit the same model to all the runs, to explain it, save it or apply it elsewhere.

        The result is a `FittedModel`, or `FittedModels` with `per=` or several outputs.

        >>> da.classify(features, folds=2).fit().predict(archive.select(function_id=1))
        """
        if self.trainings is None:
            raise DredesError("this result holds scores only; run classify or regress again")
        models: dict[Any, FittedModel] = {key: each.fitted for key, each in self.trainings.items()}
        first = next(iter(models.values()))
        if not self.keys:
            return first
        return FittedModels(first.extraction, first.scaled_per_function, self.per, models)

    def scores_only(self) -> Self:
        """This result without its features, which makes it small enough to store.

        >>> small = da.classify(features, folds=2).scores_only()
        """
        return replace(self, trainings=None)

    def _describe(self, score: str, more: str = "") -> str:
        per = f" per {self.per}" if self.per else ""
        sources = self.scores["baseline_from"].unique()
        source = f", from {sources[0]}" if len(sources) == 1 else ""
        runs = len(self.predictions) // self.scores.get("output", pd.Series([0])).nunique()
        headline = (
            f"{type(self).__name__} of {self.target}{per}: {score} (baseline "
            f"{self.baseline:.3f}{source}){more}; {self.held_out} held out, "
            f"{self.folds['fold'].nunique()} folds, {runs:,} runs"
        )
        return "\n  ".join([headline, *self.notes])


@dataclass(frozen=True, repr=False, eq=False)
class Classification(CrossValidation):
    """The result of `classify`. The scores in `scores` and `folds` are `accuracy` and `f1`.

    Attributes:
        labels: F1 per label and fold: `fold`, `label`, `f1`, `baseline`, `chance`.
        confusion: Counts of runs; rows are the actual labels, columns the predicted ones. With
            several outputs, `output` leads the rows here and the columns of `labels`.
    """

    labels: pd.DataFrame
    confusion: pd.DataFrame

    @property
    def accuracy(self) -> float:
        """The share of runs labelled correctly; `chance` is the commonest label's share."""
        return float(self.scores["accuracy"].mean())

    @property
    def f1(self) -> float:
        """F1, averaged over the labels."""
        return float(self.scores["f1"].mean())

    @property
    def f1_baseline(self) -> float:
        """The F1 of the baseline's predictions, or `f1_chance` if that is higher."""
        return float(self.scores["f1_baseline"].mean())

    @property
    def f1_chance(self) -> float:
        """The F1 of guessing each label as often as it occurs."""
        return float(self.scores["f1_chance"].mean())

    def __repr__(self) -> str:
        f1 = f", F1 {self.f1:.3f} (baseline {self.f1_baseline:.3f})"
        return self._describe(f"accuracy {self.accuracy:.3f}", f1)


@dataclass(frozen=True, repr=False, eq=False)
class Regression(CrossValidation):
    """The result of `regress`. The scores in `scores` and `folds` are `r2` and `mae`."""

    @property
    def r2(self) -> float:
        """The share of the target's variance that the held-out predictions explain."""
        return float(self.scores["r2"].mean())

    def __repr__(self) -> str:
        return self._describe(f"R² {self.r2:.3f}")


@dataclass(frozen=True, repr=False, eq=False)
class Clustering:
    """The result of `cluster`.

    Attributes:
        by: The identity column whose values were clustered.
        profiles: The mean scaled feature vector of each value.
        distances: The Euclidean distances between the profiles, as a square table.
        linkage: SciPy's Ward linkage; its leaves are the rows of `distances`.
        notes: Sentences to show beside the result.
    """

    by: str
    profiles: pd.DataFrame
    distances: pd.DataFrame
    linkage: np.ndarray
    notes: tuple[str, ...]

    @property
    def pairs(self) -> pd.DataFrame:
        """Each pair once, nearest first: `first`, `second`, `distance`."""
        first, second = np.triu_indices(len(self.distances), k=1)
        names = self.distances.index
        distance = self.distances.to_numpy()[first, second]
        pairs = pd.DataFrame({"first": names[first], "second": names[second], "distance": distance})
        return pairs.sort_values("distance", kind="stable", ignore_index=True)

    def __repr__(self) -> str:
        pairs = self.pairs
        nearest, farthest = (
            f"{pairs['first'][i]} and {pairs['second'][i]}" for i in pairs.index[[0, -1]]
        )
        headline = (
            f"Clustering of {len(self.distances)} values of {self.by}: "
            f"nearest {nearest}; farthest {farthest}"
        )
        return "\n  ".join([headline, *self.notes])


@dataclass(frozen=True, repr=False, eq=False)
class Embedding:
    """The result of `embed`.

    Attributes:
        points: A row per embedded run: the identity columns, `x`, `y`, and the performance
            column (such as `targets_hit`) if one was given.
        perplexity: The perplexity that t-SNE used.
        total_runs: How many runs the points were sampled from.
    """

    points: pd.DataFrame
    perplexity: float
    total_runs: int

    def __repr__(self) -> str:
        return (
            f"Embedding of {len(self.points):,} of {self.total_runs:,} runs: "
            f"t-SNE with perplexity {self.perplexity:g}"
        )


@dataclass(frozen=True, repr=False, eq=False)
class Explanation:
    """The result of `explain`.

    Attributes:
        features: The explained runs, as the model sees them.
        values: SHAP values, shaped (runs, features, outputs).
        baseline: The mean output on the background runs, indexed by output: a classifier's
            labels or a regressor's targets. A run's values add up to its output minus this. Where
            each value of `per` has its own model, it is a table with a row for each.
        per: The identity column by which `importance` is divided, or None.
    """

    features: pd.DataFrame
    values: np.ndarray
    baseline: Any
    per: str | None = None

    @property
    def by_output(self) -> pd.DataFrame:
        """Mean |SHAP| with a row per feature, most important first, and a column per output."""
        table = pd.DataFrame(
            np.abs(self.values).mean(axis=0),
            index=self.features.columns.rename("feature"),
            columns=self.baseline.axes[-1],
        )
        return table.iloc[np.argsort(-table.to_numpy().sum(axis=1), kind="stable")]

    @property
    def overall(self) -> pd.DataFrame:
        """`feature` and `importance` (mean |SHAP| summed over the outputs), largest first."""
        return self.by_output.sum(axis=1).reset_index(name="importance")

    @property
    def importance(self) -> pd.DataFrame:
        """The same as `overall`, but for each value of `per` if that is set."""
        if self.per is None:
            return self.overall
        features = self.features.columns.rename("feature")
        sizes = pd.DataFrame(np.abs(self.values).sum(axis=2), self.features.index, features)
        table = sizes.groupby(level=self.per).mean().stack().reset_index(name="importance")
        return table.sort_values(
            [self.per, "importance"], ascending=[True, False], ignore_index=True
        )

    def __repr__(self) -> str:
        leaders = ", ".join(map(str, self.overall["feature"].head(3)))
        return f"Explanation of {len(self.features):,} runs; most important: {leaders}"


@dataclass(frozen=True, repr=False, eq=False)
class BehaviourChange:
    """The result of `behaviour_change`.

    Attributes:
        scores: A row per run and boundary between two windows: the identity columns,
            `generation` (the first after the boundary) and `change`.
        profile: `change` over the runs: `study`, `algorithm`, `dimension`, `function_id`,
            `generation`, `change` (the median), `low` and `high` (the quartiles).
        peaks: Each run's row of `scores` with the largest change.
    """

    scores: pd.DataFrame
    profile: pd.DataFrame
    peaks: pd.DataFrame

    def __repr__(self) -> str:
        low, median, high = self.peaks["generation"].quantile([0.25, 0.5, 0.75])
        return (
            f"BehaviourChange of {len(self.peaks):,} runs: largest at generation {median:.0f} "
            f"in the median run (quartiles {low:.0f} and {high:.0f})"
        )

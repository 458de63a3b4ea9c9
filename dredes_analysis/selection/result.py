"""The outcome of a vote on features, and the paper's tables of it."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Real
from typing import Self

import pandas as pd

from dredes_analysis.common.errors import DredesError
from dredes_analysis.selection.groups import describe


@dataclass(frozen=True, repr=False, eq=False)
class FeatureSelection:
    """What `select_features` found. `columns` names the features, and `transform` keeps them.

    Attributes:
        target: What the features should tell apart.
        share: Of the groups that must confirm a feature.
        groups: A row per group: `length`, `function_id`, `runs`, its `candidates`, how many of
            those were `distinct` and `confirmed`, the `forests` fitted, and `cpu_seconds`.
        confirmed: A row per group and a column per feature; missing where it was not tried.
        importances: Likewise, the mean importance in Boruta's forests.
    """

    target: str
    share: float
    groups: pd.DataFrame
    confirmed: pd.DataFrame
    importances: pd.DataFrame

    @property
    def columns(self) -> list[str]:
        """The selected features, most important first."""
        return self.selected["feature"].tolist()

    @cached_property
    def selected(self) -> pd.DataFrame:
        """A row per selected feature: `feature`, `series`, `calculator`, `parameters`, the
        `votes` of the groups, and its share of their `importance`."""
        votes = self._votes[self._votes >= self._needed]
        importances = self.importances[votes.index]
        # Groups with fewer candidates give each more importance, but all should count the same.
        shares = importances.div(importances.sum(axis=1), axis=0).fillna(0)
        table = _name_parts(votes.index).assign(
            votes=votes.to_numpy(), importance=shares.mean().to_numpy(dtype=float)
        )
        table = table.sort_values("importance", ascending=False, kind="stable")
        table = table.drop_duplicates(["series", "calculator"], ignore_index=True)
        return table.assign(importance=table["importance"] / table["importance"].sum())

    @property
    def by_series(self) -> pd.DataFrame:
        """The paper's table 1: `series`, `selected`, `total_importance`, `average_importance`."""
        series = pd.Index(_name_parts(self.confirmed.columns)["series"].unique(), name="series")
        table = self.selected.groupby("series")["importance"].agg(
            selected="size", total_importance="sum"
        )
        table = table.reindex(series, fill_value=0).reset_index()
        return table.assign(average_importance=table["total_importance"] / table["selected"])

    @property
    def by_calculator(self) -> pd.DataFrame:
        """The paper's table 2: `calculator`, its `parameters`, and the `series` they apply to."""
        table = self.selected.sort_values("series").groupby(["calculator", "parameters"])
        return table["series"].agg(", ".join).reset_index()

    @property
    def reason(self) -> str | None:
        """Why nothing was selected and what to relax, or None if something was."""
        if self.columns:
            return None
        most, count = self._votes.max(), len(self.groups)
        if most == 0:
            ran = self.confirmed.notna().any(axis=1).sum()
            return (
                f"Boruta confirmed no feature in the {ran} groups that it ran on: none tells "
                f"{self.target} apart better than shuffled copies do. Use more runs, longer "
                "series, other features or a lower share."
            )
        rates = self.groups["confirmed"] / self.groups["candidates"]
        strictest = self.groups.astype(object).loc[rates.idxmin()]
        lower = (
            f"call with_share({math.floor(most / count * 1e4) / 1e4})"
            if self._most_votes_of_a_dropped_feature < most
            else "select again with a lower share"
        )
        return (
            f"No feature was confirmed in {self._needed} of the {count} groups; the best had "
            f"{most}. The strictest group, {describe(strictest.length, strictest.function_id)}, "
            f"confirmed {strictest.confirmed} of {strictest.candidates} candidates. Leave it out, "
            f"use more runs, or {lower}."
        )

    def transform(self, features: pd.DataFrame) -> pd.DataFrame:
        """The selected columns, marked so that models label their scores as optimistic."""
        if self.reason:
            raise DredesError(self.reason)
        if missing := [name for name in self.columns if name not in features.columns]:
            raise DredesError(
                f"the features lack {len(missing)} of the selected columns, such as "
                f"{missing[0]!r}; extract the feature set that they were selected from"
            )
        reduced = features[self.columns]
        reduced.attrs = features.attrs | {"selected_on_all_data": True}
        return reduced

    def with_share(self, share: float) -> Self:
        """The same votes under another required share, without running Boruta again."""
        if votes_needed(share, len(self.groups)) <= self._most_votes_of_a_dropped_feature:
            raise DredesError(
                f"features that might reach a share of {share} were dropped on the way; "
                f"call select_features with share={share}, or with prune=False"
            )
        return replace(self, share=share)

    def __repr__(self) -> str:
        heading = (
            f"FeatureSelection: {len(self.columns)} of {self.confirmed.shape[1]} features for "
            f"{self.target}, confirmed in at least {self._needed} of {len(self.groups)} groups"
        )
        details = self.reason or self.by_series.to_string(
            index=False, float_format="{:.3f}".format, na_rep="-", max_rows=20
        )
        return f"{heading}\n{details}"

    @property
    def _needed(self) -> int:
        return votes_needed(self.share, len(self.groups))

    @cached_property
    def _votes(self) -> pd.Series:
        return self.confirmed.sum().astype(int)

    @property
    def _most_votes_of_a_dropped_feature(self) -> int:
        """Had it been confirmed in every group that skipped it."""
        skipped = self.confirmed.isna().sum()
        return max((self._votes + skipped)[skipped > 0], default=0)


def votes_needed(share: float, groups: int) -> int:
    if not isinstance(share, Real) or not 0 < share <= 1:
        raise DredesError(f"share must be above 0 and at most 1, not {share!r}")
    # 0.28 * 25 is a little over 7 in floating point.
    return max(1, math.ceil(round(share * groups, 9)))


def _name_parts(features: pd.Index) -> pd.DataFrame:
    """tsfresh names a feature series__calculator__parameter__parameter..."""
    rows = []
    for feature in features:
        series, _, rest = str(feature).partition("__")
        calculator, _, parameters = rest.partition("__")
        rows.append((feature, series, calculator, parameters.replace("__", ", ")))
    return pd.DataFrame(rows, columns=["feature", "series", "calculator", "parameters"])

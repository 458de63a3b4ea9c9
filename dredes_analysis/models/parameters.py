"""Which module or parameter of an algorithm matters on which function."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import r2_score
from sklearn.model_selection import KFold

from dredes_analysis.common.checks import whole_number
from dredes_analysis.common.errors import DredesError, did_you_mean
from dredes_analysis.common.parallel import run_tasks
from dredes_analysis.forest import ExtraTreesRegressor
from dredes_analysis.models.runs import check_archive
from dredes_analysis.querying.archive import Archive
from dredes_analysis.store import RATES
lazy from dredes_analysis.forest import shap_values
lazy from dredes_analysis.tables import aocc

ENTRANT = ["study", "algorithm"]
PROBLEM = ["suite", "dimension", "function_id"]
# Unless a user sets them, these follow from the population size, the weights and each other.
DERIVED = ("parents", *RATES)
# These are missing where they do not apply, which the module or optimiser already tells.
OF_CMA_ES = ("population_size", "sigma", "mean", "restart")
OF_MODULES = ("interval", "history", "trees", "share", "guide_probability", "forest", "switch_at")
DEFAULT = "default"
TREES = 30


@dataclass(frozen=True, repr=False, eq=False)
class ParameterImportance:
    """The result of `parameter_importance`. All sizes are in AOCC, which runs from 0 to 1.

    Attributes:
        importance: A row per suite, dimension, function and `parameter`. `importance` is the mean
            absolute SHAP value, the largest first.
        effects: The same for each `value` of a parameter: its mean SHAP value, the `effect`, is
            positive where that value helps.
        values: Every SHAP value: a row per function and algorithm, and a column per parameter.
        scores: A row per function: the number of `algorithms`, the `budget`, the `noise` (the
            standard error of an algorithm's AOCC), and the `r2` of predicting the AOCC of held-out
            algorithms from their settings, beside its `baseline`.
        notes: Sentences to show beside the result.
    """

    importance: pd.DataFrame
    effects: pd.DataFrame
    values: pd.DataFrame
    scores: pd.DataFrame
    notes: tuple[str, ...]

    @property
    def overall(self) -> pd.DataFrame:
        """Each `parameter` with its mean `importance` over the functions, the largest first."""
        means = self.importance.groupby("parameter")["importance"].mean()
        return means.sort_values(ascending=False, kind="stable").reset_index()

    def __repr__(self) -> str:
        leaders = (f"{name} ({size:.3f})" for name, size in self.overall.head(3).to_numpy())
        headline = (
            f"ParameterImportance: the AOCC depends most on {', '.join(leaders)}; "
            f"its noise is {self.scores['noise'].mean():.3f}"
        )
        return "\n  ".join([headline, *self.notes])


def parameter_importance(
    archive: Archive,
    parameters: str | Sequence[str] | pd.DataFrame | None = None,
    *,
    budget: int | None = None,
    folds: int = 5,
    seed: int = 0,
) -> ParameterImportance:
    """Divide the differences in AOCC between algorithms among their settings, by SHAP.

    Args:
        parameters: Columns of the view `algorithms`; by default all in which the algorithms differ.
            For recorded or imported algorithms, a table of your own with a row for each
            `algorithm` and a column for each setting.
        budget: The evaluations over which AOCC is taken; by default as in `aocc`.
        folds: How many folds of algorithms test the model.
        seed: Seeds the trees and the folds.

    >>> da.parameter_importance(archive.select(function_id=[1, 10])).importance
    """
    folds = whole_number(folds, "folds", 2)
    settings, notes = _settings(archive, parameters)
    areas = aocc(archive, budget).query("main and not cut_short")
    areas = areas[areas.set_index(ENTRANT).index.isin(settings.index)]
    tasks = {
        key: (rows, settings.loc[rows.set_index(ENTRANT).index])
        for key, rows in areas.groupby(PROBLEM)
    }
    tasks = {key: task for key, task in tasks.items() if task[1].nunique().max() > 1}
    if not tasks:
        raise DredesError("no function has runs of two settings over the same budget")
    compared = pd.concat(its_settings for _, its_settings in tasks.values()).index
    if len(absent := settings.index.difference(compared)):
        notes += (f"Left out, since they had a smaller budget or no rival: {_listed(absent)}.",)

    explain = partial(_explain, folds, seed)
    results = run_tasks(explain, tasks.values(), "Weighing parameters", threads=True)
    shap, scores = (dict(zip(tasks, each, strict=True)) for each in zip(*results, strict=True))
    values = pd.concat(shap, names=PROBLEM).rename_axis(columns="parameter")
    long = values.stack().dropna().rename("effect").reset_index()
    long = long.join(settings.stack().rename("value"), on=[*ENTRANT, "parameter"])
    by = [*PROBLEM, "parameter"]
    importance = long.assign(importance=long["effect"].abs()).groupby(by)["importance"].mean()
    summary = pd.DataFrame(scores.values(), pd.MultiIndex.from_tuples(scores, names=PROBLEM))
    if not summary["r2"].median() > 0:
        notes += (
            "The settings do not predict the AOCC of held-out algorithms, so this describes only "
            "the algorithms that ran. A grid of settings would tell more.",
        )
    return ParameterImportance(
        importance=importance.reset_index().sort_values(
            [*PROBLEM, "importance"], ascending=[True] * len(PROBLEM) + [False], ignore_index=True
        ),
        effects=long.groupby([*by, "value"], sort=False)["effect"].mean().reset_index(),
        values=values,
        scores=summary.reset_index(),
        notes=notes,
    )


def _settings(archive: Archive, parameters: Any) -> tuple[pd.DataFrame, tuple[str, ...]]:
    """A row for each algorithm whose settings are known, and a column for each that varies."""
    check_archive(archive)
    view = archive.sql("FROM algorithms")
    if isinstance(parameters, pd.DataFrame):
        table = _own_settings(view, parameters)
    else:
        table = _stated_settings(view)
        if parameters is not None:
            wanted = [parameters] if isinstance(parameters, str) else list(parameters)
            for name in wanted:
                if name not in table.columns:
                    raise DredesError(f"unknown parameter {name!r}{did_you_mean(name, table)}")
            table = table[list(dict.fromkeys(wanted))]
    table = table.astype(object).where(table.notna(), DEFAULT)
    if (table := table.loc[:, table.nunique() > 1]).empty:
        raise DredesError(
            "the algorithms do not differ in any known module or parameter. For recorded or "
            "imported ones, pass a table of their settings as parameters="
        )
    notes: tuple[str, ...] = ()
    if len(unknown := view.set_index(ENTRANT).index.difference(table.index)):
        notes = (f"Left out, since their settings are not known: {_listed(unknown)}.",)
    return _joined_where_inseparable(table).rename_axis(columns="parameter"), notes


def _stated_settings(view: pd.DataFrame) -> pd.DataFrame:
    table = view[view["stated"].notna()].set_index(ENTRANT)
    for name in DERIVED:
        table[name] = table[name].where([name in stated for stated in table["stated"]])
    is_cma_es = table["modules"].notna()
    switches = table.select_dtypes(["bool", "boolean"]).columns
    table[switches] = table[switches].fillna(False)
    for name in (*OF_CMA_ES, *OF_MODULES):
        applies = table[name].notna() | (is_cma_es & (name in OF_CMA_ES))
        if table[name][applies].nunique(dropna=False) < 2:
            table[name] = None
    return table.drop(columns=["modules", "stated"])


def _own_settings(view: pd.DataFrame, given: pd.DataFrame) -> pd.DataFrame:
    if "algorithm" not in given.columns:
        named = "algorithm" in given.index.names
        given = (given if named else given.rename_axis("algorithm")).reset_index()
    keys = [key for key in ENTRANT if key in given.columns]
    if given.duplicated(keys).any():
        raise DredesError("an algorithm has several rows in the table of parameters; keep one")
    table = view[ENTRANT].merge(given.astype(dict.fromkeys(keys, str)), on=keys)
    if table.empty:
        choices = did_you_mean("", view["algorithm"])
        raise DredesError(f"the table of parameters names no algorithm of the archive{choices}")
    return table.set_index(ENTRANT)


def _joined_where_inseparable(table: pd.DataFrame) -> pd.DataFrame:
    """Parameters that take a few values and always change together become one, named for all."""
    alike: dict[Any, list[Any]] = {}
    for name, column in table.items():
        codes = pd.factorize(column)[0]
        # Values drawn at random all differ, and yet their effects can be told apart.
        is_drawn = codes.max() + 1 == len(codes) > 3
        alike.setdefault(name if is_drawn else codes.tobytes(), []).append(name)
    return pd.DataFrame(
        {
            ", ".join(map(str, names)): table[names[0]]
            if len(names) == 1
            else table[names].astype(str).agg(", ".join, axis=1)
            for names in alike.values()
        }
    )


def _explain(
    folds: int, seed: int, task: tuple[pd.DataFrame, pd.DataFrame]
) -> tuple[pd.DataFrame, dict[str, float]]:
    areas, settings = task
    settings = settings.loc[:, settings.nunique() > 1]
    X = np.column_stack([_places(column) for _, column in settings.items()])
    y = areas["aocc"].to_numpy()
    trees, predicted = ExtraTreesRegressor(TREES, random_state=seed), np.zeros(len(y))
    for train, test in KFold(min(folds, len(y)), shuffle=True, random_state=seed).split(X):
        predicted[test] = trees.fit(X[train], y[train], False).predict(X[test])
    values = shap_values(trees.fit(X, y, False), X)
    return pd.DataFrame(values, settings.index, settings.columns), {
        "algorithms": len(y),
        "budget": areas["budget"].max(),
        "noise": (areas["std"] ** 2 / areas["runs"]).mean() ** 0.5,
        "r2": r2_score(y, predicted) if np.ptp(y) > 0 else np.nan,
        "baseline": 0.0,
    }


def _places(column: pd.Series) -> np.ndarray:
    """Each value's place among the distinct ones: numbers in their order, and then text."""
    distinct = sorted(column.unique(), key=lambda value: (isinstance(value, str), value))
    return pd.Index(distinct, dtype=object).get_indexer(column)


def _listed(entrants: pd.Index) -> str:
    names = entrants.get_level_values("algorithm")
    return ", ".join(names[:10]) + (f" and {len(names) - 10:,} more" if len(names) > 10 else "")

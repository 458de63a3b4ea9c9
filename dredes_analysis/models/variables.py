"""Which variables of an objective matter, judged from the points that optimisers evaluated."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from dredes_analysis.common.checks import whole_number
from dredes_analysis.common.errors import DredesError
from dredes_analysis.common.parallel import run_tasks
from dredes_analysis.forest import ExtraTreesRegressor, permutation_importances
from dredes_analysis.models.runs import check_archive
from dredes_analysis.querying.archive import Archive

PROBLEM = ["study", "dimension", "function_id", "instance"]
SHORTEST_STRETCH = 200
POINTS_PER_VARIABLE = 10
STRETCHES_PER_RUN = 4
FEWEST_POINTS = 40
FOLDS, TREES, TREND_DEGREE = 4, 20, 3
# Where the values are pure noise, an importance from n points scatters by about this over √n.
NOISE = 0.45
LEAST_IMPORTANCE = 0.03

# The first points of the first runs, taking the algorithms in turn, until there are enough.
POINTS = f"""
    WITH lengths AS (
        SELECT run_id, {", ".join(PROBLEM)}, algorithm, run,
               greatest({SHORTEST_STRETCH}, {POINTS_PER_VARIABLE} * dimension) AS stretch,
               least(max(evaluations), {STRETCHES_PER_RUN} * stretch) AS wanted
        FROM points GROUP BY run_id, {", ".join(PROBLEM)}, algorithm, run
    ),
    chosen AS (
        SELECT run_id, stretch, wanted FROM lengths
        QUALIFY sum(wanted) OVER (PARTITION BY {", ".join(PROBLEM)} ORDER BY run, algorithm)
            - wanted < $stretches * stretch
    )
    SELECT {", ".join(PROBLEM)}, run_id, stretch, evaluations, f, x
    FROM points JOIN chosen USING (run_id)
    WHERE evaluations <= wanted AND isfinite(f) AND isfinite(list_sum(x))
    ORDER BY {", ".join(PROBLEM)}, run, algorithm, evaluations
"""


@dataclass(frozen=True, repr=False, eq=False)
class VariableImportance:
    """The result of `variable_importance`.

    Attributes:
        importance: A row per study, dimension, function, instance and `variable` (its place in
            `x`, from 0), the most important first. `importance` runs from about 0 to about 1,
            and `matters` says whether it is clear of the noise.
        scores: A row per instance: the `points` used, the trees' `r2` on held-out points, their
            `baseline` from time and run alone, and the quadratic model's `quadratic_r2`.
        notes: Sentences to show beside the result.
    """

    importance: pd.DataFrame
    scores: pd.DataFrame
    notes: tuple[str, ...]

    @property
    def overall(self) -> pd.DataFrame:
        """The mean `importance` over each function's instances, the most important first."""
        function = PROBLEM[:-1]
        means = self.importance.groupby([*function, "variable"])["importance"].mean().reset_index()
        order = [True] * len(function) + [False]
        return means.sort_values([*function, "importance"], ascending=order, ignore_index=True)

    def __repr__(self) -> str:
        table = self.importance
        if len(self.scores) == 1:
            found = [f"x[{number}]" for number in table["variable"][table["matters"]]]
            listed = f": {', '.join(found[:12])}{', …' * (len(found) > 12)}" if found else ""
            finding = f"{len(found)} of {len(table)} variables matter{listed}"
        else:
            finding = (
                f"{table['matters'].mean():.0%} of the variables matter, "
                f"over {len(self.scores):,} instances"
            )
        return "\n  ".join([f"VariableImportance: {finding}", *self.notes])


def variable_importance(
    archive: Archive, *, stretches: int = 12, seed: int = 0
) -> VariableImportance:
    """Rank the variables of each objective by how much its value depends on them.

    It needs runs that kept their points, and makes no further evaluations. In each stretch of
    consecutive evaluations, two models predict the value from the point: extra trees and a
    quadratic. A variable's importance is how much worse they do without it.

    Args:
        stretches: About how many stretches to use for each instance. One has 200 evaluations, or
            ten for each variable if that is more.
        seed: Seeds the trees.

    >>> problem = runner.Problem(name="two", objective=lambda x: x[0] + x[2], lower=-1, upper=1)
    >>> study = runner.Study(
    ...     name="two", problems=[problem], dimensions=[4], runs=2, generations=50, points=True
    ... )
    >>> da.variable_importance(runner.run(study, "with-points")).importance
    """
    check_archive(archive)
    points = archive.sql(POINTS, {"stretches": whole_number(stretches, "stretches", 1)})
    if points.empty:
        raise DredesError(
            "the runs did not keep their points. Set points = true in the study, or record them "
            "with Recorder(..., points=True)"
        )
    problems = dict(list(points.groupby(PROBLEM)))
    tasks = {key: found for key, rows in problems.items() if (found := list(_stretches(rows)))}
    lacking = f"fewer than {FEWEST_POINTS} points, or values that never differ"
    if not tasks:
        raise DredesError(f"every instance has {lacking}, which tells nothing of its variables")
    results = run_tasks(partial(_weigh, seed), tasks.values(), "Weighing variables", threads=True)
    tables, scores = (dict(zip(tasks, each, strict=True)) for each in zip(*results, strict=True))
    summary = pd.DataFrame(scores.values(), pd.MultiIndex.from_tuples(scores, names=PROBLEM))
    notes = []
    if left_out := len(problems) - len(tasks):
        notes.append(f"{left_out:,} instances are left out: they have {lacking}.")
    if poor := (summary[["r2", "quadratic_r2"]].max(axis=1) < summary["baseline"] + 0.1).sum():
        notes.append(
            f"On {poor:,} of {len(summary):,} instances the models explain little of the values, "
            "so variables that matter may have gone unnoticed."
        )
    importance = pd.concat(tables, names=PROBLEM).droplevel(-1).reset_index()
    return VariableImportance(importance, summary.reset_index(), tuple(notes))


class Stretch(NamedTuple):
    """Consecutive evaluations."""

    X: np.ndarray
    f: np.ndarray
    time: np.ndarray  # the evaluation's number in its run
    run: np.ndarray
    weight: float


def _stretches(rows: pd.DataFrame) -> Iterator[Stretch]:
    """Each run cut into stretches. Runs too short for one are joined end to end first."""
    X, f, length = np.stack(rows["x"].to_list()), rows["f"].to_numpy(), rows["stretch"].iloc[0]
    time, numbers = rows["evaluations"].to_numpy(), pd.factorize(rows["run_id"])[0]
    runs = rows.groupby(numbers).indices.values()
    pieces = [(run, True) for run in runs if len(run) >= length]
    if short := [run for run in runs if len(run) < length]:
        pieces.append((np.concatenate(short), False))
    for piece, is_one_run in pieces:
        for place, part in enumerate(np.array_split(piece, max(1, len(piece) // length)), start=1):
            if len(part) >= FEWEST_POINTS and f[part].min() < f[part].max():
                # An adaptive search evens out the variables' effects, so early points count most.
                weight = len(part) / (place if is_one_run else 1)
                yield Stretch(X[part], f[part], time[part], numbers[part], weight)


def _weigh(seed: int, stretches: list[Stretch]) -> tuple[pd.DataFrame, dict[str, float]]:
    """A variable without effect drifts as the values fall, and differs from run to run, so it
    seems to predict them. Therefore both models are also told the time and the run."""
    found, scores = [], []
    for X, f, time, run, _ in stretches:
        Z, ranks = _standardised(X), _standardised(rankdata(f))
        trend = np.vander(_standardised(time), TREND_DEGREE + 1)
        if len(runs := np.unique(run)) * POINTS_PER_VARIABLE <= len(run):
            trend = np.column_stack([trend, run[:, None] == runs[1:]])
        by_trees, r2 = _by_trees(Z, ranks, np.column_stack([time, run]), seed)
        # Values suit a smooth bowl, and ranks one with outliers, such as penalties.
        fits = [_by_quadratic(Z, y, trend) for y in (_standardised(f), ranks)]
        by_quadratic, quadratic_r2 = max(fits, key=lambda fit: fit[1])
        found.append(by_trees if np.isnan(quadratic_r2) else (by_trees + by_quadratic) / 2)
        baseline = max(_by_quadratic(Z[:, :0], ranks, trend)[1], 0.0)
        scores.append({"r2": r2, "baseline": baseline, "quadratic_r2": quadratic_r2})
    weights, sizes = np.transpose([(each.weight, len(each.f)) for each in stretches])
    weights, table = weights / weights.sum(), pd.DataFrame(scores)
    importance = weights @ np.array(found)
    noise = NOISE * np.linalg.norm(weights * (1 - table["r2"].clip(0)) / np.sqrt(sizes))
    matters = importance > max(3 * noise, LEAST_IMPORTANCE)
    ranking = pd.DataFrame({"importance": importance, "matters": matters})
    ranking = ranking.reset_index(names="variable").sort_values("importance", ascending=False)
    return ranking, {"points": int(sizes.sum())} | table.mean().to_dict()


def _standardised(x: np.ndarray) -> np.ndarray:
    x = x / np.where(x.any(axis=0), np.abs(x).max(axis=0), 1.0)  # so that no square overflows
    return (x - x.mean(axis=0)) / np.where(np.ptp(x, axis=0) > 0, x.std(axis=0), np.inf)


def _by_trees(
    Z: np.ndarray, y: np.ndarray, context: np.ndarray, seed: int
) -> tuple[np.ndarray, float]:
    """The R² lost on held-out points when a variable is taken from a neighbour in time, and R²."""
    X = np.column_stack([Z, context])
    lost, predicted = np.zeros(X.shape[1]), np.zeros(len(y))
    for fold in range(FOLDS):
        test = np.arange(len(y)) % FOLDS == fold
        trees = ExtraTreesRegressor(TREES, random_state=seed).fit(X[~test], y[~test], False)
        places = np.arange(test.sum())
        neighbours = np.array([places - 1, places + 1]).clip(0, places[-1])
        lost += permutation_importances(trees, X[test], y[test], donors=neighbours) * y[test].var()
        predicted[test] = trees.predict(X[test])
    return lost[: Z.shape[1]] / FOLDS, 1 - np.mean((predicted - y) ** 2)


def _by_quadratic(Z: np.ndarray, y: np.ndarray, trend: np.ndarray) -> tuple[np.ndarray, float]:
    """The share of the remaining error that each variable's terms remove, and the R².

    Unlike trees, this finds a variable whose effect is tiny beside another's, if the fit is close.
    Each point's error is that of a fit without it, which least squares gives in closed form.
    """
    count, d = Z.shape
    has_room_for_products = (d + 1) * (d + 2) <= count
    first, second = np.triu_indices(d) if has_room_for_products else np.diag_indices(d)
    terms = np.column_stack([Z, Z[:, first] * Z[:, second], trend])
    if terms.shape[1] > 0.75 * count:
        return np.zeros(d), np.nan
    # The ridge only keeps terms apart that coincide, such as a binary variable and its square.
    inverse = np.linalg.inv(terms.T @ terms + 1e-9 * np.eye(terms.shape[1]))
    influence = terms @ inverse
    slopes = y @ influence
    residuals, slack = y - terms @ slopes, (1 - (influence * terms).sum(axis=1)).clip(1e-9)
    error, shares = np.abs(residuals / slack).mean() + 1e-9, np.zeros(d)
    for j in np.flatnonzero(Z.any(axis=0)):
        own = [j, *(d + np.flatnonzero((first == j) | (second == j)))]
        undo = influence[:, own] @ np.linalg.inv(inverse[np.ix_(own, own)])
        without = (residuals + undo @ slopes[own]) / (
            slack + (undo * influence[:, own]).sum(axis=1)
        )
        shares[j] = 1 - (error / max(error, np.abs(without).mean())) ** 2
    return shares, 1 - np.mean((residuals / slack) ** 2)

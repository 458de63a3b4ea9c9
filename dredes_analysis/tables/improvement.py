"""The improvement of one algorithm over another, and how sure it is."""

from typing import Any

import numpy as np
import pandas as pd

from dredes_analysis.querying.archive import Archive
from dredes_analysis.tables.arguments import choice, optional_count, stored_name
from dredes_analysis.tables.requirements import Inapplicable
from dredes_analysis.tables.statistics import interval, resampled_means
lazy from dredes_analysis.tables.rank_sums import with_verdicts

MEASURES = ("precision", "f_best")
PAIR = ["study", "algorithm", "after_study", "after_algorithm", "dimension"]
FIRST = ["study", "algorithm", "dimension", "function_id", "after_algorithm", "before", "after"]
FIRST += ["improvement", "low", "high", "p_value", "p_holm"]
AVERAGES = ["average_before", "average_after", "average_improvement", "average_low", "average_high"]
RAW_MATERIAL = ["z", "scale", "before_finals", "before_weights", "after_finals", "after_weights"]


def improvement_table(
    archive: Archive,
    before: str | None = None,
    after: str | None = None,
    measure: str = "precision",
    budget: int | None = None,
) -> pd.DataFrame:
    """The mean precision `before` and `after`, and the `improvement` in percent of `before`.

    It pairs each algorithm with its `+guide` twin, or the two that are named, from any studies.
    Both are read at the largest `budget` that both had. `low` and `high` bound a 95% bootstrap
    interval. `p_value` is that of `compare`, and `p_holm` is corrected for the pair's functions.
    The `average_` columns describe the means over those functions.

    `measure="f_best"` uses raw values, as Mei's thesis does: where those are negative, a gain shows
    as a negative percentage.

    >>> da.improvement_table(archive, before="standard", after="active")
    """
    variables: dict[str, Any] = {
        "before": None if before is None else stored_name(archive, before),
        "after": None if after is None else stored_name(archive, after),
        "budget": optional_count(budget, "budget"),
    }
    table = archive.query("improvement", measure=choice(measure, "measure", MEASURES), **variables)
    if table.empty:
        raise _no_pairs(archive, measure, variables)
    pairs = table.groupby(PAIR)
    # Zero and infinite values are data here, and what they lead to shows in the table.
    with np.errstate(divide="ignore", invalid="ignore"):
        table = table.join(pd.concat(_intervals(rows) for _, rows in pairs))
    tests = pairs["effect"].transform("size")
    table = with_verdicts(table, pairs.ngroup(), tests).drop(columns=RAW_MATERIAL)
    table = table.assign(family="this pair on each of its functions", tests=tests)
    return table[[*FIRST, *AVERAGES, *table.columns.drop([*FIRST, *AVERAGES])]]


def _intervals(rows: pd.DataFrame) -> pd.DataFrame:
    """Bootstrap intervals for one pair of algorithms. Runs are resampled within each function."""
    means, repeated = [], []
    for row in rows.itertuples():
        # A seed for each function keeps its interval the same in any selection.
        random = np.random.default_rng(abs(row.function_id))
        sides = (row.before_finals, row.before_weights), (row.after_finals, row.after_weights)
        sums = [resampled_means(np.column_stack([x * w, w]), random) for x, w in sides]
        means.append([weighted / weights for weighted, weights in map(np.transpose, sums)])
        repeated.append(min(len(row.before_finals), len(row.after_finals)) > 1)
    before, after = np.transpose(means, (1, 2, 0))
    scales = rows["scale"].to_numpy()
    low, high = np.where(repeated, interval(_percent(before, after, scales)), np.nan)
    average = interval(_percent(before.mean(1), after.mean(1), scales[0]))
    average_low, average_high = average if all(repeated) and not np.ptp(scales) else [np.nan] * 2
    columns = {"low": low, "high": high, "average_low": average_low, "average_high": average_high}
    return pd.DataFrame(columns, rows.index)


def _percent(before: np.ndarray, after: np.ndarray, scale: np.ndarray) -> np.ndarray:
    return np.where(before == after, 0, scale * (before - after) / before)


def _no_pairs(archive: Archive, measure: str, variables: dict[str, Any]) -> Inapplicable:
    if measure == "precision" and len(archive.query("improvement", measure="f_best", **variables)):
        lack = "needs precisions, and these runs have no known optimum"
        advice = "; measure='f_best' uses their raw values"
    else:
        first = repr(variables["before"]) if variables["before"] else "an algorithm"
        second = repr(variables["after"]) if variables["after"] else "its +guide twin"
        lack = f"needs {first} and {second} on one function"
        advice = ". Name two algorithms that meet with before= and after="
    return Inapplicable(f"improvement_table {lack}{advice}", f"It {lack}.")

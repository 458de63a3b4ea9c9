"""Distributions of running times: the ECDF, with or without restarts, and attainment."""

from typing import Any

import numpy as np
import pandas as pd

from dredes_analysis.querying.archive import Archive
from dredes_analysis.tables.arguments import Numbers, budget_list, choice, target_list
from dredes_analysis.tables.requirements import measured
lazy from dredes_analysis.tables.restarts import STEP_LISTS, shares_reached

# For each value of `by`, the columns that say nothing.
UNUSED = {
    "suite": ["group", "function_id", "instances"],
    "group": ["function_id", "instances"],
    "function": ["contest", "group"],
}


def ecdf(
    archive: Archive,
    targets: Numbers = None,
    budgets: Numbers = None,
    per_function: bool = False,
    restarts: bool = False,
    by: str = "suite",
) -> pd.DataFrame:
    """The `share` of (run, target) pairs reached within each `budget` of evaluations.

    A curve covers the 51 default targets on all functions of a contest, or with `by="group"` on
    each group of BBOB, or with `by="function"` or `per_function=True` on each function. It ends
    with the entrant's budget, unless `restarts=True` simulates restarts as COCO does. `cross` is
    the median length of the unsuccessful runs, and `cross_share` the curve's height there.

    >>> da.ecdf(archive, budgets=[100, 800])
    >>> da.ecdf(archive, restarts=True, by="group")
    """
    variables = _variables(targets, budgets, per_function, by)
    if restarts:
        table = _with_restarts(measured(archive, "restart_steps", "ecdf", **variables))
    else:
        table = measured(archive, "ecdf", **variables)
    dimension, cross = table["dimension"].where(table["dimension"] > 0), table.pop("cross")
    return table.drop(columns=["curve", *UNUSED[variables["by"]]]).assign(
        budget_per_dimension=table["budget"] / dimension,
        cross=cross,
        cross_per_dimension=cross / dimension,
        cross_share=_heights(table, cross),
        restarts=bool(restarts),
    )


def attainment(
    archive: Archive,
    targets: Numbers = None,
    budgets: Numbers = None,
    per_function: bool = False,
    by: str = "suite",
) -> pd.DataFrame:
    """The `share` of runs that reach each `target` within each `budget`. Defaults as in `ecdf`.

    >>> da.attainment(archive.select(function_id=8), targets=[1, 1e-3])
    """
    variables = _variables(targets, budgets, per_function, by)
    return measured(archive, "attainment", **variables).drop(columns=UNUSED[variables["by"]])


def _variables(targets: Numbers, budgets: Numbers, per_function: bool, by: str) -> dict[str, Any]:
    by = choice(by, "by", list(UNUSED))
    return {
        "targets": target_list(targets),
        "budgets": budget_list(budgets),
        "by": "function" if per_function else by,
    }


def _with_restarts(steps: pd.DataFrame) -> pd.DataFrame:
    """A row for each curve and budget, from the rows of the query restart_steps."""
    shares = shares_reached(steps)
    firsts = np.flatnonzero(~steps["curve"].duplicated())
    ends = [*firsts[1:], len(steps)]
    means = [np.mean(shares[first:end], axis=0) for first, end in zip(firsts, ends, strict=True)]
    table = steps.drop(columns=["budgets", *STEP_LISTS]).iloc[firsts.repeat(list(map(len, means)))]
    place = table.columns.get_loc("function_id") + 1
    table.insert(place, "budget", np.concatenate(steps["budgets"].iloc[firsts].tolist()))
    table.insert(place + 1, "share", np.concatenate(means))
    return table.reset_index(drop=True)


def _heights(table: pd.DataFrame, cross: pd.Series) -> np.ndarray:
    """Each curve's share at its cross, or at its nearest end."""
    budgets, shares, crosses = (x.to_numpy(float) for x in (table["budget"], table["share"], cross))
    heights = np.empty(len(table))
    for rows in table.groupby("curve").indices.values():
        heights[rows] = np.interp(crosses[rows[0]], budgets[rows], shares[rows])
    return np.where(np.isnan(crosses), np.nan, heights)

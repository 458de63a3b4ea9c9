"""The field's performance measures, by target and by budget.

Targets and values are precisions. Where the optimum is unknown they are raw values, in the
direction of the optimisation, and the column `measure` says `f_best`.
"""

from typing import Any

import pandas as pd

from dredes_analysis.common.errors import DredesError
from dredes_analysis.querying.archive import Archive
from dredes_analysis.tables.arguments import (
    Numbers,
    budget_list,
    finite,
    optional_count,
    target_list,
)
from dredes_analysis.tables.requirements import lacking


def targets_hit(archive: Archive, targets: Numbers = None) -> pd.DataFrame:
    """How many targets each run reached; by default, of the 51 precisions from 1e2 to 1e-8.

    >>> targets_hit(archive).groupby("algorithm").targets_hit.mean()
    """
    return measured(archive, "targets_hit", targets=target_list(targets))


def expected_running_time(archive: Archive, targets: Numbers = None) -> pd.DataFrame:
    """All evaluations spent until each run hit the target or ended, divided by the successes.

    `ert` is infinite without a success, and `ert_per_dimension` shows how it scales. The default
    targets are the powers of ten from 1e2 to 1e-8.

    >>> expected_running_time(archive, targets=[1e-8])
    """
    return measured(archive, "expected_running_time", targets=target_list(targets))


def ecdf(
    archive: Archive, targets: Numbers = None, budgets: Numbers = None, per_function: bool = False
) -> pd.DataFrame:
    """The `share` of (run, target) pairs reached within each `budget` of evaluations.

    By default it covers the 51 targets, all functions together, and budgets up to the longest run.

    >>> ecdf(archive, budgets=[100, 800])
    """
    return _shares(archive, "ecdf", targets, budgets, per_function)


def attainment(
    archive: Archive, targets: Numbers = None, budgets: Numbers = None, per_function: bool = False
) -> pd.DataFrame:
    """The `share` of runs that reach each `target` within each `budget`. Defaults as in `ecdf`.

    >>> attainment(archive.select(function_id=8), targets=[1, 1e-3])
    """
    return _shares(archive, "attainment", targets, budgets, per_function)


def aocc(
    archive: Archive, budget: int | None = None, lower: float = 1e-8, upper: float = 1e2
) -> pd.DataFrame:
    """The area over the convergence curve, from 0 to 1, averaged over runs. Higher is better.

    The curve is the log precision, clipped and scaled between `lower` and `upper`. The default
    budget is the study's longest run in that dimension, so give one to compare studies.

    >>> aocc(archive, budget=500).groupby("algorithm").aocc.mean()
    """
    lower, upper = finite("lower", lower), finite("upper", upper)
    if not 0 < lower < upper:
        raise DredesError(f"a log scale needs 0 < lower < upper, not {lower} and {upper}")
    budget = optional_count("budget", budget)
    return measured(archive, "aocc", budget=budget, lower=lower, upper=upper)


def fixed_budget(archive: Archive, budgets: Numbers = None) -> pd.DataFrame:
    """Mean, spread and quartiles of the best value after each budget of evaluations.

    The default budgets are the powers of ten and the longest run. A stopped run keeps its value.

    >>> fixed_budget(archive, budgets=[500])
    """
    return measured(archive, "fixed_budget", budgets=budget_list(budgets), budgets_per_decade=1)


def final_values(archive: Archive) -> pd.DataFrame:
    """Mean, spread and quartiles of the best value at the end of the runs.

    >>> final_values(archive).pivot(index="function_id", columns="algorithm", values="median")
    """
    return measured(archive, "final_values")


def measured(archive: Archive, query: str, **variables: Any) -> pd.DataFrame:
    """The result of a query about objective values, refused if it has no rows."""
    table = archive.query(query, **variables)
    if table.empty:
        has_values = len(archive.sql("FROM run_results LIMIT 1"))
        raise lacking(archive, query, "'evaluations'" if has_values else "'f_best' or 'precision'")
    return table


def _shares(
    archive: Archive, query: str, targets: Numbers, budgets: Numbers, per_function: bool
) -> pd.DataFrame:
    variables = {"targets": target_list(targets), "budgets": budget_list(budgets)}
    table = measured(archive, query, per_function=bool(per_function), **variables)
    return table if per_function else table.drop(columns="function_id")

"""The field's performance measures, by target and by budget.

Targets and values are precisions. Where the optimum is unknown, values and the targets that you
give are raw, and the column `measure` says `f_best`. Default targets are then on the scale `gap`,
which runs from 0 at the best value that any run found on the instance to 100 where runs start.
"""

import pandas as pd

from dredes_analysis.common.checks import finite_number
from dredes_analysis.common.errors import DredesError
from dredes_analysis.querying.archive import Archive
from dredes_analysis.tables.arguments import Numbers, budget_list, optional_count, target_list
from dredes_analysis.tables.requirements import measured

POWERS_OF_TEN = [float(f"1e{power}") for power in range(2, -9, -1)]
SCALING_TARGETS = [1e1, 1e-1, 1e-3, 1e-8]


def targets_hit(archive: Archive, targets: Numbers = None) -> pd.DataFrame:
    """How many targets each run reached; by default, of the 51 precisions from 1e2 to 1e-8.

    Each run is read at its end. `run_scores` has the same at budgets that are equal for all.

    >>> da.targets_hit(archive).groupby("algorithm").targets_hit.mean()
    """
    return measured(archive, "targets_hit", targets=target_list(targets))


def run_scores(
    archive: Archive, budget: int | None = None, targets: Numbers = None
) -> pd.DataFrame:
    """Each run's `value`, `targets_hit` and `aocc` at the budget of each tier that it is in.

    Among the rows that are `main`, a run occurs once, and all runs on a function have one budget.
    `weight` sums to 1 over an entrant's runs on a function, and is equal for its instances.

    >>> da.run_scores(archive).query("main").groupby("entrant").aocc.mean()
    """
    budget = optional_count(budget, "budget")
    return measured(archive, "run_scores", budget=budget, targets=target_list(targets))


def expected_running_time(archive: Archive, targets: Numbers = None) -> pd.DataFrame:
    """All evaluations spent until each run hit the target or ended, divided by the successes.

    `ert` is infinite without a success. The default targets are the powers of ten from 1e2 to 1e-8.

    >>> da.expected_running_time(archive, targets=[1e-8])
    """
    variables = {"targets": target_list(targets), "default_targets": POWERS_OF_TEN}
    return measured(archive, "expected_running_time", **variables)


def ert_scaling(archive: Archive, targets: Numbers = None) -> pd.DataFrame:
    """Every entrant's `ert_per_dimension` in each dimension, and the `exponent` of its growth.

    The default targets are 10, 0.1, 1e-3 and 1e-8. `longest_per_dimension` is the longest run.

    >>> da.ert_scaling(archive, targets=[1e-3])
    """
    variables = {"targets": target_list(targets), "default_targets": SCALING_TARGETS}
    return measured(archive, "ert_scaling", **variables)


def aocc(
    archive: Archive,
    budget: int | None = None,
    lower: float | None = None,
    upper: float | None = None,
) -> pd.DataFrame:
    """The area over the convergence curve, from 0 to 1, averaged over runs. Higher is better.

    The curve is the log precision, clipped and scaled between `lower` and `upper`, by default 1e-8
    and 1e2. There are rows for each tier of each contest, at the budget that all in it had; `main`
    marks the largest.

    >>> da.aocc(archive, budget=500).groupby("algorithm").aocc.mean()
    """
    if lower is not None or upper is not None:
        lower = 1e-8 if lower is None else finite_number(lower, "lower")
        upper = 1e2 if upper is None else finite_number(upper, "upper")
        if not 0 < lower < upper:
            raise DredesError(f"a log scale needs 0 < lower < upper, not {lower} and {upper}")
    budget = optional_count(budget, "budget")
    return measured(archive, "aocc", budget=budget, lower=lower, upper=upper)


def fixed_budget(archive: Archive, budgets: Numbers = None) -> pd.DataFrame:
    """Mean, spread and quartiles of the best value after each budget of evaluations.

    The default budgets are the powers of ten and the entrants' own, as far as each had them.

    >>> da.fixed_budget(archive, budgets=[500])
    """
    return measured(archive, "fixed_budget", budgets=budget_list(budgets), budgets_per_decade=1)


def final_values(archive: Archive) -> pd.DataFrame:
    """Mean, spread and quartiles of the best value at the end of the runs, however long they were.

    >>> da.final_values(archive).pivot(index="function_id", columns="algorithm", values="median")
    """
    return measured(archive, "final_values")

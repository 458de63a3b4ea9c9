"""Sections on which algorithm leads, where, and how surely."""

import pandas as pd

from dredes_analysis import tables
from dredes_analysis.common.errors import DredesError
from dredes_analysis.reporting.content import Chart, Content, Table
from dredes_analysis.reporting.scope import Scope
from dredes_analysis.reporting.wording import counted, listed
from dredes_analysis.tables.statistics import SIGNIFICANCE

ORDER_OF_RUNS = (
    "Runs that reach a precision of 1e-8 come first, the sooner the better; "
    "the others follow by their value at the budget."
)


def ranking(scope: Scope) -> Content:
    table = tables.rank(scope.archive).sort_values("mean_rank", kind="stable")
    caption = (
        "Mean rank over the functions, with 95% bootstrap intervals. A black bar joins algorithms "
        "that Nemenyi's test cannot separate at the 5% level."
    )
    return Content(
        [
            Chart("ranking", caption, "critical_difference", table),
            Table("ranking", "Mean ranks", scope.readable(table)),
        ],
        [_leader(table)],
        [ORDER_OF_RUNS],
    )


def pairwise_tests(scope: Scope) -> Content:
    table = tables.compare(scope.archive)
    caption = (
        "The number of functions on which the row's algorithm beats the column's: two-sided "
        "rank-sum tests at the 5% level, with Holm's correction on each function."
    )
    return Content(
        [
            Chart("pairwise-tests", caption, "pairwise_tests", table),
            Table("pairwise-tests", "Each test, with its effect size", scope.readable(table)),
        ],
        [_outright_winners(scope, table)],
        [ORDER_OF_RUNS],
    )


def improvement(scope: Scope) -> Content:
    if not any("guide" in name.split("+") for name in scope.algorithms):
        raise DredesError(
            "no algorithm has a +guide twin; improvement_table(archive, before=, after=) "
            "compares any two"
        )
    table = tables.improvement_table(scope.archive)
    caption = (
        "The percentage by which “guide” lowers the mean final precision, with 95% bootstrap "
        "intervals. Right of zero is better."
    )
    return Content(
        [
            Chart("improvement", caption, "improvement", table),
            Table(
                "improvement",
                "Mean final precision",
                tables.thesis_layout(table, scope.function_names),
            ),
            Table("improvement-tests", "Intervals and rank-sum tests", scope.readable(table)),
        ],
        [_gain(rows) for _, rows in table.groupby("algorithm")],
    )


def _entrants(table: pd.DataFrame, side: str = "") -> pd.Series:
    """Algorithms, with their study where several meet."""
    names = table[f"{side}algorithm"]
    several = table.filter(["study", "other_study"]).stack().nunique() > 1
    return names + " (" + table[f"{side}study"] + ")" if several else names


def _leader(table: pd.DataFrame) -> str:
    names, ranks, first = _entrants(table), table["mean_rank"], table.iloc[0]
    setting = f"over {counted(first['functions'], 'function')}"
    if pd.notna(first["budget"]):
        setting += f" at {counted(first['budget'], 'evaluation')}"
    gaps = ranks - first["mean_rank"]
    if not gaps.any():
        return f"All {len(table)} algorithms have the same mean rank {setting}."
    leaders, runner_up = names[gaps == 0], gaps[gaps > 0].idxmin()
    lead = (
        f"{listed(leaders)} {'has' if len(leaders) == 1 else 'share'} the best mean rank {setting} "
        f"({first['mean_rank']:.2f}), ahead of {names[runner_up]} ({ranks[runner_up]:.2f})."
    )
    behind = names[gaps > first["critical_difference"]]
    if behind.empty:
        return f"{lead} No gap exceeds the critical difference, so the lead may be chance."
    if len(behind) == len(table) - len(leaders):
        return f"{lead} The lead is significant over every other algorithm."
    return f"{lead} The lead is significant only over {listed(behind)}."


def _outright_winners(scope: Scope, table: pd.DataFrame) -> str:
    """Who beats everyone else on a function."""
    sides = {"better": _entrants(table), "worse": _entrants(table, "other_")}
    results = pd.concat(
        table.assign(name=names, won=table["outcome"] == win) for win, names in sides.items()
    )
    decided = (table["outcome"] != "undecided").sum()
    tests = f"{decided:,} of {counted(len(table), 'pairwise test')} found a difference."
    swept = results.groupby(["name", "function_id"])["won"].all()
    winners = [
        f"{name} on {scope.functions(won['function_id'])}"
        for name, won in swept[swept].reset_index().groupby("name")
    ]
    if not winners:
        return f"{tests} On no function does one algorithm beat all the others."
    return f"{tests} Significantly better than all the others: {'; '.join(winners)}."


def _gain(rows: pd.DataFrame) -> str:
    pair = rows.iloc[0]
    significant = rows[rows["p_holm"] < SIGNIFICANCE]
    interval = ""
    if pd.notna(pair["average_low"]):
        interval = f", 95% interval {pair['average_low']:.0f}% to {pair['average_high']:.0f}%"
    return (
        f"From {pair['algorithm']} to {pair['after_algorithm']}, the mean final precision goes "
        f"from {pair['average_before']:.4g} to {pair['average_after']:.4g} (improvement "
        f"{pair['average_improvement']:.0f}%{interval}); the two differ significantly on "
        f"{len(significant)} of {counted(len(rows), 'function')}."
    )

"""Sections on which algorithm leads, where, and how surely.

Each question has one verdict, the column `outcome` of its table. The sentences only word it.
"""

import pandas as pd

from dredes_analysis import tables
from dredes_analysis.common.errors import DredesError
from dredes_analysis.reporting.content import Chart, Content, Table
from dredes_analysis.reporting.scope import MOST_ROWS, Scope
from dredes_analysis.reporting.wording import counted, grouped, listed

ORDER_OF_RUNS = (
    "Runs that reach a precision of 1e-8 come first, the sooner the better. "
    "The others follow by their value at the budget."
)
RESTARTS = {
    "none": "never restarted",
    "same": "the same population again",
    "ipop": "IPOP",
    "bipop": "BIPOP",
    "reset": "a reset when the state degenerates",
}


def ranking(scope: Scope) -> Content:
    _require_rivals(scope)
    entrants = scope.table(tables.entrants)
    if entrants["left_out"].notna().all():
        reasons = grouped(entrants["entrant"], entrants["left_out"])
        raise DredesError(f"no two algorithms can be ranked here: {reasons}")
    table = scope.table(tables.rank).dropna(subset="mean_rank")
    table = table.sort_values(["tier", "mean_rank"], kind="stable")
    by_function = scope.table(tables.function_ranks)
    (drawn, cut), (cells, _) = (scope.leading(each, MOST_ROWS) for each in (table, by_function))
    caption = (
        "Mean rank over the functions, with 95% bootstrap intervals. A black bar joins algorithms "
        f"that Nemenyi's test cannot separate at the 5% level.{cut}"
    )
    findings = [
        _leader(scope, ranked, by_function) + _absent(entrants[entrants["tier"] == tier])
        for tier, ranked in table.groupby("tier")
    ]
    first = table[table["tier"] == table["tier"].min()]
    overall: list[Table | Chart] = [
        Chart("ranking", caption, "critical_difference", drawn),
        Table("ranking", "Mean ranks", scope.readable(_led_by(table, "mean_rank", "outcome"))),
    ]
    return Content(
        [
            # A test over functions would give one function a second verdict, beside its own tests'.
            *(overall if table["functions"].max() > 1 else []),
            Chart("function-ranks", f"The rank on each function.{cut}", "function_ranks", cells),
            Table("function-ranks", "Ranks on each function", scope.readable(by_function)),
            Table("entrants", "Who is ranked, and why not", scope.readable(entrants), open=False),
        ],
        [findings[0] + _restarts(scope, first), *findings[1:]],
        [ORDER_OF_RUNS],
    )


def pairwise_tests(scope: Scope) -> Content:
    _require_rivals(scope)
    table = scope.table(tables.compare)
    drawn, cut = scope.leading(table, MOST_ROWS)
    if cut:
        drawn = drawn[drawn["other_entrant"].isin(scope.algorithms[:MOST_ROWS])]
    caption = (
        "The number of functions on which the row's algorithm is significantly better than the "
        f"column's. A blank pair was not tested, since neither led on any function.{cut}"
    )
    family = (
        "On each function, every algorithm is tested against that function's leader, at the "
        "largest budget that both were given: a two-sided rank-sum test, with Holm's correction "
        "for the tests on that function."
    )
    tests = _led_by(table, "effect", "p_holm", "outcome")
    charts = [Chart("pairwise-tests", caption, "pairwise_tests", drawn)] if len(drawn) else []
    return Content(
        [*charts, Table("pairwise-tests", "Each test, with its effect", scope.readable(tests))],
        [_on_single_functions(scope, table)],
        [family, ORDER_OF_RUNS],
    )


def improvement(scope: Scope) -> Content:
    if not any("guide" in name.split("+") for name in scope.runs["algorithm"].unique()):
        raise DredesError("no algorithm has a twin that differs only by the module “guide”")
    table = scope.table(tables.improvement_table)
    caption = (
        "The percentage by which “guide” lowers the mean final precision, with 95% bootstrap "
        "intervals. Right of zero is better."
    )
    wide = tables.thesis_layout(table, scope.function_names)
    return Content(
        [
            Chart("improvement", caption, "improvement", table),
            Table("improvement", "Mean final precision", wide),
            Table("improvement-tests", "Intervals and rank-sum tests", scope.readable(table)),
        ],
        [_gain(rows) for _, rows in table.groupby(["entrant", "after_entrant"])],
        ["The family of these tests is one pair of algorithms on all of its functions."],
    )


def _led_by(table: pd.DataFrame, *columns: str) -> pd.DataFrame:
    return table[[*columns, *table.columns.drop(list(columns))]]


def _require_rivals(scope: Scope) -> None:
    if len(scope.algorithms) < 2:
        raise DredesError(f"a comparison takes two algorithms, and only {scope.algorithms[0]} ran")


def _leader(scope: Scope, ranked: pd.DataFrame, by_function: pd.DataFrame) -> str:
    names, ranks, first = ranked["entrant"], ranked["mean_rank"], ranked.iloc[0]
    at = _at_budget(first["budget"], first["largest_budget"])
    if first["functions"] == 1:
        # Whether this order is more than luck is a question about one function, for its tests.
        order = listed(map(" = ".join, names.groupby(ranks).agg(list)), ", then ")
        function = scope.function(by_function["function_id"].iloc[0])
        return f"On {function}{at}, the order from best to worst is {order}."
    setting = f"over {counted(first['functions'], 'function')}{at}"
    best = ranks == first["mean_rank"]
    if best.all():
        return f"The {len(ranked)} algorithms have the same mean rank {setting}."
    runner_up = ranked[~best].iloc[0]
    lead = (
        f"{listed(names[best])} {'has' if best.sum() == 1 else 'share'} the best mean rank "
        f"{setting} ({first['mean_rank']:.2f}), ahead of {runner_up['entrant']} "
        f"({runner_up['mean_rank']:.2f})."
    )
    behind = names[ranked["outcome"] == "worse"]
    if (ranked["outcome"] == "too few functions").any():
        needed = ranked["functions_needed"].max()
        return f"{lead} These are too few functions to test an overall lead; it takes {needed:.0f}."
    if behind.empty:
        return f"{lead} Over these functions as a whole, the lead may be chance."
    if len(behind) == (~best).sum():
        return f"{lead} The lead is significant over every other ranked algorithm."
    return f"{lead} The lead is significant only over {listed(behind)}."


def _at_budget(smallest: float, largest: float) -> str:
    if pd.isna(smallest):
        return ""
    if smallest < largest:
        return f" at {smallest:,.0f} to {largest:,.0f} evaluations"
    return f" at {counted(smallest, 'evaluation')}"


def _absent(entrants: pd.DataFrame) -> str:
    absent = entrants.dropna(subset="left_out")
    sentences = ""
    if len(absent):
        sentences += f" Not ranked: {grouped(absent['entrant'], absent['left_out'])}."
    if cut_off := entrants["cut_off_runs"].sum():
        whose = listed(entrants["entrant"][entrants["cut_off_runs"] > 0])
        sentences += f" Not counted: {counted(cut_off, 'interrupted run')} of {whose}."
    return sentences


def _restarts(scope: Scope, ranked: pd.DataFrame) -> str:
    """Restarts can decide a ranking by themselves, on functions with many local optima."""
    if ranked["restarts_differ"].any():
        rules = ranked["restart"].map(lambda rule: RESTARTS.get(rule, "rule unknown"))
        return (
            " They were restarted by different rules, which may account for part of the ranking: "
            f"{grouped(ranked['entrant'], rules)}."
        )
    resets = scope.runs.groupby("entrant")["resets"].sum()
    resets = resets[ranked["entrant"][ranked["restart"] == "reset"]]
    if not resets.any():
        return ""
    often = resets[resets > 0].sort_values(ascending=False)
    each = (f"{counted(count, 'reset')} of {name}" for name, count in often.items())
    return (
        " Only runs whose state degenerated were reset, and such restarts may account for part of "
        f"the ranking: {listed(each)}."
    )


def _on_single_functions(scope: Scope, tests: pd.DataFrame) -> str:
    outcomes = tests["outcome"]
    weak, apart = tests[outcomes == "too few runs"], tests[outcomes == "not comparable"]
    able = len(tests) - len(weak) - len(apart)
    sentences = []
    if able:
        found = tests["winner"].notna().sum()
        sentences.append(
            f"On single functions, {found:,} of {counted(able, 'test')} against the function's "
            "leader found a difference."
        )
        swept = (tests["winner"] == tests["reference"]).groupby(tests["function_id"]).all()
        won = tests[tests["function_id"].map(swept)].drop_duplicates("function_id")
        winners = [
            f"{name} on {scope.functions(rows['function_id'])}"
            for name, rows in won.groupby("winner")
        ]
        sentences.append(
            f"Significantly better than every rival on the function: {'; '.join(winners)}."
            if winners
            else "On no function does one algorithm beat all its rivals."
        )
    if len(weak):
        sentences.append(
            f"In {counted(len(weak), 'test')} on single functions there are too few runs to tell: "
            f"no result could have been significant. That takes {weak['runs_needed'].max():.0f} "
            "runs of each algorithm."
        )
    if len(apart):
        pairs = (apart["entrant"] + " with " + apart["other_entrant"]).unique()
        sentences.append(f"For lack of common ground, nothing compares {listed(pairs)}.")
    return " ".join(sentences)


def _gain(rows: pd.DataFrame) -> str:
    pair, interval = rows.iloc[0], ""
    if pd.notna(pair["average_low"]):
        interval = f", 95% interval {pair['average_low']:.0f}% to {pair['average_high']:.0f}%"
    significant = rows["outcome"].isin(["better", "worse"]).sum()
    verdict = f"the two differ significantly on {significant} of {counted(len(rows), 'function')}"
    if (rows["outcome"] == "too few runs").all():
        verdict = "there are too few runs to tell whether they differ"
    return (
        f"From {pair['entrant']} to {pair['after_entrant']}, the mean final precision goes "
        f"from {pair['average_before']:.4g} to {pair['average_after']:.4g} (improvement "
        f"{pair['average_improvement']:.0f}%{interval}); {verdict}."
    )

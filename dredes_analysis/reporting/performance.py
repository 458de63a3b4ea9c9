"""Sections on how good the runs get, and how soon."""

from functools import partial

import pandas as pd

from dredes_analysis import tables
from dredes_analysis.reporting.content import Chart, Content, Table
from dredes_analysis.reporting.explorer import END, MEANS, Scales, View, curves, mean_curves
from dredes_analysis.reporting.scope import MOST_ROWS, Scope
from dredes_analysis.reporting.wording import counted, extremes

FINAL_TARGET = 1e-8
SCALE_NOTES = {
    "precision": (
        "Precision is the distance from the optimal value. On a logarithmic axis it counts as at "
        "least 1e-8."
    ),
    "f_best": "Raw values are shown where the optimum is unknown.",
    "gap": (
        "Where the optimum is unknown, a target is a percentage of the gap between the best value "
        "that any run found (0) and the level at which the runs start (100)."
    ),
}
RUNS_END = "A cross marks where the median run ends."
RESTARTS = (
    "An unsuccessful run is followed by runs drawn at random, as in COCO. A cross marks the median "
    "length of the unsuccessful runs."
)


def convergence(scope: Scope) -> Content:
    table = scope.table(tables.convergence)
    drawn, cut = scope.leading(table)
    log = "The best value so far on logarithmic axes: geometric means with 95% confidence bands."
    if table["geometric_mean"].isna().any():
        log += " Values that are not all positive have a linear axis and plain means."
    linear = (
        "The same on linear axes, as plain means. The first 2% of the evaluations are left off, "
        "since their values would flatten the rest."
    )
    settled = drawn["budget"] >= 0.02 * drawn.groupby("function_id")["budget"].transform("max")
    stopping = (
        "A curve ends at the algorithm's budget. A run that stopped earlier by its own rule keeps "
        "its last value."
    )
    raw = bool((table["measure"] != "precision").any())
    frame = mean_curves(table, "budget", scope.ends("evaluations"), exact=raw)
    caption = f"{log} Bands are drawn for up to four algorithms. {RUNS_END}"
    view = View(
        *(
            "convergence",
            "Convergence",
            caption,
            frame,
            "budget",
            "Evaluations",
            "Precision",
            MEANS,
        ),
        raw_label="Best value",
    )
    return Content(
        [
            Chart("convergence", log + cut, "convergence", drawn, points=table),
            Chart(
                "convergence-linear", linear + cut, "convergence", drawn[settled], {"log": False}
            ),
        ],
        notes=[stopping, *_scale_notes(table)],
        views=[view],
    )


def final_values(scope: Scope) -> Content:
    table = scope.table(tables.final_values)
    drawn, cut = scope.leading(table)
    caption = (
        f"The value at the end of a run: the median, the quartiles (thick) and the range.{cut}"
    )
    # With several algorithms, the ranking says more than their values would.
    alone = len(scope.algorithms) == 1
    return Content(
        [
            Chart("final-values", caption, "final_values", drawn),
            Table("final-values", "Final values", scope.readable(table)),
        ],
        [_final_range(scope, table)] if alone else [],
        _scale_notes(table),
    )


def fixed_budget(scope: Scope) -> Content:
    table = scope.table(tables.fixed_budget)
    drawn, cut = scope.leading(table)
    caption = f"The median value at fixed budgets, with a band between the quartiles.{cut}"
    return Content(
        [
            Chart("fixed-budget", caption, "fixed_budget", drawn),
            Table("fixed-budget", "Values at fixed budgets", scope.readable(table)),
        ],
        notes=_scale_notes(table),
    )


def targets_hit(scope: Scope) -> Content:
    runs = scope.relabelled(scope.table(tables.targets_hit))
    drawn, cut = scope.leading(runs, MOST_ROWS)
    cells = runs.groupby(["entrant", "function_id"])["targets_hit"]
    table = cells.agg(runs="size", mean="mean", std="std", minimum="min", maximum="max")
    caption = f"How many of the 51 targets a run has reached by its end, on average.{cut}"
    return Content(
        [
            Chart("targets-hit-by-run", caption, "targets_hit", drawn, points=runs),
            Table("targets-hit", "Targets hit", scope.readable(table.reset_index())),
        ],
        notes=_target_notes(scope),
    )


def expected_running_time(scope: Scope) -> Content:
    table, cocos = scope.table(tables.expected_running_time), scope.table(tables.ert_table)
    drawn, cut = scope.leading(table)
    caption = (
        "The evaluations of all runs until they reach a target or end, divided by the successes. "
        "A line ends where no run succeeds."
    )
    frame = curves(table, "target", "ert", "successes", "runs")
    final = table[(table["measure"] == "precision") & (table["target"] == FINAL_TARGET)]
    return Content(
        [
            Chart("ert", caption + cut, "expected_running_time", drawn),
            Table("ert", "Expected running time", scope.readable(table)),
            Table(
                "ert-table",
                "COCO's table: running times relative to the best, with tests",
                scope.readable(cocos),
                latex=partial(tables.ert_latex, cocos, scope.function_names),
            ),
        ],
        [_solved(final)] if len(final) else [],
        _target_notes(scope),
        [View("ert", "ERT", caption, frame, "target", "Target", "ERT", {("ert",): True})],
    )


def runtime_distribution(scope: Scope) -> Content:
    ecdf, restarted = scope.table(tables.ecdf), scope.table(tables.ecdf, restarts=True)
    (plain, cut), (simulated, _) = scope.leading(ecdf), scope.leading(restarted)
    wide = ecdf.pivot(index="budget", columns="entrant", values="share")
    caption = (
        "ECDF: the share of the targets that the runs have reached, with every function weighing "
        f"the same. A curve ends at the algorithm's budget.{cut}"
    )
    cocos = f"The same with simulated restarts. {RESTARTS}{cut}"
    blocks: list[Table | Chart] = [
        Chart("ecdf", caption, "ecdf", plain),
        Table("ecdf", "Share of targets reached", wide),
        Chart("ecdf-restarts", cocos, "ecdf", simulated, points=restarted),
    ]
    if (scope.runs["suite"] == "bbob").all():
        groups = scope.table(tables.ecdf, restarts=True, by="group")
        if groups["group"].nunique() > 1:
            caption = f"With simulated restarts, for each of BBOB's groups of functions.{cut}"
            blocks.append(
                Chart("ecdf-groups", caption, "ecdf", scope.leading(groups)[0], {}, groups)
            )
    if scope.crowded:
        note = "There are too many algorithms to give each a panel of its attainment."
        return Content(blocks, notes=[*_target_notes(scope), note])
    attainment = scope.table(tables.attainment)
    caption = "Attainment: the share of runs that reach each target within each budget."
    blocks.append(Chart("attainment", caption, "attainment", attainment, points=attainment))
    return Content(blocks, notes=_target_notes(scope))


def runtime_on_each_function(scope: Scope) -> Content:
    plain = scope.table(tables.ecdf, by="function")
    restarted = scope.table(tables.ecdf, by="function", restarts=True)
    drawn, cut = scope.leading(restarted)
    share = "The share of the targets reached, with every chosen function weighing the same."
    scale: Scales = {("share",): False}
    labels = "budget", "Evaluations", "Share of targets reached"
    frames = (
        curves(plain, "budget", "share", ends=scope.ends("evaluations")),
        curves(restarted.rename(columns={"cross": END}), "budget", "share"),
    )
    views = [
        View("ecdf", "ECDF", f"{share} {RUNS_END}", frames[0], *labels, scale, pooled=True),
        View(
            *("ecdf-restarts", "ECDF with restarts", f"{share} {RESTARTS}", frames[1], *labels),
            scale,
            pooled=True,
        ),
    ]
    caption = f"The share of the targets reached, with simulated restarts. {RESTARTS}{cut}"
    chart = Chart("ecdf-functions", caption, "ecdf", drawn, points=restarted)
    return Content([chart], notes=_target_notes(scope), views=views)


def aocc(scope: Scope) -> Content:
    table = scope.table(tables.aocc)
    drawn, cut = scope.leading(table, MOST_ROWS)
    caption = (
        "The area over the convergence curve at the ranking's budget, from 0 (the easiest target "
        f"is never reached) to 1 (the hardest is reached from the start).{cut}"
    )
    return Content(
        [Chart("aocc", caption, "aocc", drawn), Table("aocc", "AOCC", scope.readable(table))],
        notes=_target_notes(scope),
    )


def scaling(scope: Scope) -> Content:
    table = scope.table(tables.ert_scaling)
    # The hardest target at which at least half of the lines have points.
    reached = (table["successes"] > 0).groupby(table["target"]).mean()
    target = min(reached.index[reached >= 0.5], default=reached.index.max())
    drawn, cut = scope.leading(table[table["target"] == target])
    caption = (
        f"Expected running time to the target {target:g}, divided by the dimension. A level line "
        f"scales linearly. Where no run succeeds, a cross marks the longest run.{cut}"
    )
    return Content(
        [
            Chart("ert-scaling", caption, "ert_scaling", drawn),
            Table("ert-scaling", "Expected running time by dimension", scope.readable(table)),
        ],
        notes=_target_notes(scope),
    )


def _scale_notes(table: pd.DataFrame) -> list[str]:
    return [SCALE_NOTES[measure] for measure in table["measure"].unique()]


def _target_notes(scope: Scope) -> list[str]:
    notes = {False: "Targets are precisions from 100 down to 1e-8.", True: SCALE_NOTES["gap"]}
    return [notes[raw] for raw in sorted(set(scope.runs["raw"]))]


def _final_range(scope: Scope, table: pd.DataFrame) -> str:
    what = "precision" if (table["measure"] == "precision").all() else "value"
    ordered = table.sort_values("median")
    span = extremes(
        f"{row['median']:.4g} on {scope.function(row['function_id'])}"
        for row in (ordered.iloc[0], ordered.iloc[-1])
    )
    runs = counted(table["runs"].sum(), "run")
    return f"The median final {what} of {scope.algorithms[0]} {span} ({runs})."


def _solved(final: pd.DataFrame) -> str:
    """Who solves soonest is left to the ranking and the tests, so that there is one verdict."""
    solved, functions = final[final["successes"] > 0], final["function_id"].nunique()
    if solved.empty:
        return "No run reaches a precision of 1e-8."
    return (
        f"A precision of 1e-8 is reached in {solved['successes'].sum():,} of "
        f"{counted(final['runs'].sum(), 'run')}, on {solved['function_id'].nunique()} of "
        f"{counted(functions, 'function')}."
    )

"""Sections on how good the runs get, and how soon."""

import pandas as pd

from dredes_analysis import tables
from dredes_analysis.common.errors import DredesError
from dredes_analysis.reporting.content import Chart, Content, Table
from dredes_analysis.reporting.scope import Scope
from dredes_analysis.reporting.wording import counted, extremes

FINAL_TARGET = 1e-8
SCALING_TARGETS = [1e1, 1e-1, 1e-3, 1e-8]
FLOOR_NOTE = "On a logarithmic axis, a precision counts as at least 1e-8."
TARGETS = "the 51 precisions from 100 to 1e-8"


def convergence(scope: Scope) -> Content:
    table = tables.convergence(scope.archive)
    log = "The best value so far on logarithmic axes: geometric means with 95% confidence bands."
    if table["geometric_mean"].isna().any():
        log += " Values that are not all positive have a linear axis and plain means."
    linear = (
        "The same on linear axes, as plain means. The first 2% of the evaluations are left off, "
        "since their values would flatten the rest."
    )
    settled = table["budget"] >= 0.02 * table.groupby("function_id")["budget"].transform("max")
    return Content(
        [
            Chart("convergence", log, "convergence", table, points=table),
            Chart("convergence-linear", linear, "convergence", table[settled], {"log": False}),
        ],
        notes=["A run that has stopped keeps its last value.", *_scale_notes(table)],
    )


def final_values(scope: Scope) -> Content:
    table = tables.final_values(scope.archive)
    caption = "The value at the end of a run: the median, the quartiles (thick) and the range."
    # With several algorithms, the ranking says more than their values would.
    alone = len(scope.algorithms) == 1
    return Content(
        [
            Chart("final-values", caption, "final_values", table),
            Table("final-values", "Final values", scope.readable(table)),
        ],
        [_final_range(scope, table)] if alone else [],
        _scale_notes(table),
    )


def fixed_budget(scope: Scope) -> Content:
    table = tables.fixed_budget(scope.archive)
    caption = "The median value at fixed budgets, with a band between the quartiles."
    return Content(
        [
            Chart("fixed-budget", caption, "fixed_budget", table),
            Table("fixed-budget", "Values at fixed budgets", scope.readable(table)),
        ],
        notes=_scale_notes(table),
    )


def targets_hit(scope: Scope) -> Content:
    archive, notes = scope.with_optimum
    runs = tables.targets_hit(archive)
    cells = runs.groupby(["algorithm", "function_id"])["targets_hit"]
    table = cells.agg(runs="size", mean="mean", std="std", minimum="min", maximum="max")
    caption = f"How many of {TARGETS} a run reaches on average."
    return Content(
        [
            Chart("targets-hit-by-run", caption, "targets_hit", runs, points=runs),
            Table("targets-hit", "Targets hit", scope.readable(table.reset_index())),
        ],
        notes=notes,
    )


def expected_running_time(scope: Scope) -> Content:
    archive, notes = scope.with_optimum
    table = tables.expected_running_time(archive)
    caption = (
        "The evaluations of all runs until they reach a target or end, divided by the successes. "
        "A line ends where no run succeeds."
    )
    return Content(
        [
            Chart("ert", caption, "expected_running_time", table),
            Table("ert", "Expected running time", scope.readable(table.drop(columns="measure"))),
        ],
        [_solved(scope, table[table["target"] == FINAL_TARGET])],
        notes,
    )


def runtime_distribution(scope: Scope) -> Content:
    archive, notes = scope.with_optimum
    ecdf, attainment = tables.ecdf(archive), tables.attainment(archive)
    wide = ecdf.pivot(index="budget", columns="algorithm", values="share")
    caption = f"ECDF: the share of (run, target) pairs reached, over {TARGETS} and all functions."
    attained = "Attainment: the share of runs that reach each target within each budget."
    return Content(
        [
            Chart("ecdf", caption, "ecdf", ecdf),
            Table("ecdf", "Share of targets reached", wide),
            Chart("attainment", attained, "attainment", attainment, points=attainment),
        ],
        notes=notes + _coverage_notes(scope),
    )


def aocc(scope: Scope) -> Content:
    archive, notes = scope.with_optimum
    table = tables.aocc(archive)
    caption = (
        f"The area over the convergence curve for {counted(table['budget'].max(), 'evaluation')}, "
        "from 0 (never below a precision of 100) to 1 (at 1e-8 from the start)."
    )
    return Content(
        [Chart("aocc", caption, "aocc", table), Table("aocc", "AOCC", scope.readable(table))],
        notes=notes,
    )


def scaling(scope: Scope) -> Content:
    if len({batch.cell.dimension for batch in scope.archive.batches()} - {0}) < 2:
        raise DredesError("the study has only one dimension")
    archive, notes = scope.with_optimum
    table = tables.expected_running_time(archive, targets=SCALING_TARGETS)
    # The hardest target at which at least half of the lines have points.
    reached = (table["successes"] > 0).groupby(table["target"]).mean()
    target = min(reached.index[reached >= 0.5], default=max(SCALING_TARGETS))
    caption = (
        f"Expected running time to a precision of {target:g}, divided by the dimension. "
        "A level line scales linearly; a point is missing where no run succeeds."
    )
    return Content(
        [
            Chart("ert-scaling", caption, "ert_scaling", table[table["target"] == target]),
            Table("ert-scaling", "Expected running time by dimension", scope.readable(table)),
        ],
        notes=notes,
    )


def _scale_notes(table: pd.DataFrame) -> list[str]:
    notes = {
        "precision": FLOOR_NOTE,
        "f_best": "Raw values are shown where the optimum is unknown.",
    }
    return [notes[measure] for measure in table["measure"].unique()]


def _coverage_notes(scope: Scope) -> list[str]:
    cells = {(batch.cell.algorithm, batch.cell.function_id) for batch in scope.archive.batches()}
    if len(cells) == len(scope.algorithms) * len({function for _, function in cells}):
        return []
    return ["The algorithms ran on different functions, so their shares are not comparable."]


def _final_range(scope: Scope, table: pd.DataFrame) -> str:
    what = "precision" if (table["measure"] == "precision").all() else "value"
    ordered = table.sort_values("median")
    span = extremes(
        f"{row['median']:.4g} on {scope.function(row['function_id'])}"
        for row in (ordered.iloc[0], ordered.iloc[-1])
    )
    runs = counted(table["runs"].sum(), "run")
    return f"The median final {what} of {scope.algorithms[0]} {span} ({runs})."


def _solved(scope: Scope, final: pd.DataFrame) -> str:
    solved, functions = final[final["successes"] > 0], final["function_id"].nunique()
    if solved.empty:
        return "No run reaches a precision of 1e-8."
    sentence = (
        f"A precision of 1e-8 is reached in {solved['successes'].sum():,} of "
        f"{counted(final['runs'].sum(), 'run')}, on {solved['function_id'].nunique()} of "
        f"{counted(functions, 'function')}."
    )
    if len(scope.algorithms) == 1:
        return sentence
    quickest = solved[solved["ert"] == solved.groupby("function_id")["ert"].transform("min")]
    wins = sorted(quickest.groupby("algorithm")["function_id"], key=lambda each: -len(each[1]))
    leaders = "; ".join(f"{name} on {scope.functions(won)}" for name, won in wins)
    return f"{sentence} Lowest expected running time: {leaders}."

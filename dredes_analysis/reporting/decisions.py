"""Sections on what to do next: which algorithm to go on with, and what matters."""

from collections.abc import Callable
from typing import Any

import pandas as pd

from dredes_analysis import features, models
from dredes_analysis.common.errors import DredesError
from dredes_analysis.plot.looks import in_display_order
from dredes_analysis.reporting.content import Chart, Content, Table
from dredes_analysis.reporting.described import extracted
from dredes_analysis.reporting.scope import SEED, Scope
from dredes_analysis.reporting.wording import counted, grouped, listed

FOLDS = 5
# The probe is this share of a typical budget, if that is long enough to have features.
PROBE_SHARE, SHORTEST_PROBE = 0.2, {"length": 20, "evaluations": 50}
MOST_PANELS = 24
PANEL = ["entrant", "function_id", "instance"]
# A variable with more than this share in a subspace is inside it, and one with less is outside.
INSIDE, OUTSIDE = 0.9, 0.1


def selecting_an_algorithm(scope: Scope) -> Content:
    candidates = scope.modelled
    if len(candidates) < 2:
        raise DredesError("there is only one algorithm to choose from")
    # The probe is picked by its breadth and name, since its rank would give away the outcome.
    runs = scope.runs[scope.runs["entrant"].isin(candidates) & ~scope.runs["cut_off"]]
    breadth = runs.groupby("entrant")["function_id"].nunique()
    probe = max(in_display_order(breadth.index), key=breadth.get, default=None)
    if probe is None or (choice := features.richest_features(scope.runs_of(probe))) is None:
        raise DredesError("the runs are too short, or logged too little, to describe their start")
    longest = runs.groupby("entrant")[["evaluations", "generations"]].max().astype(float)
    evaluations = PROBE_SHARE * longest["evaluations"].quantile(0.5, "lower")
    own_evaluations, own_generations = longest.loc[probe]
    spans = {"evaluations": evaluations, "length": evaluations * own_generations / own_evaluations}
    start: dict[str, Any] = {
        key: max(SHORTEST_PROBE[key], int(min(whole, span)))
        for key, span in spans.items()
        if (whole := getattr(choice, key))
    }
    if own_evaluations <= start.get("evaluations", 0) or own_generations <= start.get("length", 0):
        raise DredesError("the runs end before their start has been described")
    frame = extracted(scope.runs_of(probe), choice._replace(**start))
    result = models.select_algorithm(frame, scope.selecting(candidates), folds=FOLDS, seed=SEED)
    low, high = result.interval
    finding = (
        f"Choosing an algorithm after {result.probe_evaluations:,} evaluations of {result.probe} "
        f"closes {result.gap_closed:.0%} of the gap between always running the best on average "
        f"and always picking right, at {result.budget:,} evaluations with {result.held_out} held "
        f"out (95% interval {low:.0%} to {high:.0%}); the baseline is {result.baseline:.0%}."
    )
    chosen = scope.runs["entrant"].isin([probe, *result.algorithms["algorithm"]])
    chosen &= scope.runs["function_id"].isin(result.choices["function_id"])
    caption = (
        "What the choices achieve on each function, beside the algorithm that is best on average "
        "(single best) and the best pick with hindsight (virtual best)."
    )
    return Content(
        [
            Chart("selection", caption, "algorithm_selection", result),
            Table("selection", "Mean loss on each function", scope.readable(result.per_function)),
            Table("selection-algorithms", "The algorithms to choose from", result.algorithms),
        ],
        [finding + scope.basis(scope.runs["run_id"][chosen])],
        ["The evaluations spent before the choice count against the budget.", *result.notes],
    )


def parameters_that_matter(scope: Scope) -> Content:
    query = "SELECT coalesce(modules, optimizer) FROM algorithms WHERE stated IS NOT NULL"
    known = scope.archive.sql(query).iloc[:, 0]
    if len(known) < 2:
        raise DredesError("it takes two algorithms from the runner, whose settings are known")
    modules = {module for each in known for module in each.split("+")} - {"standard"}
    if known.is_unique and len(known) <= len(modules) + 1:
        raise DredesError(
            "each algorithm differs by a module of its own, whose effect the AOCC shows already; "
            "it takes a grid of settings to learn more"
        )
    result = models.parameter_importance(scope.archive, folds=FOLDS, seed=SEED)
    scores, leaders = result.scores, result.overall.head(3).to_numpy()
    finding = (
        "Of the modules and parameters, the AOCC depends most on "
        f"{listed(f'{name} ({size:.3f})' for name, size in leaders)}. For settings that it has not "
        f"seen, the model behind this has a median R² of {scores['r2'].median():.2f}; the baseline "
        f"is {scores['baseline'].median():.2f}."
    )
    used = result.values.index.to_frame(index=False)[["study", "algorithm", "function_id"]]
    caption = "How much each module or parameter moves the AOCC on each function, as mean |SHAP|."
    effects = result.effects.astype({"value": str})
    return Content(
        [
            Chart("parameters", caption, "parameter_importance", result, points=result.importance),
            Table(
                "parameter-effects",
                "What each value adds to the AOCC",
                scope.readable(effects.rename(columns={"effect": "aocc_added"})),
            ),
            Table("parameter-scores", "How well the settings predict", scope.readable(scores)),
        ],
        [finding + scope.basis(scope.runs.merge(used)["run_id"])],
        result.notes,
    )


def variables_that_matter(scope: Scope) -> Content:
    query = "SELECT function_id, min(instance) AS instance FROM points GROUP BY ALL ORDER BY ALL"
    problems = scope.archive.sql(query).head(MOST_PANELS)
    if problems.empty:
        raise DredesError("the runs did not keep the points that they evaluated")
    runs = scope.archive.select(**{key: set(values) for key, values in problems.items()})
    result = models.variable_importance(runs, seed=SEED)
    table = result.importance

    def found(rows: pd.DataFrame) -> str:
        mattering = rows["variable"][rows["matters"]].unique()
        if len(mattering) == rows["variable"].nunique():
            return "all variables"
        return listed(f"x[{number}]" for number in mattering) or "none that is clear of the noise"

    instances, points = (
        counted(table["instance"].nunique(), "instance"),
        result.scores["points"].sum(),
    )
    finding = f"The variables that matter are {_on_each_function(scope, table, found)}."
    caption = "How much worse the values are predicted without each variable. Grey bars are noise."
    return Content(
        [
            Chart("variables", caption, "variable_importance", result),
            Table("variables", "Importance of each variable", scope.readable(table)),
            Table("variable-scores", "How well the points predict", scope.readable(result.scores)),
        ],
        [f"{finding} This rests on {points:,} points of {instances}."],
        result.notes,
    )


def kept_variables(scope: Scope) -> Content:
    names = scope.runs["algorithm"].unique()
    if not (automatic := [name for name in names if "auto" in name.split("+")]):
        raise DredesError("no algorithm has the module “auto”, which looks for a subspace")
    runs = scope.archive.select(algorithm=automatic)
    table = runs.query("kept_variables")
    if table.empty:
        return Content(findings=["“auto” never tried a subspace in these runs."])
    panels = table.groupby(PANEL, sort=False).ngroups
    first = table["instance"] == table.groupby(PANEL[:2])["instance"].transform("min")
    drawn = table if panels <= MOST_PANELS else table[first]
    drawn = drawn[drawn.groupby(PANEL).ngroup() < MOST_PANELS]
    caption = (
        "Each variable's share in the subspace that the runs ended with: 1 is searched, and 0 is "
        "ignored. Shares in between mean that the directions mix the variables."
    )
    if panels > MOST_PANELS:
        caption += " The table has the instances and functions that are not drawn."
    blocks: list[Table | Chart] = [
        Chart("kept-variables", caption, "kept_variables", drawn),
        Table("kept-variables", "Shares in the subspace", scope.readable(table)),
    ]
    directions = runs.query("kept_directions")
    if len(directions):
        first = directions["run"] == directions.groupby(PANEL)["run"].transform("min")
        caption = "The directions that one run found on each instance"
        blocks.append(Table("kept-directions", caption, scope.readable(directions[first])))
    return Content(
        blocks, [_subspaces(scope, name, rows) for name, rows in table.groupby("entrant")]
    )


def _subspaces(scope: Scope, name: str, table: pd.DataFrame) -> str:
    dimension = table["dimension"].iloc[0]

    def found(rows: pd.DataFrame) -> str:
        size = round(rows.drop_duplicates("instance")["kept_dimension"].median())
        if size == dimension:
            return "all variables"
        if rows["share"].between(OUTSIDE, INSIDE).mean() * dimension > 1:
            return f"{counted(size, 'direction')} that mix the variables"
        kept = rows[rows["share"] > INSIDE].groupby("instance")["variable"].agg(tuple)
        if kept.nunique() != 1:
            return f"{counted(size, 'variable')}, which differ between instances"
        return listed(f"x[{number}]" for number in kept.iloc[0])

    searched = _on_each_function(scope, table, found)
    return f"Of {dimension} variables, {name} ended up searching {searched}."


def _on_each_function(scope: Scope, table: pd.DataFrame, say: Callable[[pd.DataFrame], str]) -> str:
    """'a on f1 and f2; b on f3'"""
    said = {scope.function(key): say(rows) for key, rows in table.groupby("function_id")}
    return grouped(said, said.values(), "{key} on {names}")

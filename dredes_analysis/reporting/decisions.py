"""Sections on what to do next: which algorithm to go on with, and what matters."""

import pandas as pd

from dredes_analysis.common.errors import DredesError
from dredes_analysis.reporting.content import Chart, Content, Table
from dredes_analysis.reporting.scope import Scope
from dredes_analysis.reporting.wording import counted, listed

MOST_PANELS = 24
PANEL = ["entrant", "function_id", "instance"]
# A variable with more than this share in a subspace is inside it, and one with less is outside.
INSIDE, OUTSIDE = 0.9, 0.1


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
        return f"the variables {listed(kept.iloc[0])}"

    results = pd.Series({key: found(rows) for key, rows in table.groupby("function_id")})
    parts = [f"{what} on {scope.functions(on.index)}" for what, on in results.groupby(results)]
    return f"Of {dimension} variables, {name} ended up searching {'; '.join(parts)}."

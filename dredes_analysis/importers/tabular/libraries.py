"""The tables that libraries write, each known by headings that only it has."""

import re
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from dredes_analysis.importers.tabular.roles import BLOCK, ROW, Roles
from dredes_analysis.store import plain_name


class Library(NamedTuple):
    name: str
    minimises: bool = False
    is_multi_objective: bool = False
    counts_from_zero: bool = False


def optuna(roles: Roles) -> Library | None:
    """`study.trials_dataframe()`. The value's heading holds the metric's name, if it has one."""
    table = roles.table
    named = {plain_name(heading): heading for heading in table.columns}
    values = [named[name] for name in named if re.fullmatch(r"values?(_.+)?", name)]
    parameters = [named[name] for name in named if name.startswith("params_")]
    if "number" not in named or not values or not (parameters or "state" in named):
        return None
    if not roles.has_value:
        if len(values) > 1:
            return Library("Optuna", is_multi_objective=True)
        roles.offer("f_generation", *values)
    roles.offer("evaluations", named["number"])
    if all(map(table.is_numeric, parameters)):
        roles.offer("x", *parameters)
    roles.offer("ignore", *(named[n] for n in named if re.match("datetime_|duration|system_", n)))
    return Library("Optuna", counts_from_zero=roles.all("evaluations") == [named["number"]])


def pymoo(roles: Roles) -> Library | None:
    """What `verbose=True` prints. Some algorithms add a column `f` that is not the objective."""
    columns = roles.table.columns
    if "n_gen" in columns and "CV" in columns:
        roles.offer("violation", "CV")
    if not {"n_gen", "n_eval"} <= columns.keys() or not {"f_min", "n_nds"} & columns.keys():
        return None
    if not roles.has_value:
        roles.offer("f_generation", "f_min")
    return Library("pymoo", minimises=True, is_multi_objective="n_nds" in columns)


def nevergrad_log(roles: Roles) -> Library | None:
    """`ParametersLogger`, which appends one run after another."""
    table = roles.table
    if "#num-tell" not in table.columns or "#optimizer" not in table.columns:
        return None
    if not roles.has_value:
        roles.offer("f_generation", "#loss")
    for role, heading in (("evaluations", "#num-tell"), ("algorithm", "#optimizer")):
        roles.offer(role, heading)
    if "run" not in roles:
        roles.give("run", BLOCK)
    parameters = [heading for heading in roles.free if "#" not in heading]
    if all(table.width(heading) or table.is_numeric(heading) for heading in parameters):
        roles.offer("x", *parameters)
    roles.offer("ignore", *(h for h in roles.free if "#" in h and not h.startswith("#optimizer#")))
    return Library(
        "nevergrad", minimises=True, counts_from_zero="#num-tell" in roles.all("evaluations")
    )


def nevergrad_results(roles: Roles) -> Library | None:
    """A benchmark's results: a row for each run, with columns that describe its function."""
    table = roles.table
    if not {"optimizer_name", "budget", "loss", "elapsed_budget"} <= table.columns.keys():
        return None
    if not roles.has_value:
        roles.offer("f_best", "loss")
    roles.offer("evaluations", "elapsed_budget")
    roles.offer("ignore", "error", "elapsed_time", "pseudotime", "parametrization")
    if "run" not in roles:
        roles.give("run", ROW)
    of_the_run = ("optimizer_name", "budget", "seed", "dimension", "num_workers", "batch_mode")
    names = [heading for heading in ("name", "function_class") if heading in roles.free][:1]
    if names and not roles.has_any("function_id", "function_name"):
        others = [heading for heading in roles.free if heading not in (*of_the_run, *names)]
        _name_functions(roles, names[0], others)
    return Library("nevergrad", minimises=True)


def _name_functions(roles: Roles, name: str, descriptions: list[str]) -> None:
    """A function's name gains each description that tells two functions of that name apart."""
    table = roles.table
    names, codes = table.levels(name)
    full = np.array(names, object)[codes]
    problem = codes
    if "dimension" in table.columns:
        problem = codes.astype(np.int64) * 2**32 + table.levels("dimension").codes
    for heading in descriptions:
        values, own = table.levels(heading)
        if np.unique([problem, own], axis=1).shape[1] > len(np.unique(problem)):
            full = full + np.array([f" {heading}={value}" for value in values], object)[own]
    table.columns[name] = [pa.array(full, pa.string())]
    roles.give("function_name", name)
    roles.give("ignore", *descriptions)


def deap(roles: Roles) -> Library | None:
    """A logbook, whose `evals` or `nevals` are those of one generation."""
    columns = roles.table.columns
    counts = [heading for heading in ("nevals", "evals") if heading in columns]
    if "gen" not in columns or not counts or not {"min", "max"} & columns.keys():
        return None
    if "evaluations" not in roles:
        roles.offer("generation_evaluations", counts[0])
    return Library("DEAP")


LIBRARIES: tuple[Callable[[Roles], Library | None], ...] = (
    *(optuna, pymoo, nevergrad_log, nevergrad_results, deap),
)


def recognise_library(roles: Roles) -> Library:
    """Give the roles that a library's headings have. Any other table's library has no name."""
    return next(filter(None, (recognise(roles) for recognise in LIBRARIES)), Library(""))

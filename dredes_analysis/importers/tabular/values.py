"""A table's objective values: their direction, and whether a best so far really is one."""

from typing import Any

import numpy as np

from dredes_analysis.importers.directions import Direction, clear_trend, only_rises, steps_of
from dredes_analysis.importers.reading import EITHER_DIRECTION, Question, Reading
from dredes_analysis.importers.tabular.libraries import Library
from dredes_analysis.importers.tabular.roles import Roles
from dredes_analysis.importers.tabular.shapes import INDIVIDUAL, Shape

FINISHED = ("complete", "completed", "ok", "success", "succeeded", "finished", "done")
FAILED = ("pruned", "fail", "failed", "error", "crashed")
UNSTARTED = ("waiting", "running")
# In the order in which they are trusted.
VALUE_ROLES = ("f_best", "best", "f_generation", "precision", "min", "max")


def read_values(roles: Roles, role: str) -> np.ndarray:
    """A pruned, failed or infeasible trial costs an evaluation, but its value is no result."""
    table = roles.table
    values, is_void = table.numbers(roles[role]), np.zeros(len(table), bool)
    if "state" in roles:
        states, codes, of_trials = trial_states(roles)
        is_void |= (~np.isin(states, FINISHED) if of_trials else np.isin(states, FAILED))[codes]
    if "violation" in roles:
        is_void |= table.numbers(roles["violation"]) > 0
    if "feasible" in roles:
        is_numeric = table.is_numeric(roles["feasible"])
        is_void |= (table.numbers if is_numeric else table.flags)(roles["feasible"]) == 0
    return np.where(is_void, np.nan, values) if is_void.any() else values


def trial_states(roles: Roles) -> tuple[list[str], np.ndarray, bool]:
    """The states, each row's, and whether a state is the row's own and not its whole run's."""
    names, codes = roles.table.levels(roles["state"])
    states = [name.lower().rstrip(".").rpartition(".")[2] for name in names]
    is_finished = np.isin(states, FINISHED)[codes]
    is_mostly_running = np.isin(states, UNSTARTED)[codes].sum() > is_finished.sum()
    of_trials = "f_generation" in roles and "generation" not in roles
    return states, codes, bool(of_trials and is_finished.any() and not is_mostly_running)


def find_direction(
    reading: Reading, roles: Roles, library: Library, shape: Shape, role: str, values: np.ndarray
) -> Direction | None:
    """None if nothing shows it. Other files of the import still may."""
    if role == "precision":
        return Direction(bool(reading.options.maximize), "as the values are distances")
    if reading.options.maximize is not None:
        return Direction(reading.options.maximize, "as stated")
    if library.minimises:
        return Direction(False, f"as {library.name} always does")
    heading, curves = roles[role], shape.grouping.split(values)
    is_best = role in ("f_best", "best")
    # Evaluations in a random order can be sorted by chance, and an extreme need not be the best.
    if role in ("min", "max") or library.name:
        is_sure = False
    else:
        is_sure = is_best or (shape.row_is != INDIVIDUAL and "state" not in roles)
    steps = steps_of(curves)
    rises = only_rises(steps)
    if rises is None and is_best:  # a last cell that is cut short is refused later, by name
        rises = only_rises(steps[:-1]) if role == "f_best" or len(steps) > 2 else None
    if rises is not None and is_sure and (is_best or np.count_nonzero(steps) > 1 or not rises):
        return Direction(rises, f"as {heading!r} only {'rises' if rises else 'falls'}")
    if is_best and "f_mean" in roles:
        above = only_rises(np.nan_to_num(values - roles.table.numbers(roles["f_mean"])))
        if above is not None:
            side = "above" if above else "below"
            return Direction(above, f"as {heading!r} is always {side} {roles['f_mean']!r}")
    if (rises := clear_trend(curves)) is not None:
        return Direction(rises, f"as {heading!r} clearly tends to {'rise' if rises else 'fall'}")
    if steps.any() and (is_best or role != "f_generation"):
        problem = f"{roles.table.name} does not show whether a low or a high {heading!r} is better"
        raise Question(f"{problem}; state --maximize or --minimize", EITHER_DIRECTION)
    return None


def choose_extreme(roles: Roles, direction: Direction) -> None:
    """Of a generation's lowest and highest value, the better is its best."""
    wanted, other = ("max", "min") if direction.maximize else ("min", "max")
    if wanted not in roles:
        problem = f"{roles.table.name} is {direction}, but has only each generation's {other}"
        raise roles.question(problem, ("f_generation", roles[other]))
    roles.give("f_generation", *roles.release(wanted))
    roles.release(other)


def check_best(roles: Roles, shape: Shape, role: str, values: np.ndarray, maximize: bool) -> None:
    """A column called "best" may be each generation's own. One that says "so far" may not."""
    table, grouping, heading = roles.table, shape.grouping, roles[role]
    ordered = values[grouping.order]
    run, known = grouping.run[grouping.order], ~np.isnan(ordered)
    if not known.all():
        run, ordered = run[known], ordered[known]
    worse, better = (np.less, np.greater) if maximize else (np.greater, np.less)
    in_run = run[1:] == run[:-1]
    steps = np.flatnonzero(worse(ordered[1:], ordered[:-1]) & in_run)
    if not len(steps):
        return
    row = int(grouping.rows(np.flatnonzero(known)[steps[0] + 1]))
    change = f"from {ordered[steps[0]]:.10g} to {ordered[steps[0] + 1]:.10g}"
    problem = f"{table.place(row)}: the best so far in {heading!r} gets worse, {change}"
    generations: dict[str, Any] = {"columns": {"f_generation": [heading]}}
    improves = (better(ordered[1:], ordered[:-1]) & in_run).any()
    if improves:
        generations["maximize"] = maximize
    if len(steps) == 1 and row == len(table) - 1 and improves:
        problem += ", in the last row. Most likely the file is cut short inside that cell"
        raise Question(f"{problem}. If it is each generation's own best, say so", [generations])
    if not improves and role != "precision":
        problem += ", and never better. Most likely the direction is wrong"
        raise Question(problem, [{"maximize": not maximize}, generations])
    if role != "best":
        problem += ". Most likely it is each generation's own best, or several runs are joined"
        raise Question(problem, [generations])


def check_same_objective(roles: Roles, best: np.ndarray, own: np.ndarray, maximize: bool) -> None:
    """A generation cannot beat the best so far, so such columns measure different things."""
    role = "f_best" if "f_best" in roles else "best"
    beats = (own > best) if maximize else (own < best)
    # A script may log the best before it takes in the generation, or print fewer digits of it.
    beats[:-1] &= ~np.isclose(own[:-1], best[1:], rtol=1e-3)
    beats[-1] = False
    if (beats & ~np.isclose(own, best, rtol=1e-3)).any() and not roles.stated:
        first, second = roles[role], roles["f_generation"]
        problem = (
            f"{roles.table.name}: {second!r} is better than {first!r} in some rows, so either "
            "could be the value"
        )
        raise roles.question(problem, ("f_best", first), ("f_generation", second))

"""From a table to runs: find the columns' roles, the rows' shape and the direction, in turn."""

from collections.abc import Iterable

import numpy as np

from dredes_analysis.importers.directions import Direction
from dredes_analysis.importers.reading import MULTI_OBJECTIVE, Question, Reading
from dredes_analysis.importers.tabular import values as objective
from dredes_analysis.importers.tabular.building import add_runs
from dredes_analysis.importers.tabular.headings import CLOCKS, LABELS
from dredes_analysis.importers.tabular.libraries import Library, recognise_library
from dredes_analysis.importers.tabular.roles import ROW, Roles, find_roles, stated_roles
from dredes_analysis.importers.tabular.shapes import find_shape
from dredes_analysis.importers.tabular.table import Table
from dredes_analysis.importers.tabular.wide import find_run_columns, stack_runs

MOST_ANSWERS = 4


def read_tables(reading: Reading, tables: Iterable[Table]) -> None:
    for table in tables:
        if reason := _read_table(reading, table):
            reading.skipped.append((table.name, reason))
    if not reading.runs and not reading.skipped:
        reading.skip("not a table or an index of runs" if reading.file.start() else "empty")


def _read_table(reading: Reading, table: Table) -> str | None:
    """Add the table's runs, or return why it has none."""
    if not len(table):
        return "it has no rows"
    # A column without a single value says nothing, as in an export of what a source lacked.
    table.columns = {h: pieces for h, pieces in table.columns.items() if not table.is_empty(h)}
    reading.headings += table.columns
    roles = stated_roles(table, reading.options.columns)
    reading.used_headings |= roles.stated
    library = recognise_library(roles)
    find_roles(roles)
    table.label_headings = {heading for role in LABELS for heading in roles.all(role)}
    if not roles.has_value:
        find_run_columns(reading, roles)
    if not table.has_header and not roles.has_any(*CLOCKS, "budget") and roles.has_value:
        roles.give("generation", ROW)
    role = next((role for role in objective.VALUE_ROLES if role in roles), None)
    if library.is_multi_objective or (role and table.width(roles[role]) > 1):
        return MULTI_OBJECTIVE
    if question := _missing_role(reading, roles):
        reading.unanswered.append(question)
        return question.problem.removeprefix(f"{table.name} ").partition(". ")[0]
    if roles.has_any("runs", "algorithms"):
        stack_runs(roles)
    if "state" in roles:
        states, codes, of_trials = objective.trial_states(roles)
        if of_trials or library.counts_from_zero:
            table.keep_rows(~np.isin(states, objective.UNSTARTED)[codes])
    if not len(table):
        return "it has no finished rows"
    _add_runs(reading, roles, library)
    return None


def _missing_role(reading: Reading, roles: Roles) -> Question | None:
    table = roles.table
    numeric = list(filter(table.is_numeric, roles.free))
    if len(numeric) > MOST_ANSWERS:  # a value is seldom a whole number, or the same in many rows
        kinds = {h: -len(np.unique(table.numbers(h)[:1000] % 1)) for h in numeric[1:]}
        numeric = numeric[:1] + sorted(kinds, key=kinds.__getitem__)[: MOST_ANSWERS - 1]
    if not roles.has_value:
        problem = f"{table.name} has no column that is known to hold the objective's values"
        answers = [("f_best", heading) for heading in numeric]
        if (roles.has_any(*CLOCKS) or not table.has_header) and len(numeric) > 1:
            answers += [("algorithms", "*")] * table.has_header + [("runs", "*")]
        question = roles.question(problem, *answers)
        if not table.has_header and len(numeric) > 1 and _counts_up(table, numeric[0]):
            rest = [answer["columns"] for answer in question.answers[1:]]
            question.answers[:] = [
                {"columns": {clock: numeric[:1]} | columns}
                for clock in ("evaluations", "generation")
                for columns in rest
            ]
        return question
    if roles.has_any(*CLOCKS, "budget") or reading.options.budget is not None:
        return None
    problem = f"{table.name} has no column that is known to count generations or evaluations"
    counts = [h for h in numeric if not np.nan_to_num(table.numbers(h) % 1).any()]
    clocks = ("evaluations", "generation")
    question = roles.question(problem, *((c, h) for h in (*counts, ROW) for c in clocks))
    question.answers.append({"budget": "EVALUATIONS"})
    return question


def _counts_up(table: Table, heading: str) -> bool:
    values = table.numbers(heading)
    return bool((np.diff(values) > 0).all() and not (values % 1).any())


def _add_runs(reading: Reading, roles: Roles, library: Library) -> None:
    role = next(role for role in objective.VALUE_ROLES if role in roles)
    values = objective.read_values(roles, role)
    if np.isnan(values).all():
        raise roles.table.fault(0, f"no row has a value for {roles[role]}")
    shape = find_shape(reading, roles, library, values)
    if "maximize" in roles and role not in ("min", "max"):
        direction: Direction | None = None
        maximize = roles.table.flags(roles["maximize"])
        reading.direction = f"as the column {roles['maximize']!r} states"
        if len(changes := shape.grouping.where(np.not_equal, maximize)):
            row = int(shape.grouping.rows(changes[0]))
            raise roles.table.fault(row, f"{roles['maximize']} changes within a run")
    else:
        direction = objective.find_direction(reading, roles, library, shape, role, values)
        maximize = np.broadcast_to(bool(direction and direction.maximize), len(values))
        reading.direction = str(direction or "")
    if role in ("min", "max"):
        objective.choose_extreme(roles, direction or Direction(False, "for want of evidence"))
        role, values = "f_generation", objective.read_values(roles, "f_generation")
    columns = {role: values}
    if role != "f_generation":
        if "maximize" in roles and maximize.any():
            objective.check_best(roles, shape, role, np.where(maximize, -values, values), False)
        else:
            objective.check_best(roles, shape, role, values, maximize[0] and role != "precision")
    if role in ("f_best", "best") and "f_generation" in roles:
        columns["f_generation"] = objective.read_values(roles, "f_generation")
        if direction:
            best, own = (column[shape.grouping.order] for column in columns.values())
            objective.check_same_objective(roles, best, own, direction.maximize)
    del values
    reading.format = f"{library.name or 'a table'}, a row for each {shape.row_is}"
    add_runs(reading, roles, shape, columns, maximize)

"""Making runs from a table whose roles and shape are known."""

from typing import Any

import numpy as np
import pyarrow as pa

from dredes_analysis.importers.generations import NO_DIMENSION, generational_run
from dredes_analysis.importers.likeness import values_of
from dredes_analysis.importers.reading import SHEET, FoundRun, Reading
from dredes_analysis.importers.tabular.headings import LABELS, ROLES
from dredes_analysis.importers.tabular.roles import Roles
from dredes_analysis.importers.tabular.shapes import GENERATION, INDIVIDUAL, RUN, Shape
from dredes_analysis.store import (
    COLUMNS,
    RESERVED,
    UNKNOWN_DIMENSION,
    Columns,
    Labels,
    id_and_name,
    instance_number,
    plain_name,
    progress_of,
)

FINAL_VALUES = (
    "A run with only its final value counts as reaching it at its last evaluation, so its running "
    "times are upper bounds"
)
# What the result says that a column became, where that is not its role.
_SHOWN = {"ignore": "left out", "x": "coordinate", "best": "f_best", "run_id": "run"}


def add_runs(
    reading: Reading, roles: Roles, shape: Shape, values: Columns, maximize: np.ndarray
) -> None:
    """`values` and `maximize` are in the order of the table's rows."""
    grouping = shape.grouping
    first_rows = grouping.rows(grouping.bounds[:-1])
    stated = _labels(roles, shape, first_rows)
    facts = _facts(roles, shape, first_rows)
    coordinates = _coordinates(reading, roles, shape)
    rows = {"f_best" if role == "best" else role: values.pop(role) for role in list(values)}
    rows = {role: column[grouping.order] for role, column in rows.items()} | shape.clocks
    settings = _add_series(reading, roles, shape, rows, first_rows)
    for role, headings in roles.items():
        reading.columns |= {h: _SHOWN.get(role, role) for h in headings if h not in reading.columns}
    reading.named_after_file |= "algorithm" not in roles
    if shape.row_is == RUN and "evaluations" in rows:
        reading.notes.append(FINAL_VALUES)
    named_by, bounds = tuple(roles.all("setting")), grouping.bounds.tolist()
    # The archive numbers runs as they come, so the table's run 1 has to come first.
    for number in sorted(range(len(stated)), key=lambda n: _whole(stated[n].get("run", "")) or 0):
        own, key = slice(bounds[number], bounds[number + 1]), stated[number]
        summary = {name: column[number] for name, column in facts.items()}
        points = {role: matrix[own] for role, matrix in coordinates.items()}
        width = next((matrix.shape[1] for matrix in points.values()), None)
        labels = _labels_of_run(reading, key, width, bool(maximize[first_rows[number]]))
        columns = {name: column[own] for name, column in rows.items()}
        run = _run(reading, shape, labels, summary, columns, points)
        run.summary["seed"] = _whole(key.get("seed", ""))
        if (instance := _whole(name := key.get("instance", "1"))) is None:
            instance, run.summary["instance_name"] = instance_number(name), name
        run.instance, run.named_by = instance, named_by
        run.settings = {heading: column[number] for heading, column in settings.items()}
        reading.runs.append(run)


def _whole(label: str) -> int | None:
    return int(label) if label.isdecimal() and int(label[:20]) < 2**63 else None


def _labels(roles: Roles, shape: Shape, first_rows: np.ndarray) -> list[dict[str, str]]:
    """For each run, its labels by role. Several columns for one role are joined."""
    stated: list[dict[str, str]] = [{} for _ in first_rows]
    for role in LABELS:
        for heading in (heading for heading in roles.all(role) if heading in shape.labels):
            names, codes = shape.labels[heading]
            for key, code in zip(stated, codes[first_rows].tolist(), strict=True):
                key[role] = f"{key[role]} {names[code]}" if role in key else names[code]
            if role == "dimension":
                roles.table.counts(heading)  # which names the line of a fault
    return stated


def _labels_of_run(
    reading: Reading, key: dict[str, str], coordinates: int | None, maximize: bool
) -> Labels:
    options = reading.options
    function = key.get("function_id", key.get("function_name") or options.function)
    dimension = options.dimension or coordinates or UNKNOWN_DIMENSION
    if "dimension" in key:
        dimension = int(float(key["dimension"].replace(",", ".")))
    if dimension == UNKNOWN_DIMENSION:
        reading.notes.append(NO_DIMENSION)
    function_id, name = id_and_name(function, key.get("function_name") or None)
    algorithm = key.get("algorithm", reading.stem)
    return Labels(algorithm, key.get("suite", ""), function_id, name, dimension, maximize)


def _facts(roles: Roles, shape: Shape, first_rows: np.ndarray) -> dict[str, list[Any]]:
    """The columns of `runs` that the table has."""
    table, facts = roles.table, {}
    last_rows = shape.grouping.rows(shape.grouping.bounds[1:] - 1)
    for role in (role for role in ("f_opt", "budget", "cpu_seconds") if role in roles):
        column = table.counts(roles[role]) if role == "budget" else table.numbers(roles[role])
        changes = shape.grouping.where(np.not_equal, np.nan_to_num(column, nan=np.inf))
        if len(changes) and role == "f_opt":
            row = int(shape.grouping.rows(changes[0]))
            raise table.fault(row, f"{roles[role]} changes within a run")
        facts[role] = [
            value if np.isfinite(value) else None for value in column[last_rows].tolist()
        ]
    if "stop_reason" in roles:
        names, codes = table.levels(roles["stop_reason"])
        facts["stop_reason"] = [names[code] or None for code in codes[last_rows]]
    return facts


def _coordinates(reading: Reading, roles: Roles, shape: Shape) -> dict[str, np.ndarray]:
    """`x` is the point that has its row's value. In a generation's row it could be any point."""
    table = roles.table
    is_sure = shape.row_is != GENERATION or roles.stated.intersection(roles.all("x"))
    if shape.row_is == RUN and "x_best" not in roles:
        roles.give("x_best", *roles.release("x"))
    elif "f_generation" not in roles or not is_sure:
        roles.release("x")
    found, dimensions = {}, {reading.options.dimension} - {None, UNKNOWN_DIMENSION}
    if "dimension" in roles:
        dimensions = set(np.unique(table.numbers(roles["dimension"])).tolist())
    for role in (role for role in ("x", "x_best") if role in roles):
        widths = [table.width(heading) for heading in roles.all(role)]
        if dimensions - {sum(width or 1 for width in widths)} and not roles.stated & {
            *roles.all(role)
        }:
            roles.release(role)  # they are only some of the coordinates
            continue
        matrix, start = np.empty((len(table), sum(width or 1 for width in widths))), 0
        for heading, width in zip(roles.all(role), widths, strict=True):
            part = table.vectors(heading) if width else table.numbers(heading)[:, None]
            matrix[:, start : start + (width or 1)] = part[shape.grouping.order]
            start += width or 1
            if role == "x":
                table.replace(heading, pa.nulls(len(table)))
        found[role] = matrix
    return found


def _add_series(
    reading: Reading, roles: Roles, shape: Shape, rows: Columns, first_rows: np.ndarray
) -> dict[str, list[str]]:
    """Put the other numeric columns in `rows`, and return those that are fixed within each run."""
    table, grouping = roles.table, shape.grouping
    settings = {SHEET: [table.sheet] * len(first_rows)} if table.sheet else {}
    for heading in (*roles.all("setting"), *roles.all("study")):
        names, codes = shape.labels[heading]
        settings[heading] = [names[code] for code in codes[first_rows]]
    renamed = {
        headings[0]: role
        for role, headings in roles.items()
        if role not in (*ROLES, "best") or role in ("f_mean", "precision")
    }
    kept = [*roles.all("series"), *roles.all("setting"), *roles.all("x_best")]
    for heading in (*renamed, *kept, *(free := roles.free)):
        name = renamed.get(heading) or plain_name(heading)
        is_ours = name in COLUMNS["iterations"] and name not in ("run", "run_id", "instance")
        is_ours &= heading in renamed or name not in ROLES
        name = f"logged_{name}" if (name in RESERVED and not is_ours) or not name else name
        if name in rows:
            if heading in renamed:
                continue
            raise table.fault(0, f"two columns are called {name}")
        if name == "reset":
            column = table.flags(heading)
        elif table.is_numeric(heading):
            column = (table.counts if name == "sampled_dimension" else table.numbers)(heading)
        else:
            column = None
        if column is not None:
            rows[name] = column[grouping.order]
        if heading in free or name == "sigma":
            reading.columns[heading] = "left out" if column is None else "series"
            if fixed := _fixed_values(roles, shape, heading, column, first_rows):
                settings[heading] = fixed
        del table.columns[heading]
    return settings


def _fixed_values(
    roles: Roles, shape: Shape, heading: str, numbers: np.ndarray | None, first_rows: np.ndarray
) -> list[str] | None:
    if numbers is not None:
        if len(shape.grouping.where(np.not_equal, np.nan_to_num(numbers, nan=np.inf))):
            return None
        return [f"{value:.12g}" for value in numbers[first_rows].tolist()]
    if pa.types.is_nested(roles.table.columns[heading][0].type):
        return None
    names, codes = roles.table.levels(heading)
    is_fixed = not len(shape.grouping.where(np.not_equal, codes))
    return [names[code] for code in codes[first_rows]] if is_fixed else None


def _run(
    reading: Reading,
    shape: Shape,
    labels: Labels,
    summary: dict[str, Any],
    columns: Columns,
    coordinates: dict[str, np.ndarray],
) -> FoundRun:
    if summary.get("f_opt") is None:
        summary["f_opt"] = reading.options.f_opt
    if summary.get("budget") is None and reading.options.budget is not None:
        summary["budget"] = reading.options.budget
    if "f_best" not in columns and "f_generation" not in columns:  # only distances
        summary["f_opt"] = f_opt = summary["f_opt"] or 0.0
        columns["f_best"] = f_opt + columns["precision"] * (-1 if labels.maximize else 1)
    values = values_of(columns)
    tables = {}
    for role, matrix in coordinates.items():
        own = values if role == "x" else columns.get("f_best", values)
        if not np.isnan(own).all():
            summary["x_best"] = matrix[(np.nanargmax if labels.maximize else np.nanargmin)(own)]
        if role == "x":
            times = {name: columns[name] for name in shape.clocks}
            tables["points"] = times | {"f": values, "x": matrix}
    if shape.row_is == INDIVIDUAL:
        tables["progress"] = progress_of(columns["evaluations"], values, labels.maximize)
        columns = _by_generation(columns, labels.maximize)
    is_exact = shape.row_is != GENERATION
    run = generational_run(reading, labels, summary, columns, is_exact=is_exact)
    run.tables |= tables
    return run


def _by_generation(individuals: Columns, maximize: bool) -> Columns:
    """Each generation's best and mean value, and the mean of every series."""
    generation, values = individuals["generation"], individuals["f_generation"]
    starts = np.flatnonzero(np.diff(generation, prepend=-1))
    ends = np.r_[starts[1:], len(generation)] - 1
    rows = {"f_generation": (np.fmax if maximize else np.fmin).reduceat(values, starts)}
    for name, column in ({"f_mean": values} | individuals).items():
        if name in (
            "generation",
            "evaluations",
            "f_best",
            "precision",
            "reset",
            "sampled_dimension",
        ):
            rows[name] = column[ends]
        elif name not in rows:
            is_known = ~np.isnan(column)
            with np.errstate(invalid="ignore"):
                totals = np.add.reduceat(np.where(is_known, column, 0), starts)
                rows[name] = totals / np.add.reduceat(is_known, starts, dtype=np.int64)
    return rows

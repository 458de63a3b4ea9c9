"""What a row is: a generation, an individual, or a whole run. And when it was evaluated."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from dredes_analysis.importers.reading import Reading
from dredes_analysis.importers.tabular.grouping import (
    Grouping,
    combined,
    label_columns,
    labelled_runs,
    settings_that_split,
    unambiguous_settings,
)
from dredes_analysis.importers.tabular.headings import CLOCKS, REPETITIONS
from dredes_analysis.importers.tabular.libraries import Library
from dredes_analysis.importers.tabular.roles import BLOCK, ROW, Roles
from dredes_analysis.importers.tabular.table import Levels

GENERATION, EVALUATION, INDIVIDUAL, RUN = "generation", "evaluation", "individual", "run"
COUNTED_ROWS = (
    "Each individual's row counts as one evaluation. If survivors are listed again, that is too "
    "many, and the table needs an `evaluations` column"
)


@dataclass
class Shape:
    row_is: str
    grouping: Grouping
    labels: dict[str, Levels]
    clocks: dict[str, np.ndarray]  # `generation` and `evaluations`, in the grouping's order


def find_shape(reading: Reading, roles: Roles, library: Library, values: np.ndarray) -> Shape:
    table = roles.table
    labels = label_columns(roles)
    clocks = {}
    for role in (role for role in CLOCKS if role in roles and roles[role] != ROW):
        clocks[role] = table.counts(roles[role])
        table.replace(roles[role], pa.nulls(len(table)))
    if library.counts_from_zero:
        clocks["evaluations"] += 1
    clock = clocks.get("generation", clocks.get("evaluations"))
    run = labelled_runs(roles, labels, clock)
    if not roles.has_any(*CLOCKS):
        return _final_values(reading, roles, labels, run)
    row_is = GENERATION
    if clock is not None and _are_individuals(roles, run, clocks):
        row_is = INDIVIDUAL
    elif "generation_evaluations" not in clocks and _all_at_one_time(roles, run, clock):
        row_is, run = RUN, np.arange(len(table))
    elif clock is not None:
        best = values if roles.has_any("f_best", "best", "precision") else None
        found = settings_that_split(roles, run, clock, best)
        telling_apart = unambiguous_settings(roles, run, found)
        roles.give("setting", *telling_apart)
        roles.give("ignore", *(heading for heading in found if heading not in telling_apart))
        for heading in telling_apart:
            labels[heading] = table.levels(heading)
            run = combined(run, labels[heading].codes)
    if clock is not None and row_is == GENERATION:
        _refuse_joined_runs(roles, run, clock, values)
    ordering = [clocks[role] for role in ("generation", "evaluations") if role in clocks]
    grouping = Grouping.of(run, *ordering)
    if len(grouping.bounds) > len(table) and (len(table) > 1 or "generation" not in roles):
        row_is = RUN
        if "budget" in roles and not clocks.keys() - {"generation"}:
            clocks["evaluations"] = table.counts(roles["budget"])
        elif reading.options.budget and not clocks.keys() - {"generation"}:
            clocks["evaluations"] = np.full(len(table), reading.options.budget)
    shape = Shape(row_is, grouping, labels, {})
    _set_clocks(reading, roles, shape, clocks)
    if row_is == GENERATION and (counts := shape.clocks.get("evaluations")) is not None:
        is_each = (counts[grouping.bounds[1:] - 1] == np.diff(grouping.bounds)).all()
        shape.row_is = EVALUATION if is_each or library.counts_from_zero else GENERATION
    return shape


def _final_values(
    reading: Reading, roles: Roles, labels: dict[str, Levels], run: np.ndarray
) -> Shape:
    """A row for each run, whose length is its budget."""
    table, rows = roles.table, np.arange(len(roles.table))
    budgets = np.full(len(table), reading.options.budget or 0)
    if "budget" in roles:
        budgets = table.counts(roles["budget"])
    runs, with_budget = run.max() + 1, combined(run, np.unique(budgets, return_inverse=True)[1])
    is_labelled = roles.has_any(*REPETITIONS)
    is_stated = bool(roles.stated.intersection(roles.all("budget")))
    if runs < len(table) and with_budget.max() + 1 == len(table) and not is_stated:
        problem = (
            f"{table.name}: rows that differ only in {roles['budget']!r} are either the stages of "
            "one run or a run each"
        )
        raise roles.question(problem, ("evaluations", roles["budget"]), ("run", ROW))
    if is_labelled and runs < len(table) and "budget" not in roles:
        problem = f"{table.name}: a run has several rows, and no column says when they were taken"
        raise roles.question(problem, ("evaluations", ROW), ("generation", ROW), ("run", ROW))
    return Shape(
        RUN, Grouping.of(rows), labels, {"generation": np.ones_like(rows), "evaluations": budgets}
    )


def _all_at_one_time(roles: Roles, run: np.ndarray, clock: np.ndarray | None) -> bool:
    """Repetitions without numbers, each with its value at the end of the same budget."""
    grouping = Grouping.of(run)
    is_constant = clock is not None and not len(grouping.where(np.not_equal, clock))
    return is_constant and not roles.has_any(*REPETITIONS)


def _are_individuals(roles: Roles, run: np.ndarray, clocks: dict[str, np.ndarray]) -> bool:
    if "generation" not in clocks or "f_generation" not in roles:
        return False
    generation, evaluations = clocks["generation"], clocks.get("evaluations")
    grouping = Grouping.of(run, generation, *([] if evaluations is None else [evaluations]))
    repeats = grouping.where(np.equal, generation)
    if "individual" in roles:
        cell = combined(run, roles.table.levels(roles["individual"]).codes)
        is_unique = not len(Grouping.of(cell, generation).where(np.equal, generation))
        return bool(len(repeats)) and is_unique
    if len(repeats) < len(run) / 3:
        return False
    if evaluations is not None:
        steps = np.diff(evaluations[grouping.order])[grouping.continues]
        sizes = np.diff(np.r_[np.delete(np.arange(len(run)), repeats), len(run)])
        return bool((steps == 1).all() or np.isin(steps[steps > 0], sizes).all() & steps.any())
    if len(Grouping.of(run).where(np.less, generation)):
        return False
    for heading in (h for h in roles.free if not roles.table.width(h)):
        if _cycles(roles, heading, run, generation):
            problem = (
                f"{roles.table.name} has a row for each generation and {heading!r}, which numbers "
                "either a run's individuals or several runs"
            )
            raise roles.question(problem, ("individual", heading), ("run", heading))
    return True


def _cycles(roles: Roles, heading: str, run: np.ndarray, generation: np.ndarray) -> bool:
    """Whether a column has the same distinct values in every generation."""
    table = roles.table
    if table.is_numeric(heading) and len(np.unique(table.numbers(heading))) > len(table) / 2:
        return False
    split = combined(run, table.levels(heading).codes)
    repeats = Grouping.of(split, generation).where(np.equal, generation)
    return split.max() < len(run) / 2 and not len(repeats)


def _refuse_joined_runs(
    roles: Roles, run: np.ndarray, clock: np.ndarray, values: np.ndarray
) -> None:
    table, grouping, in_file = roles.table, Grouping.of(run, clock), Grouping.of(run)
    restarts = in_file.where(np.less, clock)
    if len(twice := grouping.where(np.equal, clock)):
        first, second = int(grouping.rows(twice[0] - 1)), int(grouping.rows(twice[0]))
        name = "generation" if "generation" in roles else "evaluations"
        problem = (
            f"{table.place(second)}: {name} {clock[first]} of this run is also on line "
            f"{table.lines[first]}. A column called run, seed or algorithm tells runs apart, and "
            f"{BLOCK} starts a run wherever time starts again"
        )
        raise roles.question(problem, ("run", BLOCK), *(("run", h) for h in roles.free[:3]))
    # Rows may come in any order, but not if that order is what keeps a best so far from worsening.
    moves = [grouping.where(way, values) for way in (np.less, np.greater)]
    if len(restarts) and all(map(len, moves)) and "generation" not in roles:
        in_blocks = [
            np.setdiff1d(in_file.where(w, values), restarts) for w in (np.less, np.greater)
        ]
        is_spaced = len(np.unique(np.diff(clock[grouping.order])[grouping.continues])) == 1
        if not is_spaced and ("best" in roles or sum(bool(len(m)) for m in in_blocks) == 1):
            problem = (
                f"{table.place(int(in_file.rows(restarts[0])))}: the evaluations go back, so these "
                "rows seem to be several runs, in blocks or a row each"
            )
            raise roles.question(problem, ("run", BLOCK), ("run", ROW))


def _set_clocks(
    reading: Reading, roles: Roles, shape: Shape, clocks: dict[str, np.ndarray]
) -> None:
    grouping = shape.grouping
    shape.clocks = ordered = {role: clock[grouping.order] for role, clock in clocks.items()}
    starts, lengths = grouping.bounds[:-1], np.diff(grouping.bounds)

    def since_start(counts: np.ndarray) -> np.ndarray:
        totals = np.cumsum(counts)
        return totals - np.repeat(totals[starts] - counts[starts], lengths)

    def positions() -> np.ndarray:
        counts = np.ones(len(grouping.run), np.int64)
        counts[starts[1:]] -= lengths[:-1]
        return np.cumsum(counts, out=counts)

    for role in ("generation", "evaluations"):
        if role in roles and roles[role] == ROW:
            ordered[role] = positions()
    if (counts := ordered.pop("generation_evaluations", None)) is not None:
        falls = grouping.where(np.less_equal, clocks["generation_evaluations"])
        is_stated = roles["generation_evaluations"] in roles.stated
        if not len(falls) and lengths.max() > 2 and not is_stated:  # so it is a running total
            roles.offer("evaluations", *roles.release("generation_evaluations"))
            ordered.setdefault("evaluations", counts)
        ordered.setdefault("evaluations", since_start(counts))
    elif shape.row_is == INDIVIDUAL and "evaluations" not in ordered:
        ordered["evaluations"] = positions()
        reading.notes.append(COUNTED_ROWS)
    elif "evaluations" in clocks:
        stalls = np.less if shape.row_is == INDIVIDUAL else np.less_equal
        if len(faults := grouping.where(stalls, clocks["evaluations"])):
            problem = (
                f"{roles.table.place(int(grouping.rows(faults[0])))}: evaluations must count from "
                "the start of the run, and rise with each row, unless they are each generation's"
            )
            raise roles.question(problem, ("generation_evaluations", roles["evaluations"]))
    if shape.row_is == INDIVIDUAL:
        _number_within_generations(shape)
    if "generation" not in ordered:
        ordered["generation"] = positions()
    _count_from_one(reading, shape)


def _number_within_generations(shape: Shape) -> None:
    """Rows may all have their generation's last count. If none is missing, each gets its own."""
    counts, continues = shape.clocks["evaluations"], shape.grouping.continues
    starts = np.flatnonzero(np.r_[True, (np.diff(counts) != 0) | ~continues])
    sizes = np.diff(np.r_[starts, len(counts)])
    before = np.where(np.r_[False, continues][starts], counts[starts - 1], 0)
    if sizes.max() > 1 and (counts[starts] - before == sizes).all():
        shape.clocks["evaluations"] = np.repeat(before - starts, sizes) + np.arange(len(counts)) + 1


def _count_from_one(reading: Reading, shape: Shape) -> None:
    bounds, clocks = shape.grouping.bounds, shape.clocks
    starts, lengths = bounds[:-1], np.diff(bounds)
    if (from_zero := clocks["generation"][starts] == 0).any():
        clocks["generation"] += np.repeat(from_zero, lengths)
        reading.notes.append("Generations that counted from 0 now count from 1")
    # 0, 1, 2, … numbers the evaluations. In 0, 10, 20, … the first row comes before any.
    if (counts := clocks.get("evaluations")) is not None:
        from_zero = (counts[starts] == 0) & (counts[bounds[1:] - 1] == lengths - 1)
        if from_zero.any():
            counts += np.repeat(from_zero, lengths)
            reading.notes.append("Evaluations that were numbered from 0 now count from 1")

"""Which rows of a table make up each run, and in which order."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from dredes_analysis.importers.tabular.headings import LABELS, REPETITIONS
from dredes_analysis.importers.tabular.roles import BLOCK, ROW, Roles
from dredes_analysis.importers.tabular.table import Levels, Table

_SUMMARY = re.compile(r"(?i)((grand |sub)?totals?|sum|mean|average|avg|median|std):?")
_DECIMAL = re.compile(r"[-+]?\d*[.,]?\d+(e[-+]?\d+)?")
MAY_BE_BLANK = ("seed", "function_name", "setting")


@dataclass
class Grouping:
    """The rows in some order, with each run's together."""

    run: np.ndarray  # for each row of the table, its run; runs are numbered as they first appear
    order: np.ndarray | slice  # a slice where the table has that order, so that nothing is copied

    @classmethod
    def of(cls, run: np.ndarray, *clocks: np.ndarray) -> Grouping:
        """In the order of the clocks, and where they are equal in that of the file."""
        is_ordered = run[1:] >= run[:-1]
        for clock in clocks:
            is_ordered &= (clock[1:] >= clock[:-1]) | (run[1:] != run[:-1])
        return cls(run, slice(None) if is_ordered.all() else np.lexsort((*clocks[::-1], run)))

    @cached_property
    def continues(self) -> np.ndarray:
        """For each row but the first, whether the one before it is of its run."""
        run = self.run[self.order]
        return run[1:] == run[:-1]

    @cached_property
    def bounds(self) -> np.ndarray:
        return np.r_[0, np.flatnonzero(~self.continues) + 1, len(self.run)]

    def rows(self, positions: np.ndarray | int) -> np.ndarray:
        """Which rows of the table stand at some positions."""
        return np.asarray(positions if isinstance(self.order, slice) else self.order[positions])

    def where(self, compare: np.ufunc, column: np.ndarray) -> np.ndarray:
        """The positions of the rows that compare so with the one before them in their run."""
        values = column[self.order]
        return np.flatnonzero(compare(values[1:], values[:-1]) & self.continues) + 1

    def split(self, column: np.ndarray) -> list[np.ndarray]:
        return np.split(column[self.order], self.bounds[1:-1])


def combined(run: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """Runs split further by a label."""
    if not codes.any():
        return run
    pairs = run.astype(np.int64) * (int(codes.max()) + 1) + codes
    return np.asarray(pa.array(pairs).dictionary_encode().indices)


def label_columns(roles: Roles) -> dict[str, Levels]:
    """By heading, the columns that tell runs apart."""
    table, found = roles.table, {}
    for role in (*LABELS, "setting"):
        for heading in (heading for heading in roles.all(role) if heading not in (ROW, BLOCK)):
            found[heading] = names, codes = table.levels(heading)
            if "" in names and role not in MAY_BE_BLANK:
                raise table.fault(int(np.argmax(codes == names.index(""))), f"{heading} is missing")
            if len(codes) > 1 and _is_summary(names, codes):
                problem = f"{names[codes[-1]]!r} looks like a summary of the rows above"
                raise table.fault(-1, f"{problem}; delete the row, or move it up if it is a run")
    return found


def _is_summary(names: list[str], codes: np.ndarray) -> bool:
    """A spreadsheet's closing "Total" or "Mean" would pass for a run."""
    return bool(_SUMMARY.fullmatch(names[codes[-1]])) and (
        codes[-1] != codes[-2] or sum(map(str.isdecimal, names)) > 0
    )


def labelled_runs(roles: Roles, labels: dict[str, Levels], clock: np.ndarray | None) -> np.ndarray:
    """The run of each row, going by the labels alone."""
    run = np.zeros(len(roles.table), np.int32)
    repetitions = [heading for role in REPETITIONS for heading in roles.all(role)]
    for heading, (_, codes) in labels.items():
        run = run if heading in repetitions else combined(run, codes)
    for heading in sorted(repetitions, key=lambda heading: heading not in labels):
        if heading == ROW:
            run = np.arange(len(run), dtype=np.int32)
        elif heading == BLOCK and clock is not None:
            run = _blocks(run, clock, np.less if "individual" in roles else np.less_equal)
        elif heading != BLOCK:
            split = combined(run, labels[heading].codes)
            if clock is not None and heading not in roles.stated:
                _refuse_label_of_rows(roles, heading, run, split, clock)
            run = split
    return run


def _blocks(run: np.ndarray, clock: np.ndarray, starts_again: np.ufunc) -> np.ndarray:
    grouping = Grouping.of(run)
    is_start = np.zeros(len(run), np.int32)
    is_start[grouping.where(starts_again, clock)] = 1
    block = np.empty_like(is_start)
    block[grouping.order] = np.cumsum(is_start)
    return combined(run, block)


def _refuse_label_of_rows(
    roles: Roles, heading: str, run: np.ndarray, split: np.ndarray, clock: np.ndarray
) -> None:
    """A seed that is drawn for each generation would make a run of every row."""
    rows, runs = len(run), int(run.max()) + 1
    if split.max() + 1 < 0.9 * rows or rows < 3 * runs:
        return
    grouping = Grouping.of(run, clock)
    steps = np.diff(clock[grouping.order])[grouping.continues]
    if steps.min() > 0 and (isinstance(grouping.order, slice) or steps.min() == steps.max()):
        problem = (
            f"{roles.table.name}: {heading!r} changes with every row while time goes on, so the "
            "rows are either one run or a run each"
        )
        raise roles.question(problem, ("ignore", heading), ("run", heading))


def settings_that_split(
    roles: Roles, run: np.ndarray, clock: np.ndarray, best: np.ndarray | None
) -> list[str]:
    """The unlabelled columns that tell apart runs which would otherwise be joined.

    Such a column changes only where time starts again, or else it sorts rows that clash, in their
    time or their best value, into runs that overlap in time and do not clash.
    """
    table, in_file = roles.table, Grouping.of(run)
    restarts = in_file.where(np.less_equal, clock)
    has_blocks = 0 < len(restarts) <= len(run) / 2 - len(in_file.bounds) + 1
    clashes = _clashes(run, clock, best)
    found = []
    for heading in roles.free if has_blocks or clashes else ():
        if (codes := _few_levels(table, heading)) is None:
            continue
        changes = in_file.where(np.not_equal, codes)
        if has_blocks and len(changes) and np.isin(changes, restarts).all():
            found.append(heading)
        elif clashes and len(changes) and not found:
            split = combined(run, codes)
            overlaps = len(Grouping.of(run, clock).where(np.not_equal, split)) > split.max()
            if not overlaps and table.is_numeric(heading):  # a first row after one population
                starts = in_file.rows(changes)
                overlaps = bool((table.numbers(heading)[starts] == clock[starts]).all())
            if overlaps and np.bincount(split).min() > 1 and not _clashes(split, clock, best):
                found.append(heading)
    return found


def unambiguous_settings(roles: Roles, run: np.ndarray, found: list[str]) -> list[str]:
    """Numbers such as 10 and 20 are an algorithm's settings. 1, 2, 3 or names could be anything."""
    table, settings = roles.table, []
    split = by_settings = run
    for heading in found:
        names, codes = table.levels(heading)
        split = combined(split, codes)
        counts = {str(number) for number in range(len(names) + 1)}
        if all(map(_DECIMAL.fullmatch, names)) and not set(names) <= counts:
            settings.append(heading)
            by_settings = combined(by_settings, codes)
    if by_settings.max() < split.max():
        heading = next(heading for heading in found if heading not in settings)
        problem = f"{table.name} holds several runs, which differ in {heading!r}"
        answers = ("run", "setting", "algorithm", "function", "instance")
        raise roles.question(problem, *((role, heading) for role in answers))
    return settings


def _few_levels(table: Table, heading: str) -> np.ndarray | None:
    """A code for each value of a column in which values repeat."""
    if table.is_numeric(heading):
        encoded = pa.array(table.numbers(heading)).dictionary_encode()
        count, codes = len(encoded.dictionary), np.asarray(encoded.indices)
    elif pa.types.is_nested(table.columns[heading][0].type):
        return None
    else:
        names, codes = table.levels(heading)
        count = len(names)
    return codes if count <= len(table) / 2 else None


def _clashes(run: np.ndarray, clock: np.ndarray, best: np.ndarray | None) -> bool:
    grouping = Grouping.of(run, clock)
    return bool(len(grouping.where(np.equal, clock))) or (
        best is not None and all(len(grouping.where(way, best)) for way in (np.less, np.greater))
    )

"""Checks on the tables' arguments, which turn them into values for SQL variables."""

import math
from collections.abc import Iterable, Sequence

from dredes_analysis.common.checks import finite_number, whole_number
from dredes_analysis.common.errors import DredesError, did_you_mean
from dredes_analysis.querying.archive import Archive

Numbers = Iterable[float] | float | None

MOST_VALUES = 10_000


def optional_count(value: object, name: str) -> int | None:
    return None if value is None else whole_number(value, name, lowest=1)


def choice(value: object, name: str, choices: Sequence[str]) -> str:
    if value not in choices:
        raise DredesError(f"{name} cannot be {value!r}{did_you_mean(value, choices)}")
    return str(value)


def solved_at(target: float | None) -> float:
    """The variable `target` of the comparisons. Without one, no run counts as solved."""
    return -math.inf if target is None else finite_number(target, "target")


def target_list(targets: Numbers) -> list[float] | None:
    if targets is None:
        return None
    return [finite_number(target, "a target") for target in listed(targets, "targets")]


def budget_list(budgets: Numbers) -> list[int] | None:
    """Whole evaluations: a budget of 31.6, as from `numpy.logspace`, allows 31."""
    if budgets is None:
        return None
    given = [finite_number(budget, "a budget") for budget in listed(budgets, "budgets")]
    floored = [math.floor(budget) if budget > 1 else budget for budget in given]
    return [whole_number(budget, "a budget", lowest=1) for budget in floored]


def listed(values: object, name: str) -> list[object]:
    several = isinstance(values, Iterable) and not isinstance(values, str)
    found = list(values) if several else [values]  # type: ignore[call-overload]
    if not 1 <= len(found) <= MOST_VALUES:
        raise DredesError(f"give from 1 to {MOST_VALUES:,} {name}, not {len(found):,}")
    return found


def stored_name(archive: Archive, name: object) -> str:
    """An algorithm's name as the archive spells it, or an entrant's: "active (quick)"."""
    cells = archive.store.cells(archive.selection)
    if any(name == f"{cell.algorithm} ({cell.study})" for cell in cells):
        return str(name)
    return archive.select(algorithm=str(name)).selection["algorithm"][0]


def entrant_names(archive: Archive, names: Iterable[object]) -> list[str]:
    """The entrants that the names stand for. Each must be the only one of its suite."""
    known = archive.sql("SELECT DISTINCT suite, study, algorithm, entrant FROM run_labels")
    long_names = known["algorithm"] + " (" + known["study"] + ")"
    found: list[str] = []
    for name in (stored_name(archive, name) for name in names):
        meant = known[(known["algorithm"] == name) | (long_names == name)]
        if meant["suite"].duplicated().any():
            choices = ", ".join(map(repr, sorted(meant["entrant"])))
            raise DredesError(f"several studies have {name!r}; name one of {choices}")
        found += meant["entrant"].tolist()
    return found

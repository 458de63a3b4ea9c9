"""Checks on the tables' arguments, which turn them into values for SQL variables."""

import math
from collections.abc import Iterable
from numbers import Real

from dredes_analysis.common.errors import DredesError
from dredes_analysis.querying.archive import Archive

Numbers = Iterable[float] | float | None

MOST_VALUES = 10_000
LARGEST_COUNT = 10**18


def finite(name: str, value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not math.isfinite(value):
        raise DredesError(f"{name} must be a finite number, not {value!r}")
    return float(value)


def count(name: str, value: object) -> int:
    """A whole number from 1, which may be written as 1e4."""
    number = finite(name, value)
    if not (number.is_integer() and 1 <= number <= LARGEST_COUNT):
        raise DredesError(f"{name} must be a whole number from 1 to 1e18, not {value!r}")
    return int(number)


def optional_count(name: str, value: object) -> int | None:
    return None if value is None else count(name, value)


def target_list(targets: Numbers) -> list[float] | None:
    if targets is None:
        return None
    return [finite("a target", target) for target in _listed("targets", targets)]


def budget_list(budgets: Numbers) -> list[int] | None:
    """Whole evaluations: a budget of 31.6, as from `numpy.logspace`, allows 31."""
    if budgets is None:
        return None
    given = [finite("a budget", budget) for budget in _listed("budgets", budgets)]
    return [count("a budget", math.floor(budget) if budget > 1 else budget) for budget in given]


def stored_name(archive: Archive, algorithm: str | None) -> str | None:
    """An algorithm's name as the archive spells it, whatever the order of its modules."""
    if algorithm is None:
        return None
    return archive.select(algorithm=str(algorithm)).selection["algorithm"][0]


def _listed(name: str, values: object) -> list[object]:
    listed = (
        list(values) if isinstance(values, Iterable) and not isinstance(values, str) else [values]
    )
    if not 1 <= len(listed) <= MOST_VALUES:
        raise DredesError(f"give from 1 to {MOST_VALUES:,} {name}, not {len(listed):,}")
    return listed

"""What a run is a run of: its algorithm, suite, function, dimension and direction."""

import math
import zlib
from contextlib import suppress
from functools import cache
from numbers import Real
from typing import Any, NamedTuple

from dredes_analysis.errors import DredesError
from dredes_analysis.store.schema import FIRST_NAMED_FUNCTION

UNNAMED = "unnamed"
UNKNOWN_SUITE = "unknown"
UNKNOWN_DIMENSION = 0
LARGEST_COUNT = 2**53  # beyond it, a float no longer holds every whole number

_NO_SUITE = ("", "unknown", "unknown_suite", "no suite", "none")
_IOH_SUITES = {"bbob": False, "pbo": True}  # and whether they maximise


class Labels(NamedTuple):
    algorithm: str
    suite: str
    function_id: int | None
    function_name: str | None
    dimension: int
    maximize: bool


class Assumed(NamedTuple):
    """What the user says of runs whose files do not say it."""

    function: int | str | None = None
    dimension: int | None = None
    f_opt: float | None = None
    maximize: bool | None = None


def function_number(name: str) -> int:
    """The id of a function that has only a name: seven digits, the same on every machine."""
    return FIRST_NAMED_FUNCTION + zlib.crc32(name.encode()) % 9_000_000


def id_and_name(
    function: int | str | None, name: str | None = None
) -> tuple[int | None, str | None]:
    """A function's id, where it is a number, and its name, where it has one."""
    if function is None:
        return None, name
    if str(function).isdecimal() and len(str(function)) < 16:
        return int(function), name
    return None, str(function)


def recognise(labels: Labels) -> Labels:
    """Name the suite and the function as ioh does, where the labels identify them.

    ioh's logger writes no suite for a problem that was built on its own.
    """
    suite = labels.suite.strip().lower()
    suite = UNKNOWN_SUITE if suite in _NO_SUITE else suite
    stated_name = (labels.function_name or "").replace("_", "")
    for known, maximize in _IOH_SUITES.items():
        name = _function_names(known).get(labels.function_id)
        if (
            name
            and labels.maximize == maximize
            and (suite, stated_name) in ((known, ""), (known, name), (UNKNOWN_SUITE, name))
        ):
            return labels._replace(suite=known, function_name=name)
    return labels._replace(suite=suite)


def whole_number(value: Any, what: str) -> int:
    with suppress(TypeError):
        if 0 <= value <= LARGEST_COUNT and value % 1 == 0:
            return int(value)
    raise DredesError(f"{what} must be a whole number from 0 to 2^53, not {value!r}")


def checked_optimum(f_opt: Any) -> float | None:
    if f_opt is None:
        return None
    if isinstance(f_opt, Real) and math.isfinite(f_opt):
        return float(f_opt)
    raise DredesError(f"f_opt must be a finite number, not {f_opt!r}")


@cache
def _function_names(suite: str) -> dict[int | None, str]:
    import ioh

    return getattr(ioh.ProblemClass, suite.upper()).problems

"""What a run is a run of: its algorithm, suite, function, dimension and direction."""

import zlib
from functools import cache
from typing import NamedTuple

lazy import ioh

from dredes_analysis.common.files import checksum
from dredes_analysis.store.schema import FIRST_NAMED_FUNCTION

UNNAMED = "unnamed"
UNKNOWN_SUITE = "unknown"
UNKNOWN_DIMENSION = 0

_NO_SUITE = ("", "unknown", "unknown_suite", "no suite", "none")
_IOH_SUITES = {"bbob": False, "pbo": True}  # and whether they maximise


class Labels(NamedTuple):
    algorithm: str
    suite: str
    function_id: int | None
    function_name: str | None
    dimension: int
    maximize: bool


def function_number(name: str) -> int:
    """The id of a function that has only a name: seven digits, the same on every machine."""
    return FIRST_NAMED_FUNCTION + zlib.crc32(name.encode()) % 9_000_000


def instance_number(name: str) -> int:
    """The number of an instance that has only a name, the same in every study and archive."""
    return FIRST_NAMED_FUNCTION + int(checksum(name.encode())[:12], 16)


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


@cache
def _function_names(suite: str) -> dict[int | None, str]:
    return getattr(ioh.ProblemClass, suite.upper()).problems

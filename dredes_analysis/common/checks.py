"""Checks on numbers that users give."""

import math
from collections.abc import Mapping
from numbers import Real
from typing import Any

from dredes_analysis.common.errors import DredesError

LARGEST_COUNT = 2**53  # beyond it, a float no longer holds every whole number


def whole_number(value: object, name: str, lowest: int = 0, highest: int = LARGEST_COUNT) -> int:
    """An integer within limits, which may be written as 1e4."""
    if _is_number(value) and lowest <= value <= highest and value % 1 == 0:  # type: ignore[operator]
        return int(value)  # type: ignore[call-overload]
    limit = "2^53" if highest == LARGEST_COUNT else f"{highest:,}"
    raise DredesError(f"{name} must be a whole number from {lowest:,} to {limit}, not {value!r}")


def finite_number(value: object, name: str) -> float:
    if _is_number(value) and math.isfinite(value):  # type: ignore[arg-type]
        return float(value)  # type: ignore[arg-type]
    raise DredesError(f"{name} must be a finite number, not {value!r}")


def plain(value: Any) -> Any:
    """NumPy's arrays and numbers, tuples and ranges, as Python's lists and numbers."""
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | range):
        return [plain(item) for item in value]
    return value.tolist() if hasattr(value, "tolist") else value


def _is_number(value: object) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)

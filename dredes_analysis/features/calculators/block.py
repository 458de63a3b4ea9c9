"""A block of equally long series, and the intermediate results that calculators share.

A series' features must not depend on its neighbours, down to the last bit. So calculators reduce
along rows with `sum` or `vecdot`, never with a matrix product, whose rounding depends on its shape.
"""

from collections.abc import Callable
from functools import wraps
from typing import Any, cast

import numpy as np

from dredes_analysis.common.compiling import kernel
from dredes_analysis.common.errors import DredesError

CALCULATORS: dict[str, Callable[..., np.ndarray | float]] = {}
LONGEST_FOR_COSTLY_CALCULATORS = 100_000


class LeftToTsfresh(Exception):
    """The batch version of a calculator does not cover these parameters."""


def calculator[Function: Callable[..., Any]](function: Function) -> Function:
    CALCULATORS[function.__name__] = function
    return function


def only_if(covered: bool) -> None:
    if not covered:
        raise LeftToTsfresh


def shared[Function: Callable[..., Any]](function: Function) -> Function:
    """Compute `function(block, *arguments)` once for each block."""

    @wraps(function)
    def once(block: Block, *arguments: Any) -> Any:
        key = (function, *arguments)
        if key not in block.memory:
            block.memory[key] = function(block, *arguments)
        return block.memory[key]

    return cast(Function, once)


class Block:
    """`count` series of `length` values each, one series a row."""

    def __init__(self, values: np.ndarray) -> None:
        self.values = np.ascontiguousarray(values, dtype=np.float64)
        self.count, self.length = values.shape
        self.memory: dict[tuple[Any, ...], Any] = {}

    @property
    @shared
    def sorted(self) -> np.ndarray:
        return np.sort(self.values)

    @property
    @shared
    def order(self) -> np.ndarray:
        return np.argsort(self.values)

    @property
    def minimum(self) -> np.ndarray:
        return self.sorted[:, 0]

    @property
    def maximum(self) -> np.ndarray:
        return self.sorted[:, -1]

    @property
    @shared
    def mean(self) -> np.ndarray:
        return self.values.mean(axis=1)

    @property
    @shared
    def centred(self) -> np.ndarray:
        return self.values - self.mean[:, None]

    @property
    @shared
    def variance(self) -> np.ndarray:
        return np.square(self.centred).mean(axis=1)

    @property
    def std(self) -> np.ndarray:
        return np.sqrt(self.variance)

    @property
    @shared
    def steps(self) -> np.ndarray:
        return np.diff(self.values)

    @shared
    def quantile(self, q: float) -> np.ndarray:
        """NumPy's linear quantile, rounded as there, since it decides which bin a value is in."""
        below, share = divmod((self.length - 1) * q, 1)
        low, high = self.sorted[:, int(below)], self.sorted[:, min(int(below) + 1, self.length - 1)]
        return low + (high - low) * share if share < 0.5 else high - (high - low) * (1 - share)

    def bins(self, inner_edges: np.ndarray) -> np.ndarray:
        """For each value, how many of its series' ascending edges lie below it."""
        bins = np.empty(self.values.shape, dtype=np.int64)
        _merge_into_bins(self.sorted, self.order, np.ascontiguousarray(inner_edges), bins)
        return bins

    def refuse_if_too_long(self, calculators: str) -> None:
        """For calculators whose time or memory grows faster than the length."""
        if self.length > LONGEST_FOR_COSTLY_CALCULATORS:
            raise DredesError(
                f"{calculators} can take at most {LONGEST_FOR_COSTLY_CALCULATORS:,} generations, "
                f"not {self.length:,}; choose a shorter length or other features"
            )


def count(condition: np.ndarray) -> np.ndarray:
    """How often a condition holds in each row."""
    return condition.sum(axis=1, dtype=np.int32)


@kernel()
def _merge_into_bins(
    ascending: np.ndarray, order: np.ndarray, edges: np.ndarray, bins: np.ndarray
) -> None:
    for row in range(len(ascending)):
        passed = 0
        for rank in range(ascending.shape[1]):
            while passed < edges.shape[1] and edges[row, passed] < ascending[row, rank]:
                passed += 1
            bins[row, order[row, rank]] = passed

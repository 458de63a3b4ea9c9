"""Calling a kernel without Numba's look at the types of its arguments.

For a state of many arrays that look takes 2 µs, and a generation calls seven kernels.
"""

from collections.abc import Callable
from functools import wraps
from typing import Any

import numba

from dredes_analysis.common.compiling import lean_kernel


def pinned_kernel(function: Callable[..., Any]) -> Any:
    """A lean kernel that must always get the types of its first call, with contiguous arrays."""
    kernel, compiled = lean_kernel(function), None

    @wraps(function)
    def call(*arguments: Any) -> Any:
        nonlocal compiled
        compiled = compiled or kernel.compile(tuple(map(numba.typeof, arguments)))
        return compiled(*arguments)

    return call

"""How the strategy's kernels are compiled, and the vector loops that all of them use."""

from functools import partial

import numba
import numpy as np

# No kernel allocates, so reference counting (_nrt) can go; it would cost more than the maths.
kernel = partial(numba.njit, cache=True, nogil=True, error_model="numpy", _nrt=False)
# Called from kernels only, which spares compiling an entry from Python.
step = partial(
    numba.njit, error_model="numpy", _nrt=False, no_cpython_wrapper=True, no_cfunc_wrapper=True
)


@step(fastmath={"reassoc", "contract"}, forceinline=True)
def dot(a: np.ndarray, b: np.ndarray, length: int) -> float:
    total = 0.0
    for i in range(length):
        total += a[i] * b[i]
    return total


@step(forceinline=True)
def add_scaled(target: np.ndarray, factor: float, source: np.ndarray, length: int) -> None:
    for i in range(length):
        target[i] += factor * source[i]


@step(forceinline=True)
def set_scaled(target: np.ndarray, factor: float, source: np.ndarray, length: int) -> None:
    for i in range(length):
        target[i] = factor * source[i]


@step(forceinline=True)
def fill(target: np.ndarray, value: float) -> None:
    for i in range(len(target)):
        target[i] = value

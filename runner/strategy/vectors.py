"""The vector loops that all of the strategy's kernels use."""

import numpy as np

from dredes_analysis.common.compiling import inlined, step


@step(fastmath={"reassoc", "contract"}, forceinline=True)
def dot(a: np.ndarray, b: np.ndarray, length: int) -> float:
    total = 0.0
    for i in range(length):
        total += a[i] * b[i]
    return total


@inlined
def add_scaled(target: np.ndarray, factor: float, source: np.ndarray, length: int) -> None:
    for i in range(length):
        target[i] += factor * source[i]


@inlined
def set_scaled(target: np.ndarray, factor: float, source: np.ndarray, length: int) -> None:
    for i in range(length):
        target[i] = factor * source[i]


@inlined
def scale(target: np.ndarray, factor: float, length: int) -> None:
    for i in range(length):
        target[i] *= factor


@inlined
def copy(target: np.ndarray, source: np.ndarray, length: int) -> None:
    for i in range(length):
        target[i] = source[i]


@inlined
def fill(target: np.ndarray, value: float) -> None:
    for i in range(len(target)):
        target[i] = value

"""Eigenvalues and eigenvectors of many small symmetric matrices.

LAPACK's fixed cost per call would be most of a generation in low dimension, so there the textbook
method is compiled: Householder reflections to a tridiagonal matrix, then implicit QR steps with
Wilkinson's shift (Golub and Van Loan, Matrix Computations, section 8.3).
"""

import math

import numpy as np

from dredes_analysis.common.compiling import inlined, lean_kernel, step
from runner.strategy.vectors import add_scaled, dot, fill, scale, set_scaled

LAPACK_FROM_DIMENSION = 80
MOST_STEPS_PER_EIGENVALUE = 30
EPSILON = 2.0**-52


def decompose(
    C: np.ndarray, live: np.ndarray, values: np.ndarray, B: np.ndarray, with_vectors: np.ndarray
) -> None:
    """For each live i, set `values[i]`, and the rows of `B[i]` if asked. NaN marks a failure."""
    d = C.shape[1]
    if d < LAPACK_FROM_DIMENSION:
        _decompose_all(C, live, values, B, with_vectors, np.empty((d + 2, d)))
        return
    for i in live:
        if not np.isfinite(C[i]).all():
            values[i] = np.nan
        elif with_vectors[i]:
            values[i], B[i].T[:] = np.linalg.eigh(C[i])
        else:
            values[i] = np.linalg.eigvalsh(C[i])


@lean_kernel
def _decompose_all(
    C: np.ndarray,
    live: np.ndarray,
    values: np.ndarray,
    B: np.ndarray,
    with_vectors: np.ndarray,
    work: np.ndarray,
) -> None:
    d = C.shape[1]
    A, beside, spare = work[:d], work[d], work[d + 1]
    for i in live:
        trace = 0.0  # dividing by it keeps squares clear of overflow
        for j in range(d):
            trace += abs(C[i, j, j])
        for j in range(d):
            set_scaled(A[j], 1 / trace, C[i, j], d)
        tridiagonalise(A, values[i], beside, spare)
        if with_vectors[i]:
            multiply_reflections(A, B[i])
        converged = diagonalise(values[i], beside, B[i], with_vectors[i])
        scale(values[i], trace if converged else math.nan, d)


@step(fastmath={"contract"})
def tridiagonalise(A: np.ndarray, diagonal: np.ndarray, beside: np.ndarray, w: np.ndarray) -> None:
    """`beside[i]` joins i - 1 and i. Row i of A is left holding u of the reflection I - uuᵀ."""
    for i in range(len(A) - 1, 0, -1):
        u = A[i]
        diagonal[i], beside[i] = u[i], u[i - 1]
        rest = dot(u, u, i - 1)
        if rest == 0:
            u[i - 1] = 0.0
            continue
        length = math.copysign(math.sqrt(rest + u[i - 1] * u[i - 1]), u[i - 1])
        beside[i] = -length
        u[i - 1] += length
        scale(u, 1 / math.sqrt(length * u[i - 1]), i)
        for j in range(i):
            w[j] = dot(A[j], u, i)
        add_scaled(w, -dot(w, u, i) / 2, u, i)
        for j in range(i):
            row, u_j, w_j = A[j], u[j], w[j]
            for k in range(i):
                row[k] -= u_j * w[k] + w_j * u[k]
    diagonal[0] = A[0, 0]


@step
def multiply_reflections(A: np.ndarray, B: np.ndarray) -> None:
    """Set the rows of B to the basis in which the matrix is tridiagonal."""
    for i in range(len(A)):
        fill(B[i], 0.0)
        B[i, i] = 1.0
    for i in range(2, len(A)):
        for j in range(i):
            add_scaled(B[j], -dot(B[j], A[i], i), A[i], i)


@step
def diagonalise(a: np.ndarray, b: np.ndarray, B: np.ndarray, with_vectors: bool) -> bool:
    """Turn the diagonal `a` into the eigenvalues, last first. Returns whether that converged."""
    last = len(a) - 1
    for _ in range(MOST_STEPS_PER_EIGENVALUE * len(a)):
        while last > 0 and is_negligible(a, b, last):
            last -= 1
        if last == 0:
            return True
        first = last - 1
        while first > 0 and not is_negligible(a, b, first):
            first -= 1
        qr_step(a, b, B, first, last, with_vectors)
    return False


@inlined
def is_negligible(a: np.ndarray, b: np.ndarray, i: int) -> bool:
    return abs(b[i]) <= EPSILON * (abs(a[i - 1]) + abs(a[i]))


@step(forceinline=True, fastmath={"contract"})
def qr_step(
    a: np.ndarray, b: np.ndarray, B: np.ndarray, first: int, last: int, with_vectors: bool
) -> None:
    """One shifted QR step, arranged so that each rotation waits for as little as possible."""
    half_gap = (a[last - 1] - a[last]) / 2
    root = math.copysign(math.sqrt(half_gap * half_gap + b[last] * b[last]), half_gap)
    shift = a[last] - b[last] * b[last] / (half_gap + root)
    pivot = gamma = a[first] - shift
    cos, sin = 1.0, 0.0
    for i in range(first, last):
        coupling, below = b[i + 1], a[i + 1]
        squared = pivot * pivot + coupling * coupling
        radius, inverse = math.sqrt(squared), 1 / squared  # these two overlap in the processor
        next_pivot = (pivot * (below - shift) - cos * (coupling * coupling)) * inverse * radius
        b[i] = sin * radius
        cos, sin = pivot * inverse * radius, coupling * inverse * radius
        a[i] = gamma + below - cos * next_pivot
        pivot, gamma = next_pivot, cos * next_pivot
        if with_vectors:
            upper, lower = B[i], B[i + 1]
            for k in range(len(upper)):
                upper[k], lower[k] = (
                    cos * upper[k] + sin * lower[k],
                    cos * lower[k] - sin * upper[k],
                )
    b[last], a[last] = sin * pivot, gamma + shift

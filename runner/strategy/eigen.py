"""Eigenvalues and eigenvectors of many small symmetric matrices.

LAPACK's fixed cost per call would be most of a generation in low dimension, so there the textbook
method is compiled: Householder reflections to a tridiagonal matrix, then implicit QR steps with
Wilkinson's shift (Golub and Van Loan, Matrix Computations, section 8.3). Each rotation of a QR
step waits for the last one's square root, so 8 matrices take their steps together, one in a lane.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from dredes_analysis.common.compiling import inlined, step
from runner.strategy import lanes
from runner.strategy.lanes import WIDTH, add_product, load, padded, store, where
from runner.strategy.pinning import pinned_kernel
from runner.strategy.vectors import add_scaled, copy, dot, fill, scale, set_scaled

LAPACK_FROM_DIMENSION = 80
MOST_STEPS_PER_EIGENVALUE = 30
EPSILON = 2.0**-52


class Workspace(NamedTuple):
    A: np.ndarray  # the matrix being reduced, and three more rows
    a: np.ndarray  # (d, lane): the diagonals
    b: np.ndarray  # b[i] joins i - 1 and i
    cos: np.ndarray  # those of the latest QR step
    sin: np.ndarray
    B: np.ndarray  # (lane, d, d): eigenvectors as rows
    traces: np.ndarray


def new_workspace(d: int) -> Workspace:
    d = d if d < LAPACK_FROM_DIMENSION else 0
    a, b, cos, sin = padded(4, d, WIDTH)
    return Workspace(padded(d + 3, d), a, b, cos, sin, padded(WIDTH, d, d), padded(WIDTH))


def decompose(
    C: np.ndarray,
    live: np.ndarray,
    values: np.ndarray,
    B: np.ndarray,
    with_vectors: np.ndarray,
    work: Workspace,
) -> None:
    """For each live i, set `values[i]`, and the rows of `B[i]` if asked. NaN marks a failure."""
    if C.shape[1] < LAPACK_FROM_DIMENSION:
        _decompose_all(C, live, values, B, with_vectors, work)
        return
    for i in live:
        if not np.isfinite(C[i]).all():
            values[i] = np.nan
        elif with_vectors[i]:
            values[i], B[i].T[:] = np.linalg.eigh(C[i])
        else:
            values[i] = np.linalg.eigvalsh(C[i])


@pinned_kernel
def _decompose_all(
    C: np.ndarray,
    live: np.ndarray,
    values: np.ndarray,
    B: np.ndarray,
    with_vectors: np.ndarray,
    work: Workspace,
) -> None:
    d = C.shape[1]
    for start in range(0, len(live), WIDTH):
        some = live[start : start + WIDTH]
        store(work.traces, 0, lanes.everywhere(0))
        for lane, i in enumerate(some):
            enter(C[i], work, lane, with_vectors[i])
        diagonalise(work, some, with_vectors)
        for lane, i in enumerate(some):
            for j in range(d):
                values[i, j] = work.a[j, lane] * work.traces[lane]
                if with_vectors[i]:
                    copy(B[i, j], work.B[lane, j], d)


@inlined
def enter(C: np.ndarray, work: Workspace, lane: int, with_vectors: bool) -> None:
    """Put a matrix in a lane in tridiagonal form."""
    d = len(C)
    A, diagonal, beside = work.A[:d], work.A[d], work.A[d + 1]
    trace = 0.0  # dividing by it keeps squares clear of overflow
    for j in range(d):
        trace += abs(C[j, j])
    for j in range(d):
        set_scaled(A[j], 1 / trace, C[j], d)
    tridiagonalise(A, diagonal, beside, work.A[d + 2])
    if with_vectors:
        multiply_reflections(A, work.B[lane])
    work.traces[lane] = trace
    for j in range(d):
        work.a[j, lane], work.b[j, lane] = diagonal[j], beside[j]


@step(fastmath={"contract"})
def tridiagonalise(A: np.ndarray, diagonal: np.ndarray, beside: np.ndarray, w: np.ndarray) -> None:
    """`beside[i]` joins i - 1 and i. Row i of A is left holding u of the reflection I - uuᵀ."""
    for i in range(len(A) - 1, 0, -1):
        u = A[i]
        diagonal[i], beside[i] = u[i], u[i - 1]
        fill(u[i:], 0.0)  # so that whole vectors of it can be used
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
            for k in range(0, i, WIDTH):
                store(row, k, load(row, k) - (u_j * load(w, k) + w_j * load(u, k)))
    diagonal[0] = A[0, 0]


@step
def multiply_reflections(A: np.ndarray, B: np.ndarray) -> None:
    """Set the rows of B to the basis in which the matrix is tridiagonal."""
    for i in range(len(A)):
        fill(B[i], 0.0)
        B[i, i] = 1.0
    for i in range(2, len(A)):
        for j in range(i):
            factor = -dot(B[j], A[i], i)
            for k in range(0, i, WIDTH):
                store(B[j], k, add_product(load(B[j], k), factor, load(A[i], k)))


@inlined
def diagonalise(work: Workspace, runs: np.ndarray, with_vectors: np.ndarray) -> None:
    """Turn each diagonal into the eigenvalues, last first. A failure makes its trace NaN."""
    top = len(work.a) - 1
    last = where(load(work.traces, 0) == 0, 0, top)  # lanes that are not in use are finished
    for _ in range(MOST_STEPS_PER_EIGENVALUE * len(work.a)):
        first, last, shift = next_block(work.a, work.b, top, last)
        top = int(lanes.largest(last))
        if top == 0:
            break
        bottom = top - int(lanes.largest(where(last == 0, 0, top - first)))
        qr_step(work, bottom, top, first, last, shift)
        for lane, run in enumerate(runs):
            if with_vectors[run]:
                rotate_rows(work.B[lane], work.cos, work.sin, lane, bottom, top)
    store(work.traces, 0, where(last == 0, load(work.traces, 0), math.nan))


@inlined
def next_block(a: np.ndarray, b: np.ndarray, top: int, last: Any) -> tuple[Any, Any, Any]:
    """The lowest stretch that no negligible element splits, and Wilkinson's shift for it."""
    first = above = corner = coupling = lanes.everywhere(0)
    for i in range(top, 0, -1):
        a_above, a_here, b_here = load(a, (i - 1) * WIDTH), load(a, i * WIDTH), load(b, i * WIDTH)
        size = lanes.absolute(a_above) + lanes.absolute(a_here)
        negligible = lanes.absolute(b_here) <= EPSILON * size
        last = where(negligible & (last == i), i - 1, last)
        first = where(negligible & (i < last) & (first == 0), i, first)
        above, corner = where(last == i, a_above, above), where(last == i, a_here, corner)
        coupling = where(last == i, b_here, coupling)
    half_gap = (above - corner) / 2
    root = lanes.copysign(lanes.sqrt(half_gap * half_gap + coupling * coupling), half_gap)
    return first, last, corner - coupling * coupling / (half_gap + root)


@inlined
def qr_step(work: Workspace, bottom: int, top: int, first: Any, last: Any, shift: Any) -> None:
    """One shifted step on each lane's block. Outside it, a lane's rotations are the identity."""
    a, b = work.a, work.b
    pivot = gamma = cos = sin = lanes.everywhere(1)
    for i in range(bottom, top + 1):
        begins, inside, ends = first == i, (first <= i) & (i < last), (last == i) & (first < last)
        pivot = where(begins, load(a, i * WIDTH) - shift, pivot)
        gamma, cos, sin = where(begins, pivot, gamma), where(begins, 1, cos), where(begins, 0, sin)
        a_here, b_here = (
            where(ends, gamma + shift, load(a, i * WIDTH)),
            where(ends, sin * pivot, load(b, i * WIDTH)),
        )
        if i < top:
            coupling, below = load(b, (i + 1) * WIDTH), load(a, (i + 1) * WIDTH)
            squared = pivot * pivot + coupling * coupling
            radius, inverse = lanes.sqrt(squared), 1 / squared  # these overlap in the processor
            following = (pivot * (below - shift) - cos * (coupling * coupling)) * inverse * radius
            b_here = where(inside, sin * radius, b_here)
            cos, sin = pivot * inverse * radius, coupling * inverse * radius
            a_here = where(inside, gamma + below - cos * following, a_here)
            pivot, gamma = following, cos * following
            store(work.cos, i * WIDTH, where(inside, cos, 1))
            store(work.sin, i * WIDTH, where(inside, sin, 0))
        store(a, i * WIDTH, a_here)
        store(b, i * WIDTH, b_here)


@inlined
def rotate_rows(
    B: np.ndarray, cosines: np.ndarray, sines: np.ndarray, lane: int, bottom: int, top: int
) -> None:
    """Here the lanes hold columns of one matrix."""
    length = B.shape[1]
    for i in range(bottom, top):
        cos, sin = cosines[i, lane], sines[i, lane]
        if sin != 0 or cos != 1:
            for k in range(i * length, (i + 1) * length, WIDTH):
                upper, lower = load(B, k), load(B, k + length)
                store(B, k, cos * upper + sin * lower)
                store(B, k + length, cos * lower - sin * upper)

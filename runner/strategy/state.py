"""What a run is made of. Each array holds a whole batch; `of_run` picks one run's part."""

from typing import Any, NamedTuple

import numpy as np

from dredes_analysis.common.compiling import inlined, step
from runner.strategy.constants import CONSTANTS
from runner.strategy.lanes import padded
from runner.strategy.vectors import add_scaled, dot

SCALARS = np.dtype(
    [
        ("sigma", "f8"),
        ("generation", "i8"),  # generations finished
        ("age", "i8"),  # those of them since the latest start
        ("evaluations", "i8"),
        ("sampled_dimension", "i8"),
        ("first_row", "i8"),  # of the run's offspring among the batch's points
        ("drawn", "i8"),  # how many rows of the run's block of normal vectors are used up
        ("placed", "i8"),  # offspring that the step-size rule has placed itself
        ("elders", "i8"),  # parents that an elitist has kept
        ("stop", "i8"),  # the stopping rule that holds, or 0
    ],
    align=True,
)


class State(NamedTuple):
    c: Any  # CONSTANTS
    now: Any  # SCALARS
    mean: np.ndarray
    ps: np.ndarray
    pc: np.ndarray
    C: np.ndarray
    eigenvalues: np.ndarray  # of C, always up to date
    B: np.ndarray  # eigenvectors as rows, and
    D: np.ndarray  # the roots of their eigenvalues, as of the last refresh
    P: np.ndarray  # the first `sampled_dimension` rows span a reducer's subspace
    y_w: np.ndarray  # the last shift of the mean, over σ
    # The rest have room for the largest population in the batch, and for its parents.
    weights: np.ndarray
    y: np.ndarray  # steps (x - mean)/σ of the λ offspring, then of the elders
    f: np.ndarray  # their values
    order: np.ndarray  # their rows, best first
    elders: np.ndarray


BY_OFFSPRING = State._fields[State._fields.index("weights") :]


class Scratch(NamedTuple):
    """Working space that the runs of a batch use in turn."""

    axes: np.ndarray  # with rows of whole vectors, and a spare one
    matrix: np.ndarray
    ranking: np.ndarray
    taken: np.ndarray


def empty_state(runs: int, d: int) -> State:
    def zeros(*shape: int) -> np.ndarray:
        return np.zeros((runs, *shape))

    return State(
        c=np.zeros(runs, CONSTANTS),
        now=np.zeros(runs, SCALARS),
        **{name: zeros(d) for name in ("mean", "ps", "pc", "eigenvalues", "D", "y_w")},
        **{name: zeros(d, d) for name in ("C", "B", "P")},
        weights=zeros(0),
        y=zeros(0, d),
        f=zeros(0),
        order=zeros(0).astype(np.int64),
        elders=zeros(0, d),
    )


def with_room(state: State, candidates: int) -> tuple[State, Scratch]:
    """The same state with room for more offspring and elders, and working space to match."""
    state = state._replace(
        **{name: lengthened(getattr(state, name), candidates) for name in BY_OFFSPRING}
    )
    d = state.mean.shape[1]
    squares = padded(d + 1, d), np.empty((d, d))
    return state, Scratch(*squares, np.empty(candidates, np.int64), np.empty(candidates, np.bool_))


def lengthened(array: np.ndarray, length: int, axis: int = 1) -> np.ndarray:
    """A copy that is longer along one axis, with zeros in the new part."""
    longer = np.zeros((*array.shape[:axis], length, *array.shape[axis + 1 :]), array.dtype)
    longer[tuple(map(slice, array.shape))] = array
    return longer


@step(inline="always")  # Numba cannot return a record inside a tuple
def of_run(s: State, i: int) -> State:
    return State(
        s.c[i], s.now[i], s.mean[i], s.ps[i], s.pc[i], s.C[i], s.eigenvalues[i], s.B[i], s.D[i],
        s.P[i], s.y_w[i], s.weights[i], s.y[i], s.f[i], s.order[i], s.elders[i],
    )  # fmt: skip


@inlined
def add_whitened(target: np.ndarray, factor: float, run: State, y: np.ndarray) -> None:
    """Add a multiple of C^-½ y = B D⁻¹ Bᵀ y."""
    d = len(y)
    for j in range(d):
        add_scaled(target, factor * dot(run.B[j], y, d) / run.D[j], run.B[j], d)


@inlined
def squared_mahalanobis(run: State, y: np.ndarray) -> float:
    """‖C^-½ y‖²"""
    total = 0.0
    for j in range(len(y)):
        total += (dot(run.B[j], y, len(y)) / run.D[j]) ** 2
    return total

"""What changes during a run. Each array holds a whole batch; `of_run` picks one run's part."""

from typing import Any, NamedTuple

import numpy as np

from dredes_analysis.common.compiling import inlined, lean_kernel, step
from runner.strategy.constants import Constants
from runner.strategy.vectors import dot, fill

SCALARS = np.dtype(
    [
        ("sigma", "f8"),
        ("success", "f8"),  # s of msr and tpa
        ("f_to_beat", "f8"),  # msr: the previous generation's 30th percentile
        ("age", "i8"),  # generations since the start or the last reset
        ("sampled_dimension", "i8"),
        ("has_test_pair", "?"),  # tpa: this generation begins with the two test points
    ],
    align=True,
)


class State(NamedTuple):
    now: Any  # SCALARS
    mean: np.ndarray
    ps: np.ndarray
    pc: np.ndarray
    C: np.ndarray
    eigenvalues: np.ndarray  # of C, always up to date
    B: np.ndarray  # eigenvectors as rows, and
    D: np.ndarray  # the roots of their eigenvalues, as of the last refresh
    P: np.ndarray  # the first `sampled_dimension` rows span a reducer's subspace
    y: np.ndarray  # steps (x - mean)/σ of the λ offspring, then of the μ previous parents
    f: np.ndarray  # their values
    y_w: np.ndarray  # the last shift of the mean, over σ
    parents: np.ndarray


class Scratch(NamedTuple):
    """Working space that the runs of a batch use in turn."""

    axes: np.ndarray
    matrix: np.ndarray
    vector: np.ndarray
    order: np.ndarray
    ranking: np.ndarray
    taken: np.ndarray


def initial_state(c: Constants, runs: int) -> State:
    def zeros(*shape: int) -> np.ndarray:
        return np.zeros((runs, *shape))

    d, pool = c.d, c.lam + c.mu
    state = State(
        now=np.zeros(runs, SCALARS),
        mean=zeros(d),
        ps=zeros(d),
        pc=zeros(d),
        C=zeros(d, d),
        eigenvalues=zeros(d),
        B=zeros(d, d),
        D=zeros(d),
        P=zeros(d, d),
        y=zeros(pool, d),
        f=zeros(pool),
        y_w=zeros(d),
        parents=zeros(c.mu, d),
    )
    state.now["sampled_dimension"] = d
    _start_all(state, c)
    return state


def new_scratch(c: Constants) -> Scratch:
    pool = c.lam + c.mu
    return Scratch(
        axes=np.empty((c.d, c.d)),
        matrix=np.empty((c.d, c.d)),
        vector=np.empty(c.d),
        order=np.empty(pool, np.int64),
        ranking=np.empty(pool, np.int64),
        taken=np.empty(pool, np.bool_),
    )


@step(inline="always")  # Numba cannot return a record inside a tuple
def of_run(s: State, i: int) -> State:
    return State(
        s.now[i], s.mean[i], s.ps[i], s.pc[i], s.C[i], s.eigenvalues[i], s.B[i], s.D[i], s.P[i],
        s.y[i], s.f[i], s.y_w[i], s.parents[i],
    )  # fmt: skip


@step
def start(run: State, c: Constants) -> None:
    run.now.sigma = c.initial_sigma
    run.now.success = 0.0
    run.now.age = 0
    for i in range(c.d):
        run.mean[i] = c.initial_mean
        run.ps[i] = run.pc[i] = run.y_w[i] = 0.0
        run.eigenvalues[i] = run.D[i] = 1.0
        fill(run.C[i], 0.0)
        fill(run.B[i], 0.0)
        run.C[i, i] = run.B[i, i] = 1.0


@lean_kernel
def _start_all(state: State, c: Constants) -> None:
    for i in range(len(state.now)):
        start(of_run(state, i), c)


@inlined
def squared_mahalanobis(run: State, y: np.ndarray) -> float:
    """‖C^-½ y‖²"""
    total = 0.0
    for j in range(len(y)):
        total += (dot(run.B[j], y, len(y)) / run.D[j]) ** 2
    return total

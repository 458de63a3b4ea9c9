"""Which points become parents."""

import numpy as np

from dredes_analysis.common.compiling import inlined
from runner.strategy.constants import Constants
from runner.strategy.state import Scratch, State


@inlined
def beats(a: float, b: float) -> bool:
    """Whether a ranks before b, with NaN last."""
    return (a < b) | ((b != b) & (a == a))


@inlined
def select(run: State, c: Constants, scratch: Scratch) -> None:
    """Set `scratch.ranking` to λ rows of `run.y`: the μ parents, then the worst of the rest.

    `scratch.order` is left holding all candidates, best first.
    """
    order, ranking, taken = scratch.order, scratch.ranking, scratch.taken
    pool = c.lam + c.mu if c.elitist and run.now.age > 0 else c.lam
    sort_by_value(run.f, pool, order)
    for i in range(pool):
        taken[i] = False
    chosen = 0
    for rank in range(pool):
        i = order[rank]
        lost_to_its_mirror = c.pairwise and i < c.lam and taken[i ^ 1]
        if chosen < c.mu and not lost_to_its_mirror:
            ranking[chosen], taken[i] = i, True
            chosen += 1
    last = c.lam - 1
    for rank in range(pool - 1, -1, -1):
        i = order[rank]
        if last >= c.mu and i < c.lam and not taken[i]:
            ranking[last] = i
            last -= 1


@inlined
def sort_by_value(f: np.ndarray, count: int, order: np.ndarray) -> None:
    """A stable sort by counting, which has no branches to mispredict."""
    for i in range(count):
        rank = 0
        for j in range(i):
            rank += not beats(f[i], f[j])
        for j in range(i + 1, count):
            rank += beats(f[j], f[i])
        order[rank] = i

"""Which points become parents."""

import numpy as np

from dredes_analysis.common.compiling import inlined, step
from runner.strategy.state import Scratch, State
from runner.strategy.vectors import copy

LONGEST_COUNTING_SORT = 32


@inlined
def beats(a: float, b: float) -> bool:
    """Whether a ranks before b, with NaN last."""
    return (a < b) | ((b != b) & (a == a))


@inlined
def select(run: State, scratch: Scratch) -> None:
    """Set `scratch.ranking` to λ rows of `run.y`: the μ parents, then the worst of the rest."""
    order, ranking, taken = run.order, scratch.ranking, scratch.taken
    lam, mu, pool = run.c.lam, run.c.mu, run.c.lam + run.now.elders
    sort_by_value(run.f, pool, order, ranking)
    for i in range(pool):
        taken[i] = False
    chosen = 0
    for rank in range(pool):
        i = order[rank]
        lost_to_its_mirror = run.c.pairwise and i < lam and taken[i ^ 1]
        if chosen < mu and not lost_to_its_mirror:
            ranking[chosen], taken[i] = i, True
            chosen += 1
    last = lam - 1
    for rank in range(pool - 1, -1, -1):
        i = order[rank]
        if last >= mu and i < lam and not taken[i]:
            ranking[last] = i
            last -= 1


@inlined
def offspring_value(run: State, rank: int) -> float:
    """The value of the offspring with a rank from 0, where an elitist's elders do not count."""
    if run.now.elders == 0:
        return run.f[run.order[rank]]
    place = -1
    while rank >= 0:
        place += 1
        rank -= run.order[place] < run.c.lam
    return run.f[run.order[place]]


@step
def sort_by_value(f: np.ndarray, count: int, order: np.ndarray, spare: np.ndarray) -> None:
    """A stable merge sort. Short stretches are sorted by counting, which has no branches."""
    for first in range(0, count, LONGEST_COUNTING_SORT):
        stretch = f[first : min(first + LONGEST_COUNTING_SORT, count)]
        for i in range(len(stretch)):
            rank = 0
            for j in range(len(stretch)):
                rank += beats(stretch[j], stretch[i]) | ((j < i) & ~beats(stretch[i], stretch[j]))
            order[first + rank] = first + i
    width = LONGEST_COUNTING_SORT
    while width < count:
        copy(spare, order, count)
        for first in range(0, count, 2 * width):
            merge(f, spare, order, first, min(first + width, count), min(first + 2 * width, count))
        width *= 2


@inlined
def merge(
    f: np.ndarray, halves: np.ndarray, order: np.ndarray, first: int, middle: int, end: int
) -> None:
    left, right = first, middle
    for place in range(first, end):
        from_right = left == middle or (right < end and beats(f[halves[right]], f[halves[left]]))
        order[place] = halves[right if from_right else left]
        left, right = left + (not from_right), right + from_right

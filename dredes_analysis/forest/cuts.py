"""Where to cut a node, for the 16 features in the workspace's block at once.

Gini impurity is the squared error of one-hot labels, so one score serves both tasks: with L and
R the sums of each output on either side of a cut, it is ΣL² / left weight + ΣR² / right weight.
"""

import numpy as np

from dredes_analysis.common.compiling import inlined
from dredes_analysis.forest.lanes import (
    WIDTH,
    Lanes,
    add_square,
    fill,
    floor,
    load,
    maximum,
    minimum,
    prefetch,
    store,
    uniform,
    where,
)
from dredes_analysis.forest.state import Node, Training, Workspace

NO_CUT = -1.0
# As in scikit-learn, values closer than this count as equal.
SMALLEST_GAP = 1e-7
# A row's level and weight go through the sort as one float32, level * TAG_BASE + weight, which is
# exact up to 2**24. A bootstrap draws a row 32 times with a probability below 1e-35.
TAG_BASE = 32
LEVELS = 2**18


@inlined
def random_cuts(work: Workspace, node: Node, classify: bool, seed: int) -> tuple[Lanes, Lanes]:
    """Scores and thresholds of one cut for each feature, uniform between its extremes."""
    low = high = load(work.block, 0)
    for i in range(1, node.size):
        values = load(work.block, i * WIDTH)
        low, high = minimum(low, values), maximum(high, values)
    threshold = _between(low, high, uniform(seed))

    left_weight = left_squares = right_squares = fill(0)
    start = 0
    for output in range(node.outputs):
        left = fill(0)
        for i in range(np.uintp(start), np.uintp(work.ends[output])):
            weight = where(load(work.block, i * WIDTH) <= threshold, work.weights[i], 0)
            left_weight += weight
            left += weight if classify else weight * work.levels[i]
        right = work.totals[output] - left
        left_squares += left * left
        right_squares += right * right
        start = work.ends[output]
    score = left_squares / left_weight + right_squares / (node.weight - left_weight)
    return where(low + SMALLEST_GAP < high, score, NO_CUT), threshold


@inlined
def best_cuts(
    data: Training, work: Workspace, node: Node, classify: bool, fetch_next: bool
) -> tuple[Lanes, Lanes]:
    """Scores and thresholds of each feature's best cut.

    A wide table does not fit in any cache, so the next features' values can be fetched meanwhile.
    """
    for i in range(node.size):
        store(work.tags, i * WIDTH, fill(work.levels[i] * TAG_BASE + work.weights[i]))
    _sort_lanes(work.block, work.tags, node.size)
    for output in range(node.outputs):
        store(work.left_totals, output * WIDTH, fill(0))

    best = fill(NO_CUT)
    left_weight = best_below = best_above = fill(0)
    for i in range(node.size - 1):
        if fetch_next:
            row = work.rows[np.uintp(node.start + i)]
            for lane in range(WIDTH):
                prefetch(data.values, row + work.offsets[lane])
        tag = load(work.tags, i * WIDTH)
        level = floor(tag * (1 / TAG_BASE))
        weight = tag - level * TAG_BASE
        left_weight += weight
        left_squares = right_squares = fill(0)
        for output in range(node.outputs):
            moved = where(level == 0, weight, 0) if classify else weight * level
            level = level - 1
            left = load(work.left_totals, output * WIDTH) + moved
            store(work.left_totals, output * WIDTH, left)
            right = work.totals[output] - left
            left_squares = add_square(left_squares, left)
            right_squares = add_square(right_squares, right)
        score = left_squares / left_weight + right_squares / (node.weight - left_weight)

        below, above = load(work.block, i * WIDTH), load(work.block, (i + 1) * WIDTH)
        score = where(below + SMALLEST_GAP < above, score, NO_CUT)
        best_below = where(best < score, below, best_below)
        best_above = where(best < score, above, best_above)
        best = maximum(score, best)
    return best, _between(best_below, best_above, fill(0.5))


@inlined
def _between(low: Lanes, high: Lanes, share: Lanes) -> Lanes:
    """A threshold that share of the way up, which separates low from high despite rounding."""
    threshold = maximum(low * (1 - share) + high * share, low)
    return where(threshold < high, threshold, low)


@inlined
def _sort_lanes(values: np.ndarray, tags: np.ndarray, size: int) -> None:
    """Sort each lane of `values`, and its tags along, by Batcher's merge exchange.

    Which rows it compares does not depend on the data, so all lanes are sorted in step.
    The letters are those of Knuth's algorithm 5.2.2M.
    """
    top = 1
    while 2 * top < size:
        top *= 2
    p = top
    while p:
        q, r, d = top, 0, p
        while d:
            i = r
            while i + d < size:
                _exchange(values, tags, i * WIDTH, (i + d) * WIDTH)
                i = ((i | p) + 1) & ~p | r  # the next index with i & p == r
            q, r, d = q // 2, p, q - p
        p //= 2


@inlined
def _exchange(values: np.ndarray, tags: np.ndarray, first: int, second: int) -> None:
    a, b = load(values, first), load(values, second)
    a_tag, b_tag = load(tags, first), load(tags, second)
    store(values, first, minimum(b, a))
    store(values, second, maximum(b, a))
    store(tags, first, where(b < a, b_tag, a_tag))
    store(tags, second, where(b < a, a_tag, b_tag))

"""Grows the trees, depth first. Start reading at `grow_trees`; cuts.py scores the cuts."""

import numpy as np

from dredes_analysis.common.compiling import inlined, lean_kernel
from dredes_analysis.forest.cuts import LEVELS, NO_CUT, best_cuts, random_cuts
from dredes_analysis.forest.lanes import (
    WIDTH,
    fill,
    lane_numbers,
    largest,
    load,
    maximum,
    store,
    uniform,
    where,
)
from dredes_analysis.forest.state import Node, Settings, Training, Trees, Workspace

# Scores this close differ by float32 rounding alone.
TIED = 1 - 2e-6
# Numba checks every signed index for being negative, which shows in the loops over rows.
index = np.uintp


@lean_kernel
def grow_trees(data: Training, settings: Settings, work: Workspace, trees: Trees) -> int:
    """Fill `trees`, and return how many votes they hold."""
    votes = 0
    for tree in range(len(trees.roots) - 1):
        root = trees.roots[tree]
        free, pending = root + 1, 1
        _schedule(work, 0, root, 0, _draw_rows(data, settings, work), 0)
        while pending:
            pending -= 1
            at, start = work.pending[pending, 0], work.pending[pending, 1]
            size, depth = work.pending[pending, 2], work.pending[pending, 3]
            if settings.classes:
                node = _describe_classes(data, work, start, size)
            else:
                node = _describe_values(data, work, start, size)
            trees.nodes[at].weight = node.weight

            choice = -1
            if node.unit > 0 and depth < settings.max_depth:
                choice = _choose_cut(data, settings, work, node)
            if choice < 0:
                trees.nodes[at].feature, trees.nodes[at].first = -node.outputs, votes
                trees.nodes[at].threshold = 0
                _cast_votes(data, settings, work, node, trees.votes, votes)
                votes += node.outputs
                continue

            feature, threshold = work.features[choice], work.thresholds[choice]
            trees.nodes[at].feature, trees.nodes[at].first = feature, free
            trees.nodes[at].threshold = threshold
            work.decreases[at - root] = _impurity_decrease(work, node, work.scores[choice])
            left = _partition(data, work, node, feature, threshold)
            _schedule(work, pending, free + 1, start + left, size - left, depth + 1)
            _schedule(work, pending + 1, free, start, left, depth + 1)
            free, pending = free + 2, pending + 2
        trees.roots[tree + 1] = free
        _add_importances(work, trees, root, free)
    return votes


@inlined
def _random_bits(work: Workspace) -> np.uint64:
    """The leading 32 bits of the next SplitMix64 number."""
    work.random[0] += np.uint64(0x9E3779B97F4A7C15)
    bits = work.random[0]
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits >> np.uint64(32)


@inlined
def _random_below(work: Workspace, limit: int) -> np.uint64:
    return _random_bits(work) * np.uint64(limit) >> np.uint64(32)


@inlined
def _schedule(work: Workspace, slot: int, at: int, start: int, size: int, depth: int) -> None:
    work.pending[slot, 0], work.pending[slot, 1] = at, start
    work.pending[slot, 2], work.pending[slot, 3] = size, depth


@inlined
def _draw_rows(data: Training, settings: Settings, work: Workspace) -> int:
    """Draw a tree's rows, and return how many distinct ones it has."""
    rows = len(data.order)
    for row in range(rows):
        work.draws[row] = not settings.bootstrap
    for _ in range(rows * settings.bootstrap):
        work.draws[_random_below(work, rows)] += 1
    size = 0
    for i in range(rows):
        work.rows[size] = data.order[i]
        size += work.draws[data.order[i]] > 0
    return size


@inlined
def _describe_classes(data: Training, work: Workspace, start: int, size: int) -> Node:
    """Number the classes in a node from 0, and weigh them."""
    output, weight = 0, 0.0
    previous = data.targets[work.rows[start]]
    for i in range(size):
        row = work.rows[index(start + i)]
        output += data.targets[row] != previous
        previous = data.targets[row]
        weight += work.draws[row]
        work.weights[i], work.levels[i] = work.draws[row], output
        work.ends[index(output)], work.totals[index(output)] = i + 1, weight
    for later in range(output, 0, -1):
        work.totals[later] -= work.totals[later - 1]
    return Node(start, size, weight, output + 1, 0.0, 1.0 if output else 0.0)


@inlined
def _describe_values(data: Training, work: Workspace, start: int, size: int) -> Node:
    """Centre and scale a node's targets, so that float32 sums stay accurate at any depth."""
    low = high = origin = data.targets[work.rows[start]]
    weight = offset = 0.0
    for i in range(size):
        row = work.rows[index(start + i)]
        target = data.targets[row]
        low, high = target if target < low else low, target if target > high else high
        weight += work.draws[row]
        offset += work.draws[row] * (target - origin)
    mean, unit = origin + offset / weight, (high - low) / LEVELS

    total = 0.0
    for i in range(size if unit > 0 else 0):
        row = work.rows[index(start + i)]
        level = np.rint((data.targets[row] - mean) / unit)
        work.weights[i], work.levels[i] = work.draws[row], level
        total += work.draws[row] * level
    work.ends[0], work.totals[0] = size, total
    return Node(start, size, weight, 1, mean, unit)


@inlined
def _choose_cut(data: Training, settings: Settings, work: Workspace, node: Node) -> int:
    """The place in work.features of the feature to split on, or -1 if all are constant.

    As in scikit-learn, the search goes on past max_features until one feature is not constant.
    """
    first, count = 0, settings.max_features
    while first + count <= len(work.features):
        best = _score_features(data, settings, work, node, first, count)
        if best > NO_CUT:
            return _break_tie(work, first, count, best)
        first, count = first + count, 1
    return -1


@inlined
def _score_features(
    data: Training, settings: Settings, work: Workspace, node: Node, first: int, count: int
) -> float:
    """Score a cut of `count` features, placed from `first` on, and return the best score."""
    best = fill(NO_CUT)
    place, stop = first, first + count
    drawn, classify = count < len(work.features), settings.classes > 0
    if drawn:
        _draw_features(data, work, place, stop)
    while place < stop:
        if drawn:
            _load_drawn_features(data, work, node, min(WIDTH, stop - place))
        else:
            _load_neighbours(data, work, node, place)
        more_drawn = drawn and place + WIDTH < stop
        if more_drawn:
            _draw_features(data, work, place + WIDTH, stop)
        if settings.random_cuts:
            scores, thresholds = random_cuts(work, node, classify, _random_bits(work))
        else:
            scores, thresholds = best_cuts(data, work, node, classify, more_drawn)
        scores = where(lane_numbers() < stop - place, scores, NO_CUT)
        store(work.scores, place, scores)
        store(work.thresholds, place, thresholds)
        best = maximum(scores, best)
        place += WIDTH
    return largest(best)


@inlined
def _load_neighbours(data: Training, work: Workspace, node: Node, feature: int) -> None:
    for i in range(node.size):
        row = work.rows[index(node.start + i)]
        store(work.block, i * WIDTH, load(data.values, row * data.row_stride + feature))


@inlined
def _draw_features(data: Training, work: Workspace, first: int, stop: int) -> None:
    """Draw the features of up to 16 places, and note where their values start."""
    features, count = work.features, min(WIDTH, stop - first)
    for place in range(first, first + count):
        other = index(place) + _random_below(work, len(features) - place)
        features[index(place)], features[other] = features[other], features[index(place)]
        work.offsets[index(place - first)] = features[index(place)] * data.feature_stride


@inlined
def _load_drawn_features(data: Training, work: Workspace, node: Node, count: int) -> None:
    for i in range(node.size):
        row_start = work.rows[index(node.start + i)] * data.row_stride
        for lane in range(count):
            work.block[index(i * WIDTH + lane)] = data.values[index(row_start + work.offsets[lane])]


@inlined
def _break_tie(work: Workspace, first: int, count: int, best: float) -> int:
    """One of the best features, by lot. In small nodes many make the very same split."""
    best_ticket = winner = fill(-1)
    place = first
    while place < first + count:
        ticket = where(best * TIED <= load(work.scores, place), uniform(_random_bits(work)), -1)
        winner = where(best_ticket < ticket, lane_numbers() + place, winner)
        best_ticket = maximum(ticket, best_ticket)
        place += WIDTH
    return int(largest(where(best_ticket == largest(best_ticket), winner, -1)))


@inlined
def _partition(data: Training, work: Workspace, node: Node, feature: int, threshold: float) -> int:
    """Move the rows that go left to the front, keeping their order, and count them."""
    left = 0
    for i in range(node.size):
        row = work.rows[index(node.start + i)]
        # Writing the row to both sides avoids a branch that nothing could predict.
        work.rows[index(node.start + left)] = work.spare_rows[index(i - left)] = row
        at = row * data.row_stride + feature * data.feature_stride
        left += data.values[index(at)] <= threshold
    for i in range(node.size - left):
        work.rows[index(node.start + left + i)] = work.spare_rows[i]
    return left


@inlined
def _cast_votes(
    data: Training, settings: Settings, work: Workspace, node: Node, votes: np.ndarray, first: int
) -> None:
    for output in range(node.outputs):
        vote = votes[first + output]
        if settings.classes:
            vote.output = data.targets[work.rows[node.start + work.ends[output] - 1]]
            vote.value = work.totals[output] / node.weight
        else:
            vote.output, vote.value = 0, node.mean


@inlined
def _impurity_decrease(work: Workspace, node: Node, score: float) -> float:
    uncut = 0.0
    for output in range(node.outputs):
        uncut += np.float64(work.totals[output]) * work.totals[output]
    decrease = score - uncut / node.weight
    return decrease * node.unit * node.unit if decrease > 0 else 0.0


@inlined
def _add_importances(work: Workspace, trees: Trees, root: int, stop: int) -> None:
    """Credit each feature with its share of one tree's decrease in impurity."""
    total = 0.0
    for at in range(root, stop):
        total += work.decreases[at - root] if trees.nodes[at].feature >= 0 else 0.0
    for at in range(root, stop):
        if total > 0 and trees.nodes[at].feature >= 0:
            trees.importances[trees.nodes[at].feature] += work.decreases[at - root] / total

"""The loops of `landscape`."""

import numpy as np

from dredes_analysis.common.compiling import kernel


@kernel
def find_neighbours(
    distances: np.ndarray, f: np.ndarray, nearest: np.ndarray, better: np.ndarray
) -> None:
    """Fill in each point's nearest other point, and its nearest better one or else -1."""
    for i in range(len(f)):
        to_nearest = to_better = np.inf
        better[i] = -1
        for j in range(len(f)):
            distance = distances[i, j]
            if distance < to_better and j != i:
                if distance < to_nearest:
                    to_nearest, nearest[i] = distance, j
                if f[j] < f[i]:
                    to_better, better[i] = distance, j


def tour(distances: np.ndarray) -> np.ndarray:
    """From the first point, on to the nearest that was not visited. A repeated point is skipped."""
    order = np.arange(len(distances))
    return order[: _walk(distances, order)]


@kernel
def _walk(distances: np.ndarray, order: np.ndarray) -> int:
    visited, end = 1, len(order)
    while visited < end:
        row, place, shortest = distances[order[visited - 1]], visited, np.inf
        for i in range(visited, end):
            if row[order[i]] < shortest:
                place, shortest = i, row[order[i]]
        if shortest == 0:
            end -= 1
            order[place] = order[end]
        else:
            order[visited], order[place] = order[place], order[visited]
            visited += 1
    return end


@kernel
def count_symbols(
    signs: np.ndarray,
    flat_from: np.ndarray,
    levels: np.ndarray,
    transitions: np.ndarray,
    turns: np.ndarray,
) -> None:
    """At each level, count the successions of down, flat and up, and the changes of direction."""
    for k in range(len(levels)):
        previous = direction = changes = 0
        for i in range(len(signs)):
            symbol = signs[i] * (levels[k] < flat_from[i])
            if i > 0 and symbol != previous:
                transitions[k, previous + 1, symbol + 1] += 1
            changes += symbol * direction < 0
            direction = symbol if symbol else direction
            previous = symbol
        turns[k] = changes

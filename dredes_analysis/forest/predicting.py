"""Sends rows down the grown trees."""

import numpy as np

from dredes_analysis.common.compiling import inlined, lean_kernel
from dredes_analysis.forest.state import Trees


@lean_kernel
def add_votes(trees: Trees, X: np.ndarray, sums: np.ndarray) -> None:
    """Add every tree's prediction for each row of X to sums[row, output]."""
    for tree in range(len(trees.roots) - 1):
        for row in range(len(X)):
            leaf = trees.nodes[_leaf(trees.nodes, trees.roots[tree], X, row, -1, row)]
            for vote in range(leaf.first, leaf.first - leaf.feature):
                sums[row, trees.votes[vote].output] += trees.votes[vote].value


@lean_kernel
def add_shuffled_changes(
    trees: Trees, X: np.ndarray, donors: np.ndarray, visits: np.ndarray, changes: np.ndarray
) -> None:
    """Add to changes[feature, repeat, row] what shuffling a feature does to a regression's votes.

    The row takes that feature's value from row donors[repeat, row]. Only features on its path
    can change its leaf, so no other is tried. `visits` has a zero for each feature.
    """
    nodes, visit = trees.nodes, 0
    for tree in range(len(trees.roots) - 1):
        for row in range(len(X)):
            at, visit = trees.roots[tree], visit + 1
            usual = trees.votes[nodes[_leaf(nodes, at, X, row, -1, row)].first].value
            while nodes[at].feature >= 0:
                feature = nodes[at].feature
                if visits[feature] != visit:
                    visits[feature] = visit
                    for repeat in range(len(donors)):
                        leaf = nodes[_leaf(nodes, at, X, row, feature, donors[repeat, row])]
                        changes[feature, repeat, row] += trees.votes[leaf.first].value - usual
                at = nodes[at].first + (X[row, feature] > nodes[at].threshold)


@inlined
def _leaf(nodes: np.ndarray, at: int, X: np.ndarray, row: int, borrowed: int, donor: int) -> int:
    """The leaf that a row reaches from node `at`, with one feature borrowed from another row."""
    node = nodes[np.uintp(at)]
    while node.feature >= 0:
        value = X[np.uintp(donor if node.feature == borrowed else row), np.uintp(node.feature)]
        at = node.first + (value > node.threshold)
        node = nodes[np.uintp(at)]
    return at

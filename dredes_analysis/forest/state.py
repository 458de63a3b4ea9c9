"""The arrays that the kernels read, work in and fill."""

from typing import NamedTuple

import numpy as np

from dredes_analysis.forest.lanes import WIDTH

CACHE_LINE = 64

# A split sends rows with X[feature] <= threshold to node `first` and the others to `first + 1`.
# A leaf has a negative `feature`, and owns the -feature votes that start at `first`.
NODE = np.dtype([("feature", "i4"), ("threshold", "f4"), ("first", "i4"), ("weight", "f4")])
# What a leaf adds to one output. Most leaves hold one class, so a row of shares would be zeros.
VOTE = np.dtype([("output", "i4"), ("value", "f8")])


class Settings(NamedTuple):
    classes: int  # 0 in regression
    max_features: int
    max_depth: int
    bootstrap: bool
    random_cuts: bool


class Training(NamedTuple):
    """X[row, feature] is values[row * row_stride + feature * feature_stride]."""

    values: np.ndarray
    row_stride: int
    feature_stride: int
    targets: np.ndarray
    order: np.ndarray  # the rows, class by class


class Trees(NamedTuple):
    """All trees end to end: tree t is nodes[roots[t] : roots[t + 1]]."""

    roots: np.ndarray
    nodes: np.ndarray
    votes: np.ndarray
    importances: np.ndarray


class Node(NamedTuple):
    """The node being split: its rows are Workspace.rows[start : start + size]."""

    start: int
    size: int
    weight: float
    outputs: int  # classes present, or 1 in regression
    mean: float
    unit: float  # the target's change from one level to the next; 0 when the node is pure


class Workspace(NamedTuple):
    random: np.ndarray
    # Of the tree being grown:
    draws: np.ndarray  # how often the bootstrap drew each row
    rows: np.ndarray  # the drawn rows, node by node and within a node class by class
    spare_rows: np.ndarray
    pending: np.ndarray  # a stack of (node, start, size, depth)
    decreases: np.ndarray  # of impurity, at each node
    # Of each row in the node:
    weights: np.ndarray
    levels: np.ndarray  # the target as a whole number
    # Of each output in the node:
    ends: np.ndarray
    totals: np.ndarray
    # Of each feature tried:
    features: np.ndarray
    scores: np.ndarray
    thresholds: np.ndarray
    offsets: np.ndarray  # where the 16 features drawn last start in Training.values
    # Of the 16 features in hand, one vector for each row or output:
    block: np.ndarray
    tags: np.ndarray
    left_totals: np.ndarray


def lay_out(X: np.ndarray, targets: np.ndarray, settings: Settings) -> Training:
    """X as float32, in the memory order that the search for splits will read fastest."""
    rows, features = X.shape
    order = np.argsort(targets, kind="stable") if settings.classes else np.arange(rows)
    if settings.max_features < features and not settings.random_cuts:
        values, strides = np.require(X, np.float32, ["F", "W"]).ravel("F"), (1, rows)
    else:
        values, strides = _aligned_zeros(rows * _padded(features)), (_padded(features), 1)
        values.reshape(rows, -1)[:, :features] = X
    return Training(values, *strides, targets.astype(np.float64), order.astype(np.uint32))


def empty_trees(count: int, rows: int, features: int) -> Trees:
    """Room for the largest trees possible. Pages that are never written take no memory."""
    return Trees(
        roots=np.zeros(count + 1, np.int64),
        nodes=np.empty(count * 2 * rows, NODE),
        votes=np.empty(count * rows, VOTE),
        importances=np.zeros(features),
    )


def workspace(rows: int, features: int, classes: int, seed: int) -> Workspace:
    outputs = max(classes, 1)
    vectors = _aligned_zeros((2 * rows + outputs) * WIDTH)
    return Workspace(
        random=np.array([seed], np.uint64),
        draws=np.empty(rows, np.float32),
        rows=np.empty(rows + 1, np.uint32),
        spare_rows=np.empty(rows, np.uint32),
        pending=np.empty((rows + 1, 4), np.int64),
        decreases=np.empty(2 * rows),
        weights=np.empty(rows, np.float32),
        levels=np.empty(rows, np.float32),
        ends=np.empty(outputs, np.int64),
        totals=np.empty(outputs, np.float32),
        features=np.arange(features, dtype=np.uint32),
        scores=np.empty(features + WIDTH, np.float32),
        thresholds=np.empty(features + WIDTH, np.float32),
        offsets=np.zeros(WIDTH, np.int64),
        block=vectors[: rows * WIDTH],
        tags=vectors[rows * WIDTH : 2 * rows * WIDTH],
        left_totals=vectors[2 * rows * WIDTH :],
    )


def _padded(count: int) -> int:
    return -(-count // WIDTH) * WIDTH


def _aligned_zeros(count: int) -> np.ndarray:
    """Float32 zeros that start on a cache line, so that no vector straddles two."""
    spacious = np.zeros(count + WIDTH, np.float32)
    skip = -spacious.ctypes.data % CACHE_LINE // spacious.itemsize
    return spacious[skip : skip + count]

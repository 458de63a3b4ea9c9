"""Boruta's verdict on the columns of one table."""

import time
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone

from dredes_analysis.common.checks import whole_number
from dredes_analysis.forest import Boruta

# BorutaPy fits one forest fewer than its iterations, and its test needs eight hits in a row.
FEWEST_ITERATIONS = 9


class Verdict(NamedTuple):
    confirmed: np.ndarray  # for each column
    importances: np.ndarray  # for each column: its mean over the forests, 0 once rejected
    distinct: int  # columns that Boruta saw
    forests: int
    cpu_seconds: float


def check_settings(iterations: int, seed: int) -> tuple[int, int]:
    """The iterations and the seed, as integers."""
    return (
        whole_number(iterations, "iterations", FEWEST_ITERATIONS),
        whole_number(seed, "the seed", 0, 2**32 - 1),
    )


def judge_columns(X: np.ndarray, y: np.ndarray, forest: Any, iterations: int, seed: int) -> Verdict:
    """Run Boruta on the distinct columns. Copies share a verdict, and constants are rejected."""
    started = time.thread_time()
    columns, places = _distinct_ranks(X)
    # The last place, -1, stands for the constant columns.
    confirmed, importances = np.zeros(len(columns) + 1, bool), np.zeros(len(columns) + 1)
    forests = 0
    if len(columns):
        boruta = Boruta(clone(forest), "auto", max_iter=iterations, random_state=seed)
        history = boruta.fit(columns.T, y).importance_history_[1:]
        # BorutaPy's support_ takes in the tentative features too whenever it has rejected none.
        confirmed[:-1] = boruta.ranking_ == 1
        importances[:-1], forests = np.nan_to_num(history).mean(axis=0), len(history)
    seconds = time.thread_time() - started
    return Verdict(confirmed[places], importances[places], len(columns), forests, seconds)


def _distinct_ranks(X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct, varying columns as rows of ranks, and each column's place among them.

    A forest's best splits depend only on the order of a column's values. Ranks keep that order
    where float32 would not, and give NaN a place below every number. The rows are sorted by
    their content, so the order and names of the columns have no effect.
    """
    ranks = (np.unique(np.fmax(column, -np.inf), return_inverse=True)[1] for column in X.T)
    keys = [column.astype(">u4").tobytes() if column.any() else None for column in ranks]
    places = {key: place for place, key in enumerate(sorted(set(filter(None, keys))))}
    columns = np.frombuffer(b"".join(places), ">u4").reshape(len(places), len(X))
    return columns.astype(np.float32), np.array([places[key] if key else -1 for key in keys], int)

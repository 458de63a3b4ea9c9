"""The loops of `search`, which look back from every point at a bounded number of others."""

from typing import NamedTuple

import numpy as np

from dredes_analysis.common.compiling import inlined, kernel


class History(NamedTuple):
    """What came before each point. Rows of the first `recent` points hold only `best`."""

    best: np.ndarray  # the number of the best earlier point
    nearest: np.ndarray  # the number of the nearest point in memory
    nearest_rank: np.ndarray  # the share of the points in memory that are better than that one
    rank: np.ndarray  # the share of the recent points that are better than this one
    inherited: np.ndarray  # the largest share of coordinates that one point in memory also has
    reused: np.ndarray  # the share of coordinates that any point in memory also has
    spread: np.ndarray  # the recent points' root mean squared distance from their centre
    elite_spread: np.ndarray  # the same for the `recent` best points so far
    centre: np.ndarray
    elite_centre: np.ndarray


def compare_with_history(X: np.ndarray, places: np.ndarray, recent: int, memory: int) -> History:
    n, d = X.shape
    h = History._make([*np.zeros((2, n), np.int64), *np.zeros((6, n)), *np.zeros((2, n, d))])
    _neighbours(np.ascontiguousarray(X.T), places, recent, memory, h, np.zeros((2, memory)))
    _populations(X, places, h, np.arange(recent), np.arange(recent))
    return h


@kernel
def _neighbours(
    columns: np.ndarray, places: np.ndarray, recent: int, memory: int, h: History, work: np.ndarray
) -> None:
    d, n = columns.shape
    squared, same = work[0], work[1]
    for now in range(recent, n):
        first = max(0, now - memory)
        count = now - first
        for i in range(count):
            squared[i] = same[i] = 0.0
        for j in range(d):
            earlier, x, matches = columns[j, first:now], columns[j, now], 0
            # Points that were put back on a bound share a coordinate without inheriting it.
            inside = 0 < x < 1
            for i in range(count):
                gap = earlier[i] - x
                squared[i] += gap * gap
                same[i] += inside & (gap == 0)
                matches += gap == 0
            h.reused[now] += (inside & (matches > 0)) / d
        nearest, most = 0, 0.0
        for i in range(count):
            if squared[i] <= squared[nearest]:
                nearest = i
            most = max(most, same[i])
        h.nearest[now], h.inherited[now] = first + nearest, most / d
        h.nearest_rank[now] = _share_below(places[first:now], places[first + nearest])
        h.rank[now] = _share_below(places[now - recent : now], places[now])


@inlined
def _share_below(places: np.ndarray, place: float) -> float:
    below = 0
    for i in range(len(places)):
        below += places[i] < place
    return below / len(places)


@kernel
def _populations(
    X: np.ndarray, places: np.ndarray, h: History, latest: np.ndarray, elite: np.ndarray
) -> None:
    for now in range(1, len(X)):
        leader = h.best[now - 1]
        h.best[now] = now - 1 if places[now - 1] < places[leader] else leader
    for now in range(len(latest), len(X)):
        h.spread[now] = _centre_and_spread(X, latest, h.centre[now])
        h.elite_spread[now] = _centre_and_spread(X, elite, h.elite_centre[now])
        latest[now % len(latest)] = now
        worst = 0
        for i in range(len(elite)):
            if places[elite[i]] > places[elite[worst]]:
                worst = i
        if places[now] < places[elite[worst]]:
            elite[worst] = now


@inlined
def _centre_and_spread(X: np.ndarray, members: np.ndarray, centre: np.ndarray) -> float:
    squares = 0.0
    for j in range(X.shape[1]):
        # Measured from one of the members, equal points have a spread of exactly 0.
        origin, total = X[members[0], j], 0.0
        for i in members:
            total += X[i, j] - origin
        centre[j] = origin + total / len(members)
        for i in members:
            squares += (X[i, j] - centre[j]) * (X[i, j] - centre[j])
    return np.sqrt(squares / len(members))


def likeness_by_lag(X: np.ndarray, lags: int) -> np.ndarray:
    """For lags from 1: how near the points that far apart are, and their share of equal values."""
    totals = np.zeros((2, lags))
    _add_likeness(np.ascontiguousarray(X.T[:, ::-1]), totals[0], totals[1], np.zeros(lags))
    return totals / (len(X) - lags)


@kernel
def _add_likeness(
    backwards: np.ndarray, closeness: np.ndarray, sameness: np.ndarray, squared: np.ndarray
) -> None:
    (d, n), lags = backwards.shape, len(squared)
    for now in range(n - lags):
        for lag in range(lags):
            squared[lag] = 0.0
        for j in range(d):
            earlier, x = backwards[j, now + 1 :], backwards[j, now]
            weight = (0 < x < 1) / d
            for lag in range(lags):
                gap = earlier[lag] - x
                squared[lag] += gap * gap
                sameness[lag] += weight * (gap == 0)
        # Each point has an equal say, however small the population has become.
        typical = 0.0
        for lag in range(min(lags, 20)):
            typical += squared[lag] / 20
        if typical > 0:
            for lag in range(lags):
                closeness[lag] += typical / (typical + 4 * squared[lag])


def incumbents(places: np.ndarray, period: int) -> np.ndarray:
    """For each point, the number of the best point a whole number of periods before it."""
    rows = np.pad(places, (0, -len(places) % period), constant_values=1).reshape(-1, period)
    numbers = np.arange(rows.size).reshape(rows.shape)
    leading = np.maximum.accumulate(np.where(rows <= np.minimum.accumulate(rows), numbers, 0))
    return np.concatenate([numbers[0], leading.ravel()])[: len(places)]

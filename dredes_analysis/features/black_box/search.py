"""The set `search`: where an optimiser puts each point, relative to the points before it.

Only the order of the points and the ranks of their values count, so it makes no difference how a
run was divided into generations when it was logged.
"""

import numpy as np

from dredes_analysis.features.black_box import search_kernels as kernels
from dredes_analysis.features.black_box.statistics import correlation, log_ratio, ranks

# The latest points stand for the optimiser's population, whose true size may be unknown or 1.
RECENT = 20
# How far back a point's neighbours are sought. It keeps the time linear in the evaluations.
MEMORY = 200
FEWEST_POINTS = RECENT + 1
PULLS = ("best", "centre", "previous", "momentum", "neighbours")
RIDGE = 1e-3


def search_features(X: np.ndarray, f: np.ndarray) -> dict[str, float]:
    """From finite points shaped (evaluations, dimension) and their values; NaN is worst."""
    X, places = _in_unit_box(X), ranks(f)
    history = kernels.compare_with_history(X, places, RECENT, MEMORY)
    lags = np.arange(1, min(MEMORY, len(X) // 3) + 1)
    period, strength = _period(*kernels.likeness_by_lag(X, len(lags)))
    features = {"period__strength": strength}
    signals = _point_signals(X, places, history) | _group_signals(X, places, history.best)
    lineage, pulls = _lineage(X, places, history, period)
    for name, signal in (signals | lineage).items():
        features |= _summaries(name, signal)
    return features | pulls


def _in_unit_box(X: np.ndarray) -> np.ndarray:
    """Each variable from 0 to 1, so that its unit is of no account. Constant ones are dropped."""
    lowest, widths = X.min(axis=0), np.ptp(X, axis=0)
    if not (varies := widths > 0).any():
        return np.zeros((len(X), 1))
    return np.ascontiguousarray(((X - lowest) / widths)[:, varies])


def _point_signals(
    X: np.ndarray, places: np.ndarray, history: kernels.History
) -> dict[str, np.ndarray]:
    """A value for each point after the first `RECENT`."""
    now = np.arange(RECENT, len(X))
    h = kernels.History(*(column[RECENT:] for column in history))
    x, previous, outward = X[RECENT:], X[now - 1], X[RECENT:] - h.centre
    return {
        "nearest__distance": log_ratio(_length(x - X[h.nearest]), h.spread),
        "nearest__age": np.log10(now - h.nearest),
        "nearest__rank": h.nearest_rank,
        "nearest__beaten": 1.0 * (places[now] < places[h.nearest]),
        "coordinates__inherited": h.inherited,
        "coordinates__reused": h.reused,
        "coordinates__at_edge": ((x == 0) | (x == 1)).mean(axis=1),
        "point__from_best": log_ratio(_length(x - X[h.best]), h.spread),
        "point__from_centre": log_ratio(_length(outward), h.spread),
        "point__from_elite": log_ratio(_length(x - h.elite_centre), h.elite_spread),
        "point__from_previous": log_ratio(_length(x - previous), h.spread),
        "point__alignment": _cosine(outward, previous - h.centre),
        "point__toward_best": _cosine(outward, X[h.best] - h.centre),
        "point__rank": h.rank,
        "elite__spread": log_ratio(h.elite_spread, h.spread),
    }


def _group_signals(X: np.ndarray, places: np.ndarray, best: np.ndarray) -> dict[str, np.ndarray]:
    """A value for each `RECENT` consecutive points."""
    count, d = len(X) // RECENT, X.shape[1]
    groups = X[: count * RECENT].reshape(count, RECENT, d)
    centres = groups.mean(axis=1)
    offsets = groups - centres[:, None]
    spread = np.sqrt((offsets**2).sum(axis=(1, 2)) / RECENT)
    offsets /= spread[:, None, None]
    # The points' inner products have the eigenvalues of their covariance, in any dimension.
    products = offsets @ offsets.transpose(0, 2, 1) / RECENT
    variances = (offsets**2).mean(axis=1)
    leader = X[best[np.arange(1, count + 1) * RECENT - 1]]
    shifts = np.diff(centres, axis=0)
    from_leader = _length(groups - leader[:, None])
    return {
        "group__spread": log_ratio(spread, np.sqrt(d)),
        "group__contraction": log_ratio(spread[1:], spread[:-1]),
        "group__elongation": np.log10(d * (products**2).sum(axis=(1, 2))),
        "group__axis_elongation": np.log10(d * (variances**2).sum(axis=1)),
        "group__tails": np.log10(((offsets**2).sum(axis=2) ** 2).mean(axis=1)),
        "group__shift": log_ratio(_length(shifts), spread[:-1]),
        "group__persistence": _cosine(shifts[1:], shifts[:-1]),
        "group__from_best": log_ratio(_length(centres - leader), spread),
        "group__funnel": correlation(places[: count * RECENT].reshape(count, RECENT), from_leader),
    }


def _period(closeness: np.ndarray, sameness: np.ndarray) -> tuple[int, float]:
    """The lag at which points stand out as alike, and by how much.

    Where each member of a population makes the next point in its own place, as in differential
    evolution or a swarm, this is the population's size.
    """
    if len(closeness) < 4:
        return 1, np.nan
    scores = np.zeros(len(closeness) - 2)
    for likeness, least_noise in ((closeness, 1e-3), (sameness, 1e-3)):
        peaks = likeness[1:-1] - np.maximum(likeness[:-2], likeness[2:])
        scores += peaks.clip(0) / (np.median(np.abs(np.diff(likeness))) + least_noise)
    # Multiples of the period stand out too, and by chance one of them may do so more.
    first = int(np.argmax(scores >= 0.7 * scores.max()))
    return first + 2, np.log10(1 + scores[first])


def _lineage(
    X: np.ndarray, places: np.ndarray, history: kernels.History, period: int
) -> tuple[dict[str, np.ndarray], dict[str, float]]:
    """How each point relates to its incumbent: the best of those a whole number of periods ago."""
    incumbent = kernels.incumbents(places, period)
    now = np.arange(max(2 * period, RECENT), len(X))
    own = X[incumbent[now]]
    # Those of the last period's points are the population as it stood when `now` was made.
    totals = np.cumsum(X[incumbent], axis=0)
    squares = np.cumsum((X[incumbent] ** 2).sum(axis=1))
    centre = (totals[now] - totals[now - period]) / period
    spread = np.sqrt(
        ((squares[now] - squares[now - period]) / period - (centre**2).sum(axis=1)).clip(0)
    )
    before, after = incumbent[now - 1], incumbent[now + 1 - period]
    neighbour = np.where(places[before] < places[after], before, after)
    neighbour = np.where(places[neighbour] < places[incumbent[now]], neighbour, incumbent[now])
    step, previous = X[now] - own, X[now - period]
    toward = (
        X[history.best[now]],
        centre,
        previous,
        own + previous - X[now - 2 * period],
        X[neighbour],
    )
    signals = {
        "lineage__from_previous": log_ratio(_length(X[now] - previous), history.spread[now]),
        "lineage__from_incumbent": log_ratio(_length(step), spread),
        "lineage__success": 1.0 * (places[now] < places[incumbent[now]]),
    }
    return signals, _pulls(step, np.stack(toward) - own, spread, X[now])


def _pulls(
    step: np.ndarray, toward: np.ndarray, spread: np.ndarray, x: np.ndarray
) -> dict[str, float]:
    """Regress the steps from the incumbents on the directions in which optimisers tend to move."""
    # A coordinate that was copied or put back on a bound says nothing of the move.
    moved = (step != 0) & (x != 0) & (x != 1) & (spread > 1e-6)[:, None]
    unit = np.sqrt((spread**2 + (toward**2).sum(axis=2).mean(axis=0)) / step.shape[1])[:, None]
    A, b = (toward / unit)[:, moved], (step / unit)[moved]
    weights = np.linalg.solve(A @ A.T + RIDGE * (len(b) + 1) * np.eye(len(A)), A @ b)
    rest = b - weights @ A
    scaled = (rest * np.broadcast_to(unit / spread[:, None], step.shape)[moved]) ** 2 * step.shape[
        1
    ]
    count = np.float64(len(b))
    return {
        **{f"pull__{name}": np.arcsinh(w) for name, w in zip(PULLS, weights, strict=True)},
        "pull__unexplained": log_ratio(rest @ rest, b @ b),
        "pull__noise": log_ratio(scaled.sum(), count) / 2,
        "pull__noise_tails": log_ratio((scaled**2).sum() * count, scaled.sum() ** 2),
    }


def _summaries(name: str, signal: np.ndarray) -> dict[str, float]:
    known = signal[~np.isnan(signal)]
    if not len(known):
        known = np.full(1, np.nan)
    third = -(-len(known) // 3)
    centre = known.sum() / len(known)
    return {
        f"{name}_mean": centre,
        f"{name}_sd": np.sqrt(((known - centre) ** 2).sum() / len(known)),
        f"{name}_early": known[:third].sum() / third,
        f"{name}_late": known[-third:].sum() / third,
    }


def _length(vectors: np.ndarray) -> np.ndarray:
    return np.sqrt(np.einsum("...i,...i", vectors, vectors))


def _cosine(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.einsum("...i,...i", a, b) / (_length(a) * _length(b))

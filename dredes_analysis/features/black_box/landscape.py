"""The set `landscape`: exploratory landscape analysis of the points that a run evaluated.

A feature with the name of one of pflacco's has its definition. Those that depend on units there
are taken on the standardised sample here, and end in `_scaled`.
"""

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.spatial.distance import pdist, squareform

from dredes_analysis.features.black_box import landscape_kernels as kernels
from dredes_analysis.features.black_box.landscape_models import curvature, meta_models
from dredes_analysis.features.black_box.statistics import correlation, log_ratio, mean, ranks, slope

FEWEST_POINTS = 10
# Features of all pairs of points take evenly spaced ones from a longer run, to bound their cost.
MOST_PAIRED_POINTS = 1000
DISPERSION_PERCENTAGES = (2, 5, 10, 25)
VALUE_PERCENTAGES = (2, 10, 25, 75, 90, 98, 100)
EPSILONS = np.append(0, np.logspace(-5, 15, 1000))
SETTLED_INFORMATION = 0.05
SMALLEST_MODE = 0.1


def landscape_features(X: np.ndarray, f: np.ndarray) -> dict[str, float]:
    """From finite points shaped (evaluations, dimension), and their finite values."""
    X, f = _standardised(X), _standardised(f)
    features = _distribution(f) | meta_models(X, f) | curvature(X, f) | _funnel(X, f)
    if len(f) > MOST_PAIRED_POINTS:
        rows = np.linspace(0, len(f) - 1, MOST_PAIRED_POINTS).round().astype(int)
        X, f = X[rows], f[rows]
    pairs = pdist(X)
    distances = squareform(pairs)
    features |= _dispersion(distances, f, pairs) | _nearest_better(distances, f)
    return features | _information_content(distances, f)


def _standardised(x: np.ndarray) -> np.ndarray:
    """Centred, with a root mean square of 1. All variables get one factor, which keeps shapes."""
    x = x / 2 - x[0] / 2  # halves, since the difference of two floats can overflow
    if not (largest := np.abs(x).max()):
        return x
    x = x / largest
    x -= x.mean(axis=0)
    return x / np.sqrt((x * x).mean())


def _distribution(f: np.ndarray) -> dict[str, float]:
    n, squares = len(f), f * f
    variance = squares.sum() / (n - 1)
    middle, *quantiles = np.quantile(f - f.min(), np.divide((50, *VALUE_PERCENTAGES), 100))
    heights = log_ratio(quantiles, middle)
    return {
        "ela_distr.skewness": (squares * f).mean() / variance**1.5,
        "ela_distr.kurtosis": (squares * squares).mean() / variance**2 - 3,
        "ela_distr.modes": _modes(f, np.sqrt(variance) * n**-0.2) if variance else 1,
        "ela_distr.tied": 1 - len(np.unique(f)) / n,
        **{f"ela_distr.height_{p:02}": x for p, x in zip(VALUE_PERCENTAGES, heights, strict=True)},
    }


def _modes(f: np.ndarray, bandwidth: float) -> int:
    """How many hills of a Gaussian density estimate hold more than a tenth of the values."""
    counts, edges = np.histogram(f, 512, (f.min() - 3 * bandwidth, f.max() + 3 * bandwidth))
    density = gaussian_filter1d(counts / len(f), bandwidth / (edges[1] - edges[0]), mode="constant")
    valleys = np.flatnonzero((density[1:-1] < density[:-2]) & (density[1:-1] <= density[2:])) + 1
    return int((np.add.reduceat(density, np.append(0, valleys)) > SMALLEST_MODE).sum())


def _funnel(X: np.ndarray, f: np.ndarray) -> dict[str, float]:
    """How the values rise with the distance from the best point: near it, further off, and far."""
    best = f.argmin()
    distance, height = np.linalg.norm(X - X[best], axis=1), f - f[best]
    order = np.argsort(distance, kind="stable")
    order = order[(distance[order] > 0) & (height[order] > 0)]
    x, y = np.log10(distance[order]), np.log10(height[order])
    features = {"funnel.correlation": float(correlation(ranks(distance), ranks(f)))}
    parts = dict(zip(("near", "middle", "far"), np.array_split(np.arange(len(x)), 3), strict=True))
    for name, rows in {"all": np.arange(len(x)), **parts}.items():
        exponent = slope(x[rows], y[rows])
        rest = y[rows] - exponent * x[rows]
        rest -= mean(rest)
        features |= {
            f"funnel.exponent_{name}": np.arcsinh(exponent),
            f"funnel.scatter_{name}": float(log_ratio(mean(rest**2), 1)) / 2,
        }
    return features


def _dispersion(distances: np.ndarray, f: np.ndarray, pairs: np.ndarray) -> dict[str, float]:
    """How close the best points lie to each other, compared with all points."""
    overall = _mean_and_median(pairs)
    features = {}
    limits = np.quantile(f, np.divide(DISPERSION_PERCENTAGES, 100))
    for percentage, limit in zip(DISPERSION_PERCENTAGES, limits, strict=True):
        best = np.flatnonzero(f <= limit)
        ratios = _mean_and_median(distances[best][:, best]) / overall
        features[f"disp.ratio_mean_{percentage:02}"] = ratios[0]
        features[f"disp.ratio_median_{percentage:02}"] = ratios[1]
    return features


def _mean_and_median(distances: np.ndarray) -> np.ndarray:
    apart = distances[distances > 0]
    if not (count := len(apart)):
        return np.full(2, np.nan)
    average = apart.mean()
    apart.partition(count // 2)  # np.median asks for two places, which is several times slower
    return np.array([average, (apart[count // 2] + apart[: (count + 1) // 2].max()) / 2])


def _nearest_better(distances: np.ndarray, f: np.ndarray) -> dict[str, float]:
    """Each point's nearest neighbour against its nearest better one, which is far in a basin."""
    points = np.arange(len(f))
    nearest, better = np.empty((2, len(f)), dtype=np.int64)
    kernels.find_neighbours(distances, f, nearest, better)
    has_better = better >= 0
    near = distances[points, nearest]
    far = np.where(has_better, distances[points, better], near)
    ratios = (near / far)[far > 0]
    followers = np.bincount(better[has_better], minlength=len(f))
    features = {
        "nbc.nn_nb.sd_ratio": near.std() / far.std(),
        "nbc.nn_nb.mean_ratio": near.mean() / far.mean(),
        "nbc.nn_nb.cor": correlation(near, far),
        "nbc.dist_ratio.coeff_var": np.sqrt(
            ((ratios - mean(ratios)) ** 2).sum() / (len(ratios) - 1)
        )
        / mean(ratios),
        "nbc.nb_fitness.cor": correlation(followers, f),
    }
    return features | _roughness(near, f, f[nearest])


def _roughness(distance: np.ndarray, f: np.ndarray, neighbours: np.ndarray) -> dict[str, float]:
    """How the values of nearest neighbours differ, in three classes of distance."""
    change = np.abs(f - neighbours)
    order = np.argsort(distance, kind="stable")
    order = order[(distance[order] > 0) & (change[order] > 0)]
    x, y = np.log10(distance[order]), np.log10(change[order])
    relative = log_ratio(change, np.maximum(f, neighbours) - f.min())[order]
    features = {"rough.exponent": np.arcsinh(slope(x, y))}
    for name, rows in zip(
        ("near", "middle", "far"), np.array_split(np.arange(len(x)), 3), strict=True
    ):
        features |= {
            f"rough.slope_{name}": mean((y - x)[rows]),
            f"rough.change_{name}": mean(relative[rows]),
            f"rough.agreement_{name}": correlation(
                ranks(f[order[rows]]), ranks(neighbours[order[rows]])
            ),
        }
    return features


def _information_content(distances: np.ndarray, f: np.ndarray) -> dict[str, float]:
    """How varied the ups and downs are on a walk from each point to the nearest new one."""
    tour = kernels.tour(distances)
    slopes = np.diff(f[tour]) / distances[tour[:-1], tour[1:]]
    # A slope counts as flat from this place in EPSILONS on. Only there can anything change.
    flat_from = EPSILONS.searchsorted(np.abs(slopes), "right")
    levels = np.unique(np.append(0, flat_from))
    transitions, turns = np.zeros((len(levels), 3, 3)), np.zeros(len(levels))
    kernels.count_symbols(np.sign(slopes).astype(np.int64), flat_from, levels, transitions, turns)
    steps = np.float64(len(slopes) - 1 if len(slopes) > 1 else np.nan)
    shares = transitions[:, ~np.eye(3, dtype=bool)] / steps
    entropy = -(shares * np.log(np.where(shares > 0, shares, 1))).sum(axis=1) / np.log(6)
    level = levels.searchsorted(np.arange(len(EPSILONS)), "right") - 1
    entropy, turns = entropy[level], turns[level] / steps
    # The first ε is 0, which has no logarithm.
    logarithms = np.log10(EPSILONS.clip(EPSILONS[1]))
    settled, rugged = logarithms[entropy < SETTLED_INFORMATION], logarithms[turns > turns[0] / 2]
    return {
        "ic.h_max": entropy.max(),
        "ic.m0": turns[0],
        "ic.eps_s_scaled": settled[0] if len(settled) else np.nan,
        "ic.eps_max_scaled": mean(logarithms[entropy == entropy.max()]),
        "ic.eps_ratio_scaled": rugged[-1] if len(rugged) else np.nan,
    }

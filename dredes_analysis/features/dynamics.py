"""The `dynamics` feature set: how a strategy samples, adapts and progresses, free of scale.

No feature changes with the unit of σ, the unit or offset of the objective, or the sign of the
paths. docs/methods/dynamics.md gives the reason for each.
"""

from collections.abc import Mapping

import numpy as np
from scipy.ndimage import uniform_filter1d

from dredes_analysis.common.cma_defaults import Defaults, defaults
from dredes_analysis.common.errors import DredesError
from dredes_analysis.features.dynamics_signals import is_update, roundness, signals

Arrays = Mapping[str, np.ndarray]
Features = dict[str, np.ndarray]

SERIES = ("sigma", "f_best", "v_norm", "ps_norm", "pc_norm", "v_mean", "ps_mean", "pc_mean")
TREND_GENERATIONS = 17
HALTON_BASES = (3, 5, 7, 9, 11)
# Smaller shares of a run's total gain may be rounding, which depends on the objective's level.
SMALLEST_GAIN = 1e-12
LAST_IMPROVEMENTS = 6
# Keeps logarithms and quotients finite on constant series.
TINY = 1e-6


def dynamics(series: Arrays, dimension: int) -> Features:
    """Finite features of runs of equal length, from finite arrays shaped (runs, length ≥ 2).

    >>> dynamics({name: rows[name] for name in SERIES}, dimension=5)["spread__mean"]
    """
    if dimension < 1:
        raise DredesError(
            "'dynamics' needs the runs' dimension, which their source did not state; "
            "import them with a dimension, or use features='paper32'"
        )
    c = defaults(dimension)
    with np.errstate(all="ignore"):
        features = _sampling(series, c) | _step_size_rule(series, c) | _course(series, c)
    return {name: np.nan_to_num(x, posinf=0.0, neginf=0.0) for name, x in features.items()}


def _sampling(series: Arrays, c: Defaults) -> Features:
    """How the selected samples are distributed, within a generation and from one to the next."""
    s = signals(series, c)
    size = np.abs(s.shift)
    spread, length, elongation, growth, shift, size_changes = map(
        _detrended, (s.spread, s.length, s.elongation, s.ps_growth, s.shift, size)
    )
    improved = np.diff(series["f_best"]) != 0
    short_path = series["ps_norm"][:, :-1] < c.chi
    persistence = (
        _cosine(s.shift, series["ps_mean"][:, :-1])
        + _cosine(s.pc_shift, (series["pc_mean"] / series["v_norm"])[:, :-1])
    ) / 2
    growth_given_spread = _residual_sd(growth, spread)
    size_given_growth = _residual_sd(size_changes, growth, length)
    volume = _log_volume(spread, elongation, growth, size_changes)
    spread_mean, size_mean = s.spread.mean(axis=1), size.mean(axis=1)
    shortfall = spread_mean - size_mean - s.ps_growth.mean(axis=1)
    periodic = [_standardised(x) for x in (spread, length, shift)]
    halton, walsh = _halton_power(periodic, c.lam), _walsh_peakedness(periodic)
    return {
        "spread__mean": spread_mean,
        "spread__sd": spread.std(axis=1),
        "spread__skewness": _skewness(spread),
        "spread__low_quantile": np.quantile(s.spread, 0.05, axis=1),
        "spread__residual_sd": _residual_sd(spread, elongation),
        "spread__improvement_correlation": _cosine(spread, _detrended(improved.astype(float))),
        "spread__walsh_peakedness": _walsh_peakedness(periodic[:1]),
        "length__mean_after_short_path": _mean(s.length, short_path),
        "elongation__mean": s.elongation.mean(axis=1),
        "ps_growth__residual_sd": growth_given_spread,
        "ps_growth__skewness": _skewness(growth),
        "ps_growth__mean_after_short_path": _mean(s.ps_growth, short_path),
        "pc_growth__mean_after_short_path": _mean(s.pc_growth, short_path),
        "shift__mean_size": size_mean,
        "shift__residual_sd": size_given_growth,
        "shift__growth_correlation": _cosine(size_changes, growth),
        "shift__persistence": persistence,
        "joint__spread_growth_volume": _log_volume(spread, growth) / 2,
        "joint__shortfall": shortfall,
        "joint__halton_power": halton,
        # Trees cut one feature at a time, so weak evidence that points one way is added up.
        "contrast__quasi_random": shortfall + persistence - volume,
        "contrast__sobol": walsh - halton,
        "contrast__mirrored": spread.std(axis=1) - 1.5 * size_mean,
        "contrast__pairwise": spread_mean + size_mean - 1.5 * persistence + improved.mean(axis=1),
        "contrast__orthogonal": (s.length.mean(axis=1) - _skewness(growth)) / 2
        - 2 * (growth_given_spread + size_given_growth),
    }


def _step_size_rule(series: Arrays, c: Defaults) -> Features:
    """How the steps of log σ compare with those of cumulative step-size adaptation (44)."""
    updated = is_update(series)
    steps = np.where(updated, np.diff(np.log(series["sigma"])), 0.0)
    # The rule's slope is left out: it differs between libraries as much as between variants.
    rule = np.where(updated, series["ps_norm"][:, 1:] / c.chi - 1, 0.0)
    centred = _standardised(steps)
    return {
        # Where the rule holds exactly, further digits are rounding.
        "sigma__rule_correlation": _cosine(centred, _standardised(rule)).round(3),
        "sigma__step_sd": steps.std(axis=1),
        "sigma__step_autocorrelation": _cosine(centred[:, 1:], centred[:, :-1]),
    }


def _course(series: Arrays, c: Defaults) -> Features:
    """How the distribution's size and shape, and the gains, develop. Logarithms are decimal."""
    radius = np.log10(series["sigma"]) + np.log10(series["v_norm"])
    radius = radius - radius[:, :1]
    shape = roundness(series, c.d)
    f_best = series["f_best"]
    remaining = np.abs(f_best - f_best[:, -1:])
    total = np.where(remaining[:, :1] > 0, remaining[:, :1], 1.0)
    gains = np.abs(np.diff(f_best)) / total
    improved = gains > SMALLEST_GAIN
    log_gain, used_radius = np.log10(gains.clip(SMALLEST_GAIN)), radius[:, :-1]

    runs, steps = np.arange(len(gains)), gains.shape[1]
    last = (improved * np.arange(1, steps + 1)).max(axis=1)
    latest = improved & (improved[:, ::-1].cumsum(axis=1)[:, ::-1] <= LAST_IMPROVEMENTS)
    tenth, third = round(steps / 10), round(steps / 3)
    deviation = used_radius - _mean(used_radius, improved)[:, None]
    return {
        "radius__max": radius.max(axis=1),
        "radius__at_tenth": radius[:, tenth],
        "radius__at_third": radius[:, third],
        "radius__at_last_improvement": radius[runs, last],
        "sigma__log_change": np.log10(series["sigma"][:, -1] / series["sigma"][:, 0]),
        "roundness__at_third": shape[:, third],
        "roundness__at_last_improvement": shape[runs, last],
        "improvement__share": improved.mean(axis=1),
        "improvement__early_share": improved[:, : third + 1].mean(axis=1),
        "improvement__last": last / steps,
        "gain__remaining_at_tenth": np.log10((remaining / total)[:, tenth].clip(SMALLEST_GAIN)),
        "gain__remaining_at_third": np.log10((remaining / total)[:, third].clip(SMALLEST_GAIN)),
        "gain__per_squared_radius": _mean(log_gain - 2 * used_radius, improved),
        "gain__late_per_radius": _mean(log_gain - used_radius, latest),
        "gain__late_per_squared_radius": _mean(log_gain - 2 * used_radius, latest),
        "gain__exponent": _mean(deviation * log_gain, improved)
        / (_mean(deviation**2, improved) + 0.01),
    }


def _halton_power(rows: list[np.ndarray], lam: int) -> np.ndarray:
    """Log power at the frequencies with which λ points a generation cycle through small bases."""
    steps = rows[0].shape[1]
    frequencies = [k * lam / base for k in (1, 2) for base in HALTON_BASES if lam % base]
    angles = 2 * np.pi * np.outer(frequencies, np.arange(steps))
    waves = np.concatenate([np.cos(angles), np.sin(angles)])
    # Unlike a matrix product, einsum rounds a row the same way whatever rows are beside it.
    power = np.mean([np.einsum("rt,wt->rw", x, waves) ** 2 for x in rows], axis=0)
    return np.log(2 * power.mean(axis=1) / steps + 0.01)


def _walsh_peakedness(rows: list[np.ndarray]) -> np.ndarray:
    """Log mean squared Walsh power. Sobol points, made by XOR, put theirs in a few peaks."""
    power = np.mean([_walsh_transform(x) ** 2 for x in rows], axis=0) / rows[0].shape[1]
    return np.log((power**2).mean(axis=1) + 0.01)


def _walsh_transform(x: np.ndarray) -> np.ndarray:
    """The fast transform, with x placed after the first generation and padded to a power of 2."""
    steps = x.shape[1]
    values = np.pad(x, ((0, 0), (1, 2 ** steps.bit_length() - steps - 1)))
    for _ in range(steps.bit_length()):
        even, odd = values[:, ::2], values[:, 1::2]
        values = np.concatenate([even + odd, even - odd], axis=1)
    return values


def _covariances(rows: tuple[np.ndarray, ...]) -> np.ndarray:
    stacked = np.stack(rows, axis=1)
    return np.einsum("rit,rjt->rij", stacked, stacked) / stacked.shape[2] + TINY * np.eye(len(rows))


def _log_volume(*rows: np.ndarray) -> np.ndarray:
    """The logarithm of the volume over which several detrended signals scatter together."""
    return np.linalg.slogdet(_covariances(rows)).logabsdet / 2


def _residual_sd(*rows: np.ndarray) -> np.ndarray:
    """The scatter of the first detrended signal that the others do not explain."""
    return np.linalg.inv(_covariances(rows))[:, 0, 0] ** -0.5


def _detrended(x: np.ndarray) -> np.ndarray:
    return x - uniform_filter1d(x, TREND_GENERATIONS, axis=1)


def _standardised(x: np.ndarray) -> np.ndarray:
    return (x - x.mean(axis=1, keepdims=True)) / (x.std(axis=1, keepdims=True) + TINY)


def _skewness(x: np.ndarray) -> np.ndarray:
    standard = _standardised(x)
    return (standard * standard * standard).mean(axis=1)


def _cosine(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    return (x * y).sum(axis=1) / (np.sqrt((x * x).sum(axis=1) * (y * y).sum(axis=1)) + TINY)


def _mean(x: np.ndarray, where: np.ndarray) -> np.ndarray:
    """The mean over some generations, or 0 if there are none."""
    return x.sum(axis=1, where=where) / where.sum(axis=1).clip(1)

"""Features of how a series changes from step to step, and of where its mass and extremes lie."""

import numpy as np

from dredes_analysis.features.calculators.block import Block, calculator, count, only_if, shared
from dredes_analysis.features.calculators.distribution import abs_energy


@shared
def _step_sizes(x: Block) -> np.ndarray:
    return np.abs(x.steps)


@calculator
@shared
def absolute_sum_of_changes(x: Block) -> np.ndarray:
    return _step_sizes(x).sum(axis=1)


@calculator
def mean_abs_change(x: Block) -> np.ndarray:
    return absolute_sum_of_changes(x) / (x.length - 1)


@calculator
def mean_change(x: Block) -> np.ndarray:
    return (x.values[:, -1] - x.values[:, 0]) / (x.length - 1)


@calculator
def mean_second_derivative_central(x: Block) -> np.ndarray:
    v = x.values
    return (v[:, -1] - v[:, -2] - v[:, 1] + v[:, 0]) / (2 * (x.length - 2))


@calculator
def cid_ce(x: Block, normalize: bool) -> np.ndarray:
    path_length = np.sqrt(np.vecdot(x.steps, x.steps))
    return np.where(x.std == 0, 0, path_length / x.std) if normalize else path_length


@shared
def _corridor_moments(x: Block, ql: float, qh: float) -> dict[tuple[bool, str], np.ndarray]:
    """The moments of the steps that start and end between two quantiles; 0 without such steps."""
    inside = (x.values >= x.quantile(ql)[:, None]) & (x.values <= x.quantile(qh)[:, None])
    weights = (inside[:, 1:] & inside[:, :-1]).astype(np.float64)
    total = np.maximum(np.vecdot(weights, weights), 1)
    moments = {}
    for isabs, steps in ((False, x.steps), (True, _step_sizes(x))):
        moments[isabs, "mean"] = np.vecdot(steps, weights) / total
        deviations = steps - moments[isabs, "mean"][:, None]
        deviations *= weights
        moments[isabs, "var"] = np.vecdot(deviations, deviations) / total
    return moments


@calculator
def change_quantiles(x: Block, ql: float, qh: float, isabs: bool, f_agg: str) -> np.ndarray:
    only_if(0 <= ql < qh <= 1 and f_agg in ("mean", "var"))
    return _corridor_moments(x, ql, qh)[bool(isabs), f_agg]


@calculator
def number_crossing_m(x: Block, m: float) -> np.ndarray:
    return count(np.diff(x.values > m))


def _longest_strike(holds: np.ndarray) -> np.ndarray:
    time = np.arange(1, holds.shape[1] + 1, dtype=np.int32)
    last_failure = np.maximum.accumulate(time * ~holds, axis=1)
    return (time - last_failure).max(axis=1)


@calculator
def longest_strike_above_mean(x: Block) -> np.ndarray:
    return _longest_strike(x.centred > 0)


@calculator
def longest_strike_below_mean(x: Block) -> np.ndarray:
    return _longest_strike(x.centred < 0)


@calculator
def first_location_of_maximum(x: Block) -> np.ndarray:
    return x.values.argmax(axis=1) / x.length


@calculator
def first_location_of_minimum(x: Block) -> np.ndarray:
    return x.values.argmin(axis=1) / x.length


@calculator
def last_location_of_maximum(x: Block) -> np.ndarray:
    return 1 - x.values[:, ::-1].argmax(axis=1) / x.length


@calculator
def last_location_of_minimum(x: Block) -> np.ndarray:
    return 1 - x.values[:, ::-1].argmin(axis=1) / x.length


@shared
def _share_of_mass_so_far(x: Block) -> np.ndarray:
    mass = np.abs(x.values)
    return mass.cumsum(axis=1) / mass.sum(axis=1, keepdims=True)


@calculator
def index_mass_quantile(x: Block, q: float) -> np.ndarray:
    share = _share_of_mass_so_far(x)
    return np.where(np.isnan(share[:, 0]), np.nan, ((share >= q).argmax(axis=1) + 1) / x.length)


@calculator
def energy_ratio_by_chunks(x: Block, num_segments: int, segment_focus: int) -> np.ndarray:
    segment = np.array_split(x.values, num_segments, axis=1)[segment_focus]
    return np.vecdot(segment, segment) / abs_energy(x)

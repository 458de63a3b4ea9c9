"""The population size, the learning rates and the restarts behind each generation of a run.

They come from the table `starts`. Where it does not have them, they are estimated from the series.
"""

import math
from dataclasses import replace
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from dredes_analysis.common.cma_defaults import (
    Defaults,
    defaults,
    effective_size,
    parent_weights,
    population_size,
)
from dredes_analysis.features.series import Series
from dredes_analysis.store import Batch, Store

RATES = ("c_sigma", "d_sigma", "c_c", "c_1", "c_mu")
STATED = ("population_size", "parents", *RATES)
# No update of σ comes near this factor, so such a jump is a restart that nobody marked.
RESTART_JUMP = 20
# Enough for a table that was saved with six digits.
TOLERANCE = 1e-4

Stated = tuple[tuple[str, float], ...]


class Strategy(NamedTuple):
    population_size: float
    # What the usual weights give for its number of parents. Its own weights are left to be seen in
    # its behaviour, or else a model would read the variant `equal` from the settings.
    usual_mu_eff: float
    c_sigma: float
    d_sigma: float
    c_c: float
    c_1: float
    c_mu: float
    c_mu_known: float


class Opening(NamedTuple):
    """What a run's first generations give away of its rates."""

    path_ratio: float  # ‖p_c‖/‖p_σ‖ after the first, in which both paths take the same step
    rule_slope: float  # c_σ/d_σ, or 0 if σ does not follow the cumulative rule


def with_strategy(batch: Batch, series: Series) -> Series:
    """Add the fields of `Strategy` as columns, and `continues`, which is 0 around a restart."""
    columns, d = series.columns, max(batch.cell.dimension, 1)
    stated = _stated_starts(batch, series)
    # A reset is marked on the row before the new start, or on its first.
    marked = (columns["reset"] == 1) | (columns["ps_norm"] == 0)
    begins = np.roll(marked, 1)
    begins[1:] |= (columns["sigma"][1:] > RESTART_JUMP * columns["sigma"][:-1]) & ~marked[1:]
    begins[[0, *series.starts, *stated]] = True
    firsts = np.flatnonzero(begins)
    lengths = np.diff(firsts, append=len(begins))
    sizes = _population_sizes(columns["evaluations"], firsts, lengths).tolist()
    openings = dict(zip(series.starts.tolist(), _openings(series, d), strict=True))
    by_runner = Store(batch.root).study(batch.cell.study).is_run_by_dredes

    given: Stated = ()
    strategies, opening, first_size = [], Opening(0, 0), 0
    for row, size in zip(firsts.tolist(), sizes, strict=True):
        given = stated.get(row, () if row in openings else given)
        size = int(dict(given).get("population_size") or size or population_size(d))
        if row in openings:
            opening, first_size = openings[row], size
        strategies.append(_strategy(d, max(size, 2), given, opening, max(first_size, 2), by_runner))
    added = dict(zip(Strategy._fields, np.array(strategies).T.repeat(lengths, axis=1), strict=True))
    return replace(series, columns=columns | added | {"continues": 1.0 * ~(begins | marked)})


def _stated_starts(batch: Batch, series: Series) -> dict[int, Stated]:
    """What `starts` says, by the row at which each start begins."""
    rows = zip(series.starts.tolist(), series.lengths.tolist(), strict=True)
    spans = dict(zip(map(tuple, series.runs.tolist()), rows, strict=True))
    stated = {}
    for start in batch.read("starts", ["instance", "run", "generation", *STATED]).to_pylist():
        first, length = spans.get((start["instance"], start["run"]), (0, 0))
        if 1 <= start["generation"] <= length:
            known = tuple((name, start[name]) for name in STATED if start[name] is not None)
            stated[first + start["generation"] - 1] = known
    return stated


def _population_sizes(
    evaluations: np.ndarray, firsts: np.ndarray, lengths: np.ndarray
) -> np.ndarray:
    """The median cost of each start's next three generations, or 0 if that cannot be λ."""
    rows = firsts[:, None] + np.minimum([1, 2, 3], lengths[:, None] - 1)
    sizes = np.median(evaluations[rows] - evaluations[rows - 1], axis=1)
    return np.where(sizes >= 2, sizes, 0)


def _openings(series: Series, d: int) -> list[Opening]:
    rows = series.starts[:, None] + np.minimum([0, 1, 2], series.lengths[:, None] - 1)
    sigma, ps, pc = (series.columns[name][rows] for name in ("sigma", "ps_norm", "pc_norm"))
    with np.errstate(all="ignore"):
        first, second = (np.diff(np.log(sigma)) / (ps[:, 1:] / defaults(d).chi - 1)).T
        slopes = np.where(np.isclose(first, second, rtol=100 * TOLERANCE), first, 0)
        # Rounded, the openings of one algorithm's runs are equal, and are worked out once.
        both = np.nan_to_num([pc[:, 0] / ps[:, 0], slopes]).round(9)
    return list(map(Opening, *both.tolist(), strict=True))


@lru_cache(maxsize=1024)
def _strategy(
    d: int, lam: int, stated: Stated, opening: Opening, first_lam: int, by_runner: bool
) -> Strategy:
    given, family = dict(stated), _family(d, first_lam, opening)
    rates = _families(d, lam)[family or "tutorial"]
    if family is None and lam == first_lam:
        rates = _with_own_path_rates(rates, opening)
    usual = _usual_mu_eff(lam, int(given.get("parents") or lam // 2))
    # Other code follows either version of the tutorial, which differ only in c_μ.
    known = "c_mu" in given or by_runner or family == "pycma"
    chosen = {name: given.get(name, getattr(rates, name)) for name in RATES}
    return Strategy(lam, usual, **chosen, c_mu_known=known)


def _usual_mu_eff(lam: int, parents: int) -> float:
    return effective_size(parent_weights(lam if parents == lam // 2 else 2 * parents))


@cache
def _families(d: int, lam: int) -> dict[str, Defaults]:
    """The default rates in common use."""
    usual, parents = defaults(d, lam), lam // 2
    mu_eff = usual.mu_eff
    c_sigma = (mu_eff + 2) / (d + mu_eff + 3)
    c_mu = min(1 - usual.c_1, usual.c_mu + 0.5 / ((d + 2) ** 2 + mu_eff))
    d_sigma = usual.d_sigma - usual.c_sigma + c_sigma
    return {
        "tutorial": usual,
        "equal weights": defaults(d, lam, np.full(parents, 1 / parents)),
        "pycma": usual._replace(c_sigma=c_sigma, d_sigma=d_sigma, c_mu=c_mu),
    }


def _family(d: int, lam: int, opening: Opening) -> str | None:
    for name, c in _families(d, lam).items():
        if opening.path_ratio > 0:
            found, expected = opening.path_ratio, _gain(c.c_c) / _gain(c.c_sigma)
        else:  # p_c stalled
            found, expected = opening.rule_slope, c.c_sigma / c.d_sigma
        if math.isclose(found, expected, rel_tol=TOLERANCE * (1 if opening.path_ratio else 100)):
            return name
    return None


def _with_own_path_rates(usual: Defaults, opening: Opening) -> Defaults:
    """Solve the opening for c_σ and c_c, if d_σ follows c_σ as usual and they are plausible."""
    damping, slope = usual.d_sigma - usual.c_sigma, opening.rule_slope
    if not 0 < slope < 1 / (1 + damping):
        return usual
    c_sigma = slope * damping / (1 - slope)
    c_c = 1 - math.sqrt(1 - min(opening.path_ratio * _gain(c_sigma), 1) ** 2)
    if not all(0.5 < ratio < 2 for ratio in (c_sigma / usual.c_sigma, c_c / usual.c_c)):
        return usual
    return usual._replace(c_sigma=c_sigma, d_sigma=damping + c_sigma, c_c=c_c)


def _gain(rate: float) -> float:
    return math.sqrt(rate * (2 - rate))

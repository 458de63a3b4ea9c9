"""The features of `dynamics` that say how a strategy samples and selects."""

import numpy as np
from scipy.ndimage import correlate1d

from dredes_analysis.common.cma_defaults import defaults
from dredes_analysis.features.dynamics import sequences
from dredes_analysis.features.dynamics.signals import is_update, signals
from dredes_analysis.features.dynamics.statistics import (
    Arrays,
    Features,
    Scatter,
    cosine,
    detrended,
    mean_where,
    skewness,
    standardised,
)

# Adds up the recent rises of the mean value, which gives its excess over the level of late.
MEMORY = 0.7 ** np.arange(8)[::-1]


def sampling(series: Arrays, d: int) -> Features:
    """How the selected samples are distributed, within a generation and from one to the next."""
    s, updated = signals(series, d), is_update(series)
    size = np.abs(s.shift)
    improved = 1.0 * (np.diff(series["f_best"]) != 0)
    noise = s._asdict() | {"size": size, "improved": improved}
    noise = {name: detrended(x) for name, x in noise.items() if name != "pc_shift"}
    excess = correlate1d(noise["mean_rise"], MEMORY, axis=1, mode="constant", origin=3)
    noise |= {"excess": detrended(excess), "reach": noise["spread"] + noise["length"]}
    scatter = Scatter(noise)
    # The generations at a restart count as 0, which would lower every scatter.
    gaps = np.sqrt(updated.shape[1] / updated.sum(axis=1).clip(1))
    # As λ grows, selection shortens the parents more, and the standard deviations that the signals
    # count shrink. Together that goes about as μ_eff.
    pressure = defaults(d).mu_eff / series["usual_mu_eff"][:, 1:]
    spread_mean = mean_where(s.spread * pressure, updated)
    size_mean, growth_mean = mean_where(size, updated), mean_where(s.ps_growth, updated)
    short_path = updated & (series["ps_norm"][:, :-1] < defaults(d).chi)
    persistence = (
        cosine(s.shift, series["ps_mean"][:, :-1])
        + cosine(s.pc_shift, (series["pc_mean"] / series["v_norm"])[:, :-1])
    ) / 2
    low_spread = np.sort(s.spread)[:, s.spread.shape[1] // 20]
    return {
        "spread__mean": spread_mean,
        "spread__sd": gaps * scatter.sd("spread"),
        "spread__skewness": skewness(noise["spread"]),
        "spread__low_quantile": low_spread - mean_where(s.spread, updated) + spread_mean,
        "spread__residual_sd": gaps * scatter.residual_sd("spread", "elongation"),
        "spread__autocorrelation": _lagged(noise["spread"], noise["spread"]),
        "spread__improvement_correlation": scatter.correlation("spread", "improved"),
        "spread__excess_correlation": scatter.correlation("reach", "excess"),
        "length__mean_after_short_path": mean_where(s.length * pressure, short_path),
        "length__best_rise_correlation": scatter.correlation("length", "best_rise"),
        "length__next_rise_correlation": _lagged(noise["length"], noise["mean_rise"]),
        "elongation__mean": mean_where(s.elongation * pressure, updated),
        "ps_growth__sd": gaps * scatter.sd("ps_growth"),
        "ps_growth__residual_sd": gaps * scatter.residual_sd("ps_growth", "spread"),
        "ps_growth__skewness": skewness(noise["ps_growth"]),
        "ps_growth__mean_after_short_path": mean_where(s.ps_growth, short_path),
        "ps_growth__best_rise_correlation": scatter.correlation("ps_growth", "best_rise"),
        "pc_growth__residual_sd": gaps * scatter.residual_sd("pc_growth", "spread", "length"),
        "pc_growth__mean_after_short_path": mean_where(s.pc_growth, short_path),
        "shift__mean_size": size_mean,
        "shift__sd": gaps * scatter.sd("shift"),
        "shift__residual_sd": gaps * scatter.residual_sd("size", "ps_growth", "length"),
        "shift__growth_correlation": scatter.correlation("size", "ps_growth"),
        "shift__persistence": persistence,
        "gap__best_rise_correlation": scatter.correlation("widening", "best_rise"),
        "gap__rise_residual_sd": gaps * scatter.residual_sd("mean_rise", "widening", "best_rise"),
        "joint__spread_growth_volume": scatter.log_volume("spread", "ps_growth") / 2 + np.log(gaps),
        "joint__shortfall": spread_mean - size_mean - growth_mean,
        **_sequence_marks(noise, series["population_size"][:, 0], d),
    }


def _sequence_marks(noise: Arrays, population_sizes: np.ndarray, d: int) -> Features:
    spread, length, shift, excess, reach = (
        standardised(noise[name]) for name in ("spread", "length", "shift", "excess", "reach")
    )
    # Long samples raise the mean value too, and there no selection blurs them.
    both = standardised(reach + 0.7 * excess)
    halton, sobol, lead, power = np.zeros((4, len(spread)))
    for lam in np.unique(population_sizes).astype(int).tolist():
        rows = population_sizes == lam
        halton[rows], sobol[rows], sobol_excess, halton_excess = (
            sequences.match(x[rows], sequence, lam, d)
            for x, sequence in (
                (both, "halton"), (both, "sobol"), (excess, "sobol"), (excess, "halton"),
            )
        )  # fmt: skip
        lead[rows] = sobol_excess - halton_excess
        power[rows] = sequences.halton_power([spread[rows], length[rows], shift[rows]], lam)
    return {
        "spread__walsh_peakedness": sequences.walsh_peakedness(spread),
        "joint__halton_power": power,
        "joint__halton_match": np.arcsinh(halton),
        "joint__sobol_match": np.arcsinh(sobol),
        "gap__sobol_lead": np.arcsinh(lead),
    }


def _lagged(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The correlation of one detrended signal with another a generation later."""
    return cosine(first[:, :-1], second[:, 1:])

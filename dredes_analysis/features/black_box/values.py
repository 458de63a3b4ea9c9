"""The set `values`: how the objective values develop, whatever their unit and offset."""

import numpy as np

from dredes_analysis.features.black_box.statistics import (
    correlation,
    log_ratio,
    mean,
    ranks,
    sd,
    slope,
)

PERCENTAGES = (5, 10, 20, 35, 50, 65, 80)


def progress_features(times: np.ndarray, best: np.ndarray, evaluations: int) -> dict[str, float]:
    """From the falling, finite best so far, and the evaluation at which it took each value."""
    remaining = best - best[-1]
    gains, when = -np.diff(best), times[1:] / evaluations
    log_gains = log_ratio(gains, remaining[0])
    # The last gain is all that remained, by definition.
    bites = log_ratio(gains[:-1], remaining[:-2])
    waits = np.diff(times, append=evaluations + 1) / evaluations
    rows = times.searchsorted(np.multiply(PERCENTAGES, evaluations / 100), "right") - 1
    to_come = log_ratio(remaining[rows.clip(0)], remaining[0])
    thirds = np.bincount((3 * when).astype(int).clip(0, 2), minlength=3) * 3 / evaluations
    return {
        **{f"progress__remaining_at_{p}": x for p, x in zip(PERCENTAGES, to_come, strict=True)},
        "progress__rate": len(gains) / evaluations,
        "progress__early_rate": thirds[0],
        "progress__late_rate": thirds[2],
        "progress__last": times[-1] / evaluations,
        "progress__longest_wait": waits.max(),
        "progress__wait_sd": sd(np.log10(waits)),
        "progress__largest_gain": gains.max(initial=0) / remaining[0],
        "progress__gain_mean": mean(log_gains),
        "progress__gain_trend": slope(when, log_gains),
        "progress__bite_mean": mean(bites),
        "progress__bite_sd": sd(bites),
    }


def generation_features(lowest: np.ndarray, average: np.ndarray) -> dict[str, float]:
    """From the finite best and mean value of each generation."""
    record = np.minimum.accumulate(lowest)
    spread = average - lowest
    # The mean of equal values can differ from them by rounding.
    spread[spread <= 1e-14 * np.abs(lowest)] = np.nan
    log_spread = np.log10(spread)
    third = -(-len(lowest) // 3)
    shortfall = (lowest[1:] - record[:-1]) / spread[1:]
    features = {
        "generation__record_share": mean(1.0 * (lowest[1:] < record[:-1])),
        "generation__tie_share": mean(1.0 * (lowest[1:] == record[:-1])),
        "generation__shortfall_mean": mean(np.arcsinh(shortfall)),
        "generation__shortfall_sd": sd(np.arcsinh(shortfall)),
        "generation__spread_change": mean(log_spread[-third:]) - mean(log_spread[:third]),
        "generation__spread_step_sd": sd(np.diff(log_spread)),
        "generation__spread_per_gain": mean(log_ratio(spread, record[:1] - record[-1:])),
    }
    for name, series in (("best", lowest), ("mean", average)):
        places = ranks(series)
        steps = np.sign(np.diff(series))
        features |= {
            f"generation__{name}_falls": mean(1.0 * (steps < 0)),
            f"generation__{name}_trend": float(correlation(np.arange(len(places)), places)),
            f"generation__{name}_persistence": mean(steps[1:] * steps[:-1]),
        }
    return features


with np.errstate(all="ignore"):
    OF_GENERATIONS = list(generation_features(np.empty(0), np.empty(0)))

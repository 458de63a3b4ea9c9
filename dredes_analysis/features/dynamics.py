"""The `dynamics` feature set: what each generation added to the state of the strategy."""

from collections.abc import Mapping

import numpy as np

SERIES = ("sigma", "f_best", "v_norm", "ps_norm", "pc_norm", "v_mean", "ps_mean", "pc_mean")


def dynamics(series: Mapping[str, np.ndarray], dimension: int) -> dict[str, np.ndarray]:
    """Finite, scale-free features of runs of equal length, from arrays shaped (runs, length).

    >>> dynamics({name: rows[name] for name in SERIES}, dimension=5)["improved__share"]
    """
    features = {}
    with np.errstate(all="ignore"):
        steps = {
            "sigma__log_step": np.diff(np.log(series["sigma"]), prepend=0.0),
            "v_norm__log_step": np.diff(np.log(series["v_norm"]), prepend=0.0),
            "ps_norm__relative": series["ps_norm"] / np.sqrt(max(dimension, 1)),
            "pc_norm__relative": series["pc_norm"] / series["v_norm"],
        }
        for name, values in steps.items():
            for q in (0.1, 0.5, 0.9):
                features[f"{name}_quantile__q_{q}"] = np.quantile(values, q, axis=1)
        f_best = series["f_best"]
        features["improved__share"] = (f_best != np.roll(f_best, 1, axis=1)).mean(axis=1)
    return {name: np.nan_to_num(values, posinf=0, neginf=0) for name, values in features.items()}

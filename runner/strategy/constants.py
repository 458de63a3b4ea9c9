"""What stays fixed from a run's start to its next restart: λ, the weights and the rates."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from dredes_analysis.common.cma_defaults import (
    effective_size,
    expected_length,
    learning_rates,
    raw_weights,
)

CONSTANTS = np.dtype(
    [
        *[(name, "i8") for name in ("d", "lam", "mu")],
        ("weighted", "i8"),  # how many ranks have a weight: μ, or λ if some are negative
        ("samples", "i8"),  # independent normal vectors in a generation
        ("eigenvector_gap", "i8"),
        *[(name, "f8") for name in ("mu_eff", "c_sigma", "d_sigma", "c_c", "c_1", "c_mu")],
        ("chi", "f8"),  # E‖N(0, I)‖
        *[(name, "?") for name in ("mirrored", "pairwise", "orthogonal", "elitist")],
    ],
    align=True,
)
LONGEST_GAP = 1_000


def constants(
    settings: Mapping[str, Any], d: int, lam: int, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """A record of constants for each row of `weights`, and the rows with any negative ones added.

    Each row begins with the same number μ of positive weights, which sum to 1.
    """
    modules = settings["modules"].split("+")
    mu = int(np.count_nonzero(weights[0] > 0))
    c = np.zeros(len(weights), CONSTANTS)
    c["d"], c["lam"], c["mu"], c["chi"] = d, lam, mu, expected_length(d)
    c["mu_eff"] = effective_size(weights[:, :mu])
    for name, rate in learning_rates(d, c["mu_eff"], settings).items():
        c[name] = rate
    if "active" in modules and weights.shape[1] == mu < lam:
        weights = np.hstack([weights, _negative_weights(c, d, raw_weights(lam, mu)[mu:])])
    c["weighted"] = weights.shape[1]
    # C changes by about d(c_1 + c_μ) a generation; eigenvectors last until that nears a half.
    change = np.maximum(d * (c["c_1"] + c["c_mu"]), 0.5 / LONGEST_GAP)
    c["eigenvector_gap"] = np.maximum(1, np.round(0.5 / change))
    for module in ("pairwise", "orthogonal", "elitist"):
        c[module] = module in modules
    c["mirrored"] = mirrored = "mirrored" in modules or "pairwise" in modules
    c["samples"] = (lam + 1) // 2 if mirrored else lam
    return c, weights


def _negative_weights(c: np.ndarray, d: int, raw: np.ndarray) -> np.ndarray:
    with np.errstate(divide="ignore", invalid="ignore"):  # c_μ may be 0, and then has no say
        alpha_mu = 1 + c["c_1"] / c["c_mu"]  # (50)
        alpha_mu_eff = 1 + 2 * effective_size(raw) / (c["mu_eff"] + 2)  # (51)
        alpha_positive_definite = (1 - c["c_1"] - c["c_mu"]) / (d * c["c_mu"])  # (52)
    alpha = np.fmin.reduce([alpha_mu, alpha_mu_eff, alpha_positive_definite])
    return alpha[:, None] * raw / -raw.sum()  # (53)

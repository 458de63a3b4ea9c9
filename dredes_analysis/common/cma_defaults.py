"""The default parameters of CMA-ES, which the runner uses and the `dynamics` features assume.

Numbers in parentheses are the equations of Hansen's tutorial (arXiv 1604.00772).
"""

import math
from typing import NamedTuple

import numpy as np


class Defaults(NamedTuple):
    d: int
    lam: int
    mu_eff: float
    c_sigma: float
    d_sigma: float
    c_c: float
    c_1: float
    c_mu: float
    chi: float  # E‖N(0, I)‖


def population_size(d: int) -> int:
    return 4 + math.floor(3 * math.log(d))  # (48)


def raw_weights(lam: int) -> np.ndarray:
    """One for each offspring, best first: positive for the better half."""
    return math.log((lam + 1) / 2) - np.log(np.arange(1, lam + 1))  # (49)


def parent_weights(lam: int) -> np.ndarray:
    positive = raw_weights(lam)[: lam // 2]
    return positive / positive.sum()


def effective_size(weights: np.ndarray) -> float:
    return float(weights.sum() ** 2 / (weights**2).sum())


def defaults(d: int, lam: int | None = None, weights: np.ndarray | None = None) -> Defaults:
    """The learning rates for a dimension, and for another λ or other parents' weights if given."""
    lam = lam or population_size(d)
    mu_eff = effective_size(parent_weights(lam) if weights is None else weights)
    c_sigma = (mu_eff + 2) / (d + mu_eff + 5)  # (55)
    c_1 = 2 / ((d + 1.3) ** 2 + mu_eff)  # (57)
    return Defaults(
        d=d,
        lam=lam,
        mu_eff=mu_eff,
        c_sigma=c_sigma,
        d_sigma=1 + 2 * max(0.0, math.sqrt((mu_eff - 1) / (d + 1)) - 1) + c_sigma,  # (55)
        c_c=(4 + mu_eff / d) / (d + 4 + 2 * mu_eff / d),  # (56)
        c_1=c_1,
        c_mu=min(1 - c_1, 2 * (mu_eff - 2 + 1 / mu_eff) / ((d + 2) ** 2 + mu_eff)),  # (58)
        chi=math.sqrt(d) * (1 - 1 / (4 * d) + 1 / (21 * d**2)),
    )

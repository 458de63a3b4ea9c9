"""The default parameters of CMA-ES, which the runner uses and the `dynamics` features assume.

Numbers in parentheses are the equations of Hansen's tutorial (arXiv 1604.00772).
"""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

RATES = ("c_sigma", "d_sigma", "c_c", "c_1", "c_mu")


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


def raw_weights(lam: int, mu: int | None = None) -> np.ndarray:
    """One for each offspring, best first: positive for the μ parents, by default λ/2."""
    zero_at = (lam + 1) / 2 if mu is None or mu == lam // 2 else mu + 0.5
    return math.log(zero_at) - np.log(np.arange(1, lam + 1))  # (49)


def parent_weights(lam: int, mu: int | None = None) -> np.ndarray:
    positive = raw_weights(lam, mu)[: mu or lam // 2]
    return positive / positive.sum()


def equal_weights(lam: int, mu: int) -> np.ndarray:
    return np.full(mu, 1 / mu)


def effective_size(weights: np.ndarray) -> Any:
    """μ_eff, for each row if there are several."""
    return weights.sum(axis=-1) ** 2 / (weights**2).sum(axis=-1)


def expected_length(d: int) -> float:
    """E‖N(0, I)‖"""
    return math.sqrt(d) * (1 - 1 / (4 * d) + 1 / (21 * d**2))


def learning_rates(
    d: int, mu_eff: Any, settings: Mapping[str, Any] | None = None
) -> dict[str, Any]:
    """The rates for a μ_eff, or for an array of them.

    An algorithm's `settings` may state a rate, or have a factor for its default in `rate_factors`.
    """
    stated = settings or {}
    factors = stated.get("rate_factors") or {}

    def chosen(name: str, default: Any, largest: Any = 1.0) -> Any:
        rate = default * factors.get(name, 1.0) if stated.get(name) is None else stated[name]
        return np.minimum(rate, largest)

    c_sigma = chosen("c_sigma", (mu_eff + 2) / (d + mu_eff + 5))  # (55)
    surplus = np.maximum(0.0, np.sqrt(np.maximum(0.0, mu_eff - 1) / (d + 1)) - 1)
    c_1 = chosen("c_1", 2 / ((d + 1.3) ** 2 + mu_eff))  # (57)
    c_mu = 2 * (mu_eff - 2 + 1 / mu_eff) / ((d + 2) ** 2 + mu_eff)  # (58)
    return {
        "c_sigma": c_sigma,
        "d_sigma": chosen("d_sigma", 1 + 2 * surplus + c_sigma, math.inf),  # (55)
        "c_c": chosen("c_c", (4 + mu_eff / d) / (d + 4 + 2 * mu_eff / d)),  # (56)
        "c_1": c_1,
        "c_mu": chosen("c_mu", c_mu, 1 - c_1),
    }


def defaults(d: int, lam: int | None = None, weights: np.ndarray | None = None) -> Defaults:
    """The learning rates for a dimension, and for another λ or other parents' weights if given."""
    lam = lam or population_size(d)
    mu_eff = float(effective_size(parent_weights(lam) if weights is None else weights))
    rates = {name: float(rate) for name, rate in learning_rates(d, mu_eff).items()}
    return Defaults(d=d, lam=lam, mu_eff=mu_eff, chi=expected_length(d), **rates)


def population(d: int, settings: Mapping[str, Any], factor: float = 1.0) -> tuple[int, int]:
    """λ and μ for an algorithm's settings, with the population `factor` times its first size."""
    first = settings.get("population_size") or population_size(d)
    lam = int(factor * first)
    if "pairwise" in settings["modules"].split("+"):
        first, lam = first + first % 2, lam + lam % 2
    parents = settings.get("parents")
    return lam, lam // 2 if parents is None else max(1, parents * lam // first)

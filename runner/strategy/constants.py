"""What stays fixed during a run: the tutorial's default parameters, and the modules in use."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from dredes_analysis.common.cma_defaults import (
    Defaults,
    defaults,
    effective_size,
    parent_weights,
    raw_weights,
)


class Constants(NamedTuple):
    d: int
    lam: int
    mu: int
    weights: np.ndarray  # μ positive ones, then λ - μ negative ones if active
    mu_eff: float
    c_sigma: float
    d_sigma: float
    c_c: float
    c_1: float
    c_mu: float
    chi: float  # E‖N(0, I)‖
    eigenvector_gap: int
    initial_mean: float
    initial_sigma: float
    initial_threshold: float  # 0 without threshold convergence
    budget: int
    mirrored: bool
    pairwise: bool
    orthogonal: bool
    elitist: bool
    msr: bool
    tpa: bool

    @property
    def normals_needed(self) -> int:
        """Independent samples a generation."""
        return (self.lam + 1) // 2 if self.mirrored else self.lam


def constants(
    modules: Collection[str], d: int, lam: int, mean: float, sigma: float, box: float, budget: int
) -> Constants:
    """`box` is the length of the search box's diagonal."""
    mu = lam // 2
    weights = np.full(mu, 1 / mu) if "equal" in modules else parent_weights(lam)
    rates = defaults(d, lam, weights)
    if "active" in modules:
        weights = np.append(weights, _negative_weights(rates))
    return Constants(
        **rates._asdict(),
        mu=mu,
        weights=weights,
        # C changes by about d(c_1 + c_μ) a generation; eigenvectors last until that nears a half.
        eigenvector_gap=max(1, round(0.5 / (d * (rates.c_1 + rates.c_mu)))),
        initial_mean=float(mean),
        initial_sigma=float(sigma),
        initial_threshold=0.1 * box if "threshold" in modules else 0.0,
        budget=budget,
        mirrored="mirrored" in modules or "pairwise" in modules,
        pairwise="pairwise" in modules,
        orthogonal="orthogonal" in modules,
        elitist="elitist" in modules,
        msr="msr" in modules,
        tpa="tpa" in modules,
    )


def _negative_weights(r: Defaults) -> np.ndarray:
    raw = raw_weights(r.lam)[r.lam // 2 :]
    alpha_mu = 1 + r.c_1 / r.c_mu  # (50)
    alpha_mu_eff = 1 + 2 * effective_size(raw) / (r.mu_eff + 2)  # (51)
    alpha_positive_definite = (1 - r.c_1 - r.c_mu) / (r.d * r.c_mu)  # (52)
    return min(alpha_mu, alpha_mu_eff, alpha_positive_definite) * raw / -raw.sum()  # (53)

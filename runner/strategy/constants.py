"""What stays fixed during a run: the tutorial's default parameters, and the modules in use."""

import math
from collections.abc import Collection
from typing import NamedTuple

import numpy as np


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
    raw = math.log((lam + 1) / 2) - np.log(np.arange(1, lam + 1))  # (49)
    weights = np.full(mu, 1 / mu) if "equal" in modules else raw[:mu] / raw[:mu].sum()
    mu_eff = _effective_size(weights)
    c_sigma = (mu_eff + 2) / (d + mu_eff + 5)  # (55)
    c_1 = 2 / ((d + 1.3) ** 2 + mu_eff)  # (57)
    c_mu = min(1 - c_1, 2 * (mu_eff - 2 + 1 / mu_eff) / ((d + 2) ** 2 + mu_eff))  # (58)
    if "active" in modules:
        alpha_mu = 1 + c_1 / c_mu  # (50)
        alpha_mu_eff = 1 + 2 * _effective_size(raw[mu:]) / (mu_eff + 2)  # (51)
        alpha_positive_definite = (1 - c_1 - c_mu) / (d * c_mu)  # (52)
        alpha = min(alpha_mu, alpha_mu_eff, alpha_positive_definite)
        weights = np.append(weights, alpha * raw[mu:] / -raw[mu:].sum())  # (53)
    return Constants(
        d=d,
        lam=lam,
        mu=mu,
        weights=weights,
        mu_eff=mu_eff,
        c_sigma=c_sigma,
        d_sigma=1 + 2 * max(0.0, math.sqrt((mu_eff - 1) / (d + 1)) - 1) + c_sigma,  # (55)
        c_c=(4 + mu_eff / d) / (d + 4 + 2 * mu_eff / d),  # (56)
        c_1=c_1,
        c_mu=c_mu,
        chi=math.sqrt(d) * (1 - 1 / (4 * d) + 1 / (21 * d**2)),
        # C changes by about d(c_1 + c_μ) a generation; eigenvectors last until that nears a half.
        eigenvector_gap=max(1, round(0.5 / (d * (c_1 + c_mu)))),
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


def _effective_size(weights: np.ndarray) -> float:
    return float(weights.sum() ** 2 / (weights**2).sum())

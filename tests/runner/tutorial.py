"""Hansen's tutorial and each variant's rule in plain NumPy, sharing nothing with the runner."""

import numpy as np


class Tutorial:
    def __init__(self, modules, d, sigma, lam=None, mu=None, **rates):
        self.modules, self.d = modules, d
        lam = lam or 4 + int(3 * np.log(d))
        self.lam = lam = lam + lam % 2 if "pairwise" in modules else lam
        zero_at = mu + 0.5 if mu else (lam + 1) / 2
        self.mu = mu = mu or lam // 2
        raw = np.log(zero_at) - np.log(np.arange(1, lam + 1))
        positive = np.ones(mu) / mu if "equal" in modules else raw[:mu] / raw[:mu].sum()
        self.mueff = mueff = 1 / np.sum(positive**2)
        self.cs = rates.get("c_sigma", (mueff + 2) / (d + mueff + 5))
        self.ds = 1 + 2 * max(0, np.sqrt((mueff - 1) / (d + 1)) - 1) + self.cs
        self.ds = rates.get("d_sigma", self.ds)
        self.cc = rates.get("c_c", (4 + mueff / d) / (d + 4 + 2 * mueff / d))
        self.c1 = c1 = rates.get("c_1", 2 / ((d + 1.3) ** 2 + mueff))
        self.cmu = cmu = min(1 - c1, 2 * (mueff - 2 + 1 / mueff) / ((d + 2) ** 2 + mueff))
        self.cmu = cmu = rates.get("c_mu", cmu)
        mueff_minus = raw[mu:].sum() ** 2 / np.sum(raw[mu:] ** 2)
        alpha = min(1 + c1 / cmu, 1 + 2 * mueff_minus / (mueff + 2), (1 - c1 - cmu) / (d * cmu))
        negative = alpha * raw[mu:] / np.abs(raw[mu:]).sum() * ("active" in modules)
        self.w = np.concatenate([positive, negative])
        self.chi = np.sqrt(d) * (1 - 1 / (4 * d) + 1 / (21 * d * d))
        self.m, self.ps, self.pc, self.C = np.zeros(d), np.zeros(d), np.zeros(d), np.eye(d)
        self.sigma, self.s, self.g = sigma, 0.0, 0
        self.shift, self.parents, self.previous_f = np.zeros(d), [], None
        self.whitener = np.eye(d)

    def tell(self, x, f, refresh=True):
        d, mu, lam, w = self.d, self.mu, self.lam, self.w
        offspring = [(np.isnan(f[i]), np.nan_to_num(f[i]), i, x[i]) for i in range(lam)]
        by_value = {"key": lambda candidate: candidate[:3]}
        eligible = offspring
        if "pairwise" in self.modules:
            eligible = [min(offspring[i : i + 2], **by_value) for i in range(0, lam, 2)]
        best = sorted(eligible + self.parents, **by_value)[:mu]
        rest = sorted((o for o in offspring if o[2] not in [b[2] for b in best]), **by_value)
        y = (
            np.array([candidate[3] for candidate in best + rest[len(rest) + mu - lam :]]) - self.m
        ) / self.sigma
        if "elitist" in self.modules:
            self.parents = [(nan, value, lam + i, p) for i, (nan, value, _, p) in enumerate(best)]

        had_shift, yw = self.shift.any(), w[:mu] @ y[:mu]
        self.shift = self.sigma * yw
        self.m = self.m + self.shift
        self.g += 1
        cs, cc = self.cs, self.cc
        self.ps = (1 - cs) * self.ps + np.sqrt(cs * (2 - cs) * self.mueff) * self.whitener @ yw
        length = np.linalg.norm(self.ps)
        h = length / np.sqrt(1 - (1 - cs) ** (2 * self.g)) < (1.4 + 2 / (d + 1)) * self.chi
        self.pc = (1 - cc) * self.pc + h * np.sqrt(cc * (2 - cc) * self.mueff) * yw
        scaled = w.copy()
        scaled[mu:] *= d / np.sum((y[mu:] @ self.whitener) ** 2, axis=1)
        self.C = (
            (1 + self.c1 * (1 - h) * cc * (2 - cc) - self.c1 - self.cmu * w.sum()) * self.C
            + self.c1 * np.outer(self.pc, self.pc)
            + self.cmu * (y.T * scaled) @ y
        )
        if "msr" in self.modules:
            if self.previous_f is not None:
                successes = np.sum(f < np.percentile(self.previous_f, 30))
                self.s = 0.7 * self.s + 0.3 * 2 / lam * (successes - (lam + 1) / 2)
            exponent, self.previous_f = self.s / (2 - 2 / d), f
        elif "tpa" in self.modules:
            if had_shift:
                rank = np.argsort(np.argsort(f))
                self.s = 0.7 * self.s + 0.3 * (rank[1] - rank[0]) / (lam - 1)
            exponent = self.s / np.sqrt(d)
        else:
            exponent = cs / self.ds * (length / self.chi - 1)
        self.sigma *= np.exp(min(1, exponent))
        eigenvalues, B = np.linalg.eigh(self.C)
        self.v = np.sqrt(eigenvalues)
        if refresh:
            self.whitener = B / self.v @ B.T

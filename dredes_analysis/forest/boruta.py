"""BorutaPy, without the overheads that would dwarf a compiled forest."""

from functools import cache
from typing import Any

import numpy as np
from boruta import BorutaPy
from scipy import stats

TENTATIVE, REJECTED = 0, -1
FEWEST_SHADOWS = 5


class Boruta(BorutaPy):
    """`boruta.BorutaPy` for a compiled forest and finite arrays: the same loop and decisions.

    >>> X = np.random.default_rng(0).normal(size=(50, 4))
    >>> Boruta(ForestRegressor(), n_estimators=100, random_state=0).fit(X, X[:, 2]).support_
    array([False, False,  True, False])
    """

    def _fit(self, X: np.ndarray, y: np.ndarray) -> Any:
        self._shuffler: np.random.Generator | None = None
        return super()._fit(X, y)

    def _add_shadows_get_imps(
        self, X: np.ndarray, y: np.ndarray, decisions: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Shuffle all shadow columns in one call, where BorutaPy makes a call for each."""
        if self._shuffler is None:
            self._shuffler = np.random.default_rng(self.random_state.randint(2**31 - 1))
        (active,) = (decisions != REJECTED).nonzero()
        copies = 1
        while copies * len(active) < FEWEST_SHADOWS:
            copies *= 2
        columns = X.T[np.concatenate([active] * (1 + copies))]
        shadows = columns[len(active) :]
        self._shuffler.permuted(shadows, axis=1, out=shadows)
        importances = self.estimator.fit(columns.T, y, check_input=False).feature_importances_
        real = np.full(len(decisions), np.nan)
        real[active] = importances[: len(active)]
        return real, importances[len(active) :]

    def _do_tests(self, decisions: np.ndarray, hits: np.ndarray, iteration: int) -> np.ndarray:
        """Skip the tests when no tentative feature could pass even their Bonferroni step."""
        level = self.alpha / (iteration if self.two_step else len(decisions))
        if (_smaller_tail(iteration)[hits[decisions == TENTATIVE]] <= level).any():
            return super()._do_tests(decisions, hits, iteration)
        return decisions

    def _nanrankdata(self, X: np.ndarray, axis: int = 1) -> np.ndarray:
        """Rank all rows in one call."""
        missing = np.isnan(X)
        return np.where(missing, np.nan, stats.rankdata(np.where(missing, np.inf, X), axis=axis))


@cache
def _smaller_tail(tosses: int) -> np.ndarray:
    """The smaller of the two one-sided p-values, for each number of heads of a fair coin."""
    heads = np.arange(tosses + 1)
    return np.minimum(stats.binom.sf(heads - 1, tosses, 0.5), stats.binom.cdf(heads, tosses, 0.5))

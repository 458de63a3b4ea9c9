"""`auto`: plain CMA-ES, until probes show that only some directions matter.

An *inquiry* looks for such directions: among the variables first, then in the span of the
gradients. While the search is in a subspace, a *watch* tries steps out of it, and one that gains
enough is an *alarm*, which opens a new inquiry.
"""

import math
from collections import Counter
from dataclasses import replace

import numpy as np

from runner.algorithm import Algorithm
from runner.reduction.gaussian import Gaussian, Slice
from runner.reduction.gradients import gradient_span
from runner.reduction.probes import Probes
from runner.reduction.screening import noise_at, screen
from runner.reduction.search import Search
from runner.reduction.subspace import GRADIENTS, Subspace
from runner.reduction.watch import Watch
from runner.seeds import Purpose, stream
from runner.strategy.restarts import Start

LARGEST_SHARE = 0.75  # of the directions; a larger subspace saves too little
FEWEST_TO_SPLIT = 12  # variables that matter, for their gradients to be worth a look
# Inquiries that find nothing may use an advance, and a share of the run's evaluations. The advance
# is a tenth of what plain CMA-ES needs for a sphere.
ADVANCE_PER_DIMENSION, ADVANCE_OF_BUDGET, SHARE = 14, 0.1, 0.02
PATIENCE, LONGEST_PATIENCE = 8, 24  # generations before an inquiry, and if p_σ stays long
GROWTH = 1.1
NOISE_FACTOR = 4.0
NEGLIGIBLE_NOISE = 1e-6  # of a generation's spread, as from summing in another order
FACTORS = (1.0, 2.0, 4.0, 8.0, 16.0)
MOST_ALARMS, MOST_FALSE_ALARMS = 4, 2  # in one start; the last leaves it in the whole space


class Auto:
    _curious: bool  # whether this start has yet to make its first inquiry
    _watch: Watch

    def __init__(self, search: Search, algorithm: Algorithm) -> None:
        self._search, self._problem = search, search.problem
        self._probes, self._rng = (
            Probes(search.problem),
            stream(search.problem.seed, Purpose.REDUCER),
        )
        self.subspace: Subspace | None = None
        self._algorithm, self._noisy = algorithm, False
        self._evaluations_by_factor = Counter[float]()
        self._chooses_population = (
            algorithm.restart_rule == "same" and not algorithm.population_size
        )
        self._budget = self._problem.budget or math.inf
        self._advance = min(ADVANCE_PER_DIMENSION * search.d, ADVANCE_OF_BUDGET * self._budget)
        self._wasted = self._last_waste = 0
        self._begin()

    def before_generation(self) -> None:
        search = self._search
        if search.slice:
            if search.age and self._watch.is_due():
                self._look_outside(looks=1)
        elif self._curious and self._has_settled():
            self._curious, before = False, self._problem.evaluations
            whole = self._probes.unmirrored(search.whole())
            if found := self._inquire(whole, None, self._allowance()):
                self._move(whole, found)
            else:
                search.note(None)
                self._last_waste = self._problem.evaluations - before
                self._wasted += self._last_waste

    def after_generation(self) -> None:
        self._sigmas.append(self._search.sigma)

    def goes_on(self) -> bool:
        """Whether there is more to gain outside a subspace that is spent."""
        return self._look_outside(looks=Watch.LAST_LOOKS)

    def restart(self, start: Start) -> None:
        # Noise hides what matters only a little, so there every other start sees all variables.
        sits_out = self._noisy and self.subspace is not None
        if sits_out:
            self.subspace = None
            self._search.note(None)
        if self.subspace and self._chooses_population:
            start = start._replace(factor=self._next_factor(self.subspace))
        self._search.begin(start, self.subspace)
        self._begin()
        self._curious &= not sits_out

    def _begin(self) -> None:
        self._curious = self.subspace is None and self._allowance() > 2 * self._last_waste
        self._sigmas = [self._search.sigma]
        self._alarms = self._false_alarms = 0
        self._watch = Watch(self._search, self._rng)

    def _next_factor(self, subspace: Subspace) -> float:
        """On λ: whichever of 1, 2, 4 and so on up to d/k has had the fewest evaluations.

        Inert directions slow plain CMA-ES down, which on a multimodal function helps it as a
        large population would. With its small default λ, the subspace would lose there.
        """
        search, used = self._search, self._evaluations_by_factor
        used[search.start.factor] += search.evaluations_of_start
        return min((f for f in FACTORS if f * subspace.k <= search.d), key=used.__getitem__)

    def _allowance(self) -> float:
        return self._advance + SHARE * self._problem.evaluations - self._wasted

    def _has_settled(self) -> bool:
        """Not while it runs down a slope, where gradients agree and plain CMA-ES is fast as it is.

        A slope shows first in a long path, and later in the growth of σ.
        """
        age = self._search.age
        if age < PATIENCE or self._sigmas[age] > GROWTH * self._sigmas[age // 2]:
            return False
        return age > LONGEST_PATIENCE or self._search.path_surplus < 0.5

    def _move(self, whole: Gaussian, subspace: Subspace | None) -> None:
        self.subspace = subspace
        factor = 1.0
        if subspace and self._noisy and not self._algorithm.population_size:
            # The small λ of a subspace would stall in noise that plain CMA-ES averages out.
            factor = min(NOISE_FACTOR, self._search.d / subspace.k)
        self._search.move(whole, subspace, factor)
        self._search.note(subspace)
        self._watch = Watch(self._search, self._rng)

    def _look_outside(self, looks: int) -> bool:
        if not any(self._watch.finds_gain() for _ in range(looks)):
            return False
        assert self.subspace
        old, wider, found = self.subspace, self._probes.unmirrored(self._watch.widened()), None
        self._alarms += 1
        if self._alarms < MOST_ALARMS:
            found = self._inquire(wider, old, self._advance + old.k * self._search.d)
        if found and found.k <= old.k:
            self._false_alarms += 1
        self._move(wider, found if self._false_alarms < MOST_FALSE_ALARMS else None)
        return True

    def _inquire(self, around: Gaussian, old: Subspace | None, allowance: float) -> Subspace | None:
        """A subspace that holds the old one and all else that matters, if it is small enough."""
        search, evaluate, d = self._search, self._probes.searched, self._search.d
        # Completing a gradient takes d evaluations, and the search must keep half of what is left.
        affordable = (self._budget - self._problem.evaluations) / (2 * d)
        if affordable < 1:
            return old
        noise, (best, middle) = noise_at(evaluate, around.mean), search.best_and_middle_value()
        self._noisy = noise > NEGLIGIBLE_NOISE * (middle - best)
        wide = Gaussian.spherical(around.mean, max(search.start.sigma, around.sigma))
        known = np.zeros(d, bool)
        if old and old.kept is not None:
            known[old.kept] = True
        kept = np.flatnonzero(screen(evaluate, wide, known, noise > 0, middle - best, self._rng))
        variables = None
        if 0 < len(kept) <= LARGEST_SHARE * d:
            variables = Subspace.of_variables(kept, d)
            axes = Slice(around, variables.basis).inside.axes @ variables.basis
            around = replace(around, axes=axes)
        if variables and variables.k < FEWEST_TO_SPLIT:
            return variables
        most = int(LARGEST_SHARE * len(around.axes))
        sought = int(min(most, math.sqrt(allowance) - 3, affordable))
        basis = gradient_span(self._probes, around, sought, self._rng)
        if basis is not None and old and old.kept is None:
            basis = _joined(basis, old.basis)
        return variables if basis is None or len(basis) > most else Subspace(basis, GRADIENTS)


def _joined(new: np.ndarray, old: np.ndarray) -> np.ndarray:
    """The new basis, and those directions of the old one that it misses by over 30°."""
    _, sines, directions = np.linalg.svd(old - old @ new.T @ new, full_matrices=False)
    return np.vstack([new, directions[sines > 0.5]])

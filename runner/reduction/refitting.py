"""`update`: a reducer chooses the subspace of the whole CMA-ES, on its usual schedule."""

from runner.algorithm import Algorithm
from runner.reduction.learning import Learner, Schedule
from runner.reduction.search import Search
from runner.reduction.subspace import Subspace
from runner.seeds import Purpose, stream
from runner.strategy.restarts import Start


class Refitting:
    """A probe or guided generation is one of the d-dimensional CMA-ES, with the state lifted."""

    def __init__(self, search: Search, algorithm: Algorithm) -> None:
        self._search, seed = search, search.problem.seed
        self._schedule, self._learner = Schedule(algorithm), Learner(algorithm, seed)
        self._guide_rng = stream(seed, Purpose.GUIDE)
        self._chosen: Subspace | None = None
        self._in_use: Subspace | None = None

    def before_generation(self) -> None:
        search, schedule = self._search, self._schedule
        if schedule.is_refit_due(search.age) and search.problem.is_running:
            chosen = self._learner.refit()
            search.note(chosen)
            self._chosen = chosen if chosen.k < search.d else None
        is_guided = self._guide_rng.random() < schedule.guide_chance
        wanted = None if is_guided or schedule.is_in_full(search.age) else self._chosen
        if wanted is not self._in_use:
            search.move(search.whole(), wanted)
            self._in_use = wanted

    def after_generation(self) -> None:
        search = self._search
        if self._schedule.is_remembered(age := search.age - 1):
            self._learner.remember(age, search.points, search.values)

    def goes_on(self) -> bool:
        """A spent subspace is left until the next refit. Only the whole CMA-ES ends a start."""
        self._chosen = None
        return True

    def restart(self, start: Start) -> None:
        self._chosen = self._in_use = None
        self._search.begin(start, None)

"""Stepping the CMA-ES runs of a batch together: ask, evaluate, tell, restart, log."""

import time
from collections.abc import Callable, Mapping
from functools import partial

import numpy as np

from dredes_analysis.common.cma_defaults import population
from runner import journal
from runner.algorithm import Algorithm
from runner.batch import Batch, Handover
from runner.problems import quickest_form
from runner.seeds import Purpose, stream
from runner.strategy.restarts import Restarts, Start
from runner.strategy.strategy import Strategy
from runner.strategy.subspaces import Subspaces


class Evolution:
    def __init__(self, batch: Batch, algorithm: Algorithm) -> None:
        self._batch, self._journal, self._algorithm = batch, batch.journal, algorithm
        seeds, study = batch.job.seeds(algorithm), batch.job.study
        self._strategy = Strategy(
            algorithm, batch.space.dimension, seeds, batch.protocol, self._fail
        )
        self._restarts = [Restarts(algorithm, batch.space, seed) for seed in seeds]
        self._subspaces = Subspaces(algorithm, self._strategy, seeds) if algorithm.reduces else None
        self._noise_rngs = [stream(seed, Purpose.NOISE) for seed in seeds if batch.function.noise]
        self._wants_vectors = study.vectors or study.covariance
        self._just_started: list[tuple[int, int]] = []  # each run with its first generation
        self._points = np.empty(0)

    def optimise(self, handovers: Mapping[int, Handover]) -> None:
        """Take the batch's running runs to their end."""
        batch, strategy, tally = self._batch, self._strategy, self._journal.tally
        strategy.state.now["generation"] = tally["generations"]
        strategy.state.now["evaluations"] = tally["evaluations"]
        for run in batch.running().tolist():
            start = self._restarts[run].first()
            if run in handovers:
                start = start._replace(**handovers[run]._asdict())
            if self._can_pay_for(run, start):
                self._start(run, start)
            else:
                self._journal.end(run, "budget")
        while len(live := batch.running()):
            started, before = time.thread_time(), tally["evaluations"].copy()
            while not self._make_generation():
                pass
            strategy.end(np.flatnonzero(self._journal.outcome != journal.RUNNING))
            # The runs share the CPU time of each stretch by the evaluations that they made in it.
            spent = (tally["evaluations"] - before)[live]
            batch.cpu_seconds[live] += (time.thread_time() - started) * spent / spent.sum()
        self._log_starts()

    def handover(self, run: int) -> Handover | None:
        state = self._strategy.state
        if self._strategy.stopped(run):  # it has nothing left to hand over
            return None
        return Handover(state.mean[run], float(state.now["sigma"][run]), state.C[run])

    def _make_generation(self) -> bool:
        """Returns whether a run has ended."""
        batch, strategy, log, subspaces = (
            self._batch,
            self._strategy,
            self._journal,
            self._subspaces,
        )
        if subspaces:
            subspaces.choose_dimensions()
        points, live = strategy.ask(), strategy.live
        if points is not self._points:
            self._lay_out(points)
        x, values = batch.space.to_problem(points, out=self._x), self._values
        for evaluate, some_x, their_values in self._calls:
            their_values[:] = evaluate(some_x)
        told = self._with_noise(values) if self._noise_rngs else values
        if batch.sign < 0:
            values, told = -values, -told
        log.note(live, strategy.rows, x, values)
        if subspaces:
            subspaces.remember(live, points, told)
        any_stop = strategy.tell(told)
        if self._just_started:
            self._log_starts()
        if any_stop:
            for run in live[strategy.state.now["stop"][live] != 0].tolist():
                self._restart(run)
        ended = log.log_state(strategy.state, live)
        if strategy.own and strategy.own.series:
            log.log_further(live, {name: of[live] for name, of in strategy.own.series.items()})
        if self._wants_vectors:
            batch.log_vectors(live, strategy.vectors(live))
        if subspaces:
            ended |= self._refit(subspaces)
        return ended

    def _refit(self, subspaces: Subspaces) -> bool:
        """Returns whether a run has failed."""
        batch, failures = self._batch, len(self._batch.failures)
        for run in subspaces.due(batch.running()):
            generation = int(self._journal.tally["generations"][run])
            with batch.failing_alone(run, "reducer", bool(self._algorithm.reducer), generation):
                row = {"generation": generation} | subspaces.refit(run)
                self._journal.add_row(run, "refits", row)
        return len(batch.failures) > failures

    def _restart(self, run: int) -> None:
        log = self._journal
        start = self._restarts[run].next(int(log.tally["evaluations"][run]))
        if start is None:
            log.end(run, str(self._strategy.stopped(run)))
        elif self._algorithm.restart_rule == "reset":  # even at the end: the state is unusable
            self._start(run, start)
        elif not self._can_pay_for(run, start):
            log.end(run, "budget")
        elif log.outcome[run] == journal.RUNNING:
            self._start(run, start)

    def _can_pay_for(self, run: int, start: Start) -> bool:
        lam, _ = population(self._strategy.dimension, self._strategy.settings, start.factor)
        return self._journal.tally["evaluations"][run] + lam <= self._journal.limits.budget

    def _start(self, run: int, start: Start) -> None:
        self._strategy.start(run, start)
        self._just_started.append((run, int(self._journal.tally["generations"][run]) + 1))

    def _log_starts(self) -> None:
        """This waits for a start's first generation, in which own weights set the rates."""
        for run, generation in self._just_started:
            row = {"generation": generation} | self._strategy.parameters(run)
            self._journal.add_row(run, "starts", row)
        self._just_started.clear()

    def _lay_out(self, points: np.ndarray) -> None:
        """One call for each instance, but for each run where the objective may raise."""
        batch, rows = self._batch, self._strategy.rows.tolist()
        self._points, self._values = points, np.empty(len(points))
        self._x = points if batch.space.is_plain else np.empty_like(points)
        firsts: dict[Callable[[np.ndarray], np.ndarray], int] = {}
        for run, row in zip(self._strategy.live.tolist(), rows, strict=False):
            is_own = batch.function.is_own
            firsts.setdefault(
                partial(self._evaluate_own, run) if is_own else batch.evaluate[run], row
            )
        ends = [*firsts.values(), len(points)][1:]
        self._calls = [
            (evaluate, quickest_form(self._x[first:end], evaluate), self._values[first:end])
            for (evaluate, first), end in zip(firsts.items(), ends, strict=True)
        ]

    def _evaluate_own(self, run: int, x: np.ndarray) -> np.ndarray:
        if self._journal.outcome[run] != journal.FAILED:
            with self._batch.failing_alone(run, "objective", is_own=True):
                return self._batch.evaluate[run](x)
        return np.full(len(x), np.nan)

    def _with_noise(self, values: np.ndarray) -> np.ndarray:
        strategy, objectives = self._strategy, self._batch.objectives
        parts = zip(strategy.live.tolist(), np.split(values, strategy.rows[1:-1]), strict=True)
        return np.concatenate([objectives[i].noisy(f, self._noise_rngs[i]) for i, f in parts])

    def _fail(self, run: int, cause: str) -> None:
        self._batch.fail(run, cause, int(self._strategy.state.now["generation"][run]) + 1)

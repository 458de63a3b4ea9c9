"""Calling a user's NumPy rules, and checking what they answer.

A rule is called once for each group of runs that share their λ and the shape of their memory. A
run that has just started has an empty memory, so it sees the same as if it were alone.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from dredes_analysis.common.errors import DredesError
from dredes_analysis.store import STATE_SERIES, check_series_name
from runner.seeds import Purpose, Seed, stream
from runner.settings import code_name, describe_exception
from runner.strategy.constants import constants
from runner.strategy.runs import STATE, Runs
lazy from runner.algorithm import Algorithm
lazy from runner.strategy.strategy import Strategy

ROUNDING = 1e-8
MOST_KEPT_WEIGHTS = 1_000


class Group(NamedTuple):
    runs: np.ndarray
    lam: int
    memory: dict[str, Any]


class OwnRules:
    def __init__(
        self,
        strategy: Strategy,
        algorithm: Algorithm,
        seeds: Sequence[Seed],
        on_failure: Callable[[int, str], None],
    ) -> None:
        self.strategy, self._seeds, self._on_failure = strategy, seeds, on_failure
        self._rules = {kind: algorithm.load(kind) for kind in algorithm.own_rules}
        self.sets_step_size = "step_size" in self._rules
        self.values: np.ndarray | None = None
        self.series: dict[str, np.ndarray] = {}
        self._groups: list[Group] = []
        self._started = np.zeros(len(seeds), np.bool_)
        self._any_started = False
        self._weights_key = np.zeros(len(seeds), np.int64)  # of those in force, or 0
        self._constants: dict[int, tuple[np.ndarray, np.ndarray]] = {}

    @cached_property
    def rngs(self) -> list[np.random.Generator]:
        return [stream(seed, Purpose.RULES) for seed in self._seeds]

    def forget(self, run: int) -> None:
        self._started[run] = self._any_started = True
        self._weights_key[run] = 0

    def record(self, name: str, runs: np.ndarray, values: Any) -> None:
        if name not in self.series:
            check_series_name(name)
            if name in STATE_SERIES:
                raise _Unusable(f"recorded {name}, which dredes logs itself; call it my_{name}")
            self.series[name] = np.full(len(self._seeds), np.nan)
        self.series[name][runs] = _numbers(values, f"recorded as {name}", (len(runs),), ())

    def before_sampling(self, sizes_changed: bool) -> None:
        if sizes_changed or self._any_started:
            self._regroup(sizes_changed)
        self.values = None
        for values in self.series.values():
            values.fill(np.nan)
        self._apply("sampler", self._take_samples)

    def before_update(self, values: np.ndarray) -> None:
        self.values = values
        self._apply("weights", self._take_weights)

    def after_update(self) -> None:
        self._apply("step_size", self._take_step_size)
        self._apply("after_update", self._take_state)

    def _apply(self, kind: str, take: Callable[[Runs, Any], Iterator[tuple[Any, str]]]) -> None:
        """`take` puts an answer to use, and yields the runs whose part is unusable, and why."""
        if (rule := self._rules.get(kind)) is None:
            return
        for group in self._groups:
            runs = Runs(self, group)
            try:
                faults = list(take(runs, rule(runs)))
                _shape_of(group.memory, len(runs))
            except _Unusable as fault:
                faults = [(group.runs, str(fault))]
            except (Exception, SystemExit) as error:
                faults = [(group.runs, f"raised {describe_exception(error)}")]
            for failed, cause in faults:
                for run in failed.tolist():
                    self._on_failure(run, f"the {kind} rule {code_name(rule)!r} {cause}")

    def _take_step_size(self, runs: Runs, answer: Any) -> Iterator[tuple[Any, str]]:
        sigma = _numbers(answer, "returned", (len(runs),), ())
        self.strategy.state.now["sigma"][runs._runs] = sigma
        if not (sigma.min() > 0 and sigma.max() < np.inf):
            sigma = np.broadcast_to(sigma, len(runs))
            unusable = ~((sigma > 0) & (sigma < np.inf))
            yield runs._runs[unusable], f"returned the step size {sigma[unusable][0]}"

    def _take_samples(self, runs: Runs, answer: Any) -> Iterator[tuple[Any, str]]:
        rows = runs._normal_rows
        n, samples, d = len(runs), rows.shape[1], runs.dimension
        z = _numbers(answer, "returned", (n, samples, d), (n, runs.population_size, d))
        self.strategy.normals.block.reshape(-1, d)[rows] = z[:, :samples]
        yield from _not_finite(runs, z, "returned NaN or infinity")

    def _take_weights(self, runs: Runs, answer: Any) -> Iterator[tuple[Any, str]]:
        n, lam, strategy = len(runs), runs.population_size, self.strategy
        length = min(max(1, *np.shape(answer)[-1:], 1), lam)
        weights = _numbers(answer, "returned", (n, length), (length,))
        weights = weights.reshape(-1, length)
        # Mostly all runs get the same weights as before, and then their constants stand.
        is_shared = len(weights) == 1 or bool((weights == weights[0]).all())
        key = hash((lam, weights[0].tobytes())) if is_shared else 0
        rows = runs._runs[self._weights_key[runs._runs] != key] if is_shared else runs._runs
        self._weights_key[rows] = key
        if key in self._constants and len(rows):
            strategy.set_constants(rows, *self._constants[key])
        elif len(rows):
            weights = np.broadcast_to(weights[0], (len(rows), length)) if is_shared else weights
            yield from self._derive_constants(rows, lam, weights, key)

    def _derive_constants(
        self, runs: np.ndarray, lam: int, weights: np.ndarray, key: int
    ) -> Iterator[tuple[Any, str]]:
        strategy, length = self.strategy, weights.shape[1]
        mu = np.count_nonzero(weights > 0, axis=1)
        most = lam // 2 if strategy.state.c["pairwise"][runs[0]] else lam
        positive_first = ((weights > 0) == (np.arange(length) < mu[:, None])).all(axis=1)
        usable = np.isfinite(weights).all(axis=1) & positive_first & (mu >= 1) & (mu <= most)
        if not usable.all():
            yield (
                runs[~usable],
                f"returned {weights[~usable][0].tolist()!s:.100}; weights are finite, best first, "
                f"and begin with 1 to {most} positive ones",
            )
        # Runs are alike if they have as many parents, and all or none have negative weights.
        kinds = np.where((weights < 0).any(axis=1), -mu, mu) * usable
        for kind in np.unique(kinds[usable]).tolist():
            rows = weights[kinds == kind, : kind if kind > 0 else length]
            rows = rows / rows[:, : abs(kind)].sum(axis=1, keepdims=True)
            c, rows = constants(strategy.settings, strategy.dimension, lam, rows)
            strategy.set_constants(runs[kinds == kind], c, rows)
            if key and len(self._constants) < MOST_KEPT_WEIGHTS:
                self._constants[key] = c[:1], rows[:1]

    def _take_state(self, runs: Runs, answer: Any) -> Iterator[tuple[Any, str]]:
        if answer is not None and answer is not runs:
            if not isinstance(answer, Mapping) or answer.keys() - set(STATE):
                raise _Unusable(
                    f"returned {answer!r:.60}; it should change {', '.join(STATE)} in `runs`, or "
                    "return a dictionary with any of them"
                )
            vars(runs).update(answer)
        state, rows = self.strategy.state, runs._runs
        for name in filter(vars(runs).__contains__, STATE):
            target = state.now["sigma"] if name == "sigma" else getattr(state, name)
            value = _numbers(vars(runs)[name], f"set {name} to", (len(runs), *target.shape[1:]))
            if name == "C":
                value = (value + value.swapaxes(1, 2)) / 2
                changed = (value != target[rows]).any(axis=(1, 2))
                self.strategy.refresh_due[rows] |= changed
                if changed.any() and np.isfinite(value).all():
                    yield rows[_is_indefinite(value)], "set a C that is not positive definite"
            elif name == "sigma" and value.min() <= 0:
                yield rows[value <= 0], "set sigma to 0 or less"
            target[rows] = value
            yield from _not_finite(runs, value, f"set {name} to NaN or infinity")

    def _regroup(self, sizes_changed: bool) -> None:
        live, sizes = self.strategy.live, self.strategy.state.c["lam"]
        if sizes_changed or any(group.memory for group in self._groups):
            going_on = np.zeros(len(sizes), np.bool_)
            going_on[live] = ~self._started[live]
            started = live[self._started[live]]
            parts = [_part(group, going_on[group.runs]) for group in self._groups]
            parts += [
                Group(started[sizes[started] == lam], lam, {})
                for lam in set(sizes[started].tolist())
            ]
            alike = defaultdict(list)
            for part in parts:
                if len(part.runs):
                    alike[part.lam, _shape_of(part.memory, len(part.runs))].append(part)
            self._groups = [_joined(groups) for groups in alike.values()]
        self._started[:] = self._any_started = False


class _Unusable(DredesError):
    """A rule's answer that is of no use for any of its runs."""


def _numbers(answer: Any, verb: str, *shapes: tuple[int, ...]) -> np.ndarray:
    array = np.asarray(answer)
    if array.dtype.kind not in "fiub":
        raise _Unusable(f"{verb} {answer!r:.60}, not numbers")
    if array.shape not in shapes:
        raise _Unusable(f"{verb} an array of shape {array.shape}, not {shapes[0]}")
    return array.astype(np.float64, copy=False)


def _not_finite(runs: Runs, array: np.ndarray, cause: str) -> Iterator[tuple[Any, str]]:
    finite = np.isfinite(array)
    if not finite.all():
        yield runs._runs[~finite.reshape(len(runs), -1).all(axis=1)], cause


def _is_indefinite(C: np.ndarray) -> np.ndarray:
    """Clearly so: what mere rounding does to C is for the stopping rules."""
    try:
        np.linalg.cholesky(C)
    except np.linalg.LinAlgError:
        eigenvalues = np.linalg.eigvalsh(C)
        return eigenvalues[:, 0] <= -ROUNDING * np.abs(eigenvalues[:, -1])
    return np.zeros(len(C), np.bool_)


def _shape_of(memory: Any, runs: int) -> Hashable:
    """What must be equal for the memories of two groups to be joined."""
    if isinstance(memory, dict):
        return tuple((key, _shape_of(value, runs)) for key, value in memory.items())
    if isinstance(memory, list):
        return tuple(_shape_of(value, runs) for value in memory)
    if isinstance(memory, np.ndarray) and memory.shape[:1] == (runs,):
        return memory.dtype, memory.shape[1:]
    if memory is None or np.isscalar(memory):
        return repr(memory)
    raise _Unusable(
        f"put {memory!r:.60} in runs.memory, which holds numbers, arrays with the run as their "
        "first axis, and lists and dictionaries of those"
    )


def _combine(memories: Sequence[Any], arrays: Callable[[Sequence[np.ndarray]], np.ndarray]) -> Any:
    """One memory from several of one shape, with a function of the arrays in each place."""
    first = memories[0]
    if isinstance(first, dict):
        return {key: _combine([memory[key] for memory in memories], arrays) for key in first}
    if isinstance(first, list):
        return [_combine(items, arrays) for items in zip(*memories, strict=True)]
    return arrays(memories) if isinstance(first, np.ndarray) else first


def _part(group: Group, kept: np.ndarray) -> Group:
    memory = _combine([group.memory], lambda arrays: arrays[0][kept]) if kept.any() else {}
    return Group(group.runs[kept], group.lam, memory)


def _joined(groups: Sequence[Group]) -> Group:
    memory = _combine([group.memory for group in groups], np.concatenate)
    return Group(np.concatenate([group.runs for group in groups]), groups[0].lam, memory)

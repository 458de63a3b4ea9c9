"""What a user's own rule is given: some runs of a batch, as arrays with the run as first axis."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from dredes_analysis.common.cma_defaults import RATES
from dredes_analysis.common.errors import DredesError, did_you_mean
lazy from runner.strategy.own_rules import Group, OwnRules

STATE = ("sigma", "mean", "ps", "pc", "C")  # what `after_update` may change


class Runs:
    """Runs with the same λ. Each array is a copy, made when the rule first reads it.

    >>> def cumulative(runs):
    ...     length = np.linalg.norm(runs.ps, axis=-1)
    ...     return runs.sigma * np.exp(runs.c_sigma / runs.d_sigma * (length / runs.chi - 1))
    >>> runner.Algorithm(name="mine", step_size=cumulative)
    """

    def __init__(self, rules: OwnRules, group: Group) -> None:
        vars(self).update(_rules=rules, _strategy=rules.strategy, _runs=group.runs)
        vars(self).update(memory=group.memory, population_size=group.lam)
        vars(self).update(dimension=rules.strategy.dimension)

    def __setattr__(self, name: str, value: Any) -> None:
        if name not in STATE:
            raise AttributeError(
                f"runs.{name} cannot be set. after_update may set {', '.join(STATE)}, and "
                "runs.memory is a dictionary for state of your own"
            )
        vars(self)[name] = value

    def __len__(self) -> int:
        return len(self._runs)

    def __getattr__(self, name: str) -> Any:
        if name not in _READERS:
            choices = [*_READERS, "memory", "population_size", "dimension", "record", "stop"]
            raise AttributeError(f"runs has no {name!r}{did_you_mean(name, choices)}")
        value = vars(self)[name] = _READERS[name](self)
        return value

    def record(self, **series: Any) -> None:
        """Log a number for each run in a column of `iterations`."""
        for name, values in series.items():
            self._rules.record(name, self._runs, values)

    def stop(self, where: Any = True) -> None:
        """End the present start of the runs where this is true. `restart` says what follows."""
        self._strategy.stopping.watch["asked"][self._runs] |= np.asarray(where, bool)

    def _rows(self, of_batch: np.ndarray | None) -> np.ndarray:
        """Each run's λ rows of an array that has a row for every point of the batch."""
        if of_batch is None:
            raise DredesError("a sampler is called before the generation has points or values")
        first = self._strategy.state.now["first_row"][self._runs]
        return of_batch.take(first[:, None] + np.arange(self.population_size), axis=0)

    @cached_property
    def _normal_rows(self) -> np.ndarray:
        """Where the generation's normal vectors are among all rows of the batch's block."""
        state, runs = self._strategy.state, self._runs
        samples = int(state.c["samples"][runs[0]])
        first = state.now["drawn"][runs] - (0 if self._rules.values is None else samples)
        return (runs * self._strategy.normals.block.shape[1] + first)[:, None] + np.arange(samples)


def _array(name: str) -> Callable[[Runs], np.ndarray]:
    return lambda r: getattr(r._strategy.state, name).take(r._runs, axis=0)


def _field(record: str, name: str) -> Callable[[Runs], np.ndarray]:
    return lambda r: getattr(r._strategy.state, record)[name][r._runs]


def _weights(r: Runs) -> np.ndarray:
    state, lam = r._strategy.state, r.population_size
    return state.weights[r._runs, :lam] * (np.arange(lam) < state.c["weighted"][r._runs, None])


_READERS: dict[str, Callable[[Runs], Any]] = {
    **{name: _array(name) for name in ("mean", "ps", "pc", "C", "y_w", "D")},
    **{name: _field("now", name) for name in ("sigma", "age", "evaluations")},
    **{name: _field("c", name) for name in ("mu_eff", "chi", *RATES)},
    "parents": _field("c", "mu"),
    "generation": lambda r: r._strategy.state.now["generation"][r._runs] + 1,
    "B": lambda r: r._strategy.state.B[r._runs].swapaxes(1, 2),
    "weights": _weights,
    "z": lambda r: r._strategy.normals.block.reshape(-1, r.dimension).take(r._normal_rows, axis=0),
    "y": lambda r: r._strategy.state.y[r._runs, : r.population_size],
    "points": lambda r: r._rows(None if r._rules.values is None else r._strategy.points),
    "values": lambda r: r._rows(r._rules.values),
    "rngs": lambda r: [r._rules.rngs[run] for run in r._runs.tolist()],
}

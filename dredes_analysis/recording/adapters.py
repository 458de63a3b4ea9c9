"""Reading the state of other libraries' CMA-ES, without importing them or changing it."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from dredes_analysis.common.errors import DredesError
from dredes_analysis.store import RATES

START_COLUMNS = ("population_size", "parents", "sigma", *RATES)


class State(NamedTuple):
    """What a variant does not have is None."""

    sigma: float
    mean: np.ndarray | None
    covariance: np.ndarray | None  # C, or only its diagonal
    ps: np.ndarray | None
    pc: np.ndarray | None


class Age(NamedTuple):
    """The optimiser has started again when `restarts` grows or `generations` falls back."""

    restarts: int
    generations: int


class Adapter(NamedTuple):
    state: Callable[[Any], State]
    age: Callable[[Any], Age]
    start: Callable[[Any], tuple[float | None, ...]]  # the values of START_COLUMNS
    has_converged: Callable[[Any], bool]  # by the optimiser's own rule, and not by a limit
    best: Callable[[Any], tuple[float | None, Any]] = lambda _: (None, None)  # a value, its point


def pycma_state(es: Any) -> State:
    # pycma keeps the scales of the coordinates apart from σ, C and pc. What the scales have in
    # common at the start belongs to σ, so that one search gives the same series in any scaling.
    sigma, pc, scales = es.sigma, es.pc, es.sigma_vec.scaling
    covariance = getattr(es.sm, "C", None)
    if covariance is None:
        covariance = getattr(es.sm, "variances", None)
    if getattr(scales, "ndim", 0) or float(scales) != 1:  # usually a lone 1
        common = _pycma_initial_scale(es)
        sigma, scales = sigma * common, np.broadcast_to(scales / common, es.N)
        pc = pc * scales
        if covariance is not None:
            covariance = covariance * (
                np.outer(scales, scales) if covariance.ndim > 1 else scales**2
            )
    return State(sigma, es.mean, covariance, getattr(es.adapt_sigma, "ps", None), pc)


def pycma_start(es: Any) -> tuple[float | None, ...]:
    sp, options, rule = es.sp, es.opts, es.adapt_sigma
    rates: tuple[float | None, ...] = (None, None, None)  # a diagonal phase has rates of its own
    if hasattr(es.sm, "C"):
        own = es.sm.parameters(mueff=sp.weights.mueff, lam=sp.weights.lambda_)
        c_1 = options["CMA_on"] * options["CMA_rankone"] * own.get("c1", sp.c1)
        rates = sp.cc, c_1, options["CMA_on"] * options["CMA_rankmu"] * own.get("cmu", sp.cmu)
    cumulative = (rule.cs, rule.damps) if hasattr(rule, "damps") else (None, None)
    sigma = es.sigma0 * _pycma_initial_scale(es)
    return sp.popsize, sp.weights.mu, sigma, sp.weights.mueff, *cumulative, *rates


def pycma_has_converged(es: Any) -> bool:
    return bool(
        es.stop(check=False).keys() - {"maxfevals", "maxiter", "timeout", "callback", "file"}
    )


def _pycma_initial_scale(es: Any) -> float:
    return float(np.exp(np.mean(np.log(es.sigma_vec0))))


def cmaes_state(optimizer: Any) -> State:
    es = _cmaes_core(optimizer)
    return State(
        es._sigma, es._mean, *(getattr(es, name, None) for name in ("_C", "_p_sigma", "_pc"))
    )


def cmaes_start(optimizer: Any) -> tuple[float | None, ...]:
    es, names = _cmaes_core(optimizer), ("_mu_eff", "_c_sigma", "_d_sigma", "_cc", "_c1", "_cmu")
    return es._popsize, getattr(es, "_mu", None), None, *(getattr(es, name, None) for name in names)


def _cmaes_core(optimizer: Any) -> Any:
    return getattr(optimizer, "_cma", optimizer)  # CMAwM wraps a CMA


def modcma_state(es: Any) -> State:
    part = es.p.adaptation
    covariance = getattr(part, "C", getattr(part, "c", None))
    return State(es.p.mutation.sigma, part.m, covariance, part.ps, getattr(part, "pc", None))


def modcma_age(es: Any) -> Age:
    return Age(len(es.p.stats.solutions), es.p.stats.t)


def modcma_start(es: Any) -> tuple[float | None, ...]:
    p, rates = es.p, es.p.weights
    return p.lamb, p.mu, None, rates.mueff, rates.cs, rates.damps, rates.cc, rates.c1, rates.cmu


def modcma_has_converged(es: Any) -> bool:
    return es.p.settings.modules.restart_strategy.name == "STOP" and bool(es.p.criteria.any())


# By the package that defines an optimiser's class, or a class that it inherits from.
ADAPTERS = {
    "cma": Adapter(
        pycma_state,
        lambda es: Age(0, es.countiter),
        pycma_start,
        pycma_has_converged,
        lambda es: (es.best.f, es.best.x),
    ),
    "cmaes": Adapter(
        cmaes_state, lambda es: Age(0, es.generation), cmaes_start, lambda es: es.should_stop()
    ),
    "modcma": Adapter(modcma_state, modcma_age, modcma_start, modcma_has_converged),
}


class Observer:
    """Follows a run's optimiser, or its succession of optimisers, through the generations."""

    def __init__(self, keeps_mean: bool) -> None:
        self.starts: list[tuple[float | None, ...]] = []  # the first generation, then START_COLUMNS
        self._keeps_mean = keeps_mean
        self._optimizer: Any = None
        self._age = Age(0, 0)

    def observe(self, optimizer: Any, generation: int) -> tuple[State, bool]:
        """A copy of the state after a generation, and whether the search has started again."""
        kind: type = type(optimizer)
        try:
            adapter = _adapter(kind)
            (sigma, mean, covariance, ps, pc), age = (
                adapter.state(optimizer),
                adapter.age(optimizer),
            )
            before, is_new = self._age, optimizer is not self._optimizer
            is_start = (
                not self.starts
                or age.restarts != before.restarts
                or age.generations < before.generations + is_new
            )
            if is_start:  # at age 0 it has only just restarted, and has not sampled yet
                self.starts.append((generation + (age.generations == 0), *adapter.start(optimizer)))
        except LookupError, AttributeError:
            raise DredesError(
                f"cannot read the state of a {kind.__name__}: there are adapters for the CMA-ES "
                "of pycma, cmaes and modcma. Pass its series by name: record(values, sigma=...)"
            ) from None
        self._optimizer, self._age = optimizer, age
        state = State(
            float(sigma),
            mean.copy() if self._keeps_mean and mean is not None else None,
            None if covariance is None else covariance.copy(),
            None if ps is None else ps.copy(),
            None if pc is None else pc.copy(),
        )
        return state, is_start and len(self.starts) > 1

    def has_converged(self) -> bool | None:
        """Whether the optimiser's own rule says to stop, or None if that cannot be told."""
        with suppress(LookupError, AttributeError):
            return bool(_adapter(type(self._optimizer)).has_converged(self._optimizer))  # type: ignore[arg-type]
        return None

    def point_with(self, value: float) -> Any:
        """The optimiser's best point, if it has that value."""
        best, point = _adapter(type(self._optimizer)).best(self._optimizer)  # type: ignore[arg-type]
        return point if best == value else None


@cache
def _adapter(kind: type) -> Adapter:
    packages = [parent.__module__.partition(".")[0] for parent in kind.__mro__]
    return ADAPTERS[next((package for package in packages if package in ADAPTERS), "")]

"""Reading the state of other libraries' CMA-ES, without importing them or changing it."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from dredes_analysis.common.errors import DredesError


class State(NamedTuple):
    """What a variant does not have is None."""

    sigma: float
    covariance: np.ndarray | None  # C, or only its diagonal
    ps: np.ndarray | None
    pc: np.ndarray | None


def pycma(es: Any) -> State:
    # pycma keeps the scales of the coordinates apart from C, and alone in a diagonal model.
    scales, covariance = es.sigma_vec.scaling, getattr(es.sm, "C", None)
    if covariance is None:
        covariance = es.sm.variances * scales**2 if hasattr(es.sm, "variances") else None
    elif getattr(scales, "ndim", 0) or float(scales) != 1:  # usually a lone 1
        covariance = covariance * np.multiply.outer(scales, scales)
    return State(es.sigma, covariance, getattr(es.adapt_sigma, "ps", None), es.pc)


def cmaes(optimizer: Any) -> State:
    inner = getattr(optimizer, "_cma", optimizer)  # CMAwM wraps a CMA
    return State(inner._sigma, *(getattr(inner, name, None) for name in ("_C", "_p_sigma", "_pc")))


def modcma(es: Any) -> State:
    if hasattr(es, "parameters"):  # the Python version
        return State(es.parameters.sigma, es.parameters.C, es.parameters.ps, es.parameters.pc)
    adaptation = es.p.adaptation
    covariance = getattr(adaptation, "C", getattr(adaptation, "c", None))
    return State(es.p.mutation.sigma, covariance, adaptation.ps, getattr(adaptation, "pc", None))


# By the package that defines an optimiser's class, or a class that it inherits from.
ADAPTERS: dict[str, Callable[[Any], State]] = {"cma": pycma, "cmaes": cmaes, "modcma": modcma}


def state_of(optimizer: Any) -> State:
    """A copy of an optimiser's state."""
    kind: type = type(optimizer)
    try:
        sigma, covariance, ps, pc = _adapter(kind)(optimizer)
    except (LookupError, AttributeError):
        raise DredesError(
            f"cannot read the state of a {kind.__name__}: there are adapters for the "
            "CMA-ES of pycma, cmaes and modcma. Pass its series by name: record(values, sigma=...)"
        ) from None
    return State(
        float(sigma),
        None if covariance is None else covariance.copy(),
        None if ps is None else ps.copy(),
        None if pc is None else pc.copy(),
    )


def shapes(state: State) -> tuple[object, ...]:
    """What states must share to be stacked."""
    return (
        getattr(state.covariance, "shape", None),
        getattr(state.ps, "shape", None),
        state.pc is None,
    )


def series_of(states: list[State]) -> dict[str, np.ndarray]:
    """The series that the runner logs, as far as these states of equal shapes have them."""
    sigma, covariance, ps, pc = (
        None if parts[0] is None else np.array(parts) for parts in zip(*states, strict=True)
    )
    series = {"sigma": np.asarray(sigma)}
    v = None if covariance is None else _axes(covariance)
    for name, vectors in (("v", v), ("ps", ps), ("pc", pc)):
        if vectors is not None:
            vectors = vectors.reshape(len(states), -1)
            series[f"{name}_norm"] = np.linalg.norm(vectors, axis=1)
            series[f"{name}_mean"] = vectors.mean(axis=1)
    return series


@cache
def _adapter(kind: type) -> Callable[[Any], State]:
    packages = [parent.__module__.partition(".")[0] for parent in kind.__mro__]
    return ADAPTERS[next((package for package in packages if package in ADAPTERS), "")]


def _axes(covariances: np.ndarray) -> np.ndarray:
    """The square roots of each generation's eigenvalues. The libraries' own copies lag behind."""
    eigenvalues = covariances
    if covariances.ndim == 3:
        finite = np.isfinite(covariances).all(axis=(1, 2))  # a diverged run is still recorded
        eigenvalues = np.full(covariances.shape[:2], np.nan)
        eigenvalues[finite] = np.linalg.eigvalsh(covariances[finite])
    return np.sqrt(np.maximum(eigenvalues, 0))

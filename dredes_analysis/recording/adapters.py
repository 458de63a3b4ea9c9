"""Reading the state of other libraries' CMA-ES, without importing them or changing it."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from dredes_analysis.errors import DredesError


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
    elif isinstance(scales, np.ndarray) or scales != 1:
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


def series_of(optimizer: Any) -> dict[str, float]:
    """The series that the runner logs, as far as this optimiser has them."""
    state = _state(optimizer)
    series = {"sigma": float(state.sigma)}
    for name, vector in (("v", _axes(state.covariance)), ("ps", state.ps), ("pc", state.pc)):
        if vector is not None:
            coordinates = vector.ravel().tolist()
            series[f"{name}_norm"] = math.hypot(*coordinates)
            series[f"{name}_mean"] = sum(coordinates) / len(coordinates)
    return series


def _state(optimizer: Any) -> State:
    for kind in type(optimizer).__mro__:
        if adapter := ADAPTERS.get(kind.__module__.partition(".")[0]):
            try:
                return adapter(optimizer)
            except AttributeError:
                break
    raise DredesError(
        f"cannot read the state of a {type(optimizer).__name__}: there are adapters for the "
        "CMA-ES of pycma, cmaes and modcma. Pass its series by name: record(values, sigma=...)"
    )


def _axes(covariance: np.ndarray | None) -> np.ndarray | None:
    """The square roots of this generation's eigenvalues. The libraries' own copies lag behind."""
    if covariance is None:
        return None
    try:
        eigenvalues = np.linalg.eigvalsh(covariance) if covariance.ndim == 2 else covariance
    except np.linalg.LinAlgError:  # a run that diverged is still worth recording
        return None
    return np.sqrt(np.maximum(eigenvalues, 0))

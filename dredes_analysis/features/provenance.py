"""Whether two frames of features were made in the same way, going by their `attrs`."""

from collections.abc import Callable, Iterable, Mapping
from types import CodeType
from typing import Any

import numpy as np
import pandas as pd

from dredes_analysis.common.caching import cache_key
from dredes_analysis.common.errors import DredesError
from dredes_analysis.features.sets import EVALUATION_SETS, Definition
lazy from dredes_analysis.features.calculators.evaluation import by_tsfresh


def own_calculators(definitions: Iterable[Definition]) -> dict[str, str]:
    """A fingerprint of each of a user's own functions, by series and name.

    It covers the function's code, and what it gives on made-up series, which also changes with the
    helpers and globals that it uses.
    """
    fingerprints: dict[str, str] = {}
    for by_series in (item for item in definitions if not isinstance(item, str)):
        for series, settings in by_series.items():
            for function in filter(callable, settings):
                name = f"{series}__{getattr(function, '__name__', type(function).__name__)}"
                code = _instructions(getattr(function, "__code__", None))
                fingerprints[name] = cache_key(code, _trials(function, settings[function]))
    return fingerprints


def check_comparable(expected: Mapping[str, Any], features: pd.DataFrame) -> None:
    """Refuse features whose `attrs` contradict those of the features that a model learned from."""
    for name in _units(expected):
        if (found := features.attrs.get(name, expected[name])) != expected[name]:
            raise DredesError(
                f"the model learned from {name}={expected[name]}, but these features have "
                f"{name}={found}; extract them again, or pass the archive"
            )
    present = features.attrs.get("calculators", {})
    for name, fingerprint in expected.get("calculators", {}).items():
        if present.get(name, fingerprint) != fingerprint:
            raise DredesError(
                f"the calculator behind {name!r} is not the one that the model learned from: its "
                "code or its results differ. Use that one, or fit the model again"
            )


def _units(attrs: Mapping[str, Any]) -> list[str]:
    """Which of `length` and `evaluations` mattered. Another frame may hold further sets."""
    sets = attrs.get("feature_set")
    used = {
        "evaluations" if isinstance(item, str) and item in EVALUATION_SETS else "length"
        for item in (sets if isinstance(sets, list) else [sets])
    }
    return sorted(used & attrs.keys())


def _instructions(code: object) -> object:
    """What a function does, without its name, comments and place in a file."""
    if isinstance(code, CodeType):
        return [code.co_code.hex(), code.co_names, [*map(_instructions, code.co_consts)]]
    return sorted(map(repr, code)) if isinstance(code, frozenset) else repr(code)


def _trials(function: Callable[..., Any], parameter_sets: Any) -> list[object]:
    # RandomState's stream is the same in every release of NumPy.
    noise = np.random.RandomState(0).standard_normal((3, 100))
    results: list[object] = []
    for series in (noise[0], np.exp(noise[1]), np.exp(-np.abs(noise[2]).cumsum() / 4)):
        try:
            with np.errstate(all="ignore"):
                columns = by_tsfresh(series[None], function, parameter_sets)
            # Further digits can differ between machines.
            results.append({name: f"{values[0]:.6g}" for name, values in columns.items()})
        except DredesError:  # it may need longer series, or other values
            results.append(None)
    return results

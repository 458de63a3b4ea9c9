"""tsfresh settings: checking either form of them, and applying them to arrays."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
lazy from tsfresh.feature_extraction import feature_calculators

from dredes_analysis.common.errors import DredesError, did_you_mean
lazy from dredes_analysis.features.calculators.evaluation import by_tsfresh, evaluate

SERIES = ("sigma", "f_best", "v_norm", "ps_norm", "pc_norm", "v_mean", "ps_mean", "pc_mean")

SeriesNames = str | Iterable[str] | None
Arrays = Mapping[str, np.ndarray]
SettingsBySeries = Mapping[str, Mapping[Any, Any]]


def series_names(series: SeriesNames) -> tuple[str, ...]:
    if series is None:
        return ()
    names = (
        list(series) if isinstance(series, Iterable) and not isinstance(series, str) else [series]
    )
    if not names or not all(isinstance(name, str) for name in names):
        raise DredesError(f"series takes one or more names, such as ['sigma'], not {series!r}")
    return tuple(dict.fromkeys(map(str, names)))


def only(by_series: SettingsBySeries, chosen: tuple[str, ...]) -> SettingsBySeries:
    for name in chosen:
        if name not in by_series:
            raise DredesError(f"these features are not of {name!r}{did_you_mean(name, by_series)}")
    return {name: by_series[name] for name in chosen or by_series}


def checked_by_series(features: object, chosen: tuple[str, ...]) -> SettingsBySeries:
    """Either form of tsfresh settings, as plain dictionaries by series."""
    if not isinstance(features, Mapping) or not features:
        raise DredesError(
            "features takes a set's name, a list of sets, or tsfresh settings such as "
            f"{{'median': None, 'quantile': [{{'q': 0.1}}]}}, not {features!r:.200}"
        )
    if all(map(_looks_like_settings, features.values())):
        series_names(list(features))
        return {name: _checked(settings) for name, settings in only(features, chosen).items()}
    return dict.fromkeys(chosen or SERIES, _checked(features))


def _looks_like_settings(value: object) -> bool:
    """As opposed to one calculator's parameters, such as {"q": 0.1} without its list."""
    return isinstance(value, Mapping) and not all(map(np.isscalar, value.values()))


def _checked(settings: Mapping[Any, Any]) -> dict[Any, Any]:
    """tsfresh judges its own calculators' parameters, on a made-up series."""
    known = [name for name, item in vars(feature_calculators).items() if hasattr(item, "fctype")]
    trial = np.random.default_rng(0).normal(size=(1, 200))
    checked = {}
    for calculator, given in settings.items():
        if not callable(calculator) and calculator not in known:
            raise DredesError(
                f"unknown calculator {calculator!r}{did_you_mean(calculator, known)} (Settings "
                "are {calculator: [parameters, …] or None}, or {series: such settings}.)"
            )
        listed = isinstance(given, list | tuple) and all(isinstance(p, Mapping) for p in given)
        if given is not None and not listed:
            raise DredesError(
                f"the parameters of {calculator!r} must be None or a list of dictionaries, "
                f"such as [{{'q': 0.1}}], not {given!r}"
            )
        parameter_sets = given and [dict(parameters) for parameters in given]
        # A calculator that needs dates gives no columns, here as in tsfresh.
        if callable(calculator) or by_tsfresh(trial, calculator, parameter_sets):
            checked[calculator] = parameter_sets
    if not checked:
        raise DredesError(f"{', '.join(settings)} needs dates, but runs count generations")
    return checked


def groups(by_series: SettingsBySeries) -> list[list[str]]:
    """Series that share their settings form one block, which spreads the cost of each call."""
    groups: dict[int, list[str]] = {}
    for name, settings in by_series.items():
        groups.setdefault(id(settings), []).append(name)
    return list(groups.values())


def apply(by_series: SettingsBySeries, arrays: Arrays, dimension: int) -> dict[str, np.ndarray]:
    columns: dict[str, np.ndarray] = {}
    for names in groups(by_series):
        results = evaluate(np.concatenate([arrays[name] for name in names]), by_series[names[0]])
        runs = len(arrays[names[0]])
        for place, name in enumerate(names):
            part = slice(place * runs, (place + 1) * runs)
            columns |= {f"{name}__{feature}": values[part] for feature, values in results.items()}
    return columns

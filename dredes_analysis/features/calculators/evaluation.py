"""Apply tsfresh settings to an array of series: our batch versions first, tsfresh for the rest."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np
lazy import pandas as pd

# tsfresh's public entry point would spend far longer reshaping frames than calculating.
lazy from tsfresh.feature_extraction.extraction import _do_extraction_on_chunk

from dredes_analysis.common.errors import DredesError
from dredes_analysis.features.calculators.block import CALCULATORS, Block, LeftToTsfresh, only_if

Calculator = str | Callable[..., Any]
Parameters = Sequence[Mapping[str, Any]] | None
Settings = Mapping[Calculator, Parameters]

# tsfresh writes these defaults into a column's name even where the settings omit them.
NAMED_DEFAULTS = {"augmented_dickey_fuller": {"autolag": "AIC"}}


def evaluate(values: np.ndarray, settings: Settings) -> dict[str, np.ndarray]:
    """The features of each row of `values`, by tsfresh's column name without the series."""
    block = Block(values)
    columns: dict[str, np.ndarray] = {}
    for calculator, parameter_sets in settings.items():
        try:
            columns |= _in_batch(block, calculator, parameter_sets)
        except LeftToTsfresh:
            columns |= by_tsfresh(values, calculator, parameter_sets)
    return columns


def _in_batch(block: Block, name: Calculator, parameter_sets: Parameters) -> dict[str, np.ndarray]:
    if not isinstance(name, str) or name not in CALCULATORS:
        raise LeftToTsfresh
    parameter_sets = parameter_sets or [{}]
    # tsfresh tolerates some surplus parameters, and has defaults for some that are left out.
    required, allowed = _parameter_names(CALCULATORS[name])
    only_if(all(required <= parameters.keys() <= allowed for parameters in parameter_sets))
    results = np.empty((len(parameter_sets), block.count))
    with np.errstate(all="ignore"):  # an undefined feature is NaN
        for result, parameters in zip(results, parameter_sets, strict=True):
            result[:] = CALCULATORS[name](block, **parameters)
    return {_column(name, p): result for p, result in zip(parameter_sets, results, strict=True)}


@cache
def _parameter_names(function: Callable[..., Any]) -> tuple[set[str], set[str]]:
    """Those after the block that a batch calculator requires, and all that it takes."""
    _, *parameters = inspect.signature(function).parameters.values()
    return {p.name for p in parameters if p.default is p.empty}, {p.name for p in parameters}


def _column(name: str, parameters: Mapping[str, Any]) -> str:
    named = sorted({**NAMED_DEFAULTS.get(name, {}), **parameters}.items())
    parts = (f'{key}_"{v}"' if isinstance(v, str) else f"{key}_{v!s}" for key, v in named)
    return "__".join([name, *parts])


def by_tsfresh(
    values: np.ndarray, calculator: Calculator, parameter_sets: Parameters
) -> dict[str, np.ndarray]:
    """One calculator's features, computed by tsfresh one series at a time."""
    columns: dict[str, np.ndarray] = {}
    try:
        for row, series in enumerate(values):
            chunk = (row, "", pd.Series(series))
            settings = {calculator: parameter_sets}
            for _, name, value in _do_extraction_on_chunk(chunk, settings, None, False):
                if (column := name.removeprefix("__")) not in columns:
                    columns[column] = np.full(len(values), np.nan)
                columns[column][row] = value
    except Exception as error:
        name = getattr(calculator, "__name__", calculator)
        raise DredesError(
            f"the calculator {name!r} failed with the parameters {parameter_sets!r:.200}: "
            f"{type(error).__name__}: {error}"
        ) from error
    return columns

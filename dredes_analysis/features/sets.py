"""Feature sets: what the `features` and `series` arguments mean, and how each set is computed."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
lazy from tsfresh.feature_extraction import ComprehensiveFCParameters

from dredes_analysis.common.caching import cache_key
from dredes_analysis.common.errors import DredesError, did_you_mean
from dredes_analysis.features import tsfresh_settings
from dredes_analysis.features.black_box import reading
from dredes_analysis.features.series import Series
from dredes_analysis.features.tsfresh_settings import SERIES, Arrays, SeriesNames, SettingsBySeries
from dredes_analysis.store import Batch, BatchFeatures
lazy from dredes_analysis.features.calculators.paper32 import PAPER32
lazy from dredes_analysis.features.dynamics import OPTIONAL, dynamics
lazy from dredes_analysis.features.dynamics.strategy import with_strategy

Definition = str | Mapping[Any, Any]
Features = Definition | Sequence[Definition]


@dataclass(frozen=True)
class SeriesSet:
    """Describes the first generations of some columns of `iterations`."""

    name: str  # in the cache and in SQL
    definition: Definition  # gives this set again, when passed as `features`
    series: tuple[str, ...]
    # From each series as (runs, generations), and the dimension, to each feature as (runs,).
    compute: Callable[[Arrays, int], Arrays]
    stacked: int = 1  # how many of a run's series `compute` puts into one array
    cacheable: bool = True
    optional: tuple[str, ...] = ()  # further series, which are NaN where a run lacks them
    prepare: Callable[[Batch, Series], Series] | None = None  # adds columns that `compute` needs


@dataclass(frozen=True)
class EvaluationSet:
    """Describes the first evaluations of any optimiser."""

    name: str
    describe: Callable[[Batch, int], BatchFeatures]
    cacheable: bool = True

    @property
    def definition(self) -> str:
        return self.name


FeatureSet = SeriesSet | EvaluationSet

EVALUATION_SETS = {
    "values": reading.describe_values,
    "search": reading.describe_search,
    "landscape": reading.describe_landscape,
}
FIXED_SETS = ("dynamics", *EVALUATION_SETS)
NAMED_SETS = (*FIXED_SETS, "paper32", "tsfresh")


def feature_sets(features: Features, series: SeriesNames = None) -> list[FeatureSet]:
    """The sets that a user's arguments describe. Bad ones are refused before any work."""
    chosen = tsfresh_settings.series_names(series)
    listed: list[Any] = (
        [*features] if isinstance(features, list | tuple) and features else [features]
    )
    if chosen and all(isinstance(item, str) and item in FIXED_SETS for item in listed):
        raise DredesError(
            f"{listed[0]!r} reads fixed columns, so it takes no `series`; for those of your "
            "choice, use features='tsfresh' or tsfresh settings"
        )
    return [_feature_set(item, chosen) for item in listed]


def _feature_set(features: Definition, chosen: tuple[str, ...]) -> FeatureSet:
    if not isinstance(features, str):
        return _custom_set(tsfresh_settings.checked_by_series(features, chosen))
    if features in EVALUATION_SETS:
        return EvaluationSet(features, EVALUATION_SETS[features])
    if features == "dynamics":
        return SeriesSet(
            features, features, SERIES, dynamics, 4, optional=OPTIONAL, prepare=with_strategy
        )
    if features == "paper32":
        by_series = tsfresh_settings.only(PAPER32, chosen)
    elif features == "tsfresh":
        settings = dict(ComprehensiveFCParameters())
        del settings["linear_trend_timewise"]  # needs dates; tsfresh skips it too
        by_series = dict.fromkeys(chosen or SERIES, settings)
    else:
        raise DredesError(f"unknown feature set {features!r}{did_you_mean(features, NAMED_SETS)}")
    custom = _custom_set(by_series)
    return custom if chosen else replace(custom, name=features, definition=features)


def _custom_set(by_series: SettingsBySeries) -> SeriesSet:
    # What a user's function returns can change with anything that it calls or reads.
    cacheable = all(isinstance(key, str) for settings in by_series.values() for key in settings)
    name = "custom"
    if cacheable:
        # The repr tells a tuple from a list, as column names do, but it shortens long arrays.
        whole = json.dumps(by_series, default=lambda value: np.asarray(value).tolist())
        name += f"-{cache_key(repr(by_series), whole)[:12]}"
    compute = partial(tsfresh_settings.apply, by_series)
    stacked = max(map(len, tsfresh_settings.groups(by_series)))
    return SeriesSet(name, by_series, tuple(by_series), compute, stacked, cacheable)

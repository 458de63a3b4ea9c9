"""Each batch calculator against tsfresh's own."""

import re
import warnings
from functools import partial

import numpy as np
import pandas as pd
import pytest
import tsfresh
from statsmodels.tsa.stattools import adfuller
from tsfresh.feature_extraction import ComprehensiveFCParameters, feature_calculators

from dredes_analysis.common.errors import DredesError
from dredes_analysis.features import SERIES
from dredes_analysis.features.calculators.block import CALCULATORS
from dredes_analysis.features.calculators.evaluation import by_tsfresh, evaluate

DEFAULTS = dict(ComprehensiveFCParameters())
del DEFAULTS["linear_trend_timewise"]

RANDOM = np.random.default_rng(0)
KINDS = {
    "constant": np.repeat([[0.0], [1.0], [0.1], [-79.48]], 60, axis=1),
    "tied": RANDOM.integers(-1, 3, (2, 80)).astype(float),
    "decimal": RANDOM.integers(1, 11, (1, 80)) / 10,
    "huge": RANDOM.normal(size=(1, 80)) * 1e30,
    "tiny": RANDOM.normal(size=(1, 80)) * 1e-30,
    "long": RANDOM.normal(size=(1, 530)).cumsum(axis=1),
    **{f"{n} values": RANDOM.normal(size=(1, n)) for n in (2, 3, 4, 5, 7, 20, 21, 22, 31, 63)},
}


@pytest.fixture(autouse=True)
def stable_ranks(monkeypatch):
    """tsfresh leaves the order of equal values to NumPy, where it depends on the processor."""
    monkeypatch.setattr(np, "argsort", partial(np.argsort, kind="stable"))


def assert_as_tsfresh(values, settings):
    rows, length = values.shape
    table = pd.DataFrame({"id": np.arange(rows).repeat(length), "x": values.ravel()})
    expected = tsfresh.extract_features(
        table, settings, column_id="id", n_jobs=0, disable_progressbar=True
    )
    found = pd.DataFrame(evaluate(values, settings)).add_prefix("x__")
    assert set(found) == set(expected)
    found, expected = (
        t[found.columns].replace([np.inf, -np.inf], np.nan) for t in (found, expected)
    )
    # tsfresh gives a constant series 0 or NaN, as its variance happens to be rounded.
    shapes = expected.columns.intersection(["x__skewness", "x__kurtosis"])
    expected.loc[np.ptp(values, axis=1) == 0, shapes] = 0
    noise = 1e-11 * np.abs(values).max(axis=1, keepdims=True).clip(max=1)
    agrees = np.isclose(found, expected, rtol=1e-6, atol=noise, equal_nan=True)
    for column, name in enumerate(found):  # SciPy gives NaN for two points
        if trend := re.search(
            r'linear_trend__attr_"(?:stderr|pvalue)"(?:__chunk_len_(\d+))?', name
        ):
            two_points = -(-length // int(trend[1] or 1)) == 2
            agrees[:, column] |= two_points & expected[name].isna().to_numpy()
    assert agrees.all(), found.mask(agrees).compare(expected.mask(agrees)).T


def real_series(archive):
    rows = archive.select(algorithm="standard", run=1, function_id=[1, 21]).sql(
        "FROM iterations ORDER BY function_id, generation"
    )
    return np.concatenate([run[list(SERIES)].T for _, run in rows.groupby("function_id")])


def test_every_default_calculator_has_a_batch_version():
    assert set(CALCULATORS) == set(DEFAULTS)


def test_real_runs(quick_archive):
    assert_as_tsfresh(real_series(quick_archive), DEFAULTS)


@pytest.mark.parametrize("kind", KINDS)
def test_awkward_series(kind):
    differing = {"augmented_dickey_fuller"} if kind in ("huge", "tiny") else set()
    assert_as_tsfresh(KINDS[kind], {k: v for k, v in DEFAULTS.items() if k not in differing})


@pytest.mark.parametrize("scale", [1e-30, 1e30])
def test_dickey_fuller_ignores_the_unit(scale):
    series = np.random.default_rng(2).normal(size=120).cumsum()
    settings = {"augmented_dickey_fuller": DEFAULTS["augmented_dickey_fuller"]}
    with warnings.catch_warnings(action="ignore"):
        expected = adfuller(series)[:3]
    found = np.concatenate(list(evaluate(scale * series[None], settings).values()))
    np.testing.assert_allclose(found, expected, rtol=1e-9)


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_series_whose_squares_leave_the_floats_still_have_a_shape(scale):
    series = pd.Series(np.random.default_rng(3).lognormal(size=80))
    found = evaluate(scale * series.to_numpy()[None], DEFAULTS)
    assert found["skewness"] == pytest.approx(series.skew())
    assert found["kurtosis"] == pytest.approx(series.kurt())


@pytest.mark.parametrize("seed", range(6))
def test_other_parameters(seed):
    random = np.random.default_rng(seed)
    values = random.normal(size=(2, random.integers(40, 200))).cumsum(axis=1).round(seed + 1)

    def whole(low, high):
        return int(random.integers(low, high + 1))

    def one_of(*choices):
        return choices[random.integers(len(choices))]

    share = random.random
    summary = one_of("mean", "var", "std", "max")
    parameters = {
        "approximate_entropy": {"m": whole(1, 5), "r": share()},
        "permutation_entropy": {"tau": whole(1, 3), "dimension": whole(2, 11)},
        "lempel_ziv_complexity": {"bins": whole(1, 30)},
        "binned_entropy": {"max_bins": whole(1, 30)},
        "number_cwt_peaks": {"n": whole(2, 12)},
        "number_peaks": {"n": whole(1, 9)},
        "quantile": {"q": share()},
        "index_mass_quantile": {"q": share()},
        "change_quantiles": {"ql": share() / 2, "qh": share(), "isabs": True, "f_agg": summary},
        "agg_linear_trend": {"attr": "pvalue", "chunk_len": whole(2, 30), "f_agg": summary},
        "agg_autocorrelation": {"f_agg": summary, "maxlag": whole(1, 60)},
        "partial_autocorrelation": {"lag": whole(1, 25)},
        "ar_coefficient": {"coeff": whole(0, 3), "k": whole(1, 8)},
        "augmented_dickey_fuller": {"attr": "pvalue", "autolag": one_of("AIC", "BIC")},
        "cwt_coefficients": {"widths": (1.5, 3), "coeff": whole(0, 60), "w": one_of(1.5, 3)},
        "friedrich_coefficients": {"coeff": whole(0, 2), "m": whole(1, 4), "r": whole(6, 20)},
        "max_langevin_fixed_point": {"m": whole(1, 4), "r": whole(6, 20)},
        "energy_ratio_by_chunks": {"num_segments": whole(4, 9), "segment_focus": whole(0, 3)},
        "c3": {"lag": whole(0, 30)},
    }
    assert_as_tsfresh(values, {name: [given] for name, given in parameters.items()})


def test_a_series_has_the_same_bits_in_any_company(quick_archive):
    values = np.concatenate([real_series(quick_archive), np.ones((1, 100))])
    together = np.array(list(evaluate(values, DEFAULTS).values()))
    for part in (slice(0, 1), slice(1, 2), slice(3, 10), slice(15, 17)):
        apart = np.array(list(evaluate(values[part], DEFAULTS).values()))
        np.testing.assert_array_equal(apart, together[:, part])


def test_default_settings_never_reach_the_slow_calculators(monkeypatch):
    for name in DEFAULTS:
        monkeypatch.delattr(feature_calculators, name)
    assert len(evaluate(KINDS["long"], DEFAULTS)) == 785
    with pytest.raises(DredesError, match="median"):
        by_tsfresh(KINDS["long"], "median", None)


def test_quadratic_calculators_refuse_very_long_series():
    values = np.zeros((1, 100_001))
    assert evaluate(values, {"mean": None})["mean"] == 0
    with pytest.raises(DredesError, match="at most 100,000 generations"):
        evaluate(values, {"sample_entropy": None})

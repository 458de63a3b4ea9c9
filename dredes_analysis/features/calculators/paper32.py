"""The 32 features that de Nobel, Wang and Bäck (2021) selected, as tsfresh settings by series."""

from typing import Any


def _mean_change(ql: float, qh: float, isabs: bool = False) -> list[dict[str, Any]]:
    return [{"ql": ql, "qh": qh, "isabs": isabs, "f_agg": "mean"}]


_LOW_QUANTILE = [{"q": 0.1}]
_UNIT_RANGE = [{"min": -1, "max": 1}]
_AXIS_LENGTHS = {
    "energy_ratio_by_chunks": [{"num_segments": 10, "segment_focus": 0}],
    "index_mass_quantile": _LOW_QUANTILE,
    "median": None,
    "minimum": None,
    "quantile": _LOW_QUANTILE,
}

PAPER32: dict[str, dict[str, Any]] = {
    "sigma": {
        "change_quantiles": _mean_change(0.0, 0.6),
        "number_peaks": [{"n": 1}],
        "quantile": _LOW_QUANTILE,
    },
    "v_norm": _AXIS_LENGTHS,
    "ps_norm": {
        "approximate_entropy": [{"m": 2, "r": 0.1}],
        "autocorrelation": [{"lag": 1}],
        "change_quantiles": _mean_change(0.0, 0.6),
        "cid_ce": [{"normalize": False}],
        "median": None,
        "number_crossing_m": [{"m": 1}],
        "partial_autocorrelation": [{"lag": 1}],
        "quantile": _LOW_QUANTILE,
        "range_count": _UNIT_RANGE,
    },
    "pc_norm": {
        "absolute_sum_of_changes": None,
        "change_quantiles": _mean_change(0.2, 0.6),
        "fft_coefficient": [{"coeff": 0, "attr": "abs"}],
        "mean": None,
        "median": None,
        "quantile": _LOW_QUANTILE,
        "range_count": _UNIT_RANGE,
        "sum_values": None,
    },
    "v_mean": _AXIS_LENGTHS | {"fft_aggregated": [{"aggtype": "centroid"}]},
    "ps_mean": {"change_quantiles": _mean_change(0.0, 0.6, isabs=True)},
}

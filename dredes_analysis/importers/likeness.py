"""How alike two runs are, and how much that proves.

Equal values alone do not make two runs one: most short searches on a small problem are equal.
"""

import hashlib
from collections.abc import Iterable, Sequence
from enum import IntEnum

import numpy as np

from dredes_analysis.store import Columns, Run

ROWS_WEIGHED = 200
MANY_RUNS = 5  # two experiments do not repeat so many, however plain each is


class Detail(IntEnum):
    """How unlikely it is that another experiment has the same values."""

    NONE = 0  # only 0 and ±1, which say found or not
    SOME = 1
    TELLING = 2


def curve_of(run: Run) -> Columns:
    return run.tables.get("iterations") or run.tables["progress"]


def values_of(curve: Columns) -> np.ndarray:
    """The values as the source has them: each row's own, or else the best so far."""
    return curve["f_generation" if "f_generation" in curve else "f_best"]


def detail_of(runs: Sequence[Run], least: int = 3) -> Detail:
    """Telling values are at least `least` different ones, not all small whole numbers."""
    seen: set[float] = set()
    for run in runs[:ROWS_WEIGHED]:
        best = curve_of(run)["f_best"]
        seen.update(best[:: len(best) // ROWS_WEIGHED + 1].tolist())
        seen -= {np.inf, -np.inf}
        if len(seen) >= 8 or (len(seen) >= least and any(x % 1 or abs(x) >= 100 for x in seen)):
            return Detail.TELLING
    return Detail.NONE if seen <= {-1, 0, 1} else Detail.SOME


def content_of(run: Run) -> bytes:
    """A digest of a run's values, its seed and its length."""
    summary = [run.instance, run.summary.get("seed"), run.summary.get("evaluations")]
    digest = hashlib.sha256(repr(summary).encode())
    for name, column in sorted(curve_of(run).items()):
        if name != "precision":
            digest.update(name.encode())
            digest.update(np.ascontiguousarray(column).data)
    return digest.digest()


def rounding(values: np.ndarray) -> np.ndarray:
    """How far each value may be from the number that it was printed from.

    A column is written with a fixed number of either decimals or digits, so the most that any of
    its values has is the bound for all.
    """
    finite = values[np.isfinite(values) & (values != 0)]
    sample = finite[:: len(finite) // ROWS_WEIGHED + 1]
    digits, decimals = 2, 0
    for text in (np.format_float_scientific(value, trim="-") for value in np.abs(sample)):
        mantissa, _, exponent = text.partition("e")
        digits = max(digits, own := len(mantissa.replace(".", "")))
        decimals = max(decimals, own - 1 - int(exponent))
    with np.errstate(all="ignore"):
        digits = max(digits, 3) if decimals == 0 else min(digits, 15)
        by_digits = 10.0 ** (np.floor(np.log10(np.abs(values))) + 1 - digits)
        if decimals and (digits <= 9 or (sample.astype(np.float32) == sample).all()):
            by_digits = np.fmax(by_digits, np.abs(values) * 2**-21)  # it may have had 32 bits
    return 0.501 * np.fmax(np.nan_to_num(by_digits, posinf=0), 10.0 ** -min(decimals, 300))


def agree(first: np.ndarray, second: np.ndarray) -> bool:
    """Whether one column could be the other with fewer digits."""
    differs = (first != second) & ~(np.isnan(first) & np.isnan(second))
    if not differs.any():
        return True
    tolerance = np.maximum(rounding(first), rounding(second))[differs]
    return bool((np.abs(first[differs] - second[differs]) <= tolerance).all())


def shared_columns(first: Columns, second: Columns, rows: int) -> Iterable[str]:
    """What two copies of a run agree in: time, values, and settings. Timings, say, may differ."""
    for name in first.keys() & second.keys() - {"generation", "precision", "v_norm", "v_mean"}:
        is_setting = all((own[name][:rows] == own[name][0]).all() for own in (first, second))
        if is_setting or name in ("evaluations", "f_best", "f_generation"):
            yield name

"""From runs in memory to a batch's tables, with the columns that follow from others."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dredes_analysis.store.layout import Cell
from dredes_analysis.store.parquet import arrow_type
from dredes_analysis.store.run import Run, distance, length
from dredes_analysis.store.schema import COLUMNS, DETAIL_TABLES

# For each table, the types of the columns that it does not declare.
AddedColumns = dict[str, dict[str, str]]


def added_columns(runs: Iterable[Run]) -> AddedColumns:
    """The columns that runs bring beyond the declared ones: numbers, lists of numbers, or text."""
    added: AddedColumns = {}
    for run in runs:
        for table, columns in run.tables.items():
            for name in sorted(columns.keys() - COLUMNS[table] - added.get(table, {}).keys()):
                first = next((value for value in columns[name] if value is not None), None)
                if first is not None:
                    number = "DOUBLE[]" if np.ndim(first) else "DOUBLE"
                    kind = "VARCHAR" if isinstance(first, str) else number
                    added.setdefault(table, {})[name] = kind
    return added


def tabulate(cell: Cell, runs: Sequence[Run], added: AddedColumns) -> dict[str, pa.Table]:
    """The rows of numbered runs, in the order of instance and run."""
    runs = sorted(runs, key=lambda run: (run.instance, run.number))
    totals = [run.totals() for run in runs]
    given = {
        "run_id": [cell.run_id(run.instance, run.number or 0) for run in runs],
        "instance": [run.instance for run in runs],
        "run": [run.number for run in runs],
        "suite": [run.labels.suite for run in runs],
        "function_name": [run.labels.function_name for run in runs],
        "maximize": [run.labels.maximize for run in runs],
        "fingerprint": [run.fingerprint for run in runs],
    }
    summary = {
        name: _array(given.get(name) or [total.get(name) for total in totals], kind)
        for name, kind in COLUMNS["runs"].items()
    }
    f_opt, maximize = summary["f_opt"].to_numpy(zero_copy_only=False), runs[0].labels.maximize
    tables = {"runs": pa.table(_with_precision(summary, f_opt, maximize))}
    for table in DETAIL_TABLES:
        parts = [run.tables.get(table, {}) for run in runs]
        lengths = [length(part) for part in parts]
        if not any(lengths):
            continue
        position = np.repeat(np.arange(len(runs), dtype=np.int32), lengths)
        columns = {
            "run_id": pa.DictionaryArray.from_arrays(position, summary["run_id"]),
            "instance": summary["instance"].take(position),
            "run": summary["run"].take(position),
        }
        names = set().union(*parts)
        for name, kind in (COLUMNS[table] | added.get(table, {})).items():
            if name in names:
                columns[name] = _joined([part.get(name) for part in parts], lengths, kind)
        if "precision" in COLUMNS[table]:
            columns = _with_precision(columns, f_opt[position], maximize)
        tables[table] = pa.table(columns)
    return tables


def _with_precision(columns: dict[str, Any], f_opt: np.ndarray, maximize: bool) -> dict[str, Any]:
    """A given precision stays, since a source such as COCO has more digits of it than of f."""
    if "f_best" not in columns:
        return columns
    f_best = columns["f_best"].to_numpy(zero_copy_only=False)
    derived = _array(distance(f_best, f_opt, maximize), "DOUBLE")
    given = columns.get("precision")
    return columns | {"precision": derived if given is None else pc.coalesce(given, derived)}


def _joined(parts: list[Any], lengths: list[int], kind: str) -> pa.Array:
    """One column of several runs. What a run lacks is NULL."""
    filled = [(part, rows) for part, rows in zip(parts, lengths, strict=True) if rows]
    shapes = {part.shape[1:] if isinstance(part, np.ndarray) else None for part, _ in filled}
    if len(filled) > 1 and len(shapes) == 1 and None not in shapes:
        return _array(np.concatenate([part for part, _ in filled]), kind)
    if all(isinstance(part, list | None) for part, _ in filled):
        return _array([value for part, rows in filled for value in part or [None] * rows], kind)
    arrays = [
        pa.nulls(rows, arrow_type(kind)) if part is None else _array(part, kind)
        for part, rows in filled
    ]
    return arrays[0] if len(arrays) == 1 else pa.concat_arrays(arrays)  # one long run is not copied


def _array(values: Any, kind: str) -> pa.Array:
    if isinstance(values, np.ndarray) and values.ndim > 1:
        offsets = np.arange(len(values) + 1) * (values.size // len(values))
        return pa.ListArray.from_arrays(offsets, values.ravel()).cast(arrow_type(kind))
    is_plain_floats = isinstance(values, np.ndarray) and values.dtype == np.float64
    # Arrow's own search for NaN is slower than NumPy's, and mostly finds none.
    has_nan = not is_plain_floats or bool(np.isnan(values).any())
    array, wanted = pa.array(values, from_pandas=has_nan), arrow_type(kind)
    return array if array.type == wanted else array.cast(wanted)

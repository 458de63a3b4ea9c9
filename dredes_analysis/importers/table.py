"""A plain table with a row for each generation, of one run or of many."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dredes_analysis.importers.cells import Cells, csv_cells, parquet_cells
from dredes_analysis.importers.columns import CLOCKS, KEYS, NEEDS, VALUES
from dredes_analysis.importers.files import File
from dredes_analysis.importers.generations import NO_DIMENSION, generational_run
from dredes_analysis.importers.reading import Reading
from dredes_analysis.importers.runs import direction
from dredes_analysis.store import COLUMNS, RESERVED, UNKNOWN_DIMENSION, Columns, Labels, id_and_name

_COUNTS = (*CLOCKS, "sampled_dimension", "dimension", "instance")
_FLAGS = ("reset", "maximize")
_OF_THE_RUN = ("dimension", "instance", "f_opt", "maximize")


def read_csv(reading: Reading) -> None:
    _read_table(reading, csv_cells)


def read_parquet(reading: Reading) -> None:
    _read_table(reading, parquet_cells)


def _read_table(reading: Reading, load: Callable[[File], Cells | None]) -> None:
    cells = load(reading.file)
    if cells is None:
        return reading.skip(NEEDS)
    if not len(cells.lines):
        return reading.skip("it has no rows")
    # A column without a single value says nothing, as in an export of what a source lacked.
    cells.columns = {name: c for name, c in cells.columns.items() if c.null_count < len(c)}
    for needed in (CLOCKS, VALUES):
        if not any(name in cells.columns for name in needed):
            raise cells.fault(0, f"no row has a value for {' or '.join(needed)}")
    numbers = _numbers(reading, cells)
    keys = _keys(cells, numbers)
    runs = _rows_of_runs(cells, keys, numbers)
    if "dimension" not in numbers and not reading.assumed.dimension:
        reading.notes.append(NO_DIMENSION)
    if "f_best" not in numbers and "f_generation" not in numbers:  # then the optimum counts as 0
        numbers["f_best"] = numbers.pop("precision")
        numbers |= {name: np.zeros(len(cells.lines)) for name in ("f_opt", "maximize")}
    if "maximize" not in numbers:
        numbers["maximize"] = np.full(len(cells.lines), _maximizes(reading, numbers, runs))

    stated = [{name: column[rows[0]].as_py() for name, column in keys.items()} for rows in runs]
    # The archive numbers runs as they come, so the table's run 1 has to come first.
    for key, rows in sorted(zip(stated, runs, strict=True), key=lambda pair: _number(pair[0])):
        _add_run(reading, key, {name: column[rows] for name, column in numbers.items()})


def _number(key: dict[str, str]) -> int:
    return _whole(key.get("run", "")) or 0


def _whole(label: str) -> int | None:
    return int(label) if label.isdecimal() and int(label[:20]) < 2**63 else None


def _numbers(reading: Reading, cells: Cells) -> Columns:
    numbers = {}
    for name in cells.columns:
        if name in _FLAGS:
            numbers[name] = np.nan_to_num(cells.flags(name))
        elif name in _COUNTS:
            numbers[name] = cells.counts(name)
        elif name in KEYS:
            continue
        elif name in COLUMNS["iterations"] or name == "f_opt":
            numbers[name] = cells.numbers(name)
        elif cells.is_numeric(name):
            numbers[f"logged_{name}" if name in RESERVED else name] = cells.numbers(name)
        else:
            reading.skipped.append((f"{cells.file.name}, column {name}", "not numbers"))
    return numbers


def _keys(cells: Cells, numbers: Columns) -> dict[str, pa.Array]:
    """The columns that tell runs apart, as text."""
    keys = {}
    for name in KEYS:
        if name in numbers:
            keys[name] = pa.array(numbers[name]).cast(pa.string())
        elif name in cells.columns:
            column = cells.columns[name]
            if pa.types.is_nested(column.type):
                raise cells.fault(0, f"the column {name} holds {column.type}, not names")
            if column.null_count and name not in ("seed", "function_name"):
                raise cells.fault(pc.index(column.is_null(), True).as_py(), f"{name} is missing")
            keys[name] = _tidy(column.cast(pa.string()).fill_null(""), name)
    return keys


def _tidy(column: pa.Array, name: str) -> pa.Array:
    """Without the differences that nobody sees, which would split a run in two."""
    encoded = column.dictionary_encode()
    labels = pc.replace_substring_regex(encoded.dictionary, r"[\pZ\p{Cc}]+", " ")
    labels = pc.utf8_trim_whitespace(labels)
    if name not in ("algorithm", "suite", "study"):  # 3.0 is 3
        labels = pc.replace_substring_regex(labels, r"^(\d+)\.0+$", r"\1")
    return labels.take(encoded.indices)


def _rows_of_runs(cells: Cells, keys: dict[str, pa.Array], numbers: Columns) -> list[np.ndarray]:
    """The rows of each run in the order of time, with runs in the order of their first rows."""
    run = np.zeros(len(cells.lines), np.int64)
    for column in keys.values():
        combined = run * len(run) + np.asarray(column.dictionary_encode().indices)
        run = np.asarray(pa.array(combined).dictionary_encode().indices, np.int64)
    clock = next(name for name in CLOCKS if name in numbers)
    order = np.lexsort((numbers[clock], run))

    def first_step(is_faulty: Callable[[Any, Any], np.ndarray], name: str) -> int | None:
        values = numbers[name][order]
        steps = np.flatnonzero(is_faulty(values[:-1], values[1:]) & (np.diff(run[order]) == 0))
        return int(steps[0]) if steps.size else None

    if (step := first_step(np.equal, clock)) is not None:
        raise cells.fault(
            order[step + 1],
            f"{clock} {numbers[clock][order[step]]} of this run is also on line "
            f"{cells.lines[order[step]]}; a column called run, seed or algorithm tells runs apart",
        )
    if (
        "evaluations" in numbers
        and (step := first_step(np.greater_equal, "evaluations")) is not None
    ):
        problem = "evaluations must count from the start of the run, and rise with each row"
        raise cells.fault(order[step + 1], problem)
    for name in ("f_opt", "maximize"):
        if name in numbers and (step := first_step(_differ, name)) is not None:
            raise cells.fault(order[step + 1], f"{name} changes within a run")
    return np.split(order, np.flatnonzero(np.diff(run[order])) + 1)


def _differ(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return (first != second) & ~(np.isnan(first) & np.isnan(second))


def _maximizes(reading: Reading, numbers: Columns, runs: list[np.ndarray]) -> bool:
    """The user's word, or else the way in which the values move."""
    if reading.assumed.maximize is not None:
        return reading.assumed.maximize
    reading.guessed_direction = True
    name = "f_best" if "f_best" in numbers else "f_generation"
    logged = (numbers[name][rows] for rows in runs)
    curves = [curve[~np.isnan(curve)] for curve in logged if not np.isnan(curve).all()]
    if direction(curves):
        reading.notes.append(f"Runs whose {name} only rises count as maximising")
        return True
    higher = sum(curve[-1] > curve[0] for curve in curves)
    lower = sum(curve[-1] < curve[0] for curve in curves)
    # Random search ends higher in half of its runs, so chance must not explain the excess.
    is_rising = higher and (not lower or higher - lower > 2 * np.sqrt(higher + lower))
    is_mixed = higher and sum(direction([curve]) is not None for curve in curves) == higher + lower
    if is_rising or is_mixed:
        raise reading.file.fault(
            1,
            f"{name} ends higher than it starts in {higher} of {len(runs)} runs; "
            "state --maximize or --minimize, or add a column called maximize",
        )
    return False


def _count_from_one(reading: Reading, columns: Columns) -> None:
    if "generation" in columns and columns["generation"][0] == 0:
        columns["generation"] += 1
        reading.notes.append("Generations that counted from 0 now count from 1")
    # 0, 1, 2, … numbers the evaluations. In 0, 10, 20, … the first row comes before any.
    if (counts := columns.get("evaluations")) is not None and counts[-1] == len(counts) - 1:
        counts += 1
        reading.notes.append("Evaluations that were numbered from 0 now count from 1")


def _add_run(reading: Reading, key: dict[str, str], columns: Columns) -> None:
    assumed = reading.assumed
    facts = {name: columns.pop(name)[0] for name in _OF_THE_RUN if name in columns}
    function = key.get("function_id", key.get("function_name") or assumed.function)
    labels = Labels(
        key.get("algorithm", reading.file.path.stem),
        key.get("suite", ""),
        *id_and_name(function, key.get("function_name") or None),
        int(facts.get("dimension", assumed.dimension or UNKNOWN_DIMENSION)),
        bool(facts["maximize"]),
    )
    if "algorithm" not in key:
        reading.configurations.add((labels.algorithm, str(reading.file.path.parent)))
    if "study" in key:
        reading.studies.add((labels.algorithm, key["study"]))
    _count_from_one(reading, columns)
    columns = dict(sorted(columns.items()))
    contents = (column.tobytes() for column in columns.values())
    fingerprint = reading.fingerprints.of((key, list(columns)), *contents)
    columns.setdefault("generation", np.arange(len(next(iter(columns.values())))) + 1)
    f_opt = facts.get("f_opt", np.nan)
    summary = {"f_opt": f_opt if np.isfinite(f_opt) else assumed.f_opt}
    summary["seed"] = _whole(key.get("seed", ""))
    instance = int(facts.get("instance", 1))
    reading.runs.append(generational_run(reading, labels, instance, fingerprint, summary, columns))

"""The tables in a file of each format, or in an object that is already in memory."""

import csv
import io
import itertools
import json
import warnings
import zipfile
from collections.abc import Callable
from functools import partial
from typing import Any
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
lazy import openpyxl
lazy import pandas as pd

from dredes_analysis.common.errors import DredesError
from dredes_analysis.importers.files import File, check_size
from dredes_analysis.importers.tabular.delimited import read_delimited
from dredes_analysis.importers.tabular.headings import is_label
from dredes_analysis.importers.tabular.table import Pieces, Table, by_heading, check_cell_count

LINES_PER_PIECE = 50_000

# Given a file and the headings that the user names.
Loader = Callable[[File, set[str]], list[Table]]


def text_tables(file: File, mapped: set[str]) -> list[Table]:
    if file.start().startswith(b'{"'):  # nevergrad's logger writes JSON lines under any name
        return json_tables(file, mapped)
    table = read_delimited(file.name, file.open, mapped)
    return [] if table is None else [table]


def json_lines_tables(file: File, mapped: set[str]) -> list[Table]:
    """Python's own parser, since Arrow's takes neither NaN nor a key with values of two types."""
    columns: dict[str, Pieces] = {}
    lines: list[np.ndarray] = []
    with file.open() as source:
        numbered = ((number, line) for number, line in enumerate(source, 1) if line.strip())
        while block := list(itertools.islice(numbered, LINES_PER_PIECE)):
            own = table_in_memory([_json_row(file, *line) for line in block], file.name).columns
            for heading in dict.fromkeys([*columns, *own]):
                earlier = columns.setdefault(heading, [pa.nulls(len(part)) for part in lines])
                earlier += own.get(heading, [pa.nulls(len(block))])
            lines.append(np.array([number for number, _ in block], np.int32))
            check_cell_count(file.name, sum(map(len, lines)) * len(columns))
    return [Table(file.name, columns, np.concatenate(lines))] if lines else []


def _json_row(file: File, number: int, line: bytes) -> dict[str, Any]:
    try:
        if isinstance(row := json.loads(line), dict):
            return row
    except ValueError, RecursionError:
        pass
    raise file.fault(number, "each line must be one whole JSON object")


def json_tables(file: File, mapped: set[str]) -> list[Table]:
    """A list of rows, or a row on each line. Any other JSON is not a table."""
    start = file.start()
    try:
        if start.startswith(b"["):
            rows = json.loads(file.text())
            is_rows = rows and all(isinstance(row, dict) for row in rows)
            return [table_in_memory(rows, file.name)] if is_rows else []
        first, _, rest = start.partition(b"\n")
        is_lines = rest.strip().startswith(b"{") and isinstance(json.loads(first), dict)
    except ValueError, RecursionError:
        return []
    return json_lines_tables(file, mapped) if is_lines else []


def parquet_tables(file: File, mapped: set[str]) -> list[Table]:
    try:
        with file.open() as source:
            parquet = pq.ParquetFile(source, page_checksum_verification=True)
            check_cell_count(file.name, parquet.metadata.num_rows * parquet.metadata.num_columns)
            batches = parquet.iter_batches(use_threads=False)
            rows = pa.Table.from_batches(batches, parquet.schema_arrow)
    except (pa.ArrowException, OSError) as error:
        raise DredesError(f"{file.name} is damaged, cut short or not Parquet: {error}") from None
    table = _from_arrow(file.name, rows)
    # A partitioned data set keeps labels in the names of its folders, as in run=3.
    for heading, _, value in (part.partition("=") for part in file.path.resolve().parts[:-1]):
        if value and (is_label(heading) or heading in mapped):
            table.columns.setdefault(heading, [pa.repeat(unquote(value), len(table))])
    return [table]


def workbook_tables(file: File, mapped: set[str]) -> list[Table]:
    """Each sheet is read as the text that it would be saved as, so titles and gaps read alike."""
    texts = {}
    try:
        with zipfile.ZipFile(file.path) as packed:
            check_size(file.name, sum(member.file_size for member in packed.infolist()))
        with file.open() as source, warnings.catch_warnings(action="ignore"):
            for sheet in openpyxl.load_workbook(source, read_only=True, data_only=True):
                sheet.reset_dimensions()  # some writers state a wrong size
                texts[sheet.title] = _as_text(list(sheet.iter_rows(values_only=True)))
    except (zipfile.BadZipFile, KeyError, OSError, SyntaxError) as error:
        raise DredesError(f"{file.name} is damaged, cut short or not a workbook: {error}") from None
    tables = []
    for title, text in texts.items():
        name = f"{file.name}, sheet {title!r}"
        if table := read_delimited(name, partial(io.BytesIO, text), mapped):
            table.sheet = title
            tables.append(table)
    return tables


LOADERS: dict[str, Loader] = {
    **dict.fromkeys((".csv", ".tsv", ".txt"), text_tables),
    **dict.fromkeys((".jsonl", ".ndjson"), json_lines_tables),
    ".json": json_tables,
    ".parquet": parquet_tables,
    ".xlsx": workbook_tables,
}


def table_in_memory(source: Any, name: str) -> Table:
    """From a DataFrame, a list of rows such as DEAP's logbook, or pymoo's result or history."""
    history = getattr(source, "history", source)
    if isinstance(history, list) and history and hasattr(history[0], "evaluator"):
        source = [_pymoo_row(state) for state in history]
    try:
        frame = source.to_pandas() if hasattr(source, "to_pandas") else pd.DataFrame(source)
    except ValueError, TypeError:
        raise DredesError(
            f"cannot import a {type(source).__name__}; give a path, a DataFrame, a list of rows, "
            "or a result of pymoo's with save_history=True"
        ) from None
    if any(level is not None and level not in frame for level in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    headings = [
        "_".join(filter(None, map(str, key if isinstance(key, tuple) else [key])))
        for key in frame.columns
    ]
    columns = [_arrow_column(frame.iloc[:, position]) for position in range(len(headings))]
    return _from_arrow(name, pa.Table.from_arrays(columns, headings).flatten())


def _pymoo_row(state: Any) -> dict[str, Any]:
    best = state.opt[0]
    value = best.F if best.feas else np.full_like(best.F, np.nan)
    row = {"n_gen": state.n_gen, "n_eval": state.evaluator.n_eval, "f_min": value}
    return row | {"best_x": best.X}


def _arrow_column(series: Any) -> pa.Array:
    try:
        return pa.array(series, from_pandas=True)
    except pa.ArrowException, OverflowError:
        return pa.array(series.map(str).where(series.notna()), pa.string(), from_pandas=True)


def _from_arrow(name: str, rows: pa.Table) -> Table:
    columns = [[_plain(piece) for piece in column.chunks] for column in rows.columns]
    lines = np.arange(1, len(rows) + 1, dtype=np.int32)
    return Table(name, by_heading(rows.column_names, columns), lines)


def _plain(piece: pa.Array) -> pa.Array:
    if pa.types.is_dictionary(piece.type) and not pa.types.is_string(piece.type.value_type):
        piece = piece.dictionary_decode()
    as_text = (pa.types.is_large_string, pa.types.is_string_view, pa.types.is_decimal)
    return piece.cast(pa.string()) if any(test(piece.type) for test in as_text) else piece


def _as_text(rows: list[tuple[Any, ...]]) -> bytes:
    width, text = max(map(len, rows), default=0), io.StringIO()
    csv.writer(text).writerows((*row, *[None] * (width - len(row))) for row in rows)
    return text.getvalue().encode()

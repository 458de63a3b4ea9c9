"""The cells of a CSV or Parquet file, as people and spreadsheets save them."""

import csv
import io
import itertools
import re
from dataclasses import dataclass
from functools import cached_property
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq

from dredes_analysis.common.errors import DredesError
from dredes_analysis.importers.casting import to_counts, to_floats
from dredes_analysis.importers.columns import KEYS, column_names, holds_runs
from dredes_analysis.importers.files import File

DELIMITERS = ",;\t| "
LINES_BEFORE_HEADER = 100
MOST_PARQUET_CELLS = 200_000_000

_MISSING = pa.array(["", "na", "n/a", "#n/a", "null", "none", "-"])
_SUMMARY = r"(?i)^((grand |sub)?totals?|sum|mean|average|avg|median):?$"
_NUMBER = r"(?i)^[-+]?([\d.,]*\d[.,]?(e[-+]?\d+)?|inf|infinity|nan)$"
_THOUSANDS = r"^[-+]?[1-9]\d{0,2},\d{3}$"
_DOTTED_THOUSANDS = r"^[-+]?[1-9]\d{0,2}\.\d{3}$"
_POINT_DECIMAL = r"(?i)^[-+−]?\d*\.\d+(e[-+]?\d+)?$"
_COMMA_DECIMAL = r"(?i)^[-+−]?\d*,\d+(e[-+]?\d+)?$"


@dataclass
class Cells:
    """Named columns. A CSV file's are text, with NULL for a blank cell."""

    file: File
    columns: dict[str, pa.Array]
    lines: np.ndarray  # where each row is in the file
    delimiter: str = ""

    def fault(self, row: int, problem: str) -> DredesError:
        return self.file.fault(int(self.lines[row]), problem)

    def is_numeric(self, name: str) -> bool:
        """Whether most cells are numbers, so that a stray word among them is a fault."""
        column = self.columns[name]
        if not pa.types.is_string(column.type):
            return pa.types.is_primitive(column.type) and not pa.types.is_temporal(column.type)
        share = pc.mean(pc.match_substring_regex(_number_text(column), _NUMBER)).as_py()
        return share is not None and share >= 0.5

    def numbers(self, name: str) -> np.ndarray:
        """A column as floats, with NaN for a missing value."""

        def fault(row: int, problem: str) -> DredesError:
            hint = "write numbers without thousands separators or units"
            return self.fault(row, f"in the column {name}, {problem}; {hint}")

        column = self.columns[name]
        if not pa.types.is_string(column.type):
            if not self.is_numeric(name):
                raise self.fault(0, f"the column {name} holds {column.type}, not numbers")
            return column.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
        column = _number_text(column)
        if self._has_decimal_commas:
            if (row := pc.index(pc.match_substring(column, "."), True).as_py()) >= 0:
                raise fault(row, f"{column[row].as_py()!r} stands among decimal commas")
            column = pc.replace_substring(column, ",", ".")
        return to_floats(column, fault)

    def counts(self, name: str) -> np.ndarray:
        """A column of whole numbers. 1.000 may be a thousand, unless the file shows otherwise."""
        values, column = self.numbers(name), self.columns[name]
        if pa.types.is_string(column.type):
            row = pc.index(pc.match_substring_regex(column, _DOTTED_THOUSANDS), True).as_py()
            if row >= 0 and not self._has_decimal_points:
                problem = f"{column[row].as_py()!r} may mean thousands or have three decimals"
                raise self.fault(row, f"in the column {name}, {problem}; write plain digits")
        return to_counts(values, name, self.fault)

    def flags(self, name: str) -> np.ndarray:
        """A column of true and false, as ones and zeros."""
        texts = pc.utf8_lower(self.columns[name].cast(pa.string()))
        for number, words in (("1", "true|yes|t"), ("0", "false|no|f")):
            texts = pc.replace_substring_regex(texts, f"^({words})$", number)
        return to_floats(texts, lambda row, _: self.fault(row, f"{name} must be true or false"))

    @cached_property
    def _has_decimal_points(self) -> bool:
        texts = [column for column in self.columns.values() if pa.types.is_string(column.type)]
        dotted = (text.filter(pc.match_substring_regex(text, _POINT_DECIMAL)) for text in texts)
        clear = (pc.invert(pc.match_substring_regex(text, _DOTTED_THOUSANDS)) for text in dotted)
        return any(pc.any(found).as_py() for found in clear)

    @cached_property
    def _has_decimal_commas(self) -> bool:
        """A number such as 0,5 shows it. 1,234 may be a thousand, except between semicolons."""
        for name, column in self.columns.items():
            if name not in KEYS and pa.types.is_string(column.type):
                found = column.filter(pc.match_substring_regex(column, _COMMA_DECIMAL))
                is_unclear = pc.all(pc.match_substring_regex(found, _THOUSANDS)).as_py()
                if len(found) and (self.delimiter == ";" or not is_unclear):
                    return True
        return False


def csv_cells(file: File) -> Cells | None:
    """None if no line near the top is the header of a table of runs."""
    data = file.read()
    try:
        data.decode()
    except UnicodeDecodeError as error:
        number = data.count(b"\n", 0, error.start) + 1
        raise file.fault(number, 'the text is not UTF-8; save the file as "CSV UTF-8"') from None
    lines = io.TextIOWrapper(io.BytesIO(data), "utf-8-sig")
    for number, line in enumerate(itertools.islice(lines, LINES_BEFORE_HEADER), 1):
        for delimiter in DELIMITERS:
            if holds_runs(names := column_names(_headings(line, delimiter))):
                return _cells_below(file, data, number, names, delimiter)
    return None


def parquet_cells(file: File) -> Cells | None:
    """None if the file lacks the columns of a table of runs."""
    try:
        parquet = pq.ParquetFile(pa.BufferReader(file.read()), page_checksum_verification=True)
        names = column_names(parquet.schema_arrow.names)
        if not holds_runs(names):
            return None
        if parquet.metadata.num_rows * len(names) > MOST_PARQUET_CELLS:
            raise DredesError(
                f"{file.name} has more than {MOST_PARQUET_CELLS:,} cells, the limit for one "
                "file; split it between runs"
            )
        table = parquet.read()
    except (pa.ArrowException, OSError) as error:
        raise DredesError(f"{file.name} is damaged, cut short or not Parquet: {error}") from None
    columns = [_plain(column.combine_chunks()) for column in table.columns]
    labels = {name: pa.repeat(value, len(table)) for name, value in _partitions(file).items()}
    return Cells(file, labels | _by_name(file, 1, names, columns), np.arange(len(table)) + 1)


def _partitions(file: File) -> dict[str, str]:
    """The labels that a partitioned data set keeps in the names of its folders, as `run=3`."""
    stated = dict(
        part.split("=") for part in file.path.resolve().parts[:-1] if part.count("=") == 1
    )
    pairs = zip(column_names(list(stated)), stated.values(), strict=True)
    return {name: unquote(value) for name, value in pairs if name in KEYS}


def _headings(line: str, delimiter: str) -> list[str]:
    try:
        headings = next(csv.reader([line.strip("\n")], delimiter=delimiter), [])
    except csv.Error:
        return []
    # A title is a row of words too, so spaces only separate plain or quoted names.
    return headings if delimiter != " " or re.fullmatch(r'([#\w ]|"[^"]*")+\n', line) else []


def _cells_below(file: File, data: bytes, line: int, names: list[str], delimiter: str) -> Cells:
    """The rows under the header on `line`, without blank ones and repeats of the header."""
    columns, lines = _parse(file, data, line, len(names), delimiter)
    is_blank = np.all([pc.equal(column, "") for column in columns], axis=0)
    is_header = np.all([pc.equal(column, column[0]) for column in columns], axis=0)
    rows = np.flatnonzero(~is_blank & ~is_header)
    for position, column in enumerate(columns):
        columns[position] = pc.if_else(pc.equal(column, ""), None, column).take(rows)
    cells = Cells(file, _by_name(file, line, names, columns), lines[rows], delimiter)
    _refuse_summary(cells)
    return cells


def _refuse_summary(cells: Cells) -> None:
    """A spreadsheet's closing "Total" or "Mean" would pass for a run with one generation."""
    for name in [name for name in KEYS if name in cells.columns and len(cells.lines) > 1]:
        previous, last = cells.columns[name][-2:].to_pylist()
        if last and last != previous and re.match(_SUMMARY, last):
            problem = f"{last!r} looks like a summary of the rows above"
            raise cells.fault(-1, f"{problem}; delete the row, or move it up if it is a run")


def _parse(
    file: File, data: bytes, first_line: int, width: int, delimiter: str
) -> tuple[list[pa.Array], np.ndarray]:
    """The text of each column from `first_line` on, and the line that each row is on."""
    remarks: list[pa.csv.InvalidRow] = []
    ragged: list[pa.csv.InvalidRow] = []

    def on_other_width(row: pa.csv.InvalidRow) -> str:
        is_remark = re.match(r"\s*(#|```|$)", row.text)
        (remarks if is_remark else ragged).append(row)
        return "skip" if is_remark else "error"

    positions = [str(position) for position in range(width)]
    try:
        table = pa.csv.read_csv(
            pa.BufferReader(data),
            pa.csv.ReadOptions(column_names=positions, skip_rows=first_line - 1, use_threads=False),
            pa.csv.ParseOptions(
                delimiter=delimiter,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=on_other_width,
            ),
            pa.csv.ConvertOptions(column_types=dict.fromkeys(positions, pa.string())),
        )
    except pa.ArrowInvalid as error:
        if not ragged:
            raise file.fault(first_line, f"the rows below cannot be read ({error})") from None
        problem = f"the header has {width} columns, this row {ragged[0].actual_columns}"
        raise file.fault(ragged[0].number, problem) from None
    lines = np.arange(len(table) + len(remarks)) + first_line
    columns = [pc.utf8_trim_whitespace(column).combine_chunks() for column in table.columns]
    return columns, np.delete(lines, [row.number - first_line for row in remarks])


def _by_name(
    file: File, line: int, names: list[str], columns: list[pa.Array]
) -> dict[str, pa.Array]:
    """Without the columns that have no heading, such as the index that pandas saves."""
    by_name = {}
    for name, column in zip(names, columns, strict=True):
        if name in by_name:
            raise file.fault(line, f"two columns are called {name}")
        if name and not re.fullmatch(r"(unnamed|index_level)_\d+", name):
            by_name[name] = column
    return by_name


def _plain(column: pa.Array) -> pa.Array:
    if pa.types.is_dictionary(column.type):
        column = column.dictionary_decode()
    as_text = (pa.types.is_large_string, pa.types.is_string_view, pa.types.is_decimal)
    return column.cast(pa.string()) if any(test(column.type) for test in as_text) else column


def _number_text(column: pa.Array) -> pa.Array:
    column = pc.if_else(pc.is_in(pc.ascii_lower(column), _MISSING), None, column)
    return pc.replace_substring(column, "−", "-")

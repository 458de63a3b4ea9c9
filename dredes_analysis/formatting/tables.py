"""A DataFrame as text: for a terminal, a spreadsheet, a program or a paper.

Each column becomes an Arrow array of cell texts, and Arrow joins those into lines, which is 4 to 18
times as fast as pandas's writers. CSV and JSON keep every digit; the formats for reading round.
"""

import itertools
import json
import math
import re
from collections.abc import Callable, Sequence
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from dredes_analysis.common.errors import DredesError, did_you_mean
from dredes_analysis.formatting import latex

TERMINAL_DIGITS = 6
PAPER_DIGITS = 4
TEXT = pa.large_string()


def format_table(frame: pd.DataFrame, format: str = "table") -> str:
    """The frame as `table`, `csv`, `json`, `markdown` or `latex` text, ending in a newline.

    A named index becomes columns. Two levels of column names become a spanning header in LaTeX,
    and are joined by a space elsewhere.

    >>> print(da.format_table(pd.DataFrame({"algorithm": ["=1+1"], "ert": [0.1]}), "csv"), end="")
    algorithm,ert
    '=1+1,0.1
    """
    if format not in FORMATS:
        raise DredesError(f"unknown format {format!r}{did_you_mean(format, FORMATS)}")
    if any(name is not None for name in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    return FORMATS[format](frame) if len(frame.columns) else ""


def column_names(frame: pd.DataFrame) -> list[str]:
    """One text for each column, also where the names have two levels.

    >>> column_names(pd.DataFrame(columns=pd.MultiIndex.from_tuples([("pca", "before")])))
    ['pca before']
    """
    return [
        " ".join(str(part) for part in name if part != "") if isinstance(name, tuple) else str(name)
        for name in frame.columns
    ]


def _as_table(frame: pd.DataFrame) -> str:
    names, columns = _aligned(frame, _printable, TERMINAL_DIGITS)
    header = ["  ".join(names).rstrip(), "  ".join("-" * len(name) for name in names)]
    return _lines(header, pc.utf8_rtrim(_join(columns, "  "), " "))


def _as_markdown(frame: pd.DataFrame) -> str:
    names, columns = _aligned(frame, _markdown_text, PAPER_DIGITS)
    rules = [
        "-" * (len(name) + 1) + (":" if _is_numeric(column) else "-")
        for name, (_, column) in zip(names, frame.items(), strict=True)
    ]
    header = [f"| {' | '.join(names)} |", f"|{'|'.join(rules)}|"]
    return _lines(header, _join(["| ", _join(columns, " | "), " |"]))


def _as_csv(frame: pd.DataFrame) -> str:
    # Readers skip a blank line, so a lone missing cell is written as an empty quotation.
    missing = '""' if len(frame.columns) == 1 else ""
    columns = [
        (_exact(column) if _is_numeric(column) else _texts(column, _csv_text)).fill_null(missing)
        for _, column in frame.items()
    ]
    return _lines([",".join(map(_csv_text, column_names(frame)))], _join(columns, ","))


def _as_json(frame: pd.DataFrame) -> str:
    parts: list[Any] = []
    for name, (_, column) in zip(column_names(frame), frame.items(), strict=True):
        parts += [f"{', ' if parts else '{'}{_json_value(name)}: ", _json_cells(column)]
    records = ",\n".join(_join([*parts, "}"]).to_pylist())
    return f"[\n{records}\n]\n" if records else "[]\n"


def _as_latex(frame: pd.DataFrame) -> str:
    def number(value: float) -> str:
        return latex.number(_rounded(value, PAPER_DIGITS))

    columns = [_readable(column, latex.escape, number) for _, column in frame.items()]
    alignment = "".join("r" if _is_numeric(column) else "l" for _, column in frame.items())
    header = [rf"\begin{{tabular}}{{{alignment}}}", r"\toprule", *_latex_header(frame), r"\midrule"]
    rows = _join([_join(columns, " & "), r" \\"])
    return _lines(header, rows) + "\\bottomrule\n\\end{tabular}\n"


FORMATS: dict[str, Callable[[pd.DataFrame], str]] = {
    "table": _as_table,
    "csv": _as_csv,
    "json": _as_json,
    "markdown": _as_markdown,
    "latex": _as_latex,
}


def _latex_header(frame: pd.DataFrame) -> list[str]:
    def row(cells: Sequence[str]) -> str:
        return " & ".join(cells) + r" \\"

    if frame.columns.nlevels != 2:
        return [row([latex.escape(name) for name in column_names(frame)])]
    spans, rules, first = [], [], 1
    for name, members in itertools.groupby(frame.columns.get_level_values(0)):
        width = len(list(members))
        spans.append(rf"\multicolumn{{{width}}}{{c}}{{{latex.escape(str(name))}}}")
        if name != "":
            rules.append(rf"\cmidrule(lr){{{first}-{first + width - 1}}}")
        first += width
    return [row(spans), "".join(rules), row([latex.escape(str(name)) for _, name in frame.columns])]


def _aligned(
    frame: pd.DataFrame, escape: Callable[[str], str], digits: int
) -> tuple[list[str], list[pa.Array]]:
    """Names and cells padded to their column's width, with numbers flush right."""
    names, columns = [], []
    for name, (_, column) in zip(map(escape, column_names(frame)), frame.items(), strict=True):
        cells = _readable(column, escape, lambda value: _rounded(value, digits))
        width = max(len(name), pc.max(pc.utf8_length(cells)).as_py() or 1)
        numeric = _is_numeric(column)
        names.append(name.rjust(width) if numeric else name.ljust(width))
        columns.append((pc.utf8_lpad if numeric else pc.utf8_rpad)(cells, width))
    return names, columns


def _is_numeric(column: pd.Series) -> bool:
    return column.dtype.kind in "iuf"


def _exact(column: pd.Series) -> pa.Array:
    """The shortest digits that read back as the same numbers; null where one is missing."""
    return pa.array(column, from_pandas=True).cast(TEXT)


def _readable(
    column: pd.Series, escape: Callable[[str], str], number: Callable[[float], str]
) -> pa.Array:
    if column.dtype.kind == "f":
        return _cells(column, number).fill_null("")
    return (_exact(column) if _is_numeric(column) else _texts(column, escape)).fill_null("")


def _texts(column: pd.Series, escape: Callable[[str], str]) -> pa.Array:
    def cell(value: Any) -> str:
        if isinstance(value, float | int | Decimal):
            return str(value)
        nested = isinstance(value, np.ndarray | list | tuple | dict)
        return escape(_json_value(value) if nested else str(value))

    return _cells(column, cell)


def _cells(column: pd.Series, write: Callable[[Any], str]) -> pa.Array:
    """`write` of each value, called once for each distinct one; null where one is missing."""
    if column.dtype == object:  # May hold lists, which cannot be hashed.
        pairs = zip(column, column.isna(), strict=True)
        return pa.array([None if missing else write(value) for value, missing in pairs], TEXT)
    codes, values = pd.factorize(column)
    return pa.array(map(write, values.tolist()), TEXT).take(pa.array(codes, mask=codes < 0))


def _rounded(value: float, digits: int) -> str:
    # A count of evaluations reads better whole than with an exponent.
    whole = 10 ** (digits - 1) <= abs(value) < 1e9
    return f"{value:.0f}" if whole else f"{value:.{digits}g}"


def _printable(text: str) -> str:
    """Line breaks and terminal control codes, spelled out."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", lambda match: repr(match[0])[1:-1], text)


def _markdown_text(text: str) -> str:
    # An underscore inside a word starts no emphasis, so column names stay as they are typed.
    markup = r"[\\`*\[\]<>|$~&]|(?<![^\W_])_|_(?![^\W_])"
    return re.sub(markup, r"\\\g<0>", _printable(text))


def _csv_text(text: str) -> str:
    if text.lstrip().startswith(("=", "+", "-", "@")):  # A spreadsheet would run it as a formula.
        text = "'" + text
    return '"' + text.replace('"', '""') + '"' if re.search(r'[",;\t\r\n]', text) else text


def _json_cells(column: pd.Series) -> pa.Array:
    if not _is_numeric(column):
        return _cells(column, _json_value).fill_null("null")
    cells = _exact(column).fill_null("null")
    for infinity in (math.inf, -math.inf):
        spelled = pa.scalar(_json_value(infinity), TEXT)
        cells = pc.if_else(pc.equal(cells, str(infinity)), spelled, cells)
    return cells


def _json_value(value: Any) -> str:
    return json.dumps(_plain(value), ensure_ascii=False, default=str)


def _plain(value: Any) -> Any:
    """The value in JSON's terms, which have neither NaN nor a number for infinity."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, float | Decimal):
        if math.isinf(value):
            return "Infinity" if value > 0 else "-Infinity"
        return None if math.isnan(value) else float(value)
    return None if value is pd.NA else value


def _join(parts: Sequence[pa.Array | str], separator: str = "") -> pa.Array:
    """Row by row; a plain text stands in every row."""
    return pc.binary_join_element_wise(
        *(pa.scalar(part, TEXT) if isinstance(part, str) else part for part in [*parts, separator])
    )


def _lines(header: list[str], rows: pa.Array) -> str:
    return "\n".join([*header, *rows.to_pylist(), ""])

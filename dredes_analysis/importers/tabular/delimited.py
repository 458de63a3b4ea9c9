"""A table in a text file, as people, programs and spreadsheets save it."""

import csv
import io
import itertools
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import IO, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from dredes_analysis.common.errors import DredesError
from dredes_analysis.importers.tabular.headings import is_label, role_of
from dredes_analysis.importers.tabular.table import Pieces, Table, by_heading, check_cell_count

DELIMITERS = "\t;,| "
LINES_BEFORE_HEADER = 100
LONGEST_LINE = 1 << 20
BLOCK_BYTES = 4 << 20

# A comment, a rule such as pymoo's or Markdown's, or a code fence.
_REMARK = re.compile(r"\s*(#|```|$)|[-=+|:\s]+$")
_NUMBER = re.compile(r"(?i)[-+−\[]?([\d.,]*\d[.,]?(e[-+]?\d+)?|inf|nan)\]?")


class NotATable(DredesError):
    """A file that cannot be read, and shows no sign of holding runs, does not stop an import."""


class Layout(NamedTuple):
    delimiter: str
    headings: list[str]
    first_line: int  # of the rows
    has_header: bool = True
    is_padded: bool = False  # several spaces stand between two cells


def read_delimited(name: str, open_file: Callable[[], IO[bytes]], mapped: set[str]) -> Table | None:
    """None if the text is not a table. `mapped` are the headings that the user names."""
    with io.TextIOWrapper(open_file(), "utf-8-sig", "replace") as text:
        lines = iter(lambda: text.readline(LONGEST_LINE), "")
        head = [line.rstrip("\n") for line in itertools.islice(lines, 2 * LINES_BEFORE_HEADER)]
    if head and head[0].startswith("\ufffd\ufffd") and "\0" in head[0]:
        raise (NotATable if name.lower().endswith(".txt") else DredesError)(
            *_not_utf8(name, 1).args
        )
    layout = _with_header(head, mapped) or _without_header(head)
    if layout is None:
        return None
    try:
        with open_file() as source:
            if layout.is_padded:
                single = (b" ".join(line.split()) + b"\n" for line in source)
                return _read_rows(name, io.BytesIO(b"".join(single)), layout, mapped)
            return _read_rows(name, source, layout, mapped)
    except DredesError as error:
        if _known(layout.headings, mapped) > 1:
            raise
        raise NotATable(str(error)) from None


def _known(headings: list[str], mapped: set[str]) -> int:
    return sum(role_of(heading) is not None or heading in mapped for heading in headings)


def _with_header(head: list[str], mapped: set[str]) -> Layout | None:
    """The line that names most known columns, or else the widest row of words above numbers."""
    best, highest = None, (0, 0)
    for number, line in enumerate(head[:LINES_BEFORE_HEADER]):
        below = next((row for row in head[number + 1 :] if not _REMARK.match(row)), "")
        for delimiter in DELIMITERS[: -1 if re.search("[,;|]", line) else None]:
            headings = _cells(re.sub(r"^\s*# ", "", line), delimiter)
            known = _known(headings, mapped)
            cells = _cells(below, delimiter)
            fits = len(cells) == len(headings) and any(map(_NUMBER.fullmatch, cells))
            fits &= delimiter != " " or not {*filter(str.isalpha, headings)} & {*cells}  # or prose
            is_words = not any(map(_NUMBER.fullmatch, headings))
            # A sentence is a row of words too, and may stand above rows that are cut short.
            is_sure = known > 1 and delimiter != " "
            if is_sure or (fits and (known or (is_words and not _REMARK.match(line)))):
                score = known + is_words, len(headings)
                if score > highest:
                    best, highest = _layout(delimiter, headings, number + 2, head), score
    return best


def _without_header(head: list[str]) -> Layout | None:
    for number, line in enumerate(head[:LINES_BEFORE_HEADER], 1):
        for delimiter in DELIMITERS:
            cells = _cells(line, delimiter)
            is_whole = len(filled := list(filter(None, cells))) > 1 or delimiter == " "
            if filled and is_whole and all(map(_NUMBER.fullmatch, filled)):
                headings = [str(position + 1) for position in range(len(cells))]
                return _layout(delimiter, headings, number, head)._replace(has_header=False)
    return None


def _layout(delimiter: str, headings: list[str], first_line: int, head: list[str]) -> Layout:
    rows = head[max(first_line - 2, 0) :]
    is_padded = delimiter == " " and any(re.search(r"^ |  |\t| $", row) for row in rows)
    return Layout(delimiter, headings, first_line, is_padded=is_padded)


def _cells(line: str, delimiter: str) -> list[str]:
    line = " ".join(line.split()) if delimiter == " " else line
    with suppress(csv.Error):
        return [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter), [])]
    return []


def _read_rows(name: str, source: IO[bytes], layout: Layout, mapped: set[str]) -> Table:
    """The rows under the header, without remarks, blank rows and repeats of the header."""
    columns: list[Pieces] = [[] for _ in layout.headings]
    remarks: list[int] = []
    kept: list[np.ndarray] = []
    for texts in _blocks(name, source, layout, remarks):
        is_blank = np.ones(len(texts[0]), bool)
        is_header = np.full(len(texts[0]), layout.has_header)
        for text, heading in zip(texts, layout.headings, strict=True):
            if is_blank.any():
                is_blank &= np.asarray(pc.match_substring_regex(text, r"^:?(--+|==+)?:?$"))
            if is_header.any():
                is_header &= np.asarray(pc.equal(pc.utf8_ltrim(text, "# "), heading.lstrip("# ")))
        kept.append(~(is_blank | is_header))
        for pieces, text, heading in zip(columns, texts, layout.headings, strict=True):
            text = pc.if_else(pc.equal(text, ""), None, text).filter(kept[-1])
            # The first piece stays text, to show how the file writes its numbers.
            is_name = is_label(heading) or heading in mapped
            pieces.append(_compact(text, is_name) if pieces else text)
        check_cell_count(name, sum(map(len, kept)) * len(columns))
    wanted = np.concatenate([np.empty(0, bool), *kept])
    lines = np.arange(len(wanted) + len(remarks), dtype=np.int32)
    lines = np.delete(lines, np.array(remarks, int) - layout.first_line)[wanted] + layout.first_line
    named = by_heading(layout.headings, columns)
    return Table(name, named, lines, layout.delimiter, layout.has_header)


def _blocks(
    name: str, source: IO[bytes], layout: Layout, remarks: list[int]
) -> Iterator[list[pa.Array]]:
    """The text of each column, some rows at a time. The lines of remarks go into `remarks`."""
    ragged: list[pa.csv.InvalidRow] = []

    def on_other_width(row: pa.csv.InvalidRow) -> str:
        if _REMARK.match(row.text):
            remarks.append(row.number)
            return "skip"
        ragged.append(row)
        return "error"

    positions = [str(position) for position in range(len(layout.headings))]
    skipped, line = layout.first_line - 1, layout.first_line
    try:
        for block in pa.csv.open_csv(
            source,
            pa.csv.ReadOptions(
                column_names=positions, skip_rows=skipped, use_threads=False, block_size=BLOCK_BYTES
            ),
            pa.csv.ParseOptions(
                delimiter=layout.delimiter,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=on_other_width,
            ),
            pa.csv.ConvertOptions(column_types=dict.fromkeys(positions, pa.binary())),
        ):
            yield [_decoded(name, column, line + len(remarks)) for column in block.columns]
            line += len(block)
    except pa.ArrowInvalid as error:
        problem = f"the rows cannot be read ({error})"
        if ragged:
            line, width = ragged[0].number, ragged[0].actual_columns
            problem = f"the table has {len(positions)} columns, this row {width}"
        raise DredesError(f"{name}, line {line}: {problem}. Nothing was imported") from None


def _decoded(name: str, cells: pa.Array, line: int) -> pa.Array:
    try:
        return pc.utf8_trim_whitespace(cells.cast(pa.string()))
    except pa.ArrowInvalid:
        texts = (cell.decode(errors="replace") for cell in cells.to_pylist())
        row = next(row for row, text in enumerate(texts) if "\ufffd" in text)
        raise _not_utf8(name, line + row) from None


def _not_utf8(name: str, line: int) -> DredesError:
    return DredesError(f'{name}, line {line}: the text is not UTF-8; save the file as "CSV UTF-8"')


def _compact(text: pa.Array, is_name: bool) -> pa.Array:
    if not is_name:
        with suppress(pa.ArrowInvalid):
            return text.cast(pa.float64())
    return text.dictionary_encode()

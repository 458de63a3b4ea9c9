"""The text logs of COCO, IOHprofiler and pycma: rows of numbers, with header lines between."""

import codecs
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dredes_analysis.common.errors import DredesError
from dredes_analysis.importers.casting import to_counts, to_floats
from dredes_analysis.importers.files import File

# Splitting takes several times the memory of the text, so a long file is split piece by piece.
LINES_PER_PIECE = 50_000
# Enough rows to show how many digits a writer prints.
ROWS_COMPARED = 20


@dataclass(frozen=True)
class Section:
    """A header line and the rows under it: one run, in COCO's and IOHprofiler's files."""

    header: int  # index of the line
    rows: slice


class Log:
    """A file's lines. Rows are those that are neither blank nor match `comment`."""

    def __init__(self, file: File, comment: str) -> None:
        self.file = file
        self._data = file.read().removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n")
        breaks = np.flatnonzero(np.frombuffer(self._data, np.uint8) == ord("\n")) + 1
        self._starts = np.concatenate([[0], breaks[breaks < len(self._data)], [len(self._data)]])
        self.line_count = len(self._starts) - 1
        buffers = pa.py_buffer(self._starts), pa.py_buffer(self._data)
        lines = pa.LargeStringArray.from_buffers(self.line_count, *buffers)
        self._lines = pc.ascii_trim_whitespace(lines)
        is_comment = np.asarray(pc.match_substring_regex(self._lines, f"^(?:{comment})"))
        self._comments = np.flatnonzero(is_comment)
        self._rows = np.flatnonzero(~is_comment & (np.asarray(pc.binary_length(self._lines)) > 0))
        self._check_last_row()

    def __len__(self) -> int:
        return len(self._rows)

    def line(self, index: int) -> str:
        text = self._data[self._starts[index] : self._starts[index + 1]]
        return text.strip().decode(errors="replace")

    def numbers(self, row: int, wanted: Sequence[int]) -> list[float] | None:
        """Some values of one row, or None if it lacks any of them."""
        fields = self.line(self._rows[row]).split()
        try:
            return [float(fields[position]) for position in wanted]
        except IndexError, ValueError:
            return None

    def fault(self, row: int, problem: str) -> DredesError:
        return self.file.fault(int(self._rows[row]) + 1, problem)

    def cut_short(self, evidence: str) -> DredesError:
        return self.file.fault(self.line_count, f"the file is cut short: {evidence}")

    def sections(self, header: str = "") -> list[Section]:
        """The rows, split at each comment that starts with a match of `header`."""
        is_header = pc.match_substring_regex(self._lines.take(self._comments), f"^(?:{header})")
        headers = self._comments[np.asarray(is_header)]
        bounds = [*np.searchsorted(self._rows, headers).tolist(), len(self)]
        if bounds[0] > 0:
            raise self.fault(0, "the header line that starts a run is missing")
        return [
            Section(line, slice(start, stop))
            for line, start, stop in zip(headers.tolist(), bounds, bounds[1:], strict=False)
        ]

    def columns(self, wanted: Sequence[int], least: int = 0) -> list[np.ndarray]:
        """Some columns of every row. A row with fewer than `least` values is a fault."""
        least = max(least, max(wanted) + 1)
        numbers = np.empty((len(wanted), len(self)))
        for first, fields in self._pieces():
            starts = np.asarray(fields.offsets)
            if (short := np.flatnonzero(np.diff(starts) < least)).size:
                row = first + int(short[0])
                raise self.fault(row, f"expected at least {least} values, found {self.widths[row]}")
            rows = slice(first, first + len(fields))
            for column, position in zip(numbers, wanted, strict=True):
                column[rows] = self._floats(fields.values.take(starts[:-1] + position), first)
        return list(numbers)

    @cached_property
    def widths(self) -> np.ndarray:
        """How many values each row has."""
        pieces = [np.diff(fields.offsets) for _, fields in self._pieces()]
        return np.concatenate([np.empty(0, int), *pieces])

    def evaluations(self, column: np.ndarray, sections: list[Section]) -> np.ndarray:
        """A column as counts of evaluations, which never fall within a run."""
        counts = to_counts(column, "the number of evaluations", self.fault)
        if (row := _first_inside(counts[1:] < counts[:-1], sections)) is not None:
            raise self.fault(row, f"evaluation {counts[row]} follows {counts[row - 1]} in one run")
        return counts

    def require_equal_widths(self, sections: list[Section]) -> None:
        widths = self.widths
        if (row := _first_inside(widths[1:] != widths[:-1], sections)) is not None:
            raise self.fault(row, f"{widths[row]} values follow a row of {widths[row - 1]}")

    def _pieces(self) -> Iterator[tuple[int, pa.ListArray]]:
        for first in range(0, len(self), LINES_PER_PIECE):
            rows = self._lines.take(self._rows[first : first + LINES_PER_PIECE])
            yield first, pc.ascii_split_whitespace(rows)

    def _floats(self, texts: pa.Array, first: int) -> np.ndarray:
        texts = pc.if_else(pc.equal(texts, "None"), None, texts)  # ioh's and pycma's missing value
        return to_floats(texts, lambda row, problem: self.fault(first + row, problem))

    def _check_last_row(self) -> None:
        """A last row without a line end may be whole. It is, if it looks like those before it."""
        if self._data.endswith(b"\n") or len(self) < 2 or self._rows[-1] != self.line_count - 1:
            return
        *earlier, last = (self.line(index).split() for index in self._rows[-ROWS_COMPARED:])
        if len(last) < len(earlier[-1]) or _decimals(last) < min(map(_decimals, earlier)):
            raise self.cut_short("it ends in the middle of a row")


def _decimals(fields: list[str]) -> int:
    return len(re.sub(r"^[^.]*", "", "".join(fields[-1:])))


def _first_inside(differs: np.ndarray, sections: list[Section]) -> int | None:
    """The first row that `differs` from the one before it, and does not start a section."""
    rows = np.setdiff1d(np.flatnonzero(differs) + 1, [section.rows.start for section in sections])
    return int(rows[0]) if rows.size else None

"""A table's columns under their own headings, and their cells as numbers, labels or vectors."""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dredes_analysis.common.errors import DredesError
from dredes_analysis.importers.casting import Fault, to_counts, to_floats

MOST_CELLS = 200_000_000
# Enough rows to show how a column is written.
SAMPLE = 20_000

_MISSING = pa.array(["", "na", "n/a", "#n/a", "null", "none", "<na>", "-", "--", "–", "—"])
_NUMBER = r"(?i)^[-+]?([\d.,]*\d[.,]?(e[-+]?\d+)?|inf|infinity|nan)$"
_THOUSANDS = r"^[-+]?[1-9]\d{0,2},\d{3}$"
_DOTTED_THOUSANDS = r"^[-+]?[1-9]\d{0,2}\.\d{3}$"
_POINT_DECIMAL = r"(?i)^[-+−]?\d*\.\d+(e[-+]?\d+)?$"
_COMMA_DECIMAL = r"(?i)^[-+−]?\d*,\d+(e[-+]?\d+)?$"
# Not (1.5), which a spreadsheet may show for -1.5.
_BRACKETED = r"^(?:(?:np\.float\d+|array|tensor)\(\[*|\[+|\(([^,)]+,))\s*([^()\[\]]*?)[)\]\s]+$"

# A column is kept in pieces, so that those of a long text file can be numbers where they allow it.
Pieces = list[pa.Array]


class Levels(NamedTuple):
    """A column of labels: its distinct values, and which of them each row has."""

    names: list[str]  # "" stands for a blank cell
    codes: np.ndarray


@dataclass
class Table:
    name: str  # for messages
    columns: dict[str, Pieces]
    lines: np.ndarray  # where each row is in the file
    delimiter: str = ""
    has_header: bool = True  # or else the columns are headed 1, 2, 3, …
    sheet: str = ""
    label_headings: set[str] = field(default_factory=set)  # whose commas are no decimal marks

    def __len__(self) -> int:
        return len(self.lines)

    def fault(self, row: int, problem: str) -> DredesError:
        return DredesError(f"{self.place(row)}: {problem}. Nothing was imported")

    def place(self, row: int) -> str:
        return f"{self.name}, line {self.lines[row]}"

    def keep_rows(self, wanted: np.ndarray) -> None:
        for heading, pieces in self.columns.items():
            parts = np.split(wanted, np.cumsum([len(piece) for piece in pieces])[:-1])
            self.columns[heading] = [p.filter(rows) for p, rows in zip(pieces, parts, strict=True)]
        self.lines = self.lines[wanted]

    def is_empty(self, heading: str) -> bool:
        return all(piece.null_count == len(piece) for piece in self.columns[heading])

    def is_numeric(self, heading: str) -> bool:
        """Whether most cells are numbers, so that a stray word among them is a fault."""
        sample = self._sample(heading)
        if _is_list(sample):
            return self.width(heading) == 1
        if not _is_text(sample):
            return pa.types.is_primitive(sample.type) and not pa.types.is_temporal(sample.type)
        share = pc.mean(pc.match_substring_regex(_number_text(sample), _NUMBER)).as_py()
        return share is not None and share >= 0.5

    def width(self, heading: str) -> int:
        """How many numbers a cell lists, as in [0.5, 2], or 0 if the cells are not lists."""
        first = self._sample(heading)[:1]
        if not len(first):
            return 0
        if _is_text(first):
            cell = re.match(_BRACKETED, first.cast(pa.string())[0].as_py())
            items = re.findall(r"[^\s,]+", f"{cell[1] or ''}{cell[2]}") if cell else []
            return len(items) if all(re.match(_NUMBER, item) for item in items) else 0
        items = first.flatten() if _is_list(first) else pa.nulls(0)
        is_numeric = pa.types.is_floating(items.type) or pa.types.is_integer(items.type)
        return len(items) if is_numeric else 0

    def numbers(self, heading: str) -> np.ndarray:
        """A column as floats, with NaN for a missing value. They are not to be changed."""
        pieces = self.columns[heading]
        if len(pieces) == 1:
            return self._floats(heading, pieces[0], 0)
        values, start = np.empty(len(self)), 0
        for piece in pieces:
            values[start : start + len(piece)] = self._floats(heading, piece, start)
            start += len(piece)
        del pieces, piece
        self.replace(heading, pa.array(values))
        return values

    def counts(self, heading: str) -> np.ndarray:
        """A column of whole numbers. 1.000 may be a thousand, unless the file shows otherwise."""
        first, values = self.columns[heading][0], self.numbers(heading)
        if pa.types.is_string(first.type):
            row = pc.index(pc.match_substring_regex(first, _DOTTED_THOUSANDS), True).as_py()
            if row >= 0 and not self._has_decimal_points:
                problem = f"{first[row].as_py()!r} may mean thousands or have three decimals"
                raise self.fault(row, f"in the column {heading}, {problem}; write plain digits")
        return to_counts(values, heading, self.fault)

    def replace(self, heading: str, column: pa.Array) -> None:
        """Keep a long column only once, in the form in which it is used."""
        _ = self._texts  # which show how the other columns write their numbers
        self.columns[heading] = [column]
        if len(self) > SAMPLE:
            pa.default_memory_pool().release_unused()

    def flags(self, heading: str) -> np.ndarray:
        """A column of true and false. A blank cell is false."""
        names, codes = self.levels(heading)
        for code, name in enumerate(names):
            if not re.fullmatch(r"(?i)1|true|yes|[ty]|0|false|no|[fn]|", name):
                raise self.fault(int(np.argmax(codes == code)), f"{heading} must be true or false")
        return np.array([name.lower().startswith(("1", "t", "y")) for name in names])[codes]

    def levels(self, heading: str) -> Levels:
        """Labels that look alike are one, under their commonest spelling, or a run would split."""
        if pa.types.is_nested((pieces := self.columns[heading])[0].type):
            raise self.fault(0, f"the column {heading} holds {pieces[0].type}, not names")
        spellings, parts = Counter[str](), []
        for piece in pieces:
            if not pa.types.is_dictionary(piece.type):
                piece = (
                    piece.cast(pa.string()) if pa.types.is_null(piece.type) else piece
                ).dictionary_encode()
            names = [*map(_tidy, piece.dictionary.cast(pa.string()).to_pylist()), ""]
            indices = piece.indices.cast(pa.int32()).fill_null(len(names) - 1).to_numpy()
            for name, rows in zip(names, np.bincount(indices).tolist(), strict=False):
                spellings[name] += rows
            parts.append((names, indices))
        commonest: dict[str, str] = {}
        for name, _ in (+spellings).most_common():
            commonest.setdefault(_folded(name), name)
        number = {folded: code for code, folded in enumerate(commonest)}
        codes = [
            np.array([number.get(_folded(name), 0) for name in names], np.int32)[indices]
            for names, indices in parts
        ]
        found = Levels(list(commonest.values()), np.concatenate(codes))
        if len(pieces) > 1:
            del pieces, parts, codes
            self.replace(heading, pa.DictionaryArray.from_arrays(found.codes, found.names))
        return found

    def vectors(self, heading: str) -> np.ndarray:
        """A column of lists of one length, as a matrix."""
        width = self.width(heading)
        values, start = np.full((len(self), width), np.nan), 0
        for piece in self.columns[heading]:
            values[start : start + len(piece)] = self._matrix(heading, piece, start, width)
            start += len(piece)
        return values

    def _sample(self, heading: str) -> pa.Array:
        pieces = self.columns[heading]
        return next((p for p in pieces if p.null_count < len(p)), pieces[0]).drop_null()[:SAMPLE]

    def _matrix(self, heading: str, lists: pa.Array, start: int, width: int) -> np.ndarray:
        if lists.null_count == len(lists):
            return np.full((len(lists), width), np.nan)
        if _is_text(lists):
            lists = pc.split_pattern_regex(_number_text(lists), r"[\s,]+")
        rows = np.flatnonzero(lists.is_valid())
        lengths = np.asarray(pc.list_value_length(lists.drop_null()))
        if (other := np.flatnonzero(lengths != width)).size:
            problem = f"the column {heading} lists {lengths[other[0]]} numbers here, {width} above"
            raise self.fault(start + rows[other[0]], problem)
        fault = self._number_fault(heading, start)
        values = np.full((len(lists), width), np.nan)
        flat = to_floats(lists.flatten(), lambda item, text: fault(rows[item // width], text))
        values[rows] = flat.reshape(-1, width)
        return values

    def _floats(self, heading: str, piece: pa.Array, start: int) -> np.ndarray:
        fault = self._number_fault(heading, start)
        if _is_list(piece):
            return self._matrix(heading, piece, start, 1)[:, 0]
        if not _is_text(piece):
            if pa.types.is_nested(piece.type) or pa.types.is_temporal(piece.type):
                raise self.fault(start, f"the column {heading} holds {piece.type}, not numbers")
            return piece.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
        piece = _number_text(piece)
        if self._has_decimal_commas:
            if (row := pc.index(pc.match_substring(piece, "."), True).as_py()) >= 0:
                raise fault(row, f"{piece[row].as_py()!r} stands among decimal commas")
            piece = pc.replace_substring(piece, ",", ".")
        return to_floats(piece, fault)

    def _number_fault(self, heading: str, start: int) -> Fault:
        hint = "write numbers without thousands separators or units"
        return lambda row, problem: self.fault(
            start + row, f"in the column {heading}, {problem}; {hint}"
        )

    @cached_property
    def _texts(self) -> list[pa.Array]:
        firsts = (p[0] for heading, p in self.columns.items() if heading not in self.label_headings)
        return [first for first in firsts if pa.types.is_string(first.type)]

    @cached_property
    def _has_decimal_points(self) -> bool:
        dotted = (t.filter(pc.match_substring_regex(t, _POINT_DECIMAL)) for t in self._texts)
        clear = (pc.invert(pc.match_substring_regex(text, _DOTTED_THOUSANDS)) for text in dotted)
        return any(pc.any(found).as_py() for found in clear)

    @cached_property
    def _has_decimal_commas(self) -> bool:
        """A number such as 0,5 shows it. 1,234 may be a thousand, except between semicolons."""
        for text in self._texts:
            found = text.filter(pc.match_substring_regex(text, _COMMA_DECIMAL))
            is_unclear = pc.all(pc.match_substring_regex(found, _THOUSANDS)).as_py()
            if len(found) and (self.delimiter == ";" or not is_unclear):
                return True
        return False


def by_heading(headings: list[str], columns: list[Pieces]) -> dict[str, Pieces]:
    """Without the index that pandas saves. A heading that comes again gets a number: min (2)."""
    found, seen = {}, Counter[str]()
    for heading, pieces in zip(map(_tidy, headings), columns, strict=True):
        if heading and not re.fullmatch(r"(?i)unnamed: ?\d+|__index_level_\d+__", heading):
            seen[heading] += 1
            found[heading + f" ({seen[heading]})" * (seen[heading] > 1)] = pieces
    return found


def check_cell_count(name: str, cells: int) -> None:
    if cells > MOST_CELLS:
        raise DredesError(
            f"{name} has more than {MOST_CELLS:,} cells, the limit for one table; split it "
            "between runs"
        )


def _is_text(piece: pa.Array) -> bool:
    return pa.types.is_string(piece.type) or pa.types.is_dictionary(piece.type)


def _is_list(piece: pa.Array) -> bool:
    return isinstance(piece, pa.ListArray | pa.LargeListArray | pa.FixedSizeListArray)


def _number_text(piece: pa.Array) -> pa.Array:
    """DEAP, pymoo and NumPy print a single value in brackets."""
    piece = piece.cast(pa.string())
    piece = pc.if_else(pc.is_in(pc.ascii_lower(piece), _MISSING), None, piece)
    piece = pc.replace_substring_regex(pc.replace_substring(piece, "−", "-"), _BRACKETED, r"\1\2")
    return pc.ascii_rtrim(piece, ",")


def _folded(label: str) -> str:
    return unicodedata.normalize("NFKC", label).casefold().rstrip(".") or label


def _tidy(label: str | None) -> str:
    """Without the differences that nobody sees. 3.0 is 3."""
    label = unicodedata.normalize("NFC", re.sub("[\u200b-\u200d\u2060\ufeff\xad]", "", label or ""))
    return re.sub(r"^(\d+)\.0+$", r"\1", re.sub(r"[\s\0-\x1f]+", " ", label).strip())

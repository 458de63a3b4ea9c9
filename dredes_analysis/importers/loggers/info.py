"""The `.info` index of COCO and of early IOHprofiler: a header, a comment, a line of runs."""

import re
from dataclasses import dataclass, field

from dredes_analysis.importers.files import File
from dredes_analysis.importers.loggers.indexes import Entry

_SETTING = re.compile(r"""(\w+)\s*=\s*(?:'(.*?)'|"(.*?)"|([^,]*?))\s*(?:,|$)""")
_ENTRY = re.compile(r"(\d{1,15})(?::(\d{1,15})(?:\.0*)?\|([^;]+)(;.*)?)?")
_DATA_LINE = re.compile(r"(.*?\.[a-z]?dat)\s*(?:,(.*))?")
# Some versions of COCO start a header without ending the line before it.
_JOINED_HEADER = re.compile(r"(?<=\d)(?=(?:suite|funcId) = )")


@dataclass
class Block:
    """The runs in one data file, and the header that they are listed under."""

    line: int
    header: dict[str, str]  # with keys in lower case
    entries: list[Entry] = field(default_factory=list)


def read_blocks(file: File, text: str) -> dict[str, Block]:
    """The blocks by the path of their data file. Those that name the same file are joined."""
    blocks: dict[str, Block] = {}
    unused = header = None
    for number, line in _lines(text):
        if re.match(r"\w+\s*=", line):
            unused = header = Block(number, _settings(file, number, line))
        elif header and (data := _DATA_LINE.fullmatch(line)):
            block = blocks.setdefault(data[1], Block(header.line, header.header))
            listed = (part.strip() for part in (data[2] or "").split(","))
            block.entries.extend(_entry(file, number, part) for part in listed if part)
            unused = None
        else:
            raise file.fault(number, f"expected a header or a list of runs, found {line[:40]!r}")
    if unused:
        raise file.fault(unused.line, "the file is cut short: no runs follow this header")
    return blocks


def _lines(text: str) -> list[tuple[int, str]]:
    lines: list[tuple[int, str]] = []
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if lines and line.startswith((":", ",")):  # a list of runs that goes on
            lines[-1] = lines[-1][0], lines[-1][1] + line
        elif line and not line.startswith("%"):
            lines.append((number, line))
    return [(number, part) for number, line in lines for part in _JOINED_HEADER.split(line)]


def _settings(file: File, number: int, line: str) -> dict[str, str]:
    settings = {key.lower(): "".join(value) for key, *value in _SETTING.findall(line)}
    if not settings.get("funcid") or not re.fullmatch(r"\d{1,15}", settings.get("dim", "")):
        raise file.fault(number, "a header needs a funcId and a whole number for DIM")
    return settings


def _entry(file: File, number: int, text: str) -> Entry:
    if match := _ENTRY.fullmatch(text):
        instance, evaluations, best, attributes = match.groups()
        if evaluations is None:
            return Entry(int(instance), None, None)
        try:
            return Entry(int(instance), int(evaluations), float(best), details=attributes)
        except ValueError:
            pass
    raise file.fault(number, f"expected instance:evaluations|value, found {text[:40]!r}")

"""Checking the options of an import, and writing the command that would answer a question."""

import difflib
import shlex
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from dredes_analysis.common.errors import DredesError
from dredes_analysis.importers.reading import Options, Question
from dredes_analysis.importers.tabular.headings import LABELS, ROLES, SHARED, meaning
from dredes_analysis.store import check_series_name

ColumnMap = Mapping[str, str | Iterable[str]]


def checked_columns(columns: ColumnMap | None) -> dict[str, list[str]]:
    """A list of headings for each role. Any name that is not a role is that of a series."""
    checked: dict[str, list[str]] = {}
    for name, given in (columns or {}).items():
        role = "f_best" if name == "best" else meaning(str(name)) or str(name)
        if role not in ROLES:
            if near := difflib.get_close_matches(role.lower(), ROLES, n=1, cutoff=0.85):
                raise DredesError(f"no column can be {name!r}; did you mean {near[0]!r}?")
            try:
                check_series_name(role)
            except DredesError as error:
                raise DredesError(f"columns are given as NAME=HEADING, and {error}") from None
        is_one = isinstance(given, str) or not isinstance(given, Iterable)
        checked.setdefault(role, []).extend(map(str, [given] if is_one else given))
        if len(checked[role]) > 1 and (role not in (*SHARED, *LABELS) or role == "dimension"):
            raise DredesError(f"only one column can be {role}, not {checked[role]}")
    return checked


def with_commands(question: Question, path: Path | None, archive: str, given: Options) -> str:
    """The question, and for each answer the whole command or, without a path, the keywords."""
    lines = [f"{question.problem}. Nothing was imported. This settles it:"]
    if len(question.answers) > 1:
        lines[0] = lines[0].replace("This settles", "One of these settles")
    for answer in question.answers:
        options = given._replace(**answer)._asdict()
        new = answer.get("columns", {})
        taken = {heading for headings in new.values() for heading in headings}
        columns = {r: [h for h in found if h not in taken] for r, found in given.columns.items()}
        for role, headings in new.items():
            columns[role] = columns.get(role, []) * (role in (*SHARED, *LABELS)) + headings
        options["columns"] = {role: found for role, found in columns.items() if found} or None
        options = {name: value for name, value in options.items() if value is not None}
        if path is None:
            lines.append("  " + ", ".join(f"{name}={value!r}" for name, value in options.items()))
        else:
            options |= {} if archive == "archive" else {"archive": archive}
            lines.append("  " + shlex.join(["dredes", "import", str(path), *_flags(options)]))
    return "\n".join(lines)


def _flags(options: dict[str, Any]) -> Iterator[str]:
    for name, value in options.items():
        if name == "maximize":
            yield "--maximize" if value else "--minimize"
        elif name == "columns":
            for role, headings in value.items():
                yield from (part for h in headings for part in ("--column", f"{role}={h}"))
        else:
            yield from (f"--{name.replace('_', '-')}", str(value))

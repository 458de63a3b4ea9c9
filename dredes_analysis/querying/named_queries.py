"""The SQL files of queries/, and which of them and of the tables a query reads."""

import json
import re
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

lazy import duckdb

from dredes_analysis.common.errors import DredesError, did_you_mean

_PACKAGE = Path(__file__).parents[1]
# A wheel carries the folder inside the package; a checkout has it beside the package.
FOLDER = _PACKAGE / "queries" if (_PACKAGE / "queries").is_dir() else _PACKAGE.parent / "queries"
CATALOGUE = "*"  # among a query's tables, where it asks which tables there are

_MACRO_HEAD = re.compile(r"^CREATE MACRO \w+\([^)]*\) AS(?P<table> TABLE)?", re.MULTILINE)
_mentions_in_files: dict[str, list[str]] = {}


@cache
def queries() -> dict[str, str]:
    return _texts(FOLDER)


@cache
def macros() -> dict[str, str]:
    """The rules that several queries share, each a CREATE MACRO statement."""
    return _texts(FOLDER / "macros")


def query_names() -> list[str]:
    return list(queries())


def query_text(name: str) -> str:
    if name not in queries():
        raise DredesError(f"unknown query {name!r}{did_you_mean(name, queries())}")
    return queries()[name]


def mentions(connection: duckdb.DuckDBPyConnection, query: str, tables: Sequence[str]) -> list[str]:
    """The tables, named queries and macros that a query names itself."""
    names, takes_text = _parsed_names(connection, query)
    # DuckDB gives a tree only for SELECT. In other statements, such as COPY or PIVOT, and where
    # query_table takes a table as text, any of the parser's tokens may be a table.
    names += _tokens(query) if takes_text else []
    names += tables if CATALOGUE in names else []
    return [name for name in dict.fromkeys(names) if name in {*tables, *queries(), *macros()}]


def with_needs(connection: duckdb.DuckDBPyConnection, names: Iterable[str]) -> list[str]:
    """The names with all that their files mention in turn, each after those that it needs."""
    found: dict[str, None] = {}

    def visit(name: str) -> None:
        if name not in found:
            for needed in _mentions_in_file(connection, name):
                visit(needed)
            found[name] = None

    for name in names:
        visit(name)
    return list(found)


def statement(connection: duckdb.DuckDBPyConnection, name: str) -> str:
    """A named query with those that it needs as its CTEs, so that each is computed only once."""
    parts = [needed for needed in with_needs(connection, [name]) if needed in queries()]
    tables = ",\n".join(f'"{part}" AS (\n{queries()[part]}\n)' for part in parts)
    return f'WITH {tables}\nFROM "{name}"'


def variable_names(texts: Sequence[str]) -> list[str]:
    """What the queries read as `getvariable('name')` or `$name`, in lower case."""
    return sorted(set(re.findall(r"(?:getvariable\s*\(\s*'|\$)(\w+)", " ".join(texts).lower())))


def _texts(folder: Path) -> dict[str, str]:
    return {path.stem: path.read_text(encoding="utf-8") for path in sorted(folder.glob("*.sql"))}


def _mentions_in_file(connection: duckdb.DuckDBPyConnection, name: str) -> list[str]:
    if name not in _mentions_in_files and (text := (queries() | macros()).get(name)):
        select = _MACRO_HEAD.sub(lambda head: "" if head["table"] else "SELECT", text)
        _mentions_in_files[name] = _parsed_names(connection, select)[0]
    return _mentions_in_files.get(name, [])


def _parsed_names(connection: duckdb.DuckDBPyConnection, query: str) -> tuple[list[str], bool]:
    """The tables and macros in a query's syntax tree, and whether it may hide others."""
    (text,) = connection.execute("SELECT json_serialize_sql(?)", [query]).fetchall()[0]
    names: list[str] = []
    functions: set[str] = set()

    def note(node: dict[str, Any]) -> dict[str, Any]:
        if node.get("type") == "BASE_TABLE":
            is_catalogue = "information_schema" in node["qualified_name"]["path"]
            names.append(CATALOGUE if is_catalogue else node["table_name"].lower())
        elif node.get("type") == "SHOW_REF" and not node.get("query"):
            names.append(CATALOGUE)
        elif "function_name" in node:
            functions.add(node["function_name"].lower())
        elif node.get("type") == "TABLE_FUNCTION" and node["function"]["function_name"] in macros():
            handed = (argument["expression"] for argument in node["function"]["arguments"])
            names.extend(name.lower() for table in handed for name in table.get("column_names", []))
        return node

    failed = json.loads(text, object_hook=note)["error"]
    return [*names, *sorted(functions & macros().keys())], failed or "query_table" in functions


def _tokens(query: str) -> list[str]:
    word, encoded = re.compile(rb"[\"']?(\w*)"), query.encode()  # token offsets count bytes
    matches = (word.match(encoded, start) for start, _ in duckdb.tokenize(query))
    return [match[1].decode().lower() for match in matches if match]

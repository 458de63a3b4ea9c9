"""The SQL files of queries/, and which of them and of the tables a query reads."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import duckdb

from dredes_analysis.common.errors import DredesError, did_you_mean

_PACKAGE = Path(__file__).parents[1]
# A wheel carries the folder inside the package; a checkout has it beside the package.
FOLDER = _PACKAGE / "queries" if (_PACKAGE / "queries").is_dir() else _PACKAGE.parent / "queries"
CATALOGUE = "*"  # among a query's tables, where it asks which tables there are


def query_names() -> list[str]:
    return sorted(path.stem for path in FOLDER.glob("*.sql"))


def query_text(name: str) -> str:
    if name not in query_names():
        raise DredesError(f"unknown query {name!r}{did_you_mean(name, query_names())}")
    return (FOLDER / f"{name}.sql").read_text(encoding="utf-8")


def sources(connection: duckdb.DuckDBPyConnection, query: str, tables: Sequence[str]) -> list[str]:
    """The tables and named queries that a query may read, each after those that it needs."""
    found: dict[str, None] = {}
    named = set(query_names())

    def visit(text: str, within: frozenset[str]) -> None:
        for name in _table_names(connection, text):
            if name in named - within - found.keys():
                visit(query_text(name), within | {name})
                found[name] = None
            elif name in tables:
                found[name] = None
            elif name == CATALOGUE:
                found.update(dict.fromkeys(tables))

    visit(query, frozenset())
    return list(found)


def variable_names(queries: Sequence[str]) -> list[str]:
    """What the queries read as `getvariable('name')` or `$name`, in lower case."""
    return sorted(set(re.findall(r"(?:getvariable\s*\(\s*'|\$)(\w+)", " ".join(queries).lower())))


def _table_names(connection: duckdb.DuckDBPyConnection, query: str) -> list[str]:
    """The tables in a query's syntax tree, in lower case.

    DuckDB gives a tree only for SELECT. In other statements, such as COPY or PIVOT, any of the
    parser's tokens may be a table.
    """
    (text,) = connection.execute("SELECT json_serialize_sql(?)", [query]).fetchall()[0]
    names: list[str] = []

    def note(node: dict[str, Any]) -> dict[str, Any]:
        if node.get("type") == "BASE_TABLE":
            is_catalogue = "information_schema" in node["qualified_name"]["path"]
            names.append(CATALOGUE if is_catalogue else node["table_name"].lower())
        elif node.get("type") == "SHOW_REF" and not node.get("query"):
            names.append(CATALOGUE)
        elif node.get("function_name") == "query_table":  # which takes its table as text
            names.extend(_tokens(query))
        return node

    return _tokens(query) if json.loads(text, object_hook=note)["error"] else names


def _tokens(query: str) -> list[str]:
    word, encoded = re.compile(rb"[\"']?(\w*)"), query.encode()  # token offsets count bytes
    matches = (word.match(encoded, start) for start, _ in duckdb.tokenize(query))
    return [match[1].decode().lower() for match in matches if match]

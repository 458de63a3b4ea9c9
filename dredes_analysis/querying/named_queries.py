"""The SQL files of queries/, and which of them and of the tables a query reads."""

import re
from collections.abc import Sequence
from pathlib import Path

import duckdb

from dredes_analysis.common.errors import DredesError, did_you_mean

_PACKAGE = Path(__file__).parents[1]
# A wheel carries the folder inside the package; a checkout has it beside the package.
FOLDER = _PACKAGE / "queries" if (_PACKAGE / "queries").is_dir() else _PACKAGE.parent / "queries"
BEFORE_A_TABLE = ("from", "join", ",", "describe", "summarize", "pivot", "unpivot")


def query_names() -> list[str]:
    return sorted(path.stem for path in FOLDER.glob("*.sql"))


def query_text(name: str) -> str:
    if name not in query_names():
        raise DredesError(f"unknown query {name!r}{did_you_mean(name, query_names())}")
    return (FOLDER / f"{name}.sql").read_text(encoding="utf-8")


def sources(query: str, tables: Sequence[str]) -> list[str]:
    """The tables and named queries that a query may read, each after those that it needs."""
    found: dict[str, None] = {}
    named = set(query_names())

    def visit(text: str, within: frozenset[str]) -> None:
        words = _words(text)
        for before, word in zip(["", *words], words, strict=False):
            if word in named - within and before in BEFORE_A_TABLE:
                visit(query_text(word), within | {word})
                found[word] = None
            elif word in tables:
                found[word] = None
            elif (before, word) in (
                ("show", "tables"),
                ("all", "tables"),
                ("from", "information_schema"),
            ):
                found.update(dict.fromkeys(tables))

    visit(query, frozenset())
    return list(found)


def variable_names(queries: Sequence[str]) -> list[str]:
    """What the queries read as `getvariable('name')` or `$name`, in lower case."""
    return sorted(set(re.findall(r"(?:getvariable\s*\(\s*'|\$)(\w+)", " ".join(queries).lower())))


def _words(query: str) -> list[str]:
    """The start of each token in lower case, without comments. Token offsets count bytes."""
    word, encoded = re.compile(rb"[\"']?(,|\w*)"), query.encode()
    matches = (word.match(encoded, start) for start, _ in duckdb.tokenize(query))
    return [match[1].decode().lower() for match in matches if match]

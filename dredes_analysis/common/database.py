"""DuckDB sessions."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import duckdb

from dredes_analysis.common.parallel import job_limit


@contextmanager
def connect() -> Iterator[duckdb.DuckDBPyConnection]:
    """A session that fetches no extensions, and spills outside the user's folders."""
    with tempfile.TemporaryDirectory(prefix="dredes-") as spill:
        config: dict[str, Any] = {"autoinstall_known_extensions": False, "temp_directory": spill}
        if threads := job_limit():
            config["threads"] = threads
        with duckdb.connect(config=config) as connection:
            connection.execute(
                "SET parquet_metadata_cache = true; SET enable_external_file_cache = false;"
                "SET python_enable_replacements = false; SET enable_progress_bar = false"
            )
            yield connection


def sql_text(text: str) -> str:
    """A string literal, for views, which take no parameters."""
    return "'" + text.replace("'", "''") + "'"

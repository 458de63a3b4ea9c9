"""Running one query over a selection's batches."""

from collections.abc import Mapping, Sequence
from typing import Any

lazy import duckdb
lazy import pandas as pd

from dredes_analysis.common.checks import plain
from dredes_analysis.common.database import connect
from dredes_analysis.common.errors import DredesError, did_you_mean
from dredes_analysis.common.parallel import status
from dredes_analysis.querying.gathering import Source, gathered
from dredes_analysis.querying.named_queries import (
    macros,
    mentions,
    queries,
    statement,
    variable_names,
    with_needs,
)
from dredes_analysis.store import VIEWS, Batch, Store

Parameters = Sequence[Any] | Mapping[str, Any] | None


def execute(
    store: Store,
    query: str,
    parameters: Parameters,
    variables: Mapping[str, Any],
    batches: list[Batch],
) -> pd.DataFrame:
    with connect() as connection:
        if not connection.extract_statements(query):
            raise DredesError("the query is empty")
        # Run by its name, a file of queries/ computes each of its parts only once.
        query = next((f'FROM "{name}"' for name, text in queries().items() if text == query), query)
        mentioned = mentions(connection, query, VIEWS)
        needed, files = with_needs(connection, mentioned), queries() | macros()
        known = variable_names([query, *(files[name] for name in needed if name in files)])
        for name, value in variables.items():
            if hasattr(value, "reset_index") and name.lower() not in known:
                connection.register(name, _as_table(name, value))
            elif name.lower() in known:
                connection.execute(f'SET VARIABLE "{name}" = ?', [plain(value)])
            else:  # it would silently leave the default in force
                raise DredesError(f"the query has no variable {name!r}{did_you_mean(name, known)}")
        with status("Querying"):
            # Only what the query needs gets a view, since a view's files must all be checked.
            # Other SQL than the measures may well skip most files, so it reads them as they are.
            sources = {
                name: gathered(connection, store, name, batches)
                if files.keys() & needed
                else Source(store.view_sql(name, batches))
                for name in needed
                if name in VIEWS
            }
            direct = mentioned + with_needs(connection, macros().keys() & mentioned)
            for name in needed:
                if name in sources:
                    _create_view(connection, name, sources[name].select)
                elif name in macros():
                    connection.execute(macros()[name])
                elif name in queries() and name in direct:
                    _create_view(connection, name, statement(connection, name))
            return connection.execute(query, plain(parameters)).df()


def _create_view(connection: duckdb.DuckDBPyConnection, name: str, select: str) -> None:
    connection.execute(f'CREATE VIEW "{name}" WITH (defer_binding) AS {select}')


def _as_table(name: str, rows: pd.DataFrame | pd.Series) -> pd.DataFrame:
    if name.lower() in (*VIEWS, *queries()):
        raise DredesError(f"the archive has a table {name!r} already; call the DataFrame my_{name}")
    frame = rows.to_frame(rows.name or name) if rows.ndim == 1 else rows
    levels = [level for level in frame.index.names if level and level not in frame.columns]
    return frame.reset_index(levels)

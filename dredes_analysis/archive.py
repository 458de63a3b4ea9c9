"""`Archive`: a selection of stored runs that answers SQL."""

import copy
import html
import operator
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import duckdb

from dredes_analysis.errors import DredesError, Failure, did_you_mean
from dredes_analysis.named_queries import query_text, sources, variable_names
from dredes_analysis.parallel import status
from dredes_analysis.store import layout, views
from dredes_analysis.store.batches import Batch, despite_compaction
from dredes_analysis.store.files import checksum
from dredes_analysis.store.schema import TABLES
from dredes_analysis.store.studies import Study, read_study

if TYPE_CHECKING:
    import pandas as pd

Parameters = Sequence[Any] | Mapping[str, Any] | None

VIEWS = (*TABLES, "features")
TEXT_KEYS = ("study", "algorithm", "suite")
SELECTABLE = (*TEXT_KEYS, "dimension", "function_id", "instance", "run")

SUMMARY = """
    SELECT study, any_value(suite) AS suite, dimension,
           count(DISTINCT algorithm) AS algorithms, count(DISTINCT function_id) AS functions,
           count(DISTINCT instance) AS instances, count(*) AS runs,
           sum(generations)::BIGINT AS generations, sum(evaluations)::BIGINT AS evaluations
    FROM runs GROUP BY study, dimension ORDER BY study, dimension
"""


class Archive:
    """A live view of an archive: each query sees the runs that are finished at that moment.

    >>> archive = Archive("archive").select(study="quick", function_id=[1, 2])
    >>> archive.sql("SELECT * FROM runs WHERE algorithm = ?", ["active"])
    """

    def __init__(self, path: str | Path = "archive") -> None:
        self.path = layout.locate(path)
        self.selection: dict[str, list[Any]] = {}
        layout.check_format(self.path)

    def select(self, **wanted: Any) -> "Archive":
        """Narrow the view by study, algorithm, suite, dimension, function_id, instance or run.

        Each takes one value or several. An algorithm's modules may come in any order.
        """
        narrowed = copy.copy(self)
        for key, values in wanted.items():
            if key not in SELECTABLE:
                raise DredesError(f"cannot select by {key!r}{did_you_mean(key, SELECTABLE)}")
            if values is not None:
                several = isinstance(values, Iterable) and not isinstance(values, str)
                found = narrowed._find(key, list(values) if several else [values])
                narrowed.selection = narrowed.selection | {key: found}
        return narrowed

    def sql(self, query: str, parameters: Parameters = None, /, **variables: Any) -> "pd.DataFrame":
        """Run DuckDB SQL over `runs`, `iterations`, `progress`, `refits` and `features`.

        A file of queries/ can stand where a table can: `FROM expected_running_time`.
        `parameters` fill `?` or `$name`; `variables` are what `getvariable('name')` returns.
        """

        def attempt() -> "pd.DataFrame":
            batches = views.list_batches(self.path, self.selection)
            with views.noticing_removal(batches):
                return _execute(batches, query, parameters, variables)

        try:
            return despite_compaction(attempt)
        except duckdb.Error as error:
            raise Failure(f"the query failed: {error}") from None

    def query(self, name: str, /, **variables: Any) -> "pd.DataFrame":
        """Run a file of queries/, with the parameters that its opening comment lists.

        >>> archive.query("dimension_frequency", top=5)
        """
        text = query_text(name)
        self.require_runs()
        return self.sql(text, **variables)

    def summary(self) -> "pd.DataFrame":
        """What the selection holds, by study and dimension."""
        self.require_runs()
        return self.sql(SUMMARY)

    def studies(self) -> dict[str, Study]:
        """The settings and library versions of each selected study."""
        names = dict.fromkeys(batch.cell.study for batch in self.batches())
        return {name: read_study(self.path, name) for name in names}

    def batches(self) -> list[Batch]:
        """The stored batches that hold the selected runs, for work that streams."""
        self.require_runs()
        return despite_compaction(lambda: views.list_batches(self.path, self.selection))

    def fingerprint(self) -> str:
        """A text that changes whenever the selected data does."""
        names = [(batch.cell, batch.name) for batch in self.batches()]
        within = [sorted(self.selection.get(key, [])) for key in ("instance", "run")]
        return checksum(repr((names, within)).encode())

    def __fspath__(self) -> str:
        """An archive can stand wherever its folder can."""
        return str(self.path)

    def __repr__(self) -> str:
        return f"{self._title()}\n{self.sql(SUMMARY).to_string(index=False)}"

    def _repr_html_(self) -> str:
        return f"<p>{html.escape(self._title())}</p>{self.sql(SUMMARY).to_html(index=False)}"

    def _title(self) -> str:
        chosen = ", ".join(f"{key}={values!r}" for key, values in self.selection.items())
        return f"Archive({str(self.path)!r})" + (f".select({chosen})" if chosen else "")

    def require_runs(self) -> None:
        cells = layout.cells(self.path / "runs", self.selection)
        if not any(layout.batch_names(self.path, "runs", cell) for cell in cells):
            raise DredesError(f"the archive {self.path} is empty: it has no finished runs")

    def _find(self, key: str, values: list[Any]) -> list[Any]:
        """The stored values that `values` mean. Every name must exist, and at least one number."""
        if key in layout.Cell._fields:
            cells = layout.cells(self.path / "runs", self.selection)
            filled = (cell for cell in cells if layout.batch_names(self.path, "runs", cell))
            stored = sorted({getattr(cell, key) for cell in filled})
        else:
            stored = self.sql(f"SELECT DISTINCT {key} FROM runs ORDER BY ALL")[key].tolist()
        if key in TEXT_KEYS and values:
            return [_find_name(key, str(name), stored) for name in values]
        try:
            found = sorted(set(map(operator.index, values)) & set(stored))
        except TypeError:
            raise DredesError(f"{key} takes whole numbers, not {values!r}") from None
        if not found:
            raise DredesError(f"no runs have {key} {values!r}{did_you_mean('', stored)}")
        return found


def _find_name(key: str, name: str, stored: list[str]) -> str:
    if name in stored:
        return name
    alike = [other for other in stored if _parts(str(other)) == _parts(name)]
    if len(alike) != 1:
        raise DredesError(f"no runs have {key} {name!r}{did_you_mean(name, stored)}")
    return alike[0]


def _parts(name: str) -> list[str]:
    """Modules come in any order, and macOS writes an accent apart from its letter."""
    return sorted(unicodedata.normalize("NFC", name).split("+"))


def _execute(
    batches: list[Batch], query: str, parameters: Parameters, variables: Mapping[str, Any]
) -> "pd.DataFrame":
    with views.connect() as connection:
        if not connection.extract_statements(query):
            raise DredesError("the query is empty")
        names = sources(query, VIEWS)
        known = variable_names([query, *(query_text(n) for n in names if n not in VIEWS)])
        for name, value in variables.items():
            if name.lower() not in known:  # it would silently leave the default in force
                raise DredesError(f"the query has no variable {name!r}{did_you_mean(name, known)}")
            connection.execute(f'SET VARIABLE "{name}" = ?', [_plain(value)])
        # Only what the query names gets a view, since a view's files must all be checked.
        for name in names:
            select = _definition(name, batches)
            connection.execute(f'CREATE VIEW "{name}" WITH (defer_binding) AS {select}')
        with status("Querying"):
            return connection.execute(query, _plain(parameters)).df()


def _plain(value: Any) -> Any:
    """NumPy's numbers, which is what a frame gives back, as Python's, which DuckDB takes."""
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | range):
        return [_plain(item) for item in value]
    return value.tolist() if hasattr(value, "tolist") else value


def _definition(name: str, batches: list[Batch]) -> str:
    if name == "features":
        from dredes_analysis.store import feature_cache

        return feature_cache.view_sql(batches)
    return views.view_sql(batches, name) if name in TABLES else query_text(name)

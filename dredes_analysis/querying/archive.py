"""`Archive`: a selection of stored runs that answers SQL."""

import copy
import html
import operator
import unicodedata
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any

lazy import duckdb
lazy import pandas as pd

from dredes_analysis.common.errors import DredesError, Failure, did_you_mean
from dredes_analysis.common.files import checksum
from dredes_analysis.querying.named_queries import query_text
from dredes_analysis.store import Batch, Cell, Store, StudyRecord
lazy from dredes_analysis.querying.execution import Parameters, execute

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

    >>> archive = da.Archive("archive").select(study="quick", function_id=[1, 2])
    >>> archive.sql("SELECT * FROM runs WHERE algorithm = ?", ["active"])
    """

    def __init__(self, path: str | Path = "archive") -> None:
        self.store = Store(path)
        self.path = self.store.root
        self.selection: dict[str, list[Any]] = {}
        self.store.format_version()

    def select(self, **wanted: Any) -> Archive:
        """Narrow the view by study, algorithm, suite, dimension, function_id, instance or run.

        Each takes one value or several. An algorithm's modules may come in any order, and a
        function may be given by its name.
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

    def sql(self, query: str, parameters: Parameters = None, /, **variables: Any) -> pd.DataFrame:
        """Run DuckDB SQL over the archive's tables, such as `runs` and `iterations`.

        A file of queries/ can stand where a table can: `FROM expected_running_time`.
        `parameters` fill `?` or `$name`; `variables` are what `getvariable('name')` returns, but
        a DataFrame or Series among them becomes a table of that name, with its index as columns.

        >>> kinds = pd.DataFrame({"function_id": [1, 2], "kind": ["round", "long"]})
        >>> archive.sql("FROM runs JOIN kinds USING (function_id)", kinds=kinds)
        """
        try:
            return self.store.read(
                self.selection, partial(execute, self.store, query, parameters, variables)
            )
        except duckdb.Error as error:
            raise Failure(f"the query failed: {error}") from None

    def query(self, name: str, /, **variables: Any) -> pd.DataFrame:
        """Run a file of queries/, with the parameters that its opening comment lists.

        >>> archive.query("dimension_frequency", top=5)
        """
        result = self.sql(query_text(name), **variables)
        if result.empty:
            self.require_runs()
        return result

    def summary(self) -> pd.DataFrame:
        """What the selection holds, by study and dimension."""
        self.require_runs()
        return self.sql(SUMMARY)

    def studies(self) -> dict[str, StudyRecord]:
        """The settings and library versions of each selected study."""
        names = dict.fromkeys(batch.cell.study for batch in self.batches())
        return {name: self.store.study(name) for name in names}

    def batches(self) -> list[Batch]:
        """The stored batches that hold the selected runs, for work that streams."""
        self.require_runs()
        return self.store.batches(self.selection)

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
        if not self.store.cells(self.selection):
            self.store.batches(self.selection)  # which names a file that has been lost
            raise DredesError(f"the archive {self.path} is empty: it has no finished runs")

    def _find(self, key: str, values: list[Any]) -> list[Any]:
        """The stored values that `values` mean. Every name must exist, and at least one number."""
        if key in Cell._fields:
            stored = sorted({getattr(cell, key) for cell in self.store.cells(self.selection)})
        else:
            stored = self.sql(f"SELECT DISTINCT {key} FROM runs ORDER BY ALL")[key].tolist()
        if key == "function_id" and any(isinstance(value, str) for value in values):
            values = [number for value in values for number in self._function_ids(value)]
        if key in TEXT_KEYS and values:
            return [_find_name(key, str(name), stored) for name in values]
        try:
            found = sorted(set(map(operator.index, values)) & set(stored))
        except TypeError:
            raise DredesError(f"{key} takes whole numbers, not {values!r}") from None
        if not found:
            raise DredesError(f"no runs have {key} {values!r}{did_you_mean('', stored)}")
        return found

    def _function_ids(self, function: Any) -> list[Any]:
        if not isinstance(function, str):
            return [function]
        named = self.sql("SELECT DISTINCT function_name, function_id FROM runs").dropna()
        name = _find_name("function", function, sorted(set(named["function_name"])))
        return named["function_id"][named["function_name"] == name].tolist()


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

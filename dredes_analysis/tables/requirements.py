"""What an archive has logged, and what to say when an analysis needs more."""

from collections.abc import Iterable
from typing import Any

import pandas as pd

from dredes_analysis.common.errors import DredesError, did_you_mean
from dredes_analysis.querying.archive import Archive
from dredes_analysis.store import COLUMNS, IDENTITY

MOST_ENTRANTS_NAMED = 8

# The analyses that an archive supports when the query finds a row.
ANALYSES = {
    "FROM run_results": ["final_values", "targets_hit"],
    "FROM run_results WHERE evaluations IS NOT NULL": [
        "expected_running_time",
        "ecdf",
        "attainment",
        "aocc",
        "fixed_budget",
        "convergence",
    ],
    "FROM contestants WHERE has_rival": ["compare", "rank"],
    "FROM runs WHERE cpu_seconds IS NOT NULL AND generations > 0": ["cpu_time_table"],
    "FROM iterations WHERE sampled_dimension IS NOT NULL": ["dimension_frequency"],
}


class Inapplicable(DredesError):
    """An analysis that these runs cannot support. `reason` says why to the reader of a report."""

    def __init__(self, message: str, reason: str = "") -> None:
        super().__init__(message)
        self.reason = reason or message


def available_series(archive: Archive) -> list[str]:
    """The numeric columns of `iterations` that at least one selected run has logged.

    >>> "sigma" in available_series(archive)
    True
    """
    return _logged(archive, _series_columns(archive))


def available_vectors(archive: Archive, among: Iterable[str] | None = None) -> list[str]:
    """The list columns of `iterations`, such as "v", that at least one selected run has logged.

    >>> available_vectors(archive)
    []
    """
    columns = archive.sql("DESCRIBE iterations")
    vectors = columns["column_name"][columns["column_type"] == "DOUBLE[]"].tolist()
    return _logged(archive, [name for name in vectors if among is None or name in among])


def require_series(archive: Archive, names: Iterable[str], analysis: str) -> None:
    """Refuse an analysis if no selected run has logged one of the series that it needs.

    >>> require_series(archive, ["sigma", "ps_norm"], "the feature set 'paper32'")
    """
    names, columns = list(names), _series_columns(archive)
    logged = _logged(archive, [name for name in names if name in columns])
    if missing := [name for name in names if name not in logged]:
        unknown = [name for name in missing if name not in COLUMNS["iterations"]]
        hint = did_you_mean(unknown[0], available_series(archive)) if unknown else ""
        needs = f"the series {', '.join(map(repr, missing))}"
        raise lacking(archive, analysis, needs, hint)


def measured(archive: Archive, query: str, analysis: str = "", /, **variables: Any) -> pd.DataFrame:
    """The result of a query about objective values, refused if it has no rows."""
    table = archive.query(query, **variables)
    if table.empty:
        needs = {
            "FROM run_results WHERE evaluations IS NOT NULL": "a known dimension",
            "FROM run_results": "'evaluations'",
            "FROM runs WHERE NOT cut_off": "'f_best' or 'precision'",
            "SELECT 1": "a run that was not cut off",
        }
        lacked = next(what for test, what in needs.items() if _finds_a_row(archive, test))
        raise lacking(archive, analysis or query, lacked)
    return table


def lacking(archive: Archive, analysis: str, needs: str, hint: str = "") -> Inapplicable:
    """The error for an analysis whose data is not there, listing the analyses that do apply."""
    lack = f"needs {needs}, which the runs of {', '.join(archive.studies())} lack"
    message = f"{analysis} {lack}{hint}{'' if hint.endswith('?') else '.'}"
    return Inapplicable(f"{message} {_alternatives(archive, analysis)}", f"It {lack}.")


def without_rivals(archive: Archive, analysis: str) -> Inapplicable:
    """The error for a comparison in which nobody meets anybody, with each entrant's reason."""
    reasons = archive.query("entrants").dropna(subset="left_out").drop_duplicates("entrant")
    named = (reasons["entrant"] + ": " + reasons["left_out"]).head(MOST_ENTRANTS_NAMED)
    lack = "needs two algorithms that meet on a function of one suite and dimension"
    lack += f" ({'; '.join(named)})." if len(named) else "."
    return Inapplicable(f"{analysis} {lack} {_alternatives(archive, analysis)}", f"It {lack}")


def _alternatives(archive: Archive, analysis: str) -> str:
    applying = [
        ", ".join(names)
        for query, names in ANALYSES.items()
        if analysis not in names and _finds_a_row(archive, query)
    ]
    if series := available_series(archive):
        applying.append(f"series_over_time and extract_features on {', '.join(series)}")
    return f"These analyses do apply: {'; '.join(applying) or 'SQL over the runs'}"


def _finds_a_row(archive: Archive, query: str) -> bool:
    return not archive.sql(f"{query} LIMIT 1").empty


def _series_columns(archive: Archive) -> list[str]:
    columns = archive.sql("FROM iterations LIMIT 0").select_dtypes("number")
    return [name for name in columns if name not in (*IDENTITY, "generation")]


def _logged(archive: Archive, columns: list[str]) -> list[str]:
    """Those that have a value. Each search ends at the first that it finds."""
    if not columns:
        return []
    quoted = (name.replace('"', '""') for name in columns)
    searches = [
        f'(SELECT {position} AS position FROM iterations WHERE "{name}" IS NOT NULL LIMIT 1)'
        for position, name in enumerate(quoted)
    ]
    return [columns[found] for found in sorted(archive.sql(" UNION ALL ".join(searches)).position)]

"""What an archive has logged, and what to say when an analysis needs more."""

from collections.abc import Iterable

from dredes_analysis.common.errors import DredesError, did_you_mean
from dredes_analysis.querying.archive import Archive
from dredes_analysis.store import COLUMNS, IDENTITY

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
    (
        "SELECT 1 FROM run_results GROUP BY lower(suite), dimension, function_id "
        "HAVING count(DISTINCT (study, algorithm)) > 1"
    ): ["compare", "rank"],
    "FROM runs WHERE cpu_seconds IS NOT NULL AND generations > 0": ["cpu_time_table"],
    "FROM iterations WHERE sampled_dimension IS NOT NULL": ["dimension_frequency"],
}


def available_series(archive: Archive) -> list[str]:
    """The numeric columns of `iterations` that at least one selected run has logged.

    >>> "sigma" in available_series(archive)
    True
    """
    return _logged(archive, _series_columns(archive))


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


def lacking(archive: Archive, analysis: str, needs: str, hint: str = "") -> DredesError:
    """The error for an analysis whose data is not there, listing the analyses that do apply."""
    applying = [
        ", ".join(names)
        for query, names in ANALYSES.items()
        if analysis not in names and len(archive.sql(f"{query} LIMIT 1"))
    ]
    if series := available_series(archive):
        applying.append(f"series_over_time and extract_features on {', '.join(series)}")
    return DredesError(
        f"{analysis} needs {needs}, which the runs of {', '.join(archive.studies())} lack{hint}"
        f"{'' if hint.endswith('?') else '.'} These analyses do apply: "
        f"{'; '.join(applying) or 'SQL over the runs'}"
    )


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

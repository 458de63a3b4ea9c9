"""The archive's tables as DuckDB views that hold whole, checked runs, each once."""

import glob
import tempfile
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import duckdb

from dredes_analysis.store import layout
from dredes_analysis.store.batches import Batch, BatchGone, batches_in, conflict
from dredes_analysis.store.checked import checked_files
from dredes_analysis.store.files import CHECKSUM_DIGITS
from dredes_analysis.store.schema import COLUMNS, IDENTITY, PARTITIONS
from dredes_analysis.store.studies import is_being_removed, read_study


@contextmanager
def connect() -> Iterator[duckdb.DuckDBPyConnection]:
    """A DuckDB session that fetches no extensions and spills outside the user's folders."""
    with (
        tempfile.TemporaryDirectory(prefix="dredes-") as spill,
        duckdb.connect(
            config={"autoinstall_known_extensions": False, "temp_directory": spill}
        ) as connection,
    ):
        connection.execute(
            "SET parquet_metadata_cache = true; SET enable_external_file_cache = false;"
            "SET python_enable_replacements = false; SET enable_progress_bar = false"
        )
        yield connection


def list_batches(root: Path, wanted: Mapping[str, Collection[Any]]) -> list[Batch]:
    """The batches that hold the runs with the wanted identity values, each run in one of them."""
    cells = layout.cells(root / "runs", wanted)
    suites = {
        name: read_study(root, name).settings.get("suite")
        for name in {cell.study for cell in cells}
        if not is_being_removed(root, name)
    }
    studies = {name for name, suite in suites.items() if suite in wanted.get("suite", [suite])}
    instances, runs = (
        frozenset(wanted[key]) if key in wanted else None for key in ("instance", "run")
    )
    batches = [
        replace(batch, instances=instances, runs=runs)
        for cell in cells
        if cell.study in studies
        for batch in batches_in(root, cell)
    ]
    duplicates = find_duplicates(batches)
    return [replace(batch, duplicates=frozenset(duplicates[batch.name])) for batch in batches]


def find_duplicates(batches: Sequence[Batch]) -> Mapping[str, set[str]]:
    """By batch name, the runs that an earlier batch has too, as after copying archives together."""
    per_cell = Counter(batch.cell for batch in batches)
    duplicates = defaultdict(set)
    if files := checked_files([batch for batch in batches if per_cell[batch.cell] > 1], "runs"):
        with connect() as connection, noticing_removal(files.values()):
            repeated = connection.execute(f"""
                WITH stored AS (
                    SELECT run_id, fingerprint, parse_filename(filename, true) AS batch
                    FROM {_read_parquet(files)})
                SELECT run_id, count(DISTINCT fingerprint), list(batch ORDER BY batch)
                FROM stored
                WHERE run_id IN (SELECT run_id FROM stored GROUP BY ALL HAVING count(*) > 1)
                GROUP BY run_id ORDER BY run_id
            """).fetchall()
        for run_id, versions, names in repeated:
            if versions > 1:
                raise conflict(run_id)
            for name in names[1:]:
                duplicates[name].add(run_id)
    return duplicates


@contextmanager
def noticing_removal(batches: Iterable[Batch]) -> Iterator[None]:
    """Raise `BatchGone` in place of a DuckDB error that came from a file's disappearing."""
    try:
        yield
    except duckdb.Error:
        for batch in batches:
            if not batch.path("runs").exists():
                raise BatchGone(batch.path("runs")) from None
        raise


def view_sql(batches: Sequence[Batch], table: str) -> str:
    """The SELECT statement behind a table's view."""
    files = checked_files(batches, table)
    if not files:
        types = PARTITIONS | COLUMNS[table]
        columns = ", ".join(
            f'NULL::{types[n]} AS "{n}"' for n in dict.fromkeys([*IDENTITY, *types])
        )
        return f"SELECT {columns} WHERE false"
    return select_sql(files)


def select_sql(files: Mapping[str, Batch]) -> str:
    """The selected runs' rows in files whose names begin with their batch's."""
    batches = list(files.values())
    # DuckDB's own Hive reading would also take columns from folders above the archive, such as
    # seed=1. Filters on these expressions still skip files.
    partitions = ", ".join(
        f"url_decode(parse_path(filename)[{depth}][{len(name) + 2}:])::{kind} AS {name}"
        for depth, (name, kind) in enumerate(PARTITIONS.items(), start=-len(PARTITIONS) - 1)
    )
    conditions = ["true"]
    for column, values in (("instance", batches[0].instances), ("run", batches[0].runs)):
        if values is not None:
            conditions.append(f"{column} IN ({', '.join(f'{value:d}' for value in values)})")
    if copies := [f"{batch.name} {run_id}" for batch in batches for run_id in batch.duplicates]:
        conditions.append(
            f"parse_filename(filename)[:{CHECKSUM_DIGITS}] || ' ' || run_id "
            f"NOT IN (SELECT unnest({_text_list(copies)}))"
        )
    return (
        f"SELECT run_id, {partitions}, * EXCLUDE (run_id, filename) "
        f"FROM {_read_parquet(files)} WHERE {' AND '.join(conditions)}"
    )


def _read_parquet(paths: Iterable[str]) -> str:
    files = _text_list(map(glob.escape, paths))
    return (
        f"read_parquet({files}, hive_partitioning = false, union_by_name = true, filename = true)"
    )


def _text_list(texts: Iterable[str]) -> str:
    """A list literal, for views, which take no parameters."""
    return "[" + ", ".join("'" + text.replace("'", "''") + "'" for text in texts) + "]"

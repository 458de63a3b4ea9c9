"""The archive's tables as DuckDB views that hold whole, checked runs, each once."""

import glob
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager

import duckdb

from dredes_analysis.common.database import sql_text
from dredes_analysis.common.files import CHECKSUM_DIGITS
from dredes_analysis.store.batches import Batch, FileGone
from dredes_analysis.store.checked import checked_files
from dredes_analysis.store.schema import COLUMNS, DEFAULTS, IDENTITY, PARTITIONS


@contextmanager
def noticing_removal(batches: Iterable[Batch]) -> Iterator[None]:
    """Raise `FileGone` in place of a DuckDB error that came from a file's disappearing."""
    try:
        yield
    except duckdb.Error:
        for batch in batches:
            if not batch.path("runs").exists():
                raise FileGone(batch.path("runs")) from None
        raise


def table_sql(batches: Sequence[Batch], table: str) -> str:
    """The SELECT statement behind a table's view."""
    types = PARTITIONS | COLUMNS[table]
    select = empty_sql({name: types[name] for name in (*IDENTITY, *types)})
    if files := checked_files(batches, table):
        # The empty table supplies the columns that are younger than the files.
        select = f"{select} UNION ALL BY NAME {select_sql(files)}"
    if defaults := DEFAULTS.get(table):
        filled = ", ".join(f"coalesce({name}, {x}) AS {name}" for name, x in defaults.items())
        select = f"SELECT * REPLACE ({filled}) FROM ({select})"
    return select


def empty_sql(types: Mapping[str, str]) -> str:
    columns = ", ".join(f'NULL::{kind} AS "{name}"' for name, kind in types.items())
    return f"SELECT {columns} WHERE false"


def select_sql(files: Mapping[str, Batch]) -> str:
    """The selected runs' rows in files whose names begin with their batch's."""
    batches = list(files.values())
    paths = ", ".join(sql_text(glob.escape(path)) for path in files)
    rows = (
        f"read_parquet([{paths}], hive_partitioning = false, union_by_name = true, filename = true)"
    )
    conditions = ["true"]
    if changes := {
        f"('{batch.name}', {instance:d}, {run:d}, {'NULL' if served is None else served}::BIGINT)"
        for batch in batches
        for instance, run, served in batch.renumbered
    }:
        # No series can have a name with a space, so these cannot clash with a user's.
        rows = f"""(
            SELECT stored.* REPLACE (
                if("the batch" IS NULL, run, "new run") AS run,
                if("the batch" IS NULL, run_id, rtrim(run_id, '0123456789') || "new run") AS run_id)
            FROM {rows} AS stored
            LEFT JOIN (VALUES {", ".join(sorted(changes))})
                AS changes("the batch", "the instance", "the run", "new run")
                ON "the batch" = parse_filename(filename)[:{CHECKSUM_DIGITS}]
                AND "the instance" = instance AND "the run" = run)"""
        conditions.append("run IS NOT NULL")
    for column, values in (("instance", batches[0].instances), ("run", batches[0].runs)):
        if values is not None:
            conditions.append(f"{column} IN ({', '.join(f'{value:d}' for value in values)})")
    # DuckDB's own Hive reading would also take columns from folders above the archive, such as
    # seed=1. Filters on these expressions still skip files.
    partitions = ", ".join(
        f"url_decode(parse_path(filename)[{depth}][{len(name) + 2}:])::{kind} AS {name}"
        for depth, (name, kind) in enumerate(PARTITIONS.items(), start=-len(PARTITIONS) - 1)
    )
    return (
        f"SELECT run_id, {partitions}, * EXCLUDE (run_id, filename) "
        f"FROM {rows} WHERE {' AND '.join(conditions)}"
    )

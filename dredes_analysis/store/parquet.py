"""A table as Arrow holds it and as Parquet stores it."""

from collections.abc import Mapping
from functools import cache

lazy import pyarrow as pa
lazy import pyarrow.parquet as pq

from dredes_analysis.store.schema import DEFAULTS


@cache
def arrow_type(kind: str) -> pa.DataType:
    """Arrow's type for one of DuckDB's."""

    if kind.endswith("[]"):
        return pa.list_(arrow_type(kind.removesuffix("[]")))
    names = {"VARCHAR": "string", "BIGINT": "int64", "DOUBLE": "float64", "BOOLEAN": "bool"}
    return pa.type_for_alias(names[kind])


def conform(table: str, rows: pa.Table, types: Mapping[str, str]) -> pa.Table:
    """The columns of `types` in their order, then any others. One that `rows` lacks is NULL."""

    given = dict(zip(rows.column_names, rows.columns, strict=True))
    nulls = cache(lambda kind: pa.nulls(len(rows), arrow_type(kind)))  # one array serves them all
    columns = {name: given[name] if name in given else nulls(kind) for name, kind in types.items()}
    for name, default in DEFAULTS.get(table, {}).items():
        if name in columns:
            columns[name] = columns[name].fill_null(default)
    return pa.table(columns | {name: given[name] for name in given if name not in columns})


def parquet_bytes(
    table: pa.Table, metadata: Mapping[str, str] | None = None, rows_per_group: int = 131_072
) -> memoryview:
    """A table as a Parquet file, encoded for series of floats."""

    encodings, texts = {}, []
    for field in table.schema:
        kind, name = field.type, field.name
        if pa.types.is_list(kind) or pa.types.is_fixed_size_list(kind):
            kind, name = kind.value_type, f"{name}.list.element"
        if pa.types.is_floating(kind):
            encodings[name] = "BYTE_STREAM_SPLIT"
        elif pa.types.is_integer(kind):
            encodings[name] = "DELTA_BINARY_PACKED"
        elif not pa.types.is_boolean(kind):
            texts.append(name)
    sink = pa.BufferOutputStream()
    with pq.ParquetWriter(
        sink,
        table.schema,
        compression="zstd",
        compression_level=1,
        use_dictionary=texts,
        column_encoding=encodings,
        # Parquet's statistics ignore NaN, so filters on floats could skip rows that match.
        write_statistics=[f.name for f in table.schema if not pa.types.is_floating(f.type)],
        write_batch_size=65_536,
        store_schema=False,
    ) as writer:
        writer.write_table(table, row_group_size=rows_per_group)
        writer.add_key_value_metadata(dict(metadata or {}))
    return memoryview(sink.getvalue())

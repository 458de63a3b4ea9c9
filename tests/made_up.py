"""Writing made-up runs from rows that a test has put together."""

import numpy as np
import pyarrow as pa

from dredes_analysis.store import Cell, Labels, Run, Store


def write_rows(root, cell, runs, details, suite="bbob"):
    """`runs` is an Arrow table, and each table of `details` has `position`, the row in `runs`."""
    store, cell, made = Store(root), Cell(*cell), []
    store.register(cell.study, {"suite": suite, "source": "own data"})
    for position, row in enumerate(runs.to_pylist()):
        function = cell.function_id, row.get("function_name")
        labels = Labels(cell.algorithm, suite, *function, cell.dimension, bool(row.get("maximize")))
        tables = {name: _rows_of(position, rows) for name, rows in details.items()}
        made.append(Run(labels, row["instance"], row["fingerprint"], row, tables))
    return store.write(cell, made)


def _rows_of(position, rows):
    own = rows.filter(np.asarray(rows["position"]) == position).drop("position")
    return {
        name: column.to_pylist() if pa.types.is_list(column.type) else column.to_numpy()
        for name, column in zip(own.column_names, own.columns, strict=True)
    }

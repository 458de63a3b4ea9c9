"""Adding imported or recorded runs, which get their numbers from the archive."""

import itertools
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa

from dredes_analysis.store.batches import batches_in
from dredes_analysis.store.layout import Cell
from dredes_analysis.store.maintenance import compact_cell
from dredes_analysis.store.writing import Details, commit, stored_runs, writing

# Runs that come one at a time would otherwise each keep a file, and every write reads them all.
COMPACT_EVERY = 32


def append_runs(root: str | Path, cell: Cell, runs: pa.Table, details: Details) -> int:
    """Like `write_runs`, for all of `runs`, which have no `run` number yet.

    A run whose fingerprint the cell has is skipped. The others get their instance's lowest free
    numbers, so importing again after a repair gives a run its old number back.
    """
    root = Path(root)
    with writing(root, cell):
        present = stored_runs(root, cell)
        known = set(present.values())
        free: dict[int, Iterator[int]] = {}
        new, numbers = [], np.zeros(len(runs), np.int64)
        labels = zip(runs["instance"].to_pylist(), runs["fingerprint"].to_pylist(), strict=True)
        for position, (instance, fingerprint) in enumerate(labels):
            if fingerprint not in known:
                known.add(fingerprint)
                new.append(position)
                candidates = free.setdefault(instance, itertools.count(1))
                numbers[position] = next(n for n in candidates if (instance, n) not in present)
        commit(root, cell, runs.append_column("run", pa.array(numbers)), details, new)
        if len(batches_in(root, cell)) % COMPACT_EVERY == 0:
            compact_cell(root, cell)
    return len(new)

"""Noticing a run that was imported before, while it was still going on.

Tables and pycma's files do not mark a run's end, so the grown run looks like a new one.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator

import numpy as np

from dredes_analysis.common.errors import DredesError
from dredes_analysis.store import Cell, Run, Store

COMPARED = ("generation", "evaluations", "f_best", "sigma")


def refuse_grown_runs(
    store: Store, cell: Cell, runs: list[Run], in_source: Collection[str]
) -> None:
    """`in_source` are the fingerprints of all runs in the files: those are runs of their own."""
    by_start = defaultdict(list)
    for run in runs:
        if iterations := run.tables.get("iterations"):
            by_start[run.instance, iterations["f_best"][0]].append(iterations)
    if not by_start:
        return
    for run_id, instance, stored in _stored_series(store, cell, in_source):
        for new in by_start.get((instance, stored["f_best"][0]), []):
            shorter, longer = sorted(len(series["f_best"]) for series in (stored, new))
            if shorter < longer and all(
                np.array_equal(stored[name][:shorter], new[name][:shorter], equal_nan=True)
                for name in new.keys() & stored
            ):
                raise DredesError(
                    f"the archive's run {run_id} and a run in these files begin with the same "
                    f"{shorter} rows, so one is an unfinished copy of the other and would count "
                    f"twice. `dredes remove` the study {cell.study!r} and import the finished "
                    "files; if they really are two runs, import both in one go"
                )


def _stored_series(
    store: Store, cell: Cell, skipped: Collection[str]
) -> Iterator[tuple[str, int, dict[str, np.ndarray]]]:
    for batch in store.batches({key: [value] for key, value in cell._asdict().items()}):
        runs = batch.read("runs", ["run_id", "instance", "fingerprint"]).to_pylist()
        wanted = {
            run["run_id"]: run["instance"] for run in runs if run["fingerprint"] not in skipped
        }
        if wanted:
            rows = batch.read("iterations", ["run_id", *COMPARED]).to_pandas()
            columns = {name: rows[name].to_numpy() for name in COMPARED}
            for run_id, own in rows.groupby("run_id").indices.items():
                if run_id in wanted:
                    yield run_id, wanted[run_id], {name: x[own] for name, x in columns.items()}

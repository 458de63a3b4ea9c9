"""The runs that an archive holds already, as far as an import has to compare with them."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np
lazy import pyarrow as pa

from dredes_analysis.store import IDENTITY, OWN_DATA, Batch, Columns, Labels, Store

_READ = (
    *("run_id", "instance", "fingerprint", "source", "seed", "f_opt", "f_best", "precision"),
    *("evaluations", "suite", "function_name", "maximize", "cut_off"),
)


@dataclass(slots=True, eq=False)
class HeldRun:
    batch: Batch
    labels: Labels
    run_id: str
    instance: int
    fingerprint: str
    source: str | None  # None for recorded runs, and for those that 0.1.0 imported
    seed: int | None
    f_opt: float | None
    f_best: float | None
    precision: float | None
    evaluations: int | None

    @property
    def study(self) -> str:
        return self.batch.cell.study


def held_runs(
    store: Store, studies: Collection[str] | None, wanted: dict[str, Any]
) -> list[HeldRun]:
    """The complete runs of `studies`, or else of all that the runner did not make."""
    if not store.exists:
        return []
    store.format_version()
    if studies is None:
        names = store.study_names()
        studies = [name for name in names if store.study(name).settings.get("source") == OWN_DATA]
    return store.read(wanted | {"study": studies}, lambda found: [*_runs_of(found)])


def _runs_of(batches: list[Batch]) -> Any:
    for batch in batches:
        cell = batch.cell
        rows = zip(*batch.read("runs", _READ).to_pydict().values(), strict=True)
        for *row, suite, name, maximize, cut_off in rows:
            labels = Labels(cell.algorithm, suite, cell.function_id, name, cell.dimension, maximize)
            if not cut_off:
                yield HeldRun(batch, labels, *row)


class Curves:
    """Each held run's `iterations`, or else its `progress`. A batch is read when first needed."""

    def __init__(self) -> None:
        self._by_batch: dict[Batch, dict[str, Columns]] = {}

    def of(self, run: HeldRun) -> Columns:
        if run.batch not in self._by_batch:
            self._by_batch[run.batch] = _split(run.batch, "progress") | _split(
                run.batch, "iterations"
            )
        return self._by_batch[run.batch].get(run.run_id, {})


def _split(batch: Batch, table: str) -> dict[str, Columns]:
    """Without the columns in which a run has no value."""
    if not len(rows := batch.read(table)):
        return {}
    columns = {
        name: column.cast(pa.float64(), safe=False).to_numpy()
        for name, column in zip(rows.column_names, rows.columns, strict=True)
        if name not in IDENTITY and pa.types.is_primitive(column.type)
        if column.null_count < len(column)
    }
    instance, run = rows["instance"].to_numpy(), rows["run"].to_numpy()
    starts = np.flatnonzero(np.r_[True, (np.diff(instance) != 0) | (np.diff(run) != 0)])
    has = {name: np.logical_or.reduceat(~np.isnan(x), starts) for name, x in columns.items()}
    bounds = [*starts.tolist(), len(rows)]
    return {
        run_id: {name: x[bounds[n] : bounds[n + 1]] for name, x in columns.items() if has[name][n]}
        for n, run_id in enumerate(rows["run_id"].take(starts).to_pylist())
    }

"""A batch's series as arrays, and the rule for which runs can be described."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from dredes_analysis.common.errors import DredesError
from dredes_analysis.store import Batch

SHORTEST = 2

# Each completes "3 runs …".
TOO_SHORT = "are too short"
GAPS = "skip generations"
NOT_LOGGED = "have no logged generations"


@dataclass(frozen=True)
class Series:
    """The rows of a batch, and where each usable run lies in them."""

    columns: dict[str, np.ndarray]
    runs: np.ndarray  # (runs, 2): instance and run
    starts: np.ndarray
    lengths: np.ndarray
    left_out: dict[str, str]  # the reason, by run_id


def read_series(batch: Batch, names: Sequence[str], length: int | None, shortest: int) -> Series:
    """A run is usable if each series is finite in every generation from 1 to `length`.

    With `length=None` that is to the run's end, which must not come before `shortest`.
    """
    rows = batch.read("iterations", list(dict.fromkeys(["instance", "run", "generation", *names])))
    columns = {name: _floats(rows, name) for name in names}
    instance, run, generation = (rows[key].to_numpy() for key in ("instance", "run", "generation"))
    is_first = np.ones(len(rows), dtype=bool)
    is_first[1:] = (instance[1:] != instance[:-1]) | (run[1:] != run[:-1])
    starts = np.flatnonzero(is_first)
    logged = np.diff(starts, append=len(rows))
    lengths = logged if length is None else np.minimum(logged, length)

    def count_in_runs(condition: np.ndarray) -> np.ndarray:
        so_far = np.concatenate([[0], condition.cumsum()])
        return so_far[starts + lengths] - so_far[starts]

    expected = np.arange(1, len(rows) + 1) - starts.repeat(logged)
    faults = {GAPS: count_in_runs(generation != expected) > 0, TOO_SHORT: lengths < shortest}
    for name, values in columns.items():
        if not (finite := np.isfinite(values)).all():
            faults[f"lack {name!r}"] = count_in_runs(~np.isnan(values)) == 0
            faults[f"have missing or infinite values of {name!r}"] = count_in_runs(~finite) > 0

    runs = np.column_stack([instance[starts], run[starts]])
    run_ids = np.array([batch.cell.run_id(*pair) for pair in runs.tolist()], dtype=object)
    unlogged = set(batch.read("runs", ["run_id"])["run_id"].to_pylist()).difference(run_ids)
    left_out = dict.fromkeys(sorted(unlogged), NOT_LOGGED)
    usable = np.ones(len(runs), dtype=bool)
    for reason, applies in faults.items():
        left_out |= dict.fromkeys(run_ids[applies & usable], reason)
        usable &= ~applies
    return Series(columns, runs[usable], starts[usable], lengths[usable], left_out)


def _floats(rows: pa.Table, name: str) -> np.ndarray:
    kind = rows[name].type
    if not (pa.types.is_floating(kind) or pa.types.is_integer(kind) or pa.types.is_boolean(kind)):
        raise DredesError(f"{name!r} holds {kind}, but a series has one number a generation")
    return rows[name].cast(pa.float64(), safe=False).to_numpy()

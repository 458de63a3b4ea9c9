"""A batch's series as arrays, and the rule for which runs can be described."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from dredes_analysis.common.errors import DredesError
from dredes_analysis.features.reasons import Cause, Reason
from dredes_analysis.store import Batch

SHORTEST = 2


@dataclass(frozen=True)
class Series:
    """The wanted rows of a batch's usable runs, and where each run lies in them."""

    columns: dict[str, np.ndarray]
    runs: np.ndarray  # (runs, 2): instance and run
    starts: np.ndarray
    lengths: np.ndarray
    left_out: dict[str, Reason]  # by run_id


def read_series(
    batch: Batch,
    names: Sequence[str],
    length: int | None,
    shortest: int,
    optional: Sequence[str] = (),
    *,
    ended: bool = False,
) -> Series:
    """A run is usable if each named series is finite in every generation from 1 to `length`.

    With `length=None` that is to the run's end, which must not come before `shortest`. With
    `ended`, it must not be an interruption either.
    """
    wanted = dict.fromkeys(["instance", "run", "generation", *names, *optional])
    rows = batch.read("iterations", list(wanted))
    runs, firsts, logged = runs_in(rows)
    lengths = logged if length is None else np.minimum(logged, length)
    starts = lengths.cumsum() - lengths
    position = np.arange(lengths.sum()) - starts.repeat(lengths)
    if len(position) < len(rows):
        rows = rows.take(firsts.repeat(lengths) + position)
    columns = {name: floats(rows, name) for name in (*names, *optional)}

    def in_each_run(condition: np.ndarray) -> np.ndarray:
        return np.logical_or.reduceat(condition, starts)

    faults: dict[Reason, np.ndarray] = {
        (Cause.GAPS, ""): in_each_run(rows["generation"].to_numpy() != position + 1),
        (Cause.TOO_SHORT, ""): lengths < shortest,
    }
    for name in names:
        if not (finite := np.isfinite(columns[name])).all():
            faults[Cause.NO_SERIES, name] = ~in_each_run(~np.isnan(columns[name]))
            faults[Cause.NOT_FINITE, name] = in_each_run(~finite)

    run_ids = np.array([batch.cell.run_id(*pair) for pair in runs.tolist()], dtype=object)
    cut_off = dict(
        zip(*batch.read("runs", ["run_id", "cut_off"]).to_pydict().values(), strict=True)
    )
    if ended:
        faults[Cause.CUT_OFF, ""] = np.array([cut_off[run_id] for run_id in run_ids], bool)
    left_out: dict[str, Reason]
    left_out = dict.fromkeys(sorted(cut_off.keys() - set(run_ids)), (Cause.NOT_LOGGED, ""))
    usable = np.ones(len(runs), dtype=bool)
    for reason, applies in faults.items():
        left_out |= dict.fromkeys(run_ids[applies & usable], reason)
        usable &= ~applies
    if not usable.all():
        columns = {name: values[usable.repeat(lengths)] for name, values in columns.items()}
        runs, lengths = runs[usable], lengths[usable]
    return Series(columns, runs, lengths.cumsum() - lengths, lengths, left_out)


def runs_in(rows: pa.Table) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The instance and number of each run that has rows, its first row, and how many it has."""
    instance, run = rows["instance"].to_numpy(), rows["run"].to_numpy()
    is_first = np.ones(len(rows), dtype=bool)
    is_first[1:] = (instance[1:] != instance[:-1]) | (run[1:] != run[:-1])
    firsts = np.flatnonzero(is_first)
    return (
        np.column_stack([instance[firsts], run[firsts]]),
        firsts,
        np.diff(firsts, append=len(rows)),
    )


def floats(rows: pa.Table, name: str) -> np.ndarray:
    """A column, with NaN for NULL."""
    kind = rows[name].type
    if not (pa.types.is_floating(kind) or pa.types.is_integer(kind) or pa.types.is_boolean(kind)):
        raise DredesError(f"{name!r} holds {kind}, but a series has one number a generation")
    return rows[name].cast(pa.float64(), safe=False).to_numpy()

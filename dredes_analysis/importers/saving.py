"""Filing runs from outside the runner in a study, and writing them in batches."""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa

from dredes_analysis.importers.labels import Labels, function_number
from dredes_analysis.importers.runs import Columns, Run
from dredes_analysis.parallel import run_tasks
from dredes_analysis.store import layout
from dredes_analysis.store.appending import append_runs
from dredes_analysis.store.layout import Cell
from dredes_analysis.store.schema import COLUMNS, ROWS_PER_BATCH
from dredes_analysis.store.studies import check_settings, read_study, register_study

SOURCE = "own data"


@dataclass(frozen=True)
class Filing:
    """The cell that runs with given labels belong in, and the study settings that record it."""

    settings: dict[str, str]
    cells: dict[Labels, Cell]

    def sort(self, runs: list[Run]) -> dict[Cell, list[Run]]:
        by_cell = defaultdict(list)
        for run in runs:
            by_cell[self.cells[run.labels]].append(run)
        return by_cell


def file_under(root: Path, study: str, labels: Iterable[Labels]) -> Filing:
    """Find cells in a study for labels of one suite, or refuse. Writes nothing.

    An id belongs to one function of a study. ioh numbers wrapped problems in the order in which
    a script wraps them, so a second function that claims an id is numbered by its name instead.
    """
    stored = read_study(root, study).settings
    settings = {"source": SOURCE}
    cells = {}
    for label in dict.fromkeys(labels):
        settings["suite"] = label.suite
        name = label.function_name or ""
        meaning = f"{name} ({'maximised' if label.maximize else 'minimised'})".lstrip()
        stated = [] if label.function_id is None else [label.function_id]
        for number in itertools.chain(stated, itertools.count(function_number(name or meaning))):
            key = f"function {number}"
            if stored.setdefault(key, meaning) == meaning:
                break
        settings[key] = meaning
        layout.encode(label.algorithm)
        cells[label] = Cell(study, label.algorithm, label.dimension, number)
    check_settings(root, study, settings)
    return Filing(settings, cells)


def save(root: Path, study: str, filing: Filing, runs: list[Run]) -> dict[Cell, int]:
    """Write runs, and count for each cell those that it did not have."""
    register_study(root, study, filing.settings)
    by_cell = filing.sort(runs)
    added = run_tasks(partial(save_cell, root), by_cell.items(), "Writing runs", threads=True)
    return dict(zip(by_cell, added, strict=True))


def row_count(run: Run) -> int:
    return _length(run.progress) + _length(run.iterations)


def save_cell(root: Path, task: tuple[Cell, list[Run]]) -> int:
    # One batch after another, so that runs are numbered in the order of their files.
    cell, runs = task
    added = 0
    for batch in _batches(runs):
        details = {
            "progress": _stack([run.progress for run in batch]),
            "iterations": _stack([run.iterations for run in batch]),
        }
        added += append_runs(root, cell, _summaries(batch), details)
    return added


def _batches(runs: list[Run]) -> Iterator[list[Run]]:
    start = rows = 0
    for end, run in enumerate(runs, 1):
        rows += row_count(run)
        if rows >= ROWS_PER_BATCH or end == len(runs):
            yield runs[start:end]
            start, rows = end, 0


def _summaries(runs: list[Run]) -> pa.Table:
    names = dict.fromkeys(name for run in runs for name in run.summary)
    return pa.table(
        {
            "instance": [run.instance for run in runs],
            "fingerprint": [run.fingerprint for run in runs],
            "suite": [run.labels.suite for run in runs],
            "function_name": [run.labels.function_name for run in runs],
            "maximize": [run.labels.maximize for run in runs],
        }
        | {name: [run.summary.get(name) for run in runs] for name in names}
    )


def _stack(parts: list[Columns]) -> pa.Table:
    """The rows of several runs in one table. What a run lacks is NULL."""
    lengths = [_length(part) for part in parts]
    columns = {"position": np.repeat(np.arange(len(parts)), lengths)}
    for name in dict.fromkeys(name for part in parts for name in part):
        values = np.concatenate(
            [
                part[name] if name in part else np.full(length, np.nan)
                for part, length in zip(parts, lengths, strict=True)
            ]
        )
        column = pa.array(values, from_pandas=True)  # NaN becomes NULL
        columns[name] = column if name in COLUMNS["iterations"] else column.cast(pa.float64())
    return pa.table(columns)


def _length(columns: Columns) -> int:
    return len(next(iter(columns.values()), ()))

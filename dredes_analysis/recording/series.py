"""The series of a run while it is being recorded."""

import itertools
import math
from array import array

import numpy as np

from dredes_analysis.recording.adapters import State, series_of, shapes
from dredes_analysis.store import Columns

# Small NumPy calls between an optimiser's own would cost it a tenth of its time. So generations
# wait, and are summarised many at once.
WAITING_GENERATIONS = 512
WAITING_NUMBERS = 1_000_000


class Series:
    """Columns with a value for each generation, which is NaN where a generation gave none."""

    def __init__(self) -> None:
        self.length = 0
        self._columns: dict[str, array[float]] = {}
        self._rows: list[dict[str, float]] = []
        self._states: list[State | None] = []
        self._numbers = 0

    def append(self, row: dict[str, float], state: State | None) -> None:
        """Add a generation. A name in `row` prevails over the same one from `state`."""
        self._rows.append(row)
        self._states.append(state)
        self.length += 1
        if state and state.covariance is not None:
            self._numbers += state.covariance.size
        if len(self._rows) >= WAITING_GENERATIONS or self._numbers >= WAITING_NUMBERS:
            self._summarise()

    def columns(self) -> Columns:
        self._summarise()
        return {name: np.frombuffer(self._columns[name]) for name in sorted(self._columns)}

    def _summarise(self) -> None:
        count = len(self._rows)
        block = _series_of_states(self._states)
        for name in (self._columns.keys() - block.keys()).union(*self._rows):
            fallback = block[name].tolist() if name in block else [math.nan] * count
            pairs = zip(self._rows, fallback, strict=True)
            block[name] = np.array([row.get(name, other) for row, other in pairs], float)
        for name, values in block.items():
            if name not in self._columns:
                self._columns[name] = array("d", [math.nan]) * (self.length - count)
            self._columns[name].frombytes(values.tobytes())
        self._rows, self._states, self._numbers = [], [], 0


def _series_of_states(states: list[State | None]) -> Columns:
    """Shapes can change within a run: pycma may start with a diagonal C."""
    columns: Columns = {}
    given = {row: state for row, state in enumerate(states) if state}
    for _, group in itertools.groupby(given, lambda row: shapes(given[row])):
        rows = list(group)
        for name, values in series_of([given[row] for row in rows]).items():
            columns.setdefault(name, np.full(len(states), np.nan))[rows] = values
    return columns

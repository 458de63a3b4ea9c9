"""The series of a run while it is being recorded."""

import itertools
from collections.abc import Collection
from typing import Any

import numpy as np

from dredes_analysis.recording.adapters import State
from dredes_analysis.store import Columns

# Small NumPy calls between an optimiser's own would cost it a tenth of its time. So generations
# wait, and are summarised many at once.
WAITING_GENERATIONS = 512
WAITING_NUMBERS = 1_000_000

# Some rows of a column: which ones, and their values.
Piece = tuple[str, Any, np.ndarray]


class Series:
    """Columns with a value for each generation, which is NaN where a generation gave none."""

    def __init__(self, vectors: Collection[str]) -> None:
        self._vectors = vectors
        self._pieces: list[Piece] = []
        self._summarised = self._numbers = 0
        self._waiting: list[tuple[dict[str, Any], State | None]] = []

    def __len__(self) -> int:
        return self._summarised + len(self._waiting)

    def append(self, row: dict[str, Any], state: State | None) -> None:
        """Add a generation. A name in `row` prevails over the same one from `state`."""
        self._waiting.append((row, state))
        if state and state.covariance is not None:
            self._numbers += state.covariance.size
        if len(self._waiting) >= WAITING_GENERATIONS or self._numbers >= WAITING_NUMBERS:
            self._summarise()

    def columns(self) -> Columns:
        self._summarise()
        columns: Columns = {}
        for name, rows, values in self._pieces:
            if name not in columns:
                columns[name] = np.full((len(self), *values.shape[1:]), np.nan)
            columns[name][rows] = values
        return columns

    def _summarise(self) -> None:
        waiting = dict(enumerate(self._waiting, self._summarised))
        states = {number: state for number, (_, state) in waiting.items() if state}
        pieces: list[Piece] = []
        # Shapes can change within a run: pycma may start with a diagonal C.
        for _, group in itertools.groupby(states, lambda number: _shapes(states[number])):
            rows = np.array(numbers := list(group))
            series = _series_of([states[number] for number in numbers], self._vectors)
            pieces += [(name, rows, values) for name, values in series.items()]
        for name in set().union(*(row for row, _ in self._waiting)):
            given = {number: row[name] for number, (row, _) in waiting.items() if name in row}
            pieces.append((name, np.array([*given]), np.array([*given.values()], float)))
        # In one statement, so that Ctrl-C cannot leave the generations both waiting and summarised.
        done = self._pieces + pieces, len(self), 0
        (self._pieces, self._summarised, self._numbers), self._waiting = done, []


def _shapes(state: State) -> tuple[object, ...]:
    """What states must share to be stacked."""
    return (
        getattr(state.covariance, "shape", None),
        getattr(state.ps, "shape", None),
        state.pc is None,
    )


def _series_of(states: list[State], wanted_vectors: Collection[str]) -> Columns:
    """The series that the runner logs, as far as these states have them."""
    sigma, mean, covariance, ps, pc = (
        None if parts[0] is None else np.array(parts) for parts in zip(*states, strict=True)
    )
    vectors = {"mean": mean, "ps": ps, "pc": pc}
    if covariance is not None:
        is_full = covariance.ndim == 3
        diagonal = np.diagonal(covariance, axis1=1, axis2=2).copy() if is_full else covariance
        vectors |= {"v": _axes(covariance), "C_diagonal": diagonal}
        if "C" in wanted_vectors:
            vectors["C"] = covariance if is_full else diagonal[:, None] * np.eye(diagonal.shape[1])
    series: Columns = {"sigma": sigma}
    for name, values in vectors.items():
        if values is not None:
            values = values.reshape(len(states), -1)
            if name in ("v", "ps", "pc"):
                series[f"{name}_norm"] = np.linalg.norm(values, axis=1)
                series[f"{name}_mean"] = values.mean(axis=1)
            if name in wanted_vectors:
                series[name] = values
    return series


def _axes(covariances: np.ndarray) -> np.ndarray:
    """The square roots of each generation's eigenvalues. The libraries' own copies lag behind."""
    if covariances.ndim == 2:
        return np.sqrt(np.sort(covariances, axis=1).clip(0))
    finite = np.isfinite(covariances).all(axis=(1, 2))  # a diverged run is still recorded
    eigenvalues = np.full(covariances.shape[:2], np.nan)
    eigenvalues[finite] = np.linalg.eigvalsh(covariances[finite])
    return np.sqrt(eigenvalues.clip(0))

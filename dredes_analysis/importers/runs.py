"""One finished run in memory, as every reader and the recorder hand it to the archive."""

import hashlib
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from dredes_analysis.importers.labels import Labels
from dredes_analysis.store.files import CHECKSUM_DIGITS

Columns = dict[str, np.ndarray]


@dataclass(slots=True)
class Run:
    labels: Labels
    instance: int
    fingerprint: str
    summary: dict[str, Any]  # further columns of `runs`
    progress: Columns
    iterations: Columns = field(default_factory=dict)


class Fingerprints:
    """Names the runs of one source by their content.

    Equal runs within a source are repetitions, so each gets a name of its own. A copy of the
    source gets the same names again, and so does the part of it that a longer source repeats.
    """

    def __init__(self) -> None:
        self._seen: Counter[bytes] = Counter()

    def of(self, description: object, *contents: bytes) -> str:
        digest = hashlib.sha256(repr(description).encode())
        for content in contents:
            digest.update(content)
        key = digest.digest()
        self._seen[key] += 1
        digest.update(b"%d" % self._seen[key])
        return digest.hexdigest()[:CHECKSUM_DIGITS]


def best_so_far(values: np.ndarray, maximize: bool) -> np.ndarray:
    """The running best. NaN ranks last: until a number appears, the best is infinitely bad."""
    better, worst = (np.fmax, -np.inf) if maximize else (np.fmin, np.inf)
    return better.accumulate(better(values, worst))


def improvements(evaluations: np.ndarray, best: np.ndarray) -> np.ndarray:
    """The rows at which a running best changes, with one row for an evaluation at most."""
    changed = np.ones(len(best), bool)
    changed[1:] = best[1:] != best[:-1]
    rows = changed.nonzero()[0]
    when = evaluations[rows]
    is_last = np.ones(len(rows), bool)
    is_last[:-1] = when[1:] != when[:-1]
    return rows[is_last]


def distance(f_best: Any, f_opt: float, maximize: bool) -> Any:
    return f_opt - f_best if maximize else f_best - f_opt


def progress_of(
    evaluations: np.ndarray, values: np.ndarray, maximize: bool, f_opt: float | None
) -> Columns:
    """The `progress` rows of a run that saw `values` at `evaluations`."""
    best = best_so_far(values, maximize)
    rows = improvements(evaluations, best)
    progress = {"evaluations": evaluations[rows], "f_best": best[rows]}
    if f_opt is not None:
        progress["precision"] = distance(progress["f_best"], f_opt, maximize)
    return progress


def final_values(columns: Columns) -> dict[str, Any]:
    return {name: columns[name][-1] for name in ("f_best", "precision") if name in columns}


def direction(curves: list[np.ndarray]) -> bool | None:
    """True if the curves only rise, False if they only fall, None if they do both or neither."""
    rises = any((curve[1:] > curve[:-1]).any() for curve in curves)
    falls = any((curve[1:] < curve[:-1]).any() for curve in curves)
    return rises if rises != falls else None

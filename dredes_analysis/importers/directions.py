"""Whether higher or lower values are better, and the evidence for it."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from dredes_analysis.importers.likeness import values_of
from dredes_analysis.importers.reading import EITHER_DIRECTION, Question, Reading

# How many standard deviations of chance a trend must exceed.
CLEAR_TREND = 4.0
LONGEST_TREND = 2_000  # rows of a run that are looked at, evenly spread


class Direction(NamedTuple):
    maximize: bool
    evidence: str

    def __str__(self) -> str:
        return f"{'maximised' if self.maximize else 'minimised'}, {self.evidence}"


def only_rises(steps: np.ndarray) -> bool | None:
    """True if steps only go up, False if they only go down, None if they do both or neither."""
    rises, falls = bool((steps > 0).any()), bool((steps < 0).any())
    return rises if rises != falls else None


def steps_of(curves: list[np.ndarray]) -> np.ndarray:
    """Whether each value is above (1) or below (-1) the last one that its run has."""
    known = (curve[~np.isnan(curve)] for curve in curves)
    signs = [(c[1:] > c[:-1]).view(np.int8) - (c[1:] < c[:-1]).view(np.int8) for c in known]
    return np.concatenate([np.empty(0, np.int8), *signs])


def clear_trend(curves: list[np.ndarray]) -> bool | None:
    """True if values tend to rise far more than chance explains, and no run clearly falls.

    Spearman's correlation with time, times the root of n - 1, is near normal in a random order.
    """
    scores = []
    for curve in curves[:: len(curves) // LONGEST_TREND + 1]:
        values = curve[~np.isnan(curve)]
        values = values[:: len(values) // LONGEST_TREND + 1]
        if len(values) > 2 and values.min() < values.max():
            ordered = np.sort(values)
            ranks = np.searchsorted(ordered, values) + np.searchsorted(ordered, values, "right")
            scores.append(np.corrcoef(ranks, np.arange(len(ranks)))[0, 1] * (len(ranks) - 1) ** 0.5)
    total = sum(scores) / max(len(scores), 1) ** 0.5
    if abs(total) < CLEAR_TREND or min(np.sign(total) * np.array(scores)) < -CLEAR_TREND:
        return None
    return bool(total > 0)


def settle_directions(readings: list[Reading]) -> None:
    """A file without evidence was read as minimising. That must be what the others show."""
    by_function = defaultdict(list)
    for reading in readings:
        for function in {run.labels[1:4] for run in reading.runs} if reading.columns else ():
            by_function[function].append(reading)
    for function, found in by_function.items():
        shown = {
            run.labels.maximize: reading
            for reading in found
            for run in reading.runs
            if reading.direction and run.labels[1:4] == function
        }
        unsure = [reading for reading in found if not reading.direction]
        problem = ""
        if True in shown and (other := unsure[0] if unsure else shown.get(False)):
            is_stated = not unsure and "maximize" in other.columns.values()
            rising = shown[True].file.name
            problem = "" if is_stated else f"the values rise in {rising}, not in {other.file.name}"
        elif unsure and not shown and _direction_matters(unsure):
            problem = f"{unsure[0].file.name} does not show whether low or high values are better"
        if problem:
            raise Question(f"{problem}; state --maximize or --minimize", EITHER_DIRECTION)
    has_evidence = any(reading.direction for reading in readings if reading.columns)
    for reading in readings:
        evidence = "as in the other files" if has_evidence else "as all values are equal"
        reading.direction = reading.direction or str(Direction(False, evidence))


def _direction_matters(readings: list[Reading]) -> bool:
    seen = set()
    for run in (run for reading in readings for run in reading.runs):
        rows = run.tables["iterations"]
        values = values_of(rows)
        seen.update(np.unique(values[np.isfinite(values)])[:2].tolist())
        if len(seen) > 1 or ("f_mean" in rows and (rows["f_mean"] != values).any()):
            return True
    return False

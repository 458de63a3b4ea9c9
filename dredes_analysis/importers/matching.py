"""Which of an import's runs the archive has already, perhaps with other columns or digits.

A found run is a held one if their labels and values agree and there is evidence besides: one seed,
one source, or values too detailed to come about twice.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache

import numpy as np

from dredes_analysis.importers.likeness import (
    MANY_RUNS,
    Detail,
    agree,
    curve_of,
    detail_of,
    rounding,
    shared_columns,
    values_of,
)
from dredes_analysis.importers.reading import FoundRun, Reading
from dredes_analysis.importers.stored import Curves, HeldRun
from dredes_analysis.store import FIRST_NAMED_FUNCTION, UNKNOWN_DIMENSION, Columns, Labels

Pair = tuple[FoundRun, HeldRun]


class Matcher:
    """Pairs found runs with held ones, each at most once."""

    def __init__(self, held: list[HeldRun], *, any_algorithm: bool = False) -> None:
        self.curves = Curves()
        self._any_algorithm = any_algorithm
        self._taken: set[HeldRun] = set()
        self._by_fingerprint, self._by_labels = defaultdict(list), defaultdict(list)
        for run in held:
            self._by_fingerprint[run.fingerprint].append(run)
            self._by_labels[run.labels, run.study, run.instance].append(run)
        self._keys = defaultdict(list)
        for key in self._by_labels:
            self._keys[self._name(key[0]), key[2]].append(key)
        self._sizes = Counter(map(_origin, held))
        self._by_first_value = cache(self._sort)

    def pairs(self, readings: list[Reading]) -> list[Pair]:
        """Files first claim the runs of their own source, which others may equal."""
        found, left = [], []
        for reading in readings:
            if len(pairs := self._identical(reading)) == len(reading.runs):
                found += self._take(pairs)
            else:
                left.append((reading, reading.runs))
        for is_own_source in (True, False):
            for number, (reading, runs) in enumerate(left):
                pairs = self._take(self._proven(reading, runs, is_own_source))
                paired = {id(run) for run, _ in pairs}
                left[number] = reading, [run for run in runs if id(run) not in paired]
                found += pairs
        return found

    def rivals(self, run: FoundRun) -> Iterator[HeldRun]:
        """The held runs that no found run is, and that have this one's labels."""
        for key in self._fitting_keys(run):
            yield from (held for held in self._by_labels[key] if held not in self._taken)

    def _name(self, labels: Labels) -> str:
        return "" if self._any_algorithm else labels.algorithm

    def _names(self, run: FoundRun) -> list[str]:
        return (
            [""] if self._any_algorithm else [*dict.fromkeys((run.labels.algorithm, run.found_as))]
        )

    def _take(self, pairs: list[Pair]) -> list[Pair]:
        self._taken.update(held for _, held in pairs)
        return pairs

    def _fitting_keys(self, run: FoundRun) -> list[tuple[Labels, str, int]]:
        keys = (
            key for name in self._names(run) for key in self._keys.get((name, run.instance), ())
        )
        return [key for key in keys if _is_same_problem(run, *key[:2])]

    def _identical(self, reading: Reading) -> list[Pair]:
        pairs, used = [], set()
        if reading.file.source == "" and detail_of(reading.runs) == Detail.NONE:
            return []
        for run in reading.runs:
            fitting = [
                held
                for held in self._by_fingerprint.get(run.fingerprint, ())
                if held not in self._taken and held not in used
                if self._name(held.labels) in self._names(run)
                and _is_same_problem(run, held.labels, held.study)
            ]
            if not fitting:
                break
            pairs.append((run, max(fitting, key=lambda held: held.labels[3:] == run.labels[3:])))
            used.add(pairs[-1][1])
        return pairs

    def _proven(self, reading: Reading, runs: list[FoundRun], is_own_source: bool) -> list[Pair]:
        source, used = reading.file.source, set()
        by_origin = defaultdict(list)
        for run in runs:
            for held in self._candidates(run):
                if held in self._taken or held in used or (held.source == source) != is_own_source:
                    continue
                if self._agrees(run, held):
                    by_origin[_origin(held)].append((run, held))
                    used.add(held)
                    break
        proven = []
        for origin, pairs in by_origin.items():
            held_source, found = origin[0], [run for run, _ in pairs]
            is_all_held, is_all_found = len(pairs) == self._sizes[origin], len(pairs) == len(runs)
            detail = detail_of(found)
            if held_source is None:
                is_same_file = True  # its source is unknown, so its values have to do
            elif source and held_source == source:
                is_same_file = is_all_held or is_all_found or detail == Detail.TELLING
            else:
                is_namesake = held_source.rpartition("/")[2] == source.rpartition("/")[2]
                is_same_file = is_all_held and (
                    detail == Detail.TELLING
                    or (is_all_found and len(pairs) >= MANY_RUNS)
                    or (is_all_found and detail == Detail.SOME and (is_namesake or len(pairs) > 1))
                )
            proven += [
                (run, held)
                for run, held in pairs
                if is_same_file
                or (held.seed is not None and held.seed == run.summary.get("seed"))
                or detail_of([run], least=5) == Detail.TELLING
            ]
        return proven

    def _candidates(self, run: FoundRun) -> Iterator[HeldRun]:
        """The held runs that start as this one does, those that also end so first."""
        for key in self._fitting_keys(run):
            if self._any_algorithm:  # there are too many to read them all
                final = run.totals()["f_best"]
                yield from (held for held in self._by_labels[key] if held.f_best == final)
                continue
            runs, firsts, lasts, slack = self._by_first_value(key)
            best = curve_of(run)["f_best"]
            slack = max(slack, rounding(best)[0])
            low = np.searchsorted(firsts, best[0] - slack)
            high = np.searchsorted(firsts, best[0] + slack, "right")
            with np.errstate(invalid="ignore"):
                gaps = np.nan_to_num(np.abs(lasts[low:high] - best[-1]))
            yield from (runs[low + number] for number in np.argsort(gaps, kind="stable"))

    def _sort(
        self, key: tuple[Labels, str, int]
    ) -> tuple[list[HeldRun], np.ndarray, np.ndarray, float]:
        bests = {held: self.curves.of(held).get("f_best") for held in self._by_labels[key]}
        known = {held: best for held, best in bests.items() if best is not None}
        runs = sorted(known, key=lambda held: known[held][0])
        firsts, lasts = (np.array([known[held][row] for held in runs]) for row in (0, -1))
        return runs, firsts, lasts, max((rounding(known[held])[0] for held in runs), default=0.0)

    def _agrees(self, run: FoundRun, held: HeldRun) -> bool:
        """In all rows that both have: one may be an unfinished copy of the other."""
        seed = run.summary.get("seed")
        if None not in (seed, held.seed) and seed != held.seed:
            return False
        found, stored = curve_of(run), self.curves.of(held)
        if "f_best" not in stored:
            return False
        if "generation" not in found or "generation" not in stored:
            return _is_same_progress(run, held, stored)
        if run.labels.maximize != held.labels.maximize:
            found, stored = {"f_best": values_of(found)}, {"f_best": values_of(stored)}
        rows = min(len(found["f_best"]), len(stored["f_best"]))
        names = shared_columns(found, stored, rows)
        return all(
            np.array_equal(found[name][:rows], stored[name][:rows])
            if name == "evaluations"
            else agree(found[name][:rows], stored[name][:rows])
            for name in names
        )


def _origin(held: HeldRun) -> tuple[str | None, str]:
    return held.source, held.study


def _is_same_problem(run: FoundRun, held: Labels, study: str) -> bool:
    """A label that one side does not state fits any."""
    found = run.labels
    dimensions = {found.dimension, held.dimension} - {UNKNOWN_DIMENSION}
    if found.function_name and held.function_name:
        is_same = found.function_name.casefold() == held.function_name.casefold()
        is_renumbered = (held.function_id or 0) >= FIRST_NAMED_FUNCTION
        is_same &= is_renumbered or found.function_id in (None, held.function_id)
    else:
        is_same = found.function_id == held.function_id
    is_unnamed = held.function_name in (study, study.removesuffix(f"-{held.suite}"))
    return len(dimensions) < 2 and (is_same or is_unnamed or not run.names_function)


def _is_same_progress(run: FoundRun, held: HeldRun, stored: Columns) -> bool:
    found = run.tables.get("progress", {})
    if "evaluations" not in found or "evaluations" not in stored:
        return False
    is_as_long = run.totals()["evaluations"] == held.evaluations
    if np.array_equal(found["evaluations"], stored["evaluations"]):
        return is_as_long and agree(found["f_best"], stored["f_best"])
    if held.source is not None or "generation" in stored:
        return False
    # A reader that learns more from a logger's file has a few rows more or fewer, or other times.
    shared = len(np.intersect1d(found["f_best"], stored["f_best"]))
    is_most = shared >= max(len(found["f_best"]), len(stored["f_best"])) / 2
    return is_most and detail_of([run], least=2 if is_as_long else 5) == Detail.TELLING

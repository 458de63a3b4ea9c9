"""Which study imported runs go to, and which of them the archive has already."""

from collections import Counter, defaultdict
from collections.abc import Collection

from dredes_analysis.importers.reading import Reading
from dredes_analysis.store import OWN_DATA, Run, Store

# For a fingerprint, the algorithms that have such a run, and in which study.
Held = dict[str, dict[str, str]]


def choose_studies(store: Store, name: str, suites: Collection[str]) -> dict[str, str]:
    """The study for each suite: `name` where that is free or holds the suite, else NAME-SUITE.

    The answer is the same after a part of the import was written, so a repeat finishes it.
    """
    held = store.study(name).settings.get("suite")
    if held is None and len(suites) == 1:
        (suite,) = suites
        if f"{name}-{suite}" not in store.study_names():
            held = suite
    return {suite: name if suite == held else f"{name}-{suite}" for suite in sorted(suites)}


def held_runs(store: Store, studies: Collection[str] | None) -> Held:
    """The runs of `studies`, or else of all imported ones."""
    if store.exists:
        store.format_version()
    if studies is None:
        studies = [
            name
            for name in store.study_names()
            if store.study(name).settings.get("source") == OWN_DATA
        ]
    held: Held = defaultdict(dict)
    for cell in store.cells({"study": studies}):
        for fingerprint in store.stored_runs(cell).values():
            held[fingerprint][cell.algorithm] = cell.study
    return dict(held)


def new_runs(readings: list[Reading], held: Held, is_named: bool) -> tuple[list[Run], Counter[str]]:
    """The runs that are neither held nor copies, and how many each study holds already.

    Two algorithms can make the same run, as two restart rules do until the first restart, and it
    counts for both. But a file with nothing new is a copy, unless the user named its algorithm.
    """
    new, already_there = [], Counter[str]()
    seen: dict[str, set[str]] = defaultdict(set)
    for reading in readings:
        is_copy = not is_named and all(
            run.fingerprint in held or run.fingerprint in seen for run in reading.runs
        )
        for run in reading.runs:
            algorithm, earlier = run.labels.algorithm, seen[run.fingerprint]
            studies = held.get(run.fingerprint, {})
            if algorithm in earlier or (is_copy and earlier and algorithm not in studies):
                continue
            earlier.add(algorithm)
            if is_copy or algorithm in studies:
                already_there[studies.get(algorithm) or min(studies.values())] += 1
            else:
                new.append(run)
    return new, already_there

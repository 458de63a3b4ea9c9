"""Putting an import's runs, and other archives' runs, into the archive."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace
from typing import Any

from dredes_analysis.common.errors import DredesError
from dredes_analysis.importers.reading import FoundRun, Options, Reading
from dredes_analysis.importers.repeats import sort_runs
from dredes_analysis.importers.result import ImportResult, imported_runs, renumbering_notes
from dredes_analysis.querying.archive import Archive
from dredes_analysis.querying.upkeep import merge
from dredes_analysis.store import ImpossibleValue, Store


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


def write_runs(
    store: Store,
    readings: list[Reading],
    options: Options,
    studies: dict[str, str],
    result: ImportResult,
) -> ImportResult:
    new, completed, already_there, notes = sort_runs(store, readings, options, studies)
    by_study: dict[str, list[FoundRun]] = defaultdict(list)
    for run in new + completed:
        by_study[studies[run.labels.suite]].append(run)
    places = {name: store.place(name, (r.labels for r in runs)) for name, runs in by_study.items()}
    try:
        store.check({c: r for n in places for c, r in places[n].by_cell(by_study[n]).items()})
    except ImpossibleValue as error:
        name = next(r.file.name for r in readings if any(run is error.run for run in r.runs))
        raise DredesError(f"{name}: {error}. Nothing was imported") from None

    imported = []
    for name, placement in places.items():
        imported += imported_runs(store, store.add(name, by_study[name]), placement)
        notes += renumbering_notes(placement)
    for run in new:  # another writer may have added some just now
        already_there[studies[run.labels.suite]] += 1
    already_there.subtract(
        {name: sum(p.runs for p in imported if p.study == name) for name in places}
    )
    if completed:
        notes.append(
            f"{len(completed):,} of the runs that were there gained columns or their f_opt"
        )
    return replace(
        result,
        imported=tuple(imported),
        already_there=dict(+already_there),
        notes=tuple(dict.fromkeys((*result.notes, *notes))),
    )


def merge_archives(store: Store, archives: list[Any], result: ImportResult) -> ImportResult:
    """An archive's runs keep their studies. What was added is the difference in each cell."""
    sources = [source if isinstance(source, Archive) else Archive(source) for source in archives]
    offered: dict[Any, int] = defaultdict(int)
    for batch in (batch for source in sources for batch in source.batches()):
        offered[batch.cell] += len(batch.read("runs", ["run"]))
    before = {cell: len(store.stored_runs(cell)) for cell in offered}
    merge(sources, store.root)
    added = {cell: len(store.stored_runs(cell)) - before[cell] for cell in offered}
    already_there = defaultdict(int, result.already_there)
    for cell in (cell for cell in offered if offered[cell] > added[cell]):
        already_there[cell.study] += offered[cell] - added[cell]
    return replace(
        result,
        imported=(*result.imported, *imported_runs(store, added)),
        already_there=dict(already_there),
        notes=(*result.notes, "The runs of a dredes archive were merged, and keep their studies"),
    )

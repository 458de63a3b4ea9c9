"""`import_runs`: find the files, read and check them all, and only then write."""

import os
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from dredes_analysis.common.checks import finite_number, whole_number
from dredes_analysis.common.errors import DredesError, did_you_mean
from dredes_analysis.common.parallel import run_tasks, status
from dredes_analysis.importers.copies import drop_copies
from dredes_analysis.importers.directions import settle_directions
from dredes_analysis.importers.entrants import name_after_folders, name_runs, refuse_pooled_settings
from dredes_analysis.importers.files import File, InMemory, Listing, without_ending
from dredes_analysis.importers.loggers.indexes import DATA_SUFFIXES
from dredes_analysis.importers.loggers.info_runs import read_info
from dredes_analysis.importers.loggers.ioh_json import is_ioh_index, read_ioh_json
from dredes_analysis.importers.loggers.ioh_suites import settle_suites
from dredes_analysis.importers.loggers.pycma import read_pycma
from dredes_analysis.importers.options import ColumnMap, checked_columns, with_commands
from dredes_analysis.importers.reading import Options, Question, Reading
from dredes_analysis.importers.result import (
    ImportResult,
    Skipped,
    describe_readings,
    describe_skipped,
)
from dredes_analysis.importers.tabular.delimited import NotATable
from dredes_analysis.importers.tabular.formats import LOADERS, Loader, table_in_memory
from dredes_analysis.importers.tabular.reader import read_tables
from dredes_analysis.importers.writing import choose_studies, merge_archives, write_runs
from dredes_analysis.querying.archive import Archive
from dredes_analysis.store import Store, check_name


def _read_table_file(load: Loader, reading: Reading) -> None:
    try:
        read_tables(reading, load(reading.file, set(reading.options.mapped())))
    except NotATable as error:
        cause = (
            str(error).removeprefix(f"{reading.file.name}, ").removesuffix(". Nothing was imported")
        )
        reading.skip(f"not a table of runs; {cause}")


def _read_json(reading: Reading) -> None:
    if is_ioh_index(reading.file):
        return read_ioh_json(reading)
    _read_table_file(LOADERS[".json"], reading)


# By the end of a file's name. A reader adds the runs that it finds, or skips the file.
READERS: dict[str, Callable[[Reading], None]] = {
    **{ending: partial(_read_table_file, load) for ending, load in LOADERS.items()},
    ".json": _read_json,
    ".info": read_info,
    "fit.dat": read_pycma,
}
FORMATS = (
    "IOHprofiler's .json or .info with their .dat files, COCO's .info with its .dat files, "
    f"pycma's fit.dat, its own archives, and tables in {', '.join(LOADERS)}"
)


def import_runs(
    path: Any,
    archive: str | os.PathLike[str] = "archive",
    study: str | None = None,
    *,
    algorithm: str | None = None,
    suite: str | None = None,
    function: int | str | None = None,
    dimension: int | None = None,
    f_opt: float | None = None,
    maximize: bool | None = None,
    budget: int | None = None,
    columns: ColumnMap | None = None,
) -> ImportResult:
    """Add the runs in a folder, a packed file, a single file or a DataFrame to an archive.

    It reads IOHprofiler, COCO, pycma, tables and other archives. The study is named after `path`
    unless given. `algorithm` and `suite` replace the names in the files, `columns` says which
    heading has which role, and the other options state what the files do not. A file that is
    malformed or could be read in two ways stops the import before anything is written.

    >>> log = pd.DataFrame({"calls": [10, 20, 30], "Tour length": [512, 470, 455]})
    >>> roles = {"evaluations": "calls", "f_best": "Tour length"}
    >>> print(da.import_runs(log, "archive", "tours", algorithm="GA", columns=roles))
    """
    options = Options(
        *(study, algorithm, suite, function),
        None if dimension is None else whole_number(dimension, "dimension"),
        None if f_opt is None else finite_number(f_opt, "f_opt"),
        None if maximize is None else bool(maximize),
        None if budget is None else whole_number(budget, "budget", 1),
        checked_columns(columns),
    )
    store = Store(archive)
    location = Path(path).expanduser() if isinstance(path, str | os.PathLike) else None
    name = _default_name(location) if study is None else study
    check_name(name)
    try:
        if location is None:
            reading = Reading(InMemory(), options)
            read_tables(reading, [table_in_memory(path, reading.file.name)])
            return _import(store, name, options, [reading], [], [], reading.file.name)
        with tempfile.TemporaryDirectory(prefix="dredes-") as scratch:
            with status("Finding files"):
                listing = Listing(location, (*READERS, *DATA_SUFFIXES), Path(scratch))
            readings, skipped = _read_all(listing, options)
            others = [a for a in listing.archives if a.path.resolve() != store.root.resolve()]
            skipped += [(a.name, "the archive itself") for a in listing.archives if a not in others]
            sources = [path] if isinstance(path, Archive) else [other.path for other in others]
            return _import(store, name, options, readings, skipped, sources, str(location))
    except Question as question:
        raise DredesError(with_commands(question, location, os.fspath(archive), options)) from None


def _default_name(path: Path | None) -> str:
    name = "" if path is None else path.resolve().name
    return (name if path is None or path.is_dir() else without_ending(name)) or "imported"


def _read_all(listing: Listing, options: Options) -> tuple[list[Reading], list[tuple[str, str]]]:
    files = [file for file in listing.files if file.path.name.lower().endswith(tuple(READERS))]
    readings = list(run_tasks(partial(_read, options), files, "Reading files", threads=True))
    used = {file.path for file in files}.union(*(reading.companions for reading in readings))
    reason = "no .json or .info index names it, so its function and algorithm are unknown"
    unused = [(file.name, reason) for file in listing.files if file.path not in used]
    companions = set().union(*(reading.companions for reading in readings))
    readings = [r for r in readings if r.runs or r.file.path not in companions]
    return readings, unused + listing.skipped


def _read(options: Options, file: File) -> Reading:
    reading = Reading(file, options)
    next(read for end, read in READERS.items() if file.path.name.lower().endswith(end))(reading)
    return reading


def _import(
    store: Store,
    study: str,
    options: Options,
    readings: list[Reading],
    left_out: list[tuple[str, str]],
    archives: list[Any],
    origin: str,
) -> ImportResult:
    skipped = tuple(map(Skipped._make, [s for r in readings for s in r.skipped] + left_out))
    with_runs = [reading for reading in readings if reading.runs]
    if not with_runs and not archives:
        _check_headings(readings, options)
        for question in (question for reading in readings for question in reading.unanswered):
            raise Question(f"found no runs: {question.problem}", question.answers)
        reasons = "".join(f"\n{line}" for line in describe_skipped(skipped))
        raise DredesError(f"found no runs in {origin}. dredes reads {FORMATS}.{reasons}")
    if not with_runs and options._replace(study=None) != Options():
        raise DredesError(f"{origin} is a dredes archive, whose runs keep their labels and values")

    settle_suites(with_runs)
    notes = [note for reading in with_runs for note in reading.notes]
    notes += name_runs(with_runs, options, study)
    _check_headings(readings, options)
    settle_directions(with_runs)
    read = describe_readings(with_runs)
    copies = drop_copies(with_runs)
    notes += name_after_folders(with_runs)
    refuse_pooled_settings(with_runs, options)
    with_runs = [reading for reading in with_runs if reading.runs]
    suites = {run.labels.suite for reading in with_runs for run in reading.runs}
    studies = choose_studies(store, study, suites)
    if set(studies.values()) - {study}:
        where = ", ".join(f"{suite} is in {name!r}" for suite, name in studies.items())
        notes.append(f"A study holds one suite, so {where}")
    result = ImportResult((), {}, copies, skipped, tuple(notes), read)
    if with_runs:
        result = write_runs(store, with_runs, options, studies, result)
    return merge_archives(store, archives, result) if archives else result


def _check_headings(readings: list[Reading], options: Options) -> None:
    used = set().union(*(reading.used_headings for reading in readings))
    for heading in (heading for heading in options.mapped() if heading not in used):
        known = dict.fromkeys(found for reading in readings for found in reading.headings)
        raise DredesError(f"no table has a column {heading!r}{did_you_mean(heading, known)}")

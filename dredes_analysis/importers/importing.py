"""`import_runs`: find the files, read and check them all, and only then write."""

import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path

from dredes_analysis.common.checks import finite_number, whole_number
from dredes_analysis.common.errors import DredesError
from dredes_analysis.common.parallel import run_tasks, status
from dredes_analysis.importers.files import PACKED, File, Listing
from dredes_analysis.importers.indexes import DATA_SUFFIXES
from dredes_analysis.importers.info_runs import read_info
from dredes_analysis.importers.ioh_json import read_ioh_json
from dredes_analysis.importers.overlaps import refuse_grown_runs
from dredes_analysis.importers.placing import choose_studies, held_runs, new_runs
from dredes_analysis.importers.pycma import read_pycma
from dredes_analysis.importers.reading import Assumed, Reading
from dredes_analysis.importers.result import Imported, ImportResult, Skipped, describe_skipped
from dredes_analysis.importers.table import read_csv, read_parquet
from dredes_analysis.store import Cell, Labels, Placement, Run, Store, check_name, recognise

# By the end of a file's name. A reader adds the runs that it finds, or skips the file.
READERS: dict[str, Callable[[Reading], None]] = {
    ".json": read_ioh_json,
    ".info": read_info,
    "fit.dat": read_pycma,
    ".csv": read_csv,
    ".tsv": read_csv,
    ".parquet": read_parquet,
}
FORMATS = (
    "IOHprofiler's .json or .info with their .dat files, COCO's .info with its .dat files, "
    "pycma's fit.dat, and .csv, .tsv or .parquet with a row for each generation"
)


def import_runs(
    path: str | Path,
    archive: str | Path = "archive",
    study: str | None = None,
    *,
    algorithm: str | None = None,
    suite: str | None = None,
    function: int | str | None = None,
    dimension: int | None = None,
    f_opt: float | None = None,
    maximize: bool | None = None,
) -> ImportResult:
    """Add the runs in a folder, a packed file or a single file to an archive.

    It reads IOHprofiler, COCO, pycma, CSV and Parquet. The study is named after `path` unless
    given. `algorithm` and `suite` replace the names in the files; the other options state what
    the files do not. A malformed file stops the import before anything is written.

    >>> print(da.import_runs("exdata/", "archive"))
    >>> da.import_runs("outcmaes/", "archive", "tuning", function="rosenbrock", f_opt=0)
    """
    path, store = Path(path).expanduser(), Store(archive)
    name = _default_name(path) if study is None else study
    check_name(name)
    if dimension is not None:
        dimension = whole_number(dimension, "dimension")
    if f_opt is not None:
        f_opt = finite_number(f_opt, "f_opt")
    readings, skipped = _read_all(path, Assumed(function, dimension, f_opt, maximize))
    found = [run for reading in readings for run in reading.runs]
    if not found:
        reasons = "".join(f"\n{line}" for line in describe_skipped(skipped))
        raise DredesError(f"found no runs in {path}. dredes reads {FORMATS}.{reasons}")
    _refuse_pooled_studies(readings)
    _refuse_opposite_guesses(readings)
    notes = [note for reading in readings for note in reading.notes]
    notes += [] if algorithm else _pooling_notes(readings)
    notes += _relabel(found, algorithm, suite, name)

    studies = choose_studies(store, name, {run.labels.suite for run in found})
    if set(studies.values()) != {name}:
        where = ", ".join(f"{suite} is in {study!r}" for suite, study in studies.items())
        notes.append(f"A study holds one suite, so {where}")
    held = held_runs(store, None if study is None else studies.values())
    runs, already_there = new_runs(readings, held, is_named=bool(algorithm))
    copies = len(found) - len(runs) - already_there.total()
    new = defaultdict(list)
    for run in runs:
        new[studies[run.labels.suite]].append(run)
    placements = {key: store.place(key, (run.labels for run in new[key])) for key in new}
    in_source = {run.fingerprint for run in found}
    for key, placement in placements.items():
        for cell, cell_runs in placement.by_cell(new[key]).items():
            refuse_grown_runs(store, cell, cell_runs, in_source)

    imported = []
    for key, placement in placements.items():
        added = store.add(key, new[key])
        imported += _account(placement, added)
        notes += _renumbering_notes(placement)
        already_there[key] += len(new[key]) - sum(added.values())  # by another writer, just now
    return ImportResult(
        tuple(imported), dict(+already_there), copies, skipped, tuple(dict.fromkeys(notes))
    )


def _default_name(path: Path) -> str:
    name = path.resolve().name
    if not path.is_dir():
        ending = next((end for end in PACKED if name.lower().endswith(end)), path.suffix)
        name = name[: len(name) - len(ending)]
    return name or "imported"


def _read_all(path: Path, assumed: Assumed) -> tuple[list[Reading], tuple[Skipped, ...]]:
    with tempfile.TemporaryDirectory(prefix="dredes-") as scratch:
        with status("Finding files"):
            listing = Listing(path, (*READERS, *DATA_SUFFIXES), Path(scratch))
        files = [file for file in listing.files if file.name.lower().endswith(tuple(READERS))]
        readings = list(run_tasks(partial(_read, assumed), files, "Reading files", threads=True))
    used = {file.path for file in files}.union(*(reading.companions for reading in readings))
    skipped = [skip for reading in readings for skip in reading.skipped]
    reason = "no .json or .info index names it, so its function and algorithm are unknown"
    skipped += [(file.name, reason) for file in listing.files if file.path not in used]
    return readings, tuple(map(Skipped._make, skipped + listing.skipped))


def _read(assumed: Assumed, file: File) -> Reading:
    reading = Reading(file, assumed)
    next(read for end, read in READERS.items() if file.name.lower().endswith(end))(reading)
    return reading


def _refuse_pooled_studies(readings: list[Reading]) -> None:
    first: dict[str, str] = {}
    for reading in readings:
        for algorithm, study in sorted(reading.studies):
            if first.setdefault(algorithm, study) != study:
                raise DredesError(
                    f"{reading.file.name}: {algorithm!r} has runs from the studies "
                    f"{first[algorithm]!r} and {study!r}, which one import would pool; import one "
                    "study at a time, or call the column run_id if it only tells runs apart"
                )


def _refuse_opposite_guesses(readings: list[Reading]) -> None:
    """A maximising run that never improved, alone in its file, would pass for minimising."""
    first: dict[object, tuple[bool, str]] = {}
    for reading in readings:
        for labels in {run.labels for run in reading.runs if reading.guessed_direction}:
            function = labels.suite, labels.function_id, labels.function_name
            maximize, name = first.setdefault(function, (labels.maximize, reading.file.name))
            if maximize != labels.maximize:
                raise DredesError(
                    f"the values only rise in one of {name} and {reading.file.name}, which are "
                    "runs on one function; state --maximize or --minimize"
                )


def _relabel(runs: list[Run], algorithm: str | None, suite: str | None, study: str) -> list[str]:
    """Apply the user's names. Returns a note if a function had to be given one."""
    notes = []
    final: dict[Labels, Labels] = {}
    for labels in {run.labels for run in runs}:
        new = labels._replace(algorithm=algorithm or labels.algorithm, suite=suite or labels.suite)
        if new.function_id is None and new.function_name is None:
            new = new._replace(function_name=study)
            notes = [f"Runs that name no function count as runs on {study!r}; --function names it"]
        final[labels] = recognise(new)
    for run in runs:
        run.labels = final[run.labels]
    return notes


def _pooling_notes(readings: list[Reading]) -> list[str]:
    configurations = set().union(*(reading.configurations for reading in readings))
    return [
        f"{count} descriptions or folders share the algorithm name {name!r}, and count as one "
        "algorithm; to tell them apart, import each folder with its own --algorithm"
        for name, count in sorted(Counter(name for name, _ in configurations).items())
        if count > 1
    ]


def _renumbering_notes(placement: Placement) -> list[str]:
    return [
        f"Function {labels.function_id} of {cell.study!r} is another function or has the other "
        f"direction, so {labels.function_name or 'the new one'} is function {cell.function_id}"
        for labels, cell in placement.cells.items()
        if labels.function_id not in (None, cell.function_id)
    ]


def _account(placement: Placement, added: dict[Cell, int]) -> list[Imported]:
    names = {
        cell: f"{cell.function_id} ({labels.function_name})"
        if labels.function_id != cell.function_id and labels.function_name
        else str(cell.function_id)
        for labels, cell in placement.cells.items()
    }
    by_algorithm = defaultdict(list)
    for cell in sorted(added, key=lambda cell: (cell.algorithm, cell.function_id)):
        if added[cell]:
            by_algorithm[cell.algorithm].append(cell)
    return [
        Imported(
            cells[0].study,
            placement.settings["suite"],
            algorithm,
            sum(added[cell] for cell in cells),
            tuple(dict.fromkeys(names[cell] for cell in cells)),
            tuple(sorted({cell.dimension for cell in cells})),
        )
        for algorithm, cells in by_algorithm.items()
    ]

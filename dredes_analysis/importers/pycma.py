"""pycma's `outcmaes` files, which have a row for each logged generation.

`fit.dat` starts with iteration, evaluations, sigma, axis ratio, and the best-ever, best, median and
worst value. The other files have five leading columns and then one for each coordinate.
"""

import re

import numpy as np

from dredes_analysis.importers.casting import to_counts
from dredes_analysis.importers.files import File
from dredes_analysis.importers.generations import NO_DIMENSION, generational_run
from dredes_analysis.importers.logs import Log
from dredes_analysis.importers.reading import Reading
from dredes_analysis.store import UNKNOWN_DIMENSION, UNKNOWN_SUITE, Columns, Labels, id_and_name

COMMENT = "[%#]"
LEADING_COLUMNS = 5
# In the order in which they are trusted to show the dimension.
VECTOR_FILES = ("xmean", "stddev", "xrecentbest", "axlen")
OTHER_FILES = ("sigvec", "axlencorr", "axlenprec", "x0")
FIT_COLUMNS = (
    *("generation", "evaluations", "sigma", "axis_ratio"),
    *("f_best", "f_generation", "f_median", "f_worst"),
)


def read_pycma(reading: Reading) -> None:
    file = reading.file
    if not re.match(r"\s*[%#].*iteration", file.text()):
        return reading.skip("its name ends in fit.dat, but it lacks pycma's header")
    prefix = file.path.name[: -len("fit.dat")]
    others = {name: file.beside(f"{prefix}{name}.dat") for name in VECTOR_FILES + OTHER_FILES}
    reading.companions.update(other.path for other in others.values())
    fit = Log(file, COMMENT)
    columns = dict(zip(FIT_COLUMNS, fit.columns(range(len(FIT_COLUMNS))), strict=True))
    for name in ("generation", "evaluations"):
        columns[name] = to_counts(columns[name], name, fit.fault)
    logged = np.flatnonzero(columns["generation"])  # 0 is the state before the first
    if not logged.size:
        return reading.skip("it has no generations")
    columns = {name: column[logged] for name, column in columns.items()}
    # pycma's best-ever value starts again at a restart, and can lag behind the generation's.
    columns["f_best"] = np.fmin(columns["f_best"], columns["f_generation"])
    dimensions = _dimensions(reading, others, columns["evaluations"])
    if others["axlen"].has_content():
        columns |= _axis_lengths(reading, others["axlen"], dimensions, columns["evaluations"])

    function = id_and_name(reading.assumed.function)
    seed = re.search(r"seed=(\d{1,18})\b", fit.line(0))
    for rows in _runs(columns["generation"], columns["evaluations"]):
        labels = Labels("pycma", UNKNOWN_SUITE, *function, int(dimensions[rows[0]]), False)
        iterations = _count_on({name: column[rows] for name, column in columns.items()})
        summary = {"f_opt": reading.assumed.f_opt}
        if seed and rows[0] == 0:  # appended runs get no header
            summary["seed"] = int(seed[1])
        content = fit.content(slice(logged[rows[0]], logged[rows[-1]] + 1))
        fingerprint = reading.fingerprints.of("pycma", content)
        reading.runs.append(generational_run(reading, labels, 1, fingerprint, summary, iterations))


def _runs(generation: np.ndarray, evaluations: np.ndarray) -> list[np.ndarray]:
    """The rows of each run. Where the evaluations go back, a run either starts or resumes.

    One that resumes from a checkpoint logs some generations again, and the later rows count.
    """
    turns = np.flatnonzero(evaluations[1:] <= evaluations[:-1]) + 1
    first, *stretches = np.split(np.arange(len(evaluations)), turns)
    runs = [first]
    for rows in stretches:
        kept = runs[-1][evaluations[runs[-1]] < evaluations[rows[0]]]
        if kept.size and generation[rows[0]] > generation[kept[-1]]:
            runs[-1] = np.concatenate([kept, rows])
        else:
            runs.append(rows)
    return runs


def _count_on(iterations: Columns) -> Columns:
    """After a restart, pycma counts generations from 1 again but goes on counting evaluations."""
    generation = iterations["generation"]
    reset = np.append(generation[1:] <= generation[:-1], False)
    before = np.cumsum(generation * reset) - generation * reset
    return iterations | {"generation": generation + before, "reset": reset}


def _dimensions(reading: Reading, others: dict[str, File], evaluations: np.ndarray) -> np.ndarray:
    """The dimension at each row of `fit.dat`. Appended runs need not share one."""
    for name in VECTOR_FILES:
        if others[name].has_content() and len(log := Log(others[name], COMMENT)):
            dimensions = np.maximum(log.widths - LEADING_COLUMNS, 0)
            if (dimensions == dimensions[0]).all():
                return np.full(len(evaluations), dimensions[0])
            if (rows := _matching_rows(log, evaluations)) is not None:
                return dimensions[rows]
            row = int(np.argmax(dimensions != dimensions[0]))
            raise log.fault(row, "the number of coordinates changes, and no run of fit.dat does")
    if not reading.assumed.dimension:
        reading.notes.append(NO_DIMENSION)
    return np.full(len(evaluations), reading.assumed.dimension or UNKNOWN_DIMENSION)


def _axis_lengths(
    reading: Reading, file: File, dimensions: np.ndarray, evaluations: np.ndarray
) -> Columns:
    """v_norm and v_mean for the rows of `fit.dat`. A diagonal model logs no axes."""
    log = Log(file, COMMENT)
    width = LEADING_COLUMNS + dimensions[0]
    rows = _matching_rows(log, evaluations)
    if rows is None or width == LEADING_COLUMNS or (log.widths != width).any():
        reading.skipped.append((file.name, "it lacks a full set of axes for each row of fit.dat"))
        return {}
    v = np.transpose(log.columns(range(LEADING_COLUMNS, width)))[rows]
    return {"v_norm": np.linalg.norm(v, axis=1), "v_mean": v.mean(axis=1)}


def _matching_rows(log: Log, evaluations: np.ndarray) -> np.ndarray | None:
    """The row of another file for each row of `fit.dat`. pycma may log a run's end twice there."""
    iteration, logged_at = log.columns([0, 1])
    is_repeat = np.append(False, logged_at[1:] == logged_at[:-1])[: len(log)]
    for wanted in (iteration > 0, (iteration > 0) & ~is_repeat):
        rows = np.flatnonzero(wanted)[: len(evaluations)]
        if np.array_equal(logged_at[rows], evaluations):
            return rows
    return None

"""pycma's `outcmaes` files, which have a row for each logged generation.

`fit.dat` starts with iteration, evaluations, sigma, axis ratio, and the best-ever, best, median and
worst value. The other files have five leading columns and then one for each coordinate.
"""

import itertools
import re

import numpy as np

from dredes_analysis.importers.casting import to_counts
from dredes_analysis.importers.files import File
from dredes_analysis.importers.generations import NO_DIMENSION, generational_run
from dredes_analysis.importers.labels import (
    UNKNOWN_DIMENSION,
    UNKNOWN_SUITE,
    Labels,
    id_and_name,
)
from dredes_analysis.importers.logs import Log
from dredes_analysis.importers.reading import Reading
from dredes_analysis.importers.runs import Columns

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
    if not len(fit):
        return reading.skip("it has no generations")
    columns = dict(zip(FIT_COLUMNS, fit.columns(range(len(FIT_COLUMNS))), strict=True))
    for name in ("generation", "evaluations"):
        columns[name] = to_counts(columns[name], name, fit.fault)
    # pycma's best-ever value starts again at a restart, and can lag behind the generation's.
    columns["f_best"] = np.fmin(columns["f_best"], columns["f_generation"])
    dimension = _dimension(reading, others)
    if dimension and others["axlen"].has_content():
        axes = _axis_lengths(Log(others["axlen"], COMMENT), dimension, columns["evaluations"])
        if not axes:
            reason = "it lacks a full set of axes for each row of fit.dat"
            reading.skipped.append((others["axlen"].name, reason))
        columns |= axes

    labels = Labels(
        "pycma", UNKNOWN_SUITE, *id_and_name(reading.assumed.function), dimension, False
    )
    seed = re.search(r"seed=(\d{1,18})\b", fit.line(0))
    for number, rows in enumerate(_runs(columns["evaluations"])):
        iterations = _count_on({name: column[rows] for name, column in columns.items()})
        summary = {"f_opt": reading.assumed.f_opt}
        if seed and number == 0:  # appended runs get no header
            summary["seed"] = int(seed[1])
        fingerprint = reading.fingerprints.of("pycma", fit.content(rows))
        reading.runs.append(generational_run(reading, labels, 1, fingerprint, summary, iterations))


def _dimension(reading: Reading, others: dict[str, File]) -> int:
    for name in VECTOR_FILES:
        if others[name].has_content() and len(log := Log(others[name], COMMENT)):
            return max(int(log.widths.max()) - LEADING_COLUMNS, 0)
    if not reading.assumed.dimension:
        reading.notes.append(NO_DIMENSION)
    return reading.assumed.dimension or UNKNOWN_DIMENSION


def _runs(evaluations: np.ndarray) -> list[slice]:
    """Another run was appended wherever the count of evaluations starts again."""
    starts = np.flatnonzero(evaluations[1:] <= evaluations[:-1]) + 1
    return [slice(*pair) for pair in itertools.pairwise([0, *starts, len(evaluations)])]


def _count_on(iterations: Columns) -> Columns:
    """After a restart, pycma counts generations from 1 again but goes on counting evaluations."""
    generation = iterations["generation"]
    reset = np.append(generation[1:] <= generation[:-1], False)
    before = np.cumsum(generation * reset) - generation * reset
    return iterations | {"generation": generation + before, "reset": reset}


def _axis_lengths(log: Log, dimension: int, evaluations: np.ndarray) -> Columns:
    """v_norm and v_mean for the rows of `fit.dat`. A diagonal model logs no axes."""
    if not len(log) or (log.widths != LEADING_COLUMNS + dimension).any():
        return {}
    iteration, logged_at, *axes = log.columns(
        [0, 1, *range(LEADING_COLUMNS, LEADING_COLUMNS + dimension)]
    )
    # This file also has rows from before the first generation, and repeats its last.
    keep = (iteration > 0) & np.append(True, logged_at[1:] != logged_at[:-1])
    logged_at, v = logged_at[keep], np.transpose(axes)[keep]
    if not np.array_equal(logged_at[: len(evaluations)], evaluations[: len(logged_at)]):
        return {}
    series = np.full((2, len(evaluations)), np.nan)
    v = v[: len(evaluations)]
    series[:, : len(v)] = np.linalg.norm(v, axis=1), v.mean(axis=1)
    return {"v_norm": series[0], "v_mean": series[1]}

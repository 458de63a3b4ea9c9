"""pycma's `outcmaes` files, which have a row for each logged generation.

`fit.dat` starts with iteration, evaluations, sigma, axis ratio, and the best-ever, best, median and
worst value. The other files have five leading columns and then one for each coordinate.
"""

import re

import numpy as np

from dredes_analysis.common.errors import DredesError
from dredes_analysis.importers.casting import to_counts
from dredes_analysis.importers.directions import Direction
from dredes_analysis.importers.files import File
from dredes_analysis.importers.generations import NO_DIMENSION, generational_run
from dredes_analysis.importers.loggers.logs import Log
from dredes_analysis.importers.reading import Reading
from dredes_analysis.store import UNKNOWN_DIMENSION, UNKNOWN_SUITE, Columns, Labels, id_and_name

COMMENT = "[%#]"
LEADING_COLUMNS = 5
# In the order in which they are trusted to show the dimension.
VECTOR_FILES = ("xmean", "stddev", "xrecentbest", "axlen")
OTHER_FILES = ("sigvec", "axlencorr", "axlenprec", "x0")
USED_FILES = ("axlen", "stddev", "sigvec", "xrecentbest")
ROWS_INSPECTED = 50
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
    if _is_constrained(fit):
        raise DredesError(
            f"{file.name} is the log of a run with constraints. It holds the penalised values that "
            "pycma minimised, not the objective's; record the run with `Recorder` instead. "
            "Nothing was imported"
        )
    vectors = {
        name: _vectors(others[name], dimensions, columns["evaluations"]) for name in USED_FILES
    }
    reading.format, reading.direction = "pycma", str(Direction(False, "as pycma always does"))
    if vectors["axlen"] is None and vectors["stddev"] is None and others["axlen"].has_content():
        reading.skipped.append((others["axlen"].name, "it lacks the axes for each row of fit.dat"))

    function = id_and_name(reading.options.function)
    seed = re.search(r"seed=(\d{1,18})\b", fit.line(0))
    for rows in _runs(columns["generation"], columns["evaluations"]):
        labels = Labels("pycma", UNKNOWN_SUITE, *function, int(dimensions[rows[0]]), False)
        own = {name: matrix[rows] for name, matrix in vectors.items() if matrix is not None}
        iterations = _count_on({name: column[rows] for name, column in columns.items()})
        iterations |= _shape_series(iterations["sigma"], own)
        summary = {"f_opt": reading.options.f_opt, "x_best": _best_point(iterations, own)}
        if seed and rows[0] == 0:  # appended runs get no header
            summary["seed"] = int(seed[1])
        reading.runs.append(generational_run(reading, labels, summary, iterations))


def _is_constrained(fit: Log) -> bool:
    """The augmented Lagrangian logs the best feasible value, or adds two columns of its own.

    Those are the sum of the violations, and their number n as 10^(n/10), or as n from 10 on.
    """
    header = fit.line(0)
    named = re.search(r'columns="(.*?)(, further/more values[^"]*)?"', header)
    names = named[1].split(",") if named else []
    feasible = [number for number, name in enumerate(names) if "feasible" in name]
    if feasible and fit.widths.min() > feasible[0] and not np.isnan(fit.columns(feasible)).all():
        return True
    rows = np.flatnonzero(fit.widths >= max(len(names), len(FIT_COLUMNS)) + 2)[-ROWS_INSPECTED:]
    ends = [fit.numbers(row, [-2, -1]) or [0, 0] for row in rows]
    return bool(ends) and all(
        (count == 1 and np.isnan(violation))
        or (
            count > 1
            and violation > 0
            and _is_whole(count if count >= 10 else 10 * np.log10(count))
        )
        for violation, count in ends
    )


def _is_whole(number: float) -> bool:
    return abs(number - np.round(number)) < 1e-9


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
    if not reading.options.dimension:
        reading.notes.append(NO_DIMENSION)
    return np.full(len(evaluations), reading.options.dimension or UNKNOWN_DIMENSION)


def _vectors(file: File, dimensions: np.ndarray, evaluations: np.ndarray) -> np.ndarray | None:
    """A file's rows for those of `fit.dat`, if it has a value for each coordinate in each."""
    if not file.has_content():
        return None
    log, width = Log(file, COMMENT), LEADING_COLUMNS + dimensions[0]
    rows = _matching_rows(log, evaluations)
    if rows is None or width == LEADING_COLUMNS or (log.widths != width).any():
        return None
    return np.transpose(log.columns(range(width)))[rows]


def _shape_series(sigma: np.ndarray, files: dict[str, np.ndarray]) -> Columns:
    """v_norm and v_mean as the `Recorder` gives them: of C with the coordinates' scales in it.

    `stddev.dat` has σ times the roots of that matrix's diagonal, which give the norm of v. Its mean
    needs the eigenvalues: the same roots while the model is diagonal, and otherwise those in
    `axlen.dat`, which leave the scales out and so only serve where all scales are equal.
    """
    axes, deviations, scales = (
        files[name][:, LEADING_COLUMNS:] if name in files else None
        for name in ("axlen", "stddev", "sigvec")
    )
    if deviations is None:
        if axes is None:
            return {}
        return {"v_norm": np.linalg.norm(axes, axis=1), "v_mean": axes.mean(axis=1)}
    common = 1.0 if scales is None else _initial_scale(scales)
    with np.errstate(all="ignore"):
        v_norm = np.linalg.norm(deviations / sigma[:, None], axis=1) / common
        if axes is None:
            is_known, axes = (
                scales is not None and np.allclose(deviations, sigma[:, None] * scales),
                deviations,
            )
        else:
            is_known = np.isclose(axes, deviations, rtol=1e-9, atol=0).all(axis=1)
            is_known |= True if scales is None else np.ptp(scales, axis=1) == 0
            # pycma decomposes C when it next samples, so a row's eigenvalues stand in the next.
            later = np.r_[axes[1:], axes[-1:]]
            size = np.linalg.norm(later * (1 if scales is None else scales), axis=1) / common
            axes = np.where(np.isclose(size, v_norm, rtol=1e-9)[:, None], later, axes)
        v_mean = axes.mean(axis=1) * v_norm / np.linalg.norm(axes, axis=1)
    return {"sigma": sigma * common, "v_norm": v_norm, "v_mean": np.where(is_known, v_mean, np.nan)}


def _initial_scale(scales: np.ndarray) -> float:
    """What `CMA_stds` has in common belongs to σ. Bounds and adaptation move the scales less."""
    common = float(np.exp(np.log(scales[0]).mean()))
    return 1.0 if 2 / 3 < common < 3 / 2 else common


def _best_point(iterations: Columns, files: dict[str, np.ndarray]) -> np.ndarray | None:
    """`xrecentbest.dat` has each logged generation's best point, after its value."""
    if "xrecentbest" not in files:
        return None
    recent = files["xrecentbest"]
    rows = np.flatnonzero(recent[:, LEADING_COLUMNS - 1] == np.fmin.reduce(iterations["f_best"]))
    return recent[rows[0], LEADING_COLUMNS:] if len(rows) else None


def _matching_rows(log: Log, evaluations: np.ndarray) -> np.ndarray | None:
    """The row of another file for each row of `fit.dat`. pycma may log a run's end twice there."""
    iteration, logged_at = log.columns([0, 1])
    is_repeat = np.append(False, logged_at[1:] == logged_at[:-1])[: len(log)]
    for wanted in (iteration > 0, (iteration > 0) & ~is_repeat):
        rows = np.flatnonzero(wanted)[: len(evaluations)]
        if np.array_equal(logged_at[rows], evaluations):
            return rows
    return None

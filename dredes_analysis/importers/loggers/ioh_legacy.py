"""IOHprofiler's format before 0.3.3: an `.info` index, and data files with quoted headers."""

import math
from typing import Any

import numpy as np

from dredes_analysis.importers.directions import Direction, only_rises, steps_of
from dredes_analysis.importers.loggers import ioh_logs
from dredes_analysis.importers.loggers.indexes import pair_runs, require_whole_last_run
from dredes_analysis.importers.loggers.info import Block
from dredes_analysis.importers.loggers.ioh_suites import BOXED_SUITES
from dredes_analysis.importers.loggers.logs import Log
from dredes_analysis.importers.reading import MULTI_OBJECTIVE, FoundRun, Reading
from dredes_analysis.store import UNNAMED, Labels, id_and_name, progress_of, recognise

_FLAGS = {"t": True, "true": True, "1": True, "f": False, "false": False, "0": False}


def read_ioh_legacy(reading: Reading, log: Log, block: Block) -> None:
    sections = log.sections()
    if ioh_logs.has_more_objectives(names := ioh_logs.column_names(log, sections)):
        return reading.skipped.append((log.file.name, MULTI_OBJECTIVE))
    counts, values = ioh_logs.read_columns(reading, log, sections)
    pairs = pair_runs(reading, block.entries, log, sections)
    labels = _labels(reading, block, [values[section.rows] for _, section in pairs])
    f_opt = 0.0 if labels.suite in BOXED_SUITES else reading.options.f_opt
    positions = ioh_logs.position_columns(log, names, labels)
    is_whole = []
    for entry, section in pairs:
        evaluations = counts[section.rows]
        progress = progress_of(evaluations, values[section.rows], labels.maximize)
        summary: dict[str, Any] = {"f_opt": f_opt}
        # By version, the index counts either all evaluations or those until the best value.
        summary["evaluations"] = max(int(evaluations[-1]), entry.evaluations or 0)
        is_whole.append(
            evaluations[-1] == summary["evaluations"]
            or math.isclose(progress["f_best"][-1], entry.best or 0, rel_tol=1e-4, abs_tol=1e-6)
        )
        if positions:
            at = np.searchsorted(evaluations, progress["evaluations"][-1])
            summary["x_best"] = log.numbers(section.rows.start + at, positions)
        run = FoundRun(labels, entry.instance, "", summary, {"progress": progress})
        run.settings = {"info": block.header.get("alginfo", "")}
        reading.runs.append(run)
    require_whole_last_run(reading, log, is_whole)


def _labels(reading: Reading, block: Block, curves: list[np.ndarray]) -> Labels:
    header = block.header
    algorithm = header.get("algid", "").strip() or UNNAMED
    function = id_and_name(header["funcid"], header.get("funcname") or None)
    direction = _direction(reading, block, curves)
    reading.format, reading.direction = "IOHprofiler", str(direction)
    return recognise(
        Labels(
            algorithm, header.get("suite", ""), *function, int(header["dim"]), direction.maximize
        )
    )


def _direction(reading: Reading, block: Block, curves: list[np.ndarray]) -> Direction:
    """The header's word, or else the way in which the best so far moves."""
    if flag := block.header.get("maximization"):
        if flag.lower() not in _FLAGS:
            raise reading.file.fault(block.line, f"maximization must be T or F, not {flag!r}")
        return Direction(_FLAGS[flag.lower()], "as the index states")
    # A run's closing row can be worse than its best.
    for part in (curves, [curve[:-1] for curve in curves]):
        if (rises := only_rises(steps_of(part))) is not None:
            return Direction(rises, f"as the best so far only {'rises' if rises else 'falls'}")
    if reading.options.maximize is not None:
        return Direction(reading.options.maximize, "as stated")
    # Of the suites that these versions had, only BBOB is minimised.
    return Direction("bbob" not in block.header.get("suite", "").lower(), "going by the suite")

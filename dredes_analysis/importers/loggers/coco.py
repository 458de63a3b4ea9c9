"""COCO's single-objective data, from the logger of 2009 to `bbob-new2`.

In every version the first column counts evaluations, and the third is the best noise-free value
so far minus the optimum. `.dat` has a row for each target reached, `.tdat` for fixed budgets.
"""

import re
from typing import NamedTuple

import numpy as np

from dredes_analysis.importers.directions import Direction
from dredes_analysis.importers.loggers.indexes import Entry, pair_runs, require_whole_last_run
from dredes_analysis.importers.loggers.info import Block
from dredes_analysis.importers.loggers.logs import Log, Section
from dredes_analysis.importers.reading import FoundRun, Reading
from dredes_analysis.store import UNNAMED, Columns, Labels, id_and_name, progress_of, recognise

COMMENT = "%"
FINAL_TARGET = 1e-8
# Targets are a factor of 10^(1/5) apart at most, and the index rounds to two digits.
TARGET_SPACING = 2.0

_HEADER = r"%\s*(function|f) evaluation"
_OPTIMUM = re.compile(r"Fopt \(\s*([-+]?\d+\.?\d*(?:e[-+]?\d+)?)\s*\)", re.IGNORECASE)

NO_VALUE = 1e21  # what `dredes export` writes until a run has a value
LEADING_COLUMNS = 5  # before the coordinates


class Curve(NamedTuple):
    log: Log
    section: Section
    evaluations: np.ndarray
    precisions: np.ndarray


def read_coco(reading: Reading, log: Log, block: Block) -> None:
    labels = _labels(block)
    reading.format, reading.direction = "COCO", str(Direction(False, "as COCO always does"))
    runs = _curves(reading, log, block)
    at_budgets = _fixed_budget_curves(reading, log, block, [entry for entry, _ in runs])
    is_whole = []
    for number, (entry, curve) in enumerate(runs):
        curves = [curve, at_budgets[number]] if at_budgets else [curve]
        # Old indexes give the distance to the final target, which is negative once it is reached.
        final = curves[1].precisions[-1] if at_budgets else entry.best or 0
        is_whole.append(not curve.precisions[-1] > TARGET_SPACING * (max(final, 0) + FINAL_TARGET))
        f_opt = (
            float(found[1]) if (found := _OPTIMUM.search(log.line(curve.section.header))) else 0.0
        )
        progress = _progress(curves, f_opt)
        summary = {
            "f_opt": f_opt,
            "evaluations": max(entry.evaluations or 0, *(int(c.evaluations[-1]) for c in curves)),
            "x_best": _best_point(curves, progress["precision"][-1], labels.dimension),
        }
        reading.runs.append(FoundRun(labels, entry.instance, "", summary, {"progress": progress}))
    require_whole_last_run(reading, log, is_whole)


def _labels(block: Block) -> Labels:
    header = block.header
    function_id, name = id_and_name(header["funcid"])
    # The old logger names no suite. It had two, and the noisy functions count from 101.
    suite = header.get("suite") or ("bbob-noisy" if (function_id or 0) > 100 else "bbob")
    algorithm = header.get("algid", "").strip() or UNNAMED
    return recognise(Labels(algorithm, suite, function_id, name, int(header["dim"]), False))


def _curves(reading: Reading, log: Log, block: Block) -> list[tuple[Entry, Curve]]:
    """Evaluations of the objective and of the constraints count together, as in cocopp."""
    sections = log.sections(_HEADER)
    if sections and "g evaluations" in log.line(sections[0].header):
        counts, of_constraints, precisions = log.columns([0, 1, 2], least=LEADING_COLUMNS)
        counts += of_constraints
    else:
        counts, precisions = log.columns([0, 2], least=LEADING_COLUMNS)
    evaluations = log.evaluations(counts, sections)
    return [
        (entry, Curve(log, section, evaluations[section.rows], precisions[section.rows]))
        for entry, section in pair_runs(reading, block.entries, log, sections)
    ]


def _fixed_budget_curves(
    reading: Reading, log: Log, block: Block, entries: list[Entry]
) -> list[Curve]:
    """The `.tdat` rows of each run, which hold its end and its gains between two targets."""
    file = log.file.with_suffix(".tdat")
    if file == log.file or not file.has_content():
        return []
    unreported = Reading(reading.file, reading.options)  # the same runs are skipped in `.dat`
    runs = _curves(unreported, Log(file, COMMENT), block)
    if [entry for entry, _ in runs] != entries:
        reading.skipped.append((file.name, "it has rows for other runs than its .dat file"))
        return []
    return [curve for _, curve in runs]


def _progress(curves: list[Curve], f_opt: float) -> Columns:
    evaluations, precisions = (np.concatenate([c[part] for c in curves]) for part in (2, 3))
    order = np.argsort(evaluations, kind="stable")
    if (has_value := precisions[order] != NO_VALUE).any():
        order = order[has_value]
    # Improvements are found in the precision: adding the optimum rounds the smallest away.
    progress = progress_of(evaluations[order], precisions[order], maximize=False)
    return progress | {"precision": progress["f_best"], "f_best": progress["f_best"] + f_opt}


def _best_point(curves: list[Curve], best: float, dimension: int) -> list[float] | None:
    """`.dat` logs points that improve. `.tdat` logs any, with their value beside the best."""
    for curve in curves:
        start, is_dat = curve.section.rows.start, curve is curves[0]
        rows = np.flatnonzero(curve.precisions == best)
        for row in (start + rows[:1] if is_dat else start + rows[[0, -1][: len(rows)]]).tolist():
            found = curve.log.numbers(row, range(3, LEADING_COLUMNS + dimension))
            if found and (is_dat or found[0] == found[1]) and not np.isnan(found).any():
                return found[2:]
    return None

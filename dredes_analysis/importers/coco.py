"""COCO's single-objective data, from the logger of 2009 to `bbob-new2`.

In every version the first column counts evaluations, and the third is the best noise-free value
so far minus the optimum. `.dat` has a row for each target reached, `.tdat` for fixed budgets.
"""

import re

import numpy as np

from dredes_analysis.importers.indexes import Entry, pair_runs, require_whole_last_run
from dredes_analysis.importers.info import Block
from dredes_analysis.importers.logs import Log, Section
from dredes_analysis.importers.reading import Reading
from dredes_analysis.store import UNNAMED, Columns, Labels, Run, id_and_name, progress_of, recognise

COMMENT = "%"
FINAL_TARGET = 1e-8
# Targets are a factor of 10^(1/5) apart at most, and the index rounds to two digits.
TARGET_SPACING = 2.0

_HEADER = r"%\s*(function|f) evaluation"
_OPTIMUM = re.compile(r"Fopt \(\s*([-+]?\d+\.?\d*(?:e[-+]?\d+)?)\s*\)", re.IGNORECASE)

Curve = tuple[np.ndarray, np.ndarray]  # evaluations, precisions


def read_coco(reading: Reading, log: Log, block: Block) -> None:
    labels = _labels(block)
    runs = _curves(reading, log, block)
    at_budgets = _fixed_budget_curves(reading, log, block, [entry for entry, _, _ in runs])
    is_whole = []
    for number, (entry, section, curve) in enumerate(runs):
        curves = [curve, at_budgets[number]] if at_budgets else [curve]
        # Old indexes give the distance to the final target, which is negative once it is reached.
        final = curves[1][1][-1] if at_budgets else entry.best or 0
        is_whole.append(not curve[1][-1] > TARGET_SPACING * (max(final, 0) + FINAL_TARGET))
        f_opt = float(found[1]) if (found := _OPTIMUM.search(log.line(section.header))) else 0.0
        progress = _progress(curves, f_opt)
        length = max(entry.evaluations or 0, *(int(evaluations[-1]) for evaluations, _ in curves))
        summary = {"f_opt": f_opt, "evaluations": length}
        fingerprint = reading.fingerprints.of((labels, entry), log.content(section.rows))
        reading.runs.append(
            Run(labels, entry.instance, fingerprint, summary, {"progress": progress})
        )
    require_whole_last_run(reading, log, is_whole)


def _labels(block: Block) -> Labels:
    header = block.header
    function_id, name = id_and_name(header["funcid"])
    # The old logger names no suite. It had two, and the noisy functions count from 101.
    suite = header.get("suite") or ("bbob-noisy" if (function_id or 0) > 100 else "bbob")
    algorithm = header.get("algid", "").strip() or UNNAMED
    return recognise(Labels(algorithm, suite, function_id, name, int(header["dim"]), False))


def _curves(reading: Reading, log: Log, block: Block) -> list[tuple[Entry, Section, Curve]]:
    sections = log.sections(_HEADER)
    counts, precisions = log.columns([0, 2], least=5)
    evaluations = log.evaluations(counts, sections)
    return [
        (entry, section, (evaluations[section.rows], precisions[section.rows]))
        for entry, section in pair_runs(reading, block.entries, log, sections)
    ]


def _fixed_budget_curves(
    reading: Reading, log: Log, block: Block, entries: list[Entry]
) -> list[Curve]:
    """The `.tdat` rows of each run, which hold its end and its gains between two targets."""
    file = log.file.with_suffix(".tdat")
    if file == log.file or not file.has_content():
        return []
    unreported = Reading(reading.file, reading.assumed)  # the same runs are skipped in `.dat`
    runs = _curves(unreported, Log(file, COMMENT), block)
    if [entry for entry, _, _ in runs] != entries:
        reading.skipped.append((file.name, "it has rows for other runs than its .dat file"))
        return []
    return [curve for _, _, curve in runs]


def _progress(curves: list[Curve], f_opt: float) -> Columns:
    evaluations, precisions = map(np.concatenate, zip(*curves, strict=True))
    order = np.argsort(evaluations, kind="stable")
    # Improvements are found in the precision: adding the optimum rounds the smallest away.
    progress = progress_of(evaluations[order], precisions[order], maximize=False)
    return progress | {"precision": progress["f_best"], "f_best": progress["f_best"] + f_opt}

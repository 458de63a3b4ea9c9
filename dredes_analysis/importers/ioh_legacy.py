"""IOHprofiler's format before 0.3.3: an `.info` index, and data files with quoted headers."""

import math

import numpy as np

from dredes_analysis.importers import ioh_logs
from dredes_analysis.importers.indexes import pair_runs, require_whole_last_run
from dredes_analysis.importers.info import Block
from dredes_analysis.importers.logs import Log
from dredes_analysis.importers.reading import Reading
from dredes_analysis.importers.runs import direction
from dredes_analysis.store import UNNAMED, Labels, Run, id_and_name, progress_of, recognise

_FLAGS = {"t": True, "true": True, "1": True, "f": False, "false": False, "0": False}


def read_ioh_legacy(reading: Reading, log: Log, block: Block) -> None:
    sections = log.sections()
    counts, values = ioh_logs.read_columns(reading, log, sections)
    pairs = pair_runs(reading, block.entries, log, sections)
    labels = _labels(reading, block, [values[section.rows] for _, section in pairs])
    f_opt = ioh_logs.optimum(reading, labels)
    is_whole = []
    for entry, section in pairs:
        evaluations = counts[section.rows]
        progress = progress_of(evaluations, values[section.rows], labels.maximize)
        summary = {"f_opt": f_opt}
        # By version, the index counts either all evaluations or those until the best value.
        summary["evaluations"] = max(int(evaluations[-1]), entry.evaluations or 0)
        is_whole.append(
            evaluations[-1] == summary["evaluations"]
            or math.isclose(progress["f_best"][-1], entry.best or 0, rel_tol=1e-4, abs_tol=1e-6)
        )
        fingerprint = reading.fingerprints.of((labels, entry), log.content(section.rows))
        reading.runs.append(
            Run(labels, entry.instance, fingerprint, summary, {"progress": progress})
        )
    require_whole_last_run(reading, log, is_whole)


def _labels(reading: Reading, block: Block, curves: list[np.ndarray]) -> Labels:
    header = block.header
    algorithm = header.get("algid", "").strip() or UNNAMED
    reading.configurations.add((algorithm, header.get("alginfo", "")))
    function = id_and_name(header["funcid"], header.get("funcname") or None)
    maximize = _maximizes(reading, block, curves)
    return recognise(
        Labels(algorithm, header.get("suite", ""), *function, int(header["dim"]), maximize)
    )


def _maximizes(reading: Reading, block: Block, curves: list[np.ndarray]) -> bool:
    """The header's word, or else the way in which the best so far moves."""
    if flag := block.header.get("maximization"):
        if flag.lower() not in _FLAGS:
            raise reading.file.fault(block.line, f"maximization must be T or F, not {flag!r}")
        return _FLAGS[flag.lower()]
    # A run's closing row can be worse than its best.
    for evidence in (direction(curves), direction([curve[:-1] for curve in curves])):
        if evidence is not None:
            return evidence
    if reading.assumed.maximize is not None:
        return reading.assumed.maximize
    # Of the suites that these versions had, only BBOB is minimised.
    return "bbob" not in block.header.get("suite", "").lower()

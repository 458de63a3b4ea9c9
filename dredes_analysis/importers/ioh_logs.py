"""The data files of IOHprofiler, which its JSON and its legacy indexes share."""

import re

import numpy as np

from dredes_analysis.importers.logs import Log, Section
from dredes_analysis.importers.reading import Reading
from dredes_analysis.store import Labels

HEADER = r'"|evaluations\b'
BEST_SO_FAR = "best-so-far f(x)"

_OWN_COLUMNS = re.compile(r"evaluations|function evaluation|raw_y.*|.*f\(x\).*|x\d+")


def column_names(log: Log, sections: list[Section]) -> list[str]:
    header = log.line(sections[0].header) if sections else ""
    return [quoted or bare for quoted, bare in re.findall(r'"([^"]*)"|(\S+)', header)]


def read_columns(
    reading: Reading, log: Log, sections: list[Section]
) -> tuple[np.ndarray, np.ndarray]:
    """The evaluations and the untransformed values: the best so far where a file has it."""
    names = column_names(log, sections)
    if others := [name for name in names if not _OWN_COLUMNS.fullmatch(name)]:
        reading.notes.append(
            f"IOHprofiler's columns {', '.join(others)} were left out: they are logged by "
            "evaluation, and series are stored by generation"
        )
    position = next((names.index(name) for name in (BEST_SO_FAR, "raw_y") if name in names), 1)
    counts, values = log.columns([0, position])
    return log.evaluations(counts, sections), values


def optimum(reading: Reading, labels: Labels) -> float | None:
    """ioh logs BBOB's values before it adds the instance's optimum, so they fall towards 0."""
    return 0.0 if labels.suite in ("bbob", "sbox") else reading.assumed.f_opt

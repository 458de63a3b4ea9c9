"""The data files of IOHprofiler, which its JSON and its legacy indexes share."""

import re

import numpy as np

from dredes_analysis.importers.loggers.ioh_suites import BOX, box_penalty
from dredes_analysis.importers.loggers.logs import Log, Section
from dredes_analysis.importers.reading import Reading
from dredes_analysis.store import Labels

HEADER = r'"|evaluations\b'
BEST_SO_FAR = "best-so-far f(x)"
IGNORED_OPTIMUM = "ioh's logs of its own suites hold distances, so --f-opt was not applied to them"

_OWN_COLUMNS = re.compile(r"evaluations|function evaluation|raw_y.*|.*f\(x\).*|x\d+|penalty")
_OBJECTIVE = re.compile(r"(?i)(f|y|raw_y|obj|objective)_?(\d+)")


def column_names(log: Log, sections: list[Section]) -> list[str]:
    header = log.line(sections[0].header) if sections else ""
    return [quoted or bare for quoted, bare in re.findall(r'"([^"]*)"|(\S+)', header)]


def has_more_objectives(names: list[str]) -> bool:
    """The first objective is `raw_y`, and the next are F2, F3, …. F1 and F2 would be parameters."""
    numbers = {int(found[2]) for found in map(_OBJECTIVE.fullmatch, names) if found}
    return min(numbers, default=0) == 2 or any(re.fullmatch(r"raw_y_?\d+", name) for name in names)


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


def penalties(log: Log, names: list[str], labels: Labels) -> np.ndarray | None:
    """What constraints added to each row's value, if the file has that or the positions."""
    if "penalty" in names and len(log) and log.widths.min() > names.index("penalty"):
        return np.abs(np.nan_to_num(log.columns([names.index("penalty")])[0], posinf=np.inf))
    columns = position_columns(log, names, labels)
    if not columns or not (weight := box_penalty(labels._replace(algorithm=""))):
        return None
    outside = (np.maximum(np.abs(log.columns(columns)) - BOX, 0) ** 2).sum(axis=0)
    return np.where(outside > 0, weight, 0) * outside


def position_columns(log: Log, names: list[str], labels: Labels) -> list[int]:
    """A header may list positions that the rows lack."""
    columns = [number for number, name in enumerate(names) if re.fullmatch(r"x\d+", name)]
    is_whole = columns and len(columns) == labels.dimension and len(log)
    return columns if is_whole and log.widths.min() > columns[-1] else []

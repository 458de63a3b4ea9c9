"""Matching the runs that an index file lists with the runs in the data file that it names."""

from collections import deque
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from dredes_analysis.importers.files import File
from dredes_analysis.importers.loggers.logs import Log, Section
from dredes_analysis.importers.reading import Reading

# A logger writes one file for each of its triggers.
DATA_SUFFIXES = (".dat", ".cdat", ".tdat", ".idat", ".rdat", ".mdat")


class Entry(NamedTuple):
    """What an index says of a run. Only the instance is known of a run that never finished."""

    instance: int
    evaluations: int | None
    best: float | None
    best_at: int | None = None
    details: Any = None  # whatever else tells this run from others


def data_file(reading: Reading, path: str) -> File | None:
    """The data file that an index names, or else the one that logs every evaluation."""
    named = reading.file.beside(path)
    if named.path != reading.file.path.parent:
        reading.companions.update(named.with_suffix(suffix).path for suffix in DATA_SUFFIXES)
        for log in (named, named.with_suffix(".cdat")):
            if log.has_content():
                return log
    reading.skipped.append((named.name, "an index lists runs in it, but it is missing or empty"))
    return None


def pair_runs(
    reading: Reading,
    entries: Sequence[Entry],
    log: Log,
    sections: list[Section],
    fits: Callable[[Entry, Section], bool] = lambda entry, section: True,
) -> list[tuple[Entry, Section]]:
    """The finished runs, each with its entry. Both files keep their runs in the same order.

    Where the index lists fewer runs than the file has, `fits` finds those that it left out.
    """
    if len(entries) != len(sections):  # loggers differ in where they leave runs without rows
        entries = [entry for entry in entries if entry.evaluations != 0]
        sections = [section for section in sections if _has_rows(section)]
    finished = [number for number, entry in enumerate(entries, 1) if entry.evaluations]
    if finished and len(sections) < finished[-1]:
        raise log.cut_short(
            f"it holds {len(sections)} of the {len(entries)} runs that {reading.file.name} lists"
        )
    pairs = []
    waiting, unlisted = deque(entries), len(sections) - len(entries)
    for section in sections:
        if unlisted > 0 and not (waiting and fits(waiting[0], section)):
            entry, unlisted = None, unlisted - 1
        else:
            entry = waiting.popleft()
        if entry is None or entry.evaluations is None:
            reason = "a run that its index does not list as finished"
        elif _has_rows(section):
            pairs.append((entry, section))
            continue
        elif entry.evaluations and section is sections[-1]:
            raise log.cut_short("its last run has no rows")
        else:
            reason = "a run without rows"
        reading.skipped.append((f"{log.file.name}, line {section.header + 1}", reason))
    return pairs


def require_whole_last_run(reading: Reading, log: Log, is_whole: Sequence[bool]) -> None:
    """Refuse a file that was cut between two rows.

    `is_whole` says which runs go as far as their entries. Where earlier runs fall short too,
    that is the logger's way and no sign of damage.
    """
    if is_whole and not is_whole[-1] and all(is_whole[:-1]):
        raise log.cut_short(f"its last run ends before the result that {reading.file.name} gives")


def _has_rows(section: Section) -> bool:
    return section.rows.stop > section.rows.start

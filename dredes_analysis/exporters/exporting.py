"""`export_runs`: a folder for each entrant, written whole or not at all."""

import os
import re
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from dredes_analysis.common.errors import DredesError, did_you_mean
from dredes_analysis.common.files import write_file, writing_to
from dredes_analysis.common.progress import progress_bar
from dredes_analysis.exporters.coco import coco_files
from dredes_analysis.exporters.ioh import ioh_files
from dredes_analysis.exporters.runs import Function, read_traces
from dredes_analysis.querying.archive import Archive
from dredes_analysis.store import FIRST_NAMED_FUNCTION, Batch

Writer = Callable[[Function], Iterator[tuple[str, str]]]
WRITERS: dict[str, Writer] = {"coco": coco_files, "ioh": ioh_files}


@dataclass(frozen=True, repr=False)
class ExportResult:
    """Printing it gives the account that `dredes export` prints."""

    folders: dict[str, Path]  # by entrant
    runs: int
    skipped: dict[str, int]  # runs that were left out, by the reason

    def __repr__(self) -> str:
        lines = [f"Exported {self.runs:,} run{'s' * (self.runs != 1)}."]
        lines += (f"  {entrant}: {path}" for entrant, path in self.folders.items())
        lines += (f"Skipped {runs:,}: {reason}." for reason, runs in self.skipped.items())
        return "\n".join(lines)


def export_runs(
    archive: Archive | str | os.PathLike[str], folder: str | os.PathLike[str], format: str = "coco"
) -> ExportResult:
    """Write the selected runs as COCO's ("coco") or IOHprofiler's ("ioh") files.

    Each entrant gets a new folder inside `folder`. Every improvement is written, so running times
    are exact for any target.

    >>> print(da.export_runs(archive.select(function_id=1), "for-cocopp", format="coco"))
    """
    if (write := WRITERS.get(str(format).lower())) is None:
        raise DredesError(f"unknown format {format!r}{did_you_mean(format, WRITERS)}")
    archive = archive if isinstance(archive, Archive) else Archive(Path(archive))
    target = Path(folder).expanduser()
    batches = archive.batches()
    names = _entrant_names(batches)
    folders = _folders(target, names)
    with writing_to(target):
        target.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".dredes-", dir=target) as scratch:
            work = partial(_write_all, archive, write, names, folders, Path(scratch))
            runs, skipped = archive.store.read(archive.selection, work)
            if not runs:
                reasons = ", or ".join(skipped)
                raise DredesError(f"there are no runs to export: all are {reasons}")
            folders = {name: f for name, f in folders.items() if Path(scratch, f.name).exists()}
            for path in folders.values():
                Path(scratch, path.name).rename(path)
    return ExportResult(folders, runs, dict(skipped))


def _entrant_names(batches: list[Batch]) -> dict[tuple[str, str], str]:
    entrants = dict.fromkeys((batch.cell.study, batch.cell.algorithm) for batch in batches)
    uses = Counter(algorithm for _, algorithm in entrants)
    return {(s, name): name if uses[name] == 1 else f"{name} ({s})" for s, name in entrants}


def _folders(target: Path, names: dict[tuple[str, str], str]) -> dict[str, Path]:
    """Names that any file system keeps apart, and that are not in use."""
    folders, uses = {}, Counter[str]()
    for name in names.values():
        plain = re.sub(r"[^\w+=.-]+", "_", name)[:60].strip("._") or "algorithm"
        while uses[plain.casefold()]:
            plain += "_"
        uses[plain.casefold()] += 1
        folders[name] = target / plain
        if os.path.lexists(folders[name]):
            raise DredesError(f"{folders[name]} exists already; delete it, or export elsewhere")
    return folders


def _write_all(
    archive: Archive,
    write: Writer,
    names: dict[tuple[str, str], str],
    folders: dict[str, Path],
    scratch: Path,
    batches: list[Batch],
) -> tuple[int, Counter[str]]:
    by_function = defaultdict(list)
    for batch in batches:
        by_function[names[batch.cell[:2]], batch.cell.function_id].append(batch)
    named = sorted({number for _, number in by_function if number >= FIRST_NAMED_FUNCTION})
    places = {number: place for place, number in enumerate(named)}
    query = "SELECT DISTINCT instance FROM runs WHERE instance_name IS NOT NULL ORDER BY 1"
    instances = {number: place for place, number in enumerate(archive.sql(query).instance)}
    runs, skipped = 0, Counter[str]()
    with progress_bar("Exporting", len(by_function)) as advance:
        for (entrant, number), own in by_function.items():
            if traces := read_traces(own, skipped):
                function = Function(entrant, number, places.get(number, 0), instances, traces)
                for name, text in write(function):
                    write_file(scratch / folders[entrant].name / name, text.encode(), durable=False)
                runs += sum(map(len, traces.values()))
            advance(1)
    return runs, skipped

"""Looking after an archive: verifying, merging, compacting, and removing a study."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from dredes_analysis.common.packed import PACKED, archives_in
from dredes_analysis.querying.archive import Archive
from dredes_analysis.store import Store
lazy from dredes_analysis.store import Verification

Source = Archive | str | Path


def verify(archive: Source = "archive", *, repair: bool = False) -> Verification:
    """Check checksums, settings, duplicates, and missing and stray files.

    With `repair`, bad files go to the archive's set-aside folder, so that the runner or an import
    makes their runs again.

    >>> da.verify("archive").ok
    """
    return Store(archive).verify(repair=repair)


def merge(sources: Sequence[Source] | Source, archive: Source = "archive", **selection: Any) -> int:
    """Add the runs of other archives that this one lacks, and return how many.

    A source is a folder, a packed file, or an `Archive`, of which only the selection is copied.
    Keywords narrow every source as `Archive.select` does. Whatever conflicts is refused before
    anything is copied.

    >>> da.merge(archive.select(algorithm="active"), "only-active")
    """
    target = Store(archive)
    with ExitStack() as unpacked:
        opened = []
        for source in [sources] if isinstance(sources, Source) else sources:
            if isinstance(source, Archive):
                opened.append(source)
            elif Path(source).name.lower().endswith(PACKED) and Path(source).is_file():
                folders = archives_in(Path(source), lambda folder: Store(folder).exists)
                opened += map(Archive, unpacked.enter_context(folders))
            else:
                opened.append(Archive(source))
        chosen = [source.select(**selection) for source in opened]
        return target.merge([batch for one in chosen for batch in one.store.batches(one.selection)])


def compact(archive: Source = "archive") -> tuple[int, int]:
    """Join small batches, and drop second copies of runs. Returns the batches before and after.

    >>> before, after = da.compact("archive")
    """
    return Store(archive).compact()


def remove_study(name: str, archive: Source = "archive") -> None:
    """Delete a study with its runs and cached features. Readers stop seeing all of it at once.

    >>> da.merge(archive.select(function_id=1), "scratch")
    >>> da.remove_study("quick", "scratch")
    """
    Store(archive).remove(name)

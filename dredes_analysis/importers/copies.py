"""Runs that are in one import twice, and the fingerprints of the others."""

import os
from collections import Counter, defaultdict
from collections.abc import Hashable

from dredes_analysis.common.files import checksum
from dredes_analysis.importers.likeness import MANY_RUNS, Detail, content_of, detail_of
from dredes_analysis.importers.reading import Reading
from dredes_analysis.store import Labels

Key = tuple[Labels, bytes, int]  # with the content, and which of a file's equal runs it is


def drop_copies(readings: list[Reading]) -> int:
    """Take out the second copy of each run, fingerprint the others, and count the copies.

    A run is a copy if an earlier file has it with its labels and seed. Without seeds, it takes a
    whole file that repeats another in a way that two experiments would not.
    """
    holders: dict[Key, list[Reading]] = defaultdict(list)  # the files that have a run
    sizes: dict[int, int] = {}
    ordinals: dict[Hashable, int] = defaultdict(int)
    copies = 0
    for reading in readings:
        repeats: dict[Hashable, int] = defaultdict(int)
        keys = []
        for run in reading.runs:
            repeats[content := (run.labels, content_of(run))] += 1
            keys.append((*content, repeats[content]))
        detail, source = detail_of(reading.runs), reading.file.source
        earlier = [holders[key][:1] + holders[key][-1:] for key in keys]
        original = _original(reading, detail, earlier, sizes)
        sizes[id(reading)] = len(keys)
        kept = []
        for run, key, files in zip(reading.runs, keys, earlier, strict=True):
            is_seeded = run.summary.get("seed") is not None
            if files and (is_seeded or any(file is original for file in files)):
                continue
            holders[key].append(reading)
            # Values that many runs share are told apart by their files, also on other machines.
            own = key[1] if is_seeded or detail == Detail.TELLING else key[1] + os.fsencode(source)
            ordinals[named := (run.labels, own)] += 1
            run.fingerprint = checksum(b"%s %d" % (own, ordinals[named]))
            run.summary["source"] = source
            kept.append(run)
        copies += len(reading.runs) - len(kept)
        reading.runs = kept
    return copies


def _original(
    reading: Reading, detail: Detail, holders: list[list[Reading]], sizes: dict[int, int]
) -> Reading | None:
    """The earlier file that this one is a copy of, if need be a shorter or a longer one."""
    if not any(holders) or (detail != Detail.TELLING and len(holders) < MANY_RUNS):
        return None
    earlier = {id(other): other for found in holders for other in found}
    ((key, shared),) = Counter(key for found in holders for key in {*map(id, found)}).most_common(1)
    is_namesake = earlier[key].file.path.name == reading.file.path.name
    if shared == len(holders) == sizes[key]:
        return earlier[key] if is_namesake or shared > 1 else None
    own = [run for run, found in zip(reading.runs, holders, strict=True) if found]
    is_part = shared in (len(holders), sizes[key]) and detail_of(own) == Detail.TELLING
    return earlier[key] if is_part else None

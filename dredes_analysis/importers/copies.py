"""Runs that are in one import twice, and the fingerprints of the others."""

from collections import Counter, defaultdict
from collections.abc import Hashable

from dredes_analysis.common.files import checksum
from dredes_analysis.importers.likeness import Detail, content_of, detail_of
from dredes_analysis.importers.reading import Reading

MANY_RUNS = 5


def drop_copies(readings: list[Reading]) -> int:
    """Take out the second copy of each run, fingerprint the others, and count the copies.

    A run is a copy if an earlier file has it with its labels and seed. Without seeds, it takes a
    whole file that repeats another in a way that two experiments would not.
    """
    holders: dict[Hashable, list[Reading]] = defaultdict(list)
    sizes, ordinals = {}, Counter[Hashable]()
    copies = 0
    for reading in readings:
        repeats, keys = Counter[Hashable](), []
        for run in reading.runs:
            repeats[key := (run.labels, content_of(run))] += 1
            keys.append((*key, repeats[key]))
        detail = detail_of(reading.runs)
        original = _original(reading, detail, [holders.get(key, []) for key in keys], sizes)
        sizes[id(reading)] = len(keys)
        # Values that many runs share are told apart by their files, also on other machines.
        origin = "" if detail == Detail.TELLING else reading.file.source
        kept = []
        for run, key in zip(reading.runs, keys, strict=True):
            is_seeded = run.summary.get("seed") is not None
            if any(
                is_seeded or holder is original for holder in holders[key][:1] + holders[key][-1:]
            ):
                continue
            holders[key].append(reading)
            own = key[1], "" if is_seeded else origin
            ordinals[run.labels, own] += 1
            run.fingerprint = checksum(repr((own, ordinals[run.labels, own])).encode())
            run.summary["source"] = reading.file.source
            kept.append(run)
        copies += len(reading.runs) - len(kept)
        reading.runs = kept
    return copies


def _original(
    reading: Reading, detail: Detail, holders: list[list[Reading]], sizes: dict[int, int]
) -> Reading | None:
    """The earlier file that this one is a copy of, if need be a shorter or a longer one."""
    if detail != Detail.TELLING and len(holders) < MANY_RUNS:
        return None
    earlier = {id(other): other for found in holders for other in found[:1] + found[-1:]}
    counts = Counter(key for found in holders for key in {id(o) for o in found[:1] + found[-1:]})
    for key, shared in counts.most_common(1):
        is_namesake = earlier[key].file.path.name == reading.file.path.name
        if shared == len(holders) == sizes[key] and (is_namesake or shared > 1):
            return earlier[key]
        if shared in (len(holders), sizes[key]) and detail == Detail.TELLING:
            own = [run for run, found in zip(reading.runs, holders, strict=True) if found]
            if detail_of(own) == Detail.TELLING and max(len(holders), sizes[key]) > 1:
                return earlier[key]
    return None

"""Which stored runs are copies of one another, and which number each of the others has.

Writers keep a cell free of copies and clashes. Copying one archive over another, or stopping a
compaction half way, does not, so readers apply the same rules.
"""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from dredes_analysis.common.errors import Failure
from dredes_analysis.common.files import checksum
from dredes_analysis.store.layout import Cell


class StoredRun(NamedTuple):
    """What identifies a row of `runs`."""

    batch: str
    instance: int
    run: int
    fingerprint: str
    seed: int | None
    cut_off: bool
    evaluations: int | None
    f_best: float | None


def seeded_fingerprint(
    instance: int, seed: int, evaluations: int | None, f_best: float | None
) -> str:
    """A recorded run is repeated by one with its labels and seed, unless that ends otherwise."""
    return checksum(repr((instance, seed, evaluations, f_best)).encode())


def without_copies(runs: Iterable[StoredRun]) -> list[StoredRun]:
    """Each run of a cell once. One that was cut off gives way to a fuller one with its seed."""
    kept, fingerprints, seeds = [], set(), set()
    for run in sorted(runs, key=_fullest_first):
        is_rerun = run.cut_off and run.seed is not None and (run.instance, run.seed) in seeds
        if not is_rerun and (run.instance, run.fingerprint) not in fingerprints:
            kept.append(run)
            fingerprints.add((run.instance, run.fingerprint))
            seeds.add((run.instance, run.seed))
    return kept


def served_numbers(
    cell: Cell, runs: Iterable[StoredRun], *, renumber: bool
) -> dict[StoredRun, int]:
    """The number under which readers see each run, leaving out copies.

    Recorded and imported runs are numbered as they come, so two machines both have a run 1, and
    one of the two is renumbered. The runner's numbers decide its seeds, so there it is a conflict.
    """
    kept = without_copies(runs)
    free = FreeNumbers((run.instance, run.run) for run in kept)
    numbers, taken = {}, set()
    for run in sorted(kept, key=lambda run: (run.batch, run.instance, run.run)):
        clashes = (run.instance, run.run) in taken
        if clashes and not renumber:
            raise conflict(cell.run_id(run.instance, run.run))
        numbers[run] = free.take(run.instance) if clashes else run.run
        taken.add((run.instance, run.run))
    return numbers


class FreeNumbers:
    """Each instance's unused run numbers, lowest first."""

    def __init__(self, taken: Iterable[tuple[int, int]]) -> None:
        self._taken = set(taken)
        self._candidates: dict[int, Iterator[int]] = defaultdict(lambda: itertools.count(1))

    def take(self, instance: int) -> int:
        return next(n for n in self._candidates[instance] if (instance, n) not in self._taken)


def conflict(run_id: str) -> Failure:
    return Failure(
        f"two different runs are both called {run_id!r}: their studies share a name but not "
        "their data. Make one of them again under another study name"
    )


def _fullest_first(run: StoredRun) -> tuple[bool, int, int, str]:
    return run.cut_off, -(run.evaluations or 0) * run.cut_off, run.run, run.batch

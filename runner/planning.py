"""Dividing the runs that an archive lacks into batches."""

import hashlib
import json
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
from rich.filesize import decimal

from dredes_analysis.common.errors import DredesError
from dredes_analysis.store import ROWS_PER_BATCH, Cell, Store
from runner.algorithm import Algorithm
from runner.study import MOST_RUNS, Study

MOST_RUNS_PER_BATCH = 1_000
# A user's objective may take minutes a generation, and an interruption loses the open batches.
# But every write reads its cell's other batches, so a cell of very many runs gets larger ones.
RUNS_PER_OWN_BATCH, OWN_BATCHES = 8, 64
BYTES_PER_BATCH = 150e6
MOST_BYTES_PER_RUN = 4e9
# On disk, with the share of progress and runs; rounded up from the built-in studies.
DISK_PER_ROW, DISK_PER_RUN, DISK_PER_BATCH = 80, 1_000, 16_000


@dataclass(frozen=True)
class Job:
    """Runs of one cell. Those of a batch are stepped together and stored together."""

    study: Study
    algorithm: Algorithm
    cell: Cell
    runs: np.ndarray  # rows of (instance, run), in order

    @property
    def rows(self) -> int:
        """At most: a run may stop early."""
        return len(self.runs) * self.study.length(self.algorithm, self.cell.dimension)[0]

    @property
    def disk_bytes(self) -> int:
        vectors = 4 * 8 * self.cell.dimension * self.study.vectors
        overhead = len(self.runs) * DISK_PER_RUN + self.batches * DISK_PER_BATCH
        return self.rows * (DISK_PER_ROW + vectors) + overhead

    @property
    def batches(self) -> int:
        return -(-len(self.runs) // _batch_size(self.study, self.algorithm, self.cell.dimension))

    def seeds(self) -> list[int]:
        """63 bits for each run, from the study's seed and the run's identity alone."""
        seeds = []
        for instance, run in self.runs.tolist():
            identity = json.dumps([self.study.seed, *self.cell[1:], instance, run])
            seeds.append(int.from_bytes(hashlib.sha256(identity.encode()).digest()[:8]) >> 1)
        return seeds


def plan(study: Study, store: Store, shard: tuple[int, int]) -> list[Job]:
    """A shard's missing runs, by cell. Which runs it owns depends on the study and N alone."""
    index, shards = shard
    if shards > MOST_RUNS:
        raise DredesError(f"the number of shards is above the limit of {MOST_RUNS:,}")
    if not 0 <= index < shards:
        raise DredesError(f"there is no shard {index}/{shards}: shards count from 0 to N-1")
    numbers = np.meshgrid(study.instances, np.arange(1, study.runs + 1), indexing="ij", copy=False)
    runs = np.stack(numbers, axis=-1).reshape(-1, 2)
    grid = list(product(study.resolved_algorithms(), study.dimensions, study.function_ids))
    begun = set(store.cells({"study": [study.name]}))
    jobs, turn = [], 0
    for algorithm, dimension, function in grid:
        cell = Cell(study.name, algorithm.label, dimension, function)
        batches = Job(study, algorithm, cell, runs).batches
        missing = runs
        if shards > 1:  # the shards take turns at the pieces of all cells
            pieces = min(max(batches, -(-shards // len(grid))), len(runs))
            missing = runs[(turn + np.arange(len(runs)) * pieces // len(runs)) % shards == index]
            turn += pieces
        if len(missing) and cell in begun:
            stored = store.stored_runs(cell)
            missing = missing[[tuple(key) not in stored for key in missing.tolist()]]
        if len(missing):
            jobs.append(Job(study, algorithm, cell, missing))
    return jobs


def in_batches(jobs: list[Job], workers: int) -> list[Job]:
    """Batches are cut smaller to give idle workers something to do, down to two runs a file."""
    spare = max(1, workers // sum(job.batches for job in jobs))
    return [
        replace(job, runs=runs)
        for job in jobs
        for runs in np.array_split(
            job.runs, max(job.batches, min(job.batches * spare, len(job.runs) // 2))
        )
    ]


def require_disk_space(jobs: list[Job], store: Store) -> None:
    needed = sum(job.disk_bytes for job in jobs)
    free = store.free_bytes()
    if needed > free:
        raise DredesError(
            f"the study needs up to {decimal(needed)} of disk, but {store.root} has "
            f"{decimal(free)} free; make room, choose another archive, or run fewer or shorter runs"
        )


def _batch_size(study: Study, algorithm: Algorithm, d: int) -> int:
    generations, _ = study.length(algorithm, d)
    journal = generations * (30 + 8 * d * study.vectors)  # with its copy on the way to Parquet
    state = 3 * d * d + (5 + algorithm.history) * algorithm.offspring(d) * d
    state += 20 * d * d * ("halton" in algorithm.modules)  # SciPy's scrambling tables
    if (size := 8 * (journal + state)) > MOST_BYTES_PER_RUN:
        raise DredesError(
            f"one run of {generations:,} generations in dimension {d} needs {decimal(size)} of "
            f"memory, above the limit of {decimal(int(MOST_BYTES_PER_RUN))}; shorten it"
            + (" or leave out the vectors" if study.vectors else "")
        )
    most = MOST_RUNS_PER_BATCH
    if study.problems:
        most = min(most, max(RUNS_PER_OWN_BATCH, study.runs * len(study.instances) // OWN_BATCHES))
    return max(1, min(most, ROWS_PER_BATCH // generations, int(BYTES_PER_BATCH // size)))

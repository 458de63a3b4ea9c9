"""Dividing the runs that an archive lacks into batches."""

import math
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
from rich.filesize import decimal

from dredes_analysis.common.errors import DredesError
from dredes_analysis.store import ROWS_PER_BATCH, Cell, Store
from runner.algorithm import Algorithm
from runner.modules import RESTART_MODULES
from runner.seeds import run_seed
from runner.strategy.restarts import LARGEST_FACTOR
from runner.strategy.stopping import LONGEST_HISTORY
from runner.study import MOST_RUNS, Study

MOST_RUNS_PER_BATCH = 1_000
# A user's objective may take minutes a generation, so small batches share the work out evenly and
# show results early. But every write reads its cell's other batches, so very many runs get larger.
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
    def generations(self) -> int:
        """Of a run that keeps its first λ and does not stop early."""
        return max(1, self.study.length(self.algorithm, self.cell.dimension)[0])

    @property
    def evaluations(self) -> int:
        return self.generations * self.algorithm.offspring(self.cell.dimension)

    @property
    def rows_per_run(self) -> int:
        generations, whole = self.generations, self.study.thin_after or self.generations
        return min(generations, math.ceil(whole * (1 + math.log(max(1, generations / whole)))))

    @property
    def rows(self) -> int:
        return len(self.runs) * self.rows_per_run

    @property
    def disk_bytes(self) -> int:
        per_run = DISK_PER_RUN + self.rows_per_run * DISK_PER_ROW + 8 * self._listed_numbers()
        return len(self.runs) * per_run + self.batches * DISK_PER_BATCH

    @property
    def batches(self) -> int:
        return -(-len(self.runs) // self._batch_size())

    def seeds(self, algorithm: Algorithm) -> list[int]:
        """Those of the job's algorithm, or of its first part, which goes by its own name."""
        cell = algorithm.label, self.cell.dimension, self.cell.function_id
        return [run_seed(self.study.seed, *cell, *run) for run in self.runs.tolist()]

    def _listed_numbers(self) -> int:
        """How many a run has in its vectors, C and points."""
        study, d = self.study, self.cell.dimension
        in_a_row = 5 * d * study.vectors + d * d * study.covariance
        return self.rows_per_run * in_a_row + self.evaluations * (d + 1) * study.points

    def _batch_size(self) -> int:
        study, algorithm, d = self.study, self.algorithm, self.cell.dimension
        journal = 30 * self.rows_per_run + 3 * self._listed_numbers()  # with copies for Parquet
        lam = algorithm.offspring(d)
        state = 3 * d * d + (8 + algorithm.history * algorithm.reduces) * lam * d
        state += 2 * min(self.generations, LONGEST_HISTORY) * (algorithm.restart_rule != "reset")
        state += 20 * d * d * ("halton" in algorithm.modules)  # SciPy's scrambling tables
        if (size := 8 * (journal + state)) > MOST_BYTES_PER_RUN:
            raise DredesError(
                f"one run of {self.generations:,} generations in dimension {d} needs "
                f"{decimal(size)} of memory, above the limit of "
                f"{decimal(int(MOST_BYTES_PER_RUN))}; shorten it, set thin_after"
                + (", or leave out its vectors or points" if self._listed_numbers() else "")
            )
        if algorithm.restart_rule in RESTART_MODULES:  # the last population may be 1% of a run
            size += 8 * 8 * d * min(self.evaluations // 100, lam * LARGEST_FACTOR)
        most = MOST_RUNS_PER_BATCH
        one_by_one = algorithm.optimizer or algorithm.reduces_update
        if study.has_own_objective(self.cell.function_id) or one_by_one:
            runs = study.runs * len(study.instances)
            most = min(most, max(RUNS_PER_OWN_BATCH, runs // OWN_BATCHES))
        return max(1, min(most, ROWS_PER_BATCH // self.rows_per_run, int(BYTES_PER_BATCH // size)))


def plan(study: Study, store: Store, shard: tuple[int, int]) -> list[Job]:
    """A shard's missing runs, by cell. Which runs it owns depends on the study and N alone."""
    index, shards = shard
    if shards > MOST_RUNS:
        raise DredesError(f"the number of shards is above the limit of {MOST_RUNS:,}")
    if not 0 <= index < shards:
        raise DredesError(f"there is no shard {index}/{shards}: shards count from 0 to N-1")
    numbers = np.meshgrid(study.instances, np.arange(1, study.runs + 1), indexing="ij", copy=False)
    runs = np.stack(numbers, axis=-1).reshape(-1, 2)
    problems = sorted((d, f) for f in study.function_ids for d in study.dimensions_of(f))
    # A job's study has only its own algorithm, since a sweep's would be slow to send to workers.
    alone = [study.model_copy(update={"algorithms": (each,)}) for each in study.algorithms]
    grid = list(product(zip(alone, study.resolved_algorithms(), strict=True), problems))
    begun = set(store.cells({"study": [study.name]}))
    jobs, turn = [], 0
    for (its_study, algorithm), (dimension, function) in grid:
        cell = Cell(study.name, algorithm.label, dimension, function)
        batches = Job(its_study, algorithm, cell, runs).batches
        missing = runs
        if shards > 1:  # the shards take turns at the pieces of all cells
            pieces = min(max(batches, -(-shards // len(grid))), len(runs))
            missing = runs[(turn + np.arange(len(runs)) * pieces // len(runs)) % shards == index]
            turn += pieces
        if len(missing) and cell in begun:
            stored = store.stored_runs(cell)
            missing = missing[[tuple(key) not in stored for key in missing.tolist()]]
        if len(missing):
            jobs.append(Job(its_study, algorithm, cell, missing))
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

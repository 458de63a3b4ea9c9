"""`Store`: the one door into an archive's folder."""

import os
import shutil
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from dredes_analysis.common.errors import DredesError
from dredes_analysis.common.parallel import run_tasks
from dredes_analysis.store import layout, listing, studies
from dredes_analysis.store.batches import Batch, retry_if_files_go
from dredes_analysis.store.labels import Labels
from dredes_analysis.store.layout import Cell
from dredes_analysis.store.listing import Selection
from dredes_analysis.store.schema import TABLES
from dredes_analysis.store.studies import StudyRecord
lazy from dredes_analysis.store import algorithms, feature_cache, pending, views
lazy from dredes_analysis.store.adding import add_to_cell
lazy from dredes_analysis.store.compaction import compact
lazy from dredes_analysis.store.merging import merge
lazy from dredes_analysis.store.optima import Finding, Instance, check_runs, stored_findings
lazy from dredes_analysis.store.placing import Placement, place
lazy from dredes_analysis.store.removal import remove_study
lazy from dredes_analysis.store.run import Run
lazy from dredes_analysis.store.verification import Verification, verify
lazy from dredes_analysis.store.views import noticing_removal

VIEWS = (*TABLES, "features", "algorithms")


@dataclass(frozen=True, init=False)
class Store:
    """An archive's folder, which need not exist until something is written.

    The methods import what they need, since a query should not wait for the writers' libraries.
    """

    root: Path

    def __init__(self, path: str | os.PathLike[str]) -> None:
        object.__setattr__(self, "root", layout.locate(path))

    @property
    def exists(self) -> bool:
        return layout.is_archive(self.root)

    def format_version(self) -> int:
        """Refuses a folder that is not an archive that this release can read."""
        return layout.check_format(self.root)

    def free_bytes(self) -> int:
        return shutil.disk_usage(next(filter(Path.exists, (self.root, *self.root.parents)))).free

    # Studies

    def study_names(self) -> list[str]:
        return studies.study_names(self.root)

    def study(self, name: str) -> StudyRecord:
        """A study's record, which is empty if there is no such study."""
        return studies.read_study(self.root, name)

    def check_settings(self, name: str, settings: Mapping[str, Any]) -> None:
        """Refuse settings that contradict those of the stored study. This writes nothing."""
        studies.check_settings(self.root, name, settings)

    def register(self, name: str, settings: Mapping[str, Any]) -> None:
        """Record a study, or add to its settings. They are JSON values, and include `suite`."""
        studies.register_study(self.root, name, settings)

    # Reading

    def cells(self, wanted: Selection) -> list[Cell]:
        """The cells that have runs, going by the partition keys among `wanted`."""
        self._batch_pending_if_possible()
        found = layout.cells(self.root / "runs", wanted)
        return [cell for cell in found if layout.batch_names(self.root, "runs", cell)]

    def batches(self, wanted: Selection) -> list[Batch]:
        """The batches that hold the wanted runs, each run in one of them."""
        self._batch_pending_if_possible()
        return retry_if_files_go(partial(listing.list_batches, self.root, wanted))

    def read[Result](self, wanted: Selection, use: Callable[[list[Batch]], Result]) -> Result:
        """`use(batches)`, which is repeated if a writer replaces one of them meanwhile."""

        def attempt() -> Result:
            with noticing_removal(batches := self.batches(wanted)):
                return use(batches)

        return retry_if_files_go(attempt)

    def view_sql(self, view: str, batches: Sequence[Batch]) -> str:
        """The SELECT statement behind one of `VIEWS`. Its files are checked first."""
        computed = {"features": feature_cache.view_sql, "algorithms": algorithms.view_sql}
        return computed[view](batches) if view in computed else views.table_sql(batches, view)

    def stored_runs(self, cell: Cell) -> dict[tuple[int, int], str]:
        """The fingerprint of each (instance, run) that a cell holds."""
        _, numbers = listing.read_cell(self.root, cell)
        return {(run.instance, number): run.fingerprint for run, number in numbers.items()}

    def findings(self, instance: Instance) -> list[Finding]:
        """What the stored runs say of an instance's optimum."""
        return list(stored_findings(self.root, [instance]))

    # Writing

    def write(self, cell: Cell, runs: Sequence[Run]) -> int:
        """Store runs in a cell of a registered study, and return how many it did not have.

        A run that the cell has is skipped, unless the new copy is complete where the stored one
        was cut off, or has all its columns and more. Then it takes the stored one's place.
        """
        return add_to_cell(self.root, cell, runs)

    def place(self, study: str, labels: Iterable[Labels]) -> Placement:
        """Find cells in a study for recorded or imported runs, or refuse. This writes nothing."""
        return place(self.root, study, labels)

    def check(self, by_cell: Mapping[Cell, Sequence[Run]]) -> None:
        """Raise `ImpossibleValue` for runs that cannot be right. This writes nothing."""
        check_runs(self.root, by_cell)

    def add(self, study: str, runs: Sequence[Run], *, threads: bool = True) -> dict[Cell, int]:
        """Place and write runs that passed `check`, and count for each cell those that are new."""
        placement = self.place(study, (run.labels for run in runs))
        self.register(study, placement.settings)
        by_cell = placement.by_cell(runs)
        spread = partial(run_tasks, description="Writing runs", threads=True) if threads else map
        added = spread(lambda task: self.write(*task), by_cell.items())
        return dict(zip(by_cell, added, strict=True))

    def keep(self, study: str, run: Run) -> None:
        """Put a recorded run on disk at once, to join a batch later."""
        pending.save(self.root, study, run)

    def keep_snapshot(self, study: str, run: Run) -> Callable[[], None]:
        """Keep a run that is going on, in case this process dies. Returns how to withdraw it."""
        return pending.save_snapshot(self.root, study, run)

    def batch_pending(self, study: str, also_from: Store | None = None) -> Counter[str]:
        """Move a study's kept runs into batches, and count each algorithm's new ones."""
        added = Counter[str]()
        for source in filter(None, (also_from, self)):
            if not pending.waiting(source.root, study):
                continue
            with layout.locked(self.root, f"{layout.PENDING}/{study}"):
                for runs in pending.load(source.root, study):
                    for cell, count in self.add(study, [*runs.values()], threads=False).items():
                        added[cell.algorithm] += count
                    with suppress(OSError):  # a copy that stays behind is known as one
                        for path in runs:
                            pending.remove(path)
        return added

    # Upkeep

    def merge(self, batches: Sequence[Batch]) -> int:
        """Add the runs that other archives' batches serve, and return how many were new."""
        self._batch_pending_if_possible()
        return merge(self.root, batches)

    def compact(self) -> tuple[int, int]:
        self.format_version()
        self._batch_pending_if_possible()
        return compact(self.root)

    def verify(self, *, repair: bool) -> Verification:
        self.format_version()
        self._batch_pending_if_possible()
        return verify(self.root, repair)

    def remove(self, study: str) -> None:
        self.format_version()
        remove_study(self.root, study)

    def _batch_pending_if_possible(self) -> None:
        for study in studies.study_names(self.root, layout.PENDING):
            names = layout.names_in(studies.study_folder(self.root, study, layout.PENDING))
            if any(not name.startswith(".") for name in names):
                try:
                    self.batch_pending(study)
                except DredesError as error:  # as for a reader who may not write
                    message = f"recorded runs of {study!r} are waiting and not yet counted: {error}"
                    warnings.warn(message, stacklevel=2)

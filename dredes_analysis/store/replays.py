"""Values that unfinished runs of the runner have paid for. They go when their study goes."""

import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from dredes_analysis.common.files import writing_to
from dredes_analysis.store.layout import Cell
from dredes_analysis.store.store import Store
from dredes_analysis.store.studies import record_paths, study_folder

REPLAYED_VALUE = np.dtype([("key", "<u8"), ("value", "<f8")])


@dataclass(frozen=True)
class ReplayFile:
    """One run's values. A kill may leave part of a record at its end, which does not count."""

    store: Store
    cell: Cell
    instance: int
    run: int

    @property
    def _path(self) -> Path:
        _, algorithm, *problem = self.cell.folder.split("/")
        name = "-".join([*problem, f"instance={self.instance}", f"run={self.run}"])
        return _folder(self.store.root, self.cell.study) / algorithm / name

    def load(self) -> np.ndarray:
        data = self._path.read_bytes() if self._path.exists() else b""
        return np.frombuffer(data, REPLAYED_VALUE, len(data) // REPLAYED_VALUE.itemsize)

    def append(self, records: np.ndarray) -> None:
        if not record_paths(self.store.root, self.cell.study):  # the study was removed meanwhile
            return
        with writing_to(self._path):
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with self._path.open("ab") as file:
                if torn := file.tell() % REPLAYED_VALUE.itemsize:
                    file.truncate(file.tell() - torn)
                file.write(records.tobytes())
                file.flush()
                os.fsync(file.fileno())

    def delete(self) -> None:
        self._path.unlink(missing_ok=True)


def has_replays(store: Store, study: str, function_id: int) -> bool:
    return any(_folder(store.root, study).glob(f"*/*-function_id={function_id}-*"))


def _folder(root: Path, study: str) -> Path:
    return study_folder(root, study) / "replays"

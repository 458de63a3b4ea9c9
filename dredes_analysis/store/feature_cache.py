"""Features kept in the archive: a file for each batch, feature set and length.

A file's name says all that its values depend on, and ends in its own checksum:

    features/<partition>/<batch>.<feature set>.<length>.<code version>.<checksum>.parquet

It has a row for each run and feature, since thousands of columns would make every query slow.
"""

import json
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

lazy import numpy as np
lazy import pyarrow as pa
lazy import pyarrow.parquet as pq

from dredes_analysis.common.caching import cache_key
from dredes_analysis.common.errors import Failure
from dredes_analysis.common.files import (
    TEMPORARY_SUFFIX,
    checksum,
    write_atomically,
)
from dredes_analysis.store import checked, layout, views
from dredes_analysis.store.batches import Batch
from dredes_analysis.store.faults import Fault, FaultKind
from dredes_analysis.store.parquet import parquet_bytes
from dredes_analysis.store.schema import PARTITIONS

# Raise this when the file's layout changes.
FORMAT = 2
# The code and the libraries behind each set that is not made of tsfresh's calculators.
SOURCES: dict[str, tuple[list[str], list[str]]] = {
    "dynamics": (["features/dynamics", "common/cma_defaults.py"], []),
    **dict.fromkeys(("values", "search", "landscape"), (["features/black_box"], [])),
}
SUMMARY_KEY = "dredes.features"
WHOLE_RUN = "whole"
# Small groups let a query for one feature skip most of a file.
ROWS_PER_GROUP = 32_768
COLUMNS = {
    "run_id": "VARCHAR",
    **PARTITIONS,
    "instance": "BIGINT",
    "run": "BIGINT",
    "feature_set": "VARCHAR",
    "length": "BIGINT",
    "feature": "VARCHAR",
    "value": "DOUBLE",
}


@dataclass(frozen=True)
class BatchFeatures:
    names: list[str]
    values: np.ndarray  # (features, runs)
    runs: np.ndarray  # (runs, 2): instance and run
    left_out: dict[str, tuple[str, str]]  # a `Reason` of features/reasons.py, by run_id

    def selected(self, batch: Batch) -> BatchFeatures:
        """The features of a whole batch, narrowed to the runs that readers of `batch` see."""
        if batch == batch.whole():
            return self
        served = batch.served_as(self.runs.tolist())
        keep = [position for position, number in enumerate(served) if number is not None]
        runs = self.runs[keep]
        runs[:, 1] = [served[position] for position in keep]
        stored = [(run.instance, run.run) for run in batch.stored_runs()]
        left_out = {
            batch.cell.run_id(pair[0], number): self.left_out[run_id]
            for pair, number in zip(stored, batch.served_as(stored), strict=True)
            if number is not None and (run_id := batch.cell.run_id(*pair)) in self.left_out
        }
        return BatchFeatures(self.names, self.values[:, keep], runs, left_out)


class _Key(NamedTuple):
    batch: str
    feature_set: str
    length: str


class _File(NamedTuple):
    path: Path
    key: _Key
    version: str
    checksum: str

    @property
    def is_current(self) -> bool:
        return self.version == _code_version(self.key.feature_set)

    def sound_bytes(self) -> bytes | None:
        """The content, unless it is damaged or has just been removed."""
        with suppress(OSError):
            if checksum(data := self.path.read_bytes()) == self.checksum:
                return data
        return None


@cache
def _code_version(feature_set: str) -> str:
    """Changes with the code that computes a set, and with the libraries that define it."""
    code, libraries = SOURCES.get(feature_set, (["features/calculators"], ["tsfresh"]))
    return cache_key(FORMAT, code=["features/series.py", *code], libraries=libraries)[:12]


def _key(batch: Batch, feature_set: str, length: int | None) -> _Key:
    return _Key(batch.name, feature_set, str(length or WHOLE_RUN))


def _folder(batch: Batch) -> Path:
    return batch.root / "features" / batch.cell.folder


def _parse(path: Path) -> _File | None:
    match path.name.split("."):
        case [batch, feature_set, length, version, digest, "parquet"]:
            return _File(path, _Key(batch, feature_set, length), version, digest)
    return None


def _files(batch: Batch) -> list[_File]:
    folder = _folder(batch)
    names = [name for name in layout.names_in(folder) if name.startswith(f"{batch.name}.")]
    return [file for name in names if (file := _parse(folder / name))]


def _current_files(batch: Batch, feature_set: str, length: int | None) -> list[_File]:
    key = _key(batch, feature_set, length)
    return [file for file in _files(batch) if file.key == key and file.is_current]


def has_features(batch: Batch, feature_set: str, length: int | None) -> bool:
    """Whether there is a current file, without checking its content."""
    return bool(_current_files(batch, feature_set, length))


def load_features(batch: Batch, feature_set: str, length: int | None) -> BatchFeatures | None:
    """The features of all the batch's runs, if a current and sound file has them."""
    files = _current_files(batch, feature_set, length)
    if not files or (data := files[0].sound_bytes()) is None:
        return None
    file = pq.ParquetFile(pa.BufferReader(data), read_dictionary=["feature"])
    summary = json.loads(file.metadata.metadata[SUMMARY_KEY.encode()])
    rows, runs = file.read(["feature", "value"], use_threads=False), summary["runs"]
    identity = next(file.iter_batches(runs, columns=["instance", "run"], use_threads=False))
    return BatchFeatures(
        rows["feature"].take(np.arange(0, len(rows), runs)).cast(pa.string()).to_pylist(),
        rows["value"].to_numpy().reshape(-1, runs),
        np.column_stack(identity.columns),
        {run_id: (cause, series) for run_id, (cause, series) in summary["left_out"].items()},
    )


def save_features(
    batch: Batch, feature_set: str, length: int | None, features: BatchFeatures
) -> None:
    """Store the features of a whole batch, in place of an outdated or damaged file."""
    data = _encode(batch, feature_set, length, features)
    key = _key(batch, feature_set, length)
    name = ".".join([*key, _code_version(feature_set), checksum(data), "parquet"])
    folder = _folder(batch)
    # Under the lock, a temporary file can only be that of a killed writer.
    with layout.locked(batch.root, f"features/{batch.cell.folder}"):
        write_atomically(folder / name, data)
        replaced = [file.path for file in _files(batch) if file.key == key]
        for path in {*replaced, *folder.glob(f".*{TEMPORARY_SUFFIX}")} - {folder / name}:
            with suppress(OSError):  # if it stays, `problems` lists it
                path.unlink()


def _encode(
    batch: Batch, feature_set: str, length: int | None, features: BatchFeatures
) -> memoryview:
    """Each row group holds a few features of all runs. The groups share their other columns."""
    runs = len(features.runs)
    per_group = min(max(ROWS_PER_GROUP // runs, 1), len(features.names))
    feature, run = np.divmod(np.arange(per_group * runs, dtype=np.int32), runs)
    text = pa.DictionaryArray.from_arrays
    labels = pa.table(
        {
            "run_id": text(run, [batch.cell.run_id(*pair) for pair in features.runs.tolist()]),
            "instance": features.runs[run, 0],
            "run": features.runs[run, 1],
            "feature_set": text(np.zeros_like(run), [feature_set]),
            "length": pa.repeat(pa.scalar(length, pa.int64()), len(run)),
        }
    )
    groups = []
    for start in range(0, len(features.names), per_group):
        part = slice(start, start + per_group)
        # NaN becomes NULL, which SQL's aggregates skip.
        values = pa.array(features.values[part].ravel(), from_pandas=True)
        names = text(feature[: len(values)], features.names[part])
        group = labels.slice(0, len(values))
        groups.append(group.append_column("feature", names).append_column("value", values))
    summary = json.dumps({"runs": runs, "left_out": features.left_out})
    return parquet_bytes(pa.concat_tables(groups), {SUMMARY_KEY: summary}, len(labels))


def view_sql(batches: Sequence[Batch]) -> str:
    """The SELECT statement behind the `features` view: every current file, checked, once."""
    first = {
        file.key: (file, batch)
        for batch in batches
        for file in reversed(_files(batch))
        if file.is_current
    }
    by_path = {str(file.path): (file, batch) for file, batch in first.values()}

    def check(path: str) -> bool:
        file = by_path[path][0]
        if (sound := file.sound_bytes() is not None) or not file.path.exists():
            return sound
        raise Failure(
            f"{path} is damaged: it does not match its checksum. Extract those features again, "
            "or run `dredes verify --repair`"
        )

    if batches and (paths := checked.sound_paths(batches[0].root, "features", by_path, check)):
        return views.select_sql({path: by_path[path][1] for path in paths})
    return views.empty_sql(COLUMNS)


def problems(root: Path, live_batches: Iterable[Batch]) -> list[Fault]:
    """The damaged, stray and outdated files, each with its fault. All can be computed again."""
    live = {(root / "features" / batch.cell.folder, batch.name) for batch in live_batches}
    found, seen = [], set()
    for path in sorted(path for path in (root / "features").rglob("*") if path.is_file()):
        if (file := _parse(path)) is None:
            found.append(Fault(path, FaultKind.STRAY, "not a file of the feature cache"))
        elif (path.parent, file.key.batch) not in live:
            found.append(Fault(path, FaultKind.OUTDATED, "its batch of runs is gone"))
        elif not file.is_current:
            found.append(
                Fault(path, FaultKind.OUTDATED, "another version of the calculators made it")
            )
        elif file.sound_bytes() is None:
            found.append(Fault(path, FaultKind.DAMAGED, "it does not match its checksum"))
        elif file.key in seen:
            found.append(Fault(path, FaultKind.OUTDATED, "another file holds the same features"))
        else:
            seen.add(file.key)
    return found

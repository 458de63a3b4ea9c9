"""The settings, library versions and added columns of each study.

A study has one record, named by its checksum and replaced as the study grows. Copying one archive
into another therefore keeps both sides' records, and readers take their union.
"""

import json
import platform
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, lru_cache
from pathlib import Path
from typing import Any
from urllib.parse import unquote
lazy from importlib import metadata

from dredes_analysis.common.errors import DredesError, Failure
from dredes_analysis.common.files import CHECKSUM_DIGITS, checksum, write_atomically
from dredes_analysis.store import layout
from dredes_analysis.store.algorithm_settings import with_implied_settings
from dredes_analysis.store.batches import DamagedFile, FileGone, retry_if_files_go

LIBRARIES = (
    *("dredes", "ioh", "numpy", "scipy", "numba"),
    *("pyarrow", "scikit-learn", "boruta", "shap"),
)
RECORD_FILE = re.compile(rf"[0-9a-f]{{{CHECKSUM_DIGITS}}}\.json")
REMOVAL_MARK = "being-removed"
# A study's `source`.
RUNNER, OWN_DATA, UNKNOWN_SOURCE = "runner", "own data", "unknown, as its settings were lost"


@dataclass(frozen=True)
class StudyRecord:
    """What a study's numbers depend on. Several versions of a library are joined by commas."""

    settings: dict[str, Any] = field(default_factory=dict)
    versions: dict[str, str] = field(default_factory=dict)
    # For each table, the types of the columns that the study's runs have added to it.
    columns: dict[str, dict[str, str]] = field(default_factory=dict)

    @property
    def is_run_by_dredes(self) -> bool:
        return self.settings.get("source") == RUNNER

    def joined(self, other: StudyRecord) -> StudyRecord:
        versions = dict(self.versions)
        for library, version in other.versions.items():
            seen = f"{versions.get(library, version)}, {version}".split(", ")
            versions[library] = ", ".join(sorted(set(seen)))
        columns = {
            table: self.columns.get(table, {}) | other.columns.get(table, {})
            for table in self.columns | other.columns
        }
        return StudyRecord(self.settings | other.settings, versions, columns)


class SettingsMissing(Failure):
    def __str__(self) -> str:
        return (
            f"the settings in {self.args[0]} are missing, though the study has runs. Restore that "
            "folder from a copy, or run `dredes verify --repair`, after which the runs can be "
            "read but the study cannot grow"
        )


def study_folder(root: Path, name: str, top: str = "studies") -> Path:
    return root / top / f"study={layout.encode(name)}"


def study_names(root: Path, top: str = "studies") -> list[str]:
    folders = layout.names_in(root / top)
    return [unquote(name.removeprefix("study=")) for name in folders if name.startswith("study=")]


def is_being_removed(root: Path, name: str) -> bool:
    return (study_folder(root, name) / REMOVAL_MARK).exists()


def record_paths(root: Path, name: str) -> list[Path]:
    folder = study_folder(root, name)
    return [folder / file for file in layout.names_in(folder) if RECORD_FILE.fullmatch(file)]


def read_record(path: Path) -> StudyRecord:
    try:
        data = path.read_bytes()
    except FileNotFoundError:
        raise FileGone(path) from None
    if checksum(data) != path.stem:
        raise DamagedFile(path, "it does not match its checksum")
    return _parse(data)


def read_study(root: Path, name: str) -> StudyRecord:
    """A study's record, which is empty if there is no such study."""

    def read() -> StudyRecord:
        paths = record_paths(root, name)
        if not paths and has_runs(root, name) and not (paths := record_paths(root, name)):
            raise SettingsMissing(study_folder(root, name))
        return combine(name, map(read_record, paths))

    return retry_if_files_go(read)


def has_runs(root: Path, name: str) -> bool:
    cells = layout.cells(root / "runs", {"study": [name]})
    return any(layout.batch_names(root, "runs", cell) for cell in cells)


def combine(name: str, records: Iterable[StudyRecord]) -> StudyRecord:
    """The union of a study's records. Records that disagree are refused."""
    union = StudyRecord()
    for record in records:
        if union.settings and (difference := _difference(union.settings, record.settings)):
            raise Failure(
                f"two different studies are both called {name!r} ({difference}), and one archive "
                "cannot tell their runs apart. If they were copied together, `dredes remove` the "
                "study and copy it again from one source"
            )
        union = union.joined(record)
    return union


def check_settings(root: Path, name: str, settings: Mapping[str, Any]) -> StudyRecord:
    """A study's record. Settings that contradict it are refused."""
    if layout.is_archive(root):
        layout.check_format(root)
    if is_being_removed(root, name):
        raise DredesError(f"the study {name!r} is half removed; finish with `dredes remove`")
    stored = read_study(root, name)
    if difference := _difference(stored.settings, _as_json(settings)):
        raise DredesError(
            f"the archive {root} already has a study {name!r} with other settings ({difference}); "
            "choose another study name or another archive, or `dredes remove` that study"
        )
    return stored


def register_study(root: Path, name: str, settings: Mapping[str, Any]) -> None:
    extend_study(root, name, StudyRecord(_as_json(settings), _versions()))


def extend_study(root: Path, name: str, news: StudyRecord) -> bool:
    """Add to a study's record, creating the archive if need be. Returns whether it has changed."""
    stored = check_settings(root, name, news.settings)
    if stored.joined(news) == stored:
        return False
    layout.mark_format(root)
    with layout.locked(root, name):
        earlier = record_paths(root, name)
        path = write_record(root, name, check_settings(root, name, news.settings).joined(news))
        for replaced in set(earlier) - {path}:
            replaced.unlink(missing_ok=True)
    return True


def write_record(root: Path, name: str, record: StudyRecord) -> Path:
    data = json.dumps(vars(record), sort_keys=True).encode()
    write_atomically(path := study_folder(root, name) / f"{checksum(data)}.json", data)
    return path


@lru_cache(maxsize=8)
def _parse(data: bytes) -> StudyRecord:
    stored = json.loads(data)
    return StudyRecord(**stored | {"settings": with_implied_settings(stored["settings"])})


def _as_json(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Settings as they read back, with lists in place of tuples."""
    return json.loads(json.dumps(settings))


def _difference(old: Mapping[str, Any], new: Mapping[str, Any]) -> str:
    return "; ".join(
        f"{key} is {old[key]!r} and {new[key]!r}"
        for key in new
        if old.get(key, new[key]) != new[key]
    )


@cache
def _versions() -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for library in LIBRARIES:
        with suppress(metadata.PackageNotFoundError):  # dredes itself may run from a checkout
            versions[library] = metadata.version(library)
    return versions

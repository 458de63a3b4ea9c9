"""The settings and library versions of each study.

Every writer leaves a record named by its checksum, and a study's settings are the union of its
records. So a study can grow, and copying one archive into another keeps both sides of a conflict.
"""

import json
import platform
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from dredes_analysis.errors import DredesError, Failure
from dredes_analysis.store import layout
from dredes_analysis.store.batches import DamagedFile
from dredes_analysis.store.files import CHECKSUM_DIGITS, checksum, locked, write_atomically

LIBRARIES = (
    *("dredes", "ioh", "numpy", "scipy", "numba"),
    *("pyarrow", "scikit-learn", "boruta", "shap"),
)
RECORD_FILE = re.compile(rf"[0-9a-f]{{{CHECKSUM_DIGITS}}}\.json")
REMOVAL_MARK = "being-removed"


@dataclass(frozen=True)
class Study:
    """What a study's numbers depend on. Several versions of a library are joined by commas."""

    settings: dict[str, Any]
    versions: dict[str, str]


def study_folder(root: Path, name: str) -> Path:
    return root / "studies" / f"study={layout.encode(name)}"


def study_names(root: Path) -> list[str]:
    folders = layout.names_in(root / "studies")
    return [unquote(name.removeprefix("study=")) for name in folders if name.startswith("study=")]


def is_being_removed(root: Path, name: str) -> bool:
    return (study_folder(root, name) / REMOVAL_MARK).exists()


def record_paths(root: Path, name: str) -> list[Path]:
    folder = study_folder(root, name)
    return [folder / file for file in layout.names_in(folder) if RECORD_FILE.fullmatch(file)]


def read_record(path: Path) -> dict[str, Any]:
    data = path.read_bytes()
    if checksum(data) != path.stem:
        raise DamagedFile(path, "it does not match its checksum")
    return json.loads(data)


def read_study(root: Path, name: str) -> Study:
    return combine(name, record_paths(root, name))


def combine(name: str, paths: Iterable[Path]) -> Study:
    """A study's settings from its records. Records that disagree are refused."""
    settings: dict[str, Any] = {}
    versions: dict[str, set[str]] = {}
    for record in map(read_record, paths):
        if difference := _difference(settings, record["settings"]):
            raise Failure(
                f"two different studies are both called {name!r} ({difference}), and one archive "
                "cannot tell their runs apart. If they were copied together, `dredes remove` the "
                "study and copy it again from one source"
            )
        settings |= record["settings"]
        for library, version in record["versions"].items():
            versions.setdefault(library, set()).add(version)
    return Study(settings, {name: ", ".join(sorted(seen)) for name, seen in versions.items()})


def check_settings(root: Path, name: str, settings: Mapping[str, Any]) -> None:
    """Refuse settings that contradict those of the archive's study of that name. Writes nothing."""
    if (root / layout.FORMAT_FILE).exists():
        layout.check_format(root)
    if is_being_removed(root, name):
        raise DredesError(f"the study {name!r} is half removed; finish with `dredes remove`")
    if difference := _difference(read_study(root, name).settings, json.loads(json.dumps(settings))):
        raise DredesError(
            f"the archive {root} already has a study {name!r} with other settings ({difference}); "
            "choose another study name or another archive, or `dredes remove` that study"
        )


def register_study(root: str | Path, name: str, settings: Mapping[str, Any]) -> None:
    """Record a study, creating the archive if need be. `settings` is flat and includes `suite`."""
    record = {"settings": dict(settings), "versions": _versions()}
    add_records(Path(root), name, [json.dumps(record, sort_keys=True, indent=1).encode()])


def add_records(root: Path, name: str, records: Iterable[bytes]) -> None:
    for data in records:
        settings = json.loads(data)["settings"]
        check_settings(root, name, settings)
        path = study_folder(root, name) / f"{checksum(data)}.json"
        if not path.exists():
            layout.create(root)
            with locked(root, name):
                check_settings(root, name, settings)
                write_atomically(path, data)


def _difference(old: Mapping[str, Any], new: Mapping[str, Any]) -> str:
    return "; ".join(
        f"{key} is {old[key]!r} and {new[key]!r}"
        for key in new
        if old.get(key, new[key]) != new[key]
    )


@cache
def _versions() -> dict[str, str]:
    from importlib import metadata

    versions = {"python": platform.python_version()}
    for library in LIBRARIES:
        with suppress(metadata.PackageNotFoundError):  # dredes itself may run from a checkout
            versions[library] = metadata.version(library)
    return versions

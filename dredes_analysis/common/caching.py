"""Where dredes keeps what it can compute again, and the one way in which it names such things."""

import json
import os
from collections.abc import Iterable
from functools import cache
from pathlib import Path
lazy from importlib import metadata

import platformdirs

from dredes_analysis.common.files import checksum

PACKAGE = Path(__file__).parents[1]


def user_cache() -> Path:
    """The user's own cache folder. It is never inside an archive."""
    return Path(os.environ.get("DREDES_CACHE") or platformdirs.user_cache_path("dredes"))


def cache_key(
    *inputs: object, code: Iterable[str | Path] = (), libraries: Iterable[str] = ()
) -> str:
    """A name that changes with everything that a result depends on.

    `inputs` are JSON values, so give the checksum of an array. `code` lists files and folders,
    relative to the package, and `libraries` the installed packages that compute the result.
    """
    parts = [
        inputs,
        [_source_checksum(PACKAGE / path) for path in code],
        [*map(_version, libraries)],
    ]
    return checksum(json.dumps(parts, sort_keys=True).encode())


@cache
def _source_checksum(path: Path) -> str:
    if not path.is_dir():
        return checksum(path.read_bytes())
    entries = (entry for entry in sorted(path.iterdir()) if entry.name != "__pycache__")
    return checksum("".join(map(_source_checksum, entries)).encode())


@cache
def _version(library: str) -> str:
    return metadata.version(library)

"""Results of slow analysis steps, kept on disk so that an interrupted or repeated job resumes."""

import pickle
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from dredes_analysis.common.caching import PACKAGE, cache_key, user_cache
from dredes_analysis.common.files import (
    CHECKSUM_DIGITS,
    CannotWrite,
    checksum,
    write_atomically,
)
from dredes_analysis.querying import named_queries
from dredes_analysis.querying.archive import Archive

LIBRARIES = (
    *("boruta", "duckdb", "matplotlib", "numba", "numpy", "pandas", "pyarrow"),
    *("scikit-learn", "scipy", "seaborn", "shap", "tsfresh"),
)
UNUSED_SECONDS = 30 * 24 * 3600


class ResultCache:
    """Steps computed from one selection of runs.

    A result is reused only for the same runs, step, settings, dredes source and library versions.
    Results are pickles, so they live in the user's own cache and never in an archive, which may
    come from someone else. One that goes unused for 30 days is deleted.

    >>> ResultCache(archive).get("clusters", lambda: cluster(features), length=100)
    """

    def __init__(self, archive: Archive) -> None:
        self._archive = archive
        self._fingerprint = archive.fingerprint()
        self._folder = user_cache() / "results"
        self._delete_unused()

    def get[Result](self, step: str, compute: Callable[[], Result], /, **settings: Any) -> Result:
        """The stored result of a step, or else `compute()`. `settings` must be JSON values."""
        key = cache_key(
            self._fingerprint,
            step,
            settings,
            sys.version,
            code=[PACKAGE, named_queries.FOLDER],
            libraries=LIBRARIES,
        )
        path = self._folder / f"{key}.pickle"
        with suppress(OSError):
            stored = memoryview(path.read_bytes())
            expected, data = stored[:CHECKSUM_DIGITS], stored[CHECKSUM_DIGITS:]
            if checksum(data).encode() == expected:
                path.touch()
                return pickle.loads(data)
        result = compute()
        # Runs that arrived meanwhile may be in the result, which then does not fit its key.
        if self._archive.fingerprint() == self._fingerprint:
            pickled = pickle.dumps(result, pickle.HIGHEST_PROTOCOL)
            with suppress(CannotWrite):
                write_atomically(path, checksum(pickled).encode() + pickled)
        return result

    def _delete_unused(self) -> None:
        for path in self._folder.glob("*"):
            with suppress(OSError):
                if time.time() - path.stat().st_mtime > UNUSED_SECONDS:
                    path.unlink()

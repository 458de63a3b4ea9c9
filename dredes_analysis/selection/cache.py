"""Verdicts on disk, named by everything that they depend on."""

import json
from pathlib import Path

import numpy as np

from dredes_analysis.common.caching import cache_key
from dredes_analysis.common.files import checksum, write_atomically
from dredes_analysis.selection.verdict import Verdict

CODE = ("forest", "selection", "common/compiling.py")
LIBRARIES = ("boruta", "numba", "numpy", "scipy")


def verdict_file(folder: Path, X: np.ndarray, y: np.ndarray, iterations: int, seed: int) -> Path:
    content = [X.shape, checksum(X.tobytes("F")), y.tolist(), iterations, seed]
    return folder / f"{cache_key(*content, code=CODE, libraries=LIBRARIES)}.verdict"


def read_verdict(path: Path) -> Verdict | None:
    """The stored verdict, unless it is missing or damaged."""
    if not path.is_file():
        return None
    digest, _, data = path.read_bytes().partition(b"\n")
    if digest != checksum(data).encode():
        return None
    confirmed, importances, *counts = json.loads(data)
    return Verdict(np.array(confirmed, bool), np.array(importances, float), *counts)


def write_verdict(path: Path, verdict: Verdict) -> None:
    data = json.dumps(verdict, default=np.ndarray.tolist).encode()
    write_atomically(path, checksum(data).encode() + b"\n" + data)

"""A run's seed, and the random streams that come from it."""

import hashlib
import json
from collections.abc import Sequence
from enum import IntEnum

import numpy as np

Seed = int | Sequence[int]


class Purpose(IntEnum):
    """Each has a stream of its own, so that none shifts another, or the run's normal samples."""

    REDUCER = 1
    GUIDE = 2
    STARTS = 3
    RULES = 4
    NOISE = 5


def run_seed(*identity: int | str) -> int:
    """63 bits from the study's seed and a run's identity alone."""
    return int.from_bytes(hashlib.sha256(json.dumps(identity).encode()).digest()[:8]) >> 1


def stream(seed: Seed, purpose: Purpose) -> np.random.Generator:
    return np.random.default_rng([*(seed if isinstance(seed, Sequence) else [seed]), purpose])

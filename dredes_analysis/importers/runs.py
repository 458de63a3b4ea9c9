"""What the readers share: naming runs by their source, and telling their direction."""

import hashlib
from collections import Counter

import numpy as np

from dredes_analysis.common.files import CHECKSUM_DIGITS


class Fingerprints:
    """Names the runs of one source by their content.

    Equal runs within a source are repetitions, so each gets a name of its own. A copy of the
    source gets the same names again, and so does the part of it that a longer source repeats.
    """

    def __init__(self) -> None:
        self._seen: Counter[bytes] = Counter()

    def of(self, description: object, *contents: bytes) -> str:
        digest = hashlib.sha256(repr(description).encode())
        for content in contents:
            digest.update(content)
        key = digest.digest()
        self._seen[key] += 1
        digest.update(b"%d" % self._seen[key])
        return digest.hexdigest()[:CHECKSUM_DIGITS]


def direction(curves: list[np.ndarray]) -> bool | None:
    """True if the curves only rise, False if they only fall, None if they do both or neither."""
    rises = any((curve[1:] > curve[:-1]).any() for curve in curves)
    falls = any((curve[1:] < curve[:-1]).any() for curve in curves)
    return rises if rises != falls else None

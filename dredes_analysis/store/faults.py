"""What can be wrong with a file of an archive."""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path


class FaultKind(StrEnum):
    DAMAGED = "damaged"
    MISSING = "missing"
    CONFLICT = "conflict"
    DUPLICATE = "duplicate"
    UNFINISHED = "unfinished"
    STRAY = "stray"  # it may be a user's own file, so it is never deleted
    OUTDATED = "outdated"


@dataclass(frozen=True)
class Fault:
    path: Path
    kind: FaultKind
    detail: str
    mend: Callable[[], object] | None = field(default=None, repr=False, compare=False)
    harmless: bool = False  # no reader of any kind is misled

    @property
    def description(self) -> str:
        return f"{self.kind}: {self.detail}"

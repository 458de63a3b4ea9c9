"""Which cell of a study a recorded or imported run belongs in."""

import itertools
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from dredes_analysis.common.errors import DredesError
from dredes_analysis.store import layout, studies
from dredes_analysis.store.labels import Labels, function_number
from dredes_analysis.store.layout import Cell
from dredes_analysis.store.run import Run


@dataclass(frozen=True)
class Placement:
    """The cell for runs with given labels, and the study settings that record the choice."""

    settings: dict[str, str]
    cells: dict[Labels, Cell]

    def by_cell(self, runs: Iterable[Run]) -> dict[Cell, list[Run]]:
        grouped = defaultdict(list)
        for run in runs:
            grouped[self.cells[run.labels]].append(run)
        return grouped


def place(root: Path, study: str, labels: Iterable[Labels]) -> Placement:
    """An id belongs to one function of a study.

    ioh numbers wrapped problems in the order in which a script wraps them, so a second function
    that claims an id is numbered by its name instead.
    """
    stored = studies.read_study(root, study).settings
    settings = {"source": studies.OWN_DATA}
    cells = {}
    for label in dict.fromkeys(labels):
        if settings.setdefault("suite", label.suite) != label.suite:
            raise DredesError(
                f"a study holds one suite, but {study!r} would have {settings['suite']!r} and "
                f"{label.suite!r}"
            )
        name = label.function_name or ""
        meaning = f"{name} ({'maximised' if label.maximize else 'minimised'})".lstrip()
        stated = [] if label.function_id is None else [label.function_id]
        for number in itertools.chain(stated, itertools.count(function_number(name or meaning))):
            key = f"function {number}"
            if stored.setdefault(key, meaning) == meaning:
                break
        settings[key] = meaning
        layout.encode(label.algorithm)
        cells[label] = Cell(study, label.algorithm, label.dimension, number)
    studies.check_settings(root, study, settings)
    return Placement(settings, cells)

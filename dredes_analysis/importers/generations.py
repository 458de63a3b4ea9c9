"""Making a run from rows that each describe a generation."""

from typing import Any

import numpy as np

from dredes_analysis.importers.reading import FoundRun, Reading
from dredes_analysis.store import Columns, Labels, best_so_far, improvements

NO_DIMENSION = "Runs whose dimension is not stated have dimension 0; --dimension states it"
NO_EVALUATIONS = (
    "Runs without an `evaluations` column have their series, but no running times or other "
    "measures by evaluation"
)
WHOLE_GENERATIONS = (
    "A source with a row for each generation dates an improvement to the end of that row's "
    "generation"
)


def generational_run(
    reading: Reading,
    labels: Labels,
    summary: dict[str, Any],
    iterations: Columns,
    *,
    is_exact: bool = False,
) -> FoundRun:
    """`iterations` has `generation`, and `f_best` or `f_generation`; the rest is derived."""
    values = iterations["f_best" if "f_best" in iterations else "f_generation"]
    best = best_so_far(values, labels.maximize)
    if ((values != best) & ~np.isnan(values)).any():  # so they were each generation's own best
        iterations.setdefault("f_generation", values)
    elif "f_best" in iterations and not np.isnan(values).any():
        best = values  # which saves a copy
    iterations["f_best"] = best
    if "precision" in iterations and np.isnan(iterations["precision"]).all():
        del iterations["precision"]
    if "precision" in iterations:
        iterations["precision"] = best = best_so_far(iterations["precision"], maximize=False)
    summary |= {
        name: iterations[name][-1] for name in ("f_best", "precision") if name in iterations
    }
    progress = {}
    if (evaluations := iterations.get("evaluations")) is not None:
        rows: Any = improvements(evaluations, best)
        rows = slice(None) if len(rows) == len(best) else rows
        names = ("evaluations", "f_best", "precision")
        progress = {name: iterations[name][rows] for name in names if name in iterations}
    note = WHOLE_GENERATIONS if progress else NO_EVALUATIONS
    if not (progress and is_exact) and note not in reading.notes:
        reading.notes.append(note)
    return FoundRun(labels, 1, "", summary, {"progress": progress, "iterations": iterations})

"""Making a run from rows that each describe a generation."""

from typing import Any

import numpy as np

from dredes_analysis.importers.labels import Labels
from dredes_analysis.importers.reading import Reading
from dredes_analysis.importers.runs import (
    Columns,
    Run,
    best_so_far,
    distance,
    final_values,
    improvements,
)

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
    instance: int,
    fingerprint: str,
    summary: dict[str, Any],
    iterations: Columns,
) -> Run:
    """`iterations` has `generation`, and `f_best` or `f_generation`; the rest is derived."""
    values = iterations["f_best" if "f_best" in iterations else "f_generation"]
    iterations["f_best"] = best = best_so_far(values, labels.maximize)
    if (values != best)[~np.isnan(values)].any():  # so they were each generation's own best
        iterations.setdefault("f_generation", values)
    if "precision" in iterations and np.isnan(iterations["precision"]).all():
        del iterations["precision"]
    if "precision" in iterations:
        iterations["precision"] = best = best_so_far(iterations["precision"], maximize=False)
    elif summary["f_opt"] is not None:
        iterations["precision"] = distance(best, summary["f_opt"], labels.maximize)
    summary |= final_values(iterations) | {"generations": int(iterations["generation"][-1])}
    if "reset" in iterations:
        summary["resets"] = int(np.nansum(iterations["reset"]))
    progress = {}
    if "evaluations" in iterations:
        summary["evaluations"] = int(iterations["evaluations"][-1])
        rows = improvements(iterations["evaluations"], best)
        names = ("evaluations", "f_best", "precision")
        progress = {name: iterations[name][rows] for name in names if name in iterations}
    reading.notes.append(WHOLE_GENERATIONS if progress else NO_EVALUATIONS)
    return Run(labels, instance, fingerprint, summary, progress, iterations)

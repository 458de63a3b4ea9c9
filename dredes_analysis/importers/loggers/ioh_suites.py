"""What ioh's logs leave unsaid about its own suites: which one it is, the optimum, the penalty."""

import math
from collections import defaultdict
from functools import cache
from typing import Any

lazy import ioh

from dredes_analysis.importers.reading import Reading
from dredes_analysis.store import UNKNOWN_SUITE, Labels

BOXED_SUITES = ("bbob", "sbox")
BOX = 5.0
LARGEST_BUILT = 100  # ioh takes seconds to build a problem in more dimensions
# ioh logs distances from these. Asking it for them would crash it in a dimension that it lacks.
CEC_OPTIMA: dict[str, dict[int, float]] = {
    "cec2022": dict(
        enumerate((300, 400, 600, 800, 900, 1800, 2000, 2200, 2300, 2400, 2600, 2700), 1001)
    ),
    "cec2013": dict(
        enumerate(
            (
                *(200, 1, 0.999999828, 200, 1.03162842, 186.7309088310238, 1),
                *(2709.0935055728264, 1, -2, *[0] * 10),
            ),
            1101,
        )
    ),
}


def with_cec_suite(labels: Labels) -> Labels:
    for suite, optima in CEC_OPTIMA.items():
        is_named = suite in (labels.function_name or "").lower() or suite in labels.suite
        if labels.function_id in optima and is_named and labels.suite in (suite, UNKNOWN_SUITE):
            return labels._replace(suite=suite)
    return labels


def logged_distance_from(labels: Labels) -> float | None:
    """The optimum, if ioh logs the distances from it. For BBOB's instances it counts as 0."""
    if labels.suite.startswith(BOXED_SUITES):
        return 0.0
    optimum = CEC_OPTIMA.get(labels.suite, {}).get(labels.function_id or 0)
    return None if optimum is None else float(optimum)


def suite_by_value(labels: Labels, instance: int, x: Any, logged: float) -> str | None:
    """SBOX has BBOB's numbers and names, but other optima, so a point's value tells them apart."""
    is_point = isinstance(x, list) and all(isinstance(value, int | float) for value in x)
    if not (is_point and len(x) == labels.dimension and _can_build(labels) and instance < 2**31):
        return None
    fitting = []
    for suite in BOXED_SUITES:
        problem = _problem(labels._replace(suite=suite), instance)
        problem([float(value) for value in x])
        if math.isclose(problem.state.current_internal.y, logged, rel_tol=1e-6, abs_tol=1e-9):
            fitting.append(suite)
    return fitting[0] if len(fitting) == 1 else None


def settle_suites(readings: list[Reading]) -> None:
    """Some functions are the same in both suites. They go with the others in their folder."""
    shown = defaultdict(set)
    for reading in readings:
        if not reading.suite_is_guessed:
            shown[reading.file.path.parent].add(reading.runs[0].labels.suite)
    for reading in readings:
        suites = shown[reading.file.path.parent]
        if reading.suite_is_guessed and "sbox" in suites and "bbob" not in suites:
            for run in reading.runs:
                run.labels = run.labels._replace(suite="sbox")


@cache
def box_penalty(labels: Labels) -> float:
    """What a function adds for each squared unit outside the box, and ioh does not log."""
    if labels.suite not in BOXED_SUITES or not _can_build(labels):
        return 0.0
    problem = _problem(labels, 1)
    problem([BOX + 1] + [0.0] * (labels.dimension - 1))
    return problem.constraints.penalty()


def _can_build(labels: Labels) -> bool:
    return 2 <= labels.dimension <= LARGEST_BUILT and labels.function_id in range(1, 25)


def _problem(labels: Labels, instance: int) -> Any:
    kind = getattr(ioh.ProblemClass, labels.suite.upper())
    return ioh.get_problem(labels.function_id or 0, instance, labels.dimension, kind)

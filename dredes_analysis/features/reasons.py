"""Why a run has no features."""

import warnings
from collections import Counter
from collections.abc import Mapping
from enum import StrEnum

# A cause, and the series that it concerns or else "". The cache stores both.
Reason = tuple[str, str]


class RunsLeftOut(UserWarning):
    """Some of the selected runs have no features. The message says how many, and why."""


class Cause(StrEnum):
    TOO_SHORT = "too_short"
    GAPS = "gaps"
    NOT_LOGGED = "not_logged"
    NO_SERIES = "no_series"
    NOT_FINITE = "not_finite"
    CUT_OFF = "cut_off"
    FEW_EVALUATIONS = "few_evaluations"
    NO_VALUES = "no_values"
    NO_POINTS = "no_points"
    SOME_POINTS = "some_points"
    FEW_POINTS = "few_points"


# Each completes "3 runs …".
WORDS: dict[str, str] = {
    Cause.TOO_SHORT: "are too short",
    Cause.GAPS: "skip generations",
    Cause.NOT_LOGGED: "have no logged generations",
    Cause.NO_SERIES: "lack {!r}",
    Cause.NOT_FINITE: "have missing or infinite values of {!r}",
    Cause.CUT_OFF: "were interrupted",
    Cause.FEW_EVALUATIONS: "were stopped before that many evaluations",
    Cause.NO_VALUES: "logged no finite value in those evaluations",
    Cause.NO_POINTS: "have no points",
    Cause.SOME_POINTS: "have points for only some evaluations",
    Cause.FEW_POINTS: "have too few finite points",
}
KEEP_POINTS = (
    "Keep every point with `points = true` in a study or `Recorder(..., points=True)`, or use "
    "features='values', which needs none."
)
ADVICE: dict[str, str] = {
    Cause.TOO_SHORT: "Choose fewer generations, or length=None for whole runs.",
    Cause.GAPS: (
        "Features need every generation: choose a length before the first gap, or, to describe "
        "evenly spaced samples, import them numbered 1, 2, 3, …"
    ),
    Cause.NOT_LOGGED: "features='values' needs only the best value so far.",
    Cause.NO_SERIES: "features='values' describes any optimiser.",
    Cause.FEW_EVALUATIONS: "Choose fewer `evaluations`.",
    Cause.NO_POINTS: KEEP_POINTS,
    Cause.SOME_POINTS: KEEP_POINTS,
}


def counted(left_out: Mapping[str, Reason]) -> dict[str, int]:
    """How many runs each reason concerns, by its words."""
    return {_words(reason): count for reason, count in Counter(left_out.values()).items()}


def explained(left_out: Mapping[str, Reason]) -> str:
    """The reasons with an example of each, and what would help."""
    example = {_words(reason): run_id for run_id, reason in reversed(list(left_out.items()))}
    causes = (f"{n:,} {why} (such as {example[why]})" for why, n in counted(left_out).items())
    advice = dict.fromkeys(ADVICE[cause] for cause, _ in left_out.values() if cause in ADVICE)
    return " ".join(["; ".join(causes) + ".", *advice])


def warn(left_out: Mapping[str, Reason], subject: str) -> None:
    message = f"{len(left_out):,} runs are left out of the {subject}: {explained(left_out)}"
    warnings.warn(message, RunsLeftOut, stacklevel=5)


def _words(reason: Reason) -> str:
    return WORDS[reason[0]].format(reason[1])

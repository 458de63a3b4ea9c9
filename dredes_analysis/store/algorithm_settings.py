"""How a runner's study keeps its algorithms' settings: flat, under keys like "sigma of active"."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

# What format 1 did not store, since it could not be otherwise.
_IMPLIED_FOR_STUDY = {
    **{"restart": "reset", "bounded": False, "thin_after": None},
    **{"covariance": False, "points": False},
}
_IMPLIED_UNSET = (
    *("parents", "c_sigma", "d_sigma", "c_c", "c_1", "c_mu", "rate_factors"),
    *("first", "switch_at", "code", "options"),
)


def by_subject(settings: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    """The settings of each algorithm, of each "problem N", and under "" of the study itself."""
    subjects: dict[str, dict[str, Any]] = defaultdict(dict)
    for key, value in settings.items():
        name, _, subject = key.partition(" of ")
        subjects[subject][name] = value
    return subjects


def with_implied_settings(settings: Mapping[str, Any]) -> dict[str, Any]:
    """A study's settings, with those that the runner of format 1 took for granted."""
    if settings.get("source") != "runner" or "restart" in settings or "mean" not in settings:
        return dict(settings)
    implied: dict[str, Any] = dict(_IMPLIED_FOR_STUDY)
    shared = {"mean": settings["mean"], "sigma": settings["sigma"], "restart": "reset"}
    for subject, stored in by_subject(settings).items():
        if "modules" in stored:
            unset = shared | dict.fromkeys(_IMPLIED_UNSET)
            implied |= {f"{name} of {subject}": value for name, value in unset.items()}
    return implied | dict(settings)

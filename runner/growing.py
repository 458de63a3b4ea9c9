"""Adding to a stored study: the settings that it keeps, and the code that it must keep."""

import warnings
from collections.abc import Iterator, Mapping
from typing import Any

from dredes_analysis.common.errors import DredesError
from dredes_analysis.store import Store, has_replays
from runner.algorithm import Algorithm
from runner.fingerprints import fingerprint
from runner.problems import Problem
from runner.study import LENGTHS, STORED, Study


def continued(study: Study, stored: Mapping[str, Any]) -> Study:
    """The study with the stored settings wherever it is silent."""
    if stored.get("suite") != study.suite_name or "seed" not in stored:
        return study
    stated = study.model_fields_set | (
        set(LENGTHS) if study.model_fields_set & {*LENGTHS} else set()
    )
    kept = {key: stored[key] for key in STORED if key not in stated and key in stored}
    algorithms = [_continued(algorithm, stored, stated) for algorithm in study.algorithms]
    if kept.get("bounded") is False and any(map(_states_bounds, study.problems)):
        warnings.warn(
            f"the study {study.name!r} was begun with bounded = false, so its new runs too may "
            "leave lower and upper; give it a new name to keep within them",
            stacklevel=2,
        )
    given = {key: getattr(study, key) for key in study.model_fields_set}
    given["algorithms"] = algorithms
    return Study(**given | kept)


def _continued(algorithm: Algorithm, stored: Mapping[str, Any], stated: set[str]) -> Algorithm:
    label = algorithm.label
    if stored.get(f"history of {label}", 1) > 1 and f"probes of {label}" not in stored:
        raise DredesError(
            f"{label!r} was run by dredes 0.1.0, which read a history above 1 in another way; "
            "give the study or the algorithm a new name"
        )
    silent = (
        set(algorithm.parameters_in_use()) - algorithm.model_fields_set - stated - {"switch_at"}
    )
    values = {key: stored.get(f"{key} of {label}") for key in silent}
    kept = {k: tuple(v) if isinstance(v, list) else v for k, v in values.items() if v is not None}
    return algorithm.model_copy(update=kept | {"name": label})


def _states_bounds(problem: object) -> bool:
    return isinstance(problem, Problem) and (problem.lower, problem.upper) != (None, None)


def code_settings(study: Study, store: Store, mended: bool) -> dict[str, str]:
    """The settings that tie a study to its own code. Changed code is refused, unless `mended`.

    The first fingerprint of each piece stays, and later ones are stored as mends of it.
    """
    stored, settings = store.study(study.name).settings, {}
    for subject, code, cells in _own_code(study):
        key, now = f"fingerprint of {subject}", fingerprint(code)
        settings[key] = first = stored.get(key, now)
        if now == first:
            continue
        mend = f"mend {now} of {subject}"
        is_paid_for = store.cells({"study": [study.name]} | cells) or any(
            has_replays(store, study.name, function) for function in cells.get("function_id", [])
        )
        if is_paid_for and not mended and mend not in stored:
            raise DredesError(
                f"the code of {subject} is not what the study {study.name!r} was begun with. If "
                "it computes something else now, choose another study name. If it was only "
                "mended, so that earlier results still hold, say so with --mended (in Python, "
                "mended=True)"
            )
        settings[mend] = first
    return settings


def _own_code(study: Study) -> Iterator[tuple[str, Any, dict[str, list[Any]]]]:
    """Each piece: what it is called, its code, and which cells depend on it."""
    for number, problem in enumerate(study.problems, start=1):
        if isinstance(problem, Problem) and number in study.function_ids:
            yield f"problem {number}", problem.objective, {"function_id": [number]}
    for algorithm in study.resolved_algorithms():
        for part, each in (("", algorithm), ("first ", algorithm.first)):
            for kind in each.own_code if each else []:
                subject = f"the {part}{kind} of {algorithm.label}"
                yield subject, getattr(each, kind), {"algorithm": [algorithm.label]}

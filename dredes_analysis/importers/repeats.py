"""What becomes of runs that are imported again: skipped, completed, or refused by name."""

import math
from collections import Counter
from typing import NamedTuple

import numpy as np

from dredes_analysis.common.errors import DredesError
from dredes_analysis.common.files import checksum
from dredes_analysis.importers.likeness import Detail, curve_of, detail_of, values_of
from dredes_analysis.importers.matching import Matcher, Pair
from dredes_analysis.importers.reading import FoundRun, Options, Reading
from dredes_analysis.importers.stored import HeldRun, held_runs
from dredes_analysis.store import UNKNOWN_DIMENSION, Store

RELABELLED = (
    "Runs that are already there keep their labels; to change those, `dredes remove` the study "
    "and import again"
)


class Sorted(NamedTuple):
    new: list[FoundRun]
    completed: list[FoundRun]  # held runs that gain a column or their optimum
    already_there: Counter[str]
    notes: list[str]


def sort_runs(
    store: Store, readings: list[Reading], options: Options, studies: dict[str, str]
) -> Sorted:
    """`studies` is the study for each suite."""
    runs = [run for reading in readings for run in reading.runs]
    dimensions = {run.labels.dimension for run in runs}
    wanted = {} if UNKNOWN_DIMENSION in dimensions else {"dimension": {0, *dimensions}}
    named = None if options.study is None else {options.study, *studies.values()}
    held = held_runs(store, named, wanted)
    if not held:
        return Sorted(runs, [], Counter(), [])
    pairs = (matcher := Matcher(held)).pairs(readings)
    if not pairs and not options.algorithm and (renamed := _under_other_names(held, readings)):
        matcher, pairs = renamed
    completed = [run for run, old in pairs if _completes(matcher, run, old, studies)]
    paired = {id(run) for run, _ in pairs}
    new = [run for run in runs if id(run) not in paired]
    _refuse_misread_runs(matcher, new)
    taken = {(old.labels.algorithm, old.fingerprint) for old in held}
    taken_now = {(run.labels.algorithm, run.fingerprint) for run in new}
    for run in new:  # it may equal a held run, and still be another
        if (key := (run.labels.algorithm, run.fingerprint)) in taken:
            while key in taken or key in taken_now:
                key = key[0], checksum(key[1].encode())
            run.fingerprint = key[1]
            taken_now.add(key)
    is_relabelled = any(
        (run.labels.algorithm, run.labels.suite, run.labels.dimension)
        != (old.labels.algorithm, old.labels.suite, old.labels.dimension)
        or (run.names_function and run.labels.function_name != old.labels.function_name)
        for run, old in pairs
    )
    return Sorted(
        new, completed, Counter(old.study for _, old in pairs), [RELABELLED] * is_relabelled
    )


def _under_other_names(
    held: list[HeldRun], readings: list[Reading]
) -> tuple[Matcher, list[Pair]] | None:
    """The same files may have been imported with --algorithm. Then all of their runs are held."""
    names = {reading.file.source.rpartition("/")[2] for reading in readings}
    namesakes = [
        old for old in held if old.source is None or old.source.rpartition("/")[2] in names
    ]
    matcher = Matcher(namesakes, any_algorithm=True)
    if not matcher.pairs(readings[:1]):
        return None
    matcher = Matcher(namesakes, any_algorithm=True)
    pairs = matcher.pairs(readings)
    runs = [run for reading in readings for run in reading.runs]
    is_sourced = all(old.source == run.summary["source"] for run, old in pairs)
    is_proven = is_sourced or detail_of(runs) == Detail.TELLING
    return (matcher, pairs) if is_proven and len(pairs) == len(runs) else None


def _completes(matcher: Matcher, run: FoundRun, old: HeldRun, studies: dict[str, str]) -> bool:
    """Whether a run can take the place of its held copy. One that contradicts it is refused."""
    f_opt = run.summary.get("f_opt")
    if run.labels.maximize != old.labels.maximize:
        raise _contradiction(old, "with the other direction")
    if None not in (f_opt, old.f_opt) and not math.isclose(f_opt, old.f_opt, rel_tol=1e-6):  # type: ignore[arg-type]
        raise _contradiction(old, f"with f_opt = {old.f_opt!r}, not {f_opt!r}")
    gains_optimum = f_opt is not None and old.f_opt is None
    if run.fingerprint == old.fingerprint and not gains_optimum:
        return False
    found, stored = curve_of(run), matcher.curves.of(old)
    if "generation" in found and "generation" in stored:
        shorter, longer = sorted(len(curve["f_best"]) for curve in (found, stored))
        if shorter < longer:
            raise DredesError(
                f"the archive's run {old.run_id} and a run in these files begin with the same "
                f"{shorter} rows, so one is an unfinished copy of the other and would count "
                f"twice. `dredes remove` the study {old.study!r} and import the finished "
                "files; if they really are two runs, import both in one go"
            )
    fits = (
        np.array_equal(found["f_best"], stored["f_best"])
        and stored.keys() - {"precision"} <= found.keys()
        and studies[run.labels.suite] == old.study
        and run.labels._replace(function_id=old.labels.function_id) == old.labels
    )
    if gains_optimum and not fits:
        raise _contradiction(old, "without f_opt")
    run.fingerprint = old.fingerprint
    if f_opt is None:
        run.summary["f_opt"] = old.f_opt
    return fits and (gains_optimum or bool(found.keys() - stored.keys() - {"precision"}))


def _refuse_misread_runs(matcher: Matcher, new: list[FoundRun]) -> None:
    """The archive may have a run with other values: as distances, or from another column."""
    known: dict[object, dict[tuple[object, float], HeldRun]] = {}
    for run in new:
        if (key := (run.labels, run.instance)) not in known:
            known[key] = dict(_traces(matcher, run))
        if not known[key]:
            continue
        totals, curve = run.totals(), curve_of(run)
        distance = totals.get("precision") if totals.get("f_opt") else None
        old = known[key].get((totals.get("evaluations"), distance)) if distance else None
        if old and old.f_best != totals["f_best"]:
            raise _contradiction(old, f"with another f_opt than {totals['f_opt']!r}")
        values = values_of(curve)
        if "generation" in curve and len(values) > 2 and detail_of([run]) > Detail.NONE:
            old = known[key].get((f"{len(values)} rows", values[-1]))
            for column in matcher.curves.of(old).values() if old else ():
                if ((column == values) | np.isnan(values)).all():
                    raise _contradiction(old, "with other values taken for the objective's")  # type: ignore[arg-type]


def _traces(matcher: Matcher, run: FoundRun) -> list[tuple[tuple[object, float], HeldRun]]:
    """By a length and a last value, the held runs that one with these labels could be."""
    traces: list[tuple[tuple[object, float], HeldRun]] = []
    for old in matcher.rivals(run):
        traces += [((old.evaluations, x), old) for x in (old.f_best, old.precision) if x]
        if "iterations" in run.tables and old.source in (None, run.summary["source"]):
            for name, column in matcher.curves.of(old).items():
                if name not in ("generation", "evaluations", "f_best", "precision"):
                    traces.append(((f"{len(column)} rows", column[-1]), old))
    return traces


def _contradiction(old: HeldRun, how: str) -> DredesError:
    return DredesError(
        f"the archive already has one of these runs, as {old.run_id}, {how}. To correct it, "
        f"`dredes remove` the study {old.study!r} and import again. Nothing was imported"
    )

"""The runs in one of IOHprofiler's data files, checked against what its JSON index says."""

import math
from typing import Any, NamedTuple

import numpy as np

from dredes_analysis.importers.loggers import ioh_logs
from dredes_analysis.importers.loggers.indexes import Entry, pair_runs, require_whole_last_run
from dredes_analysis.importers.loggers.ioh_suites import logged_distance_from
from dredes_analysis.importers.loggers.logs import Log, Section
from dredes_analysis.importers.reading import MULTI_OBJECTIVE, FoundRun, Reading
from dredes_analysis.store import Columns, Labels, distance, instance_number, progress_of

# The data files print ten decimals. The index prints all digits.
ROUNDING = 1e-10
# ioh's index ignores a gain below 1e-10, and rounding adds to that.
IGNORED_GAIN = 2 * ROUNDING
PENALISED = (
    "IOHprofiler rows that beat the best in their index were left out, as points that a "
    "constraint penalised. The files do not mark such points, so easier targets may be hit early"
)


class Scenario(NamedTuple):
    labels: Labels
    entries: list[Entry]
    settings: dict[str, str]


def read_scenario(reading: Reading, log: Log, scenario: Scenario) -> None:
    labels, sections = scenario.labels, log.sections()
    names = ioh_logs.column_names(log, sections)
    if ioh_logs.has_more_objectives(names):
        return reading.skipped.append((log.file.name, MULTI_OBJECTIVE))
    counts, values = ioh_logs.read_columns(reading, log, sections)
    log.require_equal_widths(sections)

    # ioh can leave runs out of the index if no trigger logs their first evaluation.
    def fits(entry: Entry, section: Section) -> bool:
        at_best = values[section.rows][counts[section.rows] == entry.best_at]
        return not entry.best_at or bool((abs(at_best - entry.best) <= ROUNDING).any())

    pairs = pair_runs(reading, scenario.entries, log, sections, fits)
    optimum = logged_distance_from(labels)
    if labels.maximize and any(e.best > values[s.rows.start] + ROUNDING for e, s in pairs):
        optimum = None  # they rise, so they are the values themselves
    if None not in (optimum, reading.options.f_opt) and optimum != reading.options.f_opt:
        reading.notes.append(ioh_logs.IGNORED_OPTIMUM)
    maximize = labels.maximize and optimum is None
    penalties = ioh_logs.penalties(log, names, labels)
    positions = ioh_logs.position_columns(log, names, labels)
    if penalties is not None:
        values = values + penalties * (-1 if maximize else 1)
    # Most runs log only improvements and a closing row. Seen at once, that spares work on each.
    improves = (np.greater if maximize else np.less)(values[1:], values[:-1])
    setbacks = np.r_[
        0, np.cumsum(~(improves & (counts[1:] > counts[:-1]) & np.isfinite(values[:-1])))
    ]
    is_whole = []
    for entry, section in pairs:
        start, stop = section.rows.start, section.rows.stop
        last = int(counts[stop - 1])
        # The logger closes every run with a row, but a lone run gives no proof of that.
        is_whole.append(last >= ((entry.evaluations if len(pairs) > 1 else entry.best_at) or 0))
        end = stop - (last != entry.best_at and not (stop - start < 2 or improves[stop - 2]))
        if setbacks[end - 1] == setbacks[start] and counts[end - 1] == entry.best_at:
            progress = {"evaluations": counts[start:end], "f_best": values[start:end]}
        else:
            evaluations, seen = counts[start:stop], values[start:stop]
            # A logger that follows improvements starts at 1, and its index knows the true best.
            too_good = distance(seen, entry.best or 0, maximize) < -IGNORED_GAIN
            is_checked = penalties is None and entry.best_at and evaluations[0] == 1
            if is_checked and too_good.any() and fits(entry, section):
                evaluations, seen = evaluations[~too_good], seen[~too_good]
                reading.notes.append(PENALISED)
            progress = _progress(entry, evaluations, seen, maximize)
        summary = _final_values(entry, progress)
        summary["evaluations"] = max(last, entry.evaluations or 0)
        if summary["x_best"] is None and positions:
            row = section.rows.start + np.searchsorted(
                counts[section.rows], progress["evaluations"][-1]
            )
            summary["x_best"] = log.numbers(min(row, section.rows.stop - 1), positions)
        run = FoundRun(labels, entry.instance, "", summary, {"progress": progress})
        run.settings = scenario.settings | _take_attributes(entry, run)
        summary.setdefault("f_opt", reading.options.f_opt if optimum is None else optimum)
        if optimum is not None and (summary["f_opt"] or labels.maximize):
            for columns in (progress, summary):
                columns["precision"] = distances = columns["f_best"]
                columns["f_best"] = summary["f_opt"] + distances * (-1 if labels.maximize else 1)
        reading.runs.append(run)
    require_whole_last_run(reading, log, is_whole)


def _progress(entry: Entry, evaluations: np.ndarray, values: np.ndarray, maximize: bool) -> Columns:
    """With the index's best, if no trigger logged it."""
    if len(values) > 1 and np.isinf(values[0]) and (values[0] < 0) == maximize:  # no value yet
        evaluations, values = evaluations[1:], values[1:]
    progress = progress_of(evaluations, values, maximize)
    gain = distance(float(progress["f_best"][-1]), entry.best, maximize)
    if gain > IGNORED_GAIN and entry.best_at and entry.best_at not in evaluations:
        at = np.searchsorted(evaluations, entry.best_at)
        rows = np.insert(evaluations, at, entry.best_at), np.insert(values, at, entry.best or 0)
        progress = progress_of(*rows, maximize)
    return progress


def _final_values(entry: Entry, progress: Columns) -> dict[str, Any]:
    """The index has all digits of the best value, and its point."""
    logged = float(progress["f_best"][-1])
    if entry.best is None or not abs(entry.best - logged) <= ROUNDING:
        return {"f_best": logged, "x_best": None}
    if logged == 0:  # which would pass any target
        progress["f_best"][-1] = entry.best
    x = entry.details["best"].get("x")
    is_point = isinstance(x, list) and x and {*map(type, x)} <= {float, int}
    return {"f_best": entry.best, "x_best": list(map(float, x)) if is_point else None}


def _take_attributes(entry: Entry, run: FoundRun) -> dict[str, str]:
    """Put the run attributes that the archive has columns for there, and return the others."""
    if len(entry.details) <= 3 and "instance" in entry.details and "best" in entry.details:
        return {}
    own = {k: v for k, v in entry.details.items() if k not in ("instance", "evals", "best")}
    if isinstance(seed := own.get("seed"), int | float) and 0 <= seed < 2**63 and seed % 1 == 0:
        run.summary["seed"] = int(own.pop("seed"))
    if isinstance(f_opt := own.get("f_opt"), int | float) and math.isfinite(f_opt):
        run.summary["f_opt"] = float(own.pop("f_opt"))
    if isinstance(name := own.get("instance_name"), str):
        run.instance, run.summary["instance_name"] = instance_number(name), own.pop("instance_name")
    return {name: f"{v:.12g}" if isinstance(v, float) else str(v) for name, v in own.items()}

"""IOHprofiler's format since 0.3.3: a JSON index for each function, and `.dat` files."""

import json
import math
import re
from typing import Any, NamedTuple

from dredes_analysis.common.checks import whole_number
from dredes_analysis.common.errors import DredesError
from dredes_analysis.importers import ioh_logs
from dredes_analysis.importers.files import File
from dredes_analysis.importers.indexes import Entry, data_file, pair_runs, require_whole_last_run
from dredes_analysis.importers.logs import Log, Section
from dredes_analysis.importers.reading import Reading
from dredes_analysis.store import (
    UNNAMED,
    Labels,
    Run,
    distance,
    id_and_name,
    progress_of,
    recognise,
)

# The data files print ten decimals. The index prints all digits.
ROUNDING = 1e-10
# ioh's index ignores a gain below 1e-10, and rounding adds to that.
IGNORED_GAIN = 2 * ROUNDING
PENALISED = (
    "IOHprofiler rows that beat the best in their index were left out, as points that a "
    "constraint penalised. The files do not mark such points, so easier targets may be hit early"
)

_NOT_FINITE = re.compile(r"(?<=[ \[])(-?)(nan|inf)(?:\(ind\))?(?=[,\]}])")
_ALGORITHM = re.compile(r'"algorithm": \{"name": "(.*?)", "info": "(.*?)"\},\s*\n', re.DOTALL)


class Scenario(NamedTuple):
    labels: Labels
    entries: list[Entry]


def read_ioh_json(reading: Reading) -> None:
    file = reading.file
    text = file.text()
    if not text.strip():
        return reading.skip("empty")
    is_index = '"function_id"' in text and '"scenarios"' in text
    if not is_index and not file.path.name.startswith("IOHprofiler_"):
        return reading.skip("not an IOHprofiler index")
    index = _load(file, text)
    try:
        scenarios = _scenarios(reading, index)
    except KeyError as error:
        raise DredesError(f"{file.name} lacks the key {error} of an IOHprofiler index") from None
    except (TypeError, ValueError, AttributeError) as error:
        raise DredesError(f"{file.name} is not a valid IOHprofiler index: {error}") from None
    if not scenarios:
        reading.skip("it lists no runs")
    for path, scenario in scenarios.items():
        if data := data_file(reading, path):
            _read_data(reading, Log(data, ioh_logs.HEADER), scenario)


def _load(file: File, text: str) -> Any:
    try:
        try:
            return json.loads(text)
        except json.JSONDecodeError:
            return json.loads(_as_json(text), strict=False)
    except json.JSONDecodeError as error:
        raise file.fault(error.lineno, f"the JSON is damaged or cut short ({error.msg})") from None
    except RecursionError:
        raise file.fault(1, "the JSON is nested too deeply for an index") from None


def _as_json(text: str) -> str:
    """ioh prints nan and inf as C++ does, and does not escape the text that it quotes."""
    text = text.replace("\\", "\\\\")
    text = _NOT_FINITE.sub(lambda m: "NaN" if m[2] == "nan" else f"{m[1]}Infinity", text)
    if algorithm := _ALGORITHM.search(text):
        for group in (2, 1):
            start, end = algorithm.span(group)
            text = text[:start] + algorithm[group].replace('"', '\\"') + text[end:]
    return text


def _scenarios(reading: Reading, index: dict[str, Any]) -> dict[str, Scenario]:
    """The runs of each data file. ioh starts another scenario when a dimension comes up again."""
    algorithm = str(index["algorithm"]["name"]).strip() or UNNAMED
    configuration = index["algorithm"].get("info"), index.get("experiment_attributes")
    reading.configurations.add((algorithm, str(configuration)))
    function = id_and_name(index["function_id"], str(index.get("function_name") or "") or None)
    maximize = index.get("maximization", bool(reading.assumed.maximize))
    if not isinstance(maximize, bool):
        raise ValueError(f"maximization must be true or false, not {maximize!r}")
    scenarios: dict[str, Scenario] = {}
    for scenario in index["scenarios"]:
        dimension = whole_number(scenario["dimension"], "dimension")
        labels = Labels(algorithm, str(index.get("suite", "")), *function, dimension, maximize)
        entries = scenarios.setdefault(str(scenario["path"]), Scenario(recognise(labels), []))[1]
        entries.extend(map(_entry, scenario["runs"]))
    return scenarios


def _entry(run: dict[str, Any]) -> Entry:
    best = run.get("best") or {}
    return Entry(
        whole_number(run.get("instance", 1), "instance"),
        whole_number(run["evals"], "evals"),
        math.nan if best.get("y") is None else float(best["y"]),
        whole_number(best.get("evals", 0), "evals"),
        run,
    )


def _read_data(reading: Reading, log: Log, scenario: Scenario) -> None:
    labels = scenario.labels
    sections = log.sections()
    counts, values = ioh_logs.read_columns(reading, log, sections)
    log.require_equal_widths(sections)
    f_opt = ioh_logs.optimum(reading, labels)

    # ioh can leave runs out of the index if no trigger logs their first evaluation.
    def fits(entry: Entry, section: Section) -> bool:
        at_best = values[section.rows][counts[section.rows] == entry.best_at]
        return not entry.best_at or bool((abs(at_best - entry.best) <= ROUNDING).any())

    pairs = pair_runs(reading, scenario.entries, log, sections, fits)
    is_whole = []
    for entry, section in pairs:
        evaluations, seen = counts[section.rows], values[section.rows]
        last = int(evaluations[-1])
        # The logger closes every run with a row, but a lone run gives no proof of that.
        is_whole.append(last >= ((entry.evaluations if len(pairs) > 1 else entry.best_at) or 0))
        # A logger that follows improvements starts at 1, and its index knows the true best.
        too_good = distance(seen, entry.best or 0, labels.maximize) < -IGNORED_GAIN
        if too_good.any() and entry.best_at and evaluations[0] == 1 and fits(entry, section):
            evaluations, seen = evaluations[~too_good], seen[~too_good]
            reading.notes.append(PENALISED)
        progress = progress_of(evaluations, seen, labels.maximize)
        summary: dict[str, Any] = {"f_opt": f_opt}
        summary["evaluations"] = max(last, entry.evaluations or 0)
        if entry.best is not None and abs(entry.best - progress["f_best"][-1]) <= ROUNDING:
            summary["f_best"] = entry.best
        fingerprint = reading.fingerprints.of((labels, entry.details), log.content(section.rows))
        reading.runs.append(
            Run(labels, entry.instance, fingerprint, summary, {"progress": progress})
        )
    require_whole_last_run(reading, log, is_whole)

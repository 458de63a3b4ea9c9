"""IOHprofiler's format since 0.3.3: a JSON index for each function, and `.dat` files."""

import json
import math
import re
from typing import Any

from dredes_analysis.common.checks import whole_number
from dredes_analysis.common.errors import DredesError
from dredes_analysis.importers.directions import Direction
from dredes_analysis.importers.files import File
from dredes_analysis.importers.loggers import ioh_logs
from dredes_analysis.importers.loggers.indexes import (
    Entry,
    data_file,
)
from dredes_analysis.importers.loggers.ioh_runs import Scenario, read_scenario
from dredes_analysis.importers.loggers.ioh_suites import suite_by_value, with_cec_suite
from dredes_analysis.importers.loggers.logs import Log
from dredes_analysis.importers.reading import Reading
from dredes_analysis.store import (
    UNNAMED,
    Labels,
    id_and_name,
    recognise,
)

_NOT_FINITE = re.compile(r"(?<=[ \[])(-?)(nan|inf)(?:\(ind\))?(?=[,\]}])")
_ALGORITHM = re.compile(r'"algorithm": \{"name": "(.*?)", "info": "(.*?)"\},\s*\n', re.DOTALL)


def is_ioh_index(file: File) -> bool:
    start = file.start()
    is_named = file.path.name.startswith("IOHprofiler_") and bool(start)
    return is_named or (b'"function_id"' in start and b'"scenarios"' in start)


def read_ioh_json(reading: Reading) -> None:
    file = reading.file
    index = _load(file, file.text())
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
            read_scenario(reading, Log(data, ioh_logs.HEADER), scenario)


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
    settings = {"info": str(index["algorithm"].get("info", ""))}
    for attribute in index.get("experiment_attributes") or ():
        settings |= {name: str(value) for name, value in attribute.items()}
    function = id_and_name(index["function_id"], str(index.get("function_name") or "") or None)
    if index.get("function_id_is_stand_in"):  # which `dredes export` gives a named function
        function = None, function[1]
    maximize = index.get("maximization", bool(reading.options.maximize))
    if not isinstance(maximize, bool):
        raise ValueError(f"maximization must be true or false, not {maximize!r}")
    evidence = "as the index states" if "maximization" in index else "as ioh does by default"
    if "maximization" not in index and reading.options.maximize is not None:
        evidence = "as stated"
    reading.format, reading.direction = "IOHprofiler", str(Direction(maximize, evidence))
    suite = reading.options.suite or str(index.get("suite", ""))
    scenarios: dict[str, Scenario] = {}
    for scenario in index["scenarios"]:
        dimension = whole_number(scenario["dimension"], "dimension")
        labels = recognise(
            Labels(algorithm, str(index.get("suite", "")), *function, dimension, maximize)
        )
        found = Scenario(with_cec_suite(labels), [], settings)
        scenarios.setdefault(str(scenario["path"]), found).entries.extend(
            map(_entry, scenario["runs"])
        )
    if suite.lower() == "sbox" or ("bbob" not in suite.lower() and _is_sbox(reading, scenarios)):
        for path, found in scenarios.items():
            if found.labels.suite == "bbob":
                scenarios[path] = found._replace(labels=found.labels._replace(suite="sbox"))
    return scenarios


def _is_sbox(reading: Reading, scenarios: dict[str, Scenario]) -> bool:
    """ioh names no suite for a problem that was built on its own, but does give the best point."""
    listed = [
        found for found in scenarios.values() if found.labels.suite == "bbob" and found.entries
    ]
    if not listed:
        return False
    labels, (entry, *_), _ = min(listed, key=lambda found: found.labels.dimension)
    x = (entry.details.get("best") or {}).get("x")
    suite = suite_by_value(labels, entry.instance, x, entry.best or 0)
    reading.suite_is_guessed = suite is None
    return suite == "sbox"


def _entry(run: dict[str, Any]) -> Entry:
    best = run.get("best") or {}
    return Entry(
        whole_number(run.get("instance", 1), "instance"),
        whole_number(run["evals"], "evals"),
        math.nan if best.get("y") is None else float(best["y"]),
        whole_number(best.get("evals", 0), "evals"),
        run,
    )

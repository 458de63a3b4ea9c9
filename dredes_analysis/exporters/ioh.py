"""IOHprofiler's format: a JSON index for each function, with a `.dat` file for each dimension."""

import json
import re
from collections.abc import Iterator
from typing import Any

from dredes_analysis.common.errors import DredesError
from dredes_analysis.exporters.runs import Function, Trace
from dredes_analysis.store import FIRST_NAMED_FUNCTION, UNKNOWN_SUITE

IOH_VERSION = "0.4.2"  # whose files these were compared with
# Readers keep a function's and an instance's number in 16 bits, so named ones count from here.
FIRST_STAND_IN = 50_001
_SUITE_NAMES = {name: name.upper() for name in ("bbob", "sbox", "pbo", "cec2013", "cec2022")}
_SUITE_NAMES[UNKNOWN_SUITE] = "unknown_suite"


def ioh_files(function: Function) -> Iterator[tuple[str, str]]:
    """The name and the text of each file."""
    facts, is_named = function.facts, function.number >= FIRST_NAMED_FUNCTION
    number = FIRST_STAND_IN + function.place if is_named else function.number
    name = facts["function_name"] or ""
    stem = "_".join(filter(None, (f"f{number}", re.sub(r"[^\w-]", "", name, flags=re.ASCII)[:60])))
    holds_distances = facts["suite"].startswith(("bbob", "sbox")) or (
        facts["suite"] in ("cec2013", "cec2022") and 1000 < number < 1200
    )
    scenarios = []
    for dimension, traces in function.by_dimension.items():
        path, sections, runs = f"data_{stem}/IOHprofiler_f{number}_DIM{dimension}.dat", [], []
        for trace in traces:
            if holds_distances and trace.facts["f_opt"] is None:
                raise DredesError(
                    f"ioh's files for the suite {facts['suite']} hold distances from the optimum, "
                    f"which {trace.facts['run_id']} lacks; select the runs that have an f_opt"
                )
            values = (trace.precisions if holds_distances else trace.values).tolist()
            rows = zip(trace.evaluations.tolist(), values, strict=True)
            sections.append("evaluations raw_y\n" + "".join(f"{n} {y!r}\n" for n, y in rows))
            runs.append(_entry(function, trace, values[-1]))
        yield path, "".join(sections)
        scenarios.append({"dimension": dimension, "path": path, "runs": runs})
    listed = {key: None for scenario in scenarios for run in scenario["runs"] for key in run}  # type: ignore[attr-defined]
    index = {
        "version": IOH_VERSION,
        "suite": _SUITE_NAMES.get(facts["suite"], facts["suite"]),
        "function_id": number,
        "function_name": name,
        **({"function_id_is_stand_in": True} if is_named and name else {}),
        "maximization": facts["maximize"],
        "algorithm": {"name": function.entrant, "info": "exported by dredes"},
        "run_attributes": [key for key in listed if key not in ("instance", "evals", "best")],
        "attributes": ["evaluations", "raw_y"],
        "scenarios": scenarios,
    }
    yield f"IOHprofiler_{stem}.json", json.dumps(index, indent="\t") + "\n"


def _entry(function: Function, trace: Trace, best: float) -> dict[str, Any]:
    facts = trace.facts
    entry = {
        "instance": facts["instance"],
        "evals": int(trace.evaluations[-1]),
        "best": {"evals": trace.best_at, "y": best, "x": facts["x_best"] or []},
    }
    if facts["instance_name"] is not None:
        entry["instance"] = FIRST_STAND_IN + function.instance_places[facts["instance"]]
    attributes = ("f_opt", "seed", "instance_name")
    return entry | {name: facts[name] for name in attributes if facts[name] is not None}

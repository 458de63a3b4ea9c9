"""A stored study of the runner as a study file, which repeats its runs."""

import json
from collections.abc import Iterable, Mapping
from itertools import count, groupby, takewhile
from typing import Any

from dredes_analysis.store.algorithm_settings import by_subject, with_implied_settings

YOUR_FILE = "your_code.py"  # the archive knows the names of a user's functions, but not their file


def study_file(name: str, settings: Mapping[str, Any], runs: Mapping[str, Iterable[Any]]) -> str:
    """TOML text. `runs` has the columns algorithm, function_id, dimension, instance and run."""
    subjects = by_subject(with_implied_settings(settings))
    study = {"name": name} | subjects[""]
    problems = list(takewhile(bool, (subjects[f"problem {number}"] for number in count(1))))
    for key in ("source", "suite") if problems else ("source",):
        del study[key]
    for key, column in (
        ("functions", "function_id"),
        ("dimensions", "dimension"),
        ("instances", "instance"),
    ):
        study[key] = _ranges(runs[column])
    study["runs"] = int(max(runs["run"]))
    labels = sorted(set(runs["algorithm"]))
    study["algorithms"] = [_algorithm({"name": each} | subjects[each], study) for each in labels]
    study["problems"] = [_problem(problem) for problem in problems] or None
    lines = [f"{key} = {_toml(value)}" for key, value in study.items() if value is not None]
    return "\n".join(lines) + "\n"


def _algorithm(stored: dict[str, Any], study: Mapping[str, Any]) -> str | dict[str, Any]:
    table = {key: value for key, value in stored.items() if value not in (None, study.get(key))}
    table["name"] = stored["name"]
    table["modules"], _, reducer = stored["modules"].partition(" with ")
    code = table.pop("code", {}) | ({"reducer": reducer} if reducer else {})
    table |= {kind: f"{YOUR_FILE}:{function}" for kind, function in code.items()}
    if "first" in table:
        table["first"] = _algorithm(table["first"], study)
    is_plain = table == {"name": table["modules"], "modules": table["modules"]}
    return table["modules"] if is_plain else table


def _problem(stored: dict[str, Any]) -> dict[str, Any]:
    if "maximize" not in stored:  # a built-in kind, whose settings are all stored
        return stored
    table = {key: stored[key] for key in ("name", "f_opt", "maximize", "lower", "upper")}
    sides = zip(("lower", "upper"), (-1, 1), stored.get("closed_sides") or [], strict=False)
    for side, sign, closed in sides:
        box = table[side] if isinstance(table[side], list) else [table[side]]
        bounds = [
            end if shut else sign * float("inf") for end, shut in zip(box, closed, strict=True)
        ]
        table[side] = bounds if isinstance(table[side], list) else bounds[0]
    return table | {"objective": f"{YOUR_FILE}:objective"}


def _ranges(numbers: Iterable[int]) -> str:
    spans = groupby(enumerate(sorted(set(numbers))), lambda pair: pair[1] - pair[0])
    members = [[number for _, number in span] for _, span in spans]
    return ",".join(f"{each[0]}-{each[-1]}" if each[1:] else f"{each[0]}" for each in members)


def _toml(value: Any) -> str:
    if isinstance(value, dict):
        keys = {key: key if key.isascii() and key.isidentifier() else _toml(key) for key in value}
        pairs = [f"{keys[key]} = {_toml(item)}" for key, item in value.items() if item is not None]
        return f"{{ {', '.join(pairs)} }}"
    if isinstance(value, list) and any(isinstance(item, dict) for item in value):
        return "[\n" + "".join(f"    {_toml(item)},\n" for item in value) + "]"
    if isinstance(value, list):
        return f"[{', '.join(map(_toml, value))}]"
    return repr(value) if isinstance(value, float) else json.dumps(value, ensure_ascii=False)

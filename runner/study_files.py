"""Reading a study from a TOML file."""

import re
import tomllib
from pathlib import Path
from typing import Any

from dredes_analysis.common.errors import DredesError, did_you_mean
from runner.algorithm import CODE
from runner.settings import tidy_key, tidy_keys
from runner.study import LENGTHS, Study, as_algorithms, check_limit

BUILT_IN = Path(__file__).parent / "studies"
LARGEST_FILE = 1_000_000


def load_study(study: str | Path, **overrides: Any) -> Study:
    """A built-in study or a TOML file, with any settings replaced.

    >>> runner.load_study("variants", name="small", runs=5)
    """
    built_in = {path.stem: path for path in sorted(BUILT_IN.glob("*.toml"))}
    path = built_in.get(str(study), Path(study))
    if not path.is_file():
        raise DredesError(
            f"{str(study)!r} is neither a study file nor a built-in study"
            f"{did_you_mean(study, built_in)}"
        )
    check_limit(path.stat().st_size, LARGEST_FILE, f"size of {path} in bytes")
    try:
        text = path.read_text(encoding="utf-8-sig")
        settings = tidy_keys(tomllib.loads(text))
    except tomllib.TOMLDecodeError as error:
        where = re.search(r"at line (\d+)", str(error))
        # Escaped, since curly quotes and no-break spaces look like the right characters.
        line = f": {text.split(chr(10))[int(where[1]) - 1]!a:.200}" if where else ""
        raise DredesError(f"{path} is not valid TOML: {error}{line}") from None
    except (ValueError, RecursionError) as error:
        raise DredesError(f"{path} is not valid TOML in UTF-8: {error}") from None
    if not settings:
        raise DredesError(f"{path} is empty; a study needs at least algorithms = [...]")
    try:
        settings = {"name": path.stem} | _anchored(settings, path.resolve().parent)
        return Study(**_overridden(settings, overrides))
    except DredesError as error:
        raise DredesError(f"study {study}: {error}") from None


def _anchored(value: Any, folder: Path, key: str = "") -> Any:
    """Make each "code.py:function" relative to the study file, not to the working folder."""
    if isinstance(value, dict) and key != "options":
        return {name: _anchored(item, folder, tidy_key(name)) for name, item in value.items()}
    if isinstance(value, list):
        return [_anchored(item, folder, key) for item in value]
    return str(folder / value) if isinstance(value, str) and key in (*CODE, "objective") else value


def _overridden(settings: dict[str, Any], overrides: dict[str, Any]) -> dict[str, Any]:
    overrides = {key: value for key, value in overrides.items() if value is not None}
    if overrides.keys() & LENGTHS:  # a longer budget must not be cut short by the file's length
        settings = {key: value for key, value in settings.items() if key not in LENGTHS}
    if isinstance(chosen := overrides.get("algorithms"), str):
        named = {each.name: each for each in as_algorithms(settings.get("algorithms", []))}
        names = [re.escape(name) for name in sorted(named, key=len, reverse=True) if name]
        texts = re.findall(rf"\s*({'|'.join([*names, '[^,]+?'])})\s*(?:,|$)", chosen)
        overrides["algorithms"] = [named.get(text, text) for text in texts]  # names may hold commas
    return settings | overrides

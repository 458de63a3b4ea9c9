"""What studies, algorithms and problems share: forgiving input, and errors that name the cause."""

import math
import os
import re
import runpy
import sys
import sysconfig
import traceback
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Annotated, Any, Protocol, runtime_checkable

import pydantic
from pydantic import AfterValidator, BeforeValidator, InstanceOf, PlainValidator

from dredes_analysis.common.checks import LARGEST_COUNT, plain, whole_number
from dredes_analysis.common.errors import DredesError, did_you_mean

MOST_NUMBERS = 100_000
NOT_OWN_FOLDERS = {
    Path(sysconfig.get_path("stdlib")),
    *(Path(__file__).parents[1] / package for package in ("runner", "dredes_analysis")),
}
LARGEST_SEED = 2**128


class Settings(pydantic.BaseModel):
    model_config = pydantic.ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    def __init__(self, /, **given: Any) -> None:
        given = tidy_keys(given)
        known = type(self).model_fields
        for key in given.keys() - known:
            raise DredesError(f"unknown setting {key!r}{did_you_mean(key, known)}")
        try:
            super().__init__(**given)
        except pydantic.ValidationError as error:
            raise DredesError(_describe(error.errors()[0])) from None


def tidy_key(key: str) -> str:
    """`Budget-per-dim` means `budget_per_dim`."""
    return re.sub(r"[-\s]", "_", key.strip().lower())


def tidy_keys(given: Mapping[str, Any]) -> dict[str, Any]:
    tidy = {tidy_key(key): value for key, value in given.items()}
    if len(tidy) < len(given):
        raise DredesError(f"a setting is given twice among {', '.join(given)}")
    return tidy


def _describe(fault: Any) -> str:
    setting = next((part for part in fault["loc"] if isinstance(part, str)), None)
    if fault["type"] == "value_error":
        message = str(fault["ctx"]["error"])
    elif fault["type"] == "missing":
        message = "this setting is required"
    else:
        message = f"{fault['msg'].lower()}, not {fault['input']!r}"
    return f"{setting}: {message}" if setting else message


def _not_a_flag(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError(f"expected a number, not {str(value).lower()}")
    return value


def _numbers(value: Any) -> tuple[int, ...]:
    """Whole numbers from 3, "1-5,8", "f1, f2", [1, "4-6"] or a range."""
    if isinstance(value, range) and len(value) > MOST_NUMBERS:
        raise ValueError(f"the limit is {MOST_NUMBERS:,} values")
    items = [value] if isinstance(value, str) or not hasattr(value, "__iter__") else value
    numbers: set[int] = set()
    for part in re.split(r"[,;]", ",".join(map(str, items))):
        if not part.strip():
            continue
        match = re.fullmatch(r"\s*f?(\d{1,18})\s*(?:[-–]\s*f?(\d{1,18})\s*)?", part, re.IGNORECASE)
        if not match or int(match[2] or match[1]) < int(match[1]):
            raise ValueError(f"cannot read {part.strip()!r}; give numbers and ranges, as in 1-5,8")
        span = range(int(match[1]), int(match[2] or match[1]) + 1)
        if len(span) + len(numbers) > MOST_NUMBERS:
            raise ValueError(f"the limit is {MOST_NUMBERS:,} values")
        numbers.update(span)
    if not numbers:
        raise ValueError("give at least one number")
    return tuple(sorted(numbers))


def _lower(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def _whole(lowest: int, highest: int, value: Any) -> int:
    if isinstance(value, str):  # as in runs = "15"
        with suppress(ValueError):
            value = int(value) if value.strip().isdecimal() else float(value)
    return whole_number(value, "it", lowest, highest)


def _one_or_each(value: Any) -> float | tuple[float, ...]:
    """A number, or a list with one for each variable."""
    is_list = isinstance(value := plain(value), list)
    with suppress(TypeError, ValueError):
        numbers = tuple(float(_not_a_flag(item)) for item in (value if is_list else [value]))
        if numbers and not any(map(math.isnan, numbers)):
            return numbers if is_list else numbers[0]
    raise ValueError(f"expected a number, or a list with one for each variable, not {value!r:.60}")


def _mean(value: Any) -> str | float | tuple[float, ...]:
    if isinstance(value, str) and _lower(value) == "uniform":
        return "uniform"
    with suppress(ValueError):
        mean = _one_or_each(value)
        if all(map(math.isfinite, mean if isinstance(mean, tuple) else [mean])):
            return mean
    raise ValueError(f'expected "uniform", a number or a list of numbers, not {value!r:.60}')


Count = Annotated[int, BeforeValidator(partial(_whole, 1, LARGEST_COUNT))]
Seed = Annotated[int, BeforeValidator(partial(_whole, 0, LARGEST_SEED))]
Bounds = Annotated[float | tuple[float, ...], PlainValidator(_one_or_each)]
Mean = Annotated[str | float | tuple[float, ...], PlainValidator(_mean)]
Plain = BeforeValidator(plain)
Real = Annotated[float, BeforeValidator(_not_a_flag)]
Numbers = Annotated[tuple[int, ...], BeforeValidator(_numbers)]
AnyCase = BeforeValidator(_lower)
# A worker's working folder need not be ours.
Code = Callable[..., Any] | Annotated[str, AfterValidator(os.path.abspath)]


@runtime_checkable
class _Transformer(Protocol):
    def fit_transform(self, X: Any, y: Any) -> Any: ...


Transformer = InstanceOf[_Transformer]  # scikit-learn's, as a reducer


def load_code(code: Code | Transformer) -> Any:
    """A user's function, given as itself or as "file.py:name"."""
    if not isinstance(code, str):
        return code
    file, _, name = code.rpartition(":")
    if not Path(file).is_file():
        raise DredesError(f"cannot find the file of {code!r}; expected 'file.py:function'")
    functions = _functions_in(file, Path(file).stat().st_mtime_ns)
    if name not in functions:
        raise DredesError(f"{file} has no function {name!r}{did_you_mean(name, functions)}")
    return functions[name]


def code_name(function: Callable[..., Any]) -> str:
    function = function.func if isinstance(function, partial) else function
    return getattr(function, "__name__", type(function).__name__)


@cache
def _functions_in(file: str, _modified: int) -> dict[str, Any]:
    if (folder := str(Path(file).parent)) not in sys.path:
        sys.path.insert(0, folder)  # as for a script, so that it can import its neighbours
    try:
        found = runpy.run_path(file)
    except (Exception, SystemExit) as error:
        raise DredesError(f"loading {file} raised {describe_exception(error)}") from error
    return {k: v for k, v in found.items() if callable(v) or isinstance(v, _Transformer)}


def is_own_file(file: str | None) -> bool:
    """Whether source code is the user's, and not part of Python, dredes or an installed library."""
    if file is None or file.startswith("<frozen"):
        return False
    parents = Path(file).parents
    is_installed = any(folder.name in ("site-packages", "dist-packages") for folder in parents)
    return not is_installed and NOT_OWN_FOLDERS.isdisjoint(parents)


def describe_exception(error: BaseException) -> str:
    """An exception from a user's code with the line that raised it, in place of a traceback."""
    text = f"{type(error).__name__}: {error}"
    if isinstance(error, DredesError | SyntaxError):
        return text
    frames = traceback.extract_tb(error.__traceback__)
    frame = next((each for each in frames[::-1] if is_own_file(each.filename)), frames[-1])
    return f"{text} ({frame.filename}, line {frame.lineno})"

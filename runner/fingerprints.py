"""A fingerprint of a user's code, which changes with what it computes but not with its layout.

It covers the function's bytecode, and through the names that it uses, the user's other functions,
classes and modules, and the numbers, text and arrays that they read. It leaves out installed
libraries, files that the code opens, and state that the code changes, such as a counter of calls.
"""

import dis
import hashlib
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from types import CodeType, FunctionType, LazyImportType, MethodType, ModuleType
from typing import Any

import numpy as np

from dredes_analysis.common.errors import DredesError
from runner.settings import Code, describe_exception, is_own_file, load_code

PLAIN = (bool, int, float, complex, str, bytes, type(None), np.generic, range)
CHANGES_A_CONTAINER = {"append", "extend", "add", "update", "setdefault", "pop", "clear", "insert"}
DEEPEST = 30


def fingerprint(code: Code) -> str:
    """It begins with Python's version, since bytecode differs between them."""
    digest = hashlib.sha256()
    state: set[str] = set()
    for _ in range(2):  # the first walk finds what is state, so that the second can leave it out
        pieces = list(_Walk(state).pieces(load_code(code), set(), 0))
    for piece in pieces:
        digest.update(piece if isinstance(piece, bytes) else piece.encode(errors="replace"))
    return f"{sys.version_info.major}.{sys.version_info.minor}:{digest.hexdigest()[:16]}"


class _Walk:
    def __init__(self, state: set[str]) -> None:
        self._seen: dict[int, object] = {}  # holds them, so that no id is used again
        self._state = state  # names that the code assigns to, and "name[]" if it changes a part

    def pieces(self, value: Any, names: set[str], depth: int) -> Iterator[str | bytes]:
        """`names` are those in the code that refers to the value, and so its attributes in use."""
        if isinstance(value, LazyImportType):
            value = _imported(value)
        if isinstance(value, PLAIN):
            yield repr(value)
            return
        if depth > DEEPEST or (id(value) in self._seen and not isinstance(value, ModuleType)):
            return
        self._seen[id(value)] = value
        if isinstance(value, np.ndarray):
            yield b"" if value.dtype.hasobject else value.tobytes()
        elif _is_own_function(value):
            yield from self._function(value, depth + 1)
        else:
            for part in self._parts(value, names):
                yield from self.pieces(part, names, depth + 1)

    def _parts(self, value: Any, names: set[str]) -> Iterator[Any]:
        if isinstance(value, tuple | list):
            yield from value
        elif isinstance(value, dict):
            yield from value.items()
        elif isinstance(value, set | frozenset):
            yield from sorted(repr(item) for item in value if isinstance(item, PLAIN))
        elif isinstance(value, partial):
            yield from (value.func, value.args, value.keywords)
        elif isinstance(value, MethodType):
            yield from (value.__func__, value.__self__)
        elif isinstance(value, ModuleType):
            if is_own_file(getattr(value, "__file__", None)):
                yield from self._attributes(vars(value), names)
        elif isinstance(value, type):
            for base in value.__mro__:
                yield from (member for member in vars(base).values() if _is_own_function(member))
        elif hasattr(value, "to_numpy"):  # a table, as from pandas
            yield value.to_numpy()
        elif hasattr(value, "__wrapped__"):  # as by a cache, or by Numba
            yield value.__wrapped__
        elif any(map(_is_own_function, vars(type(value)).values())):
            yield type(value)
            yield from self._attributes(getattr(value, "__dict__", {}), None)
        elif hasattr(value, "get_params"):  # one of scikit-learn's transformers
            yield from (type(value).__name__, value.get_params(deep=False))
        else:
            yield str(getattr(value, "__name__", type(value).__name__))

    def _attributes(self, members: dict[str, Any], used: set[str] | None) -> Iterator[Any]:
        for name in sorted(members.keys() if used is None else members.keys() & used):
            is_container = isinstance(members[name], list | dict | set | np.ndarray)
            if name not in self._state and not (is_container and f"{name}[]" in self._state):
                yield members[name]

    def _function(self, function: FunctionType, depth: int) -> Iterator[str | bytes]:
        names: set[str] = set()
        for code in _with_inner(function.__code__):
            names |= set(code.co_names)
            for step in dis.get_instructions(code):
                if step.opname == "NOP":
                    continue
                is_named = step.opcode in (*dis.hasconst, *dis.hasname)
                argument = step.argval if is_named else step.arg
                if isinstance(argument, frozenset):
                    argument = sorted(map(repr, argument))
                yield f"{step.opname} {'' if isinstance(argument, CodeType) else argument!r};"
            self._state.update(_changed_names(code))
        cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
        enclosed = {}
        for name, cell in cells:
            with suppress(ValueError):  # the variable has no value yet
                enclosed[name] = cell.cell_contents
        arguments = function.__code__.co_varnames[: function.__code__.co_argcount]
        defaults = dict(zip(arguments[::-1], (function.__defaults__ or ())[::-1], strict=False))
        for value in (
            *self._attributes(function.__globals__, names),
            *self._attributes(enclosed | defaults | (function.__kwdefaults__ or {}), None),
        ):
            yield from self.pieces(value, names, depth)


def _changed_names(code: CodeType) -> Iterator[str]:
    """Names that outlive a call and are assigned to, and "name[]" for containers that change."""
    steps = list(dis.get_instructions(code))
    for step in steps:
        if (
            step.opname == "STORE_GLOBAL"
            or (step.opname == "STORE_DEREF" and step.argval in code.co_freevars)
            or (step.opname == "STORE_ATTR" and code.co_name != "__init__")
        ):
            yield step.argval
        is_method = step.opname == "LOAD_ATTR"
        if step.opname == "STORE_SUBSCR" or (is_method and step.argval in CHANGES_A_CONTAINER):
            # The container is what begins where `counts[0]` or `self.seen.append` begins.
            yield from (
                f"{other.argval}[]"
                for other in steps
                if other.positions and step.positions
                if other.positions[::2] == step.positions[::2]
            )


def _with_inner(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _with_inner(constant)


def _imported(name: LazyImportType) -> Any:
    try:
        return name.resolve()
    except Exception as error:
        raise DredesError(
            f"a lazy import in your code raised {describe_exception(error)}"
        ) from error


def _is_own_function(value: Any) -> bool:
    return isinstance(value, FunctionType) and is_own_file(value.__code__.co_filename)

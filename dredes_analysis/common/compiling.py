"""How dredes compiles its hot loops with Numba."""

import inspect
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numba

from dredes_analysis.common.caching import cache_key

# Left unsaid, the last two are inherited from whichever caller happens to be compiled first, and
# the last bit of a result would depend on what the cache held at the time. Numba's own helpers,
# such as that for `**`, inherit in the same way, so code with fastmath should avoid them.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "fastmath": False, "forceinline": False}


def kernel(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """Compile a function that Python calls, without the GIL, and keep the result on disk."""
    if function is None:
        return partial(kernel, **options)
    # Numba's cache notices changes to the function's own file, but not to the files that it calls
    # into. The cache is filed under this name, so an upgrade can never run stale code.
    sources = [Path(__file__), *sorted(Path(inspect.getfile(function)).parent.rglob("*.py"))]
    function.__qualname__ += f"-{cache_key(code=sources)[:8]}"
    compiled = numba.njit(function, nogil=True, **_OPTIONS | options)
    with suppress(RuntimeError):  # no folder is writable, as in some containers: compile each time
        compiled.enable_caching()
    return compiled


# For code that works only in arrays that its caller allocates. On tiny arrays, counting references
# to them (_nrt) would cost more than the arithmetic.
lean_kernel: Any = partial(kernel, _nrt=False)
# A part of a lean kernel. Python cannot call it, which spares compiling an entry.
step: Any = partial(
    numba.njit, **_OPTIONS, _nrt=False, no_cpython_wrapper=True, no_cfunc_wrapper=True
)
inlined: Any = step(forceinline=True)

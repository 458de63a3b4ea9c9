"""How wide a figure may be. Nothing here imports matplotlib."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from dredes_analysis.common.errors import DredesError

# In inches: one column and both columns of the two-column templates of ACM and IEEE.
WIDTHS = {"column": 3.33, "page": 7.0}
NARROWEST, WIDEST = 2.5, 40

_width: ContextVar[float | None] = ContextVar("width", default=None)


@contextmanager
def width(size: str | float) -> Iterator[None]:
    """Inside the block, new figures are this wide: "column", "page" or a number of inches.

    Panels and legends are rearranged to fit. The letters keep their size, so the figure goes into
    a paper without scaling.

    >>> with da.plot.width("column"):
    ...     da.plot.ecdf(da.ecdf(archive)).figure.savefig("ecdf.pdf")
    """
    token = _width.set(inches(size))
    try:
        yield
    finally:
        _width.reset(token)


def given_width() -> float | None:
    return _width.get()


def inches(size: str | float) -> float:
    try:
        number = float(WIDTHS.get(str(size).lower(), size))
    except TypeError, ValueError:
        number = math.nan
    if not NARROWEST <= number <= WIDEST:
        raise DredesError(
            f"a figure's width is 'column', 'page', or from {NARROWEST} to {WIDEST} inches, "
            f"not {size!r}"
        )
    return number

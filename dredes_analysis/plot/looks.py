"""The colour, marker and line of each algorithm, and the label of each function."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple

# From the colour-blind-safe palettes of Okabe and Ito and of Paul Tol. No twelve colours are all
# distinct to every reader, so the marker says the same again.
COLOURS = (
    *("#222222", "#0072B2", "#E69F00", "#009E73", "#D55E00", "#56B4E9"),
    *("#882255", "#CC79A7", "#999933", "#332288", "#8C8C8C", "#C9B458"),
)
MARKERS = "os^vDPX<>p*h"

VARIANTS = (
    *("standard", "active", "mirrored", "elitist", "msr", "tpa"),
    *("pairwise", "orthogonal", "equal", "halton", "sobol", "threshold"),
)
REDUCER_COLOURS = {"pca": 6, "rf": 1, "permutation": 2, "boruta": 3, "shap": 4}


class Look(NamedTuple):
    """Positions in `COLOURS` and `MARKERS`. A hollow look has a dashed line."""

    colour: int
    marker: int
    hollow: bool = False

    @property
    def line(self) -> dict[str, Any]:
        """Keyword arguments for `Axes.plot`."""
        colour = COLOURS[self.colour]
        return {
            "color": colour,
            "marker": MARKERS[self.marker],
            "markerfacecolor": "white" if self.hollow else colour,
            "markeredgecolor": colour,
            "linestyle": "--" if self.hollow else "-",
        }

    @property
    def dot(self) -> dict[str, Any]:
        """The same for a marker without a line."""
        return self.line | {"linestyle": "none"}


def _built_in_looks() -> dict[str, Look]:
    """A reducer keeps its colour: `guide` makes it hollow, and `noprobe` changes its marker."""
    fixed = {name: Look(slot, slot) for slot, name in enumerate(VARIANTS)}
    for reducer, colour in REDUCER_COLOURS.items():
        for probe, marker in (("", colour + 5), ("+noprobe", colour + 1)):
            fixed[f"{reducer}{probe}"] = Look(colour, marker)
            fixed[f"{reducer}+guide{probe}"] = Look(colour, marker, hollow=True)
    return fixed


BUILT_IN = _built_in_looks()
_SESSION: dict[str, Look] = {}
_given: ContextVar[dict[str, Look]] = ContextVar("looks")
_function_names: ContextVar[Mapping[int, str]] = ContextVar("function_names")


def looks(algorithms: Iterable[str]) -> dict[str, Look]:
    """The look of each algorithm, in display order. A new name keeps the look it first gets.

    >>> ax.plot(x, y, **looks(["active"])["active"].line)
    """
    given = _given.get(_SESSION)
    names = in_display_order(algorithms)
    for name in names:
        if name not in given:
            given[name] = BUILT_IN.get(name) or _unused_look(list(given.values()))
    return {name: given[name] for name in names}


@contextmanager
def palette(algorithms: Iterable[str]) -> Iterator[None]:
    """Inside the block, looks depend on these names alone, not on what was drawn before.

    >>> with da.plot.palette(["active", "bfgs", "my-es"]):  # the same list in each script
    ...     da.plot.ecdf(da.ecdf(archive.select(algorithm="active")))
    """
    token = _given.set({})
    try:
        looks(algorithms)
        yield
    finally:
        _given.reset(token)


@contextmanager
def function_names(names: Mapping[int, str]) -> Iterator[None]:
    """Inside the block, label these functions by name instead of by number.

    >>> with da.plot.function_names({1: "Sphere", 8: "Rosenbrock"}):
    ...     da.plot.convergence(da.convergence(archive.select(function_id=[1, 8])))
    """
    token = _function_names.set(names)
    try:
        yield
    finally:
        _function_names.reset(token)


def function_label(function_id: int, short: bool = False) -> str:
    """A name such as "f8 Rosenbrock" is cut down to its number if it must be `short`."""
    number = f"f{function_id}"
    name = _function_names.get({}).get(function_id, number)
    return number if short and name.startswith(f"{number} ") else name


def in_display_order(algorithms: Iterable[str]) -> list[str]:
    """Each name once: the built-in ones first, then the others, with es2 before es10."""
    places = {name: place for place, name in enumerate(BUILT_IN)}

    def key(name: str) -> tuple[int, str, str]:
        padded = re.sub(r"\d+", lambda digits: digits[0].zfill(12), name.casefold())
        return places.get(name, len(places)), padded, name

    return sorted(set(algorithms), key=key)


def _unused_look(given: list[Look]) -> Look:
    """The least used colour, with a marker that no other algorithm of that colour has."""
    uses = Counter(look.colour for look in given)
    colour = min(range(len(COLOURS)), key=uses.__getitem__)
    taken = {*given, *BUILT_IN.values()}
    hollow = uses[colour] % 2 == 1
    # Steps of 5 visit all 12 markers.
    candidates = [Look(colour, (colour + 3 + 5 * step) % 12, hollow) for step in range(12)]
    return next((look for look in candidates if look not in taken), candidates[0])

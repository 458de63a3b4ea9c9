"""The style of every figure, and text that matplotlib leaves as it is."""

import textwrap
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache

import matplotlib
import seaborn as sns
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path
lazy import matplotlib.pyplot as plt

from dredes_analysis.plot.sizes import given_width

INK = "#222222"
FAINT = "#8C8C8C"
SEQUENTIAL = sns.color_palette("mako_r", as_cmap=True)
CONTRASTS = sns.color_palette("colorblind")

THEME = {
    **sns.axes_style("whitegrid"),
    **sns.plotting_context("paper"),
    # The font that ships with matplotlib: the same on every machine, and it has Greek.
    "font.family": ["DejaVu Sans"],
    "font.size": 8.5,
    "axes.labelsize": 8.5,
    "axes.titlesize": 9,
    "xtick.labelsize": 8,
    "ytick.labelsize": 8,
    "xtick.major.size": 0,
    "ytick.major.size": 0,
    "legend.fontsize": 8,
    "legend.title_fontsize": 8,
    "legend.frameon": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": FAINT,
    "axes.linewidth": 0.7,
    # A fixed height spares matplotlib a search for room above each of many panels.
    "axes.titley": 1.0,
    "grid.color": "#E9E9E9",
    "grid.linewidth": 0.6,
    "lines.linewidth": 1.2,
    "lines.markersize": 4.2,
    "lines.markeredgewidth": 0.9,
    "text.usetex": False,
    "text.parse_math": True,
}

LINE_CHARACTERS = 26

_offscreen: ContextVar[bool] = ContextVar("offscreen", default=False)


@contextmanager
def theme() -> Iterator[None]:
    """Use the style inside the block, for figures of your own too.

    >>> import matplotlib.pyplot as plt
    >>> with da.plot.theme():
    ...     figure, (left, right) = plt.subplots(1, 2, layout="constrained")
    """
    # Not rc_context: that would also undo what a notebook sets up when its first figure opens.
    before = {key: matplotlib.rcParams[key] for key in THEME}
    matplotlib.rcParams.update(THEME)
    try:
        yield
    finally:
        matplotlib.rcParams.update(before)


@contextmanager
def offscreen() -> Iterator[None]:
    """Draw for a file: without pyplot's windows, and whatever the user's settings are."""
    token = _offscreen.set(True)
    try:
        with matplotlib.rc_context(), theme():
            matplotlib.rcdefaults()
            # Publishers refuse the Type 3 fonts that matplotlib embeds by default.
            matplotlib.rcParams.update({**THEME, "pdf.fonttype": 42})
            yield
    finally:
        _offscreen.reset(token)


def new_figure(width: float, height: float) -> Figure:
    width = given_width() or width
    if _offscreen.get():
        return Figure(figsize=(width, height), layout="constrained")
    return plt.figure(figsize=(width, height), layout="constrained")


def text(name: object, width: int = LINE_CHARACTERS) -> str:
    """A name on at most two lines, with its dollar signs not read as mathematics.

    A longer one loses its middle, since names tend to differ at their ends.
    """
    plain = "".join(sign if sign.isprintable() else " " for sign in str(name))
    lines = textwrap.wrap(plain, width)
    if len(lines) > 2:
        cut = "…" if len(plain) > 2 * width else ""
        lines = [plain[:width] + cut, plain[max(width, len(plain) - width) :]]
    return "\n".join(lines).replace("$", r"\$")


def width_of(labels: Iterable[str]) -> float:
    """How many inches the widest of these labels takes."""
    return max((_inches(line) for label in labels for line in label.splitlines()), default=0)


@lru_cache(maxsize=4096)
def _inches(line: str) -> float:
    font = FontProperties(family=THEME["font.family"], size=THEME["xtick.labelsize"])
    return text_to_path.get_text_width_height_descent(line, font, ismath=False)[0] / 72


def row_height(labels: Iterable[str]) -> float:
    """Inches from one of these labels to the next in a list."""
    return 0.33 if any("\n" in label for label in labels) else 0.2

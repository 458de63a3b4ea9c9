"""Small multiples: a panel for each contest, dimension and function of a table."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from dredes_analysis.common.errors import DredesError
from dredes_analysis.plot.axes import labels_of, legend
from dredes_analysis.plot.looks import Look, function_label
from dredes_analysis.plot.sizes import given_width
from dredes_analysis.plot.style import new_figure, width_of

PER_DIMENSION = ("suite", "dimension")
PER_CONTEST = (*PER_DIMENSION, "contest", "tier")
# Raw values share a panel only where they come from the same instances.
PER_FUNCTION = (*PER_DIMENSION, "function_id", "measure", "instances")

SCREEN_WIDTH = 10.4
NARROWEST_PANEL = 1.45
MAX_PANELS = 400
ONE_AXES = "select one to draw on ax, or leave out ax"
TITLES = {"dimension": "{}-D", "target": "target {:g}", "instances": "instances {}", "measure": ""}
TITLES |= {"instance": "instance {}", "component": "component {}"}


def drawable(table: Any, columns: Sequence[str], source: str) -> pd.DataFrame:
    """Refuse anything but a table with rows and these columns, and call entrants by their names."""
    if not isinstance(table, pd.DataFrame):
        raise DredesError(f"this plot draws the table of {source}, not a {type(table).__name__}")
    if missing := [column for column in columns if column not in table]:
        raise DredesError(
            f"this plot draws the table of {source}, but this one lacks {', '.join(missing)}"
        )
    if table.empty:
        raise DredesError(f"this table of {source} has no rows to draw")
    return by_entrant(table)


def by_entrant(table: pd.DataFrame) -> pd.DataFrame:
    """The table with names in `algorithm` that tell apart the algorithms of different studies."""
    sides = [side for side in ("", "other_", "after_") if f"{side}entrant" in table]
    if sides:
        return table.assign(**{f"{side}algorithm": table[f"{side}entrant"] for side in sides})
    if "study" not in table or "algorithm" not in table:
        return table
    names = table["algorithm"]
    shared = table.groupby("algorithm")["study"].transform("nunique") > 1
    return table.assign(algorithm=names.where(~shared, names + " (" + table["study"] + ")"))


class Panels:
    """The parts of a table that must not be pooled, each with its axes.

    `size` is that of one among several panels, in inches. `rows` are labels that the panels share
    down their left side, and `entrants` those that one legend explains for all of them.
    Panels with `rows`, and `tall` ones, keep their height in a figure of any width.
    """

    def __init__(
        self,
        table: pd.DataFrame,
        ax: Axes | None,
        by: Sequence[str],
        *,
        size: tuple[float, float] = (2.4, 1.85),
        rows: Sequence[str] = (),
        entrants: Mapping[str, Look] | None = None,
        lines: bool = True,
        tall: bool = False,
    ) -> None:
        # A figure of its own names its function even if there is only one.
        keys = [
            key
            for key in by
            if key in table
            and (table[key].nunique(dropna=False) > 1 or (key == "function_id" and ax is None))
        ]
        if "contest" in keys:  # Its name includes these.
            keys = [key for key in keys if key not in PER_DIMENSION]
        groups = list(table.groupby(keys, dropna=False)) if keys else [((), table)]
        if len(groups) > (MAX_PANELS if ax is None else 1):
            room = f"a figure holds {MAX_PANELS}: select fewer" if ax is None else ONE_AXES
            raise DredesError(
                f"this table needs {len(groups)} panels, one for each {' and '.join(keys)}; {room}"
            )
        self.parts = [part for _, part in groups]
        self._titles = [_title(keys, part) for part in self.parts]
        self._legend = {
            name: Line2D([], [], **(look.line if lines else look.dot))
            for name, look in (entrants or {}).items()
        }
        self._own_figure = ax is None
        self._columns = 1
        self.axes = self._new_axes(*size, rows, tall or bool(rows)) if ax is None else [ax]

    def __iter__(self) -> Iterator[tuple[Axes, pd.DataFrame]]:
        return zip(self.axes, self.parts, strict=True)

    def finish(self, xlabel: str | None, ylabel: str) -> Axes:
        """Add the titles, the outer axes' labels and the legend, and return the first axes."""
        for place, (ax, title) in enumerate(zip(self.axes, labels_of(self._titles), strict=True)):
            if title:
                ax.set_title(title, pad=3, size=8 if given_width() else 9)
            if xlabel and place + self._columns >= len(self.axes):
                ax.set_xlabel(xlabel)
            if place % self._columns == 0:
                ax.set_ylabel(ylabel)
        if self._legend:
            legend(self.axes[0], self._legend, self._own_figure)
        return self.axes[0]

    def _new_axes(self, width: float, height: float, rows: Sequence[str], tall: bool) -> list[Axes]:
        count, margin, given = len(self.parts), width_of(rows) + 0.3, given_width()
        # On paper, panels of curves shrink so that more of them fit side by side.
        least = max(0.6 * width, NARROWEST_PANEL) if given else width
        lines = math.ceil(count / max(int(((given or SCREEN_WIDTH) - margin) / least), 1))
        self._columns = math.ceil(count / lines)
        if given:
            zoom = (given - margin) / self._columns / width
        else:  # Few panels may be larger.
            zoom = {1: 2.2, 2: 1.5, 3: 1.2}.get(self._columns, 1) if width < 2.5 else 1
        total_width = self._columns * width * zoom + margin
        total_height = lines * height * (1 if tall else zoom**0.75) + 0.3
        figure = new_figure(total_width, total_height)
        grid = figure.add_gridspec(lines, self._columns)
        axes = [figure.add_subplot(grid[place]) for place in range(count)]
        for place, ax in enumerate(axes):
            ax.tick_params(labelleft=not rows or place % self._columns == 0)
        return axes


def _title(keys: Sequence[str], part: pd.DataFrame) -> str:
    def words(key: str, value: Any) -> str:
        if key == "function_id":
            return function_label(value)
        if key == "tier":
            return f"at {part['budget'].min():,.0f} evaluations"
        return "" if pd.isna(value) else TITLES.get(key, "{}").format(value)

    return ", ".join(filter(None, (words(key, part[key].iloc[0]) for key in keys)))

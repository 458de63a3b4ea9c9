"""One run in detail: its values, step size, axis lengths, mean and restarts."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from dredes_analysis.common.errors import DredesError
from dredes_analysis.plot.axes import PRECISION_FLOOR, linear, logarithmic
from dredes_analysis.plot.multiples import Panels, drawable
from dredes_analysis.plot.style import CONTRASTS, FAINT, SEQUENTIAL, text, theme
from dredes_analysis.querying.archive import Archive
from dredes_analysis.store import COLUMNS

VALUES = {"f_best": "best so far", "f_generation": "generation's best", "f_mean": "its mean"}
PATHS = {"ps_norm": "‖pσ‖", "pc_norm": "‖pc‖"}
MOST_OWN_SERIES = 4

Drawer = Callable[[Axes, np.ndarray], None]


@theme()
def run(runs: Archive | pd.DataFrame, **selection: Any) -> Axes:
    """One run's values, step size, axis lengths and mean, with a dotted line at each restart.

    It takes an archive, narrowed to one run by the keywords of `Archive.select`, or that run's rows
    of `iterations`. Each axis length and coordinate of the mean has a line if the vectors were
    kept. Series that the run did not log have no panel.

    >>> da.plot.run(archive, algorithm="active", function_id=10, run=1)
    """
    rows = run_rows(runs.select(**selection)) if isinstance(runs, Archive) else runs
    rows = drawable(rows, ["run_id"], "a run's iterations").dropna(axis=1, how="all")
    _require_one(rows["run_id"].unique().tolist())
    time = "evaluations" if "evaluations" in rows else "generation"
    rows = rows.sort_values(time)
    drawers = _drawers(rows)
    if not drawers:
        raise DredesError("this run logged no series to draw")
    along = rows[time].to_numpy(float, na_value=np.nan)
    restarts = along[rows["reset"].fillna(False).to_numpy(bool)] if "reset" in rows else []
    names = pd.DataFrame({"panel": pd.Categorical(list(drawers), list(drawers))})
    panels = Panels(names, None, ["panel"], size=(3.6, 2.3))
    for ax, (title, draw) in zip(panels.axes, drawers.items(), strict=True):
        linear(ax.xaxis, ax.yaxis)
        draw(ax, along)
        ax.set_title(text(title), pad=3)
        if len(restarts):
            across = ax.get_xaxis_transform()
            ax.vlines(restarts, 0, 1, FAINT, ":", linewidth=0.9, transform=across)
    first = panels.finish(time.capitalize(), "")
    first.figure.suptitle(text(rows["run_id"].iloc[0], 44), size=9)
    return first


def run_rows(archive: Archive) -> pd.DataFrame:
    """The iterations of the one selected run, or its progress if it logged nothing else."""
    _require_one(archive.sql("SELECT run_id FROM runs ORDER BY ALL")["run_id"].tolist())
    rows, progress = (
        archive.sql(f"SELECT {table}.*, f_opt, maximize FROM {table} JOIN runs USING (run_id)")
        for table in ("iterations", "progress")
    )
    return rows if len(rows) else progress


def _require_one(run_ids: list[str]) -> None:
    if len(run_ids) != 1:
        raise DredesError(
            f"this plot draws one run, but {len(run_ids):,} are selected, such as "
            f"{' and '.join(run_ids[:1] + run_ids[-1:])}; narrow them by study, algorithm, "
            "dimension, function_id, instance or run"
        )


def _drawers(rows: pd.DataFrame) -> dict[str, Drawer]:
    """For each panel's title, what draws it."""
    drawers: dict[str, Drawer] = {}
    values = rows.filter(VALUES).rename(columns=VALUES)
    if "precision" in rows and len(values.columns):
        # The optimum follows from any row, since the best value and its precision differ by it.
        sign = -1 if "maximize" in rows and rows["maximize"].all() else 1
        best = rows["f_best"] if "f_best" in rows else values.iloc[:, 0]
        precisions = (sign * values.sub(best, axis=0)).add(rows["precision"], axis=0)
        drawers["Precision"] = _named(precisions.clip(PRECISION_FLOOR), log=True)
    elif "precision" in rows:
        drawers["Precision"] = _named(rows[["precision"]].clip(PRECISION_FLOOR), log=True)
    elif len(values.columns):
        drawers["Objective value"] = _named(values)
        # Progress near the end shows only on a logarithmic axis, which needs an origin.
        if "f_best" in rows:
            gaps = (values - rows["f_best"].dropna().iloc[-1]).abs()
            drawers["Distance to the run's best"] = _named(gaps.where(gaps > 0), log=True)
    if "sigma" in rows:
        drawers["Step size σ"] = _named(rows[["sigma"]], log=True)
    if "v" in rows:
        drawers["Axis lengths"] = _components(rows["v"], log=True)
    elif "v_mean" in rows:
        drawers["Mean axis length"] = _named(rows[["v_mean"]], log=True)
    if "mean" in rows:
        drawers["Coordinates of the mean"] = _components(rows["mean"], log=False)
    elif len(paths := rows.filter(PATHS).rename(columns=PATHS).dropna(how="all")):
        drawers["Lengths of the paths"] = _named(paths.reindex(rows.index))
    if "sampled_dimension" in rows and rows["sampled_dimension"].nunique() > 1:
        drawers["Sampled dimension"] = _named(rows[["sampled_dimension"]])
    known = {*COLUMNS["iterations"], "dimension", "function_id", "f_opt"}
    own = [name for name in rows.select_dtypes("number") if name not in known]
    return drawers | {name: _named(rows[[name]]) for name in own[:MOST_OWN_SERIES]}


def _named(series: pd.DataFrame, log: bool = False) -> Drawer:
    def draw(ax: Axes, along: np.ndarray) -> None:
        for place, (name, column) in enumerate(series.items()):
            values = column.to_numpy(float, na_value=np.nan)
            shown = np.isfinite(values)
            style = {"color": CONTRASTS[place], "zorder": 3 - place / 10}
            ax.plot(along[shown], values[shown], label=name, lw=0.8 if place else 1.3, **style)
        if log:
            logarithmic(ax.yaxis)
        if len(series.columns) > 1:
            ax.legend(loc="upper right", fontsize=7, frameon=True, edgecolor="none")

    return draw


def _components(vectors: pd.Series, log: bool) -> Drawer:
    def draw(ax: Axes, along: np.ndarray) -> None:
        logged = vectors.notna().to_numpy()
        # A subspace has fewer axes at some times than at others, and the frame pads those rows.
        table = pd.DataFrame([list(vector) for vector in vectors[logged]], dtype=float)
        ax.set_prop_cycle(color=SEQUENTIAL(np.linspace(0.2, 0.95, table.shape[1])))
        ax.plot(along[logged], table.to_numpy(), linewidth=0.9)
        if log:
            logarithmic(ax.yaxis)

    return draw

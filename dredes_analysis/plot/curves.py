"""Plots with a line for each algorithm."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection

from dredes_analysis.plot.axes import linear, logarithmic, measure_label, show_floor
from dredes_analysis.plot.columns import GEOMETRIC_MEAN, MEAN, SERIES_LABELS, fits_logarithm
from dredes_analysis.plot.looks import looks
from dredes_analysis.plot.multiples import PER_CONTEST, PER_FUNCTION, Panels, by_entrant, drawable
from dredes_analysis.plot.style import FAINT, text, theme
lazy from dredes_analysis.models.results import BehaviourChange

MARKERS_PER_LINE = 4
BAND_REACH = 100
DENSE_POINTS = 500


@theme()
def convergence(table: pd.DataFrame, ax: Axes | None = None, *, log: bool = True) -> Axes:
    """The best value so far against evaluations, with 95% bands.

    On logarithmic axes the line is the geometric mean, and otherwise the mean.

    >>> da.plot.convergence(da.convergence(archive), log=False)
    """
    table = drawable(table, ["algorithm", "measure", "budget", *MEAN], "convergence")
    panels = _means(table, ax, "budget", log_x=log, log_y=log)
    return panels.finish("Evaluations", measure_label(table))


@theme()
def series_over_time(table: pd.DataFrame, ax: Axes | None = None, *, log: bool = True) -> Axes:
    """Any logged series against generations, with 95% bands.

    With `log`, a series that is positive throughout is shown as its geometric mean.

    >>> da.plot.series_over_time(da.series_over_time(archive, series="sigma"))
    """
    table = drawable(table, ["algorithm", "series", "generation", *MEAN], "series_over_time")
    name = table["series"].iloc[0]
    panels = _means(table, ax, "generation", log_x=False, log_y=log)
    return panels.finish("Generation", text(SERIES_LABELS.get(name, name)))


def sampled_dimension(table: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """The dimension that each generation was sampled in, raw or as a moving average.

    >>> smooth = da.series_over_time(archive, series="sampled_dimension", window=100)
    >>> da.plot.sampled_dimension(smooth)
    """
    return series_over_time(table, ax, log=False)


@theme()
def fixed_budget(table: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """The median value at each budget, with a band between the quartiles.

    >>> da.plot.fixed_budget(da.fixed_budget(archive, budgets=[100, 200, 400, 800]))
    """
    quartiles = ("median", "q25", "q75")
    table = drawable(table, ["algorithm", "measure", "budget", *quartiles], "fixed_budget")
    panels = _curves(show_floor(table, quartiles), ax, PER_FUNCTION, "budget", lambda _: quartiles)
    for each, part in panels:
        if (part["measure"] == "precision").all():
            logarithmic(each.yaxis)
    return panels.finish("Evaluations", measure_label(table))


@theme()
def ecdf(table: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """The share of (run, target) pairs reached against evaluations.

    With simulated restarts, the axis is COCO's, evaluations per dimension, and a cross marks the
    median length of the unsuccessful runs. To its right, the curve rests on the simulation.

    >>> da.plot.ecdf(da.ecdf(archive, restarts=True))
    """
    table = drawable(table, ["algorithm", "budget", "share"], "ecdf")
    restarts = "restarts" in table and table["restarts"].all()
    unit = "_per_dimension" if restarts and table["budget_per_dimension"].notna().all() else ""
    by = [*PER_CONTEST, "group", "function_id", "target"]
    panels = _curves(table, ax, by, f"budget{unit}", lambda _: ["share"])
    for each, part in panels:
        each.set_ylim(0, 1.02 if restarts else min(1.02, 1.08 * table["share"].max()) or 1)
        if restarts:
            _crosses(each, part.drop_duplicates("algorithm"), f"cross{unit}", "cross_share")
    return panels.finish(f"Evaluations{' / dimension' if unit else ''}", "Share of targets reached")


@theme()
def expected_running_time(table: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """Expected running time against the target. A line ends at the last target that a run hit.

    >>> da.plot.expected_running_time(da.expected_running_time(archive))
    """
    table = drawable(table, ["algorithm", "measure", "target", "ert"], "expected_running_time")
    panels = _curves(table, ax, PER_FUNCTION, "target", lambda _: ["ert"])
    for each, part in panels:
        logarithmic(each.yaxis)
        each.xaxis.set_inverted(bool((part["measure"] != "f_best").all()))
    gaps = (table["measure"] == "gap").all()
    return panels.finish("Target (% of the gap)" if gaps else "Target", "ERT (evaluations)")


@theme()
def ert_scaling(table: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """Expected running time per dimension against the dimension: level means linear scaling.

    Where no run succeeds, a cross marks the longest run: the running time is more than that.

    >>> da.plot.ert_scaling(da.expected_running_time(archive, targets=[1e-8]))
    """
    value = "ert_per_dimension"
    table = drawable(table, ["algorithm", "dimension", "target", value], "ert_scaling")
    stated = drawable(table[table["dimension"] > 0], [], "ert_scaling")
    panels = _curves(stated, ax, ["suite", "function_id", "target"], "dimension", lambda _: [value])
    dimensions = sorted(set(stated["dimension"]))
    for each, part in panels:
        if "longest_per_dimension" in part:
            _crosses(each, part[part["successes"] == 0], "dimension", "longest_per_dimension")
        logarithmic(each.yaxis)
        each.set_xticks(dimensions, [str(dimension) for dimension in dimensions])
    return panels.finish("Dimension", "ERT / dimension")


@theme()
def behaviour_change(result: BehaviourChange, ax: Axes | None = None) -> Axes:
    """How much the features change from one window to the next: the median and the quartiles.

    >>> da.plot.behaviour_change(da.behaviour_change(da.window_features(archive)))
    """
    columns = ("change", "low", "high")
    panels = _curves(
        by_entrant(result.profile), ax, PER_FUNCTION, "generation", lambda _: columns, False
    )
    return panels.finish("Generation", "Change of behaviour")


def _means(table: pd.DataFrame, ax: Axes | None, x: str, log_x: bool, log_y: bool) -> Panels:
    def columns(part: pd.DataFrame) -> Sequence[str]:
        return GEOMETRIC_MEAN if log_y and fits_logarithm(part) else MEAN

    panels = _curves(table, ax, [*PER_FUNCTION, "series", "component"], x, columns, log_x)
    for each, part in panels:
        if columns(part) is GEOMETRIC_MEAN:
            logarithmic(each.yaxis)
            # The band of two or three runs can span a hundred decades; the lines matter more.
            finite = part[np.isfinite(part["geometric_mean"])]
            centre, low, high = (finite[column] for column in GEOMETRIC_MEAN)
            bottom, top = centre.min() / BAND_REACH, centre.max() * BAND_REACH
            if low.min() < bottom or high.max() > top:
                each.set_ylim(max(bottom, low.min() / 2), min(top, high.max() * 2))
    return panels


def _curves(
    table: pd.DataFrame,
    ax: Axes | None,
    by: Sequence[str],
    x: str,
    columns: Callable[[pd.DataFrame], Sequence[str]],
    log_x: bool = True,
) -> Panels:
    """`columns` names a panel's line and, optionally, the two edges of its band."""
    known = looks(table["algorithm"])
    panels = Panels(table, ax, by, entrants=known)
    alpha = min(0.15, 1.2 / len(known))
    for each, part in panels:
        linear(each.xaxis, each.yaxis)
        values = part[[x, *columns(part)]].to_numpy(float, na_value=np.nan)
        values = np.where(np.isfinite(values), values, np.nan)
        if np.isnan(values[:, 1]).all():
            each.set_yticks([])
            each.text(0.5, 0.5, "no finite value", c=FAINT, ha="center", transform=each.transAxes)
        # The axis also covers the stretch where no line has a value.
        each.update_datalim(values[:, [0, 0]], updatey=False)
        on_log = log_x and (part[x] > 0).all()
        if on_log:
            logarithmic(each.xaxis)
        rows = part.groupby("algorithm").indices
        outlines, colours = [], []
        for place, (name, look) in enumerate(known.items()):
            if name not in rows:
                continue
            curve = values[rows[name]]
            along, centre, *band = curve[np.argsort(curve[:, 0])].T
            spacing = np.log(along) if on_log else along
            marked = _marked(spacing, np.isfinite(centre), (place + 1) / len(known))
            # At the usual width, the zigzags of a long series would merge into a block.
            width = 0.7 if len(along) > DENSE_POINTS else None
            each.plot(along, centre, markevery=marked, linewidth=width, **look.line)
            if band:
                edges = np.column_stack([along, *band])
                edges = edges[np.isfinite(edges).all(axis=1)]
                outlines.append(np.concatenate([edges[:, [0, 1]], edges[::-1, [0, 2]]]))
                colours.append(look.line["color"])
        if any(map(len, outlines)):  # One collection draws faster than a band for each line.
            each.add_collection(
                PolyCollection(outlines, facecolors=colours, alpha=alpha, lw=0), autolim=False
            )
            each.update_datalim(np.concatenate(outlines))
    return panels


def _crosses(ax: Axes, rows: pd.DataFrame, x: str, y: str) -> None:
    if (rows := rows.dropna(subset=[x, y])).empty:
        return
    known = looks(rows["algorithm"])
    colours = [known[name].line["color"] for name in rows["algorithm"]]
    ax.scatter(rows[x], rows[y], 42, colours, marker="x", linewidths=1.3, zorder=3)
    for remark in list(ax.texts):  # that there is no finite value
        remark.remove()


def _marked(along: np.ndarray, drawn: np.ndarray, shift: float) -> list[int]:
    """Every point of a short line; a few of a long one, shifted clear of the other lines'."""
    points = np.flatnonzero(drawn)
    if len(points) <= 3 * MARKERS_PER_LINE:
        return points.tolist()
    shares = (np.arange(MARKERS_PER_LINE) + shift) / MARKERS_PER_LINE
    places = along[points]
    wanted = np.minimum(places[0] + shares * np.ptp(places), places[-1])
    return points[np.searchsorted(places, wanted)].tolist()

"""What behaves alike: t-SNE maps, dendrograms and distance matrices."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import Normalize
from scipy.cluster import hierarchy

from dredes_analysis.common.errors import DredesError, did_you_mean
from dredes_analysis.plot.axes import (
    colour_bar,
    heatmap,
    in_order,
    labels_of,
    name_rows,
    own_axes,
    square,
)
from dredes_analysis.plot.looks import looks
from dredes_analysis.plot.multiples import Panels, by_entrant
from dredes_analysis.plot.style import SEQUENTIAL, row_height, text, theme, width_of
lazy from dredes_analysis.models.results import Clustering, Embedding

# Runs come sorted by algorithm; drawn in that order, the last algorithm would hide the others.
LAYERS = 8


@theme()
def embedding(result: Embedding, ax: Axes | None = None, *, colour: str = "algorithm") -> Axes:
    """The t-SNE map of the runs, coloured by algorithm or by a numeric column.

    >>> da.plot.embedding(da.embed(features, da.targets_hit(archive)), colour="targets_hit")
    """
    points = by_entrant(result.points)
    choices = ["algorithm", *points.select_dtypes("number").columns.drop(["x", "y"])]
    if colour not in choices:
        raise DredesError(f"cannot colour the runs by {colour!r}{did_you_mean(colour, choices)}")
    known = looks(points["algorithm"]) if colour == "algorithm" else {}
    panels = Panels(points, ax, [], size=(6.2, 4.6), entrants=known, lines=False)
    (ax,) = panels.axes
    size = float(np.clip(130 / np.sqrt(len(points)), 2, 5))
    if known:
        layers = points.groupby([np.arange(len(points)) % LAYERS, "algorithm"])
        for (_, name), part in layers:
            dot: dict[str, Any] = known[name].dot | {"markeredgewidth": 0.5, "markersize": size}
            ax.plot(part["x"], part["y"], **dot, alpha=0.85)
    else:
        dots = ax.scatter(points["x"], points["y"], size**2, points[colour], cmap="viridis", lw=0)
        colour_bar([ax], dots, text(colour.replace("_", " ").capitalize()))
    # Distances in the map have no unit.
    ax.set(xticks=[], yticks=[])
    return panels.finish("t-SNE 1", "t-SNE 2")


@theme()
def dendrogram(result: Clustering, ax: Axes | None = None) -> Axes:
    """The Ward tree: names that join further left behave more alike.

    >>> da.plot.dendrogram(da.cluster(features, by="algorithm"))
    """
    tree = hierarchy.dendrogram(result.linkage, no_plot=True)
    names = result.distances.index[tree["leaves"]]
    labels = labels_of(names, result.by)
    ax = own_axes(ax, 4.2 + width_of(labels), 0.8 + 1.1 * row_height(labels) * max(len(labels), 4))
    # SciPy puts the leaves at 5, 15, 25 and so on.
    distances, rows = np.array(tree["dcoord"]), (np.array(tree["icoord"]) - 5) / 10
    heights = distances.max(axis=1)
    top = heights.max() or 1.0
    colours = SEQUENTIAL(0.3 + 0.65 * heights / top)
    ax.add_collection(LineCollection(list(np.dstack([distances, rows])), colors=colours, lw=1.4))
    if result.by == "algorithm":
        known = looks(names)
        for row, name in enumerate(names):
            ax.plot(0, row, **known[name].dot, markersize=5.5)
    name_rows(ax, labels)
    ax.spines["left"].set_visible(False)
    ax.set(xlim=(-0.025 * top, 1.03 * top), xlabel="Ward distance")
    return ax


@theme()
def distances(result: Clustering | Mapping[str, Clustering], ax: Axes | None = None) -> Axes:
    """The pairwise distances, scaled from 0 (the nearest pair) to 1 (the farthest).

    Of two named clusterings, the first fills the lower triangle and the second the upper.

    >>> early = da.extract_features(archive, length=50)
    >>> da.plot.distances({"L = 50": da.cluster(early), "L = 100": da.cluster(features)})
    """
    named = dict(result) if isinstance(result, Mapping) else {"": result}
    if len(named) not in (1, 2) or len({each.by for each in named.values()}) > 1:
        raise DredesError("the two triangles take one or two clusterings of the same column")
    names, results = list(named), list(named.values())
    members = in_order((name for each in results for name in each.distances.index), results[0].by)
    lower, upper = (_scaled(results[end].distances, members) for end in (0, -1))
    labels = labels_of(members, results[0].by, short=True)
    ax = own_axes(ax, *square(labels))
    cells = np.where(np.tri(len(members), dtype=bool), lower, upper)
    colour_bar([ax], heatmap(ax, cells, labels, labels, Normalize(0, 1), 2), "Scaled distance")
    if len(named) == 2:
        ax.set_title(f"Below: {text(names[0])}. Above: {text(names[1])}")
    return ax


def _scaled(distances: pd.DataFrame, members: list[Any]) -> np.ndarray:
    cells = distances.reindex(index=members, columns=members).to_numpy(float, copy=True)
    np.fill_diagonal(cells, np.nan)
    low, high = np.nanmin(cells), np.nanmax(cells)
    return (cells - low) / (high - low or 1)

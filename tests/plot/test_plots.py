"""Plots put the table's numbers where they belong, and nothing on top of anything else."""

import itertools
import subprocess
import sys
from contextlib import nullcontext

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist, squareform

import dredes_analysis as da
from dredes_analysis.models.results import Clustering, Embedding
from dredes_analysis.plot import style
from dredes_analysis.plot.axes import labels_of
from dredes_analysis.plot.looks import BUILT_IN, VARIANTS, looks
from dredes_analysis.plot.ranking import tied_groups

AWKWARD = ["(μ,λ)-ES <b>50%</b> o'k/../$_", "=1+1", r"_hidden $\frac$"]
LONG = [f"An evolution strategy with restarts {n} and a name that goes on and on" for n in range(4)]
MANY = [*AWKWARD, *LONG, *(f"es{n}" for n in range(23))]


@pytest.fixture(autouse=True)
def offscreen():
    with style.offscreen(), da.plot.palette([]):
        yield


@pytest.fixture(scope="module")
def pair(quick_archive):
    return quick_archive.select(algorithm=["standard", "pca"], function_id=[1, 8])


def invented(algorithms, functions):
    """A table with the columns of convergence, final_values and aocc."""
    rows = itertools.product(algorithms, range(1, functions + 1), [10, 100, 1000])
    table = pd.DataFrame(rows, columns=["algorithm", "function_id", "budget"])
    value = 10 ** np.random.default_rng(0).uniform(-8, 4, len(table))
    centres = dict.fromkeys(["mean", "geometric_mean", "median"], value)
    lows = dict.fromkeys(["low", "geometric_low", "q25", "minimum"], value / 2)
    highs = dict.fromkeys(["high", "geometric_high", "q75", "maximum"], value * 2)
    return table.assign(measure="precision", aocc=0.5, **centres, **lows, **highs)


def clustering(names, seed=0):
    profiles = pd.DataFrame(np.random.default_rng(seed).random((len(names), 3)), index=names)
    square = pd.DataFrame(squareform(pdist(profiles)), names, names)
    return Clustering("algorithm", profiles, square, hierarchy.ward(pdist(profiles)), ())


def cells(ax):
    """A heatmap's values under its labels."""
    rows, columns = ([t.get_text() for t in axis.get_ticklabels()] for axis in (ax.yaxis, ax.xaxis))
    return pd.DataFrame(ax.collections[0].get_array().filled(np.nan), rows, columns)


def label_boxes(figure):
    FigureCanvasAgg(figure)
    figure.draw_without_rendering()
    texts = [text for legend in figure.legends for text in legend.get_texts()]
    for ax in figure.axes:
        texts += [ax.title, ax.xaxis.label, ax.yaxis.label]
        for axis in (ax.xaxis, ax.yaxis):
            low, high = sorted(axis.get_view_interval())
            ticks = zip(axis.get_ticklocs(), axis.get_ticklabels(), strict=False)
            texts += [label for place, label in ticks if low <= place <= high]
    return [(text.get_text(), text.get_window_extent()) for text in texts if text.get_text()]


@pytest.mark.parametrize(
    "name, algorithms, functions, width",
    [
        ("convergence", MANY, 2, None),
        ("convergence", LONG[:2], 24, None),
        ("final_values", MANY, 2, None),
        ("aocc", MANY, 24, None),
        ("aocc", AWKWARD[:2], 2, None),
        ("dendrogram", MANY, None, None),
        ("distances", MANY, None, None),
        ("convergence", MANY[:12], 1, "column"),
        ("convergence", VARIANTS, 4, "column"),
        ("convergence", VARIANTS, 8, "page"),
        ("final_values", LONG, 2, "column"),
        ("aocc", VARIANTS, 24, "column"),
        ("distances", VARIANTS, None, "column"),
        ("dendrogram", LONG, None, 3),
    ],
)
def test_labels_neither_overlap_nor_leave_the_figure(name, algorithms, functions, width):
    result = invented(algorithms, functions) if functions else clustering(algorithms)
    if name == "final_values":
        result = result[result.budget == 10]
    with da.plot.width(width) if width else nullcontext():
        figure = getattr(da.plot, name)(result).figure
    if width:
        assert figure.get_figwidth() == {"column": 3.33, "page": 7}.get(width, width)
    boxes = label_boxes(figure)
    assert len(boxes) > len(algorithms)
    for (one, box), (other, other_box) in itertools.combinations(boxes, 2):
        assert not box.padded(-0.5).overlaps(other_box), (one, other)
    page = figure.bbox.padded(1)
    assert [text for text, box in boxes if page.count_contains(box.corners()) < 4] == []


def test_names_are_not_read_as_mathematics_hidden_or_confused():
    figure = da.plot.convergence(invented(AWKWARD, 1)).figure
    assert len(figure.legends[0].get_texts()) == 3
    assert not any(matplotlib.cbook.is_math_text(label) for label in labels_of(AWKWARD))
    assert len(set(labels_of(LONG))) == len(LONG)


def test_an_algorithm_keeps_its_look_in_any_company():
    alone = looks(["my-es"])["my-es"]
    together = looks([*BUILT_IN, *MANY, "my-es"])
    assert together["my-es"] == alone
    assert len(set(together.values())) == len(together)
    line = da.plot.convergence(invented(["my-es"], 1)).lines[0]
    dot = da.plot.dendrogram(clustering(["my-es", "standard"])).lines[0]
    assert (line.get_color(), line.get_marker()) == (dot.get_color(), dot.get_marker())


def test_a_palette_does_not_depend_on_what_was_drawn_before():
    with da.plot.palette(["b", "a"]):
        first = looks(["b"])
    looks(["x", "y"])
    with da.plot.palette(["a", "b"]):
        assert looks(["b"]) == first


def test_importing_and_plotting_leave_the_users_settings():
    script = """
import matplotlib, pandas as pd
matplotlib.use("agg")
matplotlib.rcParams["font.size"] = 17
before = dict(matplotlib.rcParams)
import dredes_analysis as da
ax = da.plot.ecdf(pd.DataFrame({"algorithm": "a", "budget": [1, 9], "share": [0.1, 0.5]}))
import matplotlib.pyplot as plt
assert dict(matplotlib.rcParams) == before
assert plt.gcf() is ax.figure
"""
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize("log, column", [(True, "geometric_mean"), (False, "mean")])
def test_each_panel_draws_its_own_rows(pair, log, column):
    table = da.convergence(pair)
    for ax, function in zip(da.plot.convergence(table, log=log).figure.axes, [1, 8], strict=True):
        assert (ax.get_title(), ax.get_yscale()) == (f"f{function}", "log" if log else "linear")
        for line, name in zip(ax.lines, ["standard", "pca"], strict=True):
            rows = table[(table.algorithm == name) & (table.function_id == function)]
            np.testing.assert_array_equal(line.get_xydata(), rows[["budget", column]])


def test_one_axes_takes_one_panel_and_never_pools():
    ax, table = Figure().add_subplot(), invented(["a", "b"], 2)
    with pytest.raises(da.DredesError, match="2 panels, one for each function_id"):
        da.plot.convergence(table, ax)
    assert da.plot.convergence(table[table.function_id == 1], ax) is ax
    assert len(ax.lines) == 2 and ax.figure.axes == [ax]


def test_entrants_of_all_studies_share_a_panel(run_study, tmp_path):
    for name in ("mine", "theirs"):
        run_study(tmp_path, name=name, algorithms=["standard"], functions=[8], dimensions=[2, 3])
    archive = da.Archive(tmp_path)
    flat = archive.select(dimension=2)
    for plot, table in [
        (da.plot.convergence, da.convergence(flat)),
        (da.plot.ecdf, da.ecdf(flat)),
        (da.plot.expected_running_time, da.expected_running_time(flat)),
        (da.plot.ert_scaling, da.expected_running_time(archive, targets=[10])),
    ]:
        figure = plot(table).figure
        assert len(figure.axes) == 1
        names = [text.get_text() for text in figure.legends[0].get_texts()]
        assert names == ["standard (mine)", "standard (theirs)"]


def test_cocos_ecdf_is_per_dimension_with_a_cross_where_runs_fail(pair):
    runs = pair.select(function_id=8)
    table = da.ecdf(runs, restarts=True)
    ax = da.plot.ecdf(table)
    np.testing.assert_allclose(ax.lines[0].get_xdata(), np.unique(table.budget) / 5)
    lengths = runs.sql("FROM runs").groupby("algorithm").evaluations.median()
    assert sorted(ax.collections[0].get_offsets()[:, 0]) == sorted(lengths / 5)


def test_no_line_of_a_legend_has_a_width_of_zero():
    runs = pd.DataFrame({"algorithm": ["pca", "pca+guide"], "x": [0, 1], "y": [0, 1]})
    figure = da.plot.embedding(Embedding(runs, 30, 2)).figure
    assert all(line.get_linewidth() > 0 for line in figure.legends[0].legend_handles)


def test_the_wrong_table_is_named():
    with pytest.raises(da.DredesError, match="table of ecdf, but this one lacks share"):
        da.plot.ecdf(invented(["a"], 1))


def test_zero_infinity_and_negative_values_are_drawn():
    table = invented(["a"], 3).query("budget == 10")
    for column in ["median", "q25", "q75", "minimum", "maximum"]:
        table[column] = [0, np.inf, -3]
    table["measure"] = ["precision", "precision", "f_best"]
    figure = da.plot.final_values(table).figure
    figure.draw_without_rendering()
    np.testing.assert_array_equal(
        [ax.lines[0].get_xdata()[0] for ax in figure.axes], [1e-8, np.nan, -3]
    )
    assert [ax.get_xscale() for ax in figure.axes] == ["log", "linear", "linear"]


def test_a_target_that_is_never_hit_says_so(pair):
    table = da.expected_running_time(pair.select(function_id=8), targets=[1e-30])
    for plot in (da.plot.expected_running_time, da.plot.ert_scaling):
        ax = plot(table)
        ax.figure.draw_without_rendering()
        assert [text.get_text() for text in ax.texts] == ["no finite value"]


def test_the_winner_is_the_row():
    tests = [("a", "b", 1, "better"), ("a", "b", 2, "better"), ("a", "b", 3, "worse")]
    tests += [("a", "c", 1, "worse"), ("b", "c", 1, "undecided")]
    table = pd.DataFrame(tests, columns=["algorithm", "other_algorithm", "function_id", "outcome"])
    wins = cells(da.plot.pairwise_tests(table.assign(study="s", other_study="s")))
    np.testing.assert_array_equal(wins, [[np.nan, 2, 0], [1, np.nan, 0], [1, 0, np.nan]])


@pytest.mark.parametrize("seed", range(20))
def test_bars_join_exactly_the_pairs_within_the_critical_difference(seed):
    random = np.random.default_rng(seed)
    ranks, difference = np.sort(random.integers(2, 20, 8) / 2), random.uniform(0, 4)
    groups = tied_groups(ranks, difference)
    for i, j in itertools.combinations(range(8), 2):
        joined = any(first <= i and j <= last for first, last in groups)
        assert joined == (ranks[j] - ranks[i] <= difference)
    assert len({last for _, last in groups}) == len(groups)


def test_each_triangle_holds_its_own_scaled_distances():
    short, long = clustering(list("abcd"), 1), clustering(list("dcba"), 2)
    shown = cells(da.plot.distances({"short": short, "long": long})).to_numpy()
    for result, triangle in [(short, shown.T), (long, shown)]:
        distances = pdist(result.profiles.sort_index())
        scaled = (distances - distances.min()) / np.ptp(distances)
        np.testing.assert_allclose(triangle[np.triu_indices(4, 1)], scaled)


def test_the_dendrogram_joins_the_nearest_pair_first():
    result = clustering(list("abcdef"))
    ax = da.plot.dendrogram(result)
    lowest = min(ax.collections[0].get_segments(), key=lambda link: link[:, 0].max())
    names = [ax.get_yticklabels()[round(row)].get_text() for row in lowest[[0, -1], 1]]
    assert result.distances.loc[tuple(names)] == pytest.approx(pdist(result.profiles).min())


def test_scores_stand_beside_the_baseline_and_confusion_rows_are_actual(pair):
    result = da.classify(da.extract_features(pair, length=20), cv="logo")
    ax = da.plot.fold_scores(result)
    right = result.predictions.actual == result.predictions.predicted
    np.testing.assert_allclose(ax.lines[-1].get_xdata(), right.groupby(level="function_id").mean())
    assert {link[0, 0] for link in ax.collections[0].get_segments()} == {0.5}
    shares = pd.crosstab(result.predictions.actual, result.predictions.predicted, normalize="index")
    np.testing.assert_allclose(
        cells(da.plot.confusion(result)).fillna(0).reindex_like(shares), 100 * shares
    )

"""Sections on what happens inside a run: its series, the dimensions it samples, its CPU time."""

import math
import warnings

import pandas as pd

from dredes_analysis import features, models, tables
from dredes_analysis.common.errors import DredesError
from dredes_analysis.plot.columns import SERIES_LABELS
from dredes_analysis.reporting.content import Chart, Content, Table, slug
from dredes_analysis.reporting.explorer import MEANS, View, mean_curves
from dredes_analysis.reporting.scope import Scope
from dredes_analysis.reporting.wording import counted, extremes, listed
from dredes_analysis.store import COLUMNS, STATE_SERIES

MOST_POINTS = 1_000
SERIES_POINTS = 200
MOST_SERIES = 6
EXPLORED_SERIES = ("v_mean", "ps_norm", "pc_norm")
TOP_DIMENSIONS = 5
# The thesis's window; shorter runs get a fifth of their length.
LONGEST_WINDOW = 100
WINDOWED_RUNS, MOST_TRIED = 10, 8
SHORTEST_CHANGE_WINDOW, CHANGE_WINDOW = 20, 50
MOST_WINDOWS = 200


def logged_series(scope: Scope) -> Content:
    """The step size and the series that the user named, and in the explorer the paths and axes."""
    logged = scope.series
    names = [name for name in logged if name == "sigma" or name not in COLUMNS["iterations"]]
    if "evaluations" not in logged:  # Convergence can then be shown only by generation.
        names = [name for name in ("precision", "f_best") if name in logged][:1] + names
    if not names:
        raise DredesError("the runs logged neither a step size nor a series of their own")
    charts, views = [], []
    extras = EXPLORED_SERIES if scope.small and not scope.crowded else ()
    explored = names + [name for name in extras if name in logged]
    for number, name in enumerate(explored, start=1):
        table = tables.series_over_time(scope.archive, name, points=SERIES_POINTS)
        caption = (
            f"The series “{name}” with 95% confidence bands: the geometric mean on a logarithmic "
            "axis, or the mean on a linear one."
        )
        stem = slug(f"series {number} {slug(name)[:24]}")
        views.append(_series_view(scope, table, stem, caption))
        if name in names[:MOST_SERIES]:
            drawn, cut = scope.leading(table)
            charts.append(Chart(stem, caption + cut, "series_over_time", drawn, points=table))
    notes = [
        f"A curve is read at up to {SERIES_POINTS} generations. A run that has stopped keeps its "
        "last value, and a restart returns σ to its start."
    ]
    if rest := explored[len(charts) :]:
        notes.append(f"The explorer also has {listed(rest)}.")
    return Content(charts, notes=notes, views=views)


def _series_view(scope: Scope, table: pd.DataFrame, stem: str, caption: str) -> View:
    name = table["series"].iloc[0]
    label = SERIES_LABELS.get(name, name)
    exact = name not in STATE_SERIES
    frame = mean_curves(table, "generation", scope.ends("generations"), exact)
    caption += " A cross marks where the median run ends."
    return View(stem, label, caption, frame, "generation", "Generation", label, MEANS)


def sampled_dimension(scope: Scope) -> Content:
    if "sampled_dimension" not in scope.series:
        raise DredesError("the runs did not log how many dimensions they sampled")
    frequency = tables.dimension_frequency(scope.archive)
    reduced = frequency["sampled_dimension"] < frequency["dimension"]
    if not reduced.any():
        raise DredesError("every generation was sampled in the full dimension")
    frequency = frequency[frequency["entrant"].isin(frequency["entrant"][reduced])]
    drawn, cut = scope.leading(frequency)
    reducers = scope.selecting(drawn["entrant"].unique())
    raw = tables.series_over_time(reducers, "sampled_dimension")
    window = max(2, min(LONGEST_WINDOW, int(raw["generation"].max()) // 5))
    smooth, _ = _thinned(tables.series_over_time(reducers, "sampled_dimension", window))
    raw, thinned = _thinned(raw)
    top = tables.thesis_layout(
        tables.dimension_frequency(reducers, top=TOP_DIMENSIONS), scope.function_names
    )
    means = f"The mean sampled dimension of each generation, with 95% confidence bands.{thinned}"
    averaged = f"The same as a moving average over {window} generations."
    shares = "The percentage of all generations that were sampled in each dimension."
    return Content(
        [
            Chart("sampled-dimension", means, "sampled_dimension", raw, points=raw),
            Chart("sampled-dimension-smooth", averaged, "sampled_dimension", smooth, points=smooth),
            Chart("dimension-frequency", shares + cut, "dimension_frequency", drawn),
            Table("dimension-frequency-top", "The five most frequent dimensions", top),
            Table("dimension-frequency", "Dimension frequency", scope.readable(frequency)),
        ],
        [_mean_dimensions(frequency)],
        ["In the curves, a run that has stopped keeps its last value."],
        [_series_view(scope, raw, "sampled-dimension", means)],
    )


def cpu_time(scope: Scope) -> Content:
    if scope.runs["cpu_seconds"].isna().all():
        raise DredesError("the runs did not record their CPU time")
    table = tables.cpu_time_table(scope.archive)
    drawn, cut = scope.leading(table)
    caption = f"CPU time a generation: the mean, and one standard deviation over the runs.{cut}"
    return Content(
        [
            Chart("cpu-time", caption, "cpu_time", drawn),
            Table(
                "cpu-time-wide",
                "CPU time, as a % of standard's",
                tables.thesis_layout(table, scope.function_names),
            ),
            Table("cpu-time", "CPU time a generation and a run", scope.readable(table)),
        ],
        [_costs(scope, table)],
        ["Runs that the runner stepped together share their time, which hides their spread."],
    )


def behaviour_change(scope: Scope) -> Content:
    for name in scope.algorithms[:MOST_TRIED] if "sigma" in scope.series else ():
        choice = features.richest_features(runs := scope.runs_of(name))
        if choice and "dynamics" in choice.features:
            break
    else:
        raise DredesError("no leading algorithm logged the state of a CMA-ES in every generation")
    first = runs.sql("SELECT DISTINCT run FROM runs ORDER BY run LIMIT ?", [WINDOWED_RUNS])["run"]
    runs = runs.select(run=first.tolist())
    longest = int(runs.sql("SELECT coalesce(max(generations), 0) FROM runs").iloc[0, 0])
    window = max(SHORTEST_CHANGE_WINDOW, min(CHANGE_WINDOW, longest // 4))
    step = max(window // 5, longest // MOST_WINDOWS)
    with warnings.catch_warnings(action="ignore", category=features.RunsLeftOut):
        result = models.behaviour_change(features.window_features(runs, "dynamics", window, step))
    caption = (
        f"How much the features of {window} generations differ from those of the next {window}: "
        "the median and the quartiles. A peak marks a change of behaviour; 1 is ordinary."
    )
    note = (
        f"This uses {counted(len(result.peaks), 'run')} of {name}: its first {len(first)} on each "
        "function and instance, where they are long enough."
    )
    chart = Chart("behaviour-change", caption, "behaviour_change", result, points=result.profile)
    return Content([chart], notes=[note])


def _thinned(table: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    """At most as many generations as a panel can show, and a sentence if that is not all."""
    cells = table.groupby(["entrant", "function_id"])
    # An odd step does not fall in time with refits, which come at round intervals.
    step = math.ceil(cells.size().max() / MOST_POINTS) | 1
    if step == 1:
        return table, ""
    return table[cells.cumcount() % step == 0], f" One generation in {step} is drawn."


def _mean_dimensions(frequency: pd.DataFrame) -> str:
    weighted = frequency.assign(total=frequency["sampled_dimension"] * frequency["iterations"])
    sums = weighted.groupby("entrant")[["total", "iterations"]].sum()
    means = (sums["total"] / sums["iterations"]).sort_values()
    span = extremes(f"{means.iloc[end]:.1f} for {means.index[end]}" for end in (0, -1))
    return f"Of {frequency['dimension'].max()} dimensions, the mean number sampled {span}."


def _costs(scope: Scope, table: pd.DataFrame) -> str:
    means = (1e6 * table.groupby("entrant")["seconds_per_generation"].mean()).sort_values()
    span = extremes(f"{means.iloc[end]:,.1f} µs for {means.index[end]}" for end in (0, -1))
    timed = scope.runs["run_id"][scope.runs["entrant"].isin(means.index)]
    return f"The CPU time of a generation {span}.{scope.basis(timed)}"

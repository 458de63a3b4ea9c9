"""Describe each run of an archive, or each window of a run, by features."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import pandas as pd

from dredes_analysis.common.checks import whole_number
from dredes_analysis.common.errors import DredesError
from dredes_analysis.common.parallel import run_tasks
from dredes_analysis.features import reasons, tasks
from dredes_analysis.features.checks import INTERRUPTED, STUDIES_ALIKE
from dredes_analysis.features.choice import common_evaluations
from dredes_analysis.features.frames import assemble, join
from dredes_analysis.features.provenance import check_comparable, own_calculators
from dredes_analysis.features.reasons import Reason
from dredes_analysis.features.series import SHORTEST
from dredes_analysis.features.sets import (
    EvaluationSet,
    Features,
    FeatureSet,
    SeriesSet,
    feature_sets,
)
from dredes_analysis.features.tsfresh_settings import SeriesNames
from dredes_analysis.querying.archive import Archive
from dredes_analysis.store import Batch, BatchFeatures, has_features
lazy from dredes_analysis.features.black_box.values import OF_GENERATIONS
lazy from dredes_analysis.tables.requirements import require_series

DEFAULT_LENGTH = 100
# Less work than this is over before worker processes would have started.
RUNS_WORTH_PROCESSES = 2000
EVALUATIONS_WORTH_PROCESSES = 300_000

# Does each algorithm's name and each function's number mean one thing in all the studies?
LABELS_AGREE = """
    SELECT count(DISTINCT suite) = 1 AND bool_and(entrant = algorithm)
           AND count(DISTINCT (function_id, shared_function_id))
               = least(count(DISTINCT function_id), count(DISTINCT shared_function_id))
    FROM run_labels
"""


@dataclass(frozen=True)
class _Request:
    """Checked arguments. `length` or `evaluations` is None if no set counts in that unit."""

    archive: Archive
    runs: dict[Batch, int]
    sets: list[FeatureSet]
    length: int | None
    evaluations: int | None
    interrupted: list[str]

    def span(self, chosen: FeatureSet) -> int | None:
        return self.evaluations if isinstance(chosen, EvaluationSet) else self.length


def extract_features(
    archive: Archive,
    features: Features = "dynamics",
    length: int | None = DEFAULT_LENGTH,
    *,
    series: SeriesNames = None,
    evaluations: int | None = None,
) -> pd.DataFrame:
    """A row of features for each run, indexed and ordered by the run's identity.

    Args:
        features: For a CMA-ES "dynamics", "paper32" or "tsfresh" (all its defaults). For any
            optimiser "values", "search" or "landscape". Or tsfresh settings, either
            `{calculator: parameters}` or `{series: {calculator: parameters}}`. A list joins sets.
        length: How many generations to describe, from the first; None for the whole run.
        series: Columns of `iterations` to describe instead of the usual eight, such as your own.
        evaluations: How many "values", "search" and "landscape" describe, from the first. The
            default is 600, or fewer if one of the algorithms was given fewer.

    Results are cached in the archive. An undefined or infinite feature is NaN. A run that lacks
    what one of the sets needs is left out, with a `RunsLeftOut` warning.

    >>> da.extract_features(archive, "paper32", length=100)
    >>> da.extract_features(archive, ["dynamics", "values"], length=50, evaluations=400)
    >>> da.extract_features(archive, {"quantile": [{"q": 0.1}]}, length=None, series=["sigma"])
    """
    request = _request(archive, features, length, series, evaluations)
    results = (_run(tasks.describe_runs, request, chosen) for chosen in request.sets)
    return _frame(request, results, sum(request.runs.values()))


def extract_like(archive: Archive, attrs: Mapping[str, Any]) -> pd.DataFrame:
    """Features of other runs, made as those were whose frame had these `attrs`.

    >>> from dredes_analysis.features import extract_like
    >>> extract_like(archive.select(function_id=1), features.attrs)
    """
    frame = extract_features(
        archive, attrs["feature_set"], attrs.get("length"), evaluations=attrs.get("evaluations")
    )
    check_comparable(attrs, frame)
    return frame


def cache_features(
    archive: Archive,
    features: Features = "dynamics",
    length: int | None = DEFAULT_LENGTH,
    *,
    series: SeriesNames = None,
    evaluations: int | None = None,
) -> int:
    """Store what `extract_features` would give, a batch at a time. Returns the number of runs.

    >>> da.cache_features(archive, "paper32", length=50)
    >>> archive.sql("SELECT avg(value) FROM features WHERE feature = 'ps_norm__median'")
    """
    request = _request(archive, features, length, series, evaluations)
    if not all(chosen.cacheable for chosen in request.sets):
        raise DredesError("your own calculators are never cached; use extract_features for them")
    left_out: dict[str, Reason] = {}
    for chosen in reversed(request.sets):
        for result in _run(tasks.cache_runs, request, chosen):
            left_out |= result.left_out
    described = sum(request.runs.values()) - len(left_out)
    _report(request, described, left_out)
    return described


def window_features(
    archive: Archive,
    features: Features = "dynamics",
    window: int = 50,
    step: int = 10,
    *,
    series: SeriesNames = None,
) -> pd.DataFrame:
    """Features of every `window` consecutive generations, moving on by `step`.

    The index has a further level, `generation`: the window's last. Windows are not cached.

    >>> da.window_features(archive.select(function_id=13), "paper32", window=40, step=20)
    """
    window = whole_number(window, "window", SHORTEST, tasks.MOST_VALUES)
    step = whole_number(step, "step", 1, tasks.MOST_VALUES)
    sets = feature_sets(features, series)
    if others := [chosen.name for chosen in sets if isinstance(chosen, EvaluationSet)]:
        raise DredesError(f"windows count generations, but {others[0]!r} describes evaluations")
    runs, interrupted = _runs(archive)
    request = _Request(archive, runs, sets, window, None, interrupted)
    generations = (batch.read("runs", ["generations"])[0].fill_null(0) for batch in request.runs)
    rows = sum(int(((g.to_numpy() - window) // step + 1).clip(0).sum()) for g in generations)
    work = (
        partial(tasks.describe_windows, s, window, step) for s in sets if isinstance(s, SeriesSet)
    )
    threads = rows < RUNS_WORTH_PROCESSES
    results = (
        run_tasks(task, request.runs, "Describing windows", threads=threads) for task in work
    )
    return _frame(request, results, rows)


def _request(
    archive: Archive,
    features: Features,
    length: int | None,
    series: SeriesNames,
    evaluations: int | None,
) -> _Request:
    sets = feature_sets(features, series)
    if any(isinstance(chosen, SeriesSet) for chosen in sets):
        if length is not None:
            length = whole_number(length, "length", SHORTEST, tasks.MOST_VALUES)
    elif length in (DEFAULT_LENGTH, None):
        length = None
    else:
        raise DredesError(
            f"{sets[0].name!r} describes evaluations, not generations; give `evaluations` in "
            f"place of the length {length!r}"
        )
    runs, interrupted = _runs(archive)
    if any(isinstance(chosen, EvaluationSet) for chosen in sets):
        evaluations = common_evaluations(list(runs)) if evaluations is None else evaluations
        evaluations = whole_number(evaluations, "evaluations", SHORTEST, tasks.MOST_VALUES)
    elif evaluations is not None:
        raise DredesError(
            f"{sets[0].name!r} describes generations, so it takes `length`; `evaluations` is for "
            "'values', 'search' and 'landscape'"
        )
    return _Request(archive, runs, sets, length, evaluations, interrupted)


def _runs(archive: Archive) -> tuple[dict[Batch, int], list[str]]:
    """The number of runs in each batch, and those that were cut off."""
    if not isinstance(archive, Archive):
        raise DredesError(f"features come from an Archive(path), not {type(archive).__name__}")
    counts, interrupted = {}, []
    for batch in archive.batches():
        runs = batch.read("runs", ["run_id", "cut_off"])
        counts[batch] = len(runs)
        interrupted += runs["run_id"].filter(runs["cut_off"]).to_pylist()
    return counts, interrupted


def _run(
    task: Callable[[FeatureSet, int | None, Batch], BatchFeatures],
    request: _Request,
    chosen: FeatureSet,
) -> Iterator[BatchFeatures]:
    span = request.span(chosen)
    due = [0 if has_features(b, chosen.name, span) else n for b, n in request.runs.items()]
    small = sum(due) < RUNS_WORTH_PROCESSES
    if isinstance(chosen, EvaluationSet):
        small = sum(due) * (span or 0) < EVALUATIONS_WORTH_PROCESSES
    return run_tasks(
        partial(task, chosen, span),
        request.runs,
        f"Extracting {chosen.name} features",
        threads=chosen.cacheable and small,
        weights=[1 + count for count in due],
    )


def _frame(
    request: _Request, results: Iterator[Iterator[BatchFeatures]], rows: int
) -> pd.DataFrame:
    """`results` has an iterator over the batches for each set."""
    frame, left_out = join([assemble(list(request.runs), of_set, rows) for of_set in results])
    _report(request, len(frame), left_out)
    definitions = [chosen.definition for chosen in request.sets]
    if "values" in definitions:
        frame = _without_partly_logged(frame)
    frame.attrs = {
        "feature_set": definitions if len(definitions) > 1 else definitions[0],
        "length": request.length,
        "evaluations": request.evaluations,
        "calculators": own_calculators(definitions),
        "left_out": reasons.counted(left_out),
    }
    if request.interrupted:
        frame.attrs[INTERRUPTED] = request.interrupted
    studies = sorted({batch.cell.study for batch in request.runs})
    if len(studies) > 1 and request.archive.sql(LABELS_AGREE).iloc[0, 0]:
        frame.attrs[STUDIES_ALIKE] = studies
    return frame


def _without_partly_logged(frame: pd.DataFrame) -> pd.DataFrame:
    """Drop the generations' features if an algorithm has none, or their gaps would give it away."""
    logged = frame[OF_GENERATIONS].notna().any(axis=1).groupby(["study", "algorithm"]).any()
    return frame if logged.all() else frame.drop(columns=OF_GENERATIONS)


def _report(request: _Request, rows: int, left_out: Mapping[str, Reason]) -> None:
    """Warn of runs without features, or refuse if no run has any."""
    subject = " and ".join(_subject(request, chosen) for chosen in request.sets)
    if not rows:
        for chosen in request.sets:
            if isinstance(chosen, SeriesSet):
                require_series(request.archive, chosen.series, f"the feature set {chosen.name!r}")
        raise DredesError(f"no run has {subject}: {reasons.explained(left_out)}")
    if left_out:
        reasons.warn(left_out, subject)


def _subject(request: _Request, chosen: FeatureSet) -> str:
    unit = "evaluations" if isinstance(chosen, EvaluationSet) else "generations"
    span = request.span(chosen)
    return f"{chosen.name!r} features of {f'{span} {unit}' if span else 'whole runs'}"

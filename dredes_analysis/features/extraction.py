"""Describe each run of an archive, or each window of a run, by time-series features."""

import numbers
import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial

import pandas as pd

from dredes_analysis.common.errors import DredesError
from dredes_analysis.common.parallel import run_tasks
from dredes_analysis.features import tasks
from dredes_analysis.features.frames import assemble
from dredes_analysis.features.series import GAPS, SHORTEST, TOO_SHORT
from dredes_analysis.features.sets import Features, FeatureSet, SeriesNames, feature_set
from dredes_analysis.querying.archive import Archive
from dredes_analysis.store import Batch, BatchFeatures, has_features

# Less work than this is over before worker processes would have started.
RUNS_WORTH_PROCESSES = 2000

ADVICE = {
    TOO_SHORT: "Choose fewer generations, or length=None for whole runs.",
    GAPS: (
        "Features need every generation: choose a length before the first gap, or, to describe "
        "evenly spaced samples, import them numbered 1, 2, 3, …"
    ),
}


class RunsLeftOut(UserWarning):
    """Some of the selected runs have no features. The message says how many, and why."""


def extract_features(
    archive: Archive,
    features: Features = "dynamics",
    length: int | None = 100,
    *,
    series: SeriesNames = None,
) -> pd.DataFrame:
    """A row of features for each run, indexed and ordered by the run's identity.

    Args:
        features: "dynamics", "paper32", "tsfresh" (all its defaults), or tsfresh settings, either
            `{calculator: parameters}` or `{series: {calculator: parameters}}`.
        length: How many generations to describe, from the first; None for the whole run.
        series: Columns of `iterations` to describe instead of the usual eight, such as your own.

    Results are cached in the archive. An undefined or infinite feature is NaN. A run without a
    finite value in each generation up to `length` is left out, with a `RunsLeftOut` warning.

    >>> extract_features(archive, "paper32", length=100)
    >>> extract_features(archive, {"quantile": [{"q": 0.1}]}, length=None, series=["sigma"])
    """
    length = _checked_length(length)
    batches, chosen = _batches(archive), feature_set(features, series)
    runs = _run_counts(batches)
    results = _run(partial(tasks.describe_runs, chosen, length), chosen, length, runs)
    frame, left_out = assemble(batches, results, sum(runs.values()))
    reasons = _report(archive, chosen, length, len(frame), left_out)
    frame.attrs = {"feature_set": chosen.definition, "length": length, "left_out": reasons}
    return frame


def cache_features(
    archive: Archive,
    features: Features = "dynamics",
    length: int | None = 100,
    *,
    series: SeriesNames = None,
) -> int:
    """Store what `extract_features` would give, a batch at a time. Returns the number of runs.

    >>> cache_features(archive, "tsfresh", length=500)
    >>> archive.sql("SELECT avg(value) FROM features WHERE feature = 'sigma__median'")
    """
    length = _checked_length(length)
    batches, chosen = _batches(archive), feature_set(features, series)
    if not chosen.cacheable:
        raise DredesError("your own calculators are never cached; use extract_features for them")
    described = 0
    left_out: dict[str, str] = {}
    task = partial(tasks.cache_runs, chosen, length)
    for result in _run(task, chosen, length, _run_counts(batches)):
        described += len(result.runs)
        left_out |= result.left_out
    _report(archive, chosen, length, described, left_out)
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

    >>> window_features(archive.select(function_id=13), "paper32", window=40, step=20)
    """
    window, step = _at_least(SHORTEST, "window", window), _at_least(1, "step", step)
    batches, chosen = _batches(archive), feature_set(features, series)
    generations = (batch.read("runs", ["generations"])[0].fill_null(0) for batch in batches)
    rows = sum(int(((g.to_numpy() - window) // step + 1).clip(0).sum()) for g in generations)
    task = partial(tasks.describe_windows, chosen, window, step)
    results = run_tasks(task, batches, "Describing windows", threads=rows < RUNS_WORTH_PROCESSES)
    frame, left_out = assemble(batches, results, rows)
    reasons = _report(archive, chosen, window, len(frame), left_out)
    frame.attrs = {"feature_set": chosen.definition, "length": window, "left_out": reasons}
    return frame


def _checked_length(length: int | None) -> int | None:
    return None if length is None else _at_least(SHORTEST, "length", length)


def _at_least(lowest: int, name: str, value: int) -> int:
    if not isinstance(value, numbers.Integral) or not lowest <= int(value) <= tasks.MOST_VALUES:
        raise DredesError(
            f"{name} must be a whole number from {lowest} to {tasks.MOST_VALUES:,}, not {value!r}"
        )
    return int(value)


def _batches(archive: Archive) -> list[Batch]:
    if not isinstance(archive, Archive):
        raise DredesError(f"features come from an Archive(path), not {type(archive).__name__}")
    return archive.batches()


def _run_counts(batches: list[Batch]) -> dict[Batch, int]:
    return {batch: len(batch.read("runs", ["run"])) for batch in batches}


def _run(
    task: Callable[[Batch], BatchFeatures],
    chosen: FeatureSet,
    length: int | None,
    runs: dict[Batch, int],
) -> Iterator[BatchFeatures]:
    due = [0 if has_features(b, chosen.name, length) else n for b, n in runs.items()]
    return run_tasks(
        task,
        runs,
        f"Extracting {chosen.name} features",
        threads=chosen.cacheable and sum(due) < RUNS_WORTH_PROCESSES,
        weights=[1 + count for count in due],
    )


def _report(
    archive: Archive, chosen: FeatureSet, length: int | None, rows: int, left_out: dict[str, str]
) -> dict[str, int]:
    """Warn of runs without features, or refuse if no run has any. Counts them by reason."""
    reasons = Counter(left_out.values())
    example = {reason: run_id for run_id, reason in reversed(left_out.items())}
    causes = "; ".join(f"{n:,} {why} (such as {example[why]})" for why, n in reasons.items())
    advice = "".join(f" {ADVICE[reason]}" for reason in reasons if reason in ADVICE)
    subject = f"{chosen.name!r} features of {f'{length} generations' if length else 'whole runs'}"
    if not rows:
        from dredes_analysis.tables.requirements import require_series

        require_series(archive, chosen.series, f"the feature set {chosen.name!r}")
        raise DredesError(f"no run has {subject}: {causes}.{advice}")
    if left_out:
        message = f"{len(left_out):,} runs are left out of the {subject}: {causes}.{advice}"
        warnings.warn(message, RunsLeftOut, stacklevel=3)
    return dict(reasons)

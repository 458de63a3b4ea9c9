"""The paper's steps, in order, each kept on disk as soon as it is done."""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, partial
from typing import Any

import pandas as pd

from dredes_analysis import models
from dredes_analysis.common.caching import user_cache
from dredes_analysis.common.checks import whole_number
from dredes_analysis.common.errors import DredesError, Failure, did_you_mean
from dredes_analysis.common.files import CannotWrite
from dredes_analysis.common.parallel import status
from dredes_analysis.features import cache_features, extract_features
from dredes_analysis.models.results import CrossValidation
from dredes_analysis.models.runs import check_only_one
from dredes_analysis.paper.results import PaperAnalysis, PaperResults
from dredes_analysis.querying.archive import Archive
from dredes_analysis.querying.result_cache import ResultCache
from dredes_analysis.tables import targets_hit
lazy from dredes_analysis.selection import FeatureSelection, select_features

FEATURE_SETS = ("paper32", "boruta", "dynamics")
# The paper keeps what every group confirms. The next share is tried only if nothing is left.
SHARES = (1.0, 0.9, 0.75, 0.5)


def analyse_paper(
    archive: Archive,
    feature_sets: Sequence[str] = FEATURE_SETS,
    lengths: Sequence[int] = (100, 500),
    folds: int = 24,
) -> PaperAnalysis:
    """Every result of the paper, for one study and dimension. A repeated call resumes.

    Args:
        feature_sets: Any of "paper32" (the paper's features), "boruta" (the paper's selection
            from all of tsfresh's features, repeated on these runs) and "dynamics".
        lengths: How many generations the features describe.
        folds: The largest number of folds of each cross-validation.

    Each task is scored under the paper's protocol and, where that lets the answer through, with
    functions or instances held out as well. What the archive cannot support is left out, and the
    result's `notes` say why.

    >>> few = archive.select(function_id=[1, 2, 6], algorithm=["standard", "msr"])
    >>> da.analyse_paper(few, ["paper32"], lengths=[100], folds=2).scores
    """
    _check(archive, feature_sets, lengths)
    folds = whole_number(folds, "folds", 2)
    lengths = [whole_number(length, "a length", 2) for length in lengths]
    steps = _Steps(archive)
    longest = archive.sql("SELECT coalesce(max(generations), 0) AS n FROM runs")["n"][0]
    for length in lengths:
        if length > longest:
            steps.notes.append(f"No run has {length} generations; the longest has {longest}.")
    lengths = sorted({length for length in lengths if length <= longest})
    if not lengths:
        raise DredesError(f"{steps.notes[-1]} Choose shorter lengths.")

    groups = steps.run("function groups", partial(models.function_groups, archive)) or {}
    selection, results = None, {}
    for name in dict.fromkeys(feature_sets):
        selected = name == "boruta"
        if selected and not (selection := _selection(steps, archive, lengths)):
            continue
        for length in lengths:
            features = _features(steps, archive, name, length, selection if selected else None)
            if features is not None:
                # Which columns Boruta selects depends on the other lengths too.
                key = {"feature_set": name, "length": length, "columns": list(features.columns)}
                analyses = _analyses(features, archive, groups, folds).items()
                found = {step: steps.run(step, run, **key, folds=folds) for step, run in analyses}
                results[name, length] = PaperResults(**found)
    notes = tuple(dict.fromkeys(steps.notes))
    if not results:
        raise DredesError(f"none of the paper's analyses applies. {' '.join(notes)}")
    seconds = pd.DataFrame(steps.seconds, columns=["step", "feature_set", "length", "seconds"])
    return PaperAnalysis(results, selection, groups, notes, seconds.astype({"length": "Int64"}))


def _analyses(
    features: pd.DataFrame, archive: Archive, groups: dict[int, str], folds: int
) -> dict[str, Callable[[], Any]]:
    """How to compute each field of `PaperResults`."""
    hits = cache(partial(targets_hit, archive))
    classify = partial(models.classify, features, folds=folds)

    def regress(cv: str, per: str | None = None) -> CrossValidation:
        return models.regress(features, hits(), cv, per=per, folds=folds)

    def classify_bbob_group(cv: str) -> CrossValidation:
        (study,) = archive.studies().values()
        if (suite := study.settings["suite"]).casefold() != "bbob":
            raise DredesError(f"the suite is {suite!r}, whose functions are not BBOB's")
        return classify("bbob_group", cv)

    def classify_on_other_instances() -> CrossValidation:
        if len(features.index.unique("instance")) < 2:
            raise DredesError("the runs have only one instance, so none can be held out")
        return classify("function_id", "instance")

    return {
        "embedding": lambda: models.embed(features, hits()),
        "variant_clusters": partial(models.cluster, features, "algorithm"),
        "function_clusters": partial(models.cluster, features, "function_id"),
        "variant_per_function": partial(classify, "algorithm", "kfold", per="function_id"),
        "variant_kfold": partial(classify, "algorithm", "kfold"),
        "variant_logo": partial(classify, "algorithm", "logo"),
        "function": partial(classify, "function_id", "kfold"),
        "function_held_out": classify_on_other_instances,
        "bbob_group": partial(classify_bbob_group, "kfold"),
        "bbob_group_held_out": partial(classify_bbob_group, "function"),
        "ranking_group": partial(classify, groups, "kfold"),
        "ranking_group_held_out": partial(classify, groups, "function"),
        "performance": partial(regress, "kfold"),
        "performance_held_out": partial(regress, "function"),
        "performance_per_variant": partial(regress, "kfold", "algorithm"),
        "performance_per_variant_held_out": partial(regress, "function", "algorithm"),
    }


class _Steps:
    """Runs steps through the cache, and collects their times and why any was left out."""

    def __init__(self, archive: Archive) -> None:
        self._cache = ResultCache(archive)
        self.notes: list[str] = []
        self.seconds: list[dict[str, Any]] = []

    def run(self, step: str, compute: Callable[[], Any], **settings: Any) -> Any:
        """The step's result, or None if it does not apply."""
        where = [f"{key} {settings[key]}" for key in ("feature_set", "length") if key in settings]
        try:
            with status(", ".join([step, *where]).replace("_", " ")):
                result, seconds = self._cache.get(step, partial(_timed, compute), paper=settings)
        except Failure:
            raise
        except DredesError as error:
            self.notes.append(f"Left out {step}: {str(error).rstrip('.')}.")
            return None
        self.seconds.append(settings | {"step": step, "seconds": seconds})
        return result


def _timed(compute: Callable[[], Any]) -> tuple[Any, float]:
    started = time.perf_counter()
    result = compute()
    if isinstance(result, CrossValidation):
        result = result.scores_only()
    return result, time.perf_counter() - started


def _features(
    steps: _Steps, archive: Archive, name: str, length: int, selection: FeatureSelection | None
) -> pd.DataFrame | None:
    def extract() -> pd.DataFrame:
        if selection is None:
            return extract_features(archive, name, length)
        return selection.transform(extract_features(archive, "tsfresh", length))

    columns = selection.columns if selection else None
    features = steps.run("features", extract, feature_set=name, length=length, columns=columns)
    for reason, runs in ({} if features is None else features.attrs["left_out"]).items():
        steps.notes.append(f"At length {length}, {runs:,} runs are left out: they {reason}.")
    return features


def _selection(steps: _Steps, archive: Archive, lengths: list[int]) -> FeatureSelection | None:
    def select() -> FeatureSelection:
        frames = {length: _tsfresh_ranks(archive, length) for length in lengths}
        for share in SHARES:
            selection = select_features(frames, share=share, cache=user_cache() / "boruta")
            if selection.columns:
                return selection
        raise DredesError(selection.reason)

    selection = steps.run("selection", select, feature_set="boruta", lengths=lengths)
    if selection is None:
        return None
    if selection.share < 1:
        steps.notes.append(
            f"No feature was confirmed in all {len(selection.groups)} groups, as the paper "
            f"requires, so 'boruta' has those confirmed in {selection.share:.0%} of them."
        )
    steps.notes.append("'boruta' was selected on all the runs, so its scores may be optimistic.")
    return selection


def _tsfresh_ranks(archive: Archive, length: int) -> pd.DataFrame:
    """Each feature's ranks within each function: all that Boruta uses, in half the memory."""
    with suppress(CannotWrite):
        cache_features(archive, "tsfresh", length)  # all at once, to keep every worker busy
    functions = archive.sql(
        "SELECT DISTINCT function_id FROM runs WHERE generations >= ? ORDER BY ALL", [length]
    )["function_id"].tolist()

    def ranks(function_id: int) -> pd.DataFrame:
        features = extract_features(archive.select(function_id=function_id), "tsfresh", length)
        return features.rank(method="dense").astype("float32")

    return pd.concat(map(ranks, functions))


def _check(archive: Archive, feature_sets: Sequence[str], lengths: Sequence[int]) -> None:
    if isinstance(feature_sets, str) or not feature_sets:
        raise DredesError(f"feature_sets takes a list from {FEATURE_SETS}, not {feature_sets!r}")
    for name in feature_sets:
        if name not in FEATURE_SETS:
            raise DredesError(f"unknown feature set {name!r}{did_you_mean(name, FEATURE_SETS)}")
    if not isinstance(lengths, Sequence) or not lengths:
        raise DredesError(f"lengths takes a list of numbers of generations, not {lengths!r}")
    check_only_one(archive.summary(), "study", "dimension")

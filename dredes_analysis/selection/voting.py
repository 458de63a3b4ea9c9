"""The paper's selection: Boruta in each group of runs, then a vote over the groups."""

from collections.abc import Iterator
from functools import partial
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from dredes_analysis.common.parallel import run_tasks
from dredes_analysis.forest import ForestClassifier
from dredes_analysis.selection.cache import read_verdict, verdict_file, write_verdict
from dredes_analysis.selection.groups import Features, Group, split_into_groups
from dredes_analysis.selection.result import FeatureSelection, votes_needed
from dredes_analysis.selection.verdict import Verdict, check_settings, judge_columns

Table = tuple[np.ndarray, np.ndarray]
# Candidates are dropped between rounds. The rounds are fixed, so that the result does not depend
# on the number of workers: short at first, when most are dropped, then long enough to share out.
SHORTEST_ROUND, LONGEST_ROUND = 2, 8


def select_features(
    features: Features,
    target: str = "algorithm",
    *,
    share: float = 1.0,
    iterations: int = 150,
    prune: bool = True,
    seed: int = 0,
    cache: str | PathLike[str] | None = None,
) -> FeatureSelection:
    """The features that Boruta confirms for a share of the functions and lengths.

    Of the parameterisations of one calculator on one series, only the most important is kept.

    >>> few = archive.select(function_id=[1, 10])
    >>> frames = {n: da.extract_features(few, "paper32", length=n) for n in (50, 100)}
    >>> selection = da.select_features(frames, share=0.75, iterations=20)
    >>> selection.by_series, selection.transform(frames[100])

    Args:
        features: A frame from `extract_features`, or a mapping from lengths to such frames.
        target: The identity column that the features should tell apart.
        share: Of the groups that must confirm a feature. A group is a function at one length,
            or just a length if the target is "function_id".
        iterations: Boruta's `max_iter`.
        prune: Whether later groups skip the features that can no longer reach the share. That
            is far faster; without it, `with_share` can lower the share afterwards.
        seed: Of the forests and the shadow features.
        cache: A folder that keeps each group's verdict, so that an interrupted call resumes.
    """
    iterations, seed = check_settings(iterations, seed)
    groups = split_into_groups(features, target)
    allowed_misses = len(groups) - votes_needed(share, len(groups))
    columns = pd.Index(sorted(groups[0].frame.columns, key=str), name="feature")
    tried = np.zeros((len(groups), len(columns)), bool)
    confirmed, importances = np.zeros_like(tried), np.zeros(tried.shape)
    details = []

    for numbers in _rounds(len(groups)):
        misses = (tried & ~confirmed).sum(axis=0)
        candidates = misses <= (allowed_misses if prune else len(groups))
        tables = [(groups[n].values(columns[candidates]), groups[n].labels) for n in numbers]
        description = f"Boruta, groups {numbers[0] + 1}-{numbers[-1] + 1} of {len(groups)}"
        verdicts = _verdicts(tables, iterations, seed, cache, description)
        for number, verdict in zip(numbers, verdicts, strict=True):
            tried[number] = candidates
            confirmed[number, candidates] = verdict.confirmed
            importances[number, candidates] = verdict.importances
            details.append(_details(groups[number], verdict))
        del tables

    return FeatureSelection(
        target=target,
        share=share,
        groups=pd.DataFrame(details),
        confirmed=pd.DataFrame(confirmed, columns=columns, dtype="boolean").where(tried),
        importances=pd.DataFrame(importances, columns=columns).where(tried),
    )


def _rounds(groups: int) -> Iterator[range]:
    done = 0
    while done < groups:
        stop = min(done + min(max(done // 4 * 2, SHORTEST_ROUND), LONGEST_ROUND), groups)
        yield range(done, stop)
        done = stop


def _verdicts(
    tables: list[Table],
    iterations: int,
    seed: int,
    cache: str | PathLike[str] | None,
    description: str,
) -> list[Verdict]:
    """Each table's verdict: from the cache, or else computed and stored as soon as it arrives."""
    judge = partial(_judge, iterations, seed)
    if cache is None:
        return list(run_tasks(judge, tables, description))
    paths = [verdict_file(Path(cache).expanduser(), *table, iterations, seed) for table in tables]
    known = {path: verdict for path in paths if (verdict := read_verdict(path))}
    missing = {path: table for path, table in zip(paths, tables, strict=True) if path not in known}
    for path, verdict in zip(missing, run_tasks(judge, missing.values(), description), strict=True):
        write_verdict(path, verdict)
        known[path] = verdict
    return [known[path] for path in paths]


def _judge(iterations: int, seed: int, table: Table) -> Verdict:
    return judge_columns(*table, ForestClassifier(), iterations, seed)


def _details(group: Group, verdict: Verdict) -> dict[str, object]:
    return {
        "length": group.length,
        "function_id": group.function_id,
        "runs": len(group.rows),
        "candidates": len(verdict.confirmed),
        "distinct": verdict.distinct,
        "confirmed": int(verdict.confirmed.sum()),
        "forests": verdict.forests,
        "cpu_seconds": verdict.cpu_seconds,
    }

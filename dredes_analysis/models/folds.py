"""Which runs are held out together, and which protocol a target gets by default."""

import warnings
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.model_selection import KFold, StratifiedKFold

from dredes_analysis.common.errors import DredesError, did_you_mean
from dredes_analysis.features.checks import identity

# The identity column whose values each protocol holds out whole.
HELD_OUT = {
    "logo": "function_id",
    "function": "function_id",
    "instance": "instance",
    "algorithm": "algorithm",
}
PROTOCOLS = ("kfold", *HELD_OUT)
FOR_PERFORMANCE = ["function", "instance"]
# R² means little on a handful of runs.
RUNS_PER_REGRESSION_FOLD = 10


class Split(NamedTuple):
    fold: int
    train: np.ndarray
    test: np.ndarray


def check_protocol(cv: Any) -> None:
    if isinstance(cv, str):
        if cv not in PROTOCOLS:
            raise DredesError(f"unknown cv {cv!r}{did_you_mean(cv, PROTOCOLS)}")
    elif cv is not None and (isinstance(cv, type) or not hasattr(cv, "split")):
        raise DredesError(
            f"cv must be one of {', '.join(PROTOCOLS)} or a scikit-learn splitter such as "
            f"GroupKFold(5), not {cv!r:.60}; the number of folds goes in folds="
        )


def noun(column: str) -> str:
    return column.removesuffix("_id")


def column_equal_to(runs: pd.DataFrame, labels: np.ndarray, name: str) -> str | None:
    """The identity column that the labels are, perhaps under other names."""
    for column in dict.fromkeys([name, "function_id", "algorithm", "instance"]):
        if column in runs.index.names:
            values = identity(runs, column)
            if _determines(values, labels) and _determines(labels, values):
                return column
    return None


def protocols_for_labels(runs: pd.DataFrame, labels: np.ndarray, name: str) -> list[str]:
    """The protocols that hold out what would give these labels away, the strictest first."""
    if (column := column_equal_to(runs, labels, name)) == "function_id":
        several = "instance" in runs.index.names and not _determines(
            labels, identity(runs, "instance")
        )
        return ["instance"] if several else []
    if column is not None:
        return []
    if "algorithm" in runs.index.names and _determines(identity(runs, "algorithm"), labels):
        spans = pd.Series(identity(runs, "algorithm")).groupby(labels).nunique()
        return ["algorithm"] if spans.min() > 1 else []
    return FOR_PERFORMANCE


def first_possible(protocols: Iterable[str], runs: pd.DataFrame, folds: int) -> str:
    """The first protocol that has something to hold out in these runs, or else k-fold."""
    for cv in protocols:
        if HELD_OUT[cv] in runs.index.names and (count := len(runs.index.unique(HELD_OUT[cv]))) > 1:
            return "logo" if cv == "function" and count <= folds else cv
    return "kfold"


def split(
    runs: pd.DataFrame,
    labels: np.ndarray | None,
    cv: Any,
    folds: int,
    seed: int,
    where: str = "",
    groups: str | None = None,
) -> list[Split]:
    """The folds of one model's runs. `labels` are classes to spread evenly, or measurements.

    `where` locates the model in a message, and `groups` is the column that a splitter is given.
    """
    if not isinstance(cv, str):
        return _by_splitter(runs, labels, cv, where, groups)
    # The windows of one run are much alike, so they stay together.
    if cv == "kfold" and not ("run_id" in runs.index.names and _repeats(runs, "run_id")):
        return _by_splitter(runs, labels, _shuffled(len(runs), labels, folds, seed, where), where)
    column = HELD_OUT.get(cv, "run_id")
    values = identity(runs, column)
    distinct, first_rows, codes = np.unique(values, return_index=True, return_inverse=True)
    if len(distinct) < 2:
        raise DredesError(
            f"cv={cv!r} holds out {noun(column)}s, but the runs{where} have only one"
            + ("" if cv == "kfold" else "; use cv='kfold'")
        )
    if cv == "logo":
        fold = values
    else:
        # Dealt like cards, label by label, so that no fold takes all that there is of a label.
        order = np.random.default_rng(seed).permutation(len(distinct))
        if _are_classes(labels):
            order = order[np.argsort(np.asarray(labels)[first_rows][order], kind="stable")]
        fold = (np.argsort(order) % folds + 1)[codes]
    return [Split(k, np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in np.unique(fold)]


def held_out(runs: pd.DataFrame, splits: list[Split]) -> str:
    """In words, what no fold has both among its training runs and among its test runs."""
    unseen = []
    for column in dict.fromkeys(HELD_OUT.values()):
        if column in runs.index.names:
            codes = pd.factorize(identity(runs, column))[0]
            if not any(np.isin(codes[test], codes[train]).any() for _, train, test in splits):
                unseen.append(f"{noun(column)}s")
    return " and ".join(unseen) or "runs"


def _determines(cause: np.ndarray, effect: np.ndarray) -> bool:
    """Whether all runs with one value of `cause` have one value of `effect`."""
    codes = pd.factorize(cause)[0]
    example = np.empty_like(effect, shape=codes.max() + 1)
    example[codes] = effect
    return bool((example[codes] == effect).all())


def _repeats(runs: pd.DataFrame, column: str) -> bool:
    return runs.index.get_level_values(column).has_duplicates


def _are_classes(labels: np.ndarray | None) -> bool:
    return labels is not None and labels.dtype.kind != "f"


def _shuffled(runs: int, labels: np.ndarray | None, most: int, seed: int, where: str) -> Any:
    if _are_classes(labels):
        sizes = pd.Series(labels).value_counts()
        if sizes.min() < 2:
            raise DredesError(
                f"only one run{where} has the label {sizes.idxmin()}; "
                "cross-validation needs at least two of each"
            )
        return StratifiedKFold(min(most, sizes.min()), shuffle=True, random_state=seed)
    if runs < 2:
        raise DredesError(f"there is only one run{where}; cross-validation needs at least two")
    count = min(most, max(2, runs // RUNS_PER_REGRESSION_FOLD))
    return KFold(count, shuffle=True, random_state=seed)


def _by_splitter(
    runs: pd.DataFrame,
    labels: np.ndarray | None,
    splitter: Any,
    where: str,
    groups: str | None = None,
) -> list[Split]:
    grouping = identity(runs, groups) if groups else None
    try:
        # A splitter that has no use for groups warns when it is given them.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            pairs = list(splitter.split(runs, labels, grouping))
        rows = np.arange(len(runs))
        splits = [Split(k, rows[train], rows[test]) for k, (train, test) in enumerate(pairs, 1)]
    except (ValueError, IndexError) as error:
        raise DredesError(
            f"{type(splitter).__name__} cannot split the {len(runs):,} runs{where}: {error}"
        ) from None
    splits = [each for each in splits if len(each.test)]
    if not splits or any(not len(train) or np.isin(test, train).any() for _, train, test in splits):
        raise DredesError(
            f"{type(splitter).__name__} must give folds that have test runs, and other runs to "
            "train on"
        )
    return splits

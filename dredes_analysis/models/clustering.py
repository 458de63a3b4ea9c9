"""Ward clustering of algorithms and of functions."""

from collections.abc import Sequence

import pandas as pd
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist, squareform

from dredes_analysis.common.errors import DredesError
from dredes_analysis.features.checks import check_features, identity
from dredes_analysis.models.results import Clustering
from dredes_analysis.models.runs import check_only_one, runs_of
from dredes_analysis.models.scaling import refuse_scaling_per_function, scaled
from dredes_analysis.querying.archive import Archive
lazy from dredes_analysis.tables import aocc

# Distances grow with the square of this.
MOST_CLUSTERED = 5_000


def cluster(
    features: pd.DataFrame,
    by: str = "algorithm",
    *,
    algorithms: str | Sequence[str] | None = None,
    scale: str | None = None,
) -> Clustering:
    """Cluster algorithms or functions by the distances between their mean scaled features.

    Args:
        features: What `extract_features` returns, for one suite and dimension.
        by: The identity column whose values to cluster, such as "algorithm" or "function_id".
        algorithms: Whose runs to use. The default is all, except that functions are clustered
            from `standard` runs where there are any.
        scale: Each feature goes to [0, 1] within each "function" or over "all" runs. The default
            is "function" for algorithms, and "all" otherwise.

    >>> da.cluster(features, by="algorithm").pairs.head()
    """
    check_features(features, separated=(by,))
    if by == "function_id" and scale == "function":
        raise refuse_scaling_per_function("clustering functions")
    features, notes = runs_of(features, algorithms, about_functions=by == "function_id")
    if not 2 <= (count := len(pd.unique(identity(features, by)))) <= MOST_CLUSTERED:
        raise DredesError(
            f"clustering needs 2 to {MOST_CLUSTERED:,} values of {by}, but the runs have {count:,}"
        )
    values = scaled(features, scale or ("function" if by == "algorithm" else "all"))
    if by == "algorithm":
        profiles, shared = _profiles_on_shared_functions(values)
        notes += shared
    else:
        profiles = values.groupby(level=by).mean()
    distances = pdist(profiles)
    square = pd.DataFrame(squareform(distances), index=profiles.index, columns=profiles.index)
    return Clustering(by, profiles, square, hierarchy.ward(distances), notes)


def function_groups(archive: Archive, groups: int = 4) -> dict[int, str]:
    """Group functions that rank the archive's algorithms alike, as a target for `classify`.

    Each function ranks the algorithms by their AOCC, and Ward's method cuts the rankings into at
    most `groups` groups, numbered in the order of their first function.

    >>> da.classify(features, target=da.function_groups(archive, groups=2))
    """
    if groups < 2:
        raise DredesError(f"groups must be at least 2, not {groups}")
    table = aocc(archive)
    check_only_one(table, "suite", "dimension")
    table = table[table["main"]]
    scores = table.pivot(index="function_id", columns="entrant", values="aocc").dropna(axis=1)
    if min(scores.shape) < 2:
        raise DredesError(
            "grouping needs at least two functions, and two algorithms that ran on all of them; "
            f"the archive has {len(scores)} and {scores.shape[1]}"
        )
    clusters = hierarchy.fcluster(hierarchy.ward(pdist(scores.rank(axis=1))), groups, "maxclust")
    numbers = pd.factorize(clusters)[0] + 1
    return {int(f): f"group {number}" for f, number in zip(scores.index, numbers, strict=True)}


def _profiles_on_shared_functions(values: pd.DataFrame) -> tuple[pd.DataFrame, tuple[str, ...]]:
    """Each algorithm's mean, in which the same functions count, and count equally."""
    identity(values, "function_id")
    cells = values.groupby(level=["algorithm", "function_id"]).mean()
    present = cells.groupby(level="function_id").size()
    shared = present.index[present == len(cells.index.unique("algorithm"))]
    if shared.empty:
        raise DredesError("no function has runs of every algorithm; choose some with algorithms=")
    note = f"Only the {len(shared)} functions with runs of every algorithm were used."
    cells = cells[cells.index.isin(shared, level="function_id")]
    return cells.groupby(level="algorithm").mean(), (note,) if len(shared) < len(present) else ()

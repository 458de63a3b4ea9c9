"""Which of two entrants is better on a function."""

import numpy as np
import pandas as pd

from dredes_analysis.common.errors import DredesError
from dredes_analysis.querying.archive import Archive
from dredes_analysis.tables.arguments import choice, entrant_names, optional_count, solved_at
from dredes_analysis.tables.requirements import without_rivals
lazy from dredes_analysis.tables.rank_sums import with_verdicts

PROBLEM = ["suite", "dimension", "function_id"]


def compare(
    archive: Archive,
    budget: int | None = None,
    target: float | None = 1e-8,
    reference: str | None = None,
    pairs: str = "leader",
) -> pd.DataFrame:
    """Two-sided rank-sum tests on each function, of each entrant against the leader of `rank`.

    Name a `reference` to test against that entrant, or pass `pairs="all"` for every pair.
    Runs that reach the `target` precision are ordered by how soon, ahead of the others, which are
    ordered by their value at the `budget`; with `target=None` only values count. The default
    budget is the largest that both of a pair had.

    `effect` is the chance that a run of `entrant` beats one of `other_entrant`. `p_holm` is
    corrected within the `family` of tests on the function, and decides the `outcome` at the 5%
    level. Where that is "too few runs", `runs_needed` says how many would do.

    >>> da.compare(archive, reference="standard").query("outcome == 'better'")
    """
    if choice(pairs, "pairs", ("leader", "all")) == "all" and reference is not None:
        raise DredesError("give either a reference or pairs='all', not both")
    if not isinstance(reference, str | None):
        raise DredesError(f"the reference of compare is one entrant's name, not {reference!r}")
    table = archive.query(
        "compare",
        budget=optional_count(budget, "budget"),
        target=solved_at(target),
        reference=None if reference is None else entrant_names(archive, [reference])[0],
        pairs=pairs,
    )
    if table["effect"].isna().all():
        raise without_rivals(archive, "compare")
    table = with_verdicts(table, table.groupby(PROBLEM).ngroup(), table["tests"])
    against = "each against " if reference else "each against the leader, "
    family = (against + table["reference"].astype("str")).fillna("all pairs")
    family += np.where(table.pop("rivals") < table["tests"], ", corrected for all pairs", "")
    winner = table["entrant"].where(table["outcome"] == "better", table["other_entrant"])
    return table.assign(
        family=family, winner=winner.where(table["outcome"].isin(["better", "worse"]))
    )

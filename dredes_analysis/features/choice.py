"""Which features a selection's algorithms all support, and over how much of their runs."""

from collections import defaultdict
from statistics import median_low
from typing import NamedTuple

from dredes_analysis.features.black_box.reading import summaries
from dredes_analysis.features.tsfresh_settings import SERIES
from dredes_analysis.querying.archive import Archive
from dredes_analysis.store import Batch

MOST_EVALUATIONS, FEWEST_EVALUATIONS = 600, 50
MOST_GENERATIONS, FEWEST_GENERATIONS = 100, 20

Entrant = tuple[str, str]

SUPPORT = f"""
    WITH states AS (
        SELECT study, algorithm, dimension, function_id, instance, run, count(*) AS logged
        FROM iterations WHERE generation <= {MOST_GENERATIONS} AND isfinite({" + ".join(SERIES)})
        GROUP BY ALL HAVING logged = max(generation)
    ), kept AS (
        SELECT run_id, count(*) AS logged FROM points WHERE evaluations <= $evaluations GROUP BY ALL
    )
    SELECT study, algorithm,
           quantile_disc(CASE WHEN dimension > 0 THEN coalesce(states.logged, 0) ELSE 0 END, 0.5)
               AS generations,
           avg((coalesce(kept.logged, 0) >= least(evaluations, $evaluations))::INT) > 0.5 AS points
    FROM runs
    LEFT JOIN states USING (study, algorithm, dimension, function_id, instance, run)
    LEFT JOIN kept USING (run_id)
    GROUP BY ALL
"""


class Choice(NamedTuple):
    """Arguments for `extract_features`."""

    features: list[str]
    length: int | None
    evaluations: int | None

    @property
    def words(self) -> str:
        """What the features are made from, for a reader."""
        parts = [f"the state of CMA-ES in the first {self.length} generations"] * bool(self.length)
        if self.evaluations:
            what = "the objective values" + " and the points" * ("search" in self.features)
            parts.append(f"{what} of the first {self.evaluations} evaluations")
        return ", and ".join(parts)


def richest_features(archive: Archive) -> Choice | None:
    """The most that every algorithm of a selection supports, or None if all are too brief.

    An algorithm supports what most of its runs do. One whose runs have fewer than 50 evaluations
    has no say, and will be left out.

    >>> from dredes_analysis.features import richest_features
    >>> choice = richest_features(archive)
    >>> da.extract_features(archive, **choice._asdict())
    """
    if not (horizons := _horizons(archive.batches())):
        return None
    evaluations = min(horizons.values())
    support = archive.sql(SUPPORT, {"evaluations": evaluations}).set_index(["study", "algorithm"])
    support = support.loc[list(horizons)]
    length = int(support["generations"].min())
    of_points = ["values", "search", "landscape"] if support["points"].all() else []
    if length >= FEWEST_GENERATIONS:
        return Choice(["dynamics", *of_points], length, evaluations if of_points else None)
    return Choice(of_points or ["values"], None, evaluations)


def common_evaluations(batches: list[Batch]) -> int:
    """600, or what the algorithm with the smallest budget was given."""
    return min(_horizons(batches).values(), default=FEWEST_EVALUATIONS)


def _horizons(batches: list[Batch]) -> dict[Entrant, int]:
    """Up to how many evaluations each entrant's runs are known, unless that is very few."""
    by_entrant: dict[Entrant, list[float]] = defaultdict(list)
    for batch in batches:
        by_entrant[batch.cell[:2]] += [run.horizon for run in summaries(batch) if not run.cut_off]
    horizons = {}
    for entrant, known in by_entrant.items():
        typical = min(median_low(known or [0]), MOST_EVALUATIONS)
        if typical >= FEWEST_EVALUATIONS:
            # A stray short run must not shrink the description of all others.
            least = max(typical / 2, FEWEST_EVALUATIONS)
            horizons[entrant] = int(min(typical, *(each for each in known if each >= least)))
    return horizons

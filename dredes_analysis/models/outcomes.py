"""What each choice of algorithm would have given after a probe, with the probe paid for."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from dredes_analysis.common.checks import whole_number
from dredes_analysis.common.errors import DredesError
from dredes_analysis.features.checks import identity
from dredes_analysis.features.sets import EVALUATION_SETS
from dredes_analysis.models.runs import check_archive
from dredes_analysis.querying.archive import Archive

PROBLEM = ["function_id", "instance"]
SOLVED = 1e-8

VALUES = """
    SELECT run_id, entrant, found.suite, found.dimension, shared_function_id AS function_id,
           found.instance, found.run, measure, found.budget, loss, cut_short, evaluations
    FROM budget_values AS found
    JOIN (SELECT run_id, shared_function_id, evaluations FROM run_labels) USING (run_id)
"""
# The most evaluations that the features saw of a run, and the end of the last generation in them.
COSTS = """
    WITH own AS (
        SELECT entrant, generation, evaluations FROM iterations JOIN probes USING (run_id)
        WHERE generation <= $length OR evaluations <= $evaluations
    ),
    costs AS (
        SELECT entrant,
               greatest(max(evaluations) FILTER (generation = $length), $evaluations) AS cost
        FROM (SELECT DISTINCT entrant FROM probes) LEFT JOIN own USING (entrant)
        GROUP BY entrant
    )
    SELECT entrant, cost, coalesce(max(evaluations), cost) AS whole_generations
    FROM costs LEFT JOIN own USING (entrant)
    GROUP BY entrant, cost
"""
BUDGETS = """
    SELECT entrant, coalesce(max(allowance), max(evaluations)) AS most FROM run_results GROUP BY ALL
"""


class Probe(NamedTuple):
    """The first part of one algorithm's runs, and what could follow each of them."""

    name: str
    evaluations: int
    features: pd.DataFrame
    problems: np.ndarray  # each run's row in `Outcomes.losses`
    losses: pd.DataFrame  # for each run and candidate, at the end of the budget
    warm: pd.Series  # for each candidate, whether its runs begin with this very probe
    ended: pd.Series  # by problem, the losses of runs that were over before there were features


@dataclass(frozen=True)
class Outcomes:
    """Each candidate's mean loss on each problem, when it has the whole budget to itself."""

    archive: Archive
    features: pd.DataFrame
    budget: int
    runs: pd.DataFrame  # a row of VALUES at the budget for each run
    losses: pd.DataFrame
    measure: str
    notes: tuple[str, ...]

    @property
    def described(self) -> pd.DataFrame:
        """The runs that have features, on the problems in use."""
        runs = self.runs[self.runs.index.isin(identity(self.features, "run_id"))]
        return runs[runs.set_index(PROBLEM).index.isin(self.losses.index)]

    def probes(self, entrants: list[str], most: int) -> list[Probe]:
        """What follows the probes of some entrants. If there are too many, the shortest count."""
        costs = _costs(self.archive, self.features, self.described).loc[entrants]
        if (affordable := costs[costs["cost"] < self.budget]).empty:
            raise DredesError(
                f"the features describe {costs['cost'].min():,} evaluations, which leaves none of "
                f"the {self.budget:,} to choose for; describe fewer, or raise the budget"
            )
        costs = affordable.sort_values("cost", kind="stable").head(most)
        stages = {"shared": costs["whole_generations"], "probed": costs["cost"]}
        budgets = pd.DataFrame(stages | {"rest": self.budget - costs["cost"]})
        values = _values(self.archive, budgets.to_numpy().ravel().tolist())
        by_budget = dict(list(values.groupby("budget")["loss"]))
        return [
            self._after(
                name, at["probed"], self.runs.assign(**{k: by_budget[b] for k, b in at.items()})
            )
            for name, at in budgets.iterrows()
        ]

    def _after(self, entrant: str, cost: int, runs: pd.DataFrame) -> Probe:
        """`runs` has the losses when the probe ends, and with the `rest` of the budget."""
        finished = runs[runs["candidate"]]
        scaled = ("loss", "probed", "rest")
        runs = runs.assign(**{x: _on_scale(runs, x, finished, self.measure) for x in scaled})
        runs["problem"] = self.losses.index.get_indexer(runs.set_index(PROBLEM).index)
        runs = runs[runs["problem"] >= 0]
        own, described = (
            runs[runs["entrant"] == entrant],
            pd.Index(identity(self.features, "run_id")),
        )
        probes, others = own[own.index.isin(described)], own[~own.index.isin(described)]
        ended = others[others["candidate"] & (others["evaluations"] <= cost)]
        candidates = runs[runs["candidate"]].groupby("entrant")
        found = {name: _following(probes, candidates.get_group(name)) for name in self.losses}
        return Probe(
            name=entrant,
            evaluations=int(cost),
            features=self.features.iloc[described.get_indexer(probes.index)],
            problems=probes["problem"].to_numpy(),
            losses=pd.DataFrame({name: losses for name, (losses, _) in found.items()}),
            warm=pd.Series({name: warm for name, (_, warm) in found.items()}),
            ended=ended.set_index("problem")["loss"],
        )


def read_outcomes(features: pd.DataFrame, archive: Archive, budget: int | None) -> Outcomes:
    """The candidates are the archive's algorithms that were given the budget."""
    check_archive(archive)
    budget = whole_number(
        _common_budget(archive, features) if budget is None else budget, "budget", 2
    )
    described, runs = identity(features, "run_id"), _values(archive, [budget])
    selected = runs.index
    if not np.isin(described, selected).all():  # the probes may lie outside the selection
        archive = Archive(archive.path)
        runs = _values(archive, [budget])
    if (probes := runs[runs.index.isin(described)]).empty:
        raise DredesError("the archive holds no objective values of the runs that have features")
    if len(grounds := probes[["suite", "dimension"]].drop_duplicates()) > 1:
        raise DredesError("the features are of several suites or dimensions; select one")
    runs = runs[(runs[grounds.columns] == grounds.iloc[0]).all(axis=1)]
    wanted = runs.index.isin(selected)
    runs = runs.assign(candidate=wanted & ~runs["cut_short"])
    problems = len(runs[runs["candidate"]].groupby(PROBLEM))
    runs["candidate"] &= runs.set_index(PROBLEM).index.isin(probes.set_index(PROBLEM).index)
    finished = runs[runs["candidate"]]
    measure = (
        "log10 precision" if (finished["measure"] == "precision").all() else "share of better runs"
    )
    scaled = finished.assign(loss=_on_scale(finished, "loss", finished, measure))
    every = scaled.groupby([*PROBLEM, "entrant"])["loss"].mean().unstack()
    if (losses := _largest_complete(every)) is None:
        raise DredesError(
            f"choosing needs two algorithms that were given {budget:,} evaluations on the same "
            "problems as the runs that have features"
        )
    notes = []
    if absent := sorted(set(runs["entrant"][wanted]) - set(losses.columns)):
        notes.append(
            f"Not among the choices, since they lack runs of {budget:,} evaluations on some "
            f"instances: {', '.join(absent)}."
        )
    if lost := problems - len(losses):
        notes.append(f"{lost:,} of {problems:,} instances lack features or runs, and are left out.")
    return Outcomes(archive, features, budget, runs, losses, measure, tuple(notes))


def _extent(features: pd.DataFrame) -> dict[str, int | None]:
    """How many generations and evaluations the features describe."""
    extent = {name: features.attrs.get(name) for name in ("length", "evaluations")}
    sets = features.attrs.get("feature_set")
    by_evaluations = [
        str(each) in EVALUATION_SETS for each in (sets if isinstance(sets, list) else [sets])
    ]
    if not any(extent.values()) or (sets and not all(by_evaluations) and not extent["length"]):
        raise DredesError(
            "the features must describe the start of a run. Pass what extract_features gives for "
            "some length= or evaluations=, or put that number in features.attrs"
        )
    return extent


def _costs(archive: Archive, features: pd.DataFrame, probes: pd.DataFrame) -> pd.DataFrame:
    costs = archive.sql(COSTS, _extent(features), probes=probes[["entrant"]]).set_index("entrant")
    if costs.isna().any(axis=None):
        raise DredesError("the runs that have features do not say how many evaluations they took")
    return costs.astype(int)


def _common_budget(archive: Archive, features: pd.DataFrame) -> int:
    """The most that all were given, but for algorithms that ran no further than the probe."""
    budgets = archive.sql(BUDGETS).set_index("entrant")["most"].dropna()
    if budgets.empty:
        raise DredesError("the runs do not say how many evaluations they took")
    probes = archive.sql("SELECT run_id, entrant FROM run_results").set_index("run_id")
    probes = probes[probes.index.isin(identity(features, "run_id"))]
    least = _costs(archive, features, probes)["cost"].min() if len(probes) else 0
    return int(min(budgets[budgets > least], default=budgets.max()))


def _values(archive: Archive, budgets: list[int]) -> pd.DataFrame:
    return archive.sql(VALUES, budgets=sorted(set(budgets))).set_index("run_id").sort_index()


def _on_scale(runs: pd.DataFrame, column: str, finished: pd.DataFrame, measure: str) -> np.ndarray:
    """Losses that can be averaged over problems, whatever their objectives' units and offsets."""
    losses, scaled = runs[column].to_numpy(), np.full(len(runs), np.nan)
    final, others = finished["loss"].to_numpy(), finished.groupby(PROBLEM).indices
    for problem, rows in runs.groupby(PROBLEM).indices.items():
        known = np.sort(final[others.get(problem, [])])
        if measure == "log10 precision":
            # A run that has seen no number yet is as bad as the worst that has.
            worst = losses[rows].max(where=np.isfinite(losses[rows]), initial=SOLVED)
            worst = known.max(where=np.isfinite(known), initial=worst)
            scaled[rows] = np.log10(losses[rows].clip(SOLVED, worst))
        elif len(known):
            places = [known.searchsorted(losses[rows], side) for side in ("left", "right")]
            scaled[rows] = np.mean(places, axis=0) / len(known)  # a tie counts half
    return scaled


def _largest_complete(losses: pd.DataFrame) -> pd.DataFrame | None:
    """The largest table without gaps, so that an algorithm with a few runs costs no problems."""
    order = losses.count().sort_values(ascending=False, kind="stable").index
    tables = (losses[sorted(order[:count])].dropna() for count in range(len(order), 1, -1))
    return max((table for table in tables if len(table)), key=np.size, default=None)


def _following(probes: pd.DataFrame, runs: pd.DataFrame) -> tuple[np.ndarray, bool]:
    """One candidate's loss after each probe, and whether it continues the probe.

    It does if its runs of the same numbers have the same best values when the probe ends. If not,
    it starts afresh with the rest of the budget, and the probe's best value stands until beaten.
    """
    twins = probes[[*PROBLEM, "run"]].merge(runs, how="left", on=[*PROBLEM, "run"])
    paired = twins["shared"].notna().to_numpy()
    warm = bool(paired.any() and (twins["shared"] == probes["shared"].to_numpy())[paired].all())
    losses, others = np.zeros(len(probes)), runs.groupby(PROBLEM).indices
    probed, final = probes["probed"].to_numpy(), runs["loss" if warm else "rest"].to_numpy()
    for problem, rows in probes.groupby(PROBLEM).indices.items():
        losses[rows] = np.minimum.outer(probed[rows], final[others[problem]]).mean(axis=1)
    return np.where(paired & warm, twins["loss"], losses), warm

"""The runs that a section describes, and what several sections need to know about them."""

import copy
from collections.abc import Callable, Iterable
from typing import Any

import pandas as pd
lazy import ioh

from dredes_analysis import tables
from dredes_analysis.common.errors import DredesError, Failure
from dredes_analysis.plot.looks import in_display_order
from dredes_analysis.querying.archive import Archive
from dredes_analysis.reporting.wording import MOST_LISTED, counted, listed
from dredes_analysis.store import FIRST_NAMED_FUNCTION

SEED = 0
# Imported runs may not state their generations.
FEW_GENERATIONS, UNSTATED_GENERATIONS = 2_000_000, 100
# More algorithms than these make a figure unreadable, as lines and as rows.
MOST_LINES, MOST_ROWS = 16, 30
# A table's labels, in the order in which they lead its rows.
LABELS = ("algorithm", "other_algorithm", "after_algorithm", "function")
# Where one of these is the same in every row, it tells the reader nothing.
REDUNDANT = ("suite", "contest", "tier", "main", "dimension", "cut_short", "restarts_differ")
STUDIES = ("study", "other_study", "after_study")

RUNS = """
    SELECT run_id, study, algorithm, entrant, suite, dimension, shared_function_id AS function_id,
           function_name, evaluations, generations, cpu_seconds, cut_off, resets,
           precision IS NULL AS raw
    FROM run_labels JOIN (SELECT run_id, resets FROM runs) USING (run_id)
    ORDER BY run_id
"""


class Scope:
    """The runs of one suite, usually in one dimension, and perhaps one `contest` among them."""

    def __init__(self, archive: Archive) -> None:
        self.archive = archive
        self.contest: str | None = None
        self._known: dict[Any, Any] = {}

    def within(self, contest: str | None) -> Scope:
        narrowed = copy.copy(self)
        narrowed.contest = contest
        return narrowed

    def prepared(self) -> Scope:
        """This scope, knowing what many sections ask, so that no copy has to find it out again."""
        for compute in (_leaders_first, _function_names, _series):
            self.once(compute)
        return self

    def once[Result](self, compute: Callable[[Scope], Result]) -> Result:
        """`compute(self)`, or its refusal, remembered for all the contests of these runs."""
        return self._remembered(compute, lambda: compute(self.within(None)))

    def table(self, measure: Callable[..., pd.DataFrame], **arguments: Any) -> pd.DataFrame:
        """The rows of a measure that belong to this contest."""
        key = measure, repr(arguments)
        table = self._remembered(key, lambda: measure(self.archive, **arguments))
        if self.contest is not None and "contest" in table:
            table = table[table["contest"] == self.contest]
            if table.empty:
                raise DredesError("the runs of this contest did not log their evaluations")
        return table

    def _remembered[Result](self, key: Any, compute: Callable[[], Result]) -> Result:
        if key not in self._known:
            try:
                self._known[key] = compute()
            except Failure:
                raise
            except DredesError as refusal:
                self._known[key] = refusal
        if isinstance(self._known[key], DredesError):
            raise self._known[key]
        return self._known[key]

    @property
    def runs(self) -> pd.DataFrame:
        """A row for each run, with the name of its `entrant`."""
        return self.once(_runs)

    @property
    def algorithms(self) -> list[str]:
        """The entrants' names, the best ranked first."""
        return self.once(_leaders_first)

    @property
    def small(self) -> bool:
        return self.runs["generations"].fillna(UNSTATED_GENERATIONS).sum() < FEW_GENERATIONS

    @property
    def crowded(self) -> bool:
        return len(self.algorithms) > MOST_ROWS

    @property
    def modelled(self) -> list[str]:
        """The entrants whose behaviour is described: all of them, or the leaders of a crowd."""
        return self.algorithms[:MOST_LINES] if self.crowded else self.algorithms

    @property
    def series(self) -> list[str]:
        """Those that any run has logged."""
        return self.once(_series)

    @property
    def function_names(self) -> dict[int, str]:
        return self.once(_function_names)

    def function(self, function_id: int) -> str:
        return self.function_names.get(function_id, f"f{function_id}")

    def functions(self, function_ids: Iterable[int]) -> str:
        return listed(map(self.function, sorted(set(function_ids))))

    def relabelled(self, table: pd.DataFrame) -> pd.DataFrame:
        """A table of runs with the entrant's name, and the function's number across studies."""
        labels = self.runs.set_index("run_id").loc[table["run_id"], ["entrant", "function_id"]]
        return table.assign(**labels.set_axis(table.index))

    def ends(self, time: str) -> pd.Series:
        """The median `evaluations` or `generations` of each entrant's runs on each function."""
        complete = self.runs[~self.runs["cut_off"]]
        return complete.groupby(["entrant", "function_id"])[time].median()

    def leading(self, table: pd.DataFrame, most: int = MOST_LINES) -> tuple[pd.DataFrame, str]:
        """The rows of few enough algorithms to draw, and a sentence if that is not all of them."""
        present = set(table["entrant"])
        if len(present) <= most:
            return table, ""
        shown = [name for name in self.algorithms if name in present][:most]
        return table[table["entrant"].isin(shown)], (
            f" Only the first {most} of the {len(present)} algorithms are drawn, in the order of "
            "the ranking; the tables and the explorer have them all."
        )

    def selecting(self, names: Iterable[str]) -> Archive:
        """The runs of these entrants, and of any that share their algorithm's name."""
        chosen = self.runs[self.runs["entrant"].isin(list(names))]
        if len(chosen) == len(self.runs):
            return self.archive
        return self.archive.select(algorithm=chosen["algorithm"].unique())

    def runs_of(self, name: str) -> Archive:
        own = self.runs[self.runs["entrant"] == name].iloc[0]
        return self.archive.select(study=own["study"], algorithm=own["algorithm"])

    def basis(self, run_ids: Iterable[str]) -> str:
        """A sentence for a finding that rests on these runs, unless they are all of them."""
        used = self.runs["run_id"].isin(list(run_ids))
        if used.all():
            return ""
        present = in_display_order(self.runs["entrant"][used])
        absent = in_display_order(set(self.algorithms) - set(present))
        whose = f", none of them of {listed(absent, ' or ')}" if absent else ""
        if min(len(absent), len(present)) > MOST_LISTED:
            whose = f", those of {len(present)} of the {len(self.algorithms)} algorithms"
        elif len(absent) > len(present):
            whose = f", all of them of {listed(present)}"
        return f" This rests on {used.sum():,} of the {counted(len(used), 'run')}{whose}."

    def readable(self, table: pd.DataFrame) -> pd.DataFrame:
        """The table led by its labels, without the columns that are empty or redundant."""
        for side in ("", "other_", "after_"):
            if f"{side}entrant" in table:
                table = table.drop(columns=f"{side}algorithm", errors="ignore")
                table = table.rename(columns={f"{side}entrant": f"{side}algorithm"})
        needless = [key for key in table.filter(REDUNDANT) if table[key].nunique() <= 1]
        if self.runs["study"].nunique() == 1:
            needless += table.filter(STUDIES).columns.tolist()
        table = table.drop(columns=needless).dropna(axis=1, how="all")
        if "function_id" in table:
            table = table.assign(function=table["function_id"].map(self.function))
        labels = table.filter(LABELS).columns
        return table[[*labels, *table.columns.drop(labels)]]


def _runs(scope: Scope) -> pd.DataFrame:
    return scope.archive.sql(RUNS)


def _series(scope: Scope) -> list[str]:
    """Looking at a crowd's every file is slow, so there one algorithm stands for its study."""
    firsts = scope.runs.drop_duplicates("study")["entrant"]
    return tables.available_series(scope.selecting([*scope.modelled, *firsts]))


def _leaders_first(scope: Scope) -> list[str]:
    everyone = in_display_order(scope.runs["entrant"])
    try:
        ranking = scope.table(tables.rank)
    except Failure:
        raise
    except DredesError:
        return everyone
    places = pd.factorize(ranking["contest"])[0]
    ranked = ranking.assign(place=places).sort_values(["place", "tier", "mean_rank"])
    return list(dict.fromkeys([*ranked.dropna(subset="mean_rank")["entrant"], *everyone]))


def _function_names(scope: Scope) -> dict[int, str]:
    names = scope.runs.groupby("function_id")["function_name"].first()
    if names.isna().any() and (scope.runs["suite"] == "bbob").all():
        # COCO's files give only numbers.
        names = names.fillna(pd.Series(ioh.problem.BBOB.problems))

    # The number of an own problem is only its place in a study.
    is_own = (scope.runs["suite"] == "custom").all()

    def label(number: int, name: Any) -> str:
        if pd.isna(name) or name == f"f{number}":
            return f"f{number}"
        return name if is_own or number >= FIRST_NAMED_FUNCTION else f"f{number} {name}"

    return {number: label(number, name) for number, name in names.items()}

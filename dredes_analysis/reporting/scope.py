"""The runs that a section describes, and what several sections need to know about them."""

import warnings
from collections.abc import Iterable
from functools import cached_property

import numpy as np
import pandas as pd

from dredes_analysis import features
from dredes_analysis.common.errors import DredesError
from dredes_analysis.plot.looks import in_display_order
from dredes_analysis.querying.archive import Archive
from dredes_analysis.reporting.wording import counted, listed
from dredes_analysis.tables.layouts import named_functions

FEATURE_SET = "dynamics"
LONGEST, SHORTEST = 100, 20
# Generations are described as far as all but this share of the runs got.
STOPPED_EARLY = 0.1
MOST_MODELLED_RUNS = 30_000
SEED = 0


class Scope:
    """A selection of runs, usually one study in one dimension."""

    def __init__(self, archive: Archive) -> None:
        self.archive = archive

    @cached_property
    def algorithms(self) -> list[str]:
        return in_display_order(batch.cell.algorithm for batch in self.archive.batches())

    @cached_property
    def function_names(self) -> dict[int, str]:
        return named_functions(self.archive)

    def function(self, function_id: int) -> str:
        return self.function_names.get(function_id, f"f{function_id}")

    def functions(self, function_ids: Iterable[int]) -> str:
        return listed(map(self.function, sorted(set(function_ids))))

    def readable(self, table: pd.DataFrame) -> pd.DataFrame:
        """The table without the columns that its chapter's title gives, and with function names."""
        known = [key for key in ("suite", "study", "other_study", "dimension") if key in table]
        if table.filter(["study", "other_study"]).stack().nunique() > 1:
            known = [key for key in known if "study" not in key]
        table = table.drop(columns=[key for key in known if table[key].nunique() <= 1])
        if self.function_names and "function_id" in table:
            place = table.columns.get_loc("function_id") + 1
            table.insert(place, "function", table["function_id"].map(self.function))
        return table

    @cached_property
    def _optimum_known(self) -> dict[int, bool]:
        query = "SELECT function_id, bool_and(measure = 'precision') FROM run_results GROUP BY ALL"
        return dict(self.archive.sql(query).to_numpy(object).tolist())

    @property
    def has_every_optimum(self) -> bool:
        return set(self._optimum_known.values()) == {True}

    @property
    def with_optimum(self) -> tuple[Archive, list[str]]:
        """The functions on which the standard targets mean something, and a note of the others."""
        if self.has_every_optimum:
            return self.archive, []
        known = [function for function, stated in self._optimum_known.items() if stated]
        if not known:
            raise DredesError(
                "the standard targets are distances to the optimum, which these runs do not "
                "state; from Python, the performance measures take targets of your own"
            )
        unknown = self.functions(self._optimum_known.keys() - known)
        note = f"Left out for lack of a known optimum: {unknown}."
        return self.archive.select(function_id=known), [note]

    @cached_property
    def length(self) -> int:
        """How many generations the features describe."""
        query = "SELECT coalesce(quantile_disc(generations, ?), ?) FROM runs"
        reached = int(self.archive.sql(query, [STOPPED_EARLY, LONGEST]).iloc[0, 0])
        return max(SHORTEST, min(LONGEST, reached))

    @property
    def features(self) -> pd.DataFrame:
        if isinstance(self._features_or_refusal, DredesError):
            raise self._features_or_refusal
        return self._features_or_refusal

    @cached_property
    def _features_or_refusal(self) -> pd.DataFrame | DredesError:
        """Finding that no run has features can take as long as extracting them."""
        try:
            # `feature_notes` says the same as the warning, where the reader will see it.
            with warnings.catch_warnings(action="ignore", category=features.RunsLeftOut):
                return features.extract_features(self.archive, FEATURE_SET, self.length)
        except DredesError as refusal:
            return refusal

    @property
    def feature_notes(self) -> list[str]:
        frame = self.features
        return [
            f"A run is described by {frame.shape[1]} “{FEATURE_SET}” features of its first "
            f"{self.length} generations.",
            *(
                f"Left out: {counted(count, 'run')} ({reason})."
                for reason, count in frame.attrs["left_out"].items()
            ),
        ]

    @cached_property
    def sample(self) -> tuple[pd.DataFrame, list[str]]:
        """Features of few enough runs to model in a minute, and notes that say which."""
        frame = self.features
        if len(frame) <= MOST_MODELLED_RUNS:
            return frame, self.feature_notes
        shuffled = frame.iloc[np.random.default_rng(SEED).permutation(len(frame))]
        cells = shuffled.groupby(level=["algorithm", "function_id"])
        each = max(MOST_MODELLED_RUNS // cells.ngroups, 2)
        sample = frame[frame.index.isin(cells.head(each).index)]
        note = (
            f"To save time, the model sees a seeded sample of {len(sample):,} of the "
            f"{len(frame):,} runs, up to {each} of each algorithm on each function."
        )
        return sample, [*self.feature_notes, note]

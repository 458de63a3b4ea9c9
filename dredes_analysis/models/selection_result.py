"""What `select_algorithm` returns: the held-out choices, and the gap that they close."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from dredes_analysis.common.parallel import status
from dredes_analysis.models.fitted import FittedModel

RESAMPLES = 2_000


@dataclass(frozen=True, repr=False, eq=False)
class AlgorithmSelection:
    """The result of `select_algorithm`. Losses are lower the better, and in units of `measure`.

    Attributes:
        choices: A row per held-out function and instance: its `fold`, the `algorithm` chosen most
            often there, and the losses of that choice (`chosen`), of the `single_best`, of the
            `virtual_best`, and of the algorithm that did best on that function (`lookup`).
            `probed` is false where the selector declined to choose.
        algorithms: A row per candidate: its mean `loss` on its own, the share of problems on which
            it was `chosen`, and whether it continues the probe (`warm_start`).
        single_best_algorithm: The candidate with the least mean loss over all the problems.
        probe: The algorithm whose first `probe_evaluations` the fitted selector looks at.
        held_out: "instances" or "functions", or what the folds of your splitter kept apart.
        notes: Sentences to show beside the result.
    """

    choices: pd.DataFrame
    algorithms: pd.DataFrame
    single_best_algorithm: str
    probe: str
    probe_evaluations: int
    budget: int
    measure: str
    held_out: str
    notes: tuple[str, ...]
    _fit: Callable[[], FittedModel]

    @property
    def per_function(self) -> pd.DataFrame:
        """The mean losses of `choices` on each function."""
        losses = ["single_best", "chosen", "virtual_best", "lookup"]
        return self.choices.groupby("function_id")[losses].mean().reset_index()

    @property
    def single_best(self) -> float:
        """The mean loss of always running the algorithm that did best in the training folds."""
        return float(self.per_function["single_best"].mean())

    @property
    def virtual_best(self) -> float:
        """The mean loss of running each instance's best algorithm, known with hindsight."""
        return float(self.per_function["virtual_best"].mean())

    @property
    def chosen(self) -> float:
        """The mean loss of probing and then choosing, within the same budget."""
        return float(self.per_function["chosen"].mean())

    @property
    def gap_closed(self) -> float:
        """How far the choices get from the single best (0) to the virtual best (1)."""
        return float(self._gap_closed(self.per_function.mean(), "chosen"))

    @property
    def baseline(self) -> float:
        """The gap closed without features, by looking up the function if the folds allow."""
        return max(float(self._gap_closed(self.per_function.mean(), "lookup")), 0.0)

    @property
    def interval(self) -> tuple[float, float]:
        """A 95% bootstrap interval of `gap_closed`, over the functions or else the instances."""
        units = self.per_function if len(self.per_function) > 1 else self.choices
        draws = np.random.default_rng(0).integers(len(units), size=(RESAMPLES, len(units)))
        losses = ["single_best", "chosen", "virtual_best"]
        means = pd.DataFrame({name: units[name].to_numpy()[draws].mean(axis=1) for name in losses})
        low, high = self._gap_closed(means.query("single_best > virtual_best"), "chosen").quantile(
            [0.025, 0.975]
        )
        return float(low), float(high)

    def fit(self) -> FittedModel:
        """The selector, fitted to all problems. It names an algorithm for runs of `probe`."""
        with status("Fitting the selector"):
            return self._fit()

    @staticmethod
    def _gap_closed(losses: Any, name: str) -> Any:
        return (losses["single_best"] - losses[name]) / (
            losses["single_best"] - losses["virtual_best"]
        )

    def __repr__(self) -> str:
        low, high = self.interval
        headline = (
            f"AlgorithmSelection among {len(self.algorithms)} at {self.budget:,} evaluations: "
            f"{self.gap_closed:.0%} of the gap closed ({low:.0%} to {high:.0%}; baseline "
            f"{self.baseline:.0%}); {self.held_out} held out"
        )
        losses = (
            f"Mean {self.measure}: single best {self.single_best:.2f}, chosen {self.chosen:.2f}, "
            f"virtual best {self.virtual_best:.2f}."
        )
        return "\n  ".join([headline, losses, *self.notes])

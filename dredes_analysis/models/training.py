"""Fitting one model: imputing, selecting and learning from the training runs alone."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
lazy from sklearn.base import clone

from dredes_analysis.common.errors import DredesError
from dredes_analysis.common.parallel import status
from dredes_analysis.models.familiarity import learn_familiarity
from dredes_analysis.models.fitted import FittedModel
from dredes_analysis.models.scaling import bounded, filled, medians


class Learner(NamedTuple):
    """The unfitted steps."""

    estimator: Any
    selector: Any = None
    seed: int = 0
    scaled_per_function: bool = False


@dataclass(frozen=True, repr=False, eq=False)
class Training:
    """Runs, their labels, and the steps to learn from any subset of them."""

    features: pd.DataFrame
    labels: np.ndarray
    target: str
    learner: Learner
    tested: pd.DataFrame | None = None  # a classifier's predictions in cross-validation

    def fit(self, rows: np.ndarray) -> FittedModel:
        """Impute, select and fit, learning from these rows alone."""
        features, labels = self.features.iloc[rows], self.labels[rows]
        values = bounded(features)
        replacements = pd.Series(medians(values), index=features.columns)
        values = filled(values, replacements.to_numpy())
        inputs = pd.DataFrame(values, index=features.index, columns=features.columns, copy=False)
        if self.learner.selector is not None:
            kept = self._seeded(self.learner.selector).fit(inputs, labels).get_support()
            if not kept.any():
                raise DredesError("the selector kept no feature in one fold; relax its settings")
            inputs, replacements = inputs.loc[:, kept], replacements[kept]
        return FittedModel(
            extraction=dict(features.attrs),
            scaled_per_function=self.learner.scaled_per_function,
            estimator=self._seeded(self.learner.estimator).fit(inputs, labels),
            target=self.target,
            replacements=replacements,
        )

    @cached_property
    def fitted(self) -> FittedModel:
        with status("Fitting the model to all runs"):
            model = self.fit(np.arange(len(self.labels)))
        if self.tested is None:
            return model
        familiarity = learn_familiarity(model.inputs(self.features), self.labels, self.tested)
        return replace(model, familiarity=familiarity)

    def _seeded(self, step: Any) -> Any:
        """A fresh copy of a step, with the seed wherever it has no seed of its own."""
        unseeded = [
            name
            for name, value in step.get_params().items()
            if name.rpartition("__")[2] == "random_state" and value is None
        ]
        return clone(step).set_params(**dict.fromkeys(unseeded, self.learner.seed))

"""Fitting one model, applying it to other runs, and saving it."""

import io
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import pandas as pd

from dredes_analysis.common.errors import DredesError
from dredes_analysis.common.files import write_atomically
from dredes_analysis.common.parallel import status
from dredes_analysis.features.checks import check_features
from dredes_analysis.models.scaling import bounded, filled, medians
from dredes_analysis.querying.archive import Archive

RESEMBLANCE_KEYS = ("study", "algorithm", "dimension")


@dataclass(frozen=True, repr=False, eq=False)
class FittedModel:
    """An estimator with everything that it learned from its training runs.

    Attributes:
        estimator: The fitted scikit-learn estimator.
        target: What it predicts.
        replacements: What stands in for a missing value of each feature that it uses.
        extraction: The `attrs` of its training features, such as `feature_set` and `length`.
        scaled_per_function: Whether those features were scaled within each function.
    """

    estimator: Any
    target: str
    replacements: pd.Series
    extraction: dict[str, Any]
    scaled_per_function: bool

    def inputs(self, features: pd.DataFrame) -> pd.DataFrame:
        """The features as the estimator takes them: its columns, finite and without gaps."""
        columns = self.replacements.index
        if len(missing := columns.difference(features.columns)):
            raise DredesError(
                f"the features lack {len(missing)} of the model's columns, such as {missing[0]!r}; "
                "extract the set that the model was trained on"
            )
        values = filled(bounded(features[columns]), self.replacements.to_numpy())
        return pd.DataFrame(values, index=features.index, columns=columns, copy=False)

    def predict(self, runs: Archive | pd.DataFrame) -> pd.Series:
        """The prediction for each run of an archive or of a feature frame.

        >>> model.predict(da.Archive("other").select(dimension=10))
        """
        inputs = self.inputs(self.features_of(runs))
        return pd.Series(self.estimator.predict(inputs), index=inputs.index, name="predicted")

    def resemblance(self, runs: Archive | pd.DataFrame) -> pd.DataFrame:
        """Which known labels the runs of each study, algorithm and dimension are given.

        The columns are those three, `resembles`, `runs` and `share`, the commonest label first.
        `probability` is how sure the model was on average; it is low for runs unlike any label.

        >>> classify(features).fit().resemblance(da.Archive("other"))
        """
        if not hasattr(self.estimator, "classes_"):
            raise DredesError("resemblance needs a classifier; use predict with a regression")
        features = self.features_of(runs)
        votes = self.predict(features).rename("resembles").reset_index().assign(probability=np.nan)
        if hasattr(self.estimator, "predict_proba"):
            votes["probability"] = self.estimator.predict_proba(self.inputs(features)).max(axis=1)
        keys = [key for key in RESEMBLANCE_KEYS if key in votes]
        if not keys:
            raise DredesError(f"the features' index needs one of {', '.join(RESEMBLANCE_KEYS)}")
        by_label = votes.groupby([*keys, "resembles"])["probability"]
        table = by_label.agg(runs="size", probability="mean").reset_index()
        table["share"] = table["runs"] / table.groupby(keys)["runs"].transform("sum")
        ascending = [True] * len(keys) + [False]
        return table.sort_values([*keys, "runs"], ascending=ascending, ignore_index=True)

    def features_of(self, runs: Archive | pd.DataFrame) -> pd.DataFrame:
        """Features of other runs that are comparable with the training runs'."""
        if self.scaled_per_function:
            raise DredesError(
                "this model learned from features scaled per function, which other runs do not "
                "share; classify again without scale="
            )
        length = self.extraction.get("length")
        if isinstance(runs, Archive):
            from dredes_analysis.features import extract_features

            if self.extraction.get("feature_set") is None:
                raise DredesError(
                    "the model does not know how its features were made; pass features, "
                    "extracted in the same way, in place of the archive"
                )
            return extract_features(runs, features=self.extraction["feature_set"], length=length)
        check_features(runs, separated=RESEMBLANCE_KEYS)
        if "length" in self.extraction and runs.attrs.get("length", length) != length:
            raise DredesError(
                f"the model learned from length={length}, but these features have "
                f"length={runs.attrs['length']}; extract them again, or pass the archive"
            )
        return runs

    def save(self, path: str | Path) -> None:
        """Write the model to a file that `load_model` reads.

        >>> classify(features).fit().save("variants.joblib")
        """
        buffer = io.BytesIO()
        with status("Saving the model"):
            joblib.dump((version("dredes"), self), buffer, compress=1)
        write_atomically(Path(path).expanduser(), buffer.getbuffer())

    def __repr__(self) -> str:
        return (
            f"FittedModel of {self.target}: {type(self.estimator).__name__} "
            f"on {len(self.replacements)} features"
        )


def load_model(path: str | Path) -> FittedModel:
    """Read a saved model. The file is a pickle, which can run code: load only your own.

    >>> load_model("variants.joblib").resemblance(da.Archive("other"))
    """
    try:
        saved_by, model = joblib.load(Path(path).expanduser())
    except Exception as error:  # A damaged pickle can raise anything.
        raise DredesError(f"cannot read a model from {path}: {error!r}") from None
    if not isinstance(model, FittedModel):
        raise DredesError(f"{path} holds a {type(model).__name__}, not a model saved by dredes")
    if saved_by != version("dredes"):
        raise DredesError(
            f"{path} was saved by dredes {saved_by}, whose features may differ from those of "
            f"{version('dredes')}; fit it again"
        )
    return model


@dataclass(frozen=True, repr=False, eq=False)
class Training:
    """Runs, their labels, and the unfitted steps to learn from any subset of them."""

    features: pd.DataFrame
    labels: np.ndarray
    target: str
    estimator: Any
    selector: Any
    seed: int
    scaled_per_function: bool = False

    def fit(self, rows: np.ndarray) -> FittedModel:
        """Impute, select and fit, learning from these rows alone."""
        features, labels = self.features.iloc[rows], self.labels[rows]
        values = bounded(features)
        replacements = pd.Series(medians(values), index=features.columns)
        values = filled(values, replacements.to_numpy())
        inputs = pd.DataFrame(values, index=features.index, columns=features.columns, copy=False)
        if self.selector is not None:
            kept = self._seeded(self.selector).fit(inputs, labels).get_support()
            if not kept.any():
                raise DredesError("the selector kept no feature in one fold; relax its settings")
            inputs, replacements = inputs.loc[:, kept], replacements[kept]
        return FittedModel(
            estimator=self._seeded(self.estimator).fit(inputs, labels),
            target=self.target,
            replacements=replacements,
            extraction=dict(features.attrs),
            scaled_per_function=self.scaled_per_function,
        )

    @cached_property
    def fitted(self) -> FittedModel:
        with status("Fitting the model to all runs"):
            return self.fit(np.arange(len(self.labels)))

    def _seeded(self, step: Any) -> Any:
        """A fresh copy of a step, with `seed` wherever it has no seed of its own."""
        from sklearn.base import clone

        unseeded = [
            name
            for name, value in step.get_params().items()
            if name.rpartition("__")[2] == "random_state" and value is None
        ]
        return clone(step).set_params(**dict.fromkeys(unseeded, self.seed))

"""Fitted models: applying them to other runs, and saving them."""

import io
import pickle
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import cloudpickle
import joblib
import numpy as np
import pandas as pd

from dredes_analysis import forest
from dredes_analysis.common.errors import DredesError, did_you_mean
from dredes_analysis.common.files import write_atomically
from dredes_analysis.common.parallel import status
from dredes_analysis.features import check_comparable
from dredes_analysis.features.checks import check_features, identity
from dredes_analysis.models.familiarity import NONE_OF_THESE, Familiarity
from dredes_analysis.models.scaling import bounded, filled
from dredes_analysis.querying.archive import Archive
lazy from dredes_analysis.features import extract_like

RESEMBLANCE_KEYS = ("study", "algorithm", "dimension")


@dataclass(frozen=True, repr=False, eq=False)
class Model:
    """What a model keeps in order to describe other runs as its training runs were described.

    Attributes:
        extraction: The `attrs` of its training features, such as `feature_set` and `length`.
        scaled_per_function: Whether those features were scaled within each function.
    """

    extraction: dict[str, Any]
    scaled_per_function: bool

    def features_of(self, runs: Archive | pd.DataFrame) -> pd.DataFrame:
        """Features of other runs that are comparable with the training runs'."""
        if self.scaled_per_function:
            raise DredesError(
                "this model learned from features scaled per function, which other runs do not "
                "share; classify again without scale="
            )
        if isinstance(runs, Archive):
            if self.extraction.get("feature_set") is None:
                raise DredesError(
                    "the model does not know how its features were made; pass features, "
                    "extracted in the same way, in place of the archive"
                )
            return extract_like(runs, self.extraction)
        check_features(runs, separated=RESEMBLANCE_KEYS)
        check_comparable(self.extraction, runs)
        return runs

    def save(self, path: str | Path) -> None:
        """Write the model to a file that `load_model` reads.

        >>> da.classify(features, folds=2).fit().save("variants.joblib")
        """
        buffer = io.BytesIO()
        with status("Saving the model"):
            try:
                # Unlike pickle, this keeps the code of a script's own functions, not their names.
                pickled = cloudpickle.dumps(self)
            except (pickle.PicklingError, TypeError) as error:
                raise DredesError(
                    f"the model holds something that cannot be saved: {error}"
                ) from None
            joblib.dump((version("dredes"), pickled), buffer, compress=1)
        write_atomically(Path(path).expanduser(), buffer.getbuffer())


@dataclass(frozen=True, repr=False, eq=False)
class FittedModel(Model):
    """An estimator with everything that it learned from its training runs.

    Attributes:
        estimator: The fitted scikit-learn estimator.
        target: What it predicts.
        replacements: What stands in for a missing value of each feature that it uses.
        familiarity: What a classifier's training runs of each label were like.
    """

    estimator: Any
    target: str
    replacements: pd.Series
    familiarity: Familiarity | None = None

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

    def answers(self, inputs: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        """Each row's prediction, and how sure a classifier is of it (NaN if it does not say)."""
        if not hasattr(self.estimator, "predict_proba"):
            return self.estimator.predict(inputs), np.full(len(inputs), np.nan)
        shares = self.estimator.predict_proba(inputs)
        # Other classifiers may predict another label than the most probable.
        if isinstance(self.estimator, forest.ForestClassifier):
            return self.estimator.classes_[shares.argmax(axis=1)], shares.max(axis=1)
        return self.estimator.predict(inputs), shares.max(axis=1)

    def predict(self, runs: Archive | pd.DataFrame) -> pd.Series:
        """The prediction for each run of an archive or of a feature frame.

        >>> da.classify(features, folds=2).fit().predict(archive.select(function_id=1))
        """
        inputs = self.inputs(self.features_of(runs))
        return pd.Series(self.estimator.predict(inputs), index=inputs.index, name="predicted")

    def resemblance(self, runs: Archive | pd.DataFrame) -> pd.DataFrame:
        """Which known label the runs of each study, algorithm and dimension are like, if any.

        The columns are those three, `resembles`, `runs`, the model's mean `probability` and the
        `share` of the runs, the commonest answer first. A run that is unlike the training runs of
        its likeliest label resembles "none of these".

        >>> da.classify(features, folds=2).fit().resemblance(archive.select(algorithm="msr"))
        """
        if self.familiarity is None:
            raise DredesError("resemblance needs a result of classify; use predict")
        inputs = self.inputs(self.features_of(runs))
        labels, probability = self.answers(inputs)
        familiar = self.familiarity.accepts(inputs, labels, probability)
        votes = inputs.index.to_frame(index=False).assign(
            resembles=np.where(familiar, labels.astype(object), NONE_OF_THESE),
            probability=probability,
        )
        keys = [key for key in RESEMBLANCE_KEYS if key in votes]
        if not keys:
            raise DredesError(f"the features' index needs one of {', '.join(RESEMBLANCE_KEYS)}")
        by_label = votes.groupby([*keys, "resembles"], sort=False)["probability"]
        table = by_label.agg(runs="size", probability="mean").reset_index()
        table["share"] = table["runs"] / table.groupby(keys)["runs"].transform("sum")
        ascending = [True] * len(keys) + [False]
        return table.sort_values([*keys, "runs"], ascending=ascending, ignore_index=True)

    def __repr__(self) -> str:
        return (
            f"FittedModel of {self.target}: {type(self.estimator).__name__} "
            f"on {len(self.replacements)} features"
        )


@dataclass(frozen=True, repr=False, eq=False)
class FittedModels(Model):
    """A separate model for each value of `per`, for each output, or for both.

    Attributes:
        per: The identity column whose value chooses a run's model, or None.
        models: By value of `per`, then by output; also found as `fitted["active"]`.
    """

    per: str | None
    models: dict[tuple[Any, ...], FittedModel]

    def __getitem__(self, key: Any) -> FittedModel:
        return self.models[key if isinstance(key, tuple) else (key,)]

    def with_their_runs(self, features: pd.DataFrame) -> Iterator[tuple[FittedModel, np.ndarray]]:
        """Each model that some of these runs belong to, with their rows."""
        if self.per is None:
            yield from ((model, np.arange(len(features))) for model in self.models.values())
            return
        values, known = identity(features, self.per), dict.fromkeys(key[0] for key in self.models)
        for value in pd.unique(values).tolist():
            if value not in known:
                raise DredesError(
                    f"no model is for {self.per} {value!r}{did_you_mean(value, known)}"
                )
        for key, model in self.models.items():
            if len(rows := np.flatnonzero(values == key[0])):
                yield model, rows

    def predict(self, runs: Archive | pd.DataFrame) -> pd.Series | pd.DataFrame:
        """Each run's prediction by its own model; with several outputs, a column for each.

        >>> da.classify(features, per="function_id", folds=2).fit().predict(features)
        """
        features = self.features_of(runs)
        outputs: dict[str, list[pd.Series]] = {}
        for model, rows in self.with_their_runs(features):
            part = model.estimator.predict(model.inputs(features.iloc[rows]))
            outputs.setdefault(model.target, []).append(pd.Series(part, rows))
        columns = {name: pd.concat(parts).sort_index() for name, parts in outputs.items()}
        table = pd.DataFrame(columns).set_axis(features.index)
        return table if len(columns) > 1 else table.iloc[:, 0].rename("predicted")

    def resemblance(self, runs: Archive | pd.DataFrame) -> pd.DataFrame:
        """Each model's `resemblance` of its own runs, led by `per` and the `output`."""
        features, tables = self.features_of(runs), []
        for model, rows in self.with_their_runs(features):
            key = {self.per: identity(features, self.per)[rows[0]]} if self.per else {}
            table = model.resemblance(features.iloc[rows]).assign(**key, output=model.target)
            tables.append(table[list(dict.fromkeys([*key, "output", *table.columns]))])
        return pd.concat(tables, ignore_index=True)

    def __repr__(self) -> str:
        targets = ", ".join(dict.fromkeys(model.target for model in self.models.values()))
        return f"{len(self.models)} FittedModels of {targets}" + f" per {self.per}" * bool(self.per)


def load_model(path: str | Path) -> Any:
    """Read a saved model. The file is a pickle, which can run code: load only your own.

    >>> da.classify(features, folds=2).fit().save("variants.joblib")
    >>> da.load_model("variants.joblib").resemblance(archive.select(algorithm="msr"))
    """
    try:
        saved_by, pickled = joblib.load(Path(path).expanduser())
        model = pickle.loads(pickled) if saved_by == version("dredes") else None
    except Exception as error:  # A damaged pickle can raise anything.
        raise DredesError(f"cannot read a model from {path}: {error!r}") from None
    if model is None:
        raise DredesError(
            f"{path} was saved by dredes {saved_by}, whose features may differ from those of "
            f"{version('dredes')}; fit it again"
        )
    if not isinstance(model, Model):
        raise DredesError(f"{path} holds a {type(model).__name__}, not a model saved by dredes")
    return model

"""Feature extraction as the first step of a scikit-learn pipeline."""

import warnings
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from dredes_analysis.common.errors import DredesError
from dredes_analysis.features.checks import LARGEST
from dredes_analysis.features.extraction import extract_features
from dredes_analysis.features.reasons import RunsLeftOut
from dredes_analysis.features.sets import Features
from dredes_analysis.features.tsfresh_settings import SeriesNames
from dredes_analysis.querying.archive import Archive


class FeatureExtractor(TransformerMixin, BaseEstimator):
    """Turns runs into their features, with the arguments of `extract_features`.

    `X` is either an `Archive`, whose runs come in the order of their identity, or runs of
    `archive`: their ids, or a table with a `run_id` column or index level. Only the second kind
    can be split by cross-validation. Every run must have features, so that rows match labels.

    >>> from sklearn.pipeline import make_pipeline
    >>> from sklearn.tree import DecisionTreeClassifier
    >>> runs = archive.sql("SELECT run_id, algorithm FROM runs")
    >>> model = make_pipeline(da.FeatureExtractor(archive=archive), DecisionTreeClassifier())
    >>> model.fit(runs, runs["algorithm"])
    """

    def __init__(
        self,
        features: Features = "dynamics",
        length: int | None = 100,
        *,
        series: SeriesNames = None,
        evaluations: int | None = None,
        archive: Archive | None = None,
    ) -> None:
        self.features = features
        self.length = length
        self.series = series
        self.evaluations = evaluations
        self.archive = archive

    def fit(self, X: Any, y: Any = None) -> Self:
        self.fit_transform(X)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> pd.DataFrame:
        """Only the features' names are learned, and the number of evaluations if none was given."""
        frame = self._extract(X, self.evaluations)
        self.columns_, self.evaluations_ = frame.columns, frame.attrs["evaluations"]
        return frame

    def transform(self, X: Any) -> pd.DataFrame:
        check_is_fitted(self)
        return self._extract(X, self.evaluations_).reindex(columns=self.columns_)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        check_is_fitted(self)
        return self.columns_.to_numpy(dtype=object)

    def _extract(self, X: Any, evaluations: int | None) -> pd.DataFrame:
        archive = X if isinstance(X, Archive) else self.archive
        if archive is None:
            raise DredesError("X must be an Archive, unless you give FeatureExtractor(archive=…)")
        with warnings.catch_warnings(action="ignore", category=RunsLeftOut):
            frame = extract_features(
                archive, self.features, self.length, series=self.series, evaluations=evaluations
            )
        reasons = "; ".join(f"{n:,} runs {why}" for why, n in frame.attrs["left_out"].items())
        if X is not archive:
            run_ids = _run_ids(X)
            rows = frame.index.get_level_values("run_id").get_indexer(run_ids)
            if (rows < 0).any():
                raise DredesError(
                    f"the run {run_ids[rows.argmin()]!r} is not in the archive's selection"
                    + (f", or has no features ({reasons})" if reasons else "")
                )
            frame = frame.iloc[rows]
        elif reasons:
            raise DredesError(f"every run needs features, but {reasons}; select the others")
        return frame.clip(-LARGEST, LARGEST)


def _run_ids(X: Any) -> list[str]:
    if isinstance(X, pd.DataFrame) and "run_id" in X.columns:
        X = X["run_id"]
    elif isinstance(X, pd.DataFrame | pd.Series) and "run_id" in X.index.names:
        X = X.index.get_level_values("run_id")
    elif isinstance(X, pd.MultiIndex) and "run_id" in X.names:
        X = X.get_level_values("run_id")
    run_ids = np.asarray(X, dtype=object)
    if run_ids.shape[1:] not in ((), (1,)) or not run_ids.ndim:
        raise DredesError("X must be run ids, or a table with a `run_id` column or index level")
    return run_ids.ravel().tolist()

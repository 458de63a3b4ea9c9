"""Checking a feature frame, and reading its runs' identity."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from dredes_analysis.common.errors import DredesError, did_you_mean
from dredes_analysis.store import IDENTITY

# Trees work in float32, so models clip features to its range.
LARGEST = float(np.finfo(np.float32).max)
# In a frame's attrs: studies whose labels mean the same, so that their runs may share a model.
STUDIES_ALIKE = "studies_alike"
# Likewise, the runs that were cut off after the part that the features describe.
INTERRUPTED = "interrupted"


def check_features(features: pd.DataFrame, separated: Collection[str | None] = ()) -> None:
    """Refuse what is no feature frame, or mixes studies or dimensions that are not `separated`."""
    if not isinstance(features, pd.DataFrame):
        raise DredesError(
            f"expected the DataFrame that extract_features returns, not {type(features).__name__}"
        )
    if features.empty:
        raise DredesError(f"the features have {len(features)} runs and {features.shape[1]} columns")
    if len(text := features.select_dtypes(exclude=["number", "bool"]).columns):
        raise DredesError(
            f"the column {text[0]!r} is not numeric; a run's identity belongs in the index"
        )
    if len(labels := features.columns.intersection(IDENTITY)):
        raise DredesError(f"{labels[0]!r} is no feature; move it to the index with set_index")
    if features.columns.has_duplicates:
        name = features.columns[features.columns.duplicated()][0]
        raise DredesError(f"the column {name!r} occurs twice; keep one")
    if "run_id" in features.index.names and features.index.has_duplicates:
        raise DredesError("a run occurs twice in the features; keep one row for each run")
    alike = {"study": features.attrs.get(STUDIES_ALIKE, ()), "dimension": ()}
    for name in alike:
        if name in features.index.names and name not in separated:
            values = features.index.unique(name).tolist()
            if len(values) > 1 and not set(values) <= set(alike[name]):
                why = ", in which a name or a function's number may mean different things"
                raise DredesError(
                    f"the features mix runs with {name} {', '.join(map(repr, values))}"
                    f"{why * (name == 'study')}; extract them from "
                    f"archive.select({name}={values[0]!r}), or pool them on purpose "
                    f"with features.droplevel({name!r})"
                )


def identity(features: pd.DataFrame, name: str) -> np.ndarray:
    """One identity column of the features' index."""
    if name not in features.index.names:
        known = [level for level in features.index.names if level]
        raise DredesError(f"the features' index has no {name!r}{did_you_mean(name, known)}")
    return features.index.get_level_values(name).to_numpy()

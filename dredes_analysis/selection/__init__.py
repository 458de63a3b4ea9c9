"""Boruta feature selection: over a whole study, or inside the folds of a model."""

lazy from .result import FeatureSelection as FeatureSelection
lazy from .selector import BorutaSelector as BorutaSelector
lazy from .voting import select_features as select_features

from .result import FeatureSelection as FeatureSelection
from .selector import BorutaSelector as BorutaSelector
from .voting import select_features as select_features

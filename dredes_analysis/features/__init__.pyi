from .extraction import RunsLeftOut as RunsLeftOut
from .extraction import cache_features as cache_features
from .extraction import extract_features as extract_features
from .extraction import window_features as window_features
from .sets import SERIES as SERIES
from .transformer import FeatureExtractor as FeatureExtractor

"""Features of runs. `extraction.py` is the place to start."""

lazy from .choice import Choice as Choice
lazy from .choice import richest_features as richest_features
lazy from .descriptions import describe_feature as describe_feature
lazy from .extraction import cache_features as cache_features
lazy from .extraction import extract_features as extract_features
lazy from .extraction import extract_like as extract_like
lazy from .extraction import window_features as window_features
lazy from .provenance import check_comparable as check_comparable
lazy from .reasons import RunsLeftOut as RunsLeftOut
lazy from .transformer import FeatureExtractor as FeatureExtractor
lazy from .tsfresh_settings import SERIES as SERIES

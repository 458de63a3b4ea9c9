"""The archive on disk. Start with store.py; archive/README.md describes the format.

Other packages import only the names below, and build no path inside an archive.
"""

lazy from .algorithm_settings import with_implied_settings as with_implied_settings
lazy from .batches import Batch as Batch
lazy from .feature_cache import BatchFeatures as BatchFeatures
lazy from .feature_cache import has_features as has_features
lazy from .feature_cache import load_features as load_features
lazy from .feature_cache import save_features as save_features
lazy from .identity import seeded_fingerprint as seeded_fingerprint
lazy from .labels import UNKNOWN_DIMENSION as UNKNOWN_DIMENSION
lazy from .labels import UNKNOWN_SUITE as UNKNOWN_SUITE
lazy from .labels import UNNAMED as UNNAMED
lazy from .labels import Labels as Labels
lazy from .labels import function_number as function_number
lazy from .labels import id_and_name as id_and_name
lazy from .labels import instance_number as instance_number
lazy from .labels import recognise as recognise
lazy from .layout import Cell as Cell
lazy from .layout import check_name as check_name
lazy from .optima import Finding as Finding
lazy from .optima import ImpossibleValue as ImpossibleValue
lazy from .optima import Instance as Instance
lazy from .optima import Knowledge as Knowledge
lazy from .placing import Placement as Placement
lazy from .replays import REPLAYED_VALUE as REPLAYED_VALUE
lazy from .replays import ReplayFile as ReplayFile
lazy from .replays import has_replays as has_replays
lazy from .run import Columns as Columns
lazy from .run import Run as Run
lazy from .run import best_so_far as best_so_far
lazy from .run import distance as distance
lazy from .run import improvements as improvements
lazy from .run import progress_of as progress_of
lazy from .schema import COLUMNS as COLUMNS
lazy from .schema import FIRST_NAMED_FUNCTION as FIRST_NAMED_FUNCTION
lazy from .schema import FORMAT_VERSION as FORMAT_VERSION
lazy from .schema import IDENTITY as IDENTITY
lazy from .schema import PARTITIONS as PARTITIONS
lazy from .schema import RATES as RATES
lazy from .schema import RESERVED as RESERVED
lazy from .schema import ROWS_PER_BATCH as ROWS_PER_BATCH
lazy from .schema import SERIES as SERIES
lazy from .schema import STATE_SERIES as STATE_SERIES
lazy from .schema import TABLES as TABLES
lazy from .schema import VECTORS as VECTORS
lazy from .schema import check_series_name as check_series_name
lazy from .schema import plain_name as plain_name
lazy from .store import VIEWS as VIEWS
lazy from .store import Store as Store
lazy from .studies import OWN_DATA as OWN_DATA
lazy from .studies import RUNNER as RUNNER
lazy from .studies import StudyRecord as StudyRecord
lazy from .study_files import study_file as study_file
lazy from .verification import Verification as Verification

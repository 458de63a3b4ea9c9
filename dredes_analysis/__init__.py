"""Query an archive of optimiser runs and explain how the algorithms behave.

>>> import dredes_analysis as da
>>> archive = da.Archive("archive").select(study="quick")
>>> da.classify(da.extract_features(archive), target="algorithm", cv="logo").accuracy

Each public name is imported on first use, since scikit-learn, seaborn, shap and tsfresh take
seconds to import.
"""

lazy from . import plot as plot
lazy from . import tables as tables
lazy from .common.errors import DredesError as DredesError
lazy from .common.parallel import workers as workers
lazy from .exporters import export_runs as export_runs
lazy from .features import FeatureExtractor as FeatureExtractor
lazy from .features import RunsLeftOut as RunsLeftOut
lazy from .features import cache_features as cache_features
lazy from .features import extract_features as extract_features
lazy from .features import window_features as window_features
lazy from .formatting.tables import format_table as format_table
lazy from .importers import import_runs as import_runs
lazy from .models import behaviour_change as behaviour_change
lazy from .models import classify as classify
lazy from .models import cluster as cluster
lazy from .models import embed as embed
lazy from .models import explain as explain
lazy from .models import function_groups as function_groups
lazy from .models import load_model as load_model
lazy from .models import parameter_importance as parameter_importance
lazy from .models import regress as regress
lazy from .models import select_algorithm as select_algorithm
lazy from .models import variable_importance as variable_importance
lazy from .paper import analyse_paper as analyse_paper
lazy from .querying.archive import Archive as Archive
lazy from .querying.upkeep import compact as compact
lazy from .querying.upkeep import merge as merge
lazy from .querying.upkeep import remove_study as remove_study
lazy from .querying.upkeep import verify as verify
lazy from .recording import Recorder as Recorder
lazy from .reporting import report as report
lazy from .reporting import reproduce_paper as reproduce_paper
lazy from .selection import BorutaSelector as BorutaSelector
lazy from .selection import select_features as select_features
lazy from .tables import aocc as aocc
lazy from .tables import attainment as attainment
lazy from .tables import compare as compare
lazy from .tables import contests as contests
lazy from .tables import convergence as convergence
lazy from .tables import cpu_time_table as cpu_time_table
lazy from .tables import dimension_frequency as dimension_frequency
lazy from .tables import ecdf as ecdf
lazy from .tables import entrants as entrants
lazy from .tables import ert_latex as ert_latex
lazy from .tables import ert_scaling as ert_scaling
lazy from .tables import ert_table as ert_table
lazy from .tables import expected_running_time as expected_running_time
lazy from .tables import final_values as final_values
lazy from .tables import fixed_budget as fixed_budget
lazy from .tables import function_ranks as function_ranks
lazy from .tables import improvement_table as improvement_table
lazy from .tables import rank as rank
lazy from .tables import run_scores as run_scores
lazy from .tables import series_over_time as series_over_time
lazy from .tables import targets_hit as targets_hit
lazy from .tables import thesis_layout as thesis_layout

__all__ = [name for name in dir() if not name.startswith("_")]

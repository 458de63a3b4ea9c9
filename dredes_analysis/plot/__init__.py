"""Figures of the tables and models, in one style.

>>> da.plot.convergence(da.convergence(archive)).figure.savefig("convergence.pdf")

A plot draws a result and returns its axes. Given `ax`, it draws there. Otherwise it makes a figure
with a panel for each contest, dimension and function that it cannot show together, and returns the
first. Entrants of all studies share a panel.
"""

lazy from .curves import behaviour_change as behaviour_change
lazy from .curves import convergence as convergence
lazy from .curves import ecdf as ecdf
lazy from .curves import ert_scaling as ert_scaling
lazy from .curves import expected_running_time as expected_running_time
lazy from .curves import fixed_budget as fixed_budget
lazy from .curves import sampled_dimension as sampled_dimension
lazy from .curves import series_over_time as series_over_time
lazy from .decisions import algorithm_selection as algorithm_selection
lazy from .decisions import kept_variables as kept_variables
lazy from .decisions import parameter_importance as parameter_importance
lazy from .decisions import variable_importance as variable_importance
lazy from .heatmaps import aocc as aocc
lazy from .heatmaps import attainment as attainment
lazy from .heatmaps import dimension_frequency as dimension_frequency
lazy from .heatmaps import function_ranks as function_ranks
lazy from .heatmaps import targets_hit as targets_hit
lazy from .importance import selected_features as selected_features
lazy from .importance import shap_importance as shap_importance
lazy from .intervals import cpu_time as cpu_time
lazy from .intervals import final_values as final_values
lazy from .intervals import improvement as improvement
lazy from .looks import function_names as function_names
lazy from .looks import palette as palette
lazy from .ranking import critical_difference as critical_difference
lazy from .ranking import pairwise_tests as pairwise_tests
lazy from .scores import confusion as confusion
lazy from .scores import f1_per_label as f1_per_label
lazy from .scores import fold_scores as fold_scores
lazy from .scores import paper_scores as paper_scores
lazy from .similarity import dendrogram as dendrogram
lazy from .similarity import distances as distances
lazy from .similarity import embedding as embedding
lazy from .single_run import run as run
lazy from .sizes import width as width
lazy from .style import theme as theme

__all__ = [name for name in dir() if not name.startswith("_")]

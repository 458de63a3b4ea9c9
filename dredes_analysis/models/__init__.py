"""Clustering, classification, regression and explanation of feature frames."""

lazy from .algorithm_selection import select_algorithm as select_algorithm
lazy from .change import behaviour_change as behaviour_change
lazy from .classification import classify as classify
lazy from .clustering import cluster as cluster
lazy from .clustering import function_groups as function_groups
lazy from .embedding import embed as embed
lazy from .explanation import explain as explain
lazy from .familiarity import NONE_OF_THESE as NONE_OF_THESE
lazy from .fitted import FittedModel as FittedModel
lazy from .fitted import FittedModels as FittedModels
lazy from .fitted import load_model as load_model
lazy from .parameters import ParameterImportance as ParameterImportance
lazy from .parameters import parameter_importance as parameter_importance
lazy from .regression import regress as regress
lazy from .results import BehaviourChange as BehaviourChange
lazy from .results import Classification as Classification
lazy from .results import Clustering as Clustering
lazy from .results import Embedding as Embedding
lazy from .results import Explanation as Explanation
lazy from .results import Regression as Regression
lazy from .selection_result import AlgorithmSelection as AlgorithmSelection
lazy from .variables import VariableImportance as VariableImportance
lazy from .variables import variable_importance as variable_importance

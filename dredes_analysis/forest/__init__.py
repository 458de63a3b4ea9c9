"""One compiled forest behind scikit-learn's interface, and importances computed from it."""

lazy from .boruta import Boruta as Boruta
lazy from .estimators import ExtraTreesClassifier as ExtraTreesClassifier
lazy from .estimators import ExtraTreesRegressor as ExtraTreesRegressor
lazy from .estimators import ForestClassifier as ForestClassifier
lazy from .estimators import ForestRegressor as ForestRegressor
lazy from .permutation import permutation_importances as permutation_importances
lazy from .tree_shap import shap_values as shap_values

from .boruta import Boruta as Boruta
from .estimators import ExtraTreesClassifier as ExtraTreesClassifier
from .estimators import ExtraTreesRegressor as ExtraTreesRegressor
from .estimators import ForestClassifier as ForestClassifier
from .estimators import ForestRegressor as ForestRegressor
from .permutation import permutation_importances as permutation_importances
from .tree_shap import shap_values as shap_values

from .analysis import FEATURE_SETS as FEATURE_SETS
from .analysis import analyse_paper as analyse_paper
from .results import TASKS as TASKS
from .results import PaperAnalysis as PaperAnalysis
from .results import PaperResults as PaperResults

from .algorithm import Algorithm as Algorithm
from .execution import run as run
from .optimizers import OptimizerProblem as OptimizerProblem
from .problems import Problem as Problem
from .reducers import Population as Population
from .strategy.runs import Runs as Runs
from .study import Study as Study
from .study_files import load_study as load_study

from .algorithm import Algorithm as Algorithm
from .execution import run as run
from .problems import Problem as Problem
from .reducers import Population as Population
from .study import Study as Study
from .study import load_study as load_study

"""Run CMA-ES studies into an archive: study -> batches -> CMA-ES -> Parquet.

>>> import runner
>>> runner.run(runner.Study(name="mine", algorithms=["standard", "active"], functions="1-5"))

Start reading at `execution.py`; the algorithm itself is in `strategy/`.
"""

lazy from .algorithm import Algorithm as Algorithm
lazy from .execution import run as run
lazy from .optimizers import OptimizerProblem as OptimizerProblem
lazy from .problems import Problem as Problem
lazy from .reducers import Population as Population
lazy from .reduction.embedded import Embedded as Embedded
lazy from .strategy.runs import Runs as Runs
lazy from .study import Study as Study
lazy from .study_files import load_study as load_study

__all__ = [name for name in dir() if not name.startswith("_")]

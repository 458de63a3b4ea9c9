"""One run that reduces its update: generations, restarts and rows, whoever chooses the subspace."""

from runner.algorithm import Algorithm
from runner.optimizers import OptimizerProblem
from runner.reduction.auto import Auto
from runner.reduction.refitting import Refitting
from runner.reduction.search import Search
from runner.strategy.restarts import Restarts


def optimise(problem: OptimizerProblem, algorithm: Algorithm) -> None:
    """The problem ends this at the budget or the target."""
    restarts = Restarts(algorithm, problem.space, problem.seed)
    start = restarts.first()
    if problem.handover:
        start = start._replace(**problem.handover._asdict())
    search = Search(problem, algorithm, start)
    chooser = (
        Auto(search, algorithm) if "auto" in algorithm.modules else Refitting(search, algorithm)
    )
    try:
        while True:
            chooser.before_generation()
            search.step()
            chooser.after_generation()
            if (rule := search.stopped) and not (search.may_go_on and chooser.goes_on()):
                if (following := restarts.next(problem.evaluations)) is None:
                    search.end_generation()
                    problem.stop(rule)
                chooser.restart(following)
            search.end_generation()
    finally:
        search.end_generation()

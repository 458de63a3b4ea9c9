"""What is optimised: a function of one of ioh's real-valued suites, or a user's objective."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Self

import numpy as np
import pydantic

from dredes_analysis.common.errors import DredesError, did_you_mean
from runner.settings import Code, Real, Settings, load_code

IOH_SUITES = ("bbob", "sbox", "cec2013", "cec2022", "star_real")
OWN_SUITE = "custom"
CEC2022_HYBRIDS = {1006, 1007, 1008}  # in 2-D, ioh returns the optimal value for every point


@dataclass(frozen=True)
class Objective:
    """One instance of a function in one dimension."""

    evaluate: Callable[[np.ndarray], np.ndarray]  # a value for each row
    name: str
    f_opt: float  # NaN if unknown
    maximize: bool
    box_diagonal: float


class Problem(Settings):
    """A user's objective. It takes one point, or with `batch` an array with a point in each row.

    >>> Problem(name="sphere", objective=lambda x: x @ x, f_opt=0)
    """

    name: str
    objective: Code
    batch: bool = False
    f_opt: Real | None = None
    maximize: bool = False
    lower: Real = -5.0  # the box sets the scale of `threshold`; it is no constraint
    upper: Real = 5.0

    def in_dimension(self, dimension: int) -> Objective:
        function = load_code(self.objective)

        def evaluate(points: np.ndarray) -> np.ndarray:
            points = points.copy()  # the objective may change its argument
            answers = function(points) if self.batch else [function(point) for point in points]
            values = np.asarray(answers)
            if values.size != len(points) or values.dtype.kind not in "fiub":
                raise DredesError(f"expected one number for each point, not {answers!r:.100}")
            return values.ravel()

        f_opt = math.nan if self.f_opt is None else self.f_opt
        diagonal = (self.upper - self.lower) * math.sqrt(dimension)
        return Objective(evaluate, self.name, f_opt, self.maximize, diagonal)

    @pydantic.model_validator(mode="after")
    def _check(self) -> Self:
        load_code(self.objective)
        if self.lower >= self.upper:
            raise DredesError(f"lower must be below upper in the problem {self.name!r}")
        return self


def suite_functions(suite: str) -> list[int]:
    import ioh

    if suite not in IOH_SUITES:
        raise DredesError(f"unknown suite {suite!r}{did_you_mean(suite, IOH_SUITES)}")
    return sorted(ioh.ProblemClass[suite.upper()].problems)


def check_dimensions(suite: str, functions: Sequence[int], dimensions: Sequence[int]) -> None:
    if suite in ("bbob", "sbox"):  # defined in any dimension from 2, but slow to build in high ones
        if min(dimensions) < 2:
            raise DredesError(f"the functions of {suite} need a dimension of at least 2")
    elif suite == "cec2022" and not set(dimensions) <= {2, 10, 20}:
        raise DredesError("the functions of cec2022 exist in dimensions 2, 10 and 20 only")
    elif suite == "cec2022" and 2 in dimensions and CEC2022_HYBRIDS & set(functions):
        raise DredesError(
            "the functions 1006 to 1008 of cec2022 exist in dimensions 10 and 20 only"
        )
    elif suite != "star_real":  # which has every dimension
        for function in functions:
            for dimension in dimensions:
                ioh_objective(suite, function, 1, dimension)


def ioh_objective(suite: str, function: int, instance: int, dimension: int) -> Objective:
    problem = _ioh_problem(suite, function, instance, dimension)
    problem.reset()  # its evaluation counter would overflow in a long study
    f_opt = problem.optimum.y
    return Objective(
        evaluate=problem,
        name=problem.meta_data.name,
        f_opt=f_opt if math.isfinite(f_opt) and suite != "star_real" else math.nan,
        maximize=problem.meta_data.optimization_type.name == "MAX",
        box_diagonal=float(np.linalg.norm(problem.bounds.ub - problem.bounds.lb)),
    )


@lru_cache(maxsize=4)  # building one takes 20 s in 1000-D
def _ioh_problem(suite: str, function: int, instance: int, dimension: int) -> Any:
    import ioh

    missing = f"function {function} of {suite} does not exist in dimension {dimension}"
    try:
        problem = ioh.get_problem(function, instance, dimension, ioh.ProblemClass[suite.upper()])
    except (ValueError, RuntimeError) as error:
        raise DredesError(f"{missing}: {error}") from None
    if problem.meta_data.n_variables != dimension:
        raise DredesError(f"{missing}, only in {problem.meta_data.n_variables}")
    return problem

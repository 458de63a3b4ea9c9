"""What is optimised: a function of one of ioh's real-valued suites, or a user's objective."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Self

import numpy as np
import pydantic
lazy import ioh

from dredes_analysis.common.errors import DredesError, did_you_mean
from runner.settings import Bounds, Code, Real, Settings, load_code
from runner.space import USUAL_BOX, Space

IOH_SUITES = ("bbob", "sbox", "cec2013", "cec2022", "star_real")
UNBOUNDED_SUITES = ("bbob",)  # COCO lets a search leave its box
# A fifth of the box, where that is the same for all of a suite's functions.
SUITE_SIGMA = {"bbob": 2.0, "sbox": 2.0, "cec2022": 40.0, "star_real": 0.2}
OWN_SUITE = "custom"
CEC2022_HYBRIDS = {1006, 1007, 1008}  # in 2-D, ioh returns the optimal value for every point


@dataclass(frozen=True)
class Objective:
    """One instance of a function in one dimension."""

    evaluate: Callable[[np.ndarray], np.ndarray]  # a value for each row
    name: str
    f_opt: float  # NaN if unknown
    maximize: bool
    space: Space
    # What the optimiser is told in place of the values. The archive gets them without noise.
    noise: Callable[[np.ndarray, np.random.Generator], np.ndarray] | None = None

    @property
    def is_own(self) -> bool:
        return isinstance(self.evaluate, OwnFunction)

    def noisy(self, values: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return self.noise(values, rng) if self.noise else values


@dataclass(frozen=True)
class OwnFunction:
    function: Callable[[np.ndarray], Any]
    takes_rows: bool

    def __call__(self, points: np.ndarray) -> np.ndarray:
        return np.array([value for some in self.values_as_they_come(points) for value in some])

    def values_as_they_come(self, points: np.ndarray) -> Iterator[list[float]]:
        points = points.copy()  # the objective may change its argument
        if self.takes_rows and len(points):
            yield _values(self.function(points), len(points))
            return
        for point in points:
            answer = self.function(point)
            yield [answer] if isinstance(answer, float) else _values(answer, 1)


def _values(answer: Any, count: int) -> list[float]:
    values = np.asarray(answer)
    if values.size != count or values.dtype.kind not in "fiub":
        raise DredesError(f"expected one number for each point, not {answer!r:.100}")
    return values.ravel().astype(float).tolist()


class Problem(Settings):
    """A user's objective. It takes one point, or with `batch` an array with a point in each row.

    `lower` and `upper` are a number or one for each variable, and are never left.

    >>> runner.Problem(name="sphere", objective=lambda x: x @ x, f_opt=0, lower=[-1, 0], upper=3)
    """

    name: str
    objective: Code
    batch: bool = False
    f_opt: Real | None = None
    maximize: bool = False
    lower: Bounds | None = None
    upper: Bounds | None = None

    @property
    def dimension(self) -> int | None:
        """Its only one, if it lists bounds."""
        return next((len(b) for b in (self.lower, self.upper) if isinstance(b, tuple)), None)

    def space(self, dimension: int, bounded: bool) -> Space:
        """A side without a bound is open, and its end of the box only guides the start."""
        floor = np.full(dimension, -np.inf if self.lower is None else self.lower, float)
        ceiling = np.full(dimension, np.inf if self.upper is None else self.upper, float)
        below, above = np.isfinite(floor), np.isfinite(ceiling)
        open_lower = np.where(ceiling > -USUAL_BOX, -USUAL_BOX, ceiling - 2 * USUAL_BOX)
        open_upper = np.where(floor < USUAL_BOX, USUAL_BOX, floor + 2 * USUAL_BOX)
        box = np.where(below, floor, open_lower), np.where(above, ceiling, open_upper)
        return Space(*box, below & bounded, above & bounded)

    def in_dimension(self, dimension: int, bounded: bool = True) -> Objective:
        function = OwnFunction(load_code(self.objective), self.batch)
        f_opt = math.nan if self.f_opt is None else self.f_opt
        return Objective(function, self.name, f_opt, self.maximize, self.space(dimension, bounded))

    def settings(self, bounded: bool) -> dict[str, Any]:
        space = self.space(self.dimension or 1, bounded)
        settings = self.model_dump(include={"name", "f_opt", "maximize"})
        for side, box in (("lower", space.lower), ("upper", space.upper)):
            settings[side] = box.tolist() if self.dimension else box.item()
        closed = np.isfinite([space.floor, space.ceiling]).tolist() if space.bounded else None
        return settings | {"closed_sides": closed, "default_sigma": space.sigma}

    @pydantic.model_validator(mode="after")
    def _check(self) -> Self:
        load_code(self.objective)
        lengths = [len(side) for side in (self.lower, self.upper) if isinstance(side, tuple)]
        if len(set(lengths)) > 1:
            raise DredesError(
                f"the problem {self.name!r} has {lengths[0]} lower and {lengths[1]} upper bounds"
            )
        lower = -np.inf if self.lower is None else np.array(self.lower)
        if not np.all(lower < (np.inf if self.upper is None else np.array(self.upper))):
            raise DredesError(f"lower must be below upper in the problem {self.name!r}")
        return self


def suite_functions(suite: str) -> list[int]:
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


def ioh_objective(
    suite: str, function: int, instance: int, dimension: int, bounded: bool = False
) -> Objective:
    problem = _ioh_problem(suite, function, instance, dimension)
    problem.reset()  # its evaluation counter would overflow in a long study
    f_opt = problem.optimum.y
    return Objective(
        evaluate=problem,
        name=problem.meta_data.name,
        f_opt=f_opt if math.isfinite(f_opt) and suite != "star_real" else math.nan,
        maximize=problem.meta_data.optimization_type.name == "MAX",
        space=Space(problem.bounds.lb, problem.bounds.ub, bounded, bounded),
    )


def quickest_form(points: np.ndarray, evaluate: Callable[..., Any]) -> Any:
    """ioh first tries to read rows as one point, which fails 1 µs sooner for a memoryview."""
    return points.data if type(evaluate).__module__.startswith("ioh.") else points


@lru_cache(maxsize=4)  # building one takes 20 s in 1000-D
def _ioh_problem(suite: str, function: int, instance: int, dimension: int) -> Any:
    missing = f"function {function} of {suite} does not exist in dimension {dimension}"
    try:
        problem = ioh.get_problem(function, instance, dimension, ioh.ProblemClass[suite.upper()])
    except (ValueError, RuntimeError) as error:
        raise DredesError(f"{missing}: {error}") from None
    if problem.meta_data.n_variables != dimension:
        raise DredesError(f"{missing}, only in {problem.meta_data.n_variables}")
    return problem

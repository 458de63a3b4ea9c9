"""A study: which runs to make."""

import math
import re
from typing import Annotated, Any, Self

import numpy as np
import pydantic
from pydantic import BeforeValidator, Field

from dredes_analysis.common.errors import DredesError
from dredes_analysis.store import RUNNER, check_name
from runner import problems
from runner.algorithm import Algorithm, Parameters, as_algorithm
from runner.problems import Objective, Problem
from runner.reduction.embedded import Embedded, embedded_problems
from runner.settings import AnyCase, Count, Numbers, Real, Seed, tidy_keys

DEFAULT_GENERATIONS = 500
LENGTHS = ("generations", "budget_per_dim")
# What a study stores for itself. The last three also hold for algorithms that are added later.
STORED = (
    *(*LENGTHS, "tolerance", "target", "seed", "bounded"),
    *("vectors", "covariance", "points", "thin_after", "mean", "sigma", "restart"),
)

MOST_DIMENSIONS = 2_000
HIGHEST_INSTANCE = 200_000  # ioh seeds an instance with 10,000 times its number, in 32 bits
MOST_GENERATIONS = 10_000_000
MOST_RUNS = 10_000_000
MOST_CELLS = 100_000


def as_algorithms(given: Any) -> list[Algorithm]:
    algorithms = []
    for item in given if isinstance(given, list | tuple) else [given]:
        texts = re.split(r"[,;]", item) if isinstance(item, str) else None
        for each in map(as_algorithm, [item] if texts is None else filter(str.strip, texts)):
            if not isinstance(each, Algorithm):
                raise DredesError(f"an algorithm is modules joined by +, or a table, not {each!r}")
            algorithms += each.expanded()
    return algorithms


def as_problems(given: Any) -> list[Problem | Embedded]:
    """A table with a `function` is one of BBOB, embedded; any other has an objective."""
    listed: list[Problem | Embedded] = []
    for item in given if isinstance(given, list | tuple) else [given]:
        if isinstance(item, Problem | Embedded):
            listed.append(item)
        elif not isinstance(item, dict):
            raise DredesError(f"a problem is a table with an objective or a function, not {item!r}")
        elif (table := tidy_keys(item)).keys() & {"function", "objective"} == {"function"}:
            listed += embedded_problems(**table)
        else:
            listed.append(Problem(**table))
    return listed


class Study(Parameters):
    """Every algorithm on every function, dimension and instance, `runs` times.

    >>> runner.Study(name="mine", algorithms="standard,active+tpa", functions="1-5", runs=15)
    """

    name: str
    algorithms: Annotated[
        tuple[Algorithm, ...], BeforeValidator(as_algorithms), Field(min_length=1)
    ] = (Algorithm(),)
    suite: Annotated[str, AnyCase] = "bbob"
    # In place of a suite; they are functions 1, 2, …
    problems: Annotated[tuple[Problem | Embedded, ...], BeforeValidator(as_problems)] = ()
    functions: Numbers | None = None  # all by default
    dimensions: Numbers = (5,)
    instances: Numbers = (1,)
    runs: Count = 15
    generations: Count | None = None
    budget_per_dim: Count | None = None
    tolerance: Annotated[Real, Field(ge=0)] = 0.0
    target: Real | None = None
    seed: Seed = 1
    bounded: bool | None = None  # whether the box is kept to; by default everywhere but in bbob
    vectors: bool = False
    covariance: bool = False
    points: bool = False
    thin_after: Count | None = None

    @property
    def suite_name(self) -> str:
        return problems.OWN_SUITE if self.problems else self.suite

    @property
    def function_ids(self) -> tuple[int, ...]:
        return self.functions or tuple(self._available_functions())

    @property
    def run_count(self) -> int:
        return self._cell_count() * len(self.instances) * self.runs

    @property
    def is_bounded(self) -> bool:
        if self.bounded is None:
            return self._suite_for_defaults() not in problems.UNBOUNDED_SUITES
        return self.bounded

    @property
    def most_generations(self) -> int | None:
        return self.generations or (None if self.budget_per_dim else DEFAULT_GENERATIONS)

    def budget(self, dimension: int) -> int | None:
        return self.budget_per_dim and self.budget_per_dim * dimension

    def dimensions_of(self, function: int) -> tuple[int, ...]:
        """A problem that lists its bounds has their dimension only."""
        own = self.problems[function - 1].dimension if self.problems else None
        return (own,) if own else self.dimensions

    def has_own_objective(self, function: int) -> bool:
        return bool(self.problems) and isinstance(self.problems[function - 1], Problem)

    def resolved_algorithms(self) -> list[Algorithm]:
        defaults = {key: getattr(self, key) for key in Parameters.model_fields}
        defaults["sigma"] = self._sigma()
        return [algorithm.with_defaults(defaults) for algorithm in self.algorithms]

    def length(self, algorithm: Algorithm, dimension: int) -> tuple[int, str]:
        """The generations of a run that keeps its first λ and never stops, and what ends it."""
        budget = self.budget(dimension)
        affordable = math.inf if budget is None else budget // algorithm.offspring(dimension)
        if self.most_generations and self.most_generations < affordable:
            return self.most_generations, "generations"
        return int(affordable), "budget"

    def objective(self, function: int, instance: int, dimension: int) -> Objective:
        if self.problems:
            if isinstance(problem := self.problems[function - 1], Embedded):
                return problem.in_instance(instance, dimension, self.is_bounded)
            return problem.in_dimension(dimension, self.is_bounded)
        return problems.ioh_objective(self.suite, function, instance, dimension, self.is_bounded)

    def settings(self) -> dict[str, Any]:
        """All that a run's numbers depend on besides its identity. These must never change."""
        settings: dict[str, Any] = {"source": RUNNER, "suite": self.suite_name}
        settings |= {key: getattr(self, key) for key in STORED}
        settings |= {"generations": self.most_generations, "sigma": self._sigma()}
        settings["bounded"] = self.is_bounded
        for algorithm in self.resolved_algorithms():
            for key, value in algorithm.settings().items():
                settings[f"{key} of {algorithm.label}"] = value
        for number, problem in enumerate(self.problems, start=1):
            for key, value in problem.settings(self.is_bounded).items():
                settings[f"{key} of problem {number}"] = value
        return settings

    def _sigma(self) -> float | None:
        """None where it is left to each problem's box."""
        return self.sigma or problems.SUITE_SIGMA.get(self._suite_for_defaults())

    def _suite_for_defaults(self) -> str:
        is_bbob = self.problems and all(isinstance(each, Embedded) for each in self.problems)
        return "bbob" if is_bbob else self.suite_name

    def _available_functions(self) -> list[int]:
        own = list(range(1, len(self.problems) + 1))
        return own or problems.suite_functions(self.suite)

    def _cell_count(self) -> int:
        return len(self.algorithms) * sum(len(self.dimensions_of(f)) for f in self.function_ids)

    @pydantic.model_validator(mode="after")
    def _check(self) -> Self:
        check_name(self.name)
        labels = [algorithm.label for algorithm in self.algorithms]
        if len(set(labels)) < len(labels):
            twice = next(label for i, label in enumerate(labels) if label in labels[:i])
            raise DredesError(f"the algorithm {twice!r} is listed twice")
        if self.problems and "suite" in self.model_fields_set:
            raise DredesError("a study has either a suite or problems of its own")
        optima = [isinstance(p, Embedded) or p.f_opt is not None for p in self.problems]
        if (self.target or 0) < 0 and any(optima or [self.suite != "star_real"]):
            raise DredesError(
                "target is a precision where f_opt is known, so it cannot be negative"
            )
        available = self._available_functions()
        for function in sorted(set(self.function_ids) - set(available)):
            raise DredesError(
                f"unknown function {function}: {self.suite_name} has the functions "
                f"{available[0]} to {available[-1]}"
            )
        dimensions = {d for function in self.function_ids for d in self.dimensions_of(function)}
        if "dimensions" in self.model_fields_set and dimensions != set(self.dimensions):
            raise DredesError(
                f"the problems' bounds are for the dimensions {sorted(dimensions)}, not "
                f"{list(self.dimensions)}; leave dimensions out"
            )
        if 0 in dimensions:
            raise DredesError("a dimension must be at least 1")
        check_limit(max(dimensions), MOST_DIMENSIONS, "dimension")
        check_limit(max(self.instances), HIGHEST_INSTANCE, "instance")
        check_limit(self._cell_count(), MOST_CELLS, "number of algorithms × functions × dimensions")
        check_limit(self.run_count, MOST_RUNS, "number of runs")
        if not self.problems:
            problems.check_dimensions(self.suite, self.function_ids, self.dimensions)
        for function in self.function_ids if self.problems else ():
            if isinstance(problem := self.problems[function - 1], Embedded):
                problem.check_dimension(min(self.dimensions))
        means = set()
        for algorithm in self.resolved_algorithms():
            means |= {each.mean for each in (algorithm, algorithm.first) if each} - {"uniform"}
            for dimension in dimensions:
                self._check_algorithm(algorithm, dimension)
        if means and self.is_bounded:
            self._check_means(means)
        return self

    def _check_algorithm(self, algorithm: Algorithm, dimension: int) -> None:
        algorithm.check_dimension(dimension)
        generations, _ = self.length(algorithm, dimension)
        check_limit(generations, MOST_GENERATIONS, "number of generations")
        if generations == 0 and not algorithm.optimizer:
            raise DredesError(
                f"budget_per_dim = {self.budget_per_dim} does not pay for one generation of "
                f"{algorithm.offspring(dimension)} points in dimension {dimension}"
            )
        first, switch_at = algorithm.first, algorithm.switch_at
        if (first is None) != (switch_at is None):
            raise DredesError(f"to switch, {algorithm.label!r} needs both first and switch_at")
        if first and switch_at:
            first.check_dimension(dimension)
            least = 1 if first.optimizer else first.offspring(dimension)
            if not least <= switch_at < (self.budget(dimension) or math.inf):
                raise DredesError(
                    f"switch_at = {switch_at} must pay for a generation of {first.label!r} and "
                    f"be below the budget, in dimension {dimension}"
                )

    def _check_means(self, means: set[Any]) -> None:
        for function in self.function_ids:
            for dimension in self.dimensions_of(function):
                objective = self.objective(function, self.instances[0], dimension)
                floor, ceiling = objective.space.floor, objective.space.ceiling
                for mean in means:
                    if not np.all((floor <= mean) & (mean <= ceiling)):
                        raise DredesError(
                            f"mean = {mean} is outside the bounds of {objective.name}; leave it "
                            "out for a random start within them"
                        )


def check_limit(amount: int, limit: int, what: str) -> None:
    if amount > limit:
        raise DredesError(f"the {what}, {amount:,}, is above the limit of {limit:,}")

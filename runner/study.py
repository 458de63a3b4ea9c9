"""A study: which runs to make, read from a TOML file or built in Python."""

import re
import tomllib
from pathlib import Path
from typing import Annotated, Any, Self

import pydantic
from pydantic import BeforeValidator, Field

from dredes_analysis.common.errors import DredesError, did_you_mean
from dredes_analysis.store import check_name
from runner import problems
from runner.algorithm import Algorithm, Parameters, parse_modules
from runner.problems import Objective, Problem
from runner.settings import AnyCase, Count, Numbers, Real, tidy_keys

BUILT_IN = Path(__file__).parent / "studies"
DEFAULT_GENERATIONS = 500
LENGTHS = ("generations", "budget_per_dim")

MOST_DIMENSIONS = 2_000
HIGHEST_INSTANCE = 200_000  # ioh seeds an instance with 10,000 times its number, in 32 bits
MOST_GENERATIONS = 10_000_000
MOST_RUNS = 10_000_000
MOST_CELLS = 100_000
LARGEST_FILE = 1_000_000


def _algorithms(given: Any) -> list[Algorithm]:
    algorithms = []
    for item in given if isinstance(given, list | tuple) else [given]:
        if isinstance(item, str):
            texts = [text for text in re.split(r"[,;]", item) if text.strip()]
            algorithms += [Algorithm(modules=parse_modules(text)) for text in texts]
        else:
            algorithms.append(Algorithm(**item) if isinstance(item, dict) else item)
    return algorithms


class Study(Parameters):
    """Every algorithm on every function, dimension and instance, `runs` times.

    >>> Study(name="mine", algorithms="standard,active+tpa", functions="1-5", runs=15)
    """

    name: str
    algorithms: Annotated[
        tuple[Algorithm, ...], BeforeValidator(_algorithms), Field(min_length=1)
    ] = (Algorithm(),)
    suite: Annotated[str, AnyCase] = "bbob"
    problems: tuple[Problem, ...] = ()  # in place of a suite; they are functions 1, 2, …
    functions: Numbers | None = None  # all by default
    dimensions: Numbers = (5,)
    instances: Numbers = (1,)
    runs: Count = 15
    generations: Count | None = None
    budget_per_dim: Count | None = None
    tolerance: Annotated[Real, Field(ge=0)] = 0.0
    target: Real | None = None
    mean: Real = 0.0
    sigma: Annotated[Real, Field(gt=1e-16, lt=1e6)] = 2.0
    seed: Annotated[Count, Field(ge=0)] = 1
    vectors: bool = False

    @property
    def suite_name(self) -> str:
        return problems.OWN_SUITE if self.problems else self.suite

    @property
    def function_ids(self) -> tuple[int, ...]:
        return self.functions or tuple(self._available_functions())

    @property
    def run_count(self) -> int:
        return self._cell_count() * len(self.instances) * self.runs

    def resolved_algorithms(self) -> list[Algorithm]:
        return [algorithm.with_defaults(self) for algorithm in self.algorithms]

    def length(self, algorithm: Algorithm, dimension: int) -> tuple[int, str]:
        """The most generations that a run makes, and the `stop_reason` if it makes them all."""
        if self.budget_per_dim is None:
            return self.generations or DEFAULT_GENERATIONS, "generations"
        affordable = self.budget_per_dim * dimension // algorithm.offspring(dimension)
        if self.generations and self.generations < affordable:
            return self.generations, "generations"
        return affordable, "budget"

    def objective(self, function: int, instance: int, dimension: int) -> Objective:
        if self.problems:
            return self.problems[function - 1].in_dimension(dimension)
        return problems.ioh_objective(self.suite, function, instance, dimension)

    def settings(self) -> dict[str, Any]:
        """All that a run's numbers depend on besides its identity. These must never change."""
        keys = (*LENGTHS, "tolerance", "target", "mean", "sigma", "seed", "vectors")
        settings: dict[str, Any] = {"source": "runner", "suite": self.suite_name}
        settings |= {key: getattr(self, key) for key in keys}
        if self.budget_per_dim is None:
            settings["generations"] = self.length(self.algorithms[0], 1)[0]
        for algorithm in self.resolved_algorithms():
            for key, value in algorithm.settings().items():
                settings[f"{key} of {algorithm.label}"] = value
        for number, problem in enumerate(self.problems, start=1):
            for key, value in problem.model_dump(exclude={"objective", "batch"}).items():
                settings[f"{key} of problem {number}"] = value
        return settings

    def _available_functions(self) -> list[int]:
        own = list(range(1, len(self.problems) + 1))
        return own or problems.suite_functions(self.suite)

    def _cell_count(self) -> int:
        return len(self.algorithms) * len(self.function_ids) * len(self.dimensions)

    @pydantic.model_validator(mode="before")
    @classmethod
    def _start_inside_the_box(cls, given: Any) -> Any:
        """The functions of star_real are -inf outside the unit cube."""
        if isinstance(given, dict) and str(given.get("suite")).strip().lower() == "star_real":
            return {"mean": 0.5, "sigma": 0.2} | given
        return given

    @pydantic.model_validator(mode="after")
    def _check(self) -> Self:
        check_name(self.name)
        labels = [algorithm.label for algorithm in self.algorithms]
        if len(set(labels)) < len(labels):
            raise DredesError(f"the algorithm {max(labels, key=labels.count)!r} is listed twice")
        if self.problems and "suite" in self.model_fields_set:
            raise DredesError("a study has either a suite or problems of its own")
        optima = [p.f_opt is not None for p in self.problems] or [self.suite != "star_real"]
        if (self.target or 0) < 0 and any(optima):
            raise DredesError(
                "target is a precision where f_opt is known, so it cannot be negative"
            )
        available = self._available_functions()
        for function in sorted(set(self.function_ids) - set(available)):
            raise DredesError(
                f"unknown function {function}: {self.suite_name} has the functions "
                f"{available[0]} to {available[-1]}"
            )
        if 0 in self.dimensions:
            raise DredesError("a dimension must be at least 1")
        _within(max(self.dimensions), MOST_DIMENSIONS, "dimension")
        _within(max(self.instances), HIGHEST_INSTANCE, "instance")
        _within(self._cell_count(), MOST_CELLS, "number of algorithms × functions × dimensions")
        _within(self.run_count, MOST_RUNS, "number of runs")
        for algorithm in self.resolved_algorithms():
            for dimension in self.dimensions:
                self._check_algorithm(algorithm, dimension)
        if not self.problems:
            problems.check_dimensions(self.suite, self.function_ids, self.dimensions)
        return self

    def _check_algorithm(self, algorithm: Algorithm, dimension: int) -> None:
        generations, _ = self.length(algorithm, dimension)
        _within(generations, MOST_GENERATIONS, "number of generations")
        if generations == 0:
            raise DredesError(
                f"budget_per_dim = {self.budget_per_dim} does not pay for one generation of "
                f"{algorithm.offspring(dimension)} points in dimension {dimension}"
            )
        if dimension == 1 and "msr" in algorithm.modules:
            raise DredesError("msr needs a dimension of at least 2: its damping is 2 - 2/d")


def _within(amount: int, limit: int, what: str) -> None:
    if amount > limit:
        raise DredesError(f"the {what}, {amount:,}, is above the limit of {limit:,}")


def load_study(study: str | Path, **overrides: Any) -> Study:
    """A built-in study or a TOML file, with any settings replaced.

    >>> load_study("variants", name="small", runs=5)
    """
    built_in = {path.stem: path for path in sorted(BUILT_IN.glob("*.toml"))}
    path = built_in.get(str(study), Path(study))
    if not path.is_file():
        raise DredesError(
            f"{str(study)!r} is neither a study file nor a built-in study"
            f"{did_you_mean(study, built_in)}"
        )
    _within(path.stat().st_size, LARGEST_FILE, f"size of {path} in bytes")
    try:
        text = path.read_text(encoding="utf-8-sig")
        settings = tidy_keys(tomllib.loads(text))
    except tomllib.TOMLDecodeError as error:
        where = re.search(r"at line (\d+)", str(error))
        # Escaped, since curly quotes and no-break spaces look like the right characters.
        line = f": {text.split(chr(10))[int(where[1]) - 1]!a:.200}" if where else ""
        raise DredesError(f"{path} is not valid TOML: {error}{line}") from None
    except (ValueError, RecursionError) as error:
        raise DredesError(f"{path} is not valid TOML in UTF-8: {error}") from None
    if not settings:
        raise DredesError(f"{path} is empty; a study needs at least algorithms = [...]")
    try:
        return Study(**_overridden({"name": path.stem} | _anchored(settings, path), overrides))
    except DredesError as error:
        raise DredesError(f"study {study}: {error}") from None


def _anchored(settings: dict[str, Any], file: Path) -> dict[str, Any]:
    """Make each "code.py:function" relative to the study file, not to the working folder."""
    for key, code in (("problems", "objective"), ("algorithms", "reducer")):
        entries = settings.get(key)
        for i, entry in enumerate(entries if isinstance(entries, list) else []):
            if isinstance(entry, dict):
                settings[key][i] = entry = tidy_keys(entry)
                if isinstance(entry.get(code), str):
                    entry[code] = str(file.resolve().parent / entry[code])
    return settings


def _overridden(settings: dict[str, Any], overrides: dict[str, Any]) -> dict[str, Any]:
    overrides = {key: value for key, value in overrides.items() if value is not None}
    if overrides.keys() & LENGTHS:  # a longer budget must not be cut short by the file's length
        settings = {key: value for key, value in settings.items() if key not in LENGTHS}
    if isinstance(chosen := overrides.get("algorithms"), str):
        entries = settings.get("algorithms")
        named = {
            str(entry.get("name")): entry
            for entry in (entries if isinstance(entries, list) else [])
            if isinstance(entry, dict)
        }
        names = [re.escape(name) for name in sorted(named, key=len, reverse=True)]
        texts = re.findall(rf"\s*({'|'.join([*names, '[^,]+?'])})\s*(?:,|$)", chosen)
        overrides["algorithms"] = [named.get(text, text) for text in texts]  # names may hold commas
    return settings | overrides

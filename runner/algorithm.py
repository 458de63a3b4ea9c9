"""An algorithm: CMA-ES modules and rules that combine, or any optimiser, with its parameters."""

import inspect
import itertools
import math
from collections.abc import Callable, Mapping
from functools import partial
from typing import Annotated, Any, Literal, Self

import pydantic
from pydantic import BeforeValidator, Field, JsonValue

from dredes_analysis.common.cma_defaults import RATES, defaults, population
from dredes_analysis.common.errors import DredesError, did_you_mean
from dredes_analysis.store import check_name
from runner.modules import ALTERNATIVES, MODULES, RESTART_MODULES, SWITCHES, parse_modules
from runner.reducers import PROJECTIONS, REDUCERS, ForestKind, Reducer, as_reducer
from runner.settings import (
    AnyCase,
    Code,
    Count,
    Mean,
    Plain,
    Real,
    Settings,
    Transformer,
    code_name,
    load_code,
    tidy_keys,
)
from runner.strategy.rules import STEP_SIZES
lazy from runner.reduction.driver import optimise

RULES = ("step_size", "weights", "sampler", "after_update")
CODE = (*RULES, "reducer", "optimizer")
STRATEGY_PARAMETERS = ("population_size", "parents", *RATES, "rate_factors")
MOST_GRID_POINTS = 100_000

Share = Annotated[Real, Field(gt=0, le=1)]
ShareOrZero = Annotated[Real, Field(ge=0, le=1)]
RateName = Annotated[Literal["c_sigma", "d_sigma", "c_c", "c_1", "c_mu"], AnyCase]
Restart = Annotated[Literal["same", "none", "ipop", "bipop", "reset"], AnyCase]


def as_algorithm(given: Any) -> Any:
    if isinstance(given, str):
        return Algorithm(modules=parse_modules(given))
    return Algorithm(**given) if isinstance(given, dict) else given


class Parameters(Settings):
    """Set for a whole study, or for one algorithm. None stands for the default."""

    mean: Mean = "uniform"
    sigma: Annotated[Real, Field(gt=1e-16, lt=1e6)] | None = None
    restart: Restart = "same"
    population_size: Annotated[Count, Field(ge=4, le=10_000)] | None = None
    parents: Count | None = None
    c_sigma: Share | None = None
    d_sigma: Annotated[Real, Field(gt=0)] | None = None
    c_c: Share | None = None
    c_1: ShareOrZero | None = None
    c_mu: ShareOrZero | None = None
    rate_factors: dict[RateName, Annotated[Real, Field(gt=0)]] | None = None
    first: Annotated[Algorithm | None, BeforeValidator(as_algorithm)] = None
    switch_at: Count | None = None
    interval: Count = 20
    share: Share = 0.9
    guide_probability: ShareOrZero = 0.2
    history: Annotated[Count, Field(le=1_000)] = 40
    probes: Count | None = None
    trees: Annotated[Count, Field(le=10_000)] = 30
    forest: Annotated[ForestKind, AnyCase] = "compiled"


class Algorithm(Parameters):
    """A variant of CMA-ES, or an optimiser. One with parameters or code of its own needs a name.

    >>> runner.Algorithm(name="rf, often", modules="rf+guide", interval=5)
    >>> runner.Algorithm(modules="active", grid={"population_size": [8, 16], "sigma": [0.5, 2]})
    """

    name: str = ""
    modules: Annotated[tuple[str, ...], BeforeValidator(parse_modules)] = ("standard",)
    step_size: Code | None = None
    weights: Code | None = None
    sampler: Code | None = None
    after_update: Code | None = None
    reducer: Code | Transformer | None = None
    optimizer: Code | None = None
    options: Annotated[dict[str, JsonValue], Plain] = Field(
        default={}
    )  # keyword arguments for own code
    grid: Annotated[dict[str, Annotated[list[Any], Field(min_length=1)]], Plain] = Field(default={})

    @property
    def label(self) -> str:
        """The name in the archive."""
        return self.name or "+".join(self.modules)

    @property
    def own_code(self) -> list[str]:
        return [kind for kind in CODE if getattr(self, kind) is not None]

    @property
    def own_rules(self) -> list[str]:
        return [kind for kind in self.own_code if kind in RULES]

    @property
    def reduces(self) -> bool:
        return self.reducer is not None or any(module in REDUCERS for module in self.modules)

    @property
    def reduces_update(self) -> bool:
        return "auto" in self.modules or "update" in self.modules

    @property
    def probe_generations(self) -> int:
        """How many generations before each refit are sampled in full."""
        return min(self.history, self.probes or math.ceil(self.interval / 4))

    @property
    def restart_rule(self) -> str:
        return next((module for module in self.modules if module in RESTART_MODULES), self.restart)

    def load(self, kind: str) -> Callable[..., Any]:
        """A piece of own code, with the options that it takes."""
        function = load_code(getattr(self, kind))
        options = {key: value for key, value in self.options.items() if _takes(function, key)}
        return partial(function, **options) if options else function

    def load_reducer(self) -> Reducer:
        if self.reducer is not None:
            return as_reducer(self.load("reducer"))
        return next(REDUCERS[module] for module in self.modules if module in REDUCERS)

    def load_optimizer(self) -> Callable[..., Any]:
        """What drives a run that is not stepped with a batch."""
        if self.optimizer is not None:
            return self.load("optimizer")
        return lambda problem, rng: optimise(problem, self)

    def strategy_parameters(self) -> dict[str, Any]:
        modules = {"modules": "+".join(self.modules)}
        return modules | {key: getattr(self, key) for key in STRATEGY_PARAMETERS}

    def offspring(self, dimension: int) -> int:
        """λ at the first start."""
        return population(dimension, self.strategy_parameters())[0]

    def with_defaults(self, defaults: Mapping[str, Any]) -> Self:
        """With these values for the parameters that it does not set, and so for its first part."""
        unset = {key: defaults[key] for key in defaults.keys() - self.model_fields_set}
        if first := unset.get("first", self.first):
            unset["first"] = first.with_defaults({**defaults, "first": None, "switch_at": None})
        return self.model_copy(update=unset)

    def parameters_in_use(self) -> list[str]:
        keys = ["mean", "sigma", "switch_at"]
        keys += ["restart", *STRATEGY_PARAMETERS] * (self.optimizer is None)
        keys += ["interval", "share", "history", "probes"] * self.reduces
        keys += ["trees", "forest"] * (self.reduces and not {*PROJECTIONS} & {*self.modules})
        return keys + ["guide_probability"] * ("guide" in self.modules)

    def settings(self) -> dict[str, Any]:
        """All that this algorithm's numbers depend on, but for what its own code says."""
        settings = {key: getattr(self, key) for key in self.parameters_in_use()}
        names = {kind: code_name(load_code(getattr(self, kind))) for kind in self.own_code}
        settings["modules"] = "+".join(self.modules)
        if self.reducer is not None:
            settings["modules"] += f" with {names.pop('reducer')}"
        if self.optimizer is None:
            settings["restart"] = self.restart_rule
        first = self.first and {"name": self.first.label} | self.first.settings()
        return settings | {"code": names or None, "options": self.options or None, "first": first}

    def expanded(self) -> list[Algorithm]:
        """An algorithm for each point of the grid, named after its values."""
        if not self.grid:
            return [self]
        if (size := math.prod(map(len, self.grid.values()))) > MOST_GRID_POINTS:
            raise DredesError(f"the grid has {size:,} points; the limit is {MOST_GRID_POINTS:,}")
        points = itertools.product(*self.grid.values())
        return [self._at(dict(zip(self.grid, point, strict=True))) for point in points]

    def check_dimension(self, d: int) -> None:
        """Refuse parameters that cannot work in a dimension."""
        for rule in STEP_SIZES.keys() & self.modules:
            STEP_SIZES[rule].check(d)
        if isinstance(self.mean, tuple) and len(self.mean) != d:
            raise DredesError(f"mean has {len(self.mean)} numbers, but the dimension is {d}")
        lam, mu = population(d, self.strategy_parameters())
        if mu > (most := lam // 2 if "pairwise" in self.modules else lam):
            raise DredesError(
                f"{self.label!r} can have at most {most} parents with its {lam} offspring in "
                f"dimension {d}, not {mu}"
            )
        if (
            self.c_mu
            and self.c_mu + (c_1 := self.c_1 or defaults(d, lam).c_1 * (self.c_1 is None)) > 1
        ):
            raise DredesError(
                f"c_1 + c_mu must not be above 1, but is {c_1:.3g} + {self.c_mu:.3g} for "
                f"{self.label!r} in dimension {d}"
            )

    def _at(self, point: dict[str, Any]) -> Algorithm:
        functions = [load_code(getattr(self, kind)) for kind in self.own_code]
        options = {k: v for k, v in point.items() if any(_takes(f, k) for f in functions)}
        chosen = tidy_keys({key: value for key, value in point.items() if key not in options})
        given = {key: getattr(self, key) for key in self.model_fields_set - {"grid"}}
        for key in sorted(chosen.keys() & given.keys() - {"modules"}):
            raise DredesError(f"{self.label!r} has {key} both in its grid and beside it")
        label, spelled = self.label, chosen | options
        if "modules" in chosen:  # they add to the algorithm's own
            named = {*self.modules, *parse_modules(chosen["modules"])} - {"standard"}
            chosen["modules"] = parse_modules(sorted(named) or "standard")
            label = f"{self.name} {'+'.join(chosen['modules'])}".strip()
            del spelled["modules"]
        name = " ".join([label, *(f"{key}={_spelled(value)}" for key, value in spelled.items())])
        if options:
            chosen["options"] = self.options | options
        chosen["name"] = name
        return Algorithm(**given | chosen)

    @pydantic.model_validator(mode="after")
    def _check(self) -> Self:
        check_name(self.label)
        if self.grid:  # each of its points is checked
            return self
        if not self.name and self.model_fields_set - {"modules", "name"}:
            raise DredesError(f"give {self.label!r} a name, since it has parameters of its own")
        if self.optimizer and (
            others := {*self.own_code, *self.modules} - {"optimizer", "standard"}
        ):
            raise DredesError(f"{self.name!r} is an optimizer, so it cannot have {min(others)}")
        for key, (kind, choices) in ALTERNATIVES.items():
            stated = getattr(self, key) if key in self.model_fields_set else None
            for module in set(choices) & set(self.modules) - {stated} if stated else ():
                raise DredesError(f"{self.label!r} can have one {kind}: its {key}, or {module}")
        spelled = {word.strip().lower() for word in self.name.split("+")}
        if not self.model_fields_set & {"modules", "restart", *CODE} and spelled <= {*MODULES[1:]}:
            raise DredesError(
                f"{self.name!r} is only a name and would run as 'standard'; give modules too"
            )
        if not self.reduces and (switches := [m for m in self.modules if m in SWITCHES]):
            raise DredesError(
                f"{switches[0]!r} in {self.label!r} needs a reducer, as in 'pca+{switches[0]}'"
            )
        given = self.model_fields_set & Parameters.model_fields.keys()
        for key in sorted(given - {"first", *self.parameters_in_use()}):
            why = "an optimizer, which takes options = {...}" if self.optimizer else None
            why = f"which is {why}" if why else f"whose modules are {'+'.join(self.modules)}"
            raise DredesError(f"{key} has no effect on {self.name!r}, {why}")
        functions = [load_code(getattr(self, kind)) for kind in self.own_code]
        for key in self.options:
            if not any(_takes(function, key) for function in functions):
                known = [name for function in functions for name in _arguments(function)]
                raise DredesError(
                    f"no code of {self.name!r} takes the option {key!r}{did_you_mean(key, known)}"
                )
        if self.first and (self.first.first or self.first.grid):
            raise DredesError(f"the first part of {self.name!r} cannot have a switch or a grid")
        return self


def _arguments(function: Callable[..., Any]) -> Mapping[str, inspect.Parameter]:
    return inspect.signature(function).parameters if callable(function) else {}


def _takes(function: Callable[..., Any], option: str) -> bool:
    arguments = _arguments(function)
    takes_any = any(argument.kind is argument.VAR_KEYWORD for argument in arguments.values())
    return option in arguments or (takes_any and option not in Algorithm.model_fields)


def _spelled(value: Any) -> str:
    """A grid's value as part of a name. 2 and 2.0 are the same."""
    if isinstance(value, dict):
        return ",".join(f"{key}:{_spelled(item)}" for key, item in value.items())
    if isinstance(value, list):
        return ",".join(map(_spelled, value))
    if isinstance(value, str) and ".py:" in value:  # a path would differ between machines
        return value.rpartition(":")[2]
    return (
        code_name(value)
        if callable(value)
        else f"{value:.12g}"
        if type(value) is float
        else str(value)
    )


Parameters.model_rebuild()

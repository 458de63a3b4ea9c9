"""An algorithm: CMA-ES modules that combine, and their parameters."""

from typing import Annotated, Any, Self

import pydantic
from pydantic import BeforeValidator, Field

from dredes_analysis.common.cma_defaults import population_size
from dredes_analysis.common.errors import DredesError, did_you_mean
from dredes_analysis.store import check_name
from runner.reducers import REDUCERS, ForestKind, Reducer
from runner.settings import AnyCase, Code, Count, Real, Settings, load_code

VARIANTS = (
    *("standard", "active", "mirrored", "pairwise", "orthogonal", "elitist"),
    *("equal", "msr", "tpa", "halton", "sobol", "threshold"),
)
SWITCHES = ("guide", "noprobe")
MODULES = (*VARIANTS, *REDUCERS, *SWITCHES)
ALTERNATIVES = {
    "step-size rule": ("msr", "tpa"),
    "sequence": ("halton", "sobol"),
    "reducer": tuple(REDUCERS),
}


class Parameters(Settings):
    """Set for a whole study, or for one algorithm."""

    population_size: Annotated[Count, Field(ge=4, le=10_000)] | None = None
    interval: Count = 20
    share: Annotated[Real, Field(gt=0, le=1)] = 0.9
    guide_probability: Annotated[Real, Field(ge=0, le=1)] = 0.2
    history: Annotated[Count, Field(le=1_000)] = 1
    trees: Annotated[Count, Field(le=10_000)] = 100
    forest: Annotated[ForestKind, AnyCase] = "compiled"


def parse_modules(text: Any) -> tuple[str, ...]:
    """Modules joined by +, in their canonical order."""
    text = "+".join(map(str, text)) if isinstance(text, list | tuple) else str(text)
    modules = [module.strip().lower() for module in text.split("+")]
    for module in modules:
        if module not in MODULES:
            raise DredesError(
                f"unknown module {module!r} in {text!r}{did_you_mean(module, MODULES)}"
            )
        if modules.count(module) > 1:
            raise DredesError(f"{text!r} names the module {module!r} twice")
    if "standard" in modules and len(modules) > 1:
        raise DredesError(f"'standard' means no other module, so leave it out of {text!r}")
    for kind, choices in ALTERNATIVES.items():
        if len(chosen := [module for module in modules if module in choices]) > 1:
            raise DredesError(f"{text!r} can have one {kind}, not {' and '.join(chosen)}")
    return tuple(sorted(modules, key=MODULES.index))


class Algorithm(Parameters):
    """A variant of CMA-ES. One with parameters or a reducer of its own also needs a name.

    >>> Algorithm(name="rf, often", modules="rf+guide", interval=5)
    """

    name: str = ""
    modules: Annotated[tuple[str, ...], BeforeValidator(parse_modules)] = ("standard",)
    reducer: Code | None = None

    @property
    def label(self) -> str:
        """The name in the archive."""
        return self.name or "+".join(self.modules)

    @property
    def reduces(self) -> bool:
        return self.reducer is not None or any(module in REDUCERS for module in self.modules)

    def load_reducer(self) -> Reducer:
        if self.reducer is not None:
            return load_code(self.reducer)
        return next(REDUCERS[module] for module in self.modules if module in REDUCERS)

    def offspring(self, dimension: int) -> int:
        """λ"""
        lam = self.population_size or population_size(dimension)
        return lam + lam % 2 if "pairwise" in self.modules else lam

    def with_defaults(self, study: Parameters) -> Self:
        unset = Parameters.model_fields.keys() - self.model_fields_set
        return self.model_copy(update={key: getattr(study, key) for key in unset})

    def settings(self) -> dict[str, Any]:
        """All that this algorithm's numbers depend on."""
        keys = ["population_size"]
        keys += ["interval", "share", "history"] * self.reduces
        keys += ["trees", "forest"] * (self.reduces and "pca" not in self.modules)
        keys += ["guide_probability"] * ("guide" in self.modules)
        settings = {"modules": "+".join(self.modules)} | {key: getattr(self, key) for key in keys}
        if self.reducer is not None:
            reducer = self.load_reducer()
            settings["modules"] += f" with {getattr(reducer, '__name__', type(reducer).__name__)}"
        return settings

    @pydantic.model_validator(mode="after")
    def _check(self) -> Self:
        check_name(self.label)
        if not self.name and self.model_fields_set - {"modules", "name"}:
            raise DredesError(f"give {self.label!r} a name, since it has parameters of its own")
        if self.reducer is not None and REDUCERS.keys() & self.modules:
            raise DredesError(f"{self.label!r} can have one reducer, its own or a built-in one")
        spelled = {word.strip().lower() for word in self.name.split("+")}
        if not self.model_fields_set & {"modules", "reducer"} and spelled <= {*MODULES[1:]}:
            raise DredesError(
                f"{self.name!r} is only a name and would run as 'standard'; give modules too"
            )
        if not self.reduces and (switches := [m for m in self.modules if m in SWITCHES]):
            raise DredesError(
                f"{switches[0]!r} in {self.label!r} needs a reducer, as in 'pca+{switches[0]}'"
            )
        given = self.model_fields_set & Parameters.model_fields.keys()
        for key in sorted(given - self.settings().keys()):
            raise DredesError(
                f"{key} has no effect on {self.name!r}, whose modules are {'+'.join(self.modules)}"
            )
        return self

"""Problems with something to find: a BBOB function of k directions among d variables."""

from dataclasses import replace
from typing import Annotated, Any, ClassVar, Self

import numpy as np
import pydantic
from pydantic import Field

from dredes_analysis.common.errors import DredesError
from runner.problems import USUAL_BOX, Objective, ioh_objective
from runner.settings import Count, Numbers, Real, Settings
from runner.space import Space

BBOB_FUNCTIONS = 24
OPTIMA_WITHIN = 4.0  # as in BBOB

Strength = Annotated[Real, Field(ge=0)]


class _Functions(Settings):
    function: Numbers


class Embedded(Settings):
    """f(x) = g(Ax) + weak·‖B(x - c)‖², for the BBOB function g in k dimensions.

    The k rows of A and the d - k rows of B are orthonormal. They and c depend on the instance.
    Under noise the optimiser is told the precision times exp(noise·N), plus additive_noise·N.

    >>> runner.Embedded(function=10, directions=5, rotated=True, weak=1e-6)
    """

    function: Annotated[Count, Field(le=BBOB_FUNCTIONS)]
    directions: Annotated[Count, Field(ge=2)] | None = None  # all, which is plain BBOB
    rotated: bool = False
    weak: Strength = 0.0
    noise: Annotated[Strength, Field(le=10)] = 0.0
    additive_noise: Strength = 0.0

    dimension: ClassVar[None] = None  # it has all of the study's

    @property
    def name(self) -> str:
        parts = [f"f{self.function}"]
        if self.directions:
            parts[0] += f" of {self.directions} {'directions' if self.rotated else 'variables'}"
        strengths = {key: getattr(self, key) for key in ("weak", "noise", "additive_noise")}
        parts += [f"{key.replace('_', ' ')} {value:g}" for key, value in strengths.items() if value]
        return ", ".join(parts)

    def basis(self, instance: int, dimension: int) -> np.ndarray:
        """A: the directions that matter, as rows."""
        if self.directions is None:
            return np.eye(dimension)
        rng = self._rng(instance, dimension, 0)
        if not self.rotated:
            return np.eye(dimension)[rng.permutation(dimension)[: self.directions]]
        basis, triangle = np.linalg.qr(rng.standard_normal((dimension, self.directions)))
        return np.ascontiguousarray((basis * np.sign(np.diag(triangle))).T)

    def check_dimension(self, dimension: int) -> None:
        if dimension < (least := self.directions or 2):
            raise DredesError(f"{self.name} needs a dimension of at least {least}, not {dimension}")

    def in_instance(self, instance: int, dimension: int, bounded: bool) -> Objective:
        inner = ioh_objective("bbob", self.function, instance, self.directions or dimension)
        basis = self.basis(instance, dimension)
        centre = self._rng(instance, dimension, 1).uniform(-OPTIMA_WITHIN, OPTIMA_WITHIN, dimension)

        # Unlike a matrix product, vecdot rounds a row alike however many rows come with it.
        def evaluate(points: np.ndarray) -> np.ndarray:
            values = np.asarray(inner.evaluate(np.vecdot(points[:, None], basis)))
            if not self.weak:
                return values
            offsets = points - centre
            offsets -= np.vecdot(np.vecdot(offsets[:, None], basis)[:, None], basis.T)
            return values + self.weak * np.vecdot(offsets, offsets)

        def noise(values: np.ndarray, rng: np.random.Generator) -> np.ndarray:
            factor, term = rng.standard_normal((len(values), 2)).T
            precisions = (values - inner.f_opt) * np.exp(self.noise * factor)
            return inner.f_opt + precisions + self.additive_noise * term

        box = np.full(dimension, USUAL_BOX)
        return replace(
            inner,
            evaluate=evaluate if self.directions else inner.evaluate,
            name=self.name,
            space=Space(-box, box, bounded, bounded),
            noise=noise if self.noise or self.additive_noise else None,
        )

    def settings(self, bounded: bool) -> dict[str, Any]:
        return self.model_dump()

    def _rng(self, instance: int, dimension: int, purpose: int) -> np.random.Generator:
        return np.random.default_rng([self.function, instance, dimension, purpose])

    @pydantic.model_validator(mode="after")
    def _check(self) -> Self:
        if self.directions is None and (self.rotated or self.weak):
            setting = "rotated" if self.rotated else "weak"
            raise DredesError(f"{setting} needs directions, the number of those that matter")
        return self


def embedded_problems(function: Any, **settings: Any) -> list[Embedded]:
    """A study file's table, whose `function` may be several, as in "1-5,8"."""
    return [Embedded(function=one, **settings) for one in _Functions(function=function).function]

"""The built-in rules that stand in for a default one, by the name of their module."""

from collections.abc import Collection, Mapping

from dredes_analysis.common.cma_defaults import equal_weights
from runner.strategy.median_success import MedianSuccess
from runner.strategy.normals import halton, sobol
from runner.strategy.step_size import StepSizeRule
from runner.strategy.two_point import TwoPoint

WEIGHTS = {"equal": equal_weights}
STEP_SIZES: dict[str, type[StepSizeRule]] = {"msr": MedianSuccess, "tpa": TwoPoint}
SEQUENCES = {"halton": halton, "sobol": sobol}


def chosen[Rule](rules: Mapping[str, Rule], modules: Collection[str], default: Rule) -> Rule:
    return next((rules[module] for module in modules if module in rules), default)

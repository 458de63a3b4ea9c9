"""What a recorded run is a run on."""

from numbers import Integral
from typing import Any, NamedTuple

lazy import ioh

from dredes_analysis.common.checks import finite_number, whole_number
from dredes_analysis.common.errors import DredesError
from dredes_analysis.store import Labels, id_and_name, instance_number, recognise


class Problem(NamedTuple):
    labels: Labels
    instance: int
    instance_name: str | None
    f_opt: float | None


def describe(algorithm: str, function: Any, given: dict[str, Any]) -> Problem:
    """`given` are the arguments of `Recorder.run`, which prevail over what an ioh problem says."""
    facts = {"suite": "", "dimension": None, "instance": 1, "f_opt": None, "maximize": False}
    if hasattr(function, "meta_data"):
        number, name = function.meta_data.problem_id, function.meta_data.name
        facts |= _from_ioh(function)
    elif isinstance(function, str | Integral) and str(function).strip():
        number, name = id_and_name(str(function))
    else:
        raise DredesError(f"function must be a name, a number or an ioh problem, not {function!r}")
    facts |= {key: value for key, value in given.items() if value is not None}
    dimension, instance, f_opt = (
        whole_number(facts["dimension"], "dimension"),
        facts["instance"],
        facts["f_opt"],
    )
    labels = Labels(
        algorithm, str(facts["suite"]), number, name, dimension, bool(facts["maximize"])
    )
    instance_name = None
    if isinstance(instance, str):
        instance, instance_name = id_and_name(instance)
    return Problem(
        recognise(labels),
        instance_number(instance_name) if instance_name else whole_number(instance, "instance"),
        instance_name,
        None if f_opt is None else finite_number(f_opt, "f_opt"),
    )


def _from_ioh(problem: Any) -> dict[str, Any]:
    suites = ("SBOX", "BBOB", "CEC2013", "CEC2022", "PBO")
    about, f_opt = problem.meta_data, problem.optimum.y
    return {
        "suite": next((s for s in suites if isinstance(problem, getattr(ioh.problem, s))), ""),
        "dimension": about.n_variables,
        "instance": about.instance,
        "f_opt": f_opt if abs(f_opt) < 1e300 else None,  # ioh's stand-ins for an unknown optimum
        "maximize": about.optimization_type.name == "MAX",
    }

"""The modules of CMA-ES that an algorithm can name, and which of them combine."""

from typing import Any

from dredes_analysis.common.errors import DredesError, did_you_mean
from runner.reducers import REDUCERS
from runner.strategy.rules import SEQUENCES, STEP_SIZES, WEIGHTS

VARIANTS = (
    *("standard", "active", "mirrored", "pairwise", "orthogonal", "elitist"),
    *(*WEIGHTS, *STEP_SIZES, *SEQUENCES, "threshold"),
)
SWITCHES = ("guide", "noprobe", "update")  # each needs a reducer
RESTART_MODULES = ("ipop", "bipop")
MODULES = (*VARIANTS, *REDUCERS, "auto", *SWITCHES, *RESTART_MODULES)
# An algorithm has at most one of each kind. The key is the setting for a user's own.
ALTERNATIVES = {
    "weights": ("rule for the weights", tuple(WEIGHTS)),
    "step_size": ("step-size rule", tuple(STEP_SIZES)),
    "sequence": ("sequence", tuple(SEQUENCES)),
    "reducer": ("reducer", (*REDUCERS, "auto")),
    "restart": ("rule for restarts", RESTART_MODULES),
}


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
    for kind, choices in ALTERNATIVES.values():
        if len(chosen := [module for module in modules if module in choices]) > 1:
            raise DredesError(f"{text!r} can have one {kind}, not {' and '.join(chosen)}")
    return tuple(sorted(modules, key=MODULES.index))

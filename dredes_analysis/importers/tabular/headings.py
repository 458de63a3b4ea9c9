"""What a heading says of its column, taken alone. roles.py weighs the headings of a whole table."""

import re
from functools import lru_cache

from dredes_analysis.store import plain_name

VALUES = ("f_best", "f_generation", "precision")
CLOCKS = ("generation", "evaluations", "generation_evaluations")
# These tell the runs of one algorithm on one instance apart.
REPETITIONS = ("run_id", "run", "seed")
LABELS = (
    *("study", "algorithm", "suite", "function_id", "function_name"),
    *("dimension", "instance", *REPETITIONS),
)
OF_THE_RUN = ("f_opt", "maximize", "budget", "stop_reason", "cpu_seconds")
OF_THE_ROW = ("state", "feasible", "violation")  # whether its value counts
# Roles that several columns can share.
SHARED = ("x", "x_best", "setting", "series", "ignore", "runs", "algorithms")
ROLES = (*VALUES, *CLOCKS, *LABELS, *OF_THE_RUN, *SHARED, "f_mean", "individual", *OF_THE_ROW)

# Other names that leave no doubt. For any further one, there is `--column`.
ALIASES = {
    "algorithm": "algorithm_name alg algo optimizer optimiser optimizer_name",
    "function_id": "function fid func_id funcid problem problem_id",
    "function_name": "problem_name",
    "dimension": "dim dimensions",
    "instance": "instance_id iid instance_name",
    "run": "repetition repeat rep trial run_number",
    "generation": "generations gen iteration iterations iter n_gen",
    "evaluations": "evaluation evals fevals nfev n_evals n_eval nfe fes function_evaluations",
    "generation_evaluations": "nevals",
    "f_best": "fbest best_so_far",
    "f_generation": "f fx f_x y raw_y fitness value objective loss",
    "f_opt": "fopt optimum",
    "sigma": "σ step_size",
    "maximize": "maximise maximization maximisation",
    "individual": "individual_id ind particle member",
    "state": "status",
    "violation": "constraint_violation",
}
_MEANINGS = {alias: role for role, aliases in ALIASES.items() for alias in aliases.split()}
_MEANINGS |= {role: role for role in (*ROLES, "sigma") if role not in SHARED}

# What an objective is called, as in "Best Cost" or "avg_fitness".
OBJECTIVES = {*ALIASES["f_generation"].split(), "cost", "score", "error", "reward", "accuracy"}
_STATISTICS = {
    **dict.fromkeys(("best", "gbest"), "best"),
    **dict.fromkeys(("min", "minimum"), "min"),
    **dict.fromkeys(("max", "maximum"), "max"),
    **dict.fromkeys(("mean", "avg", "average"), "mean"),
    **{word: word for word in ("std", "worst", "median")},
}
_RUN_COLUMN = re.compile(r"(run|trial|seed|rep|repetition|r)_?(\d+)")
_COORDINATE = re.compile(r"(x|var|gene|pos|position)_?(\d+)")


def words(heading: str) -> str:
    """bestFitness, Best Fitness and best_fitness are alike, and so is a second min, min (2)."""
    heading = re.sub(r" \(\d+\)$", "", heading)
    name = plain_name(heading)
    return name if name in _MEANINGS else plain_name(re.sub(r"(?<=[a-z])(?=[A-Z])", "_", heading))


def meaning(heading: str) -> str | None:
    return _MEANINGS.get(words(heading))


def statistic(heading: str) -> tuple[str | None, str]:
    """For "Best Cost", best and cost. A best is never of the generation alone if "so far"."""
    parts = re.sub(r"(^|_)(so_far|ever|global|overall)(?=_|$)", "", words(heading)).split("_")
    parts = list(filter(None, parts)) or [""]
    for word, rest in ((parts[0], parts[1:]), (parts[-1], parts[:-1])):
        if word in _STATISTICS:
            return _STATISTICS[word], "_".join(rest)
    return None, "_".join(parts)


def is_objective(subject: str) -> bool:
    """Whether a statistic's subject, which may be nothing, is the objective."""
    return all(word in OBJECTIVES for word in subject.split("_") if word) or subject in OBJECTIVES


def is_running_best(heading: str) -> bool:
    """Whether the heading rules out each generation's own best."""
    return meaning(heading) == "f_best" or bool(re.search("so_far|(^|_)ever", words(heading)))


def run_number(heading: str) -> int | None:
    """For a heading such as Run 3."""
    return int(found[2]) if (found := _RUN_COLUMN.fullmatch(words(heading))) else None


def coordinate(name: str) -> tuple[str, int] | None:
    """For x_3, x and 3."""
    return (found[1], int(found[2])) if (found := _COORDINATE.fullmatch(name)) else None


def is_label(heading: str) -> bool:
    return meaning(heading) in LABELS


@lru_cache(maxsize=4096)
def role_of(heading: str) -> str | None:
    """Any sign that a line is a header."""
    return meaning(heading) or statistic(heading)[0] or ("runs" if run_number(heading) else None)

"""What the columns of a plain table mean, and which names a user's own series may have."""

from dredes_analysis.store import plain_name

# Each column, and what else people call it.
ALIASES = {
    "algorithm": ("algorithm_name", "alg", "algo", "optimizer", "optimiser"),
    "function_id": ("function", "fid", "func_id", "funcid", "problem", "problem_id"),
    "function_name": ("problem_name",),
    "dimension": ("dim", "dimensions"),
    "instance": ("instance_id", "iid"),
    "run": ("repetition", "repeat", "rep", "trial", "run_number"),
    "generation": ("generations", "gen", "iteration", "iterations", "iter"),
    "evaluations": ("evaluation", "evals", "fevals", "nfev", "n_evals", "function_evaluations"),
    "f_best": ("fbest", "best", "best_f", "best_y", "best_so_far", "best_fitness", "best_value"),
    "f_generation": ("f", "fx", "f_x", "y", "raw_y", "fitness", "value", "objective", "loss"),
    "f_mean": ("mean_f", "mean_fitness"),
    "f_opt": ("fopt", "optimum"),
    "sigma": ("σ", "step_size"),
    "maximize": ("maximise", "maximization", "maximisation"),
}
VALUES = ("f_best", "f_generation", "precision")
CLOCKS = ("generation", "evaluations")
# Together they tell one run from another.
KEYS = (
    *("study", "algorithm", "suite", "function_id", "function_name"),
    *("dimension", "instance", "run_id", "run", "seed"),
)
NEEDS = (
    "a table of runs needs a header with `generation` or `evaluations`, and with `f_best`, "
    "`f_generation` or `precision`"
)

_MEANINGS = {alias: name for name, aliases in ALIASES.items() for alias in aliases}


def column_names(headings: list[str]) -> list[str]:
    """The archive's names for a table's columns. An alias yields to the name itself."""
    names = [plain_name(heading) for heading in headings]
    for alias, meaning in _MEANINGS.items():
        if alias in names and meaning not in names:
            names[names.index(alias)] = meaning
    return names


def holds_runs(names: list[str]) -> bool:
    return any(name in names for name in CLOCKS) and any(name in names for name in VALUES)

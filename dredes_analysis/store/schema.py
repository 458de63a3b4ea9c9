"""The tables of an archive and their columns, with DuckDB's names for the types."""

import re

from dredes_analysis.common.errors import DredesError

FORMAT_VERSION = 2

PARTITIONS = {
    "study": "VARCHAR",
    "algorithm": "VARCHAR",
    "dimension": "BIGINT",
    "function_id": "BIGINT",
}
IDENTITY = ("run_id", *PARTITIONS, "instance", "run")
# A function that was given by name has a number from here on, which means nothing to a reader.
FIRST_NAMED_FUNCTION = 1_000_000

# The state of a CMA-ES after a generation, whether dredes ran, recorded or imported it.
STATE_SERIES = ("sigma", "v_norm", "v_mean", "ps_norm", "ps_mean", "pc_norm", "pc_mean")
SERIES = ("f_generation", "f_mean", "f_best", "precision", *STATE_SERIES)
# Lists in `iterations`, where asked for. `C` is written row by row.
VECTORS = ("mean", "v", "ps", "pc", "C", "C_diagonal")
RATES = ("mu_eff", "c_sigma", "d_sigma", "c_c", "c_1", "c_mu")

_RUN = {"run_id": "VARCHAR", "instance": "BIGINT", "run": "BIGINT"}

# A new table is one more entry. Its files hold these columns, and then any that its runs add.
# The partition columns are in a file's path.
COLUMNS = {
    "runs": {
        **_RUN,
        "suite": "VARCHAR",
        "function_name": "VARCHAR",
        "maximize": "BOOLEAN",
        "seed": "BIGINT",
        "f_opt": "DOUBLE",
        "f_best": "DOUBLE",
        "precision": "DOUBLE",
        "evaluations": "BIGINT",
        "generations": "BIGINT",
        "resets": "BIGINT",
        "stop_reason": "VARCHAR",
        "cpu_seconds": "DOUBLE",
        "fingerprint": "VARCHAR",
        "cut_off": "BOOLEAN",
        "converged": "BOOLEAN",
        "budget": "BIGINT",
        "instance_name": "VARCHAR",
        "source": "VARCHAR",
        "x_best": "DOUBLE[]",
    },
    "iterations": {
        **_RUN,
        "generation": "BIGINT",
        "evaluations": "BIGINT",
        **dict.fromkeys(SERIES, "DOUBLE"),
        "sampled_dimension": "BIGINT",
        "reset": "BOOLEAN",
    },
    "progress": {**_RUN, "evaluations": "BIGINT", "f_best": "DOUBLE", "precision": "DOUBLE"},
    "refits": {
        **_RUN,
        "generation": "BIGINT",
        "kept_dimension": "BIGINT",
        "kept": "BIGINT[]",
        "method": "VARCHAR",
        "loadings": "DOUBLE[]",
        "directions": "DOUBLE[]",
    },
    "points": {
        **_RUN,
        "generation": "BIGINT",
        "evaluations": "BIGINT",
        "f": "DOUBLE",
        "x": "DOUBLE[]",
    },
    "starts": {
        **_RUN,
        "generation": "BIGINT",
        "population_size": "BIGINT",
        "parents": "BIGINT",
        "sigma": "DOUBLE",
        **dict.fromkeys(RATES, "DOUBLE"),
    },
}
TABLES = tuple(COLUMNS)
DETAIL_TABLES = TABLES[1:]
# What a column reads as where a run does not give it, or its file is older than the column.
DEFAULTS = {"runs": {"maximize": False, "cut_off": False}}

# DuckDB adds `filename` to the rows that it reads.
RESERVED = {
    *PARTITIONS,
    *COLUMNS["runs"],
    *COLUMNS["iterations"],
    *map(str.lower, VECTORS),
    "filename",
}

# Enough to compress well and keep files few, little enough to hold in any worker's memory.
ROWS_PER_BATCH = 250_000


def plain_name(heading: str) -> str:
    """A name that SQL takes without quotes, and that tsfresh does not split at `__`."""
    return re.sub(r"[\W_]+", "_", heading.lower()).strip("_")


def check_series_name(name: str) -> None:
    """Refuse a name that a user's own series cannot have."""
    if name in RESERVED and name not in STATE_SERIES:
        raise DredesError(f"{name} is a column of the archive; call the series my_{name}")
    if name != plain_name(name):
        raise DredesError(
            f"a series is named in lower case with single underscores, not {name!r}; "
            f"call it {plain_name(name) or 'series'!r}"
        )

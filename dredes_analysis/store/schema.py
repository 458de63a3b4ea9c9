"""The tables of an archive and their columns, with DuckDB's names for the types."""

FORMAT_VERSION = 1

PARTITIONS = {
    "study": "VARCHAR",
    "algorithm": "VARCHAR",
    "dimension": "BIGINT",
    "function_id": "BIGINT",
}
IDENTITY = ("run_id", *PARTITIONS, "instance", "run")
# A function that was given by name has a number from here on, which means nothing to a reader.
FIRST_NAMED_FUNCTION = 1_000_000

_RUN = {"run_id": "VARCHAR", "instance": "BIGINT", "run": "BIGINT"}

# What every file of a table holds. The partition columns are in its path.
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
    },
    "iterations": {
        **_RUN,
        "generation": "BIGINT",
        "evaluations": "BIGINT",
        "f_generation": "DOUBLE",
        "f_mean": "DOUBLE",
        "f_best": "DOUBLE",
        "precision": "DOUBLE",
        "sigma": "DOUBLE",
        "v_norm": "DOUBLE",
        "v_mean": "DOUBLE",
        "ps_norm": "DOUBLE",
        "ps_mean": "DOUBLE",
        "pc_norm": "DOUBLE",
        "pc_mean": "DOUBLE",
        "sampled_dimension": "BIGINT",
        "reset": "BOOLEAN",
    },
    "progress": {**_RUN, "evaluations": "BIGINT", "f_best": "DOUBLE", "precision": "DOUBLE"},
    "refits": {**_RUN, "generation": "BIGINT", "kept_dimension": "BIGINT", "kept": "BIGINT[]"},
}
TABLES = tuple(COLUMNS)
DETAIL_TABLES = TABLES[1:]

# Enough to compress well and keep files few, little enough to hold in any worker's memory.
ROWS_PER_BATCH = 250_000

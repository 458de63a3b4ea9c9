"""The wide layouts of Mei's thesis: functions down the side and algorithms across the top."""

from collections.abc import Mapping

import pandas as pd

from dredes_analysis.common.errors import DredesError
from dredes_analysis.querying.archive import Archive
from dredes_analysis.store import FIRST_NAMED_FUNCTION

SIDE = ["study", "dimension", "function"]


def thesis_layout(
    table: pd.DataFrame, function_names: Mapping[int, str] | None = None
) -> pd.DataFrame:
    """A result of `improvement_table`, `dimension_frequency` or `cpu_time_table`, laid out wide.

    Columns have two levels, algorithm and quantity, which `format_table` keeps in LaTeX. A function
    is labelled by its number, as F15, unless `function_names` has it.

    >>> print(da.format_table(da.thesis_layout(da.improvement_table(archive)), "latex"))
    """
    for marker, layout in LAYOUTS.items():
        if marker in table:
            labels = [(function_names or {}).get(f, f"F{f}") for f in table.function_id]
            return layout(table.assign(function=labels))
    raise DredesError(
        "thesis_layout takes a result of improvement_table, dimension_frequency or cpu_time_table"
    )


def named_functions(archive: Archive) -> dict[int, str]:
    """The names of the functions whose number means nothing."""
    names = archive.sql(
        "SELECT function_id, min(function_name) AS name FROM problems "
        "WHERE function_id >= ? AND function_name IS NOT NULL GROUP BY ALL",
        [FIRST_NAMED_FUNCTION],
    )
    return dict(zip(names["function_id"].tolist(), names["name"], strict=True))


def _improvement(table: pd.DataFrame) -> pd.DataFrame:
    """The thesis's table 5, with an average row below each dimension."""
    if (table.groupby(["study", "algorithm"]).after_entrant.nunique() > 1).any():
        table = table.assign(algorithm=table.algorithm + " → " + table.after_entrant)
    averages = table.drop_duplicates(["study", "dimension", "algorithm"])
    averages = averages.assign(
        function="Avg",
        function_id=table.function_id.max() + 1,
        **{name: averages[f"average_{name}"] for name in ("before", "after", "improvement")},
    )
    headings = {"before": "before", "after": "after", "improvement": "improvement %"}
    return _widen(pd.concat([table, averages]).assign(line=0), headings)


def _dimension_frequency(table: pd.DataFrame) -> pd.DataFrame:
    """The thesis's tables 1 to 4, with a line for each sampled dimension, the largest first."""
    table = table.sort_values("sampled_dimension", ascending=False).astype(
        {"sampled_dimension": "Int64"}
    )
    table["line"] = table.groupby([*SIDE, "algorithm"]).cumcount()
    return _widen(table, {"sampled_dimension": "D", "percent": "%"})


def _cpu_time(table: pd.DataFrame) -> pd.DataFrame:
    """The thesis's table 6."""
    table = table.assign(line=0, microseconds=1e6 * table.seconds_per_generation)
    return _widen(table, {"microseconds": "µs/generation", "percent": "%"})


# Each kind of table is known by a column that only it has.
LAYOUTS = {
    "average_improvement": _improvement,
    "sampled_dimension": _dimension_frequency,
    "seconds_per_generation": _cpu_time,
}


def _widen(table: pd.DataFrame, headings: dict[str, str]) -> pd.DataFrame:
    order = ["study", "dimension", "function_id", "function", "line"]
    blocks = {
        algorithm: rows.set_index(order)[list(headings)].rename(columns=headings)
        for algorithm, rows in table.groupby("algorithm")
    }
    wide = pd.concat(blocks, axis=1).sort_index()
    side = SIDE if table.study.nunique() > 1 else SIDE[1:]
    labels = wide.index.to_frame()[side].set_axis(pd.MultiIndex.from_product([[""], side]), axis=1)
    return pd.concat([labels, wide], axis=1).reset_index(drop=True)

"""Every table that needs only an archive, by the name that `dredes table` takes."""

from collections.abc import Callable
from functools import partial, wraps
from typing import Any

import pandas as pd

from dredes_analysis.querying.archive import Archive
from dredes_analysis.tables import performance, ranking
from dredes_analysis.tables.comparisons import compare
from dredes_analysis.tables.curves import convergence, series_over_time
from dredes_analysis.tables.distributions import attainment, ecdf
from dredes_analysis.tables.ert_tables import ert_table
from dredes_analysis.tables.improvement import improvement_table
from dredes_analysis.tables.layouts import named_functions, thesis_layout
from dredes_analysis.tables.workload import cpu_time_table, dimension_frequency

THESIS_TOP = 5

Table = Callable[..., pd.DataFrame]  # of an archive, and of keywords that all have defaults


def _wide(table: Table) -> Table:
    @wraps(table)  # so that its signature lists the arguments
    def wide(archive: Archive, **arguments: Any) -> pd.DataFrame:
        return thesis_layout(table(archive, **arguments), named_functions(archive))

    return wide


TABLES: dict[str, Table] = {
    "contests": ranking.contests,
    "entrants": ranking.entrants,
    "rank": ranking.rank,
    "function_ranks": ranking.function_ranks,
    "compare": compare,
    "improvement": improvement_table,
    "targets_hit": performance.targets_hit,
    "run_scores": performance.run_scores,
    "expected_running_time": performance.expected_running_time,
    "ert_table": ert_table,
    "ert_scaling": performance.ert_scaling,
    "ecdf": ecdf,
    "attainment": attainment,
    "aocc": performance.aocc,
    "fixed_budget": performance.fixed_budget,
    "final_values": performance.final_values,
    "convergence": convergence,
    "series_over_time": series_over_time,
    "dimension_frequency": dimension_frequency,
    "cpu_time": cpu_time_table,
    "thesis_improvement": _wide(improvement_table),
    "thesis_improvement_raw": _wide(partial(improvement_table, measure="f_best")),
    "thesis_dimension_frequency": _wide(partial(dimension_frequency, top=THESIS_TOP)),
    "thesis_cpu_time": _wide(cpu_time_table),
}

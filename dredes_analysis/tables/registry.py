"""Every table that needs only an archive, by the name that `dredes table` takes."""

from collections.abc import Callable
from functools import partial

import pandas as pd

from dredes_analysis.querying.archive import Archive
from dredes_analysis.tables import performance
from dredes_analysis.tables.comparisons import compare, rank
from dredes_analysis.tables.curves import convergence, series_over_time
from dredes_analysis.tables.improvement import improvement_table
from dredes_analysis.tables.layouts import named_functions, thesis_layout
from dredes_analysis.tables.workload import cpu_time_table, dimension_frequency

THESIS_TOP = 5

Table = Callable[[Archive], pd.DataFrame]


def _wide(table: Table) -> Table:
    return lambda archive: thesis_layout(table(archive), named_functions(archive))


TABLES: dict[str, Table] = {
    "improvement": improvement_table,
    "dimension_frequency": dimension_frequency,
    "cpu_time": cpu_time_table,
    "targets_hit": performance.targets_hit,
    "expected_running_time": performance.expected_running_time,
    "ecdf": performance.ecdf,
    "attainment": performance.attainment,
    "aocc": performance.aocc,
    "fixed_budget": performance.fixed_budget,
    "final_values": performance.final_values,
    "convergence": convergence,
    "series_over_time": series_over_time,
    "compare": compare,
    "rank": rank,
    "thesis_improvement": _wide(improvement_table),
    "thesis_improvement_raw": _wide(partial(improvement_table, measure="f_best")),
    "thesis_dimension_frequency": _wide(partial(dimension_frequency, top=THESIS_TOP)),
    "thesis_cpu_time": _wide(cpu_time_table),
}

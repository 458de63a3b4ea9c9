"""Every table that needs only an archive, by the name that `dredes table` takes."""

from collections.abc import Callable

import pandas as pd

from dredes_analysis.archive import Archive
from dredes_analysis.tables import performance
from dredes_analysis.tables.comparisons import compare, rank
from dredes_analysis.tables.curves import convergence, series_over_time
from dredes_analysis.tables.improvement import improvement_table
from dredes_analysis.tables.layouts import thesis_layout
from dredes_analysis.tables.workload import cpu_time_table, dimension_frequency

THESIS_TOP = 5

TABLES: dict[str, Callable[[Archive], pd.DataFrame]] = {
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
    "thesis_improvement": lambda archive: thesis_layout(improvement_table(archive)),
    "thesis_improvement_raw": lambda archive: thesis_layout(
        improvement_table(archive, measure="f_best")
    ),
    "thesis_dimension_frequency": lambda archive: thesis_layout(
        dimension_frequency(archive, top=THESIS_TOP)
    ),
    "thesis_cpu_time": lambda archive: thesis_layout(cpu_time_table(archive)),
}

"""What a generation involves: the dimensions that it samples and the time that it takes."""

import pandas as pd

from dredes_analysis.querying.archive import Archive
from dredes_analysis.tables.arguments import optional_count, stored_name
from dredes_analysis.tables.requirements import lacking


def dimension_frequency(archive: Archive, top: int | None = None) -> pd.DataFrame:
    """The `percent` of all generations at each `sampled_dimension`, or at the `top` most frequent.

    >>> da.dimension_frequency(archive.select(algorithm="pca"), top=5)
    """
    table = archive.query("dimension_frequency", top=optional_count(top, "top"))
    if table.empty:
        raise lacking(archive, "dimension_frequency", "the series 'sampled_dimension'")
    return table


def cpu_time_table(archive: Archive, baseline: str = "standard") -> pd.DataFrame:
    """CPU seconds for a generation and for a run, also as a `percent` of the study's `baseline`.

    Percentages are missing where the study has no runs of the baseline.

    >>> da.cpu_time_table(archive).pivot(index="function_id", columns="algorithm", values="percent")
    """
    name = baseline if baseline == "standard" else stored_name(archive, baseline)
    table = archive.query("cpu_time", baseline=name)
    if table.empty:
        raise lacking(archive, "cpu_time_table", "'cpu_seconds' and 'generations'")
    return table

"""The view `algorithms`: a row for each study and algorithm."""

from collections.abc import Sequence

from dredes_analysis.common.database import sql_text
from dredes_analysis.store.batches import Batch
from dredes_analysis.store.views import empty_sql


def view_sql(batches: Sequence[Batch]) -> str:
    """The SELECT statement behind the view."""
    names = sorted({batch.cell[:2] for batch in batches})
    if not names:
        return empty_sql({"study": "VARCHAR", "algorithm": "VARCHAR"})
    rows = ", ".join(f"({sql_text(study)}, {sql_text(algorithm)})" for study, algorithm in names)
    return f"FROM (VALUES {rows}) AS algorithms(study, algorithm)"

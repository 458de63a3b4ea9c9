from .exporting import ExportResult as ExportResult
from .exporting import export_runs as export_runs

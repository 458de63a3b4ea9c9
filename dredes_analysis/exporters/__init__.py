"""Writing runs in the formats of other tools. Start with exporting.py."""

lazy from .exporting import ExportResult as ExportResult
lazy from .exporting import export_runs as export_runs

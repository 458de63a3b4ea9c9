"""Reading other tools' files into an archive. Start with importing.py."""

lazy from .importing import import_runs as import_runs
lazy from .result import ImportResult as ImportResult

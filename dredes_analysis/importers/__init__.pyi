from .importing import import_runs as import_runs
from .result import ImportResult as ImportResult

import numpy as np
import pyarrow as pa
import pytest
from made_up import write_rows

from dredes_analysis import store
from dredes_analysis.features import SERIES
from dredes_analysis.querying.archive import Archive


class Log:
    """Writes made-up runs to an archive, and remembers their series by run_id."""

    def __init__(self, path):
        self.path, self.series = path, {}
        self.random = np.random.default_rng(1)

    @property
    def archive(self):
        return Archive(self.path)

    def add(self, lengths, *, algorithm="a", study="s", instance=1, names=SERIES, edit=None):
        """One batch, with a run for each length. `edit` may change the first run's columns."""
        cell = store.Cell(study, algorithm, 5, 1)
        prefix = cell.run_id(instance, 0).removesuffix("0")
        first = 1 + sum(run_id.startswith(prefix) for run_id in self.series)
        tables, ends = [], []
        for position, length in enumerate(lengths):
            columns = {name: self.random.lognormal(size=length) for name in names}
            columns["generation"] = np.arange(1, length + 1)
            if edit and position == 0:
                edit(columns)
            self.series[cell.run_id(instance, first + position)] = columns
            tables.append(pa.table(columns | {"position": np.full(length, position)}))
            ends.append(int(columns["generation"].max(initial=0)))
        runs = {
            "instance": [instance] * len(lengths),
            "fingerprint": [str(self.random.random()) for _ in lengths],
            "generations": ends,
        }
        write_rows(
            self.path, cell, pa.table(runs), {"iterations": pa.concat_tables(tables)}, "made-up"
        )
        return self.archive

    def cache_files(self):
        return sorted((self.path / "features").rglob("*.parquet"))


@pytest.fixture
def log(tmp_path):
    return Log(tmp_path / "archive")

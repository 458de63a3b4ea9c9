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

    def add(
        self,
        lengths,
        *,
        algorithm="a",
        study="s",
        instance=1,
        names=SERIES,
        edit=None,
        cut_off=False,
    ):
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
            "cut_off": [cut_off] * len(lengths),
        }
        write_rows(
            self.path, cell, pa.table(runs), {"iterations": pa.concat_tables(tables)}, "made-up"
        )
        return self.archive

    def add_run(self, tables, *, algorithm="a", dimension=5, maximize=False, **summary):
        """One run with these tables, in a batch of its own."""
        labels = store.Labels(algorithm, "made-up", 1, None, dimension, maximize)
        run = store.Run(labels, 1, str(self.random.random()), summary, tables)
        store.Store(self.path).add("s", [run])
        return self.archive

    def add_search(self, X, f, size=10, keep=("points", "iterations"), maximize=False, **summary):
        """A run that evaluated the points X, `size` a generation, and logged these tables."""
        evaluations, groups = np.arange(1, len(f) + 1), f.reshape(-1, size)
        tables = {
            "points": {"evaluations": evaluations, "f": f, "x": X},
            "iterations": {
                "generation": np.arange(1, len(groups) + 1),
                "evaluations": evaluations[size - 1 :: size],
                "f_generation": (np.fmax if maximize else np.fmin).reduce(groups, axis=1),
                "f_mean": groups.mean(axis=1),
            },
        }
        tables = {name: tables[name] for name in keep}
        tables["progress"] = store.progress_of(evaluations, f, maximize)
        summary |= {"evaluations": len(f), "dimension": X.shape[1], "maximize": maximize}
        return self.add_run(tables, **summary)

    def cache_files(self):
        return sorted((self.path / "features").rglob("*.parquet"))


@pytest.fixture
def log(tmp_path):
    return Log(tmp_path / "archive")

"""All of tsfresh's default features on real runs: dredes, tsfresh-rs and tsfresh, on one core.

    python benchmarks/features.py

Each tool gets its input in memory, in the form that it takes. The last column but one also counts
reading the archive and writing the cache, which the peers do not do.
"""

import logging
import shutil
import tempfile
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import tsfresh
import tsfresh_rs
from threadpoolctl import threadpool_limits

import dredes_analysis as da
import runner
from dredes_analysis.features import SERIES
from dredes_analysis.features.sets import feature_sets

STUDY = runner.Study(
    name="features", functions=[2, 8, 15, 21], runs=100, generations=500, sigma=0.5
)
# The peers' cost a series hardly depends on how many they get, so they get a sample.
RUNS_FOR_TSFRESH_RS = 40
RUNS_FOR_TSFRESH = 4


def seconds(work: Callable[[], Any]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def peer_milliseconds(peer: Any, rows: pd.DataFrame, runs: int) -> float:
    """The time for one series."""
    run_ids = rows["run_id"].unique()
    sample = rows[rows["run_id"].isin(run_ids[:: len(run_ids) // runs])]
    extract = partial(peer.extract_features, column_id="run_id", n_jobs=1, disable_progressbar=True)
    extract(sample[["run_id", "sigma"]].head(30))  # lazy imports are no part of the work
    return 1e3 * seconds(lambda: extract(sample)) / (runs * len(SERIES))


def compare(archive: da.Archive, length: int) -> str:
    rows = archive.sql(
        f"SELECT run_id, {', '.join(SERIES)} FROM iterations WHERE generation <= ? "
        "ORDER BY run_id, generation",
        [length],
    )
    series = rows["run_id"].nunique() * len(SERIES)
    compute = feature_sets("tsfresh")[0].compute
    blocks = [
        {name: rows[name].to_numpy().reshape(-1, length)[part] for name in SERIES}
        for part in np.array_split(np.arange(series // len(SERIES)), 8)
    ]
    compute(blocks[0], 5)  # compiles
    ours = 1e3 * seconds(lambda: [compute(block, 5) for block in blocks]) / series
    shutil.rmtree(archive.path / "features", ignore_errors=True)
    stored = 1e3 * seconds(lambda: da.extract_features(archive, "tsfresh", length)) / series
    rust = peer_milliseconds(tsfresh_rs, rows, RUNS_FOR_TSFRESH_RS)
    python = peer_milliseconds(tsfresh, rows, RUNS_FOR_TSFRESH)
    return (
        f"| {length} | {python:.1f} | {rust:.2f} | {ours:.3f} | {rust / ours:.1f}x "
        f"| {stored:.3f} | {rust / stored:.1f}x |"
    )


def main() -> None:
    logging.disable(logging.WARNING)  # tsfresh-rs mentions an optional dependency at each call
    with tempfile.TemporaryDirectory() as folder, da.workers(jobs=1), threadpool_limits(1):
        archive = runner.run(STUDY, folder)
        print("CPU milliseconds for the 785 features of one series\n")
        print("| L | tsfresh | tsfresh-rs | dredes | ratio | from the archive, cached | ratio |")
        print("|---|---|---|---|---|---|---|")
        for length in (100, 500):
            print(compare(archive, length))


if __name__ == "__main__":
    main()

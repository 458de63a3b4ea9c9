"""Kill four concurrent writers at random moments, and count the runs lost, duplicated or changed.

Usage: python benchmarks/kills.py [KILLS]. Each writer has its own --runs, --jobs and --shard.
After each kill a reader checks that every run is whole. After every ten, the study is finished and
compared, by plain DuckDB, with an undisturbed copy. Linux and macOS only.
"""

import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import duckdb

import dredes_analysis as da
import runner

WRITERS = 4
KILLS_PER_ARCHIVE = 10
SETTINGS = {"functions": "1-24", "generations": 30, "algorithms": "standard,elitist,pca"}
RUNS = 12
BROKEN_RUNS = """
    SELECT * FROM runs FULL JOIN (SELECT run_id, count(*) AS n FROM iterations GROUP BY ALL)
    USING (run_id) WHERE n IS DISTINCT FROM generations
"""


def start_writer(root, rng):
    shards = rng.choice([1, 1, 2, 3])
    options = SETTINGS | {
        "runs": rng.randint(3, RUNS),
        "jobs": rng.choice([1, 1, 1, 2]),
        "shard": f"{rng.randrange(shards)}/{shards}",
        "archive": root,
    }
    words = [sys.executable, "-m", "runner", "quick"]
    words += [f"--{name}={value}" for name, value in options.items()]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    return subprocess.Popen(words, start_new_session=True, **quiet)


def wait_for_a_write(root, writers):
    """Kills spread evenly over time would mostly hit Python starting up."""
    while not any(root.rglob(".*.tmp")) and all(writer.poll() is None for writer in writers):
        time.sleep(0.001)


def disturb(root, kills, rng):
    writers = [start_writer(root, rng) for _ in range(WRITERS)]
    while kills or writers:
        wait_for_a_write(root, writers)
        time.sleep(rng.uniform(0, 0.15))
        writer = writers.pop(0)
        if writer.poll() is None and kills:
            kills -= 1
            group_or_parent = rng.choice([-writer.pid, writer.pid])
            os.kill(group_or_parent, rng.choice([signal.SIGKILL] * 3 + [signal.SIGINT]))
            writer.wait()
        elif writer.wait() != 0:
            sys.exit(f"a writer failed by itself: {writer.args}")
        if (root / "dredes.json").exists() and len(da.Archive(root).sql(BROKEN_RUNS)):
            sys.exit("a reader saw a broken run")
        if kills > len(writers):
            writers.append(start_writer(root, rng))


def digests(root):
    """A hash of each run's rows in all tables, as a reader without dredes sees them."""
    files = {
        table: f"'{root}/{table}/**/*.parquet'" for table in ("iterations", "progress", "refits")
    }
    parts = [f"SELECT run_id, hash(t) AS h FROM {paths} AS t" for paths in files.values()]
    runs = f"(SELECT * EXCLUDE (cpu_seconds) FROM '{root}/runs/**/*.parquet')"
    parts.append(f"SELECT run_id, hash(t) FROM {runs} AS t")
    rows = duckdb.sql(
        f"SELECT run_id, count(*), sum(h) FROM ({' UNION ALL '.join(parts)}) GROUP BY 1"
    )
    return {run_id: (count, digest) for run_id, count, digest in rows.fetchall()}


def finish(root):
    with da.workers(jobs=1):
        return digests(runner.run(runner.load_study("quick", runs=RUNS, **SETTINGS), root).path)


def main(kills):
    rng, lost, duplicated, changed, compared = random.Random(0), 0, 0, 0, 0
    with tempfile.TemporaryDirectory() as folder:
        expected = finish(Path(folder, "undisturbed"))
        for done in range(0, kills, KILLS_PER_ARCHIVE):
            root = Path(folder, str(done))
            disturb(root, min(KILLS_PER_ARCHIVE, kills - done), rng)
            found = finish(root)
            compared += len(expected)
            lost += len(expected.keys() - found.keys())
            duplicated += sum(found[run][0] > expected[run][0] for run in found)
            changed += sum(found[run] != expected[run] for run in found)
    print("| Kills | Writers | Runs compared | Lost | Duplicated | Changed |\n" + "|---" * 6 + "|")
    print(f"| {kills} | {WRITERS} | {compared:,} | {lost} | {duplicated} | {changed} |")
    sys.exit(bool(lost or duplicated or changed))


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 200)

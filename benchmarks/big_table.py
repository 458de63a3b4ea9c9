"""Time and peak memory of importing long tables, which should grow in step with their rows.

Each import runs in a process of its own. `--rows` sets the larger size, 10 million by default.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import duckdb

# For each shape, its columns as SQL over the row number i, and the options that it needs.
SHAPES = {
    "1,000 runs, a row for each generation": (
        "'DE' || (i // $length % 4) AS algorithm, i // $length AS run, i % $length + 1 AS "
        "generation, 10 * generation AS evaluations, (1 + run) / generation AS f_best, "
        "round(random(), 6) AS sigma",
        "",
    ),
    "one run, a row for each individual": (
        "i // 20 AS generation, round(random(), 6) AS x1, round(random(), 6) AS x2, "
        "random() AS fitness",
        "maximize=False",
    ),
    "one run, a row for each evaluation": (
        "i + 1 AS evaluations, random() AS fitness",
        "maximize=False",
    ),
}
IMPORT = """
import resource, sys, time
import dredes_analysis as da

run = da.import_runs
start = time.process_time()
run(*sys.argv[1:], {})
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
print(time.process_time() - start, peak * (1 if sys.platform == "darwin" else 1024))
"""


def measure(columns, options, rows):
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "table.csv")
        columns = columns.replace("$length", str(rows // 1000))
        duckdb.sql(f"SELECT {columns} FROM range({rows}) AS rows(i)").write_csv(str(path))
        command = [sys.executable, "-c", IMPORT.format(options), path, Path(scratch, "archive")]
        seconds, peak = map(float, subprocess.check_output(command).split())
        return path.stat().st_size / 1e6, seconds, peak / 1e9


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10_000_000)
    largest = parser.parse_args().rows
    print("| Table | Rows | CSV, MB | CPU, s | Peak memory, GB |")
    print("|---|---|---|---|---|")
    for shape, (columns, options) in SHAPES.items():
        for rows in (largest // 10, largest):
            size, seconds, peak = measure(columns, options, rows)
            print(f"| {shape} | {rows:,} | {size:.0f} | {seconds:.1f} | {peak:.2f} |", flush=True)


if __name__ == "__main__":
    main()

"""Seconds for every public function and command, on each of some archives.

Usage: python benchmarks/everything.py ARCHIVE…

Each archive is copied first, without its cached features. Commands include Python's start-up;
functions are timed in a process that has already imported and compiled what they need. Analyses of
features take the archive's first study and dimension. A dash means that the data does not apply.
"""

import os
import shutil
import sys
import tempfile
import time
import warnings
from pathlib import Path

import matplotlib.pyplot as plt
from measuring import dredes, print_header

import dredes_analysis as da
import runner

TABLES = (
    *("improvement_table", "dimension_frequency", "cpu_time_table", "targets_hit"),
    *("expected_running_time", "ecdf", "attainment", "aocc", "fixed_budget", "final_values"),
    *("convergence", "series_over_time", "compare", "rank"),
)
LENGTH = 90


def time_functions(root):
    seconds = {}

    def timed(name, function, *arguments, **options):
        started = time.perf_counter()
        try:
            result = function(*arguments, **options)
        except da.DredesError:
            return None
        seconds[f"`{name}`"] = time.perf_counter() - started
        return result

    archive = da.Archive(root)
    timed(
        "Archive.sql`, first use of `iterations", archive.sql, "SELECT max(sigma) FROM iterations"
    )
    timed("Archive.sql`, again", archive.sql, "SELECT max(sigma) FROM iterations")
    tables = {name: timed(name, getattr(da, name), archive) for name in TABLES}
    timed("plot.ecdf", lambda: da.plot.ecdf(tables["ecdf"]) is None or plt.gcf().canvas.draw())
    plt.close("all")
    first = archive.summary().iloc[0]
    part = archive.select(study=first.study, dimension=first.dimension)
    timed("function_groups", da.function_groups, part)
    for name in ("tsfresh", "paper32", "dynamics"):
        features = timed(f"extract_features({name})", da.extract_features, part, name, LENGTH)
    if features is None:
        return seconds
    timed("extract_features(dynamics)`, cached", da.extract_features, part, "dynamics", LENGTH)
    one_function = part.select(function_id=part.batches()[0].cell.function_id)
    windows = timed("window_features`, one function", da.window_features, one_function)
    timed("behaviour_change", da.behaviour_change, windows)
    timed("select_features", da.select_features, features)
    timed("cluster", da.cluster, features)
    timed("embed", da.embed, features)
    timed("regress", da.regress, features, da.targets_hit(part))
    timed("classify(kfold)", da.classify, features)
    model = timed("classify(logo)", da.classify, features, cv="logo")
    timed("explain", da.explain, model)
    return seconds


def time_commands(root, scratch):
    commands = {
        "info": ("info",),
        "sql`, one cell": ("sql", "SELECT count(*) FROM runs WHERE function_id = 15"),
        "table rank": ("table", "rank"),
        "features paper32": ("features", "paper32", "--length", LENGTH - 1),
        "report": ("report", "--out", scratch / "report.html"),
        "report`, repeated": ("report", "--out", scratch / "report.html"),
        "verify": ("verify",),
        "compact": ("compact",),
    }
    seconds = {}
    for name, words in commands.items():
        try:
            cost = dredes(*words, "--archive", root)
        except RuntimeError as error:
            if "Traceback" in str(error):
                raise
            continue
        seconds[f"`dredes {name}`"] = cost.seconds
        if name == "report":
            seconds["its memory, GB"] = cost.all_processes_gb
    merged, study = ("--archive", scratch / "merged"), next(iter(da.Archive(root).studies()))
    seconds["`dredes merge`"] = dredes("merge", root, *merged).seconds
    seconds["`dredes remove`"] = dredes("remove", study, "--yes", *merged).seconds
    return seconds


def main(archives):
    columns = []
    for source in [None, *archives]:
        with tempfile.TemporaryDirectory() as folder:
            root = Path(folder, "archive")
            os.environ["DREDES_CACHE"] = str(Path(folder, "cache"))
            if source is None:  # imports and compiles everything
                time_functions(runner.run(runner.load_study("quick", runs=3), root).path)
                continue
            shutil.copytree(source, root, ignore=shutil.ignore_patterns("features"))
            columns.append(time_functions(root) | time_commands(root, Path(folder)))
    print_header("", *(Path(archive).name for archive in archives))
    for name in dict.fromkeys(name for column in columns for name in column):
        cells = [f"{column[name]:.2f}" if name in column else "–" for column in columns]
        label = name.removesuffix("`") if name.count("`") % 2 else name
        print(f"| {label} | {' | '.join(cells)} |")


if __name__ == "__main__":
    plt.switch_backend("agg")
    warnings.simplefilter("ignore", da.RunsLeftOut)
    main(sys.argv[1:])

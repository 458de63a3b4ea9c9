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
from statistics import median

import matplotlib.pyplot as plt
from measuring import dredes, print_header

import dredes_analysis as da
import runner

TABLES = (
    *("improvement_table", "dimension_frequency", "cpu_time_table", "targets_hit"),
    *("expected_running_time", "ecdf", "attainment", "aocc", "fixed_budget", "final_values"),
    *("convergence", "series_over_time", "compare", "rank", "contests", "entrants"),
    *("function_ranks", "run_scores", "ert_table", "ert_scaling"),
)
WITHOUT_PLOT = ("contests", "entrants", "run_scores", "ert_table")
PLOT_OF = {
    "improvement_table": "improvement",
    "cpu_time_table": "cpu_time",
    "compare": "pairwise_tests",
    "rank": "critical_difference",
}
LENGTH, EVALUATIONS = 90, 200


class Stopwatch:
    def __init__(self):
        self.seconds = {}

    def __call__(self, name, function, *arguments, **options):
        started = time.perf_counter()
        try:
            result = function(*arguments, **options)
        except da.DredesError:
            return None
        self.seconds[name] = time.perf_counter() - started
        return result


def time_tables(timed, archive):
    """Returns what to plot, by the plot's name."""
    query = "SELECT max(sigma) FROM iterations"
    timed("`Archive.sql`, first use of `iterations`", archive.sql, query)
    timed("`Archive.sql`, again", archive.sql, query)
    tables = {name: timed(f"`{name}`", getattr(da, name), archive) for name in TABLES}
    timed("`ecdf`, with restarts", da.ecdf, archive, restarts=True)
    timed("`ert_latex`", da.ert_latex, tables["ert_table"])
    timed("`format_table` of `convergence`, LaTeX", da.format_table, tables["convergence"], "latex")
    if tables["dimension_frequency"] is not None:
        timed("`thesis_layout`", da.thesis_layout, tables["dimension_frequency"])
    return {
        PLOT_OF.get(name, name): table for name, table in tables.items() if name not in WITHOUT_PLOT
    }


def time_models(timed, archive):
    """Returns what to plot, by the plot's name."""
    timed("`function_groups`", da.function_groups, archive)
    for name in ("values", "search", "landscape"):
        start = timed(
            f"`extract_features`, {name}",
            da.extract_features,
            archive,
            name,
            evaluations=EVALUATIONS,
        )
        if name == "values" and start is not None:
            timed("`select_algorithm`", da.select_algorithm, start, archive)
    timed("`parameter_importance`", da.parameter_importance, archive)
    timed("`variable_importance`", da.variable_importance, archive)
    for name in ("tsfresh", "paper32", "dynamics"):
        features = timed(f"`extract_features`, {name}", da.extract_features, archive, name, LENGTH)
    if features is None:
        return {}
    timed("`extract_features`, cached", da.extract_features, archive, "dynamics", LENGTH)
    timed("`FeatureExtractor`, cached", da.FeatureExtractor(length=LENGTH).fit_transform, archive)
    one = archive.select(function_id=archive.batches()[0].cell.function_id)
    windows = timed("`window_features`, one function", da.window_features, one)
    few = da.extract_features(one, "dynamics", LENGTH)
    labels = few.index.get_level_values("algorithm")
    timed("`BorutaSelector`, one function", da.BorutaSelector().fit, few, labels)
    clusters = timed("`cluster`", da.cluster, features)
    timed("`regress`", da.regress, features, da.targets_hit(archive))
    timed("`classify`, k-fold", da.classify, features)
    result = timed("`classify`, LOGO", da.classify, features, cv="logo")
    model = timed("`.fit`", result.fit)
    timed("`.save`", model.save, saved := archive.path.with_name("model.joblib"))
    timed("`load_model`", da.load_model, saved)
    timed("`.resemblance`", model.resemblance, archive)
    return {
        "shap_importance": timed("`explain`", da.explain, result),
        "behaviour_change": timed("`behaviour_change`", da.behaviour_change, windows),
        "selected_features": timed("`select_features`", da.select_features, features),
        "embedding": timed("`embed`", da.embed, features),
        **dict.fromkeys(["dendrogram", "distances"], clusters),
        **dict.fromkeys(["fold_scores", "f1_per_label", "confusion"], result),
    }


def draw(name, result):
    getattr(da.plot, name)(result).figure.canvas.draw()
    plt.close("all")


def time_functions(root):
    timed, plots, archive = Stopwatch(), Stopwatch(), da.Archive(root)
    first = archive.summary().iloc[0]
    results = time_tables(timed, archive)
    results |= time_models(timed, archive.select(study=first.study, dimension=first.dimension))
    for name, result in results.items():
        if result is not None:
            plots(name, draw, name, result)
    times = plots.seconds.values()
    return timed.seconds | {"`plot`, the median one": median(times), "the slowest": max(times)}


def time_commands(root, scratch):
    report = ("report", "--out", scratch / "report.html")
    commands = {
        "`dredes info`": ("info",),
        "`dredes sql`, one function": ("sql", "SELECT count(*) FROM runs WHERE function_id = 15"),
        "`dredes table rank`": ("table", "rank"),
        "`dredes features paper32`": ("features", "paper32", "--length", LENGTH - 1),
        "`dredes report`": report,
        "`dredes report`, repeated": report,
        "`dredes report`, then `--export`": (*report, "--export", scratch / "export"),
        "`dredes export`": ("export", scratch / "coco", "--format", "coco"),
        "`dredes verify`": ("verify",),
        "`dredes compact`": ("compact",),
    }
    seconds = {}
    for name, words in commands.items():
        try:
            cost = dredes(*words, "--archive", root)
        except RuntimeError as error:
            if "Traceback" in str(error):
                raise
            continue
        seconds[name] = cost.seconds
        if name == "`dredes report`":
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
        print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    plt.switch_backend("agg")
    warnings.simplefilter("ignore", da.RunsLeftOut)
    main(sys.argv[1:])

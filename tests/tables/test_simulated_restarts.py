"""COCO's outputs: simulated restarts against brute force, and the table of running times."""

import re
import shutil
import subprocess

import numpy as np
import pytest
from known_runs import Run, write
from pytest import approx

import dredes_analysis as da
from dredes_analysis import tables

TARGETS = [10, 1, 0.1, 1e-3]


@pytest.fixture(scope="module")
def field(tmp_path_factory):
    """Two entrants of two studies, with runs of any length and unequal numbers on the instances."""
    random, cells = np.random.default_rng(3), {}
    for study, speed in (("slow", 0.02), ("fast", 0.04)):
        for dimension, function_id in ((2, 1), (2, 8), (4, 1)):
            cells[study, study, dimension, function_id] = [
                Run(
                    10
                    ** (2 - speed * random.uniform(0.3, 2) * np.arange(random.integers(20, 160))),
                    instance=instance,
                    budget=160,
                )
                for instance in [1] * 6 + [2] * 3 + [3, 4]
            ]
    return write(tmp_path_factory.mktemp("field"), cells), cells


def restarted(runs, target, samples=20_000):
    """Draw an instance and then one of its runs, again and again until one succeeds."""
    random, instances = np.random.default_rng(0), [run.instance for run in runs]
    chances = np.array([1 / instances.count(i) for i in instances]) / len(set(instances))
    hits = np.array([run.hitting_time(target) for run in runs])
    costs = np.minimum(hits, [len(run.values) for run in runs])
    totals, going = np.zeros(samples), np.arange(samples)
    while len(going) and np.isfinite(hits).any():
        drawn = random.choice(len(runs), len(going), p=chances)
        totals[going] += costs[drawn]
        going = going[np.isinf(hits[drawn])]
    totals[going] = np.inf
    return np.sort(totals)


def runs_of(cells, row):
    return cells[row.study, row.algorithm, row.dimension, row.function_id]


def test_restarts_agree_with_brute_force(field):
    archive, cells = field
    table = da.ecdf(archive, TARGETS, restarts=True, by="function")
    assert table.budget_per_dimension.tolist() == approx(table.budget / table.dimension)
    for _, curve in table.groupby(["entrant", "dimension", "function_id"]):
        times = [restarted(runs_of(cells, curve.iloc[0]), target) for target in TARGETS]
        shares = [np.searchsorted(t, curve.budget, "right") / len(t) for t in times]
        np.testing.assert_allclose(curve.share, np.mean(shares, axis=0), atol=0.012)
    assert table.share.iloc[-1] > da.ecdf(archive, TARGETS, by="function").share.iloc[-1]


def test_the_mean_of_the_restarts_is_the_expected_running_time(field):
    archive, step = field[0].select(dimension=2), 4
    curves = da.ecdf(archive, 0.1, range(step // 2, 30_000, step), restarts=True, by="function")
    means = (step * (1 - curves.share)).groupby([curves.entrant, curves.function_id]).sum()
    times = da.expected_running_time(archive, 0.1).set_index(["entrant", "function_id"])
    assert (times.successes < times.runs).all() and times.successes.all()
    assert means.to_dict() == approx(times.ert.to_dict(), rel=0.02)


def test_a_curve_over_functions_is_the_mean_of_theirs(field):
    archive = field[0].select(dimension=2)
    suite, groups, functions = (
        da.ecdf(archive, restarts=True, by=by) for by in ("suite", "group", "function")
    )
    assert set(groups.group) == {"f1-5 separable", "f6-9 moderate conditioning"}
    for parts in groups, functions:
        means = parts.groupby(["entrant", "budget"]).share.mean()
        assert suite.set_index(["entrant", "budget"]).share.to_dict() == approx(means.to_dict())


@pytest.mark.parametrize("restarts", [False, True])
def test_the_cross_is_the_median_length_of_the_unsuccessful_runs(archive_of, restarts):
    cells = {("s", "a", 2, 1): [[5] * 10, [5] * 20, [5] * 90, [5, 0]], ("s", "b", 2, 1): [[0]]}
    table = da.ecdf(archive_of(cells, budget=100), [1], restarts=restarts)
    a, b = (table[table.entrant == name].set_index("budget") for name in "ab")
    assert (a.cross[1], a.cross_per_dimension[1], a.cross_share[1]) == (20, 10, a.share[20])
    assert b.cross.isna().all()


def test_ert_table_against_a_reference(field):
    archive, cells = field
    table = da.ert_table(archive, "slow", TARGETS)
    times = da.expected_running_time(archive, TARGETS)
    times = times.set_index(["entrant", "dimension", "function_id", "target"]).ert
    assert len(table) == len(times) and table.reference_ert.max() == np.inf
    for row in table.itertuples():
        own, other = (
            times[e, row.dimension, row.function_id, row.target] for e in (row.entrant, "slow")
        )
        assert row.ratio == approx(own / other if other < np.inf else np.nan, nan_ok=True)
        if row.successes:
            # The percentiles of a distribution with gaps jump, so each may be a neighbouring one.
            levels = [[0.085, 0.115], [0.885, 0.915]]
            low, high = np.quantile(restarted(runs_of(cells, row), row.target), levels)
            span = 2 * row.dispersion * (other if other < np.inf else 1)
            assert high[0] - low[1] - 1e-6 <= span <= high[1] - low[0] + 1e-6
    tests = da.compare(archive, target=0.1, reference="slow")
    own = table.query("entrant == 'fast' and target == 0.1")
    assert own.p_value.tolist() == approx(tests.p_value.tolist())
    assert own.outcome.tolist() == tests.outcome.tolist()
    assert "better" in set(table.outcome)


def test_ert_table_against_the_best_of_a_portfolio(archive_of):
    lengths = {"a": (10, 40), "b": (20, 20), "c": (5, 80)}
    cells = {
        ("s", name, 2, f): [[9] * (n - 1) + [0]] * 8
        for name, each in lengths.items()
        for f, n in enumerate(each)
    }
    archive = archive_of(cells | {("s", "c", 2, 7): [[0]]})
    table = da.ert_table(archive, ["a", "b"], [1]).set_index(["function_id", "entrant"])
    assert table.ratio[:6].tolist() == [1, 2, 0.5, 2, 1, 4]
    outcomes = ["reference", "worse", "better", "worse", "reference", "worse", "no reference"]
    assert table.outcome.tolist() == outcomes
    assert da.ert_table(archive, targets=[1]).ratio[:6].tolist() == [2, 4, 1, 2, 1, 4]


def test_scaling_has_the_entrants_of_all_studies(field):
    table = tables.ert_scaling(field[0], [1]).query("function_id == 1")
    assert set(table.entrant) == {"slow", "fast"}
    for _, line in table.groupby("entrant"):
        slope = np.polyfit(np.log(line.dimension), np.log(line.ert), 1)[0]
        assert line.exponent.tolist() == approx([slope] * 2)


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_latex_compiles_and_fits_its_pages(archive_of, tmp_path):
    names = [f"es_{n}" for n in range(58)] + [
        "(μ,λ)-ES 50% & a name that is far too long " + "W" * 60,
        "[x]",
    ]
    cells = {
        ("s", name, 2, 1): [[50, 0.5] * (n + 1), [50] * 9 + [0]] for n, name in enumerate(names)
    }
    table = da.ert_table(archive_of(cells), targets=np.geomspace(1e-9, 10, 9))
    latex = tables.ert_latex(table, {1: "wing #2"})
    assert latex.count(r"es\_57 &") == 2 and latex.count(r"wing \#2") == 4
    start = r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}"
    (tmp_path / "t.tex").write_text(f"{start}\n{latex}\\end{{document}}", encoding="utf-8")
    done = subprocess.run(
        ["pdflatex", "-halt-on-error", "t"], cwd=tmp_path, input="", text=True, capture_output=True
    )
    assert done.returncode == 0, done.stdout[-800:]
    assert not re.search("Overfull", done.stdout)

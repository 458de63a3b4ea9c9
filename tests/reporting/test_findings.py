"""What the findings say about unbalanced runs, whose right answers are known by construction."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy.stats import mannwhitneyu

import dredes_analysis as da
import runner
from dredes_analysis.plot.style import offscreen
from dredes_analysis.reporting import (
    behaviour,
    comparison,
    decisions,
    performance,
    prediction,
    registry,
)
from dredes_analysis.reporting.scope import MOST_LINES, Scope


@pytest.fixture(autouse=True)
def one_process():
    with da.workers(jobs=1):
        yield


@pytest.fixture
def record(tmp_path):
    """`record(name, pace, ...)` adds runs that gain `pace` decades, and returns the archive."""
    random = np.random.default_rng(0)

    def add(name, pace, functions=range(1, 9), runs=8, evaluations=100, study="own", f_opt=0.0):
        with da.Recorder(tmp_path / "archive", study, algorithm=name) as recorder:
            for function in [each for each in functions for _ in range(runs)]:
                with recorder.run(function, dimension=2, f_opt=f_opt, suite="mine") as run:
                    decades = np.linspace(2, 2 - pace, evaluations) + random.normal(0, 0.05)
                    for generation in np.array_split(10**decades, min(evaluations, 5)):
                        run.record(generation)
        return da.Archive(tmp_path / "archive")

    return add


@pytest.fixture
def verdicts(monkeypatch):
    """`verdicts(archive)`: the findings of the ranking and the tests in each chapter."""
    monkeypatch.setattr(registry, "PER_CONTEST", {"Ranking": comparison.ranking})
    monkeypatch.setattr(registry, "MODELLED", {})
    monkeypatch.setattr(registry, "DECIDING", {})
    monkeypatch.setattr(registry, "PER_DIMENSION", {"Tests": comparison.pairwise_tests})

    def read(archive):
        chapters = registry._dimension_chapters(Scope(archive))
        return [" ".join(chapter.findings) for chapter in chapters]

    return read


def test_the_best_of_another_study_wins_but_not_where_it_ran_alone(record, verdicts):
    record("slow", 1), record("middling", 2)
    chapters = verdicts(record("best", 4, range(1, 10), study="other"))
    assert chapters[0].startswith("best has the best mean rank over 8 functions at 100 evaluations")
    assert "best on f1, f2, f3, f4, f5, f6, f7 and f8." in chapters[-1]
    assert "f9" not in " ".join(chapters)


def test_a_brief_entrant_is_named_and_changes_nothing_for_the_others(record, verdicts):
    record("slow", 1)
    (before,) = verdicts(record("fast", 3))
    after = verdicts(record("brief", 0, [1], runs=1, evaluations=3))[0]
    lead, _, absent = after.partition(" Not ranked: ")
    assert before.startswith(lead) and "significant over every other" in lead
    assert absent.startswith("brief (")


def test_one_function_gets_one_verdict(record, verdicts):
    record("slow", 1, [1])
    (text,) = verdicts(record("fast", 3, [1]))
    assert "the order from best to worst is fast, then slow" in text
    assert "Significantly better" in text and "chance" not in text and "too few" not in text


def test_too_few_runs_and_functions_are_not_called_no_difference(record, verdicts):
    record("slow", 1, [1, 2], runs=3)
    (text,) = verdicts(record("fast", 3, [1, 2], runs=3))
    # The sign test first gets below 5% with 6 functions, and the rank-sum test with 4 runs a side.
    assert "too few functions" in text and "it takes 6." in text
    assert "too few runs to tell" in text and "takes 4 runs" in text
    assert "found a difference" not in text


def test_the_ranking_says_who_was_restarted_by_which_rule(run_study, tmp_path, verdicts):
    algorithms = ["active+ipop", {"name": "once", "restart": "none"}]
    archive = run_study(tmp_path, algorithms=algorithms, functions=[1, 2], budget_per_dim=30)
    assert "restarted by different rules" in (text := verdicts(archive)[0])
    assert "active+ipop (IPOP)" in text and "once (never restarted)" in text


def test_a_mixed_portfolio_is_described_whole_and_a_gap_is_declared(record):
    record("slow", 1, [1, 2], study="other")
    content = prediction.recognising_algorithms(Scope(record("fast", 3, [1, 2])))
    assert "of 32 runs" in content.findings[0] and "rests on" not in content.findings[0]
    content = prediction.recognising_algorithms(Scope(record("brief", 1, [1], 2, evaluations=3)))
    assert "This rests on 32 of the 34 runs, none of them of brief." in content.findings[0]


def test_of_many_algorithms_the_leaders_are_drawn_and_all_are_listed(record):
    for number in range(MOST_LINES + 2):
        archive = record(f"es{number}", 0.5 * number, [1], runs=1)
    chart, table = performance.final_values(Scope(archive)).blocks
    assert set(table.frame.algorithm) - set(chart.result.entrant) == {"es0", "es1"}
    assert f"first {MOST_LINES} of the {MOST_LINES + 2}" in chart.caption


@pytest.mark.parametrize("seed", range(3))
def test_a_mark_is_the_rank_sum_effect_within_functions(seed):
    random = np.random.default_rng(seed)
    labels = {"algorithm": random.choice(list("abc"), 150), "function_id": random.choice(3, 150)}
    frame = pd.DataFrame(
        random.normal(size=(150, 5)), pd.MultiIndex.from_frame(pd.DataFrame(labels))
    )
    # The function's level must not count, and the second feature marks b.
    frame += 100 * labels["function_id"][:, None]
    frame[1] += 3 * (labels["algorithm"] == "b")
    table = behaviour.standing_out(frame)
    effects = []
    for _, values in frame[1].groupby("function_id"):
        own = values.index.get_level_values("algorithm") == "b"
        effects.append(mannwhitneyu(values[own], values[~own]).statistic / own.sum() / (~own).sum())
    assert table.iloc[0][["algorithm", "feature"]].tolist() == ["b", 1]
    assert table.higher.iloc[0] == pytest.approx(np.mean(effects))
    assert set(table.feature[table.p_value < 0.01]) == {1}


def test_the_findings_name_the_variables_that_matter_and_that_auto_kept(run_study, tmp_path):
    problem = runner.Problem(name="two", objective=lambda x: x[3] ** 2 + (x[7] - 1) ** 2, f_opt=0)
    settings = {"problems": [problem], "dimensions": [12], "budget_per_dim": 40, "points": True}
    scope = Scope(run_study(tmp_path, algorithms=["active", "active+auto"], **settings))
    (kept,) = decisions.kept_variables(scope).findings
    assert kept == "Of 12 variables, active+auto ended up searching x[3] and x[7] on two."
    content = decisions.variables_that_matter(scope)
    assert sorted(re.findall(r"x\[(\d+)\]", content.findings[0])) == ["3", "7"]
    with offscreen():
        bars = da.plot.variable_importance(content.blocks[0].result).patches
    tallest = sorted(bars, key=lambda bar: bar.get_height())[-2:]
    assert {round(bar.get_center()[0]) for bar in tallest} == {3, 7}


def test_the_directions_of_a_rotated_subspace_give_its_shares(run_study, tmp_path):
    problems = [{"function": 1, "directions": 2, "rotated": True}]
    settings = {"problems": problems, "dimensions": [20], "budget_per_dim": 30, "runs": 1}
    archive = run_study(tmp_path, algorithms=["active+auto"], **settings)
    basis = archive.query("kept_directions").pivot(
        index="direction", columns="variable", values="weight"
    )
    np.testing.assert_allclose(basis @ basis.T, np.eye(2), atol=1e-9)
    np.testing.assert_allclose(archive.query("kept_variables").share, (basis**2).sum())
    assert "2 directions that mix" in decisions.kept_variables(Scope(archive)).findings[0]


def test_a_selection_is_worded_and_drawn_from_its_result(quick_archive):
    runs = quick_archive.select(algorithm=["standard", "active", "elitist"], run=range(1, 4))
    content = decisions.selecting_an_algorithm(Scope(runs))
    result, (finding,) = content.blocks[0].result, content.findings
    assert finding.startswith("Choosing an algorithm after 160 evaluations of standard")
    assert f"closes {result.gap_closed:.0%}" in finding and "functions held out" in finding
    with offscreen():
        lines = da.plot.algorithm_selection(result).lines
    best = runs.sql("FROM runs").assign(loss=lambda rows: np.log10(rows.precision.clip(1e-8)))
    best = best.groupby(["function_id", "algorithm"]).loss.mean().groupby("function_id").min()
    np.testing.assert_allclose(lines[-1].get_xdata(), best)


def test_a_grid_names_the_parameter_that_matters(run_study, tmp_path, quick_archive):
    grid = {"population_size": [6, 60], "sigma": [1, 1.01]}
    archive = run_study(tmp_path, algorithms=[{"grid": grid}], budget_per_dim=120)
    content = decisions.parameters_that_matter(Scope(archive))
    assert "depends most on population_size" in content.findings[0]
    with offscreen():
        ax = da.plot.parameter_importance(content.blocks[0].result)
    assert [label.get_text() for label in ax.get_yticklabels()] == ["population_size", "sigma"]
    with pytest.raises(da.DredesError, match="a module of its own"):
        decisions.parameters_that_matter(Scope(quick_archive))

import itertools

import numpy as np
import pytest
from pytest import approx
from scipy import stats

import dredes_analysis as da
from dredes_analysis.tables.statistics import holm


def scores(runs, budget, target):
    """Lower is better. Solved runs lie far below any value, in the order of their times."""
    times = [np.inf if target is None or r.f_opt is None else r.hitting_time(target) for r in runs]
    return [
        time - 1e9 if time <= budget else run.sign * run.value_at(budget)
        for run, time in zip(runs, times, strict=True)
    ]


def test_holm_rejects_exactly_what_the_step_down_procedure_does():
    random = np.random.default_rng(0)
    for _ in range(200):
        p, level = random.random(6) ** 3, random.random()
        rejected = set()
        for step, index in enumerate(np.argsort(p)):
            if p[index] > level / (len(p) - step):
                break
            rejected.add(index)
        assert set(np.flatnonzero(holm(p) <= level)) == rejected


@pytest.mark.parametrize(("budget", "target"), [(None, 1e-8), (None, None), (50, 1.0)])
def test_compare_equals_scipy(world, tied, budget, target):
    table = da.compare(world.archive, budget, target)
    assert len(table) == 6 + 6 + 3 + 3 + 3
    for row in table.itertuples():
        other = world.cells[row.other_study, row.other_algorithm, row.dimension, row.function_id]
        own, other = (scores(runs, row.budget, target) for runs in (world.runs_of(row), other))
        samples = (other, own) if target is None else tied(other, own)
        test = stats.mannwhitneyu(*samples, method="asymptotic")
        assert row.effect == approx(test.statistic / (len(own) * len(other)))
        assert row.p_value == approx(test.pvalue)
    for _, family in table.groupby(["suite", "dimension", "function_id"]):
        assert family.p_holm.min() == approx(min(1, len(family) * family.p_value.min()))
    decided = table[table.outcome != "undecided"]
    assert decided.index.tolist() == table.index[table.p_holm < 0.05].tolist() != []
    assert ((decided.outcome == "better") == (decided.effect > 0.5)).all()


def test_studies_meet_at_the_budget_that_both_had(world):
    archive = world.archive.select(suite="bbob", dimension=5)
    budgets = da.compare(archive, target=None).groupby("function_id")
    short, long = world.longest("short", 5), world.longest("main", 5)
    assert short < long
    assert budgets.budget.unique().map(list).to_dict() == {1: [short], 2: [short], 16: [long]}


def test_imported_algorithms_have_budgets_of_their_own_unless_they_solved_everything(archive_of):
    runs = {"solver": [5, 0], "brief": [5, 4, 3, 2], "lasting": [9, 9, 9, 9, 9, 1]}
    cells = {("s", name, 2, 1): [values] for name, values in runs.items()}
    ranking = da.rank(archive_of(cells, stop_reason=None))
    assert ranking.algorithm.tolist() == ["solver", "brief", "lasting"]
    assert set(ranking.budget) == {4}


def test_own_problems_meet_only_if_their_names_agree(archive_of):
    for study, name in (("a", "wing"), ("b", "wing"), ("c", "beam"), ("d", None), ("e", None)):
        archive = archive_of({(study, "es", 2, 1): [[3, 2]]}, {study: "custom"}, function_name=name)
    assert da.compare(archive)[["study", "other_study"]].to_numpy().tolist() == [["a", "b"]]


@pytest.mark.parametrize("f_opt", [0.0, None])
@pytest.mark.parametrize(("gap", "level"), [(3e-9, True), (1e-6, False)])
def test_last_digits_in_one_local_optimum_decide_nothing(archive_of, f_opt, gap, level):
    finals = 1.245255534 + np.random.default_rng(0).uniform(0, 1e-9, (2, 8, 1))
    cells = {("s", "a", 2, 1): finals[0], ("s", "b", 2, 1): finals[1] + gap}
    archive = archive_of(cells, f_opt=f_opt)
    assert da.compare(archive).effect.item() == (0.5 if level else 1)
    assert da.rank(archive).mean_rank.tolist() == ([1.5, 1.5] if level else [1, 2])
    gain = da.improvement_table(archive, "a", "b", "f_best" if f_opt is None else "precision")
    assert (gain.p_value.item() == 1) == level


def test_raw_values_on_a_tiny_scale_are_told_apart(archive_of):
    cells = {("s", "a", 2, 1): [[1e-20], [2e-20]], ("s", "b", 2, 1): [[3e-20], [np.nan]]}
    assert da.compare(archive_of(cells, f_opt=None)).effect.item() == 1


def test_identical_algorithms_are_not_told_apart(archive_of):
    cells = {("s", name, 2, f): [[1, 0]] * 5 for name in "ab" for f in (1, 2)}
    archive = archive_of(cells)
    assert set(da.compare(archive).p_holm) == {1}
    ranking = da.rank(archive)
    assert (set(ranking.mean_rank), set(ranking.friedman_p)) == ({1.5}, {1})


def test_rank_equals_scipy_on_random_results_with_ties(archive_of):
    finals = np.random.default_rng(1).integers(1, 6, (8, 4, 3)) + np.arange(4)[:, None] // 2
    cells = {
        (f"study {a % 2}", f"es{a}", 2, f): finals[f, a, :, None]
        for f, a in itertools.product(range(8), range(4))
    }
    table = da.rank(archive_of(cells)).sort_values("algorithm")
    ranks = np.array([stats.rankdata(stats.rankdata(f).reshape(4, 3).mean(1)) for f in finals])
    assert table.mean_rank.tolist() == approx(ranks.mean(0))
    assert table.friedman_p.tolist() == approx([stats.friedmanchisquare(*ranks.T).pvalue] * 4)
    # 2.569 is the tabulated two-sided Nemenyi value for four groups at the 5% level.
    assert table.critical_difference.iloc[0] == approx(2.569 * np.sqrt(4 * 5 / (6 * 8)), abs=1e-3)
    reference = stats.bootstrap((ranks,), np.mean, method="percentile", rng=0).confidence_interval
    np.testing.assert_allclose(table[["low", "high"]].T, reference, atol=0.13)


def test_rank_uses_the_functions_that_all_have_run_and_follows_each_direction(world):
    table = da.rank(world.archive)
    shared = table.query("suite == 'bbob' and dimension == 5")
    assert shared.functions.tolist() == [2] * 4
    assert shared.algorithm.tolist() == ["standard", "standard", "rf+guide+noprobe", "rf+noprobe"]
    winners = table.query("suite != 'bbob' and mean_rank == 1")
    assert winners.algorithm.tolist() == ["=1+1"] * 3


def test_a_contest_without_opponents_is_refused(archive_of):
    archive = archive_of({("s", "a", 2, 1): [[1]], ("s", "b", 2, 2): [[1]]})
    with pytest.raises(da.DredesError, match="needs two algorithms"):
        da.compare(archive)
    with pytest.raises(da.DredesError, match="a function that all algorithms"):
        da.rank(archive)


@pytest.mark.parametrize("name", da.tables.TABLES)
def test_every_table_is_identical_between_calls(world, name):
    table = da.tables.TABLES[name]
    assert table(world.archive).equals(table(world.archive))

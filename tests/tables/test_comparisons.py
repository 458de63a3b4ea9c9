import itertools

import numpy as np
import pandas as pd
import pytest
from known_runs import Run, write
from pytest import approx
from scipy import stats
from statsmodels.stats.multitest import multipletests

import dredes_analysis as da
from dredes_analysis.tables.ranking import _range_quantile
from dredes_analysis.tables.statistics import holm


def scores(runs, budget, target):
    """Lower is better. Solved runs lie far below any value, in the order of their times."""
    times = [np.inf if target is None or r.f_opt is None else r.hitting_time(target) for r in runs]
    return [
        time - 1e9 if time <= budget else run.sign * run.value_at(budget)
        for run, time in zip(runs, times, strict=True)
    ]


def permutation_p(own, other):
    """The exact test, from every way of dealing the runs to the two sides."""
    ranks = stats.rankdata([*own, *other])
    sums = np.sum(list(itertools.combinations(ranks, len(own))), axis=1)
    seen = ranks[: len(own)].sum()
    return min(1, 2 * np.mean(sums <= seen), 2 * np.mean(sums >= seen))


def test_holm_equals_statsmodels():
    p = pd.Series(np.random.default_rng(0).random(60) ** 3).round(3)
    families, tests = pd.Series(np.arange(60) % 10), pd.Series([6] * 60)
    for unmade in (0, 4):
        adjusted = holm(p, families, tests + unmade)
        for _, family in p.groupby(families):
            expected = multipletests([*family, *[1] * unmade], method="holm")[1]
            assert adjusted[family.index].tolist() == approx(expected[:6])


@pytest.mark.parametrize(("budget", "target"), [(None, 1e-8), (None, None), (50, 1.0)])
def test_compare_equals_a_permutation_test(world, tied, budget, target):
    table = da.compare(world.archive, budget, target, pairs="all")
    assert len(table) == 6 + 6 + 3 + 3 + 3
    for row in table.itertuples():
        assert row.budget == (budget or (100 if row.other_study == "short" else 160))
        other = world.cells[row.other_study, row.other_algorithm, row.dimension, row.function_id]
        own, other = (scores(runs, row.budget, target) for runs in (world.runs_of(row), other))
        samples = (other, own) if target is None else tied(other, own)
        test = stats.mannwhitneyu(*samples, method="asymptotic")
        assert row.effect == approx(test.statistic / (len(own) * len(other)))
        assert 2 * stats.norm.sf(abs(row.z)) == approx(test.pvalue)
        assert row.p_value == approx(permutation_p(*samples))
    for _, family in table.groupby(["suite", "dimension", "function_id"]):
        assert family.p_holm.min() == approx(min(1, len(family) * family.p_value.min()))
    decided = table[table.outcome.isin(["better", "worse"])]
    assert decided.index.tolist() == table.index[table.p_holm < 0.05].tolist() != []
    assert (
        decided.winner == decided.entrant.where(decided.effect > 0.5, decided.other_entrant)
    ).all()


def test_p_values_are_exact_with_ties_up_to_thirty_runs_and_normal_beyond(archive_of):
    random = np.random.default_rng(2)
    sizes = [(3, 8), (8, 3), (7, 7), (1, 9), (30, 30), (31, 31)]
    samples = [
        [random.random(n) if m == 30 else random.integers(1, 5, n) for n in (m, n)]
        for m, n in sizes
    ]
    cells = {
        ("s", name, 2, f): sample[:, None]
        for f, pair in enumerate(samples)
        for name, sample in zip("ab", pair, strict=True)
    }
    expected = [permutation_p(*pair) for pair in samples[:4]]
    expected.append(stats.mannwhitneyu(*samples[4], method="exact").pvalue)
    expected.append(stats.mannwhitneyu(*samples[5], method="asymptotic").pvalue)
    assert da.compare(archive_of(cells)).p_value.tolist() == approx(expected)


def test_raw_values_with_one_run_an_instance_get_the_sign_test(tmp_path):
    finals = {"a": [1] * 9 + [3], "b": [2] * 10}
    cells = {
        ("s", name, 2, 1): [Run([x + 100 * i], None, instance=i) for i, x in enumerate(values)]
        for name, values in finals.items()
    }
    row = da.compare(write(tmp_path, cells)).iloc[0]
    assert (row.effect, row.p_value) == approx((0.9, stats.binomtest(9, 10).pvalue))


def field_of(count, runs, functions, random, lead=0):
    """Alike algorithms, but for the first, which is `lead` deviations ahead."""
    finals = 20 + random.normal(size=(count, functions, runs, 1))
    finals[0] -= lead
    return {("s", f"es{a:02}", 2, f): finals[a, f] for a in range(count) for f in range(functions)}


def test_fifteen_runs_of_thirty_algorithms_can_tell_the_leader(archive_of):
    table = da.compare(archive_of(field_of(30, 15, 2, np.random.default_rng(0), lead=4)))
    assert set(table.family) == {"each against the leader, es00"} and set(table.tests) == {29}
    assert table.winner.tolist() == ["es00"] * 58


def test_a_leader_picked_by_the_runs_that_are_tested_pays_for_all_pairs(archive_of):
    archive = archive_of(field_of(12, 10, 1, np.random.default_rng(0)))
    table = da.compare(archive)
    assert len(table) == 11 and set(table.tests) == {66}
    assert table.family[0].endswith("corrected for all pairs")
    named = da.compare(archive, reference=table.reference[0])
    assert set(named.other_entrant) == {table.reference[0]} and set(named.tests) == {11}


def test_five_runs_of_eight_algorithms_are_too_few(archive_of):
    table = da.compare(archive_of(field_of(8, 5, 2, np.random.default_rng(0), lead=9)))
    assert (set(table.outcome), set(table.runs_needed)) == ({"too few runs"}, {6})


def test_imported_algorithms_have_budgets_of_their_own_unless_they_solved_everything(archive_of):
    runs = {"solver": [5, 0], "brief": [5, 4, 3, 2], "lasting": [9, 9, 9, 9, 9, 1]}
    ranking = da.rank(archive_of({("s", name, 2, 1): [values] for name, values in runs.items()}))
    assert ranking.groupby("budget").algorithm.agg(list).to_dict() == {
        4: ["solver", "brief", "lasting"],
        6: ["solver", "lasting"],
    }


def test_own_problems_meet_by_name_whatever_their_numbers(archive_of):
    problems = {"a": (1, "wing"), "b": (2, "Wing"), "c": (1, "beam")}
    problems |= dict.fromkeys("de", (da.store.function_number("no name"), None))
    for study, (number, name) in problems.items():
        suite = {study: "unknown" if study == "b" else "custom"}
        archive = archive_of({(study, "es", 2, number): [[3, 2]]}, suite, function_name=name)
    assert da.compare(archive)[["study", "other_study"]].to_numpy().tolist() == [["a", "b"]]
    assert da.final_values(archive).function_id.nunique() == 4


@pytest.mark.parametrize("f_opt", [0.0, None])
@pytest.mark.parametrize(("gap", "level"), [(3e-9, True), (1e-6, False)])
def test_last_digits_in_one_local_optimum_decide_nothing(archive_of, f_opt, gap, level):
    finals = 1.245255534 + np.random.default_rng(0).uniform(0, 1e-9, (2, 8, 1))
    finals = np.concatenate([finals + 30, finals], axis=2)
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


@pytest.mark.parametrize(("wins", "functions"), [(4, 4), (6, 6), (7, 8), (10, 12), (9, 12)])
def test_two_entrants_get_the_exact_sign_test(archive_of, wins, functions):
    cells = {("s", "a", 2, f): [[1 if f < wins else 3]] for f in range(functions)}
    cells |= {("s", "b", 2, f): [[2]] for f in range(functions)}
    row, p = da.rank(archive_of(cells)).iloc[1], stats.binomtest(wins, functions).pvalue
    assert (row.friedman_p, row.functions_needed) == approx((p, 6))
    undecided = "too few functions" if functions < 6 else "undecided"
    assert row.outcome == ("worse" if p < 0.05 else undecided)


def test_friedmans_test_is_exact_for_few_functions(archive_of):
    finals = np.array([[1, 2, 3], [1, 3, 2], [1, 2, 2], [1, 2, 3]])
    cells = {("s", f"es{a}", 2, f): [[finals[f, a]]] for f in range(4) for a in range(3)}
    exact = stats.permutation_test(
        finals.T,
        lambda *samples: np.sum(stats.rankdata(samples, axis=0).sum(1) ** 2),
        permutation_type="samples",
        alternative="greater",
    )
    assert da.rank(archive_of(cells)).friedman_p[0] == approx(exact.pvalue)


def test_rank_has_a_contest_for_each_set_of_functions_and_follows_each_direction(world):
    table = da.rank(world.archive)
    rankings = table.query("dimension == 5").groupby(["contest", "budget"]).entrant.agg(list)
    three = ["standard (main)", "rf+guide+noprobe", "rf+noprobe"]
    assert rankings["bbob, 5-D, 3 functions"].to_dict() == {160: three}
    assert rankings["bbob, 5-D, 2 functions", 100] == ["standard (short)", *three]
    winners = table.query("suite != 'bbob' and mean_rank == 1")
    assert winners.algorithm.tolist() == ["=1+1"] * 3


def test_a_contest_without_opponents_is_refused_with_each_ones_reason(archive_of):
    archive = archive_of({("s", "a", 2, 1): [[1]], ("s", "b", 2, 2): [[1]]})
    for measure in da.compare, da.rank, da.tables.function_ranks:
        with pytest.raises(da.tables.Inapplicable, match="needs two algorithms") as refusal:
            measure(archive)
        assert "a: has no rival" in refusal.value.reason


@pytest.mark.parametrize("size", [3, 4, 12, 300, 5000])
def test_the_quantile_of_the_range_equals_that_of_scipy(size):
    expected = stats.studentized_range.ppf(0.95, size, np.inf)
    assert _range_quantile(size) == pytest.approx(expected, rel=1e-8)

"""Cases in which unbalanced data once named the wrong winner."""

import numpy as np
import pytest
from known_runs import Run, write
from pytest import approx

import dredes_analysis as da
from dredes_analysis import tables
from dredes_analysis.store import Cell, Labels, Store
from dredes_analysis.store import Run as StoredRun

FUNCTIONS = range(1, 9)


def falling(speed, length=40, seed=0, offset=0.0):
    noise = np.random.default_rng(seed).uniform(1, 1.5, length)
    return offset + noise * 10 ** (2 - speed * np.arange(length))


def entrant(study, name, make, functions=FUNCTIONS):
    return {(study, name, 2, f): [make(seed) for seed in range(8)] for f in functions}


def leaders(archive):
    return da.rank(archive).query("main and outcome == 'leader'").entrant.tolist()


@pytest.mark.parametrize("reason", [None, "generations", "budget", "stagnation"])
def test_a_large_population_does_not_win_by_evaluations_that_its_rival_never_had(tmp_path, reason):
    cells = entrant("s", "small", lambda seed: Run(falling(0.1, 20, seed), stop_reason=reason))
    cells |= entrant("s", "large", lambda seed: Run(falling(0.02, 200, seed), stop_reason=reason))
    archive = write(tmp_path, cells)
    assert leaders(archive) == ["small"]
    assert set(da.compare(archive)[["budget", "winner"]].itertuples(index=False)) == {(20, "small")}
    assert set(archive.query("best_algorithm").algorithm) == {"small"}
    assert da.aocc(archive).groupby("entrant").aocc.mean().idxmax() == "small"
    assert da.compare(archive, budget=200).cut_short.all()


def test_a_run_that_stopped_by_its_own_rule_keeps_its_value(tmp_path):
    def run(seed, **known):
        return Run(falling(0.1, 40 if seed else 10, seed), **(known if seed == 0 else {}))

    cells = entrant("s", "rival", lambda seed: Run(falling(0.1, 40, seed)), [1])
    cells |= entrant("s", "budget known", lambda seed: run(seed, budget=40), [1])
    cells |= entrant("s", "stagnated", lambda seed: run(seed, converged=True), [1])
    cells |= entrant("s", "cause unknown", run, [1])
    budgets = da.compare(write(tmp_path, cells), reference="rival").set_index("entrant").budget
    assert budgets.to_dict() == {"budget known": 40, "stagnated": 40, "cause unknown": 10}


def test_raw_values_meet_on_shared_instances_only(tmp_path):
    def run(speed, seed, instance):
        return Run(falling(speed, seed=seed, offset=1000.0 * instance), None, instance=instance)

    cells = entrant("s", "better", lambda seed: run(0.2, seed, 1 + seed % 5))
    cells |= entrant("s", "worse", lambda seed: run(0.1, seed, 1))
    cells |= entrant("s", "elsewhere", lambda seed: run(0.1, seed, -9))
    archive = write(tmp_path, cells)
    ranking = da.rank(archive).set_index("entrant")
    assert ranking.outcome.to_dict() == {
        "better": "leader",
        "worse": "worse",
        "elsewhere": "left out",
    }
    assert "other instances" in ranking.left_out["elsewhere"]
    means = da.final_values(archive).query("instances == '1'").groupby("entrant")["mean"].mean()
    assert means["better"] < means["worse"]


def test_the_best_wins_from_another_study_with_more_functions_and_no_optimum(tmp_path):
    cells = entrant("theirs", "a", lambda seed: Run(falling(0.1, seed=seed, offset=80), 80.0))
    cells |= entrant("theirs", "b", lambda seed: Run(falling(0.05, seed=seed, offset=80), 80.0))
    cells |= entrant(
        "mine", "best", lambda seed: Run(falling(0.2, 40, seed, 80), None), range(1, 10)
    )
    archive = write(tmp_path, cells)
    assert leaders(archive) == ["best"]
    assert da.compare(archive).winner.tolist() == ["best"] * 16
    assert set(da.ecdf(archive).entrant) == set(archive.query("speedup", baseline="a").entrant)
    assert (da.improvement_table(archive, "a", "best").improvement > 99).all()
    assert 9 not in set(archive.query("best_algorithm").function_id)  # It ran that one alone.


def test_a_brief_entrant_is_named_and_shrinks_nothing(tmp_path):
    cells = entrant("s", "a", lambda seed: Run(falling(0.2, seed=seed)))
    cells |= entrant("s", "b", lambda seed: Run(falling(0.1, seed=seed)))
    archive = write(tmp_path, cells | {("s", "brief", 2, 1): [Run([3, 2, 1])]})
    main = da.rank(archive).query("main")
    assert main[["entrant", "functions", "budget"]].values.tolist() == [["a", 8, 40], ["b", 8, 40]]
    reasons = tables.entrants(archive).query("entrant == 'brief'").left_out.dropna().tolist()
    assert reasons == [
        "has complete runs on 1 of the 8 functions",
        "ran for only 3 evaluations",
    ]


def test_a_log_of_final_values_is_not_judged_before_its_only_row(tmp_path):
    cells = entrant("s", "long", lambda seed: Run(falling(0.1, 40, seed)), [1])
    archive = write(tmp_path, cells | entrant("s", "short", lambda seed: Run(falling(0.1, 9)), [1]))
    progress = {"progress": {"evaluations": np.array([40]), "f_best": np.array([1e-5])}}
    run = StoredRun(Labels("final", "bbob", 1, None, 2, False), 1, "x", {"f_opt": 0.0}, progress)
    Store(tmp_path).write(Cell("s", "final", 2, 1), [run])
    rankings = da.rank(archive).groupby("budget").entrant.agg(set).to_dict()
    assert rankings == {40: {"final", "long"}, 9: {"long", "short"}}
    pairs = da.compare(archive, reference="final").set_index("entrant")
    assert (pairs.effect["long"], pairs.outcome["short"]) == (0, "not comparable")


def test_run_counts_do_not_weigh_functions_or_instances(tmp_path):
    def runs(speed, count, instance=1):
        return [Run(falling(speed), instance=instance)] * count

    cells = {("s", "better", 2, 1): runs(0.3, 3), ("s", "better", 2, 2): runs(0.03, 30)}
    cells |= {("s", "worse", 2, 1): runs(0.25, 30), ("s", "worse", 2, 2): runs(0.02, 3)}
    cells |= {("s", "a", 3, 1): runs(0.1, 30) + runs(0.01, 3, 2)}
    cells |= {("s", "a's twin", 3, 1): runs(0.1, 3) + runs(0.01, 30, 2)}
    archive = write(tmp_path, cells)
    shares = da.ecdf(archive).groupby("entrant").share.last()
    assert shares["better"] > shares["worse"] and shares["a"] == approx(shares["a's twin"])
    twins = da.compare(archive.select(dimension=3))
    assert (twins.effect.item(), twins.p_value.item()) == (0.5, 1)


def test_weighted_statistics_equal_those_of_balanced_runs(tmp_path):
    values = {1: [1, 2, 3, 4], 2: [10, 30], 3: [7]}
    runs = [Run([x], instance=i) for i, each in values.items() for x in each]
    row = da.final_values(write(tmp_path, {("s", "a", 2, 1): runs})).iloc[0]
    xs, weights = np.array([[x, 1 / len(each)] for each in values.values() for x in each]).T
    assert row["mean"] == approx(np.mean([np.mean(each) for each in values.values()]))
    assert row["std"] == approx(np.sqrt(np.cov(xs, aweights=weights)))
    assert row.geometric_mean == approx(np.exp(np.average(np.log(xs), weights=weights)))
    assert row.q25 < row["median"] < row.q75
    assert row["median"] == approx(np.quantile(xs, 0.5, weights=weights, method="inverted_cdf"))


@pytest.mark.parametrize("maximize", [False, True])
@pytest.mark.parametrize("scale", [1e-9, 1, 1e7])
def test_without_an_optimum_the_better_is_ahead_at_any_level_and_scale(tmp_path, maximize, scale):
    def run(speed, seed):
        return Run(scale * (-1) ** maximize * falling(speed, 40, seed, -450), None, maximize)

    cells = entrant("s", "better", lambda seed: run(0.2, seed), [1])
    archive = write(tmp_path, cells | entrant("s", "worse", lambda seed: run(0.1, seed), [1]))
    better, worse = da.aocc(archive).aocc
    assert 0.1 < worse < better < 0.9
    better, worse = da.expected_running_time(archive).query("target == 0.1").ert
    assert 10 < better < worse < 40
    assert da.compare(archive).winner.item() == "better"


def test_the_ranking_says_where_restart_rules_differ(tmp_path, run_study):
    own = [{"name": "once", "restart": "none"}, {"name": "again", "restart": "ipop"}]
    archive = run_study(tmp_path, algorithms=[*own, {"name": "too", "restart": "ipop"}])
    ranking = da.rank(archive).set_index("entrant")
    assert ranking.restart.to_dict() == {"once": "none", "again": "ipop", "too": "ipop"}
    assert ranking.restarts_differ.all()
    assert not da.rank(archive.select(algorithm=["again", "too"])).restarts_differ.any()


def test_an_archive_of_cut_off_runs_says_so(archive_of):
    archive = archive_of({("s", name, 2, 1): [[3, 2]] for name in "ab"}, cut_off=True)
    with pytest.raises(da.DredesError, match="needs a run that was not cut off"):
        da.ecdf(archive)
    with pytest.raises(da.DredesError, match="a: all its runs were cut off"):
        da.rank(archive)


def test_one_optimum_holds_where_copied_archives_state_two(tmp_path):
    cells = entrant("s", "better", lambda seed: Run(falling(0.2, 40, seed, 5), 2.0), [1])
    cells |= entrant("t", "worse", lambda seed: Run(falling(0.1, 40, seed, 5), 5.0), [1])
    archive = write(tmp_path, cells)
    assert da.compare(archive).winner.item() == "better"
    assert da.final_values(archive)["mean"].tolist() == approx([3, 3], abs=0.1)


def test_the_headline_is_the_largest_budget_that_half_reached(archive_of):
    budgets = [1000, 1000, 100, 100, 99, 10, 3]
    cells = {("s", f"es{n}", 2, 1): [[5] * budget] for n, budget in enumerate(budgets)}
    tiers = da.rank(archive_of(cells)).groupby(["tier", "budget"]).size()
    assert tiers.to_dict() == {(1, 99): 5, (2, 1000): 2, (3, 10): 6, (4, 3): 7}


def test_the_runners_own_stop_counts_where_it_stated_no_budget(tmp_path, run_study):
    """As in the archives of 0.1.0."""
    archive = run_study(tmp_path, algorithms=["standard", "active"])
    labels = Labels("standard", "bbob", 1, None, 5, False)
    progress = {"progress": {"evaluations": np.array([1]), "f_best": np.array([9.0])}}
    summary = {"f_opt": 0.0, "evaluations": 8, "stop_reason": "stagnation"}
    stagnated = StoredRun(labels, 2, "x", summary, progress)
    Store(tmp_path).write(Cell("test", "standard", 5, 1), [stagnated])
    assert da.compare(archive).budget.item() == 160

from types import SimpleNamespace

import numpy as np
import pyarrow as pa
import pytest
from made_up import write_rows
from pytest import approx
from scipy import stats

import dredes_analysis as da

GRID = [10 ** (k / 5) for k in range(10, -41, -1)]
OFF_GRID = [49.99, 3.7e-4, 0.0, -1.9, 1e9, 0.123]
CELL = ("s", "a", 2, 1)


@pytest.mark.parametrize("targets", [None, OFF_GRID])
def test_targets_hit(world, targets):
    table = da.targets_hit(world.archive, targets)
    assert list(table.columns) == [*da.store.IDENTITY, "targets_hit"]
    assert len(table) == sum(map(len, world.cells.values()))
    for row in table.itertuples():
        run = world.gauged(row, targets)[row.run - 1]
        assert row.targets_hit == sum(run.hitting_time(t) < np.inf for t in targets or GRID)


@pytest.mark.parametrize("targets", [None, OFF_GRID, [1e-3]])
def test_expected_running_time(world, targets):
    table = da.expected_running_time(world.archive, targets)
    expected_targets = targets or [float(f"1e{k}") for k in range(2, -9, -1)]
    assert set(table.target) == set(expected_targets)
    assert len(table) == len(world.cells) * len(expected_targets)
    for row in table.itertuples():
        runs = world.gauged(row, targets)
        times = np.array([run.hitting_time(row.target) for run in runs])
        spent = np.minimum(times, [len(run.values) for run in runs]).sum()
        assert row.successes == np.isfinite(times).sum()
        assert row.ert == approx(spent / row.successes if row.successes else np.inf)
        assert row.ert_per_dimension == approx(row.ert / row.dimension)
        raw = "f_best" if targets else "gap"
        assert row.measure == (raw if row.study.startswith("raw") else "precision")


@pytest.mark.parametrize("count", [1, 2, 3, 4, 7, 8, 9, 64])
def test_the_search_finds_every_target_for_any_number_of_them(archive_of, count):
    archive = archive_of({CELL: [np.arange(count, 0, -1)]})
    table = da.expected_running_time(archive, [*range(1, count + 1), 1])
    assert table.ert.tolist() == (count + 1 - table.target).tolist() == list(range(1, count + 1))


def test_a_target_is_exact_to_the_last_bit(archive_of):
    archive = archive_of({CELL: [[5, np.nextafter(0.3, 1), 0.3, 0.0]]})
    table = da.expected_running_time(archive, [0.3, 0, -1e-300])
    assert table.ert.tolist() == [3, 4, np.inf]


@pytest.mark.parametrize("by", ["suite", "group", "function"])
def test_ecdf_and_attainment(world, by):
    budgets = [1, 17, 100, 10**6]
    functions = da.tables.contests(world.archive).set_index("contest").function_ids

    def share(row, targets, given):
        covered = [row.function_id] if by == "function" else functions[row.contest]
        if by == "group" and row.suite == "bbob":
            first, last = map(int, row.group.split()[0][1:].split("-"))
            covered = [f for f in covered if first <= f <= last]
        cells = [SimpleNamespace(**row._asdict() | {"function_id": f}) for f in covered]
        return np.mean(
            [
                np.mean([run.hitting_time(t) <= row.budget for run in runs for t in targets])
                for runs in (world.gauged(cell, given) for cell in cells)
            ]
        )

    curve = da.ecdf(world.archive, budgets=budgets, by=by)
    assert set(curve.entrant) >= {"standard (main)", "standard (short)", "rf+noprobe"}
    assert (curve.cut_short == (curve.budget == 10**6)).all()
    for row in curve.itertuples():
        assert row.share == approx(share(row, GRID, None))
    surface = da.attainment(world.archive, OFF_GRID, budgets, by=by)
    assert len(surface) == len(curve) * len(OFF_GRID)
    for row in surface.itertuples():
        assert row.share == approx(share(row, [row.target], OFF_GRID))


def test_default_budgets_run_from_one_to_each_entrants_own(world):
    for study, curve in da.ecdf(world.archive, per_function=True).groupby("study"):
        assert (curve.budget.min(), curve.budget.max()) == (1, 100 if study == "short" else 160)


@pytest.mark.parametrize(
    ("budget", "lower", "upper"), [(None, None, None), (30, 1, 60), (999, 1e-3, 1)]
)
def test_aocc(world, budget, lower, upper):
    table = da.aocc(world.archive, budget, lower, upper)
    cells = table[["study", "algorithm", "dimension", "function_id"]]
    assert set(cells.itertuples(index=False)) == set(world.cells)
    assert set(table.budget) == ({budget} if budget else {100, 160})
    low, high = lower or 1e-8, upper or 1e2
    for row in table.itertuples():
        areas = []
        for run in world.gauged(row, lower):
            curve = run.curve[np.minimum(np.arange(row.budget), len(run.curve) - 1)]
            height = np.log10(np.clip(curve, low, high) / low) / np.log10(high / low)
            areas.append(np.mean(1 - height if run.sign == 1 else height))
        assert (row.aocc, row.std) == approx((np.mean(areas), np.std(areas, ddof=1)))


def test_run_scores(world):
    table = da.tables.run_scores(world.archive)
    assert table.query("main").run_id.is_unique
    assert table.groupby(
        ["contest", "tier", "entrant", "function_id"]
    ).weight.sum().tolist() == approx([1] * len(da.aocc(world.archive)))
    for row in table.itertuples():
        assert row.value == world.runs_of(row)[row.run - 1].value_at(row.budget)
        level = world.gauged(row, None)[row.run - 1].value_at(row.budget)
        assert row.targets_hit == sum(level <= target for target in GRID)


def check_summary(row, sample):
    sample = np.array(sample)
    assert (row.runs, row.mean, row.std) == approx((len(sample), sample.mean(), sample.std(ddof=1)))
    quartiles = row.minimum, row.q25, row.median, row.q75, row.maximum
    assert quartiles == approx(tuple(np.quantile(sample, [0, 0.25, 0.5, 0.75, 1])))
    if row.measure == "precision":
        assert row.geometric_mean == approx(stats.gmean(np.maximum(sample, 1e-8)))
    else:
        expected = stats.gmean(sample) if sample.min() > 0 else np.nan
        assert row.geometric_mean == approx(expected, nan_ok=True)


def test_fixed_budget_carries_stopped_runs_forward(world):
    table = da.fixed_budget(world.archive, [1000, 1, 37.9, 120])
    assert table.budget.tolist() == [1, 37, 120, 1000] * len(world.cells)
    for row in table.itertuples():
        check_summary(row, [run.value_at(row.budget) for run in world.runs_of(row)])


def test_final_values(world):
    table = da.final_values(world.archive)
    assert len(table) == len(world.cells)
    assert (table.minimum == 0).any()
    for row in table.itertuples():
        check_summary(row, [run.curve[-1] for run in world.runs_of(row)])


@pytest.mark.parametrize("problem", [{}, {"f_opt": None}, {"f_opt": None, "maximize": True}])
def test_a_run_of_nothing_but_nan_fails_every_target_and_is_never_dropped(archive_of, problem):
    archive = archive_of({CELL: [[np.nan] * 8, [np.nan, 1, 1, 1], [1, 1, 1, 1]]}, **problem)
    assert da.expected_running_time(archive, [1]).ert.item() == (8 + 2 + 1) / 2
    assert da.targets_hit(archive, [1]).targets_hit.tolist() == [0, 1, 1]
    assert da.ecdf(archive, [1], [8]).share.item() == 2 / 3
    assert da.aocc(archive, 8, 0.1, 10).aocc.item() == approx((0 + 7 / 16 + 8 / 16) / 3)
    for table in da.final_values(archive), da.fixed_budget(archive, [8]):
        assert (table.runs.item(), table["median"].item()) == (3, 1)
        assert np.isinf(table["mean"].item())


def test_runs_that_logged_no_evaluations_are_not_counted_as_failures(tmp_path):
    for study, algorithm, finals in (("s", "a", [1, 2]), ("s", "b", [3, 4]), ("t", "c", [0, 0])):
        runs = {
            "instance": [1, 2],
            "fingerprint": ["x", "y"],
            "suite": ["bbob"] * 2,
            "f_best": finals,
        }
        write_rows(tmp_path, da.store.Cell(study, algorithm, 0, 1), pa.table(runs), {})
    archive = da.Archive(tmp_path)
    for measure in da.expected_running_time, da.ecdf, da.aocc, da.fixed_budget, da.convergence:
        with pytest.raises(da.DredesError, match=r"needs 'evaluations'.*apply: final_values"):
            measure(archive)
    assert da.final_values(archive)["mean"].tolist() == [1.5, 3.5, 0]
    assert da.compare(archive).outcome.tolist() == ["too few runs", "not comparable"]
    ranking = da.rank(archive)
    assert ranking.mean_rank[:2].tolist() == [1, 2]
    assert "evaluations were not logged" in ranking.set_index("algorithm").left_out["c"]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda a: da.expected_running_time(a, []), "give from 1 to"),
        (lambda a: da.expected_running_time(a, "1e-8"), "finite number, not '1e-8'"),
        (lambda a: da.ecdf(a, [np.nan]), "a target must be a finite"),
        (lambda a: da.fixed_budget(a, [0]), "a budget must be a whole number from 1"),
        (lambda a: da.ecdf(a, by="groups"), "did you mean 'group'"),
        (lambda a: da.compare(a, reference="standard"), r"name one of 'standard \(main\)'"),
        (lambda a: da.compare(a, reference="rf+noprobe", pairs="all"), "not both"),
        (lambda a: da.ert_table(a, "rf+noprob"), r"did you mean 'rf\+noprobe'"),
        (lambda a: da.aocc(a, lower=0), "0 < lower < upper"),
        (lambda a: da.aocc(a, budget=1e30), "budget must be a whole number"),
        (lambda a: da.dimension_frequency(a, top=0), "top must be"),
        (lambda a: da.series_over_time(a, window=1.5), "window must be"),
        (lambda a: da.cpu_time_table(a, "standrd"), "did you mean 'standard'"),
        (lambda a: da.improvement_table(a, measure="precison"), "did you mean 'precision'"),
    ],
)
def test_bad_arguments_are_explained(world, call, message):
    with pytest.raises(da.DredesError, match=message):
        call(world.archive)

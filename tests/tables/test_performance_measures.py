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
        run = world.runs_of(row)[row.run - 1]
        assert row.targets_hit == sum(run.hitting_time(t) < np.inf for t in targets or GRID)


@pytest.mark.parametrize("targets", [None, OFF_GRID, [1e-3]])
def test_expected_running_time(world, targets):
    table = da.expected_running_time(world.archive, targets)
    expected_targets = targets or [float(f"1e{k}") for k in range(2, -9, -1)]
    assert set(table.target) == set(expected_targets)
    assert len(table) == len(world.cells) * len(expected_targets)
    for row in table.itertuples():
        runs = world.runs_of(row)
        times = np.array([run.hitting_time(row.target) for run in runs])
        spent = np.minimum(times, [len(run.values) for run in runs]).sum()
        assert row.successes == np.isfinite(times).sum()
        assert row.ert == approx(spent / row.successes if row.successes else np.inf)
        assert row.ert_per_dimension == approx(row.ert / row.dimension)
        assert row.measure == ("f_best" if runs[0].f_opt is None else "precision")


@pytest.mark.parametrize("count", [1, 2, 3, 4, 7, 8, 9, 64])
def test_the_search_finds_every_target_for_any_number_of_them(archive_of, count):
    archive = archive_of({CELL: [np.arange(count, 0, -1)]})
    table = da.expected_running_time(archive, [*range(1, count + 1), 1])
    assert table.ert.tolist() == (count + 1 - table.target).tolist() == list(range(1, count + 1))


def test_a_target_is_exact_to_the_last_bit(archive_of):
    archive = archive_of({CELL: [[5, np.nextafter(0.3, 1), 0.3, 0.0]]})
    table = da.expected_running_time(archive, [0.3, 0, -1e-300])
    assert table.ert.tolist() == [3, 4, np.inf]


def share(world, row, targets, per_function):
    width = 4 if per_function else 3
    key = (row.study, row.algorithm, row.dimension, getattr(row, "function_id", None))[:width]
    runs = [run for cell, runs in world.cells.items() if cell[:width] == key for run in runs]
    return np.mean([run.hitting_time(target) <= row.budget for run in runs for target in targets])


@pytest.mark.parametrize("per_function", [False, True])
def test_ecdf_and_attainment(world, per_function):
    budgets = [1, 17, 100, 10**6]
    curve = da.ecdf(world.archive, budgets=budgets, per_function=per_function)
    assert len(curve) == 4 * len({cell[: 3 + per_function] for cell in world.cells})
    for row in curve.itertuples():
        assert row.share == approx(share(world, row, GRID, per_function))
    surface = da.attainment(world.archive, OFF_GRID, budgets, per_function)
    assert len(surface) == len(curve) * len(OFF_GRID)
    for row in surface.itertuples():
        assert row.share == approx(share(world, row, [row.target], per_function))


def test_default_budgets_run_from_one_to_each_studys_longest_run(world):
    for key, curve in da.ecdf(world.archive).groupby(["study", "dimension"]):
        assert (curve.budget.min(), curve.budget.max()) == (1, world.longest(*key))


@pytest.mark.parametrize(
    ("budget", "lower", "upper"), [(None, 1e-8, 1e2), (30, 1, 60), (999, 1e-3, 1)]
)
def test_aocc(world, budget, lower, upper):
    table = da.aocc(world.archive, budget, lower, upper)
    assert len(table) == len(world.cells)
    for row in table.itertuples():
        assert row.budget == (budget or world.longest(row.study, row.dimension))
        areas = []
        for run in world.runs_of(row):
            curve = run.curve[np.minimum(np.arange(row.budget), len(run.curve) - 1)]
            height = np.log10(np.clip(curve, lower, upper) / lower) / np.log10(upper / lower)
            areas.append(np.mean(1 - height if run.sign == 1 else height))
        assert (row.aocc, row.std) == approx((np.mean(areas), np.std(areas, ddof=1)))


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
    assert da.compare(archive).effect.tolist() == [1]
    assert da.rank(archive).algorithm.tolist() == ["a", "b"]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda a: da.expected_running_time(a, []), "give from 1 to"),
        (lambda a: da.expected_running_time(a, "1e-8"), "finite number, not '1e-8'"),
        (lambda a: da.ecdf(a, [np.nan]), "a target must be a finite"),
        (lambda a: da.fixed_budget(a, [0]), "a budget must be a whole number from 1"),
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

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats

import dredes_analysis as da
from dredes_analysis.tables import thesis_layout


def percent(before, after):
    return 100 * (before - after) / before


def finals(world, row, measure):
    cells = [
        (row.study, name, row.dimension, row.function_id)
        for name in (row.algorithm, row.after_algorithm)
    ]
    return [[getattr(run, measure)[-1] for run in world.cells[cell]] for cell in cells]


@pytest.mark.parametrize("measure", ["precision", "f_best"])
def test_improvement_pairs_guide_twins(world, measure):
    table = da.improvement_table(world.archive, measure=measure)
    assert set(table.algorithm + " " + table.after_algorithm) == {"rf+noprobe rf+guide+noprobe"}
    assert table.function_id.tolist() == [1, 2, 16, 1]
    pair = world.archive.select(algorithm=["rf+noprobe", "rf+guide+noprobe"])
    assert table.p_value.tolist() == approx(da.compare(pair).p_value.tolist())
    for row in table.itertuples():
        before, after = finals(world, row, measure)
        assert (row.before, row.after) == approx((np.mean(before), np.mean(after)))
        assert row.improvement == approx(percent(np.mean(before), np.mean(after)))
        family = table[table.dimension == row.dimension]
        means = family.before.mean(), family.after.mean()
        assert (row.average_before, row.average_after) == approx(means)
        assert row.average_improvement == approx(percent(*means))
        assert family.p_holm.min() == approx(len(family) * family.p_value.min())


def test_a_gain_on_a_negative_optimum_is_negative_only_in_raw_values(archive_of):
    cells = {("s", "rf", 10, 16): [[-162.21]], ("s", "rf+guide", 10, 16): [[-212.53]]}
    archive = archive_of(cells, f_opt=-250.0)
    assert da.improvement_table(archive).improvement.item() == approx(percent(87.79, 37.47))
    raw = da.improvement_table(archive, measure="f_best")
    assert raw.improvement.item() == approx(-31.02, abs=0.01)
    assert raw[["low", "high", "average_low"]].isna().all(axis=None)


def test_bootstrap_intervals_agree_with_scipy(archive_of):
    samples = np.random.default_rng(0).uniform(1, 3, (2, 2, 25)) * [[[1]], [[0.7]]]
    cells = {
        ("s", name, 2, f): samples[a, f, :, None] for a, name in enumerate("ab") for f in range(2)
    }
    archive = archive_of(cells)
    table = da.improvement_table(archive, "a", "b")

    def reference(*groups):
        def statistic(*groups, axis):
            means = np.reshape([group.mean(axis) for group in groups], (2, len(groups) // 2, -1))
            return percent(*means.mean(1)).squeeze()

        return stats.bootstrap(groups, statistic, method="percentile", rng=0).confidence_interval

    for row in table.itertuples():
        assert (row.low, row.high) == approx(reference(*samples[:, row.function_id]), abs=1.2)
    assert (row.average_low, row.average_high) == approx(reference(*samples.reshape(4, -1)), abs=1)
    assert da.improvement_table(archive.select(function_id=1), "a", "b").low.item() == row.low


def test_improvement_from_exactly_zero(archive_of):
    cells = {("s", "a", 2, f): [[0], [0]] for f in (1, 2)}
    cells |= {("s", "b", 2, 1): [[0], [0]], ("s", "b", 2, 2): [[1], [2]]}
    table = da.improvement_table(archive_of(cells), "a", "b")
    assert table.improvement.tolist() == table.low.tolist() == [0, -np.inf]
    assert table.p_value[0] == 1


def test_improvement_without_an_optimum_offers_raw_values_in_their_direction(archive_of):
    cells = {("s", "a", 2, 1): [[10], [10]], ("s", "b", 2, 1): [[15], [15]]}
    archive = archive_of(cells, f_opt=None, maximize=True)
    with pytest.raises(da.DredesError, match="measure='f_best'"):
        da.improvement_table(archive, "a", "b")
    row = da.improvement_table(archive, "a", "b", "f_best").iloc[0]
    assert row.improvement == row.low == row.average_improvement == row.average_high == 50


def test_named_algorithms_take_modules_in_any_order_and_prefer_their_study(world):
    table = da.improvement_table(world.archive, before="noprobe+rf", after="standard")
    assert set(table.study) == {"main"} and len(table) == 4
    crossing = da.improvement_table(world.archive, "standard (short)", "rf+noprobe")
    assert (
        crossing[["study", "after_study", "budget"]].values.tolist() == [["short", "main", 100]] * 2
    )
    with pytest.raises(da.DredesError, match="on one function"):
        da.improvement_table(world.archive, "standard", "=1+1")


def test_dimension_frequency(world):
    keys = ["study", "algorithm", "dimension", "function_id"]
    everything, top = (da.dimension_frequency(world.archive, n).groupby(keys) for n in (None, 2))
    for cell, runs in world.cells.items():
        sampled = pd.Series(np.concatenate([run.sampled_dimension for run in runs]))
        expected = 100 * sampled.value_counts(normalize=True)
        found = everything.get_group(cell).set_index("sampled_dimension").percent
        assert found.to_dict() == approx(expected.to_dict())
        assert sorted(top.get_group(cell).percent) == approx(sorted(expected.nlargest(2)))


def test_cpu_time_is_relative_to_the_baseline_of_the_same_study(world):
    def cost(runs):
        seconds = sum(run.cpu_seconds for run in runs)
        return np.array([seconds / sum(run.generations for run in runs), seconds / len(runs)])

    table = da.cpu_time_table(world.archive)
    assert len(table) == len(world.cells)
    for row in table.itertuples():
        own = cost(world.runs_of(row))
        baseline = world.cells.get((row.study, "standard", row.dimension, row.function_id))
        expected = 100 * own / cost(baseline) if baseline else [np.nan] * 2
        assert [row.seconds_per_generation, row.seconds_per_run] == approx(own)
        assert [row.percent, row.percent_per_run] == approx(expected, nan_ok=True)


def test_the_improvement_layout_ends_each_dimension_with_its_average(world):
    table = da.improvement_table(world.archive)
    wide = thesis_layout(table)
    assert wide["", "function"].tolist() == ["F1", "F2", "F16", "Avg", "F1", "Avg"]
    assert thesis_layout(table, {2: "wing"})["", "function"][:3].tolist() == ["F1", "wing", "F16"]
    expected = [*table.improvement[:3], table.average_improvement[0]]
    assert wide["rf+noprobe", "improvement %"][:4].tolist() == expected


def test_the_other_layouts_hold_every_number_beside_its_labels(world):
    table = da.dimension_frequency(world.archive, top=3)
    wide = thesis_layout(table)
    for row in table.itertuples():
        block = wide[(wide[""] == [row.study, row.dimension, f"F{row.function_id}"]).all(axis=1)]
        assert block[row.algorithm].set_index("D")["%"][row.sampled_dimension] == row.percent
    table = da.cpu_time_table(world.archive.select(study="main", dimension=5))
    expected = table.pivot(index="function_id", columns="algorithm", values="percent")
    np.testing.assert_array_equal(thesis_layout(table).xs("%", axis=1, level=1), expected)
    with pytest.raises(da.DredesError, match="takes a result of"):
        thesis_layout(da.final_values(world.archive))

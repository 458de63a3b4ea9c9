"""The ready-made questions of queries/, against pandas."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from made_up import write_rows
from pytest import approx
from scipy import stats

import dredes_analysis as da
from dredes_analysis.common.database import connect
from dredes_analysis.querying.named_queries import macros, query_names, query_text, with_needs
from dredes_analysis.store import VIEWS

CELL = ["study", "algorithm", "dimension", "function_id"]


@pytest.fixture(scope="module")
def main(world):
    return world.archive.select(study="main")


@pytest.fixture(scope="module")
def times(main):
    return da.expected_running_time(main)


@pytest.mark.parametrize("name", query_names())
def test_every_query_opens_with_its_question(name):
    assert "?" in query_text(name).splitlines()[0]


def test_the_queries_that_no_other_uses_run_without_parameters(main):
    with connect() as connection:
        used = {part for name in query_names() for part in with_needs(connection, [name])[:-1]}
    assert set(macros()) <= used
    for name in set(query_names()) - used:
        assert len(main.query(name)) or name.startswith(("kept_", "vector_")), name


def test_no_part_of_a_query_is_named_like_a_table():
    """The table's files would all be checked for it."""
    for text in (*map(query_text, query_names()), *macros().values()):
        assert not set(re.findall(r"(\w+) AS (?:NOT )?(?:MATERIALIZED )?\(", text)) & set(VIEWS)


def test_a_macro_works_in_ones_own_query(main):
    rows = main.sql(
        "SELECT exact_sum(1 / 3) AS third, max(spent) AS last FROM progress_of(run_results)"
    )
    expected = main.sql("SELECT count(*) / 3, max(evaluations) FROM progress")
    assert rows.iloc[0].tolist() == approx(expected.iloc[0].tolist())


def test_best_algorithm(world, main, times):
    best = times.query("successes > 0").sort_values(["target", "ert"])
    best = best.groupby(["dimension", "function_id"]).algorithm.first()
    assert main.query("best_algorithm").algorithm.tolist() == best.tolist()
    maximised = world.archive.select(study="raw up").query("best_algorithm", targets=[0, 49, 99])
    assert maximised.target.item() == 49


def test_speedup(main, times):
    wide = times.query("dimension == 5").pivot(index=["function_id", "target"], columns="algorithm")
    for row in main.query("speedup").query("dimension == 5").itertuples():
        ratios = wide.ert["standard"] / wide.ert[row.algorithm]
        both = ratios[ratios.between(0, np.inf, "neither")]
        assert row.speedup == approx(stats.gmean(both.groupby("function_id").agg(stats.gmean)))
        assert row.only_by_baseline == (ratios == 0).sum()


def test_cpu_speedup_weighs_evaluations_by_their_cost(main):
    runs = main.select(dimension=10).sql("FROM runs").groupby("algorithm")
    cost = runs.cpu_seconds.sum() / runs.evaluations.sum()
    for row in main.select(dimension=10).query("speedup").itertuples():
        assert row.cpu_speedup == approx(row.speedup * cost["standard"] / cost[row.algorithm])


def test_scaling(archive_of):
    archive = archive_of({("s", "a", d, 1): [[9] * (3 * d**2 - 1) + [0]] for d in (2, 3, 5)})
    assert archive.query("scaling", targets=[1]).exponent.item() == approx(2)


def test_hardest_functions_and_unlucky_runs(main):
    hit = da.targets_hit(main)
    means = hit.groupby(CELL).targets_hit.mean().groupby(["dimension", "function_id"])
    found = main.query("hardest_functions").set_index(["dimension", "function_id"])
    assert found.spread.to_dict() == approx((means.max() - means.min()).to_dict())
    behind = hit.groupby(CELL).targets_hit.transform("median") - hit.targets_hit
    unlucky = main.query("unlucky_runs", top=3)
    assert (unlucky.typical - unlucky.targets_hit).tolist() == behind.nlargest(3).tolist()


def test_wasted_evaluations(archive_of):
    archive = archive_of({("s", "a", 2, 1): [[9, 1, 0.9, 0.8], [9] * 6]})
    assert archive.query("wasted_evaluations", targets=[1]).percent_wasted.item() == 80


def test_step_size_decay(world, main):
    for row in main.query("step_size_decay", generations=15).itertuples():
        slopes = [np.polyfit(range(15), np.log10(r.sigma[:15]), 1)[0] for r in world.runs_of(row)]
        assert row.median_decay == approx(-100 * np.median(slopes))


def test_stop_reasons_and_kept_coordinates(tmp_path):
    runs = pd.DataFrame({"instance": 1, "fingerprint": list("abcd"), "stop_reason": list("xxxy")})
    refits = {"position": [0, 0, 0, 1], "generation": [1, 21, 41, 1]}
    details = {"refits": pa.table(refits | {"kept": [[0, 1], [1, 2], [1], [1]]})}
    write_rows(tmp_path, da.store.Cell("s", "rf", 4, 1), pa.table(runs), details)
    archive = da.Archive(tmp_path)
    assert archive.query("stop_reasons").percent.tolist() == [75, 25]
    assert archive.query("kept_coordinates").percent.tolist() == [25, 100, 25, 0]
    overlap = archive.query("kept_overlap").iloc[0]
    assert (overlap.percent_again, overlap.percent_by_chance) == approx((200 / 3, 50))

"""Choosing an algorithm, on made-up runs whose best choice is known and on real ones."""

import itertools

import numpy as np
import pandas as pd
import pytest

import dredes_analysis as da
from dredes_analysis.models.outcomes import read_outcomes
from dredes_analysis.store import IDENTITY

PROBE, BUDGET = 10, 50


def record(path, offset=None):
    """A run gains a decade each 10 evaluations on functions that suit it, and else half of one.
    `odd` suits the functions 1, 3 and 5, and `even` only 2 and 4."""
    for algorithm in ("odd", "even"):
        with da.Recorder(path, study=algorithm, algorithm=algorithm) as recorder:
            for function, instance in itertools.product(range(1, 6), range(1, 5)):
                rate = 1 if function % 2 == (algorithm == "odd") else 0.5
                known = {"f_opt": 0} if offset is None else {}
                with recorder.run(function, instance=instance, dimension=2, **known) as run:
                    for step in range(1, 6):
                        run.record(np.full(10, 10 ** (-rate * step) + (offset or 0) * instance))
    return da.Archive(path)


def describe(archive, algorithm="odd", informative=True):
    runs = archive.select(algorithm=algorithm).sql("FROM runs ORDER BY run_id")
    index = runs.set_index(list(IDENTITY)).index
    noise = np.random.default_rng(0).normal(size=len(runs))
    features = pd.DataFrame(
        {"x": runs["function_id"].to_numpy() % 2 if informative else noise}, index
    )
    features.attrs["evaluations"] = PROBE
    return features


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    return record(tmp_path_factory.mktemp("two"))


def test_a_perfect_selector_pays_for_its_probe(archive, tmp_path):
    features = describe(archive)
    result = da.select_algorithm(features, archive, budget=BUDGET)
    # `odd` goes on from its own probe, while `even` starts afresh and so gains a decade less.
    assert (result.single_best, result.virtual_best) == pytest.approx((-4, -5))
    assert result.chosen == pytest.approx((3 * -5 + 2 * -4) / 5)
    assert (result.gap_closed, result.baseline) == pytest.approx((0.6, 1))
    assert (result.held_out, result.single_best_algorithm) == ("instances", "odd")
    assert result.algorithms.set_index("algorithm")["warm_start"].to_dict() == {
        "odd": True,
        "even": False,
    }
    assert "60% of the gap closed" in repr(result)
    assert da.select_algorithm(features, archive).budget == BUDGET

    result.fit().save(tmp_path / "selector")
    chosen = da.load_model(tmp_path / "selector").predict(features)
    assert chosen.tolist() == features["x"].map({1: "odd", 0: "even"}).tolist()


def test_useless_features_leave_the_single_best_alone(archive):
    result = da.select_algorithm(describe(archive, informative=False), archive, BUDGET, "function")
    assert (result.gap_closed, result.baseline, result.held_out) == (0, 0, "functions")
    assert "did not pay" in repr(result)
    assert set(result.fit().predict(describe(archive))) == {"odd"}


def test_an_offset_changes_nothing_without_an_optimum(tmp_path):
    archives = [record(tmp_path / str(offset), offset) for offset in (0, -450)]
    first, second = (da.select_algorithm(describe(each), each, BUDGET) for each in archives)
    pd.testing.assert_frame_equal(first.choices, second.choices)
    assert first.measure == "share of better runs" and first.gap_closed > 0


def test_a_brief_or_unfinished_bystander_changes_nothing(archive, tmp_path):
    da.merge(archive, tmp_path)
    for name, evaluations in (("brief", 3), ("unfinished", BUDGET)):
        recorder = da.Recorder(tmp_path, study=name, algorithm=name)
        with recorder, recorder.run(1, instance=1, dimension=2, f_opt=0) as run:
            run.record(np.full(evaluations, 1e-7))
    result = da.select_algorithm(describe(archive), da.Archive(tmp_path), BUDGET)
    assert result.gap_closed == pytest.approx(0.6) and "brief, unfinished" in repr(result)


def test_continuations_are_judged_by_the_run_that_they_continue(run_study, tmp_path):
    warm = {"name": "then", "modules": "elitist", "first": "standard", "switch_at": 100}
    settings = {"functions": [1, 8], "budget_per_dim": 60, "population_size": 7}
    archive = run_study(tmp_path, algorithms=["standard", warm, "tpa"], **settings)
    features = da.extract_features(archive.select(algorithm="standard"), "values", evaluations=100)
    chosen = archive.select(algorithm=["then", "tpa"])
    (probe,) = read_outcomes(features, chosen, 280).probes(["standard"], 1)

    def best(algorithm, budget):
        return archive.sql(
            "SELECT log10(min(precision)) AS loss FROM progress WHERE algorithm = ? AND "
            "evaluations <= ? GROUP BY function_id, run ORDER BY function_id, run",
            [algorithm, budget],
        )["loss"].to_numpy()

    assert probe.warm.to_dict() == {"then": True, "tpa": False}
    assert probe.losses["then"].tolist() == pytest.approx(best("then", 280))
    afresh = np.minimum(best("standard", 100).reshape(2, 3, 1), best("tpa", 180).reshape(2, 1, 3))
    assert probe.losses["tpa"].tolist() == pytest.approx(afresh.mean(axis=2).ravel())


def test_bad_requests_are_explained(archive):
    features = describe(archive)
    whole_runs = features.copy()
    whole_runs.attrs = {"feature_set": ["dynamics", "values"], "length": None, "evaluations": 10}
    for arguments, settings, message in [
        ((features, archive, 51), {}, "two algorithms that were given 51"),
        ((features, archive, 10), {}, "leaves none of the 10"),
        ((features, archive.select(algorithm="odd"), 50), {}, "two algorithms"),
        ((features, archive.select(function_id=1), 50), {}, "no algorithm beats odd"),
        ((features, archive, 50), {"probe": "od"}, "did you mean 'odd'"),
        ((whole_runs, archive, 50), {}, "the start of a run"),
        ((features, "archive"), {}, "from an Archive"),
    ]:
        with pytest.raises(da.DredesError, match=message):
            da.select_algorithm(*arguments, **settings)

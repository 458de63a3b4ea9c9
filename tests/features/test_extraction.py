import subprocess
import sys
from collections import Counter

import numpy as np
import pandas as pd
import pytest
import tsfresh
from tsfresh.feature_extraction.feature_calculators import set_property
from tsfresh.feature_extraction.settings import from_columns

from dredes_analysis.common.errors import DredesError
from dredes_analysis.common.parallel import workers
from dredes_analysis.features import (
    RunsLeftOut,
    check_comparable,
    extract_features,
    extract_like,
    tasks,
    window_features,
)
from dredes_analysis.features.calculators.block import CALCULATORS
from dredes_analysis.store import IDENTITY

MEAN = {"sigma": {"mean": None}}


def test_paper32_equals_tsfresh_on_real_runs(quick_archive, log):
    rows = quick_archive.select(algorithm="tpa", function_id=8, run=[1, 2, 3]).sql(
        "FROM iterations WHERE generation <= 80 ORDER BY run, generation"
    )
    for _, run in rows.groupby("run"):
        log.add([80], edit=lambda c, run=run: c.update({k: run[k].to_numpy() for k in c}))
    found = extract_features(log.archive, "paper32", length=80)
    settings = from_columns(found.columns)
    expected = tsfresh.extract_features(
        rows[["run", *settings]], {}, settings, column_id="run", n_jobs=0, disable_progressbar=True
    )
    np.testing.assert_allclose(found, expected[found.columns], rtol=1e-9)
    assert Counter(name.split("__")[0] for name in found) == {
        "ps_norm": 9, "pc_norm": 8, "v_mean": 6, "v_norm": 5, "sigma": 3, "ps_mean": 1,
    }  # fmt: skip


def test_rows_are_ordered_by_identity_across_batches(log):
    for instance in (3, 1, 3, 2):
        log.add([12] * 6, algorithm="b", instance=instance)
    log.add([12], algorithm="a")
    frame = extract_features(log.archive, MEAN, length=10)
    identity = log.archive.sql(f"SELECT {', '.join(IDENTITY)} FROM runs ORDER BY 2, 3, 4, 5, 6, 7")
    pd.testing.assert_index_equal(frame.index, pd.MultiIndex.from_frame(identity))
    expected = [log.series[run_id]["sigma"][:10].mean() for run_id in identity.run_id]
    np.testing.assert_allclose(frame["sigma__mean"], expected)


def test_tsfresh_gives_every_feature_of_the_eight_series(log):
    frame = extract_features(log.add([30, 30]), "tsfresh", length=30)
    assert frame.shape == (2, 8 * 785)
    assert set(frame.dtypes) == {np.dtype(float)}
    assert not np.isinf(frame).any(axis=None)
    for name in ("sigma", "f_best", "pc_mean"):
        assert list(frame[f"{name}__maximum"]) == [run[name].max() for run in log.series.values()]


def test_own_series_and_calculators(log):
    @set_property("fctype", "combiner")
    def value_at(x, param):
        return [(f"index_{p['index']}", x[p["index"]]) for p in param]

    archive = log.add([9, 9], names=["spread", "f_best"])
    settings = {value_at: [{"index": 3}], lambda x: x[-1]: None, "minimum": None}
    frame = extract_features(archive, settings, length=5, series="spread")
    assert list(frame) == ["spread__value_at__index_3", "spread__<lambda>", "spread__minimum"]
    spreads = [run["spread"] for run in log.series.values()]
    np.testing.assert_array_equal(frame, [[x[3], x[4], x[:5].min()] for x in spreads])
    assert not log.cache_files()
    again = extract_features(archive, frame.attrs["feature_set"], frame.attrs["length"])
    pd.testing.assert_frame_equal(again, frame)


def test_whole_runs_of_different_lengths(log):
    frame = extract_features(log.add([7, 30, 7, 12]), MEAN, length=None)
    np.testing.assert_allclose(frame.iloc[:, 0], [r["sigma"].mean() for r in log.series.values()])


@pytest.mark.parametrize(
    ("length", "column", "where", "value", "reason"),
    [
        (9, "sigma", 0, 1.0, "are too short"),
        (0, "sigma", slice(0), 1.0, "have no logged generations"),
        (12, "generation", slice(9, None), [20, 30, 40], "skip generations"),
        (12, "sigma", slice(None), np.nan, "lack 'sigma'"),
        (12, "sigma", 9, np.nan, "have missing or infinite values of 'sigma'"),
        (12, "sigma", 0, np.inf, "have missing or infinite values of 'sigma'"),
    ],
)
def test_an_unusable_run_is_reported_and_left_out(log, length, column, where, value, reason):
    archive = log.add([length, 12], edit=lambda run: run[column].__setitem__(where, value))
    bad, good = log.series
    for _ in ("computed", "cached"):
        with pytest.warns(RunsLeftOut, match=f"1 {reason} .such as {bad}"):
            frame = extract_features(archive, MEAN, length=10)
        assert list(frame.index.get_level_values("run_id")) == [good]
        assert frame.attrs["left_out"] == {reason: 1}
    assert extract_features(archive.select(run=2), MEAN, length=10).attrs["left_out"] == {}


def test_faults_after_the_length_or_in_other_series_do_not_matter(log):
    def spoil(run):
        run["generation"][10:] += 5
        run["sigma"][10] = run["f_best"][0] = np.nan

    assert len(extract_features(log.add([12, 12], edit=spoil), MEAN, length=10)) == 2


def test_missing_series_are_named_with_what_does_apply(log):
    archive = log.add([20], names=["f_best", "spread"])
    with pytest.raises(DredesError, match=r"'sigma', 'v_norm'.*do apply.*f_best, spread"):
        extract_features(archive, "paper32", length=10)
    with pytest.raises(DredesError, match="did you mean 'spread'"):
        extract_features(archive, {"mean": None}, length=10, series=["sprad"])
    assert not log.cache_files()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"features": "paper23"}, "did you mean 'paper32'"),
        ({"features": {"medain": None}}, "did you mean 'median'"),
        ({"features": {"sigma": {"medain": None}}}, "did you mean 'median'"),
        ({"features": {"quantile": [{"q": 2}]}}, "'quantile' failed"),
        ({"features": {"quantile": [{"p": 0.1}]}}, "'quantile' failed"),
        ({"features": {"quantile": None}}, "'quantile' failed"),
        ({"features": {"quantile": {"q": 0.1}}}, "list of dictionaries"),
        ({"features": {lambda x: 1 / 0: None}, "length": 5}, "ZeroDivisionError"),
        ({"features": {}}, "tsfresh settings"),
        ({"features": ["mean"]}, "unknown feature set 'mean'"),
        ({"features": []}, "a list of sets"),
        ({"features": "search", "length": 600}, "give `evaluations`"),
        ({"features": "dynamics", "evaluations": 600}, "takes `length`"),
        ({"features": "values", "evaluations": 0.5}, "whole number from 2"),
        ({"features": "dynamics", "series": ["sigma"]}, "takes no `series`"),
        ({"features": "paper32", "series": ["f_best"]}, "not of 'f_best'"),
        ({"features": "paper32", "series": []}, "one or more names"),
        ({"features": {"mean": None}, "series": "run_id"}, "one number a generation"),
        ({"length": 0}, "whole number from 2"),
        ({"length": 2.5}, "whole number from 2"),
        ({"length": 21}, "1 are too short"),
    ],
)
def test_bad_arguments_are_refused_and_change_nothing(log, arguments, message):
    with pytest.raises(DredesError, match=message):
        extract_features(log.add([20]), **arguments)
    assert not log.cache_files()


def test_a_frame_beyond_the_limit_is_refused(log, monkeypatch):
    log.add([10] * 3)
    archive = log.add([10] * 3)
    monkeypatch.setattr(tasks, "MOST_VALUES", 5 * 32)
    with pytest.raises(DredesError, match=r"6 rows of 32 features.*cache_features"):
        extract_features(archive, "paper32", length=10)


@pytest.mark.parametrize("features", ["dynamics", "paper32"])
def test_a_run_has_the_same_bits_in_any_block(log, monkeypatch, features):
    archive = log.add([40] * 7)
    together = extract_features(archive, features, length=40)
    log.cache_files()[0].unlink()
    monkeypatch.setattr(tasks, "ROWS_AT_ONCE", 1)
    pd.testing.assert_frame_equal(
        extract_features(archive, features, 40), together, check_exact=True
    )


def test_worker_processes_give_the_same_frame(log):
    log.add([20] * 2, algorithm="a")
    archive = log.add([20] * 2, algorithm="b")
    with workers(jobs=1):
        expected = window_features(archive, "dynamics", window=20)
    log.add([2100], algorithm="c")  # enough windows to be worth processes
    with workers(jobs=2):
        found = window_features(archive, "dynamics", window=20, step=1)
    pd.testing.assert_frame_equal(found.iloc[:4], expected, check_exact=True)


def test_the_small_sets_do_not_import_tsfresh(log):
    log.add([20])
    script = """if True:
        import sys, dredes_analysis as da
        for features in ("dynamics", "paper32"):
            da.extract_features(da.Archive(sys.argv[1]), features, 20)
        sys.exit("tsfresh" in sys.modules)"""
    subprocess.run([sys.executable, "-c", script, log.path], check=True)


def test_windows_equal_rolling_means(log):
    with pytest.warns(RunsLeftOut, match="1 are too short"):
        frame = window_features(log.add([21, 4, 10, 13]), MEAN, window=10, step=4)
    assert frame.index.names == [*IDENTITY, "generation"]
    expected = {
        run_id: pd.Series(run["sigma"], run["generation"]).rolling(10).mean().iloc[9::4]
        for run_id, run in log.series.items()
    }
    found = frame["sigma__mean"].droplevel(list(IDENTITY[1:]))
    pd.testing.assert_series_equal(found, pd.concat(expected), check_names=False)


def test_the_first_window_equals_the_features_of_that_length(log):
    archive = log.add([50, 50])
    first = window_features(archive, "paper32", window=30, step=7).xs(30, level="generation")
    pd.testing.assert_frame_equal(first, extract_features(archive, "paper32", 30), check_exact=True)


def test_an_interrupted_run_is_no_whole_run(log):
    log.add([12])
    archive = log.add([11], cut_off=True)
    assert len(extract_features(archive, MEAN, length=10)) == 2
    with pytest.warns(RunsLeftOut, match="1 were interrupted"):
        assert len(extract_features(archive, MEAN, length=None)) == 1


def test_a_list_joins_sets_for_the_runs_that_all_describe(log):
    archive = log.add([20, 20], edit=lambda run: run["v_norm"].fill(np.nan))
    other = {"v_norm": {"maximum": None}, **MEAN}
    with pytest.warns(RunsLeftOut, match="1 lack 'v_norm'") as caught:
        frame = extract_features(archive, [MEAN, other], length=20)
    assert [warning.filename for warning in caught] == [__file__]
    _, kept = log.series.values()
    assert frame.to_dict("list") == {
        "sigma__mean": [pytest.approx(kept["sigma"].mean())],
        "v_norm__maximum": [kept["v_norm"].max()],
    }
    pd.testing.assert_frame_equal(extract_like(archive.select(run=2), frame.attrs), frame)


def test_a_broken_calculator_is_not_replaced_by_tsfreshs(log, monkeypatch):
    monkeypatch.setitem(CALCULATORS, "mean", lambda block: block.values + None)
    with pytest.raises(TypeError):
        extract_features(log.add([5]), MEAN, length=5)


def test_features_from_another_calculator_of_the_same_name_are_told_apart(log):
    def calculator(source, factor=1):
        exec(f"def size(x): return {source}", names := {"factor": factor})
        return extract_features(log.archive, {names["size"]: None}, length=5, series="sigma")

    log.add([6])
    saved = calculator("factor * x.max()").attrs
    check_comparable(saved, calculator("factor * x.max()  # the same"))
    for other in (
        calculator("factor * x.min()"),
        calculator("factor * x.max()", factor=2),
        calculator("factor * min(x.max(), 1e9)"),  # equal on any ordinary series
    ):
        with pytest.raises(DredesError, match="'sigma__size' is not the one"):
            check_comparable(saved, other)
    with pytest.raises(DredesError, match="length=5, but these features have length=6"):
        check_comparable(saved, extract_features(log.archive, saved["feature_set"], length=6))

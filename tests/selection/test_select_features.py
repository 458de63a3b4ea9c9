import pickle

import numpy as np
import pandas as pd
import pytest

from dredes_analysis.common import caching
from dredes_analysis.common.errors import DredesError
from dredes_analysis.common.parallel import workers
from dredes_analysis.selection import cache, select_features, voting
from dredes_analysis.store import IDENTITY

ALGORITHMS = ["standard", "(μ,λ)-ES <b>50%</b> o'k/../$_", "=1+1"]
EVERYWHERE = {"sigma__quantile__q_0.1", "v_norm__mean", "v_norm__sum_values"}


@pytest.fixture(autouse=True)
def one_worker():
    with workers(jobs=1):
        yield


def planted(seed=0, functions=(1, 2, 3, 4), runs=25):
    """Features whose use is known: everywhere, on every function but the first, or nowhere."""
    index = pd.MultiIndex.from_tuples(
        [
            (f"{a}-{f}-{r}", "study", algorithm, 5, f, 1, r)
            for a, algorithm in enumerate(ALGORITHMS)
            for f in functions
            for r in range(runs)
        ],
        names=IDENTITY,
    )
    label = pd.factorize(index.get_level_values("algorithm"))[0]
    noise = np.random.default_rng(seed).normal(size=(12, len(index)))
    later = index.get_level_values("function_id") > 1
    columns = {
        "sigma__quantile__q_0.1": label + 0.1 * noise[0],
        "sigma__quantile__q_0.9": label + 0.4 * noise[1],
        "v_norm__mean": label + 0.3 * noise[2],
        "v_norm__sum_values": 100 * (label + 0.3 * noise[2]),
        "ps_norm__change__low_0__high_1": np.where(later, label + 0.2 * noise[3], 0),
        "f_best__length": 100.0,
        "f_best__undefined": np.nan,
    }
    columns |= {f"pc_norm__noise__lag_{lag}": noise[lag] for lag in range(4, 12)}
    frame = pd.DataFrame(columns, index=index)
    frame.attrs["length"] = 100
    return frame


def assert_same(first, second):
    pd.testing.assert_frame_equal(first.confirmed, second.confirmed)
    pd.testing.assert_frame_equal(first.importances, second.importances, check_exact=True)
    assert first.columns == second.columns


def test_keeps_the_best_parameterisation_of_what_every_group_confirms():
    selection = select_features({500: planted(1), 100: planted()})
    assert set(selection.columns) == EVERYWHERE
    assert selection.columns[0] == "sigma__quantile__q_0.1"
    assert selection.confirmed["sigma__quantile__q_0.9"].all()
    assert selection.reason is None
    groups = selection.groups
    assert groups["length"].tolist() == [100] * 4 + [500] * 4
    assert groups["function_id"].tolist() == [1, 2, 3, 4] * 2
    assert groups["candidates"].tolist() == [15, 15] + [4] * 6
    assert groups["distinct"].tolist() == [11, 12] + [3] * 6
    assert "3 of 15 features" in repr(pickle.loads(pickle.dumps(selection)))


def test_the_tables_of_the_paper():
    selection = select_features(planted(), share=0.75)
    series = selection.by_series.set_index("series")
    counts = {"f_best": 0, "pc_norm": 0, "ps_norm": 1, "sigma": 1, "v_norm": 2}
    assert series["selected"].to_dict() == counts
    assert series["total_importance"].sum() == pytest.approx(1)
    mean = selection.selected.set_index("feature").loc["v_norm__mean", "importance"]
    assert series.loc["v_norm", "average_importance"] == pytest.approx(mean)
    assert np.isnan(series.loc["f_best", "average_importance"])
    assert selection.by_calculator.to_numpy().tolist() == [
        ["change", "low_0, high_1", "ps_norm"],
        ["mean", "", "v_norm"],
        ["quantile", "q_0.1", "sigma"],
        ["sum_values", "", "v_norm"],
    ]


def test_the_share_can_be_lowered_afterwards_only_where_nothing_was_dropped():
    full, pruned = (select_features(planted(), prune=prune) for prune in (False, True))
    assert set(full.columns) == set(pruned.columns) == EVERYWHERE
    assert set(full.with_share(0.75).columns) == EVERYWHERE | {"ps_norm__change__low_0__high_1"}
    assert set(select_features(planted(), share=0.75).with_share(1).columns) == EVERYWHERE
    with pytest.raises(DredesError, match="prune=False"):
        pruned.with_share(0.75)


def test_the_order_of_columns_and_rows_has_no_effect():
    shuffled = planted().sample(frac=1, random_state=0).sample(frac=1, axis=1, random_state=0)
    assert_same(select_features(shuffled), select_features(planted()))


def test_the_number_of_workers_has_no_effect():
    with workers(jobs=2):
        shared = select_features(planted())
    assert_same(shared, select_features(planted()))


def test_only_the_order_of_the_values_in_a_column_matters():
    frame = planted()
    extreme = frame * np.resize([1e300, 1e-300], frame.shape[1])
    name = "sigma__quantile__q_0.1"
    extreme[name] = extreme[name].mask(frame[name] == frame[name].min())
    assert_same(select_features(extreme), select_features(frame))


def test_the_reduced_frame_is_marked_and_the_original_is_not():
    frame = planted()
    selection = select_features(frame)
    reduced = selection.transform(frame)
    assert reduced.attrs == {"length": 100, "selected_on_all_data": True}
    assert frame.attrs == {"length": 100}
    pd.testing.assert_frame_equal(reduced, frame[selection.columns])
    with pytest.raises(DredesError, match="lack 1 of the selected columns"):
        selection.transform(frame.drop(columns="v_norm__mean"))


def test_an_empty_selection_says_why_and_its_advice_works():
    frame = planted()[["ps_norm__change__low_0__high_1", "f_best__length"]]
    pruned = select_features(frame)
    assert pruned.columns == [] and pruned.by_calculator.empty
    assert pruned.by_series["selected"].tolist() == [0, 0]
    assert "function 1 at length 100, confirmed 0 of 2" in repr(pruned)
    with pytest.raises(DredesError, match="select again with a lower share"):
        pruned.transform(frame)
    full = select_features(frame, prune=False)
    assert "with_share(0.75)" in full.reason
    assert full.with_share(0.75).columns == ["ps_norm__change__low_0__high_1"]
    assert "confirmed no feature" in select_features(frame[["f_best__length"]]).reason


def test_noise_is_not_selected():
    assert select_features(planted().filter(like="noise")).columns == []


def test_functions_are_not_groups_when_they_are_the_target():
    selection = select_features(planted(functions=(1, 2)), target="function_id")
    assert selection.groups["runs"].tolist() == [150]
    assert selection.columns[0] == "ps_norm__change__low_0__high_1"


@pytest.mark.parametrize("changed", ["forest", "numba"])
def test_a_verdict_does_not_outlive_the_forest_or_its_compiler(changed, tmp_path, monkeypatch):
    def name():
        return cache.verdict_file(tmp_path, np.eye(2), np.arange(2), 9, 0)

    before, lookup = name(), "_source_checksum" if changed == "forest" else "_version"
    real = getattr(caching, lookup)
    monkeypatch.setattr(caching, lookup, lambda x: "new" if str(x).endswith(changed) else real(x))
    assert name() != before


def test_the_cache_resumes_and_serves_nothing_stale_or_damaged(tmp_path, monkeypatch):
    judge, calls, frame = voting.judge_columns, [], planted()
    expected = select_features(frame)

    def interrupted_once(*arguments):
        calls.append(1)
        if len(calls) == 4:
            raise KeyboardInterrupt
        return judge(*arguments)

    def groups_computed(frame, **settings):
        before = len(calls)
        selection = select_features(frame, cache=tmp_path, **settings)
        return selection, len(calls) - before

    monkeypatch.setattr(voting, "judge_columns", interrupted_once)
    with pytest.raises(KeyboardInterrupt):
        select_features(frame, cache=tmp_path)
    resumed, computed = groups_computed(frame)
    assert computed == 1
    assert_same(resumed, expected)

    file = next(tmp_path.iterdir())
    file.write_bytes(file.read_bytes().replace(b"true", b"false"))
    mended, computed = groups_computed(frame)
    assert computed == 1
    assert_same(mended, expected)

    assert groups_computed(frame, seed=1)[1] == groups_computed(frame, iterations=20)[1] == 4
    frame.iloc[-1, 0] += 1
    assert groups_computed(frame)[1] == 1


@pytest.mark.parametrize(
    ("change", "settings", "message"),
    [
        (None, {"share": 0}, "share must be"),
        (None, {"share": "all"}, "share must be"),
        (None, {"iterations": 8}, "from 9"),
        (None, {"seed": -1}, "seed must be"),
        (None, {"target": "algoritm"}, "did you mean 'algorithm'"),
        (None, {"target": "instance"}, "function 1 at length 100 has instance 1"),
        (lambda frame: {}, {}, "mapping from lengths"),
        (lambda frame: frame.to_numpy(), {}, "mapping from lengths"),
        (lambda frame: {100: frame, 500: frame.iloc[:, 1:]}, {}, "only one of the lengths"),
        (lambda frame: pd.concat([frame, frame.rename({5: 9}, level="dimension")]), {}, "mix"),
    ],
)
def test_bad_input_is_named(change, settings, message):
    with pytest.raises(DredesError, match=message):
        select_features(change(planted()) if change else planted(), **settings)

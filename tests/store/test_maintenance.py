import itertools
import shutil
from contextlib import suppress

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from made_up import write_rows

import dredes_analysis as da
import runner
from dredes_analysis.store import Cell, Labels, Run, Store, compaction, listing, views, writing

STUDY = {"algorithms": "standard,pca", "functions": "1-2", "runs": 5, "vectors": True}


@pytest.fixture
def machines(run_study, contents, tmp_path):
    """Two archives that overlap in differently cut batches, and the rows of their union."""
    run_study(tmp_path / "a", **STUDY | {"runs": 3})
    for runs in (2, 5):
        run_study(tmp_path / "b", **STUDY | {"runs": runs})
    return tmp_path / "a", tmp_path / "b", contents(run_study(tmp_path / "whole", **STUDY).path)


def plain_count(root):
    return duckdb.execute(
        "SELECT count(*) FROM read_parquet(?)", [f"{root}/iterations/**"]
    ).fetchall()[0][0]


def test_copied_folders_give_each_run_once(machines, contents):
    a, b, whole = machines
    shutil.copytree(b, a, dirs_exist_ok=True)
    assert contents(a) == whole
    assert sum(len(batch.read("runs")) for batch in da.Archive(a).batches()) == 20
    assert "3 duplicate run(s)" in repr(da.verify(a))
    assert da.verify(a, repair=True).ok
    assert contents(a) == whole and plain_count(a) == 20 * 20


def test_merge_adds_what_is_missing(machines, contents, tmp_path):
    a, b, whole = machines
    assert da.merge([a, b], tmp_path / "new") == 20
    assert (da.merge(b, a), da.merge(b, a), da.merge(a, a)) == (8, 0, 0)
    for root in (a, tmp_path / "new"):
        assert contents(root) == whole and plain_count(root) == 20 * 20 and da.verify(root).ok


def test_conflicting_settings_are_refused_by_name(run_study, files, tmp_path):
    a, b = run_study(tmp_path / "a").path, run_study(tmp_path / "b", sigma=2, functions=2).path
    before = files(tmp_path)
    for sources, target in (([b], a), ([a, b], tmp_path / "new")):
        with pytest.raises(da.DredesError, match=r"'test'.*sigma is 0\.5 and 2"):
            da.merge(sources, target)
    assert files(tmp_path) == before
    shutil.copytree(b, a, dirs_exist_ok=True)
    with pytest.raises(da.DredesError, match=r"'test'.*sigma"):
        da.Archive(a).sql("FROM runs")
    assert not da.verify(a, repair=True).ok


def append(root, fingerprint):
    runs = pa.table({"instance": [1], "fingerprint": [fingerprint]})
    rows = pa.table({"position": [0, 0], "generation": [1, 2], f"own_{len(fingerprint)}": [0.5, 1]})
    return write_rows(root, ("s", "a", 2, 1), runs, {"iterations": rows})


def record(root, seeds, cut_off=()):
    """Runs whose value is their seed."""
    with da.Recorder(root, algorithm="a") as recorder:
        for seed in seeds:
            with suppress(KeyError), recorder.run("f", dimension=2, seed=seed) as run:
                for _ in range(12):
                    run.record([seed], own=seed)
                    if seed in cut_off:
                        raise KeyError


def copy(source, target):
    shutil.copytree(source, target, dirs_exist_ok=True)


@pytest.mark.parametrize("join", [da.merge, copy])
@pytest.mark.parametrize("seed", range(4))
def test_runs_recorded_on_several_machines_join(join, seed, tmp_path):
    random, whole, begun = np.random.default_rng(seed), set(), set()
    for machine in "abc":
        seeds = random.permutation(8)[:4].tolist()
        record(tmp_path / machine, seeds, cut_off=seeds[:1])
        whole, begun = whole | {*seeds[1:]}, begun | {*seeds}
        join(tmp_path / machine, tmp_path / "all")
    archive = da.Archive(tmp_path / "all")
    rows = """
        SELECT run_id, run, seed, cut_off, avg(own), count(*)
        FROM runs JOIN iterations USING (run_id, run) GROUP BY ALL ORDER BY seed
    """
    runs = archive.sql(rows)
    assert runs.iloc[:, 2:].values.tolist() == [
        [s, s not in whole, s, 12 if s in whole else 1] for s in sorted(begun)
    ]
    assert runs.run_id.is_unique and runs.run.is_unique
    last = archive.select(run=runs.run.max())
    streamed = pd.concat(batch.read("iterations").to_pandas() for batch in last.batches())
    assert (
        set(streamed.own) == set(last.sql("FROM iterations").own) == {runs.seed[runs.run.idxmax()]}
    )
    assert da.verify(archive, repair=True).faults == ()
    assert archive.sql(rows).equals(runs)
    assert sorted(pd.read_parquet(archive.path / "runs").run_id) == sorted(runs.run_id)


def test_features_follow_runs_that_were_renumbered(tmp_path):
    for machine, seeds in (("a", [1, 2]), ("b", [3, 4])):
        record(tmp_path / machine, seeds)
        copy(tmp_path / machine, tmp_path / "all")
    archive = da.Archive(tmp_path / "all")
    features = da.extract_features(archive, {"own": {"median": None}}, length=12)
    seeds = archive.sql("FROM runs").set_index("run_id").seed
    assert (
        features.own__median.tolist() == seeds[features.index.get_level_values("run_id")].tolist()
    )
    assert sorted(features.own__median) == [1, 2, 3, 4]


def test_two_runner_runs_of_one_name_are_refused(tmp_path):
    for machine in "ab":
        store, labels = Store(tmp_path / machine), Labels("a", "bbob", 1, None, 2, False)
        store.register("s", {"suite": "bbob", "source": "runner"})
        store.write(Cell("s", "a", 2, 1), [Run(labels, 1, machine, {}, number=1)])
    with pytest.raises(da.DredesError, match="s/a/d2/f1/i1/r1"):
        da.merge(tmp_path / "b", tmp_path / "a")
    copy(tmp_path / "b", tmp_path / "a")
    with pytest.raises(da.DredesError, match="s/a/d2/f1/i1/r1"):
        da.Archive(tmp_path / "a").sql("FROM runs")


def test_archives_with_two_optima_for_an_instance_are_not_merged(tmp_path):
    for machine, f_opt in (("a", 0), ("b", 1)):
        with da.Recorder(tmp_path / machine, machine, algorithm="a").run(
            "f", dimension=2, f_opt=f_opt
        ) as run:
            run.record([2])
    with pytest.raises(da.DredesError, match="has one optimum"):
        da.merge([tmp_path / "a", tmp_path / "b"], tmp_path / "all")
    assert not (tmp_path / "all").exists()


def test_a_selection_is_written_out_as_an_archive(machines, command, tmp_path):
    _, b, _ = machines
    chosen = da.Archive(b).select(algorithm="pca", run=[2, 4])
    assert da.merge(chosen, tmp_path / "out") == 4
    for table in ("runs", "iterations", "progress", "refits"):
        query = f"FROM {table} ORDER BY ALL"
        assert da.Archive(tmp_path / "out").sql(query).to_csv() == chosen.sql(query).to_csv()
    assert plain_count(tmp_path / "out") == 4 * 20
    words = "merge", b, "--function", "2", "--algorithm", "pca", "--archive", tmp_path / "two"
    assert "Added 5 runs" in command("dredes_analysis", *words).stdout


def test_runs_added_one_by_one_share_files(tmp_path):
    assert [append(tmp_path, str(i % 33)) for i in range(35)] == [1] * 33 + [0] * 2
    archive = da.Archive(tmp_path)
    assert len(archive.batches()) == 2
    totals = archive.sql("SELECT max(run), sum(own_1), sum(own_2) FROM iterations")
    assert totals.to_numpy().tolist() == [[33, 1.5 * 10, 1.5 * 23]]


def test_compaction_keeps_every_row_even_under_a_reader(machines, contents, monkeypatch):
    _, b, whole = machines
    view_sql, compactions = views.table_sql, []

    def compact_once_listed(batches, table):
        text = view_sql(batches, table)
        if table == "iterations" and not compactions:
            compactions.append(da.compact(b))
        return text

    monkeypatch.setattr(views, "table_sql", compact_once_listed)
    assert contents(b) == whole
    assert compactions == [(8, 4)]
    assert da.verify(b).ok


def test_removing_a_study_leaves_the_others(run_study, contents, tmp_path):
    kept = contents(run_study(tmp_path, name="kept").path)
    run_study(tmp_path, name="pilot")
    with pytest.raises(da.DredesError, match="did you mean 'pilot'"):
        da.remove_study("pilots", tmp_path)
    da.remove_study("pilot", tmp_path)
    assert contents(tmp_path) == kept and not list(tmp_path.rglob("*pilot*"))
    assert len(run_study(tmp_path, name="pilot", seed=9).sql("FROM runs")) == 6


def test_compacting_again_keeps_the_batch_that_a_killed_compaction_wrote(tmp_path, monkeypatch):
    for attempt in itertools.count():  # until the new batch is last by name, so all duplicates
        root = tmp_path / str(attempt)
        for letter in "ab":
            append(root, f"{letter}{attempt}")
        old = da.Archive(root).batches()
        if writing.copy_runs(root, old).name > max(batch.name for batch in old):
            break
    monkeypatch.setattr(compaction, "_groups", lambda batches: [batches[:2], batches[2:]])
    assert da.compact(root) == (3, 1)
    assert da.Archive(root).sql("FROM iterations").run.tolist() == [1, 1, 2, 2]


def test_resuming_is_not_upset_by_a_compaction(machines, monkeypatch):
    _, b, _ = machines
    cell, listed = da.Archive(b).batches()[0].cell, listing.batches_in

    def compact_once_listed(*arguments):
        monkeypatch.setattr(listing, "batches_in", listed)
        batches = listed(*arguments)
        da.compact(b)
        return batches

    monkeypatch.setattr(listing, "batches_in", compact_once_listed)
    assert sorted(Store(b).stored_runs(cell)) == [(1, run) for run in range(1, 6)]


def test_runs_of_a_removed_study_do_not_join_its_successor(run_study, tmp_path):
    def replace_the_study(_):
        da.remove_study("test", tmp_path)
        Store(tmp_path).register("test", {"suite": "custom", "sigma": 3})
        return np.zeros(8)

    problem = runner.Problem(name="p", objective=replace_the_study, batch=True)
    with pytest.raises(da.DredesError, match="sigma is 3 and"):
        run_study(tmp_path, problems=[problem], runs=1, generations=1)
    assert da.Archive(tmp_path).sql("FROM runs").empty


def test_a_user_s_own_files_are_never_deleted(run_study, tmp_path):
    archive = run_study(tmp_path)
    (tmp_path / "features").mkdir()
    (tmp_path / "features" / "mine.csv").write_text("a week's work")
    (tmp_path / "studies" / "study=test" / "backup.json").write_text("{}")
    assert len(archive.sql("FROM runs")) == 3
    da.compact(tmp_path)
    da.verify(tmp_path, repair=True)
    assert [path.read_text() for path in tmp_path.rglob("mine.csv*")] == ["a week's work"]


def test_runs_without_their_settings_are_not_merged(run_study, tmp_path):
    a, b = run_study(tmp_path / "a"), run_study(tmp_path / "b", sigma=2, functions=2)
    shutil.rmtree(b.path / "studies")
    with pytest.raises(da.DredesError, match=r"settings in .* are missing"):
        da.merge(b, a)
    assert len(a.sql("FROM runs")) == 3


@pytest.mark.parametrize("packing", ["zip", "gztar"])
def test_a_packed_archive_is_merged_as_an_archive(machines, contents, packing, tmp_path):
    _, b, whole = machines
    packed = shutil.make_archive(tmp_path / "packed", packing, tmp_path, b.name)
    assert da.merge(packed, tmp_path / "new") == 20
    assert contents(tmp_path / "new") == whole

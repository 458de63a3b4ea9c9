import pickle
import re
import shutil
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pytest

import dredes_analysis as da
import runner
from dredes_analysis.store import FORMAT_VERSION, TABLES, Store

FIXTURES = Path(__file__).parent / "data"


def test_select_narrows_every_table(quick_archive):
    chosen = quick_archive.select(algorithm=["guide+pca", "pca"], function_id=range(1, 3), run=4)
    chosen = pickle.loads(pickle.dumps(chosen.select(suite="bbob", dimension=np.int64(5))))
    for table in ("runs", "iterations", "progress", "refits"):
        everything = quick_archive.sql(f"FROM {table} ORDER BY ALL")
        expected = everything.query(
            "algorithm in ['pca', 'pca+guide'] & function_id < 3 & run == 4"
        )
        assert chosen.sql(f"FROM {table} ORDER BY ALL").to_csv(index=False) == expected.to_csv(
            index=False
        )
        assert sum(len(batch.read(table)) for batch in chosen.batches()) == len(expected) > 0
    assert chosen.fingerprint() != quick_archive.fingerprint()
    assert "pca+guide" in repr(chosen)


@pytest.mark.parametrize(
    ("wanted", "message"),
    [
        ({"algorithm": "activ"}, "did you mean 'active'"),
        ({"dimension": 7}, "choose from 5"),
        ({"dimension": "five"}, "whole numbers"),
        ({"algorithms": "active"}, "did you mean 'algorithm'"),
        ({"study": []}, "no runs"),
    ],
)
def test_an_empty_selection_is_refused(quick_archive, wanted, message):
    with pytest.raises(da.DredesError, match=message):
        quick_archive.select(**wanted)


@pytest.mark.parametrize("query", ["SELEC 1", "SELECT nothing FROM runs", "FROM nowhere", " "])
def test_bad_sql_is_refused(quick_archive, query):
    with pytest.raises(da.DredesError, match="query"):
        quick_archive.sql(query)


def test_queries_see_the_tables_however_they_name_them(quick_archive):
    assert quick_archive.sql("SELECT 'μλσ', count(*) n FROM \"Runs\" -- x").n.item() == 640
    assert {"runs", "iterations", "progress"} <= set(quick_archive.sql("SHOW TABLES").name)


def test_a_missing_or_empty_archive_is_refused(tmp_path):
    with pytest.raises(da.DredesError, match="is missing"):
        da.Archive(tmp_path / "nowhere")
    with pytest.raises(da.DredesError, match="is empty"):
        da.Archive(tmp_path)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "name", ["(μ,λ)-ES <b>50%</b> o'k/../$_", "=1+1", "NULL", "..", "007", "a*[b]?", "%41\\"]
)
def test_names_stay_text_for_every_reader(run_study, tmp_path, name):
    root = tmp_path / "seed=3" / "it's [here]"
    algorithms = [runner.Algorithm(name=name), "active"]
    archive = run_study(root, name=name, algorithms=algorithms, runs=2)
    runs = archive.select(study=name, algorithm=name).sql("FROM runs")
    assert runs[["study", "algorithm"]].to_numpy().tolist() == [[name, name]] * 2
    assert runs.seed.nunique() == 2
    assert da.verify(root).ok
    plain = shutil.copytree(root, tmp_path / "plain")
    read = duckdb.execute("SELECT algorithm FROM read_parquet(?)", [f"{plain}/runs/**/*.parquet"])
    assert (
        set(read.df().algorithm)
        == set(pd.read_parquet(plain / "runs").algorithm)
        == {name, "active"}
    )


def test_plain_pandas_reads_the_same_rows(quick_archive):
    ours = quick_archive.sql("FROM iterations ORDER BY run_id, generation")
    plain = pd.read_parquet(quick_archive.path / "iterations").sort_values(["run_id", "generation"])
    assert set(plain.columns) == set(ours.columns)
    for column in ours:
        assert plain[column].tolist() == ours[column].tolist()


def fixture_of(version, folder):
    return shutil.copytree(FIXTURES / f"archive-v{version}", folder / "archive")


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_an_archive_of_every_format_opens_whole(version, tmp_path):
    root = fixture_of(version, tmp_path)
    archive = da.Archive(root).select(study=f"v{version}")
    tables = [table for table in TABLES if (FIXTURES / f"archive-v{version}" / table).exists()]
    assert len(tables) == {1: 4, 2: 6}[version]
    for table in tables:
        plain = pd.read_parquet(FIXTURES / f"archive-v{version}" / table / f"study=v{version}")
        ours = archive.sql(f"FROM {table}")
        assert len(ours) == len(plain) > 0
        for column in plain.select_dtypes("number"):
            assert ours[column].sum() == pytest.approx(plain[column].sum())
    assert archive.studies()[f"v{version}"].settings["generations"] == 5
    assert da.verify(root).ok


def test_the_pending_and_cut_off_runs_of_format_2_open(tmp_path):
    archive = da.Archive(fixture_of(2, tmp_path)).select(study="recorded")
    query = "SELECT seed, cut_off, spread FROM runs JOIN iterations USING (run_id) ORDER BY seed"
    assert archive.sql(query).values.tolist() == [[1, 0, 0.5], [2, 1, 0.5], [3, 0, 0.25]]


def test_only_writing_marks_an_archive_of_format_1(tmp_path, contents, files):
    root = fixture_of(1, tmp_path)
    before, rows = files(root), contents(root)
    assert not da.Archive(root).sql("FROM runs").cut_off.any()
    assert da.Archive(root).sql("FROM points").empty and files(root) == before
    with da.Recorder(root, algorithm="a").run("f", dimension=2) as run:
        run.record([1])
    assert Store(root).format_version() == FORMAT_VERSION
    da.compact(root)  # which gives the old files the new columns
    assert "x_best" in pd.read_parquet(root / "runs" / "study=v1")
    da.remove_study("recorded", root)
    assert contents(root) == rows


def test_a_newer_format_is_refused(run_study, tmp_path, files):
    (tmp_path / "dredes.json").write_text(f'{{"format": {FORMAT_VERSION + 1}}}')
    before = files(tmp_path)
    for action in (da.Archive, da.verify, da.compact, run_study):
        with pytest.raises(da.DredesError, match=re.escape(", but this release")):
            action(tmp_path)
    assert files(tmp_path) == before


def test_a_file_is_no_archive(run_study, tmp_path):
    (tmp_path / "file").write_text("")
    for action in (da.Archive, run_study):
        with pytest.raises(da.DredesError, match="file is a file"):
            action(tmp_path / "file" / "archive")


def test_a_name_must_be_text(tmp_path):
    with pytest.raises(da.DredesError, match="write '5'"):
        Store(tmp_path).register(5, {"suite": "custom"})


def test_numpy_values_fill_parameters(quick_archive):
    one, two = np.arange(1, 3)
    query = "SELECT count(*) n FROM runs WHERE function_id = "
    assert quick_archive.sql(query + "? AND run <= ?", [one, two]).n.item() == 8 * 2
    assert quick_archive.sql(query + "$f", {"f": one}).n.item() == 80
    assert quick_archive.sql(query + "getvariable('f')", f=one).n.item() == 80


def test_a_misspelt_variable_is_refused(quick_archive):
    with pytest.raises(da.DredesError, match="did you mean 'top'"):
        quick_archive.query("dimension_frequency", tops=1)


def test_a_named_query_can_follow_a_comma(quick_archive):
    assert quick_archive.sql("SELECT count(*) n FROM range(2), targets_hit").n.item() == 2 * 640


@pytest.mark.parametrize(
    "query",
    [
        "FROM main.final_values",
        'SELECT 1 WHERE 1 IN (SELECT run FROM memory.main."Targets_Hit")',
        "PIVOT runs ON algorithm USING count(*) GROUP BY function_id",
        "CREATE TABLE copied AS FROM targets_hit; FROM copied",
        "FROM query_table('runs')",
        "DESCRIBE refits",
        "FROM information_schema.columns WHERE table_name = 'runs'",
    ],
)
def test_a_table_is_found_in_any_statement(quick_archive, query):
    assert len(quick_archive.select(function_id=1).sql(query))


def test_only_the_tables_that_a_query_reads_are_checked(run_study, tmp_path):
    archive = run_study(tmp_path)
    archive.batches()[0].path("iterations").write_bytes(b"damaged")
    query = "SELECT 'progress', generations AS iterations FROM runs ORDER BY 1, iterations"
    assert archive.sql(query).iterations.tolist() == [20] * 3


def test_a_dataframe_can_be_joined(quick_archive):
    runs = quick_archive.sql("FROM runs").set_index(["run_id", "algorithm"])
    doubled = (2 * runs.f_best).rename("twice")
    query = "SELECT count(*) n FROM runs JOIN mine USING (run_id) WHERE twice = 2 * f_best"
    for mine in (doubled, doubled.to_frame(), doubled.reset_index()):
        assert quick_archive.sql(query, mine=mine).n.item() == len(runs)
    with pytest.raises(da.DredesError, match="call the DataFrame my_features"):
        quick_archive.sql("FROM features", features=runs)


def test_a_function_is_selected_by_its_name(quick_archive):
    assert quick_archive.select(function_id=["Sphere", 2]).selection == {"function_id": [1, 2]}


@pytest.mark.parametrize("address", ["s3://bucket/a", Path("gs://bucket/a"), "https://host/a"])
def test_an_address_is_no_archive(address, run_study, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for action in (da.Archive, run_study, lambda path: da.Recorder(path, algorithm="a")):
        with pytest.raises(da.DredesError, match="not an address"):
            action(address)
    assert not list(tmp_path.iterdir())


def test_one_job_is_one_thread(quick_archive):
    for jobs in (1, 3):
        with da.workers(jobs=jobs):
            assert quick_archive.sql("SELECT current_setting('threads') n").n.item() == jobs

import csv
import io

import numpy as np
import pandas as pd
import pytest

import dredes_analysis as da

CLEAN = (
    "algorithm,run,generation,evaluations,f_best,spread\n"
    "=1+1,1,1,10,5.5,0.25\n=1+1,1,2,20,-1.5,\n=1+1,2,1,10,4.5,0.5\n"
)
ROWS = "SELECT algorithm, run, generation, evaluations, f_best, spread FROM iterations ORDER BY ALL"


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n").rstrip(),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        pd.read_csv(io.StringIO(CLEAN)).to_csv(sep=" ", na_rep="NA", quoting=csv.QUOTE_NONNUMERIC),
        CLEAN.replace("=1+1,2", "# again, with care\n  \n=1+1\u00a0\0,2"),
        "sep=;\n" + CLEAN.replace(",", ";").replace(".", ","),
        "My results,,,,,\n\n# by hand\n" + CLEAN + ",,,,,\n\n",
        CLEAN.replace("\n", ",\n").replace("-", "−"),
        CLEAN.replace("generation,evaluations,f_best", '"Iteration",Evals,Best so far'),
        CLEAN.replace("1.5,", "1.5,N/A").replace("=1+1,2", CLEAN.split()[0] + "\n=1+1,2"),
        pd.read_csv(io.StringIO(CLEAN)).astype({"run": float}).to_csv(),
    ],
)
def test_a_table_as_people_save_it(text, write, imported):
    rows = imported(write({"t.csv": text})).sql(ROWS)
    pd.testing.assert_frame_equal(rows, pd.read_csv(io.StringIO(CLEAN)), check_dtype=False)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("4.5", "4.5x"), r"line 4: in the column f_best, '4.5x' is not a number"),
        ("title\n\n" + CLEAN.replace("\n=1+1,2", "\n\n=1+1,2")[:-8], r"line 7: .*6 columns"),
        (CLEAN.replace(",20,", ',"1,020",'), r"line 3: .*thousands"),
        ("\n\n" + CLEAN.replace("\n=1+1,2,1", "\n# note\n=1+1,2,x"), r"line 7: .*'x' is not a"),
        (CLEAN.replace(",20,", ",,"), r"line 3: evaluations .*missing"),
        (CLEAN.replace(",20,", ",10,"), r"line 3: evaluations must count from the start"),
        (CLEAN.replace("=1+1,2", "=1+1,1"), r"line 4: generation 1 .*also on line 2"),
        (CLEAN.replace("=1+1,2", ",2"), r"line 4: algorithm is missing"),
        (CLEAN + "Total,4,4,40,8.5,0.75\n", r"line 5: 'Total' looks like a summary"),
        (CLEAN + "=1+1,mean,1,10,5,0.4\n,,,,,\n", r"line 5: 'mean' looks like a summary"),
        (CLEAN.replace("spread", "F best"), "'f_best' and 'F best' could each be the value"),
        (CLEAN.replace("f_best", "score"), r"(?s)found no runs.*--column f_best=score"),
        (CLEAN.replace("=", "é").encode("cp1252"), r"line 2: the text is not UTF-8"),
        ("gen;evals;f\n1;10;0,5\n2;1.000;0,2\n", r"line 3: .*among decimal commas"),
        ("gen,fitness\n1,1\n2,5\n3,4\n", "state --maximize or --minimize"),
    ],
)
def test_a_faulty_table_names_the_cause(text, message, write, imported, archive_path):
    with pytest.raises(da.DredesError, match=message):
        imported(write({"t.csv": text}))
    assert not archive_path.exists()


def test_an_algorithm_may_be_called_mean(write, imported):
    archive = imported(write({"t.csv": CLEAN.replace("=1+1", "mean")}))
    assert archive.sql("SELECT algorithm FROM runs").algorithm.tolist() == ["mean", "mean"]


def test_a_name_is_found_however_its_accents_are_composed(write, imported):
    archive = imported(write({"t.csv": CLEAN.replace("=1+1", "E\u0301vo")}))
    assert len(archive.select(algorithm="\u00c9vo").sql("FROM runs")) == 2


@pytest.mark.parametrize("maximize", [False, True])
def test_shuffled_parquet_equals_a_pandas_computation(maximize, tmp_path, imported):
    rng = np.random.default_rng(1)
    keys = ["algorithm", "function_name", "seed"]
    levels = [["a", "b"], ["bowl", "ridge"], range(3), range(12)]
    frame = pd.MultiIndex.from_product(levels, names=[*keys, "generation"]).to_frame(index=False)
    frame["evaluations"] = 5 * (frame.generation + 1)
    frame["f"] = np.where(frame.generation % 5 == 3, np.nan, rng.normal(size=len(frame)))
    frame.astype({"algorithm": "category"}).sample(frac=1, random_state=0).to_parquet(
        tmp_path / "t.parquet"
    )
    f_opt = 9 if maximize else -9
    archive = imported(tmp_path / "t.parquet", dimension=3, f_opt=f_opt, maximize=maximize)

    frame["precision"] = (frame.f - f_opt).abs().fillna(np.inf)
    frame["precision"] = frame.groupby(keys).precision.cummin()
    for table, rows in (("iterations", frame), ("progress", frame.drop_duplicates("precision"))):
        found = archive.sql(
            f"SELECT t.evaluations, t.precision FROM {table} t JOIN runs USING (run_id) "
            "ORDER BY runs.algorithm, function_name, seed, 1"
        )
        assert found.values.tolist() == rows[["evaluations", "precision"]].values.tolist()
    assert set(archive.sql("FROM runs").generations) == {12}


def test_a_best_that_only_rises_is_maximised(write, imported):
    archive = imported(write({"ga.csv": "evaluations,best\n10,1\n20,3\n30,3\n"}))
    assert archive.sql("SELECT algorithm, maximize FROM runs").values.tolist() == [["ga", True]]
    assert da.expected_running_time(archive, targets=[2]).ert.item() == 20


def test_a_best_that_also_gets_worse_is_the_generations(write, imported):
    archive = imported(write({"t.csv": "alg,gen,best\n#1,0,3\n#1,1,4\n#1,2,2\n"}), maximize=False)
    rows = archive.sql("SELECT generation, f_generation, f_best FROM iterations ORDER BY 1")
    assert rows.values.tolist() == [[1, 3, 3], [2, 4, 3], [3, 2, 2]]


def test_generations_never_pass_for_evaluations(write, imported):
    archive = imported(write({"t.csv": "generation,f_best,sigma\n1,3,1\n2,1,2\n"}))
    assert list(da.series_over_time(archive, "sigma")["mean"]) == [1, 2]
    with pytest.raises(da.DredesError):
        da.expected_running_time(archive, targets=[2])


def test_an_export_of_the_runner_comes_back(run_study, tmp_path, imported):
    source = run_study(tmp_path / "source", algorithms=["standard", "active"])
    query = "SELECT * EXCLUDE (study, run_id) FROM iterations ORDER BY algorithm, run, generation"
    source.sql("FROM iterations ORDER BY run").to_csv(tmp_path / "t.csv", index=False)
    pd.testing.assert_frame_equal(imported(tmp_path / "t.csv").sql(query), source.sql(query))


def test_a_cut_parquet_file_is_named(write, imported):
    data = pd.read_csv(io.StringIO(CLEAN)).to_parquet()
    with pytest.raises(da.DredesError, match=r"t\.parquet is damaged, cut short"):
        imported(write({"t.parquet": data[:-20]}))


def test_three_decimals_between_semicolons_are_not_thousands(write, imported):
    archive = imported(write({"t.csv": "gen;f\n1;3,125\n2;1,250\n"}))
    assert archive.sql("FROM runs").f_best.item() == 1.25


def test_a_series_called_filename_leaves_the_archive_readable(write, imported):
    archive = imported(write({"t.csv": "gen,f,filename,file_index,order\n1,3,7,8,9\n"}))
    rows = archive.sql("FROM iterations")[["logged_filename", "file_index", "order"]]
    assert rows.values.tolist() == [[7, 8, 9]]


def test_each_run_counts_from_one_and_keeps_its_number(write, imported):
    text = "run,gen,evals,f\n10,1,5,7\n2,0,0,4\n2,1,1,3\n1,0,0,\n1,1,9,6\n"
    archive = imported(write({"t.csv": text}))
    rows = archive.sql("SELECT run, generation, evaluations FROM iterations ORDER BY ALL")
    assert rows.values.tolist() == [[1, 1, 0], [1, 2, 9], [2, 1, 1], [2, 2, 2], [3, 1, 5]]
    assert da.expected_running_time(archive, targets=[4]).ert.item() == 9 + 1 + 5


def curves(*runs):
    rows = (f"{run},{g},{f}\n" for run, values in enumerate(runs) for g, f in enumerate(values))
    return "run,gen,f\n" + "".join(rows)


@pytest.mark.parametrize(
    "files",
    [
        {"t.csv": curves([1, 5, 4], [3, 2, 3])},
        {"t.csv": curves(*[[1, 5, 4]] * 9, [3, 4, 2])},
        {"t.csv": curves([1, 5, 4, "nan"])},
        {"t.csv": curves([1, 2, 3], [3, 2, 1])},
        {"1.csv": curves([1, 2, 3]), "2.csv": curves([3, 3, 3])},
    ],
)
def test_a_likely_maximisation_is_never_minimised_silently(files, write, imported):
    with pytest.raises(da.DredesError, match="state --maximize or --minimize"):
        imported(write(files))
    assert imported(write(files), maximize=True).sql("FROM runs").maximize.all()


def test_values_without_a_trend_need_their_direction(write, imported):
    folder = write({"t.csv": curves([2, 1, 3], [2, 1, 4], [5, 2, 3])})
    with pytest.raises(da.DredesError, match="state --maximize or --minimize"):
        imported(folder)
    archive = imported(folder, maximize=False)
    assert list(archive.sql("FROM runs ORDER BY run").f_best) == [1, 1, 2]


def test_partitioned_parquet_keeps_the_labels_in_its_folders(tmp_path, imported):
    labels = {"algorithm": ["a/b", "a/b", "c"], "dimension": [2, 3, 3]}
    frame = pd.DataFrame(labels | {"generation": 1, "f_best": [4.0, 4.0, 6.0]})
    frame.to_parquet(tmp_path / "set", partition_cols=list(labels))
    rows = imported(tmp_path / "set", maximize=False).sql(
        "FROM iterations ORDER BY algorithm, dimension"
    )
    assert rows[frame.columns].values.tolist() == frame.values.tolist()


def test_an_export_of_two_studies_is_not_pooled(write, imported):
    with pytest.raises(da.DredesError, match="'a' would pool runs whose study is 'one', 'two'"):
        imported(write({"t.csv": "study,algorithm,gen,f\none,a,1,3\ntwo,a,1,4\n"}), maximize=False)


def test_a_run_imported_while_it_went_on_never_counts_twice(
    write, imported, contents, archive_path
):
    imported(write({"t.csv": CLEAN}))
    before = contents(archive_path)
    with pytest.raises(da.DredesError, match=r"r2 and a run .* unfinished copy"):
        imported(write({"t.csv": CLEAN + "=1+1,2,2,20,3.5,0.5\n"}))
    assert contents(archive_path) == before
    alike = CLEAN + "=1+1,3,1,10,4.5,0.5\n=1+1,3,2,20,3.5,0.5\n"
    assert imported(write({"t.csv": alike})).sql("FROM runs").f_best.sum() == -1.5 + 4.5 + 3.5


def test_a_point_in_a_count_is_refused_unless_it_is_clearly_decimal(write, imported):
    with pytest.raises(da.DredesError, match=r"line 2.*'1\.000' may mean thousands"):
        imported(write({"t.csv": "evaluations;f_best\n1.000;17\n2.000;12\n"}))
    archive = imported(write({"t.csv": "evaluations,f_best\n10.000,0.750\n20.000,0.500\n"}))
    assert archive.sql("FROM progress").evaluations.tolist() == [10, 20]

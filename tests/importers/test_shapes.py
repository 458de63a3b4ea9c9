"""Tables of every shape and format, against plain NumPy and pandas."""

import gzip
import json

import numpy as np
import pandas as pd
import pytest

import dredes_analysis as da
from dredes_analysis.importers.tabular import delimited, formats

RNG = np.random.default_rng(0)
CURVES = np.minimum.accumulate(RNG.uniform(0, 9, (14, 4)).round(3), axis=0)
LONG = pd.DataFrame(
    {"run": np.repeat([1, 2, 3, 4], 14), "evals": np.tile(np.arange(1, 15) * 10, 4)}
).assign(f_best=CURVES.T.ravel())
ROWS = "SELECT run, evaluations, f_best FROM iterations ORDER BY ALL"

WRITERS = {
    "t.csv": lambda path: LONG.to_csv(path),
    "t.tsv.gz": lambda path: LONG.to_csv(path, sep="\t", index=False),
    "t.txt": lambda path: path.write_text(LONG.to_string(index=False)),
    "numpy.txt": lambda path: np.savetxt(path, LONG, header=" ".join(LONG)),
    "t.jsonl": lambda path: LONG.to_json(path, orient="records", lines=True),
    "t.json": lambda path: LONG.to_json(path, orient="records", indent=1),
    "t.xlsx": lambda path: LONG.to_excel(path, startrow=2, startcol=1),
    "t.parquet": lambda path: LONG.set_index("run").to_parquet(path),
}


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_gives_the_same_rows(name, tmp_path, imported):
    WRITERS[name](tmp_path / name)
    archive = imported(tmp_path / name)
    np.testing.assert_allclose(archive.sql(ROWS), LONG, rtol=1e-12)
    assert set(archive.sql("FROM runs").study) == {name.split(".")[0]}


def test_a_long_text_is_read_in_blocks(tmp_path, imported, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 64)
    text = LONG.to_csv(index=False).replace("\n3,10,", "\n\n# next\nrun,evals,f_best\n3,10,")
    (tmp_path / "t.csv").write_text(text)
    assert imported(tmp_path / "t.csv").sql(ROWS).values.tolist() == LONG.values.tolist()
    (tmp_path / "t.csv").write_text(text.replace("4,140,", "4,140,x"))
    with pytest.raises(da.DredesError, match=rf"line {len(text.splitlines())}: in the column f_"):
        imported(tmp_path / "t.csv")


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("t.csv.gz", gzip.compress(LONG.to_csv().encode())[:-9], "cannot unpack"),
        ("t.xlsx", b"not a workbook", "damaged, cut short or not a workbook"),
        (
            "t.jsonl",
            b'{"evals": 1, "f": 2}\n{"evals": 2, "f',
            "line 2: each line must be one whole JSON",
        ),
    ],
    ids=["gz", "xlsx", "jsonl"],
)
def test_a_damaged_file_is_named(name, data, message, write, imported):
    with pytest.raises(da.DredesError, match=message):
        imported(write({name: data}))


def test_sheets_are_not_pooled_unasked(tmp_path, answer, runs):
    with pd.ExcelWriter(tmp_path / "t.xlsx") as workbook:
        for run, name in ((1, "DE"), (2, "PSO")):
            LONG[LONG.run == run].to_excel(workbook, sheet_name=name, index=False)
    answer(tmp_path / "t.xlsx", "algorithm=@sheet")
    assert runs("algorithm, f_best") == [["DE", CURVES[-1, 0]], ["PSO", CURVES[-1, 1]]]


@pytest.mark.parametrize("headings", ["Run{}", "seed {}", "{}"])
def test_a_column_for_each_run(headings, tmp_path, imported):
    wide = pd.DataFrame(CURVES, columns=[headings.format(n) for n in range(1, 5)])
    wide.iloc[10:, 3] = np.nan
    wide = wide.assign(NFE=np.arange(1, 15) * 10, Mean=CURVES.mean(axis=1), Std=1)
    wide.to_csv(tmp_path / "t.csv", index=False)
    assert imported(tmp_path / "t.csv").sql(ROWS).values.tolist() == LONG[:-4].values.tolist()


def test_a_cec_competitions_matrix(tmp_path, imported, runs):
    np.savetxt(tmp_path / "L-SHADE_3_10.txt", CURVES, "%12.3f", "\t")
    archive = imported(tmp_path / "L-SHADE_3_10.txt", budget=100_000, f_opt=300)
    assert runs("DISTINCT algorithm, function_id, dimension") == [["L-SHADE", 3, 10]]
    rows = archive.sql("FROM iterations ORDER BY run, generation")
    assert list(rows.evaluations[:6]) == [1000, 2000, 3000, 5000, 10_000, 20_000]
    assert list(rows.precision) == list(LONG.f_best)
    assert list(rows.f_best) == list(LONG.f_best + 300)


def test_the_last_row_of_cec_2022_is_each_runs_length(tmp_path, imported, runs):
    errors = np.c_[np.r_[16.0:0:-1], np.r_[16.0:2:-1, 1e-8, 1e-8]]
    np.savetxt(tmp_path / "EA_1_10.txt", np.r_[errors, [[200_000, 99_000]]])
    imported(tmp_path / "EA_1_10.txt", budget=200_000)
    assert runs("evaluations, precision") == [[99_000, 1e-8], [200_000, 1]]


def test_a_matrix_whose_first_column_counts(tmp_path, answer, runs):
    np.savetxt(tmp_path / "t.txt", np.c_[np.arange(1, 15) * 10, CURVES])
    answer(tmp_path / "t.txt", "evaluations=1 --column 'runs=*'")
    assert runs("evaluations, f_best") == [[140, best] for best in sorted(CURVES[-1])]


@pytest.mark.parametrize("maximize", [False, True])
@pytest.mark.parametrize("columns", [["evaluations"], ["individual"], [], ["evals"]])
def test_a_row_for_each_individual(columns, maximize, archive_path):
    index = pd.MultiIndex.from_product([[1, 2], range(1, 4), range(4)])
    frame = index.to_frame(index=False, name=["seed", "generation", "individual"])
    frame["evaluations"], frame["evals"] = frame.index % 12 + 1, frame.generation * 4
    frame[["x1", "x2"]] = x = np.random.default_rng(1).normal(size=(24, 2))
    frame["fitness"] = (x**2).sum(axis=1)
    given = frame[["seed", "generation", *columns, "x1", "x2", "fitness"]]
    da.import_runs(given, archive_path, maximize=maximize)

    archive, best = da.Archive(archive_path), "max" if maximize else "min"
    expected = frame.groupby(["seed", "generation"]).agg(
        {"evaluations": "max", "fitness": [best, "mean"]}
    )
    found = archive.sql("SELECT evaluations, f_generation, f_mean FROM iterations ORDER BY run, 1")
    np.testing.assert_allclose(found, expected)
    points = archive.sql("FROM points ORDER BY run, evaluations")
    assert (np.stack(points.x) == x).all()
    assert list(points.evaluations) == list(frame.evaluations)
    rows = frame.groupby("seed").fitness.agg(f"idx{best}")
    runs = archive.sql("FROM runs ORDER BY run")
    assert (np.stack(runs.x_best) == x[rows]).all()
    assert set(runs.dimension) == {2}
    last = archive.sql("SELECT max(evaluations) FROM progress GROUP BY run ORDER BY run")
    assert list(last.iloc[:, 0]) == list(frame.evaluations[rows])


def test_runs_side_by_side_are_not_taken_for_individuals(write, answer, runs):
    text = "gen,fold,fitness\n1,1,9\n1,2,8\n2,1,7\n2,2,6\n3,1,5\n3,2,4\n"
    answer(write({"t.csv": text}), "run=fold")
    assert runs("f_best") == [[4], [5]]


def test_coordinates_in_one_list(write, imported):
    rows = [{"evals": n, "x": [n, -n], "f": 9 - n} for n in (1, 2, 3)]
    files = {"a.jsonl": "\n".join(map(json.dumps, rows)), "b.csv": pd.DataFrame(rows).to_csv()}
    points = imported(write(files)).sql("FROM points ORDER BY algorithm, evaluations")
    assert [list(x) for x in points.x] == [row["x"] for row in rows] * 2


@pytest.mark.parametrize(
    ("header", "options"),
    [
        ("optimizer,budget,loss", {}),
        ("algorithm,evaluations,best", {}),
        ("algorithm,spent,fitness", {"budget": 50}),
    ],
)
def test_a_row_for_each_run(header, options, write, imported, runs):
    text = f"{header}\nDE,50,3\nDE,50,0.25\nDE,50,0.25\nES,50,1\n"
    archive = imported(write({"t.csv": text}), maximize=False, f_opt=0, **options)
    expected = [["DE", 50, 0.25], ["DE", 50, 0.25], ["DE", 50, 3], ["ES", 50, 1]]
    assert runs("algorithm, evaluations, f_best") == expected
    assert sorted(da.expected_running_time(archive, targets=[1]).ert) == [50, 75]


def test_named_instances_keep_their_numbers_across_imports(write, imported):
    for algorithm, names in (("a", ("berlin52", "eil51")), ("b", ("eil51", "7"))):
        text = "instance,evals,best\n" + "".join(f"{n},1,90\n{n},2,{len(n)}\n" for n in names)
        archive = imported(write({f"{algorithm}.csv": text}, algorithm), study="tours")
    runs = archive.sql("FROM runs ORDER BY f_best")
    assert list(runs.instance_name.fillna("")) == ["", "eil51", "eil51", "berlin52"]
    assert runs.instance[0] == 7
    assert runs.instance[1] == runs.instance[2] != runs.instance[3]


@pytest.mark.parametrize(
    "cell", ["[2.5]", "(2.5,)", "np.float64(2.5)", "array([2.5])", "[[ 2.5 ]]"]
)
def test_a_value_in_brackets(cell, write, imported, runs):
    imported(write({"t.csv": f'evals,best\n1,"{cell}"\n'}))
    assert runs("f_best") == [[2.5]]


def test_an_accountants_minus_is_not_dropped(write, imported):
    with pytest.raises(da.DredesError, match=r"'\(2.5\)' is not a number"):
        imported(write({"t.csv": "evals,best\n1,3\n2,(2.5)\n"}))


def test_json_lines_as_python_writes_them(write, imported, runs, monkeypatch):
    monkeypatch.setattr(formats, "LINES_PER_PIECE", 2)
    rows = [{"evals": n, "best": y} for n, y in enumerate([np.nan, np.inf, "3", 2, 1], 1)]
    rows[-1] |= {"note": "done", "state_of": {"spread": 0.5}}
    archive = imported(write({"t.jsonl": "\n".join(map(json.dumps, rows))}))
    assert runs("evaluations, f_best") == [[5, 1]]
    assert archive.sql("FROM iterations").state_of_spread.sum() == 0.5

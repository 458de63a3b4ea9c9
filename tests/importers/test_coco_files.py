import pytest

import dredes_analysis as da

OLD = "% function evaluation | noise-free fitness - Fopt (-4.6e+002) | best noise-free fitness\n"
NEW = "% f evaluations | g evaluations | best noise-free fitness - Fopt (7.948e+01) + sum g_i+\n"
HEADER = "funcId = 3, DIM = 2, Precision = 1.000e-008, algId = 'alg'"


def run(*rows, header=OLD):
    return header + "".join(f"{n} 0 {precision:+.3e} 1 1 0.5 0.5\n" for n, precision in rows)


def table(archive, query):
    return archive.sql(query).values.tolist()


def test_tdat_adds_the_end_of_a_run_and_the_precision_stays_exact(write, imported):
    files = {
        "F3.info": f"\r\n{HEADER}\r\n% x = y\r\ndata\\f.dat, 1:50|-1.0e-008, 1:20|2.0e+000",
        "data/f.dat": run((1, 9), (30, 1e-15)) + run((1, 9), (5, 2.5)),
        "data/f.tdat": run((1, 9), (10, 8), (40, 1e-15)) + run((1, 9), (25, 2)),
    }
    archive = imported(write(files))
    assert table(archive, "SELECT suite, f_opt, precision, evaluations FROM runs ORDER BY run") == [
        ["bbob", -460, 1e-15, 50],
        ["bbob", -460, 2, 25],
    ]
    assert table(archive, "SELECT evaluations, f_best FROM progress ORDER BY run, 1") == [
        *([1, -451], [10, -452], [30, -460]),
        *([1, -451], [5, -457.5], [25, -458]),
    ]
    assert da.expected_running_time(archive, targets=[1e-8]).ert.item() == 30 + 25


def test_one_folder_for_each_run_with_the_newest_header(write, imported):
    header = f"suite = 'bbob-largescale', {HEADER}, data_format = 'bbob-new2', settings = ''"
    files = {}
    for number in (1, 2):
        files[f"{number}/f.info"] = f"{header}\n% \nf.dat, 4:{number}|1.0e+00"
        files[f"{number}/f.dat"] = run((number, 1), header=NEW)
    assert table(
        imported(write(files)), "SELECT suite, instance, run, f_opt FROM runs ORDER BY 3"
    ) == [
        ["bbob-largescale", 4, 1, 79.48],
        ["bbob-largescale", 4, 2, 79.48],
    ]


def test_unfinished_runs_and_joined_lines_keep_the_others_aligned(write, archive_path):
    noisy = HEADER.replace("funcId = 3", "funcId = 103")
    files = {
        "f.info": f"{HEADER}\n%\nf.dat, 1, 2\n:7|2.0e+00{noisy}\n%\ng.dat, 1:1|1.0e+00, 2",
        "f.dat": run((1, 9)) + run((1, 5)) + "% restart: tolfun\n7 0 2 1 1\n",
        "g.dat": run((1, 1)),
    }
    result = da.import_runs(write(files), archive_path)
    runs = table(da.Archive(archive_path), "SELECT study, instance, precision FROM runs ORDER BY 1")
    assert runs == [["data-bbob", 2, 2], ["data-bbob-noisy", 1, 1]]
    assert "A study holds one suite" in str(result)
    assert "f.dat, line 1" in str(result)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("f.dat", run((1, 9), (5, 1)), r"f\.dat, line 3: .*1 of the 2 runs"),
        ("f.dat", run((1, 9), (5, 1)) + run((1, 9)), r"f\.dat, line 5: .*cut short"),
        ("f.dat", run((1, 9)) + "5 0 1.0e+0x 1 1\n", r"f\.dat, line 3: '1.0e\+0x' is not a number"),
        ("f.dat", run((1, 9)) + "5 0 1\n" + run((1, 1)), r"f\.dat, line 3: .*5 values, found 3"),
        ("f.dat", run((9, 9), (5, 1)) * 2, r"f\.dat, line 3: evaluation 5 follows 9"),
        ("f.dat", run((1.5, 9)) * 2, r"f\.dat, line 2: .*whole number"),
        ("f.info", f"{HEADER}\n%\nf.dat, 1:5|1.0e+00, 2:", r"f\.info, line 3: .*found '2:'"),
        ("f.info", f"{HEADER}\n% comm", r"f\.info, line 1: .*cut short"),
        ("f.info", "funcId = 3, DIM = two\n%\nf.dat, 1:5|1", r"f\.info, line 1: .*DIM"),
    ],
)
def test_a_malformed_file_is_named_with_its_line_and_changes_nothing(
    name, text, message, write, archive_path, contents
):
    good = {"f.info": f"{HEADER}\n%\nf.dat, 1:5|1.0e+00, 2:5|1.0e+00", "f.dat": run((5, 1)) * 2}
    da.import_runs(write(good, "before"), archive_path)
    before = contents(archive_path)
    sound = {"a.csv": "generation,f_best\n1,1\n"}
    with pytest.raises(da.DredesError, match=message):
        da.import_runs(write(sound | good | {name: text}), archive_path)
    assert contents(archive_path) == before


def test_no_runs_is_an_error_that_gives_the_reasons(write, archive_path):
    files = {
        "two.info": "algorithm = 'RS', indicator = 'hyp'\n%\nfunction = 3, dim = 2, f.dat, 1:2|1",
        "one.info": f"{HEADER}\n%\ngone.dat, 1:5|1.0e+00",
    }
    with pytest.raises(da.DredesError, match=r"(?s)found no runs.*gone\.dat.*bi-objective"):
        da.import_runs(write(files), archive_path)
    assert not archive_path.exists()


def test_constraints_count_as_evaluations_and_the_best_point_is_kept(write, imported):
    rows = "1 1 9 1 0 0.5 0.5\n4 6 2 1 0 -1 3\n"
    files = {"f.info": f"{HEADER}\n%\nf.dat, 1:4|2.0e+00", "f.dat": NEW + rows}
    archive = imported(write(files))
    assert table(archive, "SELECT evaluations FROM progress ORDER BY 1") == [[2], [10]]
    assert list(archive.sql("FROM runs").x_best.item()) == [-1, 3]

"""When two runs are one: within an import, across imports, and across archives."""

import shutil

import ioh
import numpy as np
import pandas as pd
import pytest

import dredes_analysis as da

RNG = np.random.default_rng(0)
TABLE = pd.DataFrame({"run": np.repeat([1, 2, 3], 8), "evals": np.tile(np.arange(1, 9) * 5, 3)})
TABLE["f_best"] = np.minimum.accumulate(10 ** RNG.uniform(-4, 2, (3, 8)), axis=1).ravel()
SEARCHES = np.random.default_rng(1).geometric(1 / 8, 30)


def needle(length):
    return "evaluations,f_best\n" + "1,1\n" * int(length > 1) + f"{length},0\n"


@pytest.mark.parametrize(
    "text",
    [
        TABLE.to_csv(float_format="%.3g"),
        TABLE.to_csv(float_format="%.2f"),
        TABLE.astype({"f_best": np.float32}).to_csv(),
        TABLE.assign(time=np.arange(24.0)).to_csv(),
        TABLE.assign(seed=TABLE.run + 40, dimension=5).to_csv(float_format="%.4e"),
        TABLE.sample(frac=1, random_state=0).to_csv(sep=";", decimal=","),
    ],
    ids=["digits", "decimals", "float32", "column", "labels", "shuffled"],
)
@pytest.mark.parametrize("again", ["first/t.csv", "second/u.csv"])
def test_a_table_saved_differently_holds_the_same_runs(text, again, write, archive_path, runs):
    options = {"study": "s", "algorithm": "GA"}
    da.import_runs(write({"first/t.csv": TABLE.to_csv()}), archive_path, **options)
    result = da.import_runs(write({again: text}) / again, archive_path, **options)
    assert (result.added, result.already_there) == (0, {"s": 3})
    assert runs("f_best") == sorted([[best] for best in TABLE.f_best[7::8]])


def test_a_run_gains_a_column_and_its_optimum(archive_path, runs):
    da.import_runs(TABLE, archive_path)
    assert da.import_runs(TABLE.assign(spread=np.arange(24)), archive_path, f_opt=0).added == 0
    assert runs("f_opt") == [[0]] * 3
    assert da.Archive(archive_path).sql("FROM iterations").spread.sum() == np.arange(24).sum()


@pytest.mark.parametrize(
    ("value", "first", "second", "message"),
    [
        ("f_best", {"f_opt": 0}, {"f_opt": -1}, "with f_opt = 0.0, not -1.0"),
        ("precision", {}, {"f_opt": 300}, "with another f_opt than 300"),
        ("fitness", {"maximize": True}, {"maximize": False}, "with the other direction"),
        ("fitness", {"columns": {"f_best": "other"}}, {}, "with other values taken"),
    ],
)
def test_a_correction_is_refused_by_name(value, first, second, message, archive_path, runs):
    frame = TABLE.rename(columns={"f_best": value}).assign(other=-TABLE.evals)
    da.import_runs(frame, archive_path, **first)
    with pytest.raises(da.DredesError, match=rf"as imported/unnamed/\S+/r\d, {message}"):
        da.import_runs(frame, archive_path, **second)
    assert len(runs("run")) == 3


@pytest.mark.parametrize("name", ["search{}.csv", "run{}/log.csv", "run{}/out/log.csv"])
def test_equal_runs_of_different_files_all_count(name, write, archive_path):
    folder = write({name.format(n): needle(length) for n, length in enumerate(SEARCHES)})
    options = {"study": "s", "algorithm": "random", "f_opt": 0, "maximize": False}
    assert da.import_runs(folder, archive_path, **options).added == len(SEARCHES)
    moved = shutil.copytree(folder, folder.parent / "elsewhere" / folder.name)
    assert da.import_runs(moved, archive_path, **options).added == 0
    ert = da.expected_running_time(da.Archive(archive_path), targets=[0]).ert.item()
    assert ert == pytest.approx(SEARCHES.mean())


@pytest.mark.parametrize("in_memory", [False, True])
def test_equal_runs_that_come_one_by_one_all_count(in_memory, write, archive_path, runs):
    for number, length in enumerate([3, 3, 5, 3]):
        path = write({"log.csv": needle(length)}, f"run{number}") / "log.csv"
        da.import_runs(pd.read_csv(path) if in_memory else path, archive_path, "s")
    assert runs("evaluations") == [[3], [3], [3], [5]]


def test_equal_runs_of_two_machines_survive_a_merge(write, tmp_path):
    for machine, searches in (("a", SEARCHES[:15]), ("b", SEARCHES[15:])):
        text = "run,evaluations,f_best\n" + "".join(f"{n},{t},0\n" for n, t in enumerate(searches))
        for archive in (f"on-{machine}", "in-turn"):
            folder = write({"results.csv": text}, machine)
            assert da.import_runs(folder, tmp_path / archive, "s").added == 15
    assert da.merge([tmp_path / "on-a", tmp_path / "on-b"], tmp_path / "merged") == 30


def test_a_seed_makes_two_runs_one_and_keeps_two_apart(write, archive_path, runs):
    rows = "algorithm,seed,evaluations,f_best\n" + "DE,{0},1,7.25\nDE,{0},2,3.5\nDE,{0},9,1.5\n"
    files = {"a.csv": rows.format(1), "b.csv": rows.format(1), "c.csv": rows.format(2)}
    result = da.import_runs(write(files), archive_path, "s")
    assert (result.added, result.copies) == (2, 1)
    da.import_runs(
        write({"a.csv": rows.format(3), "d.csv": rows.format(2)}, "b"), archive_path, "s"
    )
    assert runs("seed") == [[1], [2], [3]]


def test_two_algorithms_may_make_the_same_runs(write, archive_path):
    folder = write({"ipop.csv": TABLE.to_csv(), "bipop.csv": TABLE.to_csv()})
    added = [da.import_runs(path, archive_path, "s").added for path in folder.iterdir()]
    assert added == [3, 3]
    assert da.import_runs(folder, archive_path, "s").already_there == {"s": 6}


def test_equal_files_count_for_each_algorithm_that_the_user_names(log_with_ioh, archive_path):
    folder, _ = log_with_ioh([ioh.get_problem(1, 1, 2)])
    added = [da.import_runs(folder, archive_path, algorithm=name).added for name in "aab"]
    assert added == [3, 0, 3]
    assert da.import_runs(folder, archive_path).added == 0


def test_runs_without_a_source_are_known_by_their_values(write, archive_path, monkeypatch):
    """As in an archive of 0.1.0, whose fingerprints are others too."""
    from dredes_analysis.store import Store

    def forget(store, cell, runs, write=Store.write):
        for run in runs:
            run.fingerprint, run.summary["source"] = run.fingerprint[::-1], None
        return write(store, cell, runs)

    folder = write({"t.csv": TABLE.to_csv(), "needle.csv": needle(3)})
    with monkeypatch.context() as patch:
        patch.setattr(Store, "write", forget)
        da.import_runs(folder, archive_path)
    assert da.import_runs(folder, archive_path).already_there == {"data": 4}


@pytest.mark.parametrize("packing", [None, "zip", "gztar"])
def test_an_archive_is_imported_as_what_it_is(packing, tmp_path, archive_path):
    source = tmp_path / "sent" / "results"
    da.import_runs(TABLE, source, "theirs", f_opt=0)
    path = shutil.make_archive(tmp_path / "sent", packing, source.parent) if packing else source
    first, second = (da.import_runs(path, archive_path) for _ in range(2))
    assert (first.added, first.studies) == (3, ("theirs",))
    assert (second.added, second.already_there) == (0, {"theirs": 3})
    query = "FROM progress ORDER BY ALL"
    assert da.Archive(archive_path).sql(query).equals(da.Archive(source).sql(query))
    with pytest.raises(da.DredesError, match="keep their labels"):
        da.import_runs(path, archive_path, algorithm="mine")


def test_runs_that_get_other_names_are_still_the_same(archive_path):
    frame = TABLE.assign(rate=TABLE.run / 10)
    da.import_runs(frame, archive_path, columns={"ignore": "rate"})
    again = da.import_runs(frame, archive_path, columns={"setting": "rate"})
    assert again.added == 0
    assert "keep their labels" in str(again)

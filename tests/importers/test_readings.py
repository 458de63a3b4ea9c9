"""Which column becomes what, and the questions where a table could be read in two ways."""

import numpy as np
import pandas as pd
import pytest

import dredes_analysis as da


def lines(text):
    return text.replace(" / ", "\n") + "\n"


@pytest.mark.parametrize(
    ("text", "best"),
    [
        ("gen,evals,best_x,best_y,best_fitness / 1,5,4,1,17 / 2,10,0,-3,9 / 3,15,2,-1,5", 5),
        ("evaluations,x,y,fitness / 1,4,1,17 / 2,0,-3,9 / 3,2,-1,5", 5),
        ("evaluations,x,y,z,loss / 1,4,1,0,17 / 2,0,-3,0,9 / 3,2,-1,0,5", 5),
        ("evaluations,x,y,best / 1,4,1,17 / 2,0,-3,9 / 3,2,-1,5", 5),
        ("evaluations,x1,x2,y / 1,4,1,17 / 2,0,-3,9 / 3,2,-1,5", 5),
        ("evaluations,x,y / 1,4,16 / 2,-3,9 / 3,2,4", 4),
        ("Iteration,Best Cost / 1,40 / 2,31 / 3,12", 12),
        ("generation,bestFitness,avgFitness / 1,3,1 / 2,5,2 / 3,4,3 / 4,4.5,3", 5),
        ("Generation,Best Distance,Average Distance / 0,90,120 / 1,70,95", 70),
        ("evaluations,best_so_far,best_fitness / 1,8,8 / 2,8,9 / 3,2,2", 2),
    ],
)
def test_the_value_is_found_without_options(text, best, write, imported, runs):
    imported(write({"t.csv": lines(text)}))
    assert runs("f_best") == [[best]]


@pytest.mark.parametrize(
    ("text", "chosen", "expected"),
    [
        ("evals,fitness,loss / 1,9,5 / 2,8,4 / 3,7,3", "f_generation=loss", [[3]]),
        ("evals,x1,x2,y,cost / 1,0,0,9,5 / 2,0,0,8,4 / 3,0,0,7,3", "f_generation=cost", [[3]]),
        ("evals,x,y,height / 1,0,9,5 / 2,0,8,4 / 3,0,7,3", "f_best=height", [[3]]),
        ("gen,best_x,best_y,cost / 1,1,5,9 / 2,2,4,7", "f_best=cost", [[7]]),
        ("gen,best_score,best_loss / 1,1,5 / 2,2,4", "f_best=best_loss", [[4]]),
        ("gen,best_index,makespan / 1,7,5 / 2,2,4", "f_best=makespan", [[4]]),
        ("gen,best,loss / 1,9,5 / 2,8,4 / 3,7,3", "f_generation=loss", [[3]]),
        ("calls,best / 10,5 / 20,4", "evaluations=calls", [[4]]),
        ("evals,value / 1,.8 / 2,.9 / 3,.5 / 4,.7", "--maximize", [[0.9]]),
        ("evals,f_best / 1,5 / 2,1.25e-3 / 3,1.25e-1", "f_generation=f_best", [[1.25e-3]]),
        ("evals,best / 1,5 / 2,4 / 3,1.25e-3 / 4,1.25e-1", "f_generation=best", [[1.25e-3]]),
        ("gen,evals,best / 1,10,5 / 2,10,4", "generation_evaluations=evals", [[4]]),
        ("seed,gen,best / 71,1,5 / 13,2,4 / 55,3,2", "ignore=seed", [[2]]),
        ("trial,evals,best / 1,1,5 / 2,2,4 / 3,3,2", "ignore=trial", [[2]]),
        ("gen,best / 1,5 / 2,4 / 1,6 / 2,3", "run=@block", [[3], [4]]),
        ("evals,best / 1,9 / 5,4 / 9,3 / 2,8 / 7,6 / 30,5", "run=@block", [[3], [5]]),
        ("exp,gen,best / 1,1,5 / 1,2,4 / 2,1,6 / 2,2,3", "run=exp", [[3], [4]]),
        ("case,gen,best / a,1,5 / a,2,4 / b,1,6 / b,2,3", "function=case", [[3], [4]]),
        ("budget,best / 10,5 / 20,4 / 30,2", "evaluations=budget", [[2]]),
        ("evals,DE,PSO / 10,5,6 / 20,4,3", "algorithms=*", [[3], [4]]),
    ],
)
def test_the_printed_command_settles_a_question(text, chosen, expected, write, answer, runs):
    answer(write({"t.csv": lines(text)}), chosen)
    assert runs("f_best") == expected


def test_the_result_says_what_was_read(write, archive_path):
    text = "Iteration,Best Cost,spread,note / 1,30,4,a / 2,22,3,b"
    result = da.import_runs(write({"t.csv": lines(text)}), archive_path)
    (read,) = result.read
    assert read.columns == {
        **{"Iteration": "generation", "Best Cost": "f_best"},
        **{"spread": "series", "note": "left out"},
    }
    assert "f_best: 'Best Cost'" in str(result)
    assert "direction: minimised, as 'Best Cost' only falls" in str(result)


def test_any_heading_can_be_mapped(archive_path, runs):
    frame = pd.DataFrame({"Löser": "GA", "Aufrufe": [5, 9], "Güte": [1.0, 2.5], "s": [0.5, 0.25]})
    columns = {"algorithm": "Löser", "evaluations": "aufrufe", "f_best": "Güte", "sigma": "s"}
    da.import_runs(frame, archive_path, columns=columns)
    assert runs("algorithm, evaluations, f_best, maximize") == [["GA", 9, 2.5, True]]
    assert da.Archive(archive_path).sql("FROM iterations").sigma.sum() == 0.75


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"sigma": "Best Kost"}, "no table has a column 'Best Kost'; did you mean 'Best Cost'"),
        ({"f_best": "Best Kost"}, "no table has a column 'Best Kost'"),
        ({"evaluatons": "gen"}, "did you mean 'evaluations'"),
        ({"Best Cost": "f_best"}, "NAME=HEADING"),
        ({"f_best": ["gen", "Best Cost"]}, "only one column"),
    ],
)
def test_a_mistaken_map_is_refused(columns, message, write, imported):
    with pytest.raises(da.DredesError, match=message):
        imported(write({"t.csv": lines("gen,Best Cost / 1,3 / 2,2")}), columns=columns)


def test_noisy_values_show_their_direction_only_by_a_clear_trend(tmp_path):
    rng = np.random.default_rng(0)
    for number, (slope, maximize) in enumerate([(0.1, True), (-0.1, False), *[(0, None)] * 10]):
        values = slope * np.arange(100) + rng.normal(size=100)
        frame = pd.DataFrame({"gen": range(100), "fitness": values})
        if maximize is None:
            with pytest.raises(da.DredesError, match="maximize=True"):
                da.import_runs(frame, tmp_path / str(number))
        else:
            da.import_runs(frame, tmp_path / str(number))
            best = da.Archive(tmp_path / str(number)).sql("FROM runs").f_best.item()
            assert best == (values.max() if maximize else values.min())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"maximize": True}, r"t\.csv, line 3: .*gets worse.*direction is wrong"),
        ({"f_opt": 3}, r"t\.csv: the value 1 .* below its optimum, 3\. Most likely f_opt"),
    ],
)
def test_impossible_values_stop_the_import(options, message, write, imported, archive_path):
    with pytest.raises(da.DredesError, match=message):
        imported(write({"t.csv": lines("evals,best / 1,5 / 2,4 / 3,1")}), **options)
    assert not archive_path.exists()


@pytest.mark.parametrize("order", [[0, 1, 2, 3, 4, 5], [0, 1, 3, 2, 4, 5], [5, 2, 0, 4, 1, 3]])
def test_a_parameter_that_alone_tells_runs_apart_names_them(order, archive_path, runs):
    frame = pd.DataFrame({"popsize": [10] * 3 + [25] * 3, "evals": [10, 20, 30, 25, 50, 75]})
    frame["best"] = [9, 4, 3, 8, 6, 5]
    da.import_runs(frame.iloc[order], archive_path, algorithm="GA")
    assert runs("algorithm, f_best") == [["GA popsize=10", 3], ["GA popsize=25", 5]]


def test_a_population_that_grows_is_one_run(write, imported, runs):
    imported(write({"t.csv": lines("popsize,evals,best / 4,4,9 / 4,8,5 / 8,16,4 / 8,24,1")}))
    assert runs("algorithm, f_best") == [["t", 1]]


@pytest.mark.parametrize(
    ("chosen", "algorithms"),
    [("setting=rate", [["t rate=0.1"], ["t rate=0.5"]]), ("ignore=rate", [["t"], ["t"]])],
)
def test_runs_with_other_settings_are_not_pooled(chosen, algorithms, write, answer, runs):
    text = "run,rate,gen,best / 1,0.1,1,5 / 1,0.1,2,4 / 2,0.5,1,6 / 2,0.5,2,3"
    assert "rate is '0.1', '0.5'" in answer(write({"t.csv": lines(text)}), chosen)
    assert runs("algorithm") == algorithms


@pytest.mark.parametrize("names", ["2-point 2-point 1-point", "rand/1 best/1 rand/2 best/2 either"])
def test_final_values_with_a_named_setting_are_not_pooled(names, write, answer, runs):
    rows = [f"{seed},{name},100,{seed + 0.5}" for seed, name in enumerate(names.split())]
    text = lines(" / ".join(["seed,operator,budget,best", *rows]))
    answer(write({"t.csv": text}), "setting=operator", maximize=False)
    assert runs("algorithm") == sorted([f"t operator={name}"] for name in names.split())


def test_a_label_in_other_letter_case_does_not_split_a_run(write, imported, runs):
    text = "function,gen,best / sphere,1,5 / SPHERE,2,4 / sphere,3,1"
    imported(write({"t.csv": lines(text), "u.csv": lines(text.replace("sphere", "Sphere"))}))
    assert runs("function_name, generations") == [["sphere", 3]] * 2


def files_in(*names):
    return {name: lines(f"evals,best / 1,9 / 2,{n}") for n, name in enumerate(names, 2)}


@pytest.mark.parametrize(
    "folders",
    [("cma", "de"), ("pop10", "pop20"), ("rate-0.1", "rate-0.5"), ("size-10", "size-20")],
)
def test_one_name_in_other_folders_is_not_pooled(folders, write, answer, runs):
    names = [f"{folder}/seed{seed}/out/log.csv" for folder in folders for seed in (1, 2)]
    answer(write(files_in(*names)), "algorithm=@folder")
    assert runs("algorithm") == [[folder] for folder in folders for _ in (1, 2)]


@pytest.mark.parametrize(
    ("names", "algorithm"),
    [
        (("run_1/log.csv", "run_7/log.csv"), "log"),
        (("out/log.csv", "out-1/log.csv"), "log"),
        (("2024-05-01_10-00/log.csv", "2024-05-02_09-30/log.csv"), "log"),
        (("DE_seed1.csv", "DE_seed2.csv"), "DE"),
        (("DE/run1.csv", "DE/run2.csv"), "DE"),
    ],
)
def test_numbered_repetitions_are_one_algorithm(names, algorithm, write, imported, runs):
    imported(write(files_in(*names)))
    assert runs("algorithm") == [[algorithm]] * 2


def test_other_files_in_a_folder_are_skipped(write, archive_path):
    others = {
        "README.txt": "The best results of each run, by generation.\nSee run 3, and 4.\n",
        "output.txt": "Generation 1: best = 4\nGeneration 2: best = 3\n",
        "notes.csv": "name,size\na,1\nb,2,3\n",
        "config.json": '{"generations": 3}',
        "cities.csv": "x,y\n1,2\n3,4\n",
        "points.txt": "0.5 2\n0.25 1\n0.75 3\n",
        "summary.csv": "algorithm,best,mean\nDE,1,2\n",
    }
    result = da.import_runs(write(files_in("t.csv") | others), archive_path)
    assert (result.added, len(result.skipped)) == (1, len(others))


@pytest.mark.parametrize(
    ("text", "evaluations", "best"),
    [
        ("evals,value,state / 1,4,COMPLETE / 2,0,PRUNED / 3,2,COMPLETE / 4,1,RUNNING", 3, 2),
        ("evals,value,status / 1,4,ok / 2,0,stopped early / 3,2,ok", 3, 2),
        ("evals,value,status / 1,1,running / 2,3,running / 3,2,done", 3, 1),
        ("evals,fitness,feasible / 1,1,False / 2,3,True / 3,2,True", 3, 2),
        ("n_gen,n_eval,F,CV / 1,10,1,0.5 / 2,20,3,0 / 3,30,2,0", 30, 2),
    ],
)
def test_rows_without_a_result(text, evaluations, best, write, imported, runs):
    imported(write({"t.csv": lines(text)}), maximize=False)
    assert runs("evaluations, f_best") == [[evaluations, best]]


@pytest.mark.parametrize("size", [20, 40])
def test_a_second_setting_may_start_after_the_first_ends(size, write, imported, runs):
    text = f"popsize,evals,f_best / 10,10,9 / 10,20,3 / {size},{size},8 / {size},{2 * size},2"
    imported(write({"t.csv": lines(text)}))
    assert runs("algorithm, f_best") == [["t popsize=10", 3], [f"t popsize={size}", 2]]

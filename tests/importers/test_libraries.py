"""Tables that Optuna, DEAP, pymoo and nevergrad write during the test."""

import random
import sys
import types

import numpy as np
import pandas as pd
import pytest

import dredes_analysis as da


@pytest.mark.parametrize("direction", ["minimize", "maximize"])
@pytest.mark.filterwarnings("ignore")
def test_optuna(direction, tmp_path, imported):
    optuna = pytest.importorskip("optuna")
    optuna.logging.set_verbosity(optuna.logging.ERROR)

    def objective(trial):
        x, y = trial.suggest_float("x", -5, 5), trial.suggest_float("y", -5, 5)
        trial.report(-99 if direction == "minimize" else 99, 0)
        if trial.number % 4 == 1:
            raise optuna.TrialPruned
        return np.nan if trial.number == 2 else x * x + y * y

    study = optuna.create_study(direction=direction, sampler=optuna.samplers.RandomSampler(1))
    if direction == "maximize":
        study.set_metric_names(["reach"])
    study.optimize(objective, 10)
    study.enqueue_trial({"x": 0})
    study.trials_dataframe().to_csv(tmp_path / "trials.csv")
    with pytest.raises(da.DredesError, match="state --maximize or --minimize"):
        imported(tmp_path / "trials.csv")
    imported(tmp_path / "trials.csv", maximize=direction == "maximize")
    archive = imported(study.trials_dataframe(), study="frame", maximize=direction == "maximize")
    runs = archive.sql("FROM runs")
    assert runs[["evaluations", "f_best"]].values.tolist() == [[10, study.best_value]] * 2
    assert list(runs.x_best[0]) == [study.best_params["x"], study.best_params["y"]]
    assert archive.sql("FROM progress").evaluations.max() == study.best_trial.number + 1

    pareto = optuna.create_study(directions=[direction] * 2)
    pareto.optimize(lambda trial: (trial.suggest_float("x", 0, 1), 1), 2)
    with pytest.raises(da.DredesError, match="multi-objective"):
        imported(pareto.trials_dataframe())


@pytest.mark.parametrize("weight", [-1, 1])
def test_deap(weight, tmp_path, imported, runs):
    pytest.importorskip("deap")
    from deap import algorithms, base, tools

    class Individual(list):
        def __init__(self, genes):
            super().__init__(genes)
            self.fitness = type("Fitness", (base.Fitness,), {"weights": (weight,)})()

    random.seed(1)
    seen, toolbox = [], base.Toolbox()
    toolbox.register("evaluate", lambda genes: seen.append(sum(genes)) or (seen[-1],))
    toolbox.register("mate", tools.cxTwoPoint)
    toolbox.register("mutate", tools.mutFlipBit, indpb=0.1)
    toolbox.register("select", tools.selTournament, tournsize=2)
    statistics = tools.Statistics(lambda individual: individual.fitness.values)
    for name, function in (("avg", np.mean), ("min", np.min), ("max", np.max)):
        statistics.register(name, function, axis=0)
    population = [Individual(random.choices([0, 1], k=30)) for _ in range(10)]
    _, logbook = algorithms.eaSimple(population, toolbox, 0.3, 0.2, 12, statistics, verbose=False)

    (tmp_path / "printed.txt").write_text(str(logbook))
    pd.DataFrame(logbook).to_csv(tmp_path / "saved.csv")
    for study, source in enumerate((logbook, tmp_path / "printed.txt", tmp_path / "saved.csv")):
        imported(source, study=str(study), maximize=weight > 0)
    best = max(seen) if weight > 0 else min(seen)
    assert runs("generations, evaluations, f_best") == [[13, len(seen), best]] * 3


@pytest.mark.parametrize("problem", ["sphere", "g1"])
def test_pymoo(problem, tmp_path, imported, capsys):
    pytest.importorskip("pymoo")
    from pymoo.algorithms.soo.nonconvex.pso import PSO
    from pymoo.optimize import minimize
    from pymoo.problems import get_problem

    options = {"seed": 1, "save_history": True, "verbose": True}
    result = minimize(get_problem(problem), PSO(20), ("n_gen", 25), **options)
    (tmp_path / "printed.txt").write_text(capsys.readouterr().out)
    imported(result, study="history")
    runs = imported(tmp_path / "printed.txt", study="printed").sql("FROM runs ORDER BY study")
    assert list(runs.evaluations) == [500, 500]
    assert list(runs.f_best) == pytest.approx([result.F.item()] * 2, rel=1e-5)
    assert list(runs.x_best[0]) == list(result.X)


@pytest.mark.filterwarnings("ignore")
def test_nevergrads_logger(tmp_path, imported):
    ng = pytest.importorskip("nevergrad")
    seen = []
    for name in ("OnePlusOne", "OnePlusOne", "DE"):
        optimizer = ng.optimizers.registry[name](3, budget=8)
        optimizer.register_callback("tell", ng.callbacks.ParametersLogger(tmp_path / "log.json"))
        optimizer.minimize(lambda x: seen.append(float(((x - 1) ** 2).sum())) or seen[-1])
    runs = imported(tmp_path / "log.json").sql("FROM runs ORDER BY algorithm DESC, run")
    assert list(runs.f_best) == list(np.reshape(seen, (3, 8)).min(axis=1))
    assert [((x - 1) ** 2).sum() for x in runs.x_best] == pytest.approx(runs.f_best)
    assert (set(runs.evaluations), set(runs.dimension)) == ({8}, {3})


@pytest.mark.filterwarnings("ignore")
def test_nevergrads_benchmark_results(tmp_path, imported, monkeypatch):
    # The package's own __init__ would import every benchmark, and with them torch and OpenCV.
    package = types.ModuleType("nevergrad.benchmark")
    package.__path__ = [f"{pytest.importorskip('nevergrad').__path__[0]}/benchmark"]
    monkeypatch.setitem(sys.modules, package.__name__, package)
    from nevergrad.benchmark.xpbase import Experiment
    from nevergrad.functions import ArtificialFunction

    frame = pd.DataFrame(
        Experiment(ArtificialFunction("sphere", 2, rotation=rotation), name, budget).run()
        for rotation in (False, True)
        for name in ("DE", "OnePlusOne")
        for budget in (5, 10)
    )
    frame.to_csv(tmp_path / "results.csv", index=False)
    runs = imported(tmp_path / "results.csv").sql("FROM runs ORDER BY f_best")
    frame = frame.sort_values("loss")
    found = runs[["algorithm", "evaluations", "f_best"]].values.tolist()
    assert found == frame[["optimizer_name", "budget", "loss"]].values.tolist()
    assert list(runs.function_name) == [f"sphere rotation={flag}" for flag in frame.rotation]

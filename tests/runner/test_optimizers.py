import re
from pathlib import Path

import ioh
import numpy as np
import pytest

import dredes_analysis as da
import runner
from runner import Algorithm

EXAMPLES = Path(__file__).parents[2] / "docs" / "own-algorithms.md"


def random_search(problem, rng, size=7):
    while True:
        values = problem(rng.uniform(problem.lower, problem.upper, (size, problem.dimension)))
        problem.record(worst=values.max())


def one_by_one(problem, rng, size=None):
    while True:
        try:
            problem(rng.uniform(problem.lower, problem.upper))
        except Exception:  # as some libraries do
            continue
        if size and problem.evaluations % size == 0:
            problem.record()


def documented(name):
    """An optimiser as the manual shows it."""
    blocks = re.findall(r"```python\n(.*?)```", EXAMPLES.read_text(encoding="utf-8"), re.DOTALL)
    exec(next(block for block in blocks if f"def {name}(" in block), names := {})
    return names[name]


@pytest.mark.parametrize(
    ("name", "library"),
    [
        ("scipy_de", "scipy"),
        ("pymoo_pso", "pymoo"),
        ("optuna_tpe", "optuna"),
        ("one_plus_one", "nevergrad"),
    ],
)
def test_the_documented_libraries_optimise_and_repeat(run_study, tmp_path, contents, name, library):
    pytest.importorskip(library)
    settings = {"dimensions": 2, "budget_per_dim": 20 if library == "optuna" else 150, "runs": 2}
    for folder in "ab":
        algorithms = [Algorithm(name=name, optimizer=documented(name))]
        runs = run_study(tmp_path / folder, algorithms=algorithms, **settings).sql("FROM runs")
    assert set(runs.evaluations) == {2 * settings["budget_per_dim"]}
    assert runs.precision.max() < (1 if library == "optuna" else 0.05)
    assert contents(tmp_path / "a") == contents(tmp_path / "b")


@pytest.mark.parametrize(
    ("optimizer", "size"),
    [(random_search, 7), (one_by_one, 7), (one_by_one, None)],
    ids=["rows", "recorded points", "points"],
)
def test_the_budget_ends_it_and_every_evaluation_is_logged(run_study, tmp_path, optimizer, size):
    algorithms = [Algorithm(name="own", optimizer=optimizer, options={"size": size})]
    archive = run_study(tmp_path, algorithms=algorithms, budget_per_dim=6, runs=1, points=True)
    points = archive.sql("FROM points ORDER BY evaluations")
    assert points.f.tolist() == ioh.get_problem(1, 1, 5)(np.stack(points.x)).tolist()
    assert points.generation.tolist() == [n // (size or 1) + 1 for n in range(30)]
    rows, by_generation = (
        archive.sql("FROM iterations ORDER BY ALL"),
        points.groupby("generation").f,
    )
    assert np.allclose(rows[["f_generation", "f_mean"]], by_generation.agg(["min", "mean"]))
    assert rows.sigma.isna().all() and archive.sql("FROM runs").stop_reason.item() == "budget"
    assert archive.sql("FROM progress").f_best.tolist() == points.f.cummin().unique().tolist()
    if optimizer is random_search:
        assert rows.worst.tolist()[:-1] == by_generation.max().tolist()[:-1]


def test_it_also_ends_at_the_target_the_last_generation_or_by_itself(run_study, tmp_path):
    def once(problem, rng):
        problem(problem.start)

    algorithms = [
        Algorithm(name=f.__name__, optimizer=f) for f in (random_search, one_by_one, once)
    ]
    runs = run_study(tmp_path, algorithms=algorithms[::2], generations=4).sql("FROM runs")
    ends = set(zip(runs.stop_reason, runs.evaluations, strict=True))
    assert ends == {("generations", 28), ("returned", 1)}
    settings = {"algorithms": algorithms[1:2], "budget_per_dim": 9999, "target": 5}
    runs = run_study(tmp_path / "b", **settings).sql(
        "SELECT * FROM runs JOIN (SELECT run, max(evaluations) AS hit FROM progress GROUP BY run) "
        "USING (run)"
    )
    assert set(runs.stop_reason) == {"target"} and (runs.evaluations == runs.hit).all()


def test_it_minimises_within_the_bounds_whatever_it_asks_for(run_study, tmp_path):
    told = []

    def far(problem, rng):
        told.append(problem([9, -9]))

    problem = runner.Problem(name="p", objective=np.sum, lower=[0, 1], upper=2, maximize=True)
    archive = run_study(
        tmp_path, problems=[problem], algorithms=[Algorithm(name="far", optimizer=far)]
    )
    run = archive.sql("FROM runs").iloc[0]
    assert (told[0], run.f_best, run.x_best.tolist()) == (-3, 3, [2, 1])


def test_global_generators_are_seeded_and_then_put_back(run_study, tmp_path, contents):
    import random

    def careless(problem, rng):
        problem(np.random.rand(problem.dimension) + random.random())  # noqa: NPY002

    for folder in "ab":
        random.seed(folder)
        before = random.getstate()
        run_study(tmp_path / folder, algorithms=[Algorithm(name="own", optimizer=careless)])
        assert random.getstate() == before
    assert contents(tmp_path / "a") == contents(tmp_path / "b")


@pytest.mark.parametrize(
    ("optimizer", "message"),
    [
        (lambda problem, rng: 1 / 0, "the optimizer raised ZeroDivisionError"),
        (lambda problem, rng: None, "without evaluating a point"),
        (lambda problem, rng: problem([1, 2]), "a point of 5 numbers"),
        (lambda problem, rng: problem.record(f_best=1), "call the series my_f_best"),
        (lambda problem, rng: [problem(rng.random(5)) for _ in range(2000)], "problem.record"),
    ],
)
def test_a_faulty_optimizer_is_named(run_study, tmp_path, optimizer, message):
    with pytest.raises(da.DredesError, match=f"{message}.* of run 1 of mine"):
        run_study(tmp_path, algorithms=[Algorithm(name="mine", optimizer=optimizer), "active"])
    assert len(da.Archive(tmp_path).sql("FROM runs")) == 3


def test_an_objective_s_error_is_not_lost_in_the_optimizer(run_study, tmp_path):
    problems = [runner.Problem(name="p", objective=lambda x: 1 / 0)]
    with pytest.raises(da.DredesError, match="the objective raised ZeroDivisionError"):
        run_study(
            tmp_path, problems=problems, algorithms=[Algorithm(name="a", optimizer=one_by_one)]
        )


@pytest.mark.parametrize("first", ["active", Algorithm(name="random", optimizer=random_search)])
def test_continuations_share_the_first_part_of_the_plain_run(run_study, tmp_path, first):
    continuations = [
        Algorithm(name="then tpa", modules="tpa", population_size=20, first=first, switch_at=60),
        Algorithm(name="then own", optimizer=one_by_one, first=first, switch_at=60),
    ]
    archive = run_study(
        tmp_path, algorithms=[first, *continuations], budget_per_dim=40, points=True
    )
    shared = 56 if first == "active" else 60
    kinds = archive.sql(
        "SELECT evaluations, count(DISTINCT x) AS n FROM points GROUP BY run, evaluations"
    )
    assert set(kinds.n[kinds.evaluations <= shared]) == {1}
    assert set(kinds.n[kinds.evaluations == shared + 1]) == {3}
    assert archive.sql("FROM runs").evaluations.between(181, 200).all()


def test_a_continuation_starts_warm(run_study, tmp_path):
    seen = []

    def look(runs):
        seen.append((runs.mean[0], runs.sigma[0], runs.C[0]))
        return runs.z

    algorithms = [Algorithm(name="look", sampler=look, first="active", switch_at=400)]
    settings = {"functions": 10, "runs": 1, "generations": 51, "vectors": True, "covariance": True}
    archive = run_study(tmp_path, algorithms=algorithms, **settings)
    row = archive.sql("FROM iterations WHERE generation = 50").iloc[0]
    [(mean, sigma, C)] = seen
    assert (mean.tolist(), sigma, C.ravel().tolist()) == (list(row["mean"]), row.sigma, list(row.C))
    assert archive.sql("FROM starts").generation.tolist() == [1, 51]


def test_rows_do_not_depend_on_dask_or_shards(run_study, tmp_path, contents):
    distributed = pytest.importorskip("distributed")
    algorithms = [Algorithm(name="own", optimizer=random_search)]
    settings = {"name": "test", "algorithms": algorithms, "functions": 1, "generations": 5}
    loopback = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0"}
    loopback |= {"scheduler_kwargs": {"dashboard": False}}
    with distributed.LocalCluster(n_workers=1, processes=False, **loopback) as cluster:
        for shard in range(2):
            with da.workers(scheduler=cluster.scheduler_address):
                study = runner.Study(**settings, runs=3, sigma=0.5)
                runner.run(study, tmp_path / "dask", shard=(shard, 2))
    assert contents(tmp_path / "dask") == contents(run_study(tmp_path / "here", **settings).path)

import ioh
import numpy as np
import pytest
from numpy.testing import assert_allclose
from tutorial import Tutorial

import runner
from runner.modules import VARIANTS
from runner.strategy.eigen import decompose, new_workspace

COMBINED = [
    "active+pairwise+orthogonal+elitist+msr",
    "active+mirrored+equal+tpa+sobol+threshold",
    "active+elitist+tpa",
    "pca+guide",
]


def assert_follows_tutorial(algorithm, points, values, archive, gap=1, **parameters):
    reference = Tutorial(algorithm.split("+"), points.shape[2], 0.5, **parameters)
    rows = archive.sql("FROM iterations ORDER BY generation")
    assert len(rows) == len(points)
    for x, f, row in zip(points, values, rows.itertuples(), strict=True):
        reference.tell(x, f, refresh=row.generation % gap == 0)
        assert row.evaluations == row.generation * reference.lam
        assert_allclose(row.sigma, reference.sigma, rtol=1e-9)
        assert_allclose(row.mean, reference.m, atol=1e-9)
        for name in ("v", "ps", "pc"):
            vector = getattr(reference, name)
            assert_allclose(getattr(row, name), vector, atol=1e-9)
            assert_allclose(getattr(row, f"{name}_norm"), np.linalg.norm(vector), atol=1e-9)
            assert_allclose(getattr(row, f"{name}_mean"), vector.mean(), atol=1e-9)


@pytest.mark.parametrize("dimension", [2, 6])
@pytest.mark.parametrize("algorithm", [*VARIANTS, *COMBINED])
def test_every_update_equals_the_tutorial(watch, algorithm, dimension):
    assert_follows_tutorial(algorithm, *watch(algorithm, dimension))


@pytest.mark.parametrize(("dimension", "gap"), [(40, 3), (90, 5)])
def test_v_is_current_where_eigenvectors_are_refreshed_lazily(watch, dimension, gap):
    assert_follows_tutorial("active", *watch("active", dimension, 11), gap=gap)


@pytest.mark.parametrize("modules", ["active", "elitist+msr"])
@pytest.mark.parametrize(
    "rates", [{}, {"c_sigma": 0.2}, {"c_1": 0.01, "c_mu": 0.2, "c_c": 0.7, "d_sigma": 3}]
)
def test_stated_parameters_are_those_of_the_update(watch, modules, rates):
    own = runner.Algorithm(name="own", modules=modules, population_size=41, parents=9, **rates)
    assert_follows_tutorial(modules, *watch(own, 3), lam=41, mu=9, **rates)


def test_without_learning_rates_C_stays_as_it_is(watch):
    _, _, archive = watch(runner.Algorithm(name="own", modules="active", c_1=0, c_mu=0))
    assert set(archive.sql("FROM iterations").v_mean) == {1}


def test_C_is_kept_on_request(watch):
    points, values, archive = watch("active", 3, covariance=True)
    reference, last = Tutorial(["active"], 3, 0.5), archive.sql("FROM iterations").iloc[-1]
    for x, f in zip(points, values, strict=True):
        reference.tell(x, f)
    assert_allclose(last.C.reshape(3, 3), reference.C)
    assert_allclose(last.C_diagonal, np.diag(reference.C))


def test_nan_ranks_last_and_is_never_the_best(watch):
    def holed(x):
        return np.where(x[:, 0] < 0, np.nan, np.where(x[:, 1] < -0.3, np.inf, np.sum(x**2, axis=1)))

    points, values, archive = watch("active", objective=holed)
    assert np.isnan(values).any()
    assert_follows_tutorial("active", points, values, archive)
    assert archive.sql("FROM runs").f_best.item() == np.nanmin(values)


def test_logged_values_are_those_that_the_objective_gave(watch):
    _, values, archive = watch("elitist")
    rows = archive.sql("FROM iterations ORDER BY generation")
    assert_allclose(rows.f_mean, values.mean(axis=1))
    assert rows.f_generation.tolist() == values.min(axis=1).tolist()
    assert rows.f_best.tolist() == np.minimum.accumulate(values.min(axis=1)).tolist()
    best, first = np.unique(np.minimum.accumulate(values.ravel()), return_index=True)
    progress = archive.sql("FROM progress ORDER BY f_best")
    assert progress.f_best.tolist() == progress.precision.tolist() == best.tolist()
    assert progress.evaluations.tolist() == (first + 1).tolist()


def test_a_diverging_run_returns_to_its_start_and_keeps_its_best(watch):
    _, values, archive = watch("standard", generations=90, objective=lambda x: x[:, 0])
    rows = archive.sql("FROM iterations ORDER BY generation")
    resets = rows[rows.reset]
    assert len(resets) == archive.sql("FROM runs").resets.item() > 0
    assert (resets[["sigma", "v_mean", "ps_norm", "pc_norm"]] == [0.5, 1, 0, 0]).all(axis=None)
    assert not np.any(resets["mean"].tolist())
    assert rows.sigma.max() < 1e6
    assert rows.f_best.iloc[-1] == values.min()


def test_all_variants_stay_finite_on_all_functions(run_study, tmp_path):
    archive = run_study(tmp_path, algorithms=VARIANTS, functions="1-24", runs=1, generations=500)
    rows = archive.sql("FROM iterations")
    assert len(rows) == 12 * 24 * 500
    assert np.isfinite(rows.select_dtypes("number").to_numpy(float)).all()
    assert rows.query("function_id == 5").reset.any()
    assert rows.precision.min() >= -1e-9


@pytest.mark.parametrize("dimension", [1, 2, 3, 5, 17, 40, 79, 80])
def test_decomposition_agrees_with_lapack(dimension):
    rng = np.random.default_rng(dimension)
    rotation = np.linalg.qr(rng.normal(size=(dimension, dimension)))[0]
    spectra = [np.logspace(0, top, dimension) for top in (0, 1e-9, 2, 14)]
    spectra += [rng.choice([1.0, 2.0], dimension), rng.normal(size=dimension) + 1]
    C = [rotation * spectrum @ rotation.T for spectrum in spectra] + list(map(np.diag, spectra))
    C = np.array([(m + m.T) * scale for m in C for scale in (1, 1e-200, 1e200)])
    values, B = np.empty(C.shape[:2]), np.empty_like(C)
    decompose(C, np.arange(len(C)), values, B, np.ones(len(C), bool), new_workspace(dimension))
    for matrix, ours, vectors in zip(C, values, B, strict=True):
        size = np.abs(matrix).max()
        assert_allclose(np.sort(ours) / size, np.linalg.eigvalsh(matrix / size), atol=1e-12)
        assert_allclose(vectors @ vectors.T, np.eye(dimension), atol=1e-12)
        assert_allclose(vectors.T * (ours / size) @ vectors, matrix / size, atol=1e-12)
    C[0, -1, 0] = C[0, 0, -1] = np.inf
    decompose(C, np.arange(1), values, B, np.ones(len(C), bool), new_workspace(dimension))
    assert not np.isfinite(values[0]).all()


def pycma_generations(seed):
    import cma

    options = {"CMA_active": False, "seed": seed, "verbose": -9}
    strategy = cma.CMAEvolutionStrategy(np.zeros(5), 0.5, options)
    while True:
        points = strategy.ask()
        strategy.tell(points, (yield points))


def cmaes_generations(seed):
    import cmaes

    strategy = cmaes.CMA(np.zeros(5), 0.5, seed=seed)
    while True:
        points = [strategy.ask() for _ in range(strategy.population_size)]
        strategy.tell(list(zip(points, (yield points), strict=True)))


@pytest.mark.parametrize("function", [1, 10, 11, 14])
@pytest.mark.parametrize(
    ("algorithm", "peer"), [("standard", pycma_generations), ("active", cmaes_generations)]
)
def test_as_efficient_as_the_peers(run_study, tmp_path, algorithm, peer, function):
    theirs = []
    for seed in range(1, 12):
        problem, generations = ioh.get_problem(function, 1, 5), peer(seed)
        points = next(generations)
        while min(values := problem(np.array(points))) - problem.optimum.y > 1e-8:
            points = generations.send(list(values))
        theirs.append(problem.state.evaluations)
    settings = {"functions": function, "runs": 100, "generations": 2000, "target": 1e-8}
    settings |= {"mean": 0}
    ours = run_study(tmp_path, algorithms=algorithm, **settings).sql("FROM runs")
    assert (ours.stop_reason == "target").all()
    assert ours.evaluations.median() == pytest.approx(np.median(theirs), rel=0.2)

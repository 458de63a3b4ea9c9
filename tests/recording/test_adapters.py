"""Each adapter with its real library, against what that library holds after each generation."""

import itertools

import cma
import cmaes
import modcma
import numpy as np
import pytest

import dredes_analysis as da

D = 4


def ellipsoid(x):
    return float(np.logspace(0, 3, D) @ np.ravel(x) ** 2)


def with_pycma(run, sigma0=1, **options):
    es = cma.CMAEvolutionStrategy([1] * D, sigma0, {"verbose": -9, "seed": 1} | options)
    while True:
        points = es.ask()
        values = [ellipsoid(x) for x in points]
        es.tell(points, values)
        run.record(values, es)
        sigma = es.sigma * np.prod(options.get("CMA_stds", 1)) ** (1 / D)
        pc = es.pc * es.sigma_vec.scaling * es.sigma / sigma
        yield sigma, sum((es.stds / sigma) ** 2), es.adapt_sigma.ps, pc, es.best.f


def with_cmaes(run, kind=cmaes.CMA):
    es, best = kind(np.ones(D), 1.0, seed=1), np.inf
    while True:
        points = [es.ask() for _ in range(es.population_size)]
        values = [ellipsoid(x) for x in points]
        es.tell(list(zip(points, values, strict=True)))
        run.record(values, es)
        best = min(best, *values)
        axes = es._eigen_decomposition()[1] if kind is cmaes.CMA else es._eigen_decomposition()
        yield es._sigma, sum(axes**2), es._p_sigma, es._pc, best


def with_modcma(run):
    es, objective = modcma.ModularCMAES(modcma.Settings(D, x0=np.ones(D))), run.watch(ellipsoid)
    while True:
        es.step(objective)
        run.record(optimizer=es)
        state, best = es.p.adaptation, es.p.stats.global_best.y
        yield es.p.mutation.sigma, np.trace(state.C), state.ps, state.pc, best


@pytest.mark.parametrize(
    ("steps", "options"),
    [
        (with_pycma, {}),
        (with_pycma, {"CMA_diagonal": True}),
        (with_pycma, {"CMA_diagonal": 5}),
        (with_pycma, {"CMA_stds": [1, 2, 3, 4]}),
        (with_cmaes, {}),
        (with_cmaes, {"kind": cmaes.SepCMA}),
        (with_modcma, {}),
    ],
)
def test_the_series_are_the_librarys_state(steps, options, tmp_path, monkeypatch):
    monkeypatch.setattr("dredes_analysis.recording.series.WAITING_GENERATIONS", 10)
    expected = []
    with da.Recorder(tmp_path, algorithm="peer").run("ellipsoid", dimension=D) as run:
        for _, (sigma, trace, ps, pc, best) in zip(range(25), steps(run, **options), strict=False):
            paths = np.linalg.norm(ps), ps.mean(), np.linalg.norm(pc), pc.mean()
            expected.append((sigma, np.sqrt(trace), *paths, best))  # ‖v‖² is the trace of C
    rows = da.Archive(tmp_path).sql("FROM iterations ORDER BY generation")
    names = ["sigma", "v_norm", "ps_norm", "ps_mean", "pc_norm", "pc_mean", "f_best"]
    np.testing.assert_allclose(rows[names], expected, rtol=1e-9, atol=1e-12)
    assert rows.v_mean.iloc[-1] < rows.v_norm.iloc[-1] / np.sqrt(D)  # the axes have come apart


def test_the_best_value_alone_does_not_pass_for_a_generation(tmp_path):
    es = cma.CMAEvolutionStrategy([1] * D, 1, {"verbose": -9, "seed": 1})
    points = es.ask()
    values = [ellipsoid(x) for x in points]
    es.tell(points, values)
    with da.Recorder(tmp_path, algorithm="pycma").run("ellipsoid", dimension=D) as run:
        with pytest.raises(da.DredesError, match="not only the best"):
            run.record(min(values), es)
        with pytest.raises(da.DredesError, match="call the series my_filename"):
            run.record(values, es, filename=1)
        run.record(values, es)
    assert da.Archive(tmp_path).sql("FROM iterations").evaluations.item() == es.countevals


@pytest.mark.parametrize("options", [{}, {"CMA_diagonal": 5}])
def test_one_search_gives_the_same_series_in_any_scaling(options, tmp_path):
    with da.Recorder(tmp_path, algorithm="pycma", covariance=True) as recorder:
        for scaling in ({}, {"sigma0": 10, "CMA_stds": [0.1] * D}):
            with recorder.run("ellipsoid", dimension=D) as run:
                list(itertools.islice(with_pycma(run, **options, **scaling), 15))
    rows = da.Archive(tmp_path).sql("FROM iterations ORDER BY run, generation")
    for name in ("sigma", "v_norm", "v_mean", "ps_norm", "pc_norm", "pc_mean", "pc", "mean", "C"):
        plain, scaled = np.split(np.stack(rows[name]), 2)
        np.testing.assert_allclose(scaled, plain, rtol=1e-7, atol=1e-12, err_msg=name)
    C = np.stack(rows.C).reshape(-1, D, D)
    np.testing.assert_allclose(np.stack(rows.v) ** 2, np.linalg.eigvalsh(C))
    np.testing.assert_allclose(np.stack(rows.C_diagonal), np.diagonal(C, axis1=1, axis2=2))


def ipop_in_pycma(run):
    options = {"verbose": -9, "seed": 1, "tolfun": 1e-2}
    record = lambda es: run.record(optimizer=es)  # noqa: E731
    cma.fmin2(run.watch(ellipsoid), [1] * D, 1, options, restarts=2, callback=record)


def ipop_in_cmaes(run):
    for size in (8, 16, 32):
        es = cmaes.CMA(np.ones(D), 1.0, population_size=size, seed=1)
        for _ in range(4):
            points = [es.ask() for _ in range(size)]
            values = [ellipsoid(x) for x in points]
            es.tell(list(zip(points, values, strict=True)))
            run.record(values, es)


def ipop_in_modcma(run):
    modules = modcma.parameters.Modules()
    modules.restart_strategy = modcma.options.RestartStrategy.IPOP
    es, objective = modcma.ModularCMAES(modcma.Settings(D, modules=modules)), run.watch(ellipsoid)
    while es.p.lamb < 32:
        es.step(objective)
        run.record(optimizer=es)


@pytest.mark.parametrize("ipop", [ipop_in_pycma, ipop_in_cmaes, ipop_in_modcma])
def test_restarts_are_marked(ipop, tmp_path):
    with da.Recorder(tmp_path, algorithm="ipop").run("ellipsoid", dimension=D) as run:
        ipop(run)
    archive = da.Archive(tmp_path)
    rows, starts = (
        archive.sql(f"FROM {table} ORDER BY generation") for table in ("iterations", "starts")
    )
    sizes = np.diff(rows.evaluations, prepend=0) // 8  # a restart may spend one evaluation more
    first_generations = 1 + np.flatnonzero(np.diff(sizes, prepend=0))
    assert starts.population_size.tolist() == [8, 16, 32]
    assert starts.generation.tolist() == first_generations.tolist()
    assert set(first_generations[1:] - rows.generation[rows.reset]) in ({0}, {1})
    assert archive.sql("FROM runs").resets.item() == 2
    assert starts.c_mu.is_monotonic_increasing and starts.c_1[0] == pytest.approx(0.065, rel=0.03)


@pytest.mark.parametrize(("options", "converged"), [({"tolfun": 1}, True), ({"maxiter": 5}, False)])
def test_pycma_s_own_stop_is_told_from_a_limit(options, converged, tmp_path):
    with da.Recorder(tmp_path, algorithm="pycma").run("ellipsoid", dimension=D) as run:
        es = cma.CMAEvolutionStrategy([1] * D, 1, {"verbose": -9, "seed": 1} | options)
        es.optimize(run.watch(ellipsoid), callback=lambda es: run.record(optimizer=es))
        run.stop_reason = "whatever the user writes"
    assert da.Archive(tmp_path).sql("FROM runs").converged.item() == converged

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.decomposition import PCA
from tutorial import Tutorial

import runner
from dredes_analysis.common.errors import DredesError
from runner.reduction.gaussian import Gaussian, Slice

PLANE = np.linalg.qr(np.random.default_rng(0).normal(size=(12, 3))).Q.T
FIVE_OF_FORTY = runner.Embedded(function=1, directions=5)


def covariance(gaussian):
    return gaussian.axes.T @ gaussian.axes


@pytest.mark.parametrize("seed", range(5))
def test_a_slice_is_the_conditional_distribution_and_lifts_back_to_the_whole(seed):
    rng = np.random.default_rng(seed)
    mean, ps, pc = rng.normal(size=(3, 12))
    whole = Gaussian(mean, 0.3, rng.normal(size=(12, 12)), ps, pc)
    cut = Slice(whole, PLANE)
    conditional = np.linalg.inv(PLANE @ np.linalg.inv(covariance(whole)) @ PLANE.T)
    assert_allclose(covariance(cut.inside), conditional, atol=1e-9)
    again = cut.lift(cut.inside)
    assert_allclose(covariance(again), covariance(whole), atol=1e-9)
    assert_allclose([again.mean, again.ps, again.pc], [mean, ps, pc], atol=1e-12)


def bowl(x):
    return (np.cumsum(x - 3, axis=1) ** 2).sum(axis=1)


def generations(run_study, path, algorithm, count):
    """One run's points in each generation, and its iterations."""
    problem = runner.Problem(name="bowl", objective=bowl, batch=True)
    archive = run_study(
        path,
        **{"algorithms": [algorithm], "problems": [problem], "dimensions": 12, "runs": 1},
        **{"generations": count, "mean": 0, "points": True, "vectors": True},
    )
    points = archive.sql("FROM points ORDER BY evaluations").groupby("generation").x
    return [np.stack(x) for _, x in points], archive.sql("FROM iterations ORDER BY generation")


def test_in_a_subspace_it_is_the_tutorial_in_k_dimensions_from_the_carried_state(
    run_study, tmp_path
):
    variant = runner.Algorithm(
        name="own", modules="active+update+noprobe", reducer=lambda _: PLANE, history=1, interval=99
    )
    points, rows = generations(run_study, tmp_path, variant, 15)
    whole, inside = Tutorial(["active"], 12, 0.5), Tutorial(["active"], 3, 0.5)
    whole.tell(points[0], bowl(points[0]))
    inside.sigma, inside.ps, inside.pc = whole.sigma, PLANE @ whole.ps, PLANE @ whole.pc
    inside.C = np.linalg.inv(PLANE @ np.linalg.inv(whole.C) @ PLANE.T)
    variances, B = np.linalg.eigh(inside.C)
    inside.whitener = B / np.sqrt(variances) @ B.T
    for x, row in zip(points[1:], rows[1:].itertuples(), strict=True):
        assert len(x) == inside.lam < whole.lam and row.sampled_dimension == 3
        inside.tell((x - whole.m) @ PLANE.T, bowl(x))
        assert_allclose(row.mean, whole.m + inside.m @ PLANE, atol=1e-6)
        assert row.sigma == pytest.approx(inside.sigma, rel=1e-6)


@pytest.mark.parametrize("modules", ["standard", "update"])
def test_a_history_gathers_the_probes_of_several_refits(run_study, tmp_path, modules):
    seen = []

    def first_two(population):
        seen.append(population)
        return [0, 1]

    variant = runner.Algorithm(
        name="own", modules=modules, reducer=first_two, interval=8, history=9
    )
    points, rows = generations(run_study, tmp_path, variant, 30)
    in_full = [*range(1, 9), 15, 16, 23, 24]
    assert rows.generation[rows.sampled_dimension == 12].tolist() == in_full
    for population, last in zip(seen, (8, 16, 24), strict=True):
        remembered = [points[g - 1] for g in in_full if g <= last][-9:]
        assert_allclose(population.points, np.concatenate(remembered))
        assert np.bincount(population.generations).tolist() == [11] * len(remembered)


def test_the_default_history_tells_inert_variables_from_the_others(run_study, tmp_path):
    settings = {"problems": [FIVE_OF_FORTY], "dimensions": 40, "runs": 2, "generations": 101}
    refits = run_study(tmp_path, algorithms="active+rf", **settings).sql("FROM refits")
    kept = np.stack(refits.loadings).mean(axis=0)
    matters = FIVE_OF_FORTY.basis(1, 40).any(axis=0)
    assert kept[matters].mean() > 0.6 and kept[~matters].mean() < 0.1
    assert set(refits.method) == {"rf"}


@pytest.mark.parametrize("reducer", ["rf", "pls"])
def test_reducing_the_update_pays_where_few_variables_matter(run_study, tmp_path, reducer):
    settings = {"problems": [FIVE_OF_FORTY], "dimensions": 40, "budget_per_dim": 150, "runs": 1}
    algorithms = f"active,active+{reducer}+update"
    archive = run_study(tmp_path, algorithms=algorithms, target=1e-8, sigma=2, **settings)
    reasons = archive.sql("FROM runs ORDER BY algorithm").stop_reason
    assert reasons.tolist() == ["budget", "target"]


def test_a_spent_subspace_does_not_end_the_start(run_study, tmp_path):
    variant = runner.Algorithm(
        name="own", modules="update+noprobe", reducer=lambda _: [0], history=1, interval=1_000
    )
    archive = run_study(
        tmp_path, algorithms=[variant], generations=600, restart="none", target=1e-8, runs=1
    )
    assert archive.sql("FROM runs").stop_reason.tolist() == ["target"]


def test_a_transformer_comes_from_python_or_a_file_and_its_parameters_must_stay(
    run_study, tmp_path
):
    (tmp_path / "own.py").write_text("from sklearn.decomposition import PCA\nTWO = PCA(2)\n")

    def run(folder, reducer):
        variant = runner.Algorithm(name="two", modules="update", reducer=reducer)
        archive = run_study(tmp_path / folder, algorithms=[variant], generations=30, runs=1)
        return archive.sql(
            "SELECT method, kept_dimension, f_best FROM refits, runs"
        ).values.tolist()

    given = run("a", PCA(2))
    assert given == run("b", f"{tmp_path}/own.py:TWO")
    assert given[0][:2] == ["PCA", 2]
    with pytest.raises(DredesError, match="is not what the study"):
        run("a", PCA(3))


@pytest.mark.parametrize("name", ["reduction", "probe"])
def test_the_studies_of_the_thesis_keep_its_settings(name):
    for each in runner.load_study(name).resolved_algorithms():
        assert (each.interval, each.history, each.share, each.trees) == (20, 1, 0.9, 100)

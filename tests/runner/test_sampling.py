from itertools import islice

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from tutorial import Tutorial

import runner


def generations_of(algorithm, points, values):
    """Each generation's steps y, with the reference's state before that generation."""
    reference = Tutorial(algorithm.split("+"), points.shape[2], 0.5)
    for x, f in zip(points, values, strict=True):
        yield (x - reference.m) / reference.sigma, reference
        reference.tell(x, f)


def whitened(watch, algorithm, **settings):
    """C^-½ y, which is z up to a rotation."""
    points, values, _ = watch(algorithm, **settings)
    return np.array([y @ state.whitener for y, state in generations_of(algorithm, points, values)])


def noise(x):
    return np.sin(1e6 * x.sum(axis=1))


@pytest.mark.parametrize("algorithm", ["standard", "orthogonal", "halton", "sobol", "tpa"])
def test_lengths_are_those_of_normal_samples(watch, algorithm):
    z = whitened(watch, algorithm, generations=100, objective=noise)[:, 1:]
    assert stats.kstest(np.sum(z**2, axis=2).ravel(), stats.chi2(5).cdf).pvalue > 0.001
    assert_allclose(np.cov(z[:, 1:].reshape(-1, 5).T), np.eye(5), atol=0.2)


@pytest.mark.parametrize(("algorithm", "lam"), [("mirrored", 9), ("pairwise", 10)])
def test_mirrored_samples_come_in_pairs(watch, algorithm, lam):
    z = whitened(watch, algorithm, dimension=6)
    assert z.shape[1] == lam
    assert_allclose(z[:, 0 : lam - 1 : 2], -z[:, 1::2], atol=1e-9)
    assert np.linalg.matrix_rank(z[-1], tol=1e-6) == 5


@pytest.mark.parametrize(("dimension", "count"), [(5, 5), (12, 11)])
def test_orthogonal_samples_are_orthogonal(watch, dimension, count):
    for z in whitened(watch, "orthogonal", dimension=dimension)[:, :count]:
        assert_allclose(np.triu(z @ z.T, 1), 0, atol=1e-8)


def test_threshold_reflects_short_samples(watch):
    z = whitened(watch, "threshold", generations=100, budget_per_dim=160)
    lengths = np.linalg.norm(z, axis=2)
    T = 0.1 * np.sqrt(5 * 10**2) * (1 - 8 * np.arange(100)[:, None] / 800) ** 0.995
    assert (lengths >= T - 1e-9).all()
    uniform = stats.chi(5).cdf(lengths) - stats.chi(5).cdf(2 * T - lengths)
    assert stats.kstest(uniform.ravel(), "uniform").pvalue > 0.001


def test_tpa_tests_the_last_shift_in_both_directions(watch):
    points, values, _ = watch("tpa")
    for y, state in islice(generations_of("tpa", points, values), 1, None):
        assert_allclose(y[0], -y[1], atol=1e-9)
        assert_allclose(y[0] / np.linalg.norm(y[0]), state.shift / np.linalg.norm(state.shift))


@pytest.mark.parametrize(("algorithm", "strata"), [("sobol", (64, 64)), ("halton", (64, 27))])
def test_quasi_random_samples_fill_every_stratum(watch, algorithm, strata):
    variant = runner.Algorithm(name="large", modules=algorithm, population_size=64)
    points, _, _ = watch(variant, dimension=2, generations=1)
    for uniform, count in zip(stats.norm.cdf(points[0] / 0.5).T, strata, strict=True):
        assert sorted((uniform[:count] * count).astype(int)) == list(range(count))


PLANE = np.linalg.qr(np.random.default_rng(0).normal(size=(6, 3)))[0].T


@pytest.mark.parametrize("answer", [PLANE, np.array([4, 0, 2])], ids=["projection", "selection"])
def test_reduced_samples_lie_in_the_subspace_with_the_projected_covariance(watch, answer):
    P = answer if answer.ndim == 2 else np.eye(6)[answer]
    variant = runner.Algorithm(name="own", reducer=lambda _: answer, interval=2, history=1)
    points, values, archive = watch(variant, dimension=6, generations=200)
    standardised = []
    for g, (y, state) in enumerate(generations_of("standard", points, values)):
        if g % 2:
            assert_allclose(y, y @ P.T @ P, atol=1e-6)
            standardised.extend(np.linalg.solve(np.linalg.cholesky(P @ state.C @ P.T), P @ y.T).T)
    assert np.linalg.cond(P @ state.C @ P.T) > 5
    assert_allclose(np.cov(np.transpose(standardised)), np.eye(3), atol=0.15)
    refits = archive.sql("SELECT generation, kept_dimension, kept::VARCHAR kept FROM refits")
    assert refits.generation.tolist() == list(range(1, 200, 2))
    assert set(refits.kept_dimension) == {3}
    assert set(refits.kept.fillna("none")) == {"none" if answer.ndim == 2 else "[0, 2, 4]"}


@pytest.mark.parametrize(
    ("modules", "history", "in_full"),
    [("standard", 1, [1, 21, 41]), ("noprobe", 1, [1])],
)
def test_refits_learn_from_the_latest_generations(watch, modules, history, in_full):
    seen = []

    def first_two(population):
        seen.append(population.points)
        return np.array([0, 1])

    variant = runner.Algorithm(name="own", modules=modules, reducer=first_two, history=history)
    points, _, archive = watch(variant, generations=45)
    rows = archive.sql("FROM iterations WHERE sampled_dimension = 5 ORDER BY generation")
    assert rows.generation.tolist() == in_full
    assert np.array_equal(seen[0], points[0])
    for population, last in zip(seen[1:], (21, 41), strict=True):
        latest = points[last - history : last].reshape(-1, 5)
        assert sorted(map(tuple, population)) == sorted(map(tuple, latest))


def test_guide_fires_a_fifth_of_the_time(run_study, tmp_path):
    variant = runner.Algorithm(
        name="own", modules="guide+noprobe", reducer=lambda _: [0, 1], history=1
    )
    archive = run_study(tmp_path, algorithms=[variant], runs=100, generations=101)
    rows = archive.sql("FROM iterations WHERE generation > 1")
    assert (rows.sampled_dimension == 5).mean() == pytest.approx(0.2, abs=0.015)


def test_a_reducer_that_keeps_everything_is_standard(run_study, tmp_path):
    everything = runner.Algorithm(name="standard", reducer=lambda _: np.arange(5))
    archives = [
        run_study(tmp_path / str(i), algorithms=[algorithm], generations=50)
        for i, algorithm in enumerate([everything, "standard"])
    ]
    ours, standard = (archive.sql("FROM iterations ORDER BY ALL") for archive in archives)
    assert ours.equals(standard)

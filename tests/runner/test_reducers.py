import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from sklearn.cross_decomposition import PLSRegression
from sklearn.decomposition import PCA, KernelPCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.manifold import TSNE

from dredes_analysis.common.errors import DredesError
from runner.reducers import REDUCERS, Population, as_reducer, fit_subspace, prepare

SELECTORS = ["rf", "permutation", "boruta", "shap"]
POINTS = np.random.default_rng(0).normal(size=(10, 6))
VALUES = (POINTS**2).sum(axis=1)


def population(points=POINTS, values=VALUES, seed=0, share=0.9, trees=20, forest="compiled"):
    return Population(points, values, np.random.default_rng(seed), share, trees, forest)


def three_of_twenty():
    points = np.random.default_rng(1).uniform(-1, 1, size=(600, 20))
    return points, points[:, 2] - points[:, 11] + 1.5 * points[:, 17] ** 3


@pytest.mark.parametrize("forest", ["compiled", "scikit-learn"])
@pytest.mark.parametrize("name", SELECTORS)
def test_a_selector_finds_the_three_variables_that_matter(name, forest):
    P, kept = fit_subspace(REDUCERS[name], population(*three_of_twenty(), trees=10, forest=forest))
    assert kept.tolist() == [2, 11, 17]
    np.testing.assert_array_equal(P, np.eye(20)[[2, 11, 17]])


@pytest.mark.parametrize("name", SELECTORS)
@pytest.mark.parametrize(("scale", "shift"), [(1e-11, 4.0), (1e-200, 0.0), (1e300, 0.0)])
def test_a_converged_or_diverged_population_is_still_read(name, scale, shift):
    points, values = three_of_twenty()
    moved = population(points * scale + shift, values * scale + shift, trees=10)
    assert fit_subspace(REDUCERS[name], moved)[1].tolist() == [2, 11, 17]


def drifting(value_of_steps, generations=30, d=20):
    """Generations that wander and shrink, with values that fall by orders of magnitude."""
    rng = np.random.default_rng(2)
    number = np.repeat(np.arange(generations), 12)
    steps, scale = rng.normal(size=(len(number), d)), 0.5**number
    points = rng.normal(size=(generations, d)).cumsum(axis=0)[number] + scale[:, None] * steps
    pooled = population(points, scale * (10 + value_of_steps(steps)), trees=30)
    return replace(pooled, generations=number)


@pytest.mark.parametrize("name", SELECTORS)
def test_a_history_is_read_generation_by_generation(name):
    history = drifting(lambda z: z[:, 3] ** 2 + z[:, 7] - z[:, 12])
    kept = set(fit_subspace(REDUCERS[name], history)[1].tolist())
    assert {3, 7, 12} <= kept and len(kept) <= 5


@pytest.mark.parametrize(
    "reducer",
    [
        REDUCERS["lda"],
        REDUCERS["pls"],
        PLSRegression(1),
        LinearDiscriminantAnalysis(n_components=1),
    ],
    ids=["lda", "pls", "a regressor", "a classifier"],
)
def test_a_supervised_projection_finds_a_rotated_slope(reducer):
    slope = np.random.default_rng(3).normal(size=20)
    P, kept = fit_subspace(as_reducer(reducer), drifting(lambda z: np.tanh(z @ slope)))
    assert kept is None and len(P) <= 2
    assert np.linalg.norm(P @ slope) > 0.95 * np.linalg.norm(slope)


def plane_in_six_dimensions():
    plane = np.linalg.qr(POINTS[:6, :2]).Q.T
    rng = np.random.default_rng(4)
    return plane, rng.normal(size=(60, 2)) @ plane + 7


def test_a_linear_transformer_is_recovered_exactly():
    points = np.random.default_rng(5).normal(size=(40, 6)) * np.arange(1, 7)
    P, _ = fit_subspace(as_reducer(PCA(2)), population(points, points[:, 0]))
    components = PCA(2).fit(points).components_
    np.testing.assert_allclose(P.T @ P, components.T @ components, atol=1e-9)


@pytest.mark.parametrize(
    "transformer", [KernelPCA(2, kernel="rbf"), TSNE(method="exact", init="random", max_iter=250)]
)
def test_a_nonlinear_embedding_gives_the_plane_of_the_points_and_the_same_again(transformer):
    plane, points = plane_in_six_dimensions()
    P, again = (
        fit_subspace(as_reducer(transformer), population(points, points[:, 0]))[0] for _ in range(2)
    )
    np.testing.assert_allclose(P.T @ P, plane.T @ plane, atol=1e-6)
    np.testing.assert_array_equal(P, again)
    assert transformer.random_state is None


def test_a_feature_selector_gives_coordinates():
    selector = as_reducer(SelectKBest(f_regression, k=3))
    assert fit_subspace(selector, population(*three_of_twenty()))[1].tolist() == [2, 11, 17]


@pytest.mark.parametrize("share", [0.3, 0.9, 0.99])
def test_pca_spans_the_components_of_scikit_learn(share):
    points = POINTS * np.arange(1, 7) + 100
    P, kept = fit_subspace(REDUCERS["pca"], population(points, share=share))
    components = PCA(share).fit(points).components_
    assert kept is None
    np.testing.assert_allclose(P.T @ P, components.T @ components, atol=1e-9)


@pytest.mark.parametrize("name", SELECTORS)
@pytest.mark.parametrize("forest", ["compiled", "scikit-learn"])
@pytest.mark.parametrize("value", [0.1, np.nan, np.inf])
def test_values_that_say_nothing_keep_everything(name, forest, value):
    flat = population(values=np.full(10, value), trees=2, forest=forest)
    assert fit_subspace(REDUCERS[name], flat)[1].tolist() == list(range(6))


@pytest.mark.parametrize("name", REDUCERS)
@pytest.mark.parametrize("coordinate", [0.1, np.nan, np.inf])
def test_points_that_say_nothing_keep_everything(name, coordinate):
    P, _ = fit_subspace(REDUCERS[name], population(np.full((10, 6), coordinate)))
    np.testing.assert_array_equal(P, np.eye(6))


@pytest.mark.parametrize("name", ["rf", "permutation", "shap"])
def test_a_coordinate_that_was_not_sampled_is_not_kept(name):
    points = np.where([True, False, True, False, False, True], POINTS, 0.1)
    kept = fit_subspace(REDUCERS[name], population(points, share=1.0))[1]
    assert set(kept) <= {0, 2, 5}


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("name", REDUCERS)
def test_any_population_gives_orthonormal_rows_and_the_same_ones_again(name):
    for seed in range(25):
        rng = np.random.default_rng(seed)
        rows, dimension = rng.integers([2, 1], [16, 12])
        points = rng.normal(size=(rows, dimension)) * rng.choice([0, 1e-12, 1, 1e150], dimension)
        values = rng.choice([np.nan, np.inf, -np.inf, 1e308, -1e308, 0, 1, 2], rows)
        generations = np.arange(rows) // 4 if seed % 2 else None
        P, again = (
            fit_subspace(
                REDUCERS[name], replace(population(points, values, seed), generations=generations)
            )[0]
            for _ in range(2)
        )
        assert 1 <= len(P) <= dimension
        np.testing.assert_allclose(P @ P.T, np.eye(len(P)), atol=1e-12)
        np.testing.assert_array_equal(P, again)


def test_a_reducer_sees_nan_as_the_worst_value_and_cannot_change_the_population():
    seen = []

    def meddler(given):
        seen.append(given.values.tolist())
        given.points[:] = given.values[:] = 0
        return [4, 1]

    points, values = POINTS[:5].copy(), np.array([3, np.nan, 1, np.inf, -np.inf])
    _, kept = fit_subspace(meddler, population(points, values))
    assert seen == [[3, 3, 1, 3, 1]]
    assert kept.tolist() == [1, 4]
    assert values[0] == 3
    np.testing.assert_array_equal(points, POINTS[:5])


@pytest.mark.parametrize(
    "answer",
    [
        None,
        "first",
        [6],
        [-1],
        [1, 1],
        [0.5],
        [True] * 6,
        [[1, 0], [0]],
        np.eye(5),
        2 * np.eye(6),
        np.full((1, 6), np.nan),
    ],
    ids=str,
)
def test_an_unusable_answer_names_the_reducer(answer):
    def mine(_):
        return answer

    with pytest.raises(DredesError, match=r"'mine' gave an unusable answer.*from 0 to 5"):
        fit_subspace(mine, population())


def test_prepare_does_not_call_a_reducer_of_the_user():
    prepare(lambda _: pytest.fail("called"), "compiled")


def test_libraries_are_imported_by_prepare_and_no_sooner():
    script = """
import sys
from runner.reducers import REDUCERS, prepare
prepare(REDUCERS["pca"], "compiled")
assert not {"sklearn", "shap", "boruta", "numba"} & set(sys.modules)
prepare(REDUCERS["rf"], "compiled")
assert "sklearn" in sys.modules and "shap" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)

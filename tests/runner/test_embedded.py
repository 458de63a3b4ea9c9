import ioh
import numpy as np
import pytest

import runner
from dredes_analysis.common.errors import DredesError
from dredes_analysis.store import study_file

POINTS = np.random.default_rng(0).uniform(-5, 5, (30, 12))


def objective(instance=2, **settings):
    return runner.Embedded(**settings).in_instance(instance, 12, bounded=False)


@pytest.mark.parametrize("rotated", [False, True])
def test_it_is_the_function_of_ioh_along_orthonormal_directions(rotated):
    problem = runner.Embedded(function=10, directions=3, rotated=rotated)
    A, inner = problem.basis(2, 12), ioh.get_problem(10, 2, 3)
    np.testing.assert_allclose(A @ A.T, np.eye(3), atol=1e-12)
    assert np.count_nonzero(A) == (36 if rotated else 3)
    assert not np.allclose(A, problem.basis(3, 12))
    embedded = problem.in_instance(2, 12, bounded=False)
    np.testing.assert_allclose(embedded.evaluate(POINTS), inner(POINTS @ A.T))
    assert embedded.evaluate(inner.optimum.x[None] @ A) == pytest.approx(embedded.f_opt, abs=1e-12)


def test_without_directions_it_is_plain_bbob():
    assert np.array_equal(objective(function=8).evaluate(POINTS), ioh.get_problem(8, 2, 12)(POINTS))


def test_the_weak_part_is_a_sphere_across_the_directions():
    settings = {"function": 1, "directions": 3, "rotated": True}
    A, strong, both = (
        runner.Embedded(**settings).basis(2, 12),
        objective(**settings),
        objective(**settings, weak=0.01),
    )

    def weak(points):
        return both.evaluate(points) - strong.evaluate(points)

    step = POINTS[0]
    along, across = step @ A.T @ A, step - step @ A.T @ A
    np.testing.assert_allclose(weak(POINTS + along), weak(POINTS))
    curvature = weak(POINTS + across) + weak(POINTS - across) - 2 * weak(POINTS)
    np.testing.assert_allclose(curvature, 2 * 0.01 * across @ across)


def test_a_value_does_not_depend_on_the_rows_that_come_with_it():
    evaluate = objective(function=10, directions=5, rotated=True, weak=0.1).evaluate
    assert evaluate(POINTS).tolist() == [evaluate(point[None])[0] for point in POINTS]


def test_noise_has_the_stated_size():
    rng = np.random.default_rng(1)
    scaled, added = objective(function=1, noise=0.3), objective(function=1, additive_noise=2)
    values = np.full(5_000, scaled.f_opt + 7)
    factors = (scaled.noisy(values, rng) - scaled.f_opt) / 7
    assert np.log(factors).std() == pytest.approx(0.3, rel=0.05)
    assert (added.noisy(values, rng) - values).std() == pytest.approx(2, rel=0.05)


@pytest.mark.parametrize("algorithm", ["standard", "auto"])
def test_the_archive_gets_values_without_the_noise(run_study, tmp_path, algorithm):
    problem = {"function": 1, "additive_noise": 100}
    archive = run_study(tmp_path, algorithms=algorithm, problems=[problem], points=True)
    points = archive.sql("SELECT x, f FROM points")
    np.testing.assert_allclose(points.f, ioh.get_problem(1, 1, 5)(np.stack(points.x)))


def test_a_stored_study_gives_its_problems_again(run_study, tmp_path):
    problems = [{"function": "1,8-9", "directions": 2, "rotated": True, "weak": 1e-3}]
    archive = run_study(tmp_path / "archive", problems=problems, functions="1-3", runs=1)
    runs = archive.sql("FROM runs ORDER BY function_id")
    assert runs.function_name[1] == "f8 of 2 directions, weak 0.001"
    file = tmp_path / "again.toml"
    file.write_text(study_file("again", archive.store.study("test").settings, runs))
    again = runner.load_study(file)
    assert again.problems == runner.Study(name="s", problems=problems).problems
    assert not again.is_bounded


@pytest.mark.parametrize(
    ("problem", "message"),
    [
        ({"function": 25}, "function.*24"),
        ({"function": 1, "directions": 6}, "at least 6, not 5"),
        ({"function": 1, "directions": 1}, "directions"),
        ({"function": 1, "rotated": True}, "rotated needs directions"),
        ({"function": 1, "direction": 2}, "did you mean 'directions'"),
        ({"function": 1, "noise": -1}, "noise"),
        ("f1", "a table with an objective or a function"),
    ],
)
def test_a_faulty_problem_is_named(problem, message):
    with pytest.raises(DredesError, match=message):
        runner.Study(name="s", problems=[problem])

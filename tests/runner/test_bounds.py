import numpy as np
import pytest
from numpy.testing import assert_allclose

import dredes_analysis as da
import runner
from runner.space import Space


def solve(run_study, path, objective, algorithms="active", **problem):
    problems = [runner.Problem(name="p", objective=objective, batch=True, **problem)]
    settings = {"generations": 200, "points": True, "sigma": None, "algorithms": algorithms}
    archive = run_study(path, problems=problems, **settings)
    return np.stack(archive.sql("FROM points").x), np.stack(archive.sql("FROM runs").x_best)


@pytest.mark.parametrize("algorithms", ["active", "elitist+tpa+ipop", "msr+threshold+mirrored"])
def test_an_optimum_on_the_bounds_is_found_from_inside(run_study, tmp_path, algorithms):
    lower, upper = np.array([0, 1e-3, -1e6]), np.array([90, 1e-1, 1e6])
    best = (upper - lower) * [1.2, -0.5, 0.3] + lower

    def objective(x):
        return np.sum(((x - best) / (upper - lower)) ** 2, axis=1)

    points, found = solve(run_study, tmp_path, objective, algorithms, lower=lower, upper=upper)
    assert ((lower <= points) & (points <= upper)).all()
    assert_allclose((found - best.clip(lower, upper)) / (upper - lower), 0, atol=1e-3)


def test_the_units_of_a_variable_do_not_matter(run_study, tmp_path):
    def in_units(units):
        def objective(x):
            return np.sum((x / units - 0.3) ** 2, axis=1)

        return (
            solve(run_study, tmp_path / str(units[0]), objective, lower=0, upper=units)[0] / units
        )

    assert_allclose(in_units(np.array([1.0, 1]))[:150], in_units(np.array([1e-7, 1e8]))[:150])


def test_a_side_without_a_bound_is_open(run_study, tmp_path):
    def objective(x):
        return np.sum((x - [-3, 40, -40]) ** 2, axis=1)

    points, found = solve(run_study, tmp_path, objective, lower=[0, 0, -np.inf])
    assert points[:, :2].min() >= 0
    assert_allclose(found, [[0, 40, -40]] * 3, atol=1e-3)


def test_folding_stays_inside_and_undoes_to_search():
    rng = np.random.default_rng(0)
    for _ in range(100):
        lower = rng.normal(size=4) * 10.0 ** rng.integers(-3, 4, 4)
        upper = lower + 10.0 ** rng.integers(-3, 4, 4)
        space = Space(lower, upper, rng.random(4) < 0.8, rng.random(4) < 0.8)
        x = space.to_problem(rng.normal(size=(200, 4)) * 10.0 ** rng.integers(-3, 12, (200, 1)))
        assert ((space.floor <= x) & (x <= space.ceiling)).all()
        inside = lower + rng.choice([0, 0.01, 0.5, 0.97, 1], (20, 4)) * (upper - lower)
        again = space.to_problem(space.to_search(inside))
        assert_allclose((again - inside) / (upper - lower), 0, atol=1e-8)


def test_a_suite_with_a_hard_box_is_kept_to(run_study, tmp_path):
    points = run_study(tmp_path, suite="sbox", points=True, sigma=None).sql("FROM points")
    assert np.abs(np.stack(points.x)).max() <= 5 and np.isfinite(points.f).all()


@pytest.mark.parametrize(
    ("problem", "study", "message"),
    [
        ({"lower": [0, 0], "upper": [1, 1, 1]}, {}, "2 lower and 3 upper"),
        ({"lower": [0, 1], "upper": 1}, {}, "lower must be below upper"),
        ({"lower": "zero"}, {}, "lower: expected a number, or a list"),
        ({"lower": [0, 0]}, {"dimensions": 3}, r"dimensions \[2\], not \[3\]"),
        ({"lower": 1, "upper": 2}, {"mean": 0}, "outside the bounds"),
        ({}, {"mean": [1, 2]}, "mean has 2 numbers"),
    ],
)
def test_bounds_that_cannot_hold_are_refused(problem, study, message):
    with pytest.raises(da.DredesError, match=message):
        runner.Study(name="s", problems=[{"name": "p", "objective": np.sum, **problem}], **study)

import numpy as np
import pytest

import runner


def ellipsoid(x):
    return np.sum(np.arange(1, x.shape[1] + 1) ** 2 * np.cumsum(x - 3, axis=1) ** 2, axis=1)


@pytest.fixture
def watch(run_study, tmp_path_factory):
    """One run on an objective that keeps what it was asked: points, values, and the archive."""

    def run(algorithm, dimension=5, generations=15, objective=ellipsoid, **settings):
        points, values = [], []

        def watched(x):
            points.append(x)
            values.append(objective(x))
            return values[-1]

        archive = run_study(
            tmp_path_factory.mktemp("watched"),
            algorithms=[algorithm],
            problems=[runner.Problem(name="watched", objective=watched, batch=True, f_opt=0)],
            dimensions=dimension,
            generations=generations,
            runs=1,
            vectors=True,
            **{"mean": 0, "restart": "reset"} | settings,
        )
        return np.array(points), np.array(values), archive

    return run

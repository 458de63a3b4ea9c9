import itertools

import numpy as np
import pandas as pd
import pytest

from dredes_analysis.store import IDENTITY


def synthetic_features(
    algorithms=("standard", "b", "c"), functions=(1, 6, 10), runs=12, seed=0, instances=1
):
    """Runs whose first column tells the algorithm and whose second tells the function, noisily."""
    cells = itertools.product(algorithms, functions, range(1, runs + 1))
    rows = [(f"{a}/{f}/{run}", "study", a, 5, f, run % instances + 1, run) for a, f, run in cells]
    index = pd.MultiIndex.from_tuples(rows, names=IDENTITY)
    values = np.random.default_rng(seed).normal(size=(len(index), 4))
    values[:, 0] += 3 * pd.factorize(index.get_level_values("algorithm"))[0]
    values[:, 1] += 3 * pd.factorize(index.get_level_values("function_id"))[0]
    return pd.DataFrame(values, index=index, columns=["sigma__a", "sigma__f", "v__x", "v__y"])


@pytest.fixture
def make_features():
    return synthetic_features


@pytest.fixture
def features():
    return synthetic_features()

import numpy as np
import pytest
from scipy.linalg import hadamard
from scipy.stats import norm, qmc

from dredes_analysis import DredesError
from dredes_analysis.common.cma_defaults import defaults
from dredes_analysis.features.dynamics import SERIES, _walsh_transform, dynamics
from dredes_analysis.features.dynamics_signals import signals


def simulate(d=5, generations=60, runs=4, draw=None):
    """The tutorial's updates with parents picked blindly: the series, and what was sampled."""
    c, rng = defaults(d), np.random.default_rng(0)
    weights = np.log((c.lam + 1) / 2) - np.log(np.arange(1, c.lam // 2 + 1))
    weights /= weights.sum()
    rows = {name: np.empty((runs, generations)) for name in (*SERIES, "shift", "spread")}
    for run in range(runs):
        C, ps, pc, sigma = np.eye(d), np.zeros(d), np.zeros(d), 1.0
        shape = (generations, c.lam, d)
        normals = draw(run, shape) if draw else rng.normal(size=shape)
        for g, z in enumerate(normals[:, : len(weights)]):
            values, B = np.linalg.eigh(C)
            y = z @ (B * np.sqrt(values)) @ B.T
            rows["shift"][run, g] = (weights @ z).sum() * np.sqrt(c.mu_eff / d)
            rows["spread"][run, g] = weights @ (y**2).sum(axis=1) / np.trace(C)
            ps = (1 - c.c_sigma) * ps + np.sqrt(
                c.c_sigma * (2 - c.c_sigma) * c.mu_eff
            ) * weights @ z
            h = np.linalg.norm(ps) < (1.4 + 2 / (d + 1)) * c.chi
            pc = (1 - c.c_c) * pc + h * np.sqrt(c.c_c * (2 - c.c_c) * c.mu_eff) * weights @ y
            C = (1 - c.c_1 - c.c_mu + (1 - h) * c.c_1 * c.c_c * (2 - c.c_c)) * C
            C += c.c_1 * np.outer(pc, pc) + c.c_mu * (y.T * weights) @ y
            sigma *= np.exp(c.c_sigma / c.d_sigma * (np.linalg.norm(ps) / c.chi - 1))
            rows["sigma"][run, g] = sigma
            for name, vector in {"v": np.sqrt(np.linalg.eigvalsh(C)), "ps": ps, "pc": pc}.items():
                rows[f"{name}_norm"][run, g] = np.linalg.norm(vector)
                rows[f"{name}_mean"][run, g] = vector.mean()
    rows["f_best"] = np.minimum.accumulate(rng.normal(size=(runs, generations)), axis=1)
    return rows


def assert_same(first, second, tolerance=1e-6):
    for name in first:
        np.testing.assert_allclose(first[name], second[name], atol=tolerance, err_msg=name)


def test_signals_recover_what_was_sampled():
    rows = simulate()
    found = signals(rows, defaults(5))
    np.testing.assert_allclose(found.shift, rows["shift"][:, 1:], atol=1e-9)
    assert np.corrcoef(found.spread.ravel(), np.cbrt(rows["spread"][:, 1:]).ravel())[0, 1] > 0.98


@pytest.mark.parametrize("d", [2, 5, 20])
def test_signals_are_about_standard_normal_under_blind_selection(d):
    found = signals(simulate(d, runs=15), defaults(d))
    for name in ("spread", "ps_growth", "pc_growth", "shift"):
        values = getattr(found, name)
        assert abs(values.mean()) < 0.15, name
        assert abs(values.std() - 1) < 0.2, name


def test_the_step_size_rule_is_recognised_across_a_reset(run_study, tmp_path):
    archive = run_study(tmp_path, algorithms=["standard", "equal", "msr"], generations=40, runs=2)
    table = archive.sql("SELECT * FROM iterations ORDER BY algorithm, run, generation")
    rows = {name: table[name].to_numpy().reshape(6, 40) for name in SERIES}
    start = dict.fromkeys(SERIES, 0.0) | {"sigma": 0.5, "v_norm": 5**0.5, "v_mean": 1.0}
    twice = {name: np.c_[x, np.full(6, start[name]), x] for name, x in rows.items()}
    for features in (dynamics(rows, 5), dynamics(twice, 5)):
        assert (features["sigma__rule_correlation"] > 0.99).tolist() == [1, 1, 0, 0, 1, 1]


def test_quasi_random_sequences_leave_their_marks():
    def sequence(engine):
        def draw(seed, shape):
            return norm.ppf(engine(5, rng=seed).random(shape[0] * shape[1])).reshape(shape)

        return dynamics(simulate(generations=128, draw=draw), 5)

    plain = dynamics(simulate(generations=128), 5)
    halton, sobol = sequence(qmc.Halton), sequence(qmc.Sobol)
    assert halton["joint__halton_power"].min() > plain["joint__halton_power"].max()
    assert sobol["contrast__sobol"].mean() > plain["contrast__sobol"].mean()
    assert sobol["contrast__sobol"].min() > halton["contrast__sobol"].max()


def test_the_walsh_transform_equals_the_hadamard_product():
    x = np.random.default_rng(0).normal(size=(3, 11))
    expected = np.pad(x, ((0, 0), (1, 4))) @ hadamard(16)
    np.testing.assert_allclose(_walsh_transform(x), expected, atol=1e-12)


@pytest.mark.parametrize("factor", [1e-9, -250.0])
def test_units_offsets_and_signs_change_nothing(factor):
    rows = simulate()
    changed = rows | {
        "f_best": factor * (rows["f_best"] + 79.5),
        "sigma": abs(factor) * rows["sigma"],
        "ps_mean": -rows["ps_mean"],
        "pc_mean": -rows["pc_mean"],
    }
    assert_same(dynamics(rows, 5), dynamics(changed, 5))


def test_a_runs_features_do_not_depend_on_its_neighbours():
    rows = simulate(runs=5)
    alone = dynamics({name: x[3:4] for name, x in rows.items()}, 5)
    assert_same(alone, {name: x[3:4] for name, x in dynamics(rows, 5).items()}, tolerance=0)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("dimension", [1, 2, 1000])
@pytest.mark.parametrize("length", [2, 3, 33])
def test_any_finite_series_give_finite_features(length, dimension):
    rng = np.random.default_rng(length)
    scales = np.array([0, 1e-300, 1, 1e300])[:, None]
    rows = {
        name: np.r_[scales * rng.normal(size=(4, length)), scales * np.ones(length)]
        for name in SERIES
    }
    features = dynamics(rows, dimension)
    assert all(x.shape == (8,) and np.isfinite(x).all() for x in features.values())


def test_an_unknown_dimension_is_refused():
    with pytest.raises(DredesError, match="dimension"):
        dynamics(simulate(generations=5), 0)

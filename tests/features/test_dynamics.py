import warnings

import numpy as np
import pandas as pd
import pytest
from scipy.linalg import hadamard
from scipy.stats import norm, qmc

from dredes_analysis import DredesError
from dredes_analysis.common.cma_defaults import defaults
from dredes_analysis.features import SERIES, extract_features
from dredes_analysis.features.dynamics import OPTIONAL, dynamics, sequences
from dredes_analysis.features.dynamics.signals import signals, with_estimated_c_mu
from dredes_analysis.features.dynamics.strategy import RATES, with_strategy
from dredes_analysis.features.series import read_series

LOGGED = (*SERIES, "f_generation", "f_mean")


def simulate(c=None, generations=60, runs=4, draw=None):
    """The tutorial's updates with parents picked blindly: the series, and what was sampled."""
    c, rng = c or defaults(5), np.random.default_rng(0)
    weights = np.log((c.lam + 1) / 2) - np.log(np.arange(1, c.lam // 2 + 1))
    weights, d = weights / weights.sum(), c.d
    rows = {name: np.empty((runs, generations)) for name in (*LOGGED, "shift", "spread")}
    for run in range(runs):
        C, ps, pc, sigma = np.eye(d), np.zeros(d), np.zeros(d), 1.0
        shape = (generations, c.lam, d)
        for g, samples in enumerate(draw(run, shape) if draw else rng.normal(size=shape)):
            z, (values, B) = samples[: len(weights)], np.linalg.eigh(C)
            y = z @ (B * np.sqrt(values)) @ B.T
            rows["shift"][run, g] = (weights @ z).sum() * np.sqrt(c.mu_eff / d)
            rows["spread"][run, g] = weights @ (y**2).sum(axis=1) / np.trace(C)
            gain = np.sqrt(c.c_sigma * (2 - c.c_sigma) * c.mu_eff)
            ps = (1 - c.c_sigma) * ps + gain * weights @ z
            h = np.linalg.norm(ps) < (1.4 + 2 / (d + 1)) * c.chi
            pc = (1 - c.c_c) * pc + h * np.sqrt(c.c_c * (2 - c.c_c) * c.mu_eff) * weights @ y
            C = (1 - c.c_1 - c.c_mu + (1 - h) * c.c_1 * c.c_c * (2 - c.c_c)) * C
            C += c.c_1 * np.outer(pc, pc) + c.c_mu * (y.T * weights) @ y
            sigma *= np.exp(c.c_sigma / c.d_sigma * (np.linalg.norm(ps) / c.chi - 1))
            f = (samples**2).sum(axis=1)
            rows["sigma"][run, g] = sigma
            rows["f_generation"][run, g], rows["f_mean"][run, g] = f.min(), f.mean()
            for name, vector in {"v": np.sqrt(np.linalg.eigvalsh(C)), "ps": ps, "pc": pc}.items():
                rows[f"{name}_norm"][run, g] = np.linalg.norm(vector)
                rows[f"{name}_mean"][run, g] = vector.mean()
    rows["f_best"] = np.minimum.accumulate(rows["f_generation"], axis=1)
    return rows | told(c, (runs, generations))


def told(c, shape):
    strategy = {"population_size": c.lam, "usual_mu_eff": c.mu_eff, "c_mu_known": 1, "continues": 1}
    strategy |= {name: getattr(c, name) for name in RATES}
    return {name: np.full(shape, float(value)) for name, value in strategy.items()}


def stored(log, starts, *, stated, reset=None):
    """Store one run made of these starts, and give its columns as `dynamics` gets them."""
    parts = [simulate(c, generations=30, runs=1) for c in starts]
    rows = {name: np.concatenate([part[name][0] for part in parts]) for name in parts[0]}
    generation = np.arange(1, len(rows["sigma"]) + 1)
    iterations = {name: rows[name] for name in LOGGED} | {"generation": generation}
    iterations["evaluations"] = rows["population_size"].cumsum().astype(int)
    iterations["f_best"] = np.minimum.accumulate(rows["f_best"])
    tables = {"iterations": iterations | ({"reset": generation == reset} if reset else {})}
    if stated:
        tables["starts"] = {name: rows[name][::30] for name in RATES}
        tables["starts"] |= {
            "generation": generation[::30],
            "population_size": [c.lam for c in starts],
        }
    (batch,) = log.add_run(tables).batches()
    series = with_strategy(batch, read_series(batch, SERIES, None, 2, OPTIONAL))
    return {name: column[None] for name, column in series.columns.items()}, rows


def assert_same(first, second, tolerance=1e-6):
    for name in first:
        np.testing.assert_allclose(first[name], second[name], atol=tolerance, err_msg=name)


def test_signals_recover_what_was_sampled():
    rows = simulate(defaults(5, 12)._replace(c_sigma=0.3, c_mu=0.1))
    found = signals(rows, 5)
    np.testing.assert_allclose(found.shift, rows["shift"][:, 1:], atol=1e-9)
    assert np.corrcoef(found.spread.ravel(), np.cbrt(rows["spread"][:, 1:]).ravel())[0, 1] > 0.98


@pytest.mark.parametrize(("d", "lam"), [(2, None), (5, None), (5, 20), (20, None)])
def test_signals_are_about_standard_normal_under_blind_selection(d, lam):
    found = signals(simulate(defaults(d, lam), runs=15), d)
    for name in ("spread", "ps_growth", "pc_growth", "shift"):
        values = getattr(found, name)
        assert abs(values.mean()) < 0.15, name
        assert abs(values.std() - 1) < 0.2, name


@pytest.mark.parametrize(("stated", "reset"), [(True, None), (False, 30), (False, 31)])
def test_each_start_is_undone_with_its_own_rates(log, stated, reset):
    starts = [defaults(5), defaults(5, 16)]
    if stated:
        starts = [c._replace(c_sigma=0.2, d_sigma=3.0, c_mu=0.1) for c in starts]
    series, rows = stored(log, starts, stated=stated, reset=reset)
    found, usable = signals(series, 5).shift[0], series["continues"][0, 1:] > 0
    assert not usable[29]
    assert usable.sum() >= 57
    np.testing.assert_allclose(found[usable], rows["shift"][1:][usable], atol=1e-9)
    features = dynamics(series, 5)
    assert features["sigma__rule_correlation"] == 1
    steps = np.diff(np.log10(rows["sigma"]))[usable]
    assert features["sigma__log_change"] == pytest.approx(steps.sum())


def test_a_leap_of_sigma_is_a_restart_that_nobody_marked(log):
    rows = {name: x[0] for name, x in simulate(generations=30, runs=1).items() if name in SERIES}
    twice = {name: np.r_[x, x] for name, x in rows.items()} | {"generation": np.arange(1, 61)}
    twice["sigma"][30:] *= 1e6
    features = extract_features(log.add_run({"iterations": twice}), length=60)
    assert features["sigma__rule_correlation"].item() == 1


@pytest.mark.parametrize(
    "c",
    [
        defaults(5, 14),
        defaults(5, 8, np.full(4, 0.25))._replace(mu_eff=defaults(5).mu_eff),
        defaults(5)._replace(c_sigma=0.25, d_sigma=1.25, c_c=0.55),
    ],
)
def test_rates_that_are_not_stated_are_found_from_the_series(log, c):
    series, rows = stored(log, [c], stated=False)
    assert_same({name: series[name][0] for name in ("population_size", *RATES)}, rows)


def test_pycmas_rates_are_recognised(log):
    cma = pytest.importorskip("cma")
    es = cma.CMAEvolutionStrategy([1] * 5, 1, {"popsize": 10, "seed": 1, "verbose": -9})
    rows = []
    for generation in range(1, 5):
        es.tell(X := es.ask(), [x @ x for x in X])
        row = dict.fromkeys(SERIES, 1.0) | {"generation": generation, "evaluations": es.countevals}
        paths = {"ps_norm": np.linalg.norm(es.adapt_sigma.ps), "pc_norm": np.linalg.norm(es.pc)}
        rows.append(row | paths | {"sigma": es.sigma})
    iterations = {name: column.to_numpy() for name, column in pd.DataFrame(rows).items()}
    (batch,) = log.add_run({"iterations": iterations}).batches()
    found = with_strategy(batch, read_series(batch, SERIES, None, 2, OPTIONAL)).columns
    expected = {"c_sigma": es.adapt_sigma.cs, "c_c": es.sp.cc, "c_1": es.sp.c1, "c_mu": es.sp.cmu}
    assert_same(expected | {"c_mu_known": 1}, found)


def test_an_assumed_c_mu_is_raised_toward_the_true_one():
    assumed = defaults(5)
    rows = simulate(assumed._replace(c_mu=1.26 * assumed.c_mu)) | told(assumed, (4, 60))
    rows["c_mu_known"][1:] = 0
    factors = with_estimated_c_mu(rows, 5)["c_mu"][:, 0] / assumed.c_mu
    assert factors[0] == 1
    assert factors[1:].mean() == pytest.approx(1.26, abs=0.06)


def test_the_step_size_rule_is_recognised_in_real_runs(run_study, tmp_path):
    archive = run_study(tmp_path, algorithms=["standard", "equal", "msr"], generations=40, runs=2)
    correlations = extract_features(archive, length=40)["sigma__rule_correlation"]
    assert (correlations > 0.99).tolist() == [1, 1, 0, 0, 1, 1]


@pytest.mark.parametrize("lam", [8, 10])
def test_quasi_random_sequences_leave_their_marks(lam):
    def sampled_by(engine):
        def draw(seed, shape):
            with warnings.catch_warnings(action="ignore"):  # Sobol prefers powers of two
                return norm.ppf(engine(5, rng=seed).random(shape[0] * shape[1])).reshape(shape)

        return pd.DataFrame(
            dynamics(simulate(defaults(5, lam), 100, draw=engine and draw), 5)
        ).mean()

    plain, halton, sobol = map(sampled_by, (None, qmc.Halton, qmc.Sobol))
    assert halton["joint__halton_power"] > plain["joint__halton_power"]
    assert halton["joint__halton_match"] > plain["joint__halton_match"]
    assert sobol["joint__sobol_match"] > plain["joint__sobol_match"] + 1
    assert sobol["contrast__sobol"] > halton["contrast__sobol"] + 1


def test_the_sobol_points_are_scipys():
    expected = qmc.Sobol(8, scramble=False).random(2048)
    np.testing.assert_array_equal(sequences.sobol_points(8).T / 2048, expected)


def test_a_match_is_about_standard_normal_for_noise():
    x = np.random.default_rng(0).normal(size=(2000, 99))
    for sequence in ("halton", "sobol"):
        scores = sequences.match(x, sequence, 10, 5)
        assert (scores.mean(), scores.std()) == pytest.approx((0, 1), abs=0.1)


def test_the_walsh_transform_equals_the_hadamard_product():
    x = np.random.default_rng(0).normal(size=(3, 11))
    expected = np.pad(x, ((0, 0), (1, 4))) @ hadamard(16)
    np.testing.assert_allclose(sequences.walsh_transform(x), expected, atol=1e-12)


@pytest.mark.parametrize("factor", [1e-9, -250.0])
def test_units_offsets_and_signs_change_nothing(factor):
    rows = simulate()
    changed = rows | {
        **{name: factor * (rows[name] + 79.5) for name in ("f_best", "f_generation", "f_mean")},
        "sigma": abs(factor) * rows["sigma"],
        "ps_mean": -rows["ps_mean"],
        "pc_mean": -rows["pc_mean"],
    }
    assert_same(dynamics(rows, 5), dynamics(changed, 5))


def test_a_runs_features_do_not_depend_on_its_neighbours():
    rows = simulate(runs=5)
    rows["population_size"][0], rows["c_mu_known"][1] = 12, 0
    alone = dynamics({name: x[3:4] for name, x in rows.items()}, 5)
    for name, together in dynamics(rows, 5).items():
        assert alone[name] == together[3], name


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("dimension", "lam"), [(1, 2), (2, 3465), (1000, None)])
@pytest.mark.parametrize("length", [2, 3, 33])
def test_any_finite_series_give_finite_features(length, dimension, lam):
    rng = np.random.default_rng(length)
    scales = np.array([0, 1e-300, 1, 1e300])[:, None]
    rows = {
        name: np.r_[scales * rng.normal(size=(4, length)), scales * np.ones(length)]
        for name in LOGGED
    }
    features = dynamics(rows | told(defaults(dimension, lam), (8, length)), dimension)
    assert all(x.shape == (8,) and np.isfinite(x).all() for x in features.values())


def test_an_unknown_dimension_is_refused():
    with pytest.raises(DredesError, match="dimension"):
        dynamics(simulate(generations=5), 0)

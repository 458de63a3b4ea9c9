import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from made_up import write_rows
from pytest import approx
from scipy import stats

import dredes_analysis as da
from dredes_analysis import store


def band(samples):
    """Mean, low and high for each column of runs × times."""
    mean = samples.mean(0)
    half = stats.t.ppf(0.975, len(samples) - 1) * stats.sem(samples)
    return np.column_stack([mean, mean - half, mean + half])


def check_bands(curve, samples, floor):
    assert (curve.runs == len(samples)).all()
    np.testing.assert_allclose(curve[["mean", "low", "high"]], band(samples), atol=1e-9)
    positive = np.maximum(samples, 1e-8) if floor else np.where(samples > 0, samples, np.nan)
    geometric = curve[["geometric_mean", "geometric_low", "geometric_high"]]
    np.testing.assert_allclose(geometric, np.exp(band(np.log(positive))))


def cells(table):
    return table.groupby(["study", "algorithm", "dimension", "function_id"])


def carried(series):
    return pd.concat(map(pd.Series, series), axis=1).ffill().to_numpy().T


def test_convergence(world):
    curves = cells(da.convergence(world.archive))
    assert len(curves) == len(world.cells)
    for cell, curve in curves:
        runs = world.cells[cell]
        samples = np.array([[run.value_at(budget) for budget in curve.budget] for run in runs])
        check_bands(curve, samples, floor=runs[0].f_opt is not None)


def test_convergence_starts_when_every_run_has_a_value(archive_of):
    archive = archive_of({("s", "a", 2, 1): [[4, 3, 2, 1], [np.nan, np.nan, 8, 5]]})
    assert da.convergence(archive)[["budget", "mean"]].to_numpy().tolist() == [[3, 5], [4, 3]]


def test_sigma_is_averaged_as_logged_and_not_as_a_running_minimum(world):
    curves = cells(da.series_over_time(world.archive, "sigma"))
    assert len(curves) == len(world.cells)
    for cell, curve in curves:
        check_bands(curve, carried([run.sigma for run in world.cells[cell]]), floor=False)
        assert (curve["mean"].diff() > 0).any()


def test_precision_by_generation_copes_with_exact_zeros(world):
    for cell, curve in cells(da.series_over_time(world.archive.select(study="main"), "precision")):
        check_bands(curve, carried([run.precision[3::4] for run in world.cells[cell]]), floor=True)


def test_moving_average(world):
    for cell, curve in cells(da.series_over_time(world.archive, "sampled_dimension", window=5)):
        raw = band(carried([run.sampled_dimension for run in world.cells[cell]]))
        smooth = pd.DataFrame(raw).rolling(5, min_periods=1).mean()
        np.testing.assert_allclose(curve[["mean", "low", "high"]], smooth)


@pytest.fixture
def sparse(tmp_path):
    """Two runs with nothing but a series of the user's, logged at different generations."""
    runs = pa.table({"instance": [1, 1], "fingerprint": ["a", "b"]})
    logged = {"position": [0, 0, 0, 1, 1], "generation": [1, 10, 10**12, 1, 20]}
    details = {"iterations": pa.table(logged | {'my "F"': [1.0, 2.0, 3.0, 11.0, 21.0]})}
    write_rows(tmp_path, store.Cell("mine", "de", 2, 1), runs, details, "custom")
    return da.Archive(tmp_path)


def test_a_run_is_filled_in_only_where_another_logged(sparse):
    curve = da.series_over_time(sparse, 'my "F"')
    assert curve.generation.tolist() == [1, 10, 20, 10**12]
    assert curve["mean"].tolist() == approx([6, 6.5, 11.5, 12])


def test_a_missing_series_is_named_with_the_analyses_that_apply(world, sparse):
    with pytest.raises(da.DredesError, match=r"'ps_norm'.*do apply.*ecdf.*compare.*sigma"):
        da.series_over_time(world.archive, "ps_norm")
    with pytest.raises(da.DredesError, match="did you mean 'sigma'"):
        da.series_over_time(world.archive, "sigm")
    for name, table in da.tables.TABLES.items():
        if name in ("contests", "entrants") or name.startswith("thesis"):
            continue
        with pytest.raises(da.DredesError, match="needs") as refusal:
            table(sparse)
        if "improvement" not in name:
            assert str(refusal.value).endswith(
                'apply: series_over_time and extract_features on my "F"'
            )


def test_a_vector_has_a_curve_for_each_component(tmp_path, run_study):
    archive = run_study(tmp_path, vectors=True, dimensions=[3])
    logged = archive.sql("SELECT v FROM iterations ORDER BY run, generation").v
    vectors = np.stack(logged).reshape(3, 20, 3)
    curves = da.series_over_time(archive, "v").groupby("component")
    assert list(curves.groups) == [0, 1, 2]
    for component, curve in curves:
        check_bands(curve, vectors[:, :, component], floor=False)


def test_points_thin_a_curve_and_keep_its_ends(world, quick_archive):
    for archive in world.archive, quick_archive.select(function_id=1):
        whole, thin = (cells(da.series_over_time(archive, points=n)) for n in (None, 7))
        for cell, curve in thin:
            full = whole.get_group(cell).set_index("generation")["mean"]
            assert 5 <= len(curve) <= 8
            assert curve.generation.iloc[[0, -1]].tolist() == full.index[[0, -1]].tolist()
            assert curve["mean"].tolist() == full[curve.generation].tolist()

"""One run's figure shows that run's own rows."""

import numpy as np
import pytest

import dredes_analysis as da
from dredes_analysis.plot import style


@pytest.fixture(autouse=True)
def offscreen():
    with style.offscreen():
        yield


def panels(ax):
    return {each.get_title(): each for each in ax.figure.axes}


def test_values_sigma_axes_mean_and_restarts(run_study, tmp_path):
    settings = {"functions": [3], "dimensions": [2], "budget_per_dim": 1500, "vectors": True}
    archive = run_study(tmp_path, algorithms=["active+ipop"], runs=2, **settings)
    drawn = panels(da.plot.run(archive, run=2))
    rows = archive.sql("FROM iterations WHERE run = 2 ORDER BY generation")
    f_opt = archive.sql("FROM runs").f_opt[0]
    best, _, mean = drawn["Precision"].lines
    np.testing.assert_allclose(best.get_ydata(), rows.precision.clip(1e-8), atol=1e-12)
    np.testing.assert_allclose(mean.get_ydata(), (rows.f_mean - f_opt).clip(1e-8), atol=1e-9)
    np.testing.assert_array_equal(
        drawn["Step size σ"].lines[0].get_xydata(), rows[["evaluations", "sigma"]]
    )
    for title, vector in [("Axis lengths", "v"), ("Coordinates of the mean", "mean")]:
        lines = [line.get_ydata() for line in drawn[title].lines]
        np.testing.assert_array_equal(np.transpose(lines), np.stack(rows[vector]))
    restarts = [line[0, 0] for line in drawn["Step size σ"].collections[0].get_segments()]
    assert restarts == rows.evaluations[rows.reset].tolist() != []


def test_a_maximised_run_with_a_series_of_its_own(tmp_path):
    with (
        da.Recorder(tmp_path, "own", algorithm="climber") as recorder,
        recorder.run("profit", dimension=2, maximize=True, f_opt=10) as run,
    ):
        for generation in range(5):
            run.record([generation, -20.0], temperature=1 / (1 + generation))
    drawn = panels(da.plot.run(da.Archive(tmp_path)))
    assert list(drawn) == ["Precision", "temperature"]
    assert drawn["Precision"].lines[1].get_ydata().tolist() == [10, 9, 8, 7, 6]


def test_several_runs_are_refused_and_never_pooled(quick_archive):
    with pytest.raises(da.DredesError, match="one run, but 10 are selected"):
        da.plot.run(quick_archive, algorithm="active", function_id=1)

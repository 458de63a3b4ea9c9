import numpy as np
import pandas as pd
import pytest

from dredes_analysis import DredesError, behaviour_change, extract_features, window_features
from dredes_analysis.store import IDENTITY


def windows_of(series_by_run, window, step):
    rows = {
        (f"r{run}", "s", "a", 5, 1, 1, run, end): [x[end - window : end].mean(), x[end - 1], 7.0]
        for run, x in enumerate(series_by_run)
        for end in range(window, len(x) + 1, step)
    }
    index = pd.MultiIndex.from_tuples(list(rows), names=[*IDENTITY, "generation"])
    frame = pd.DataFrame(list(rows.values()), index, ["mean", "last", "constant"])
    frame.attrs["length"] = window
    return frame


def test_each_runs_own_change_is_found_whatever_its_length():
    rng = np.random.default_rng(0)
    runs = [(200, 61), (150, 101), (300, 221)]
    series = [rng.normal(size=n) + 20 * (np.arange(1, n + 1) >= start) for n, start in runs]
    windows = windows_of(series, window=20, step=10)
    windows.iloc[1, 1] = np.nan
    result = behaviour_change(windows)
    assert result.peaks["generation"].tolist() == [61, 101, 221]
    assert "generation 101" in repr(result)


def test_scores_equal_a_plain_computation_when_the_step_does_not_divide_the_window():
    windows = windows_of(np.random.default_rng(1).normal(size=(3, 60)), window=10, step=4)
    values = windows.to_numpy()[:, :2].reshape(3, -1, 2)
    differences = np.abs(values[:, 3:] - values[:, :-3])
    expected = np.sqrt(((differences / differences.mean(axis=(0, 1))) ** 2).mean(axis=2))
    result = behaviour_change(windows)
    np.testing.assert_allclose(result.scores["change"], expected.ravel())
    np.testing.assert_allclose(result.profile["change"], np.median(expected, axis=0))
    assert result.profile["generation"][0] == 13


def test_the_end_of_progress_on_the_sphere_is_the_largest_change(run_study, tmp_path):
    archive = run_study(tmp_path, algorithms=["standard"], generations=320, runs=10)
    last = archive.sql("SELECT max(evaluations) / 8 AS g FROM progress GROUP BY run ORDER BY run")
    peaks = behaviour_change(window_features(archive)).peaks
    assert (peaks["generation"] - last["g"]).abs().median() < 25
    with pytest.raises(DredesError, match="choose a shorter window"):
        behaviour_change(window_features(archive, window=200))
    with pytest.raises(DredesError, match="window_features"):
        behaviour_change(extract_features(archive))

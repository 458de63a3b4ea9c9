"""The improvement of one algorithm over another, and how sure it is."""

import numpy as np
import pandas as pd

from dredes_analysis.common.errors import DredesError, did_you_mean
from dredes_analysis.querying.archive import Archive
from dredes_analysis.tables.arguments import stored_name
from dredes_analysis.tables.statistics import holm, interval, resampled_means

MEASURES = ("precision", "f_best")
RESOLUTION = 1e-8
AVERAGES = ["average_before", "average_after", "average_improvement", "average_low", "average_high"]


def improvement_table(
    archive: Archive,
    before: str | None = None,
    after: str | None = None,
    measure: str = "precision",
) -> pd.DataFrame:
    """The mean final precision `before` and `after`, and the `improvement` in percent of `before`.

    It pairs each algorithm with its `+guide` twin, or the two that are named, within a study.
    `low` and `high` bound a 95% bootstrap interval; `p_holm` is the rank-sum `p_value` corrected
    for the pair's functions. The `average_` columns describe the means over those functions.

    `measure="f_best"` uses raw values, as Mei's thesis does: where those are negative, a gain shows
    as a negative percentage.

    >>> improvement_table(archive, before="standard", after="active")
    """
    if measure not in MEASURES:
        raise DredesError(f"unknown measure {measure!r}{did_you_mean(measure, MEASURES)}")
    before, after = stored_name(archive, before), stored_name(archive, after)
    table = archive.query("improvement", before=before, after=after, measure=measure)
    if table.empty:
        raise _no_pairs(archive, before, after, measure)
    finals = archive.sql(f"""
        SELECT study, algorithm, dimension, function_id, list({measure} ORDER BY run_id) AS sample,
               if({measure == "f_best"} AND bool_or(maximize), -100, 100) AS scale
        FROM runs WHERE {measure} IS NOT NULL GROUP BY ALL
    """).set_index(["study", "algorithm", "dimension", "function_id"])
    pairs = table.groupby(["study", "algorithm", "after_algorithm", "dimension"])
    # Zero and infinite values are data here, and what they lead to shows in the table.
    with np.errstate(divide="ignore", invalid="ignore"):
        table = table.join(pd.concat(_uncertainty(rows, finals, measure) for _, rows in pairs))
    return table[[*table.columns.drop(AVERAGES), *AVERAGES]]


def _uncertainty(rows: pd.DataFrame, finals: pd.DataFrame, measure: str) -> pd.DataFrame:
    """Intervals and tests for one pair of algorithms. Runs are resampled within each function."""
    from scipy.stats import mannwhitneyu

    means, scales, p_values, repeated = [], [], [], []
    for row in rows.itertuples():
        old, new = (
            finals.loc[row.study, name, row.dimension, row.function_id]
            for name in (row.algorithm, row.after_algorithm)
        )
        samples = old["sample"], new["sample"]
        # A seed for each function keeps its interval the same in any selection.
        random = np.random.default_rng(abs(row.function_id))
        means.append([resampled_means(sample, random) for sample in samples])
        scales.append(old.scale)
        repeated.append(min(map(len, samples)) > 1)
        standings = _standings(np.sign(old.scale) * np.concatenate(samples), measure)
        groups = np.split(standings, [len(samples[0])])
        all_tied = np.ptp(standings) == 0  # for which SciPy gives 1 or NaN, by its version
        p_values.append(1.0 if all_tied else mannwhitneyu(*groups, method="asymptotic").pvalue)
    before, after = np.transpose(means, (1, 2, 0))
    low, high = np.where(repeated, interval(_percent(before, after, np.array(scales))), np.nan)
    average = interval(_percent(before.mean(1), after.mean(1), np.array(scales[0])))
    average_low, average_high = average if all(repeated) and len(set(scales)) == 1 else [np.nan] * 2
    columns = {"low": low, "high": high, "p_value": p_values, "p_holm": holm(p_values)}
    return pd.DataFrame(columns, rows.index).assign(
        average_low=average_low, average_high=average_high
    )


def _standings(losses: np.ndarray, measure: str) -> np.ndarray:
    """The order of the runs, with NaN last and near values tied as in run_standings.sql."""
    distinct, place = np.unique(np.fmin(losses, np.inf), return_inverse=True)
    resolution = RESOLUTION * (1 if measure == "precision" else np.minimum(abs(distinct), 1))
    return np.cumsum(np.diff(distinct, prepend=-np.inf) > resolution)[place]


def _percent(before: np.ndarray, after: np.ndarray, scale: np.ndarray) -> np.ndarray:
    return np.where(before == after, 0, scale * (before - after) / before)


def _no_pairs(archive: Archive, before: str | None, after: str | None, measure: str) -> DredesError:
    if measure == "precision" and len(
        archive.query("improvement", before=before, after=after, measure="f_best")
    ):
        return DredesError(
            "improvement_table needs precisions, and these runs have no known optimum; "
            "measure='f_best' uses their raw values"
        )
    first = repr(before) if before else "an algorithm"
    second = repr(after) if after else "its +guide twin"
    return DredesError(
        f"improvement_table needs {first} and {second} on one function of one study. Name two "
        "different algorithms with before= and after=, or use compare, which also crosses studies"
    )

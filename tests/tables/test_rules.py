"""The six rules of a contest, on random unbalanced archives, for every table in the registry.

Each rule changes an archive in a way that must change nothing, or looks for what must be there.
A dimension is an arena of its own, so one archive holds many random cases and one call tests all.
"""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from known_runs import Run, write

import dredes_analysis as da
from dredes_analysis import tables

CASES = range(1, 9)  # dimensions; the even ones have no known optimum
BUDGETS = [24, 48, 120]
ENTRANTS = [("one", "standard"), ("one", "standard+guide"), ("two", "de"), ("three", "pso")]
QUERIES = ["best_algorithm", "speedup", "hardest_functions", "wasted_evaluations"]
MEASURES = {
    # The thesis's layouts only rearrange other tables.
    **{name: table for name, table in tables.TABLES.items() if not name.startswith("thesis")},
    **{name: lambda archive, name=name: archive.query(name) for name in QUERIES},
    "compare": lambda archive: da.compare(archive, pairs="all"),
    "restarts": lambda archive: da.ecdf(archive, restarts=True),
}

KEYS = ["dimension", "contest", "tier", "function_id", "instances", "entrant", "other_entrant"]
KEYS += ["after_entrant", "baseline", "run_id", "target", "budget", "generation"]
KEYS += ["sampled_dimension"]
# What describes the sample and its uncertainty, which more runs may change.
SAMPLING = ["runs", "other_runs", "successes", "iterations", "weight", "std", "low", "high"]
SAMPLING += ["geometric_std", "geometric_low", "geometric_high", "average_low", "average_high"]
SAMPLING += ["q25", "median", "q75", "median_evaluations", "median_last_hit", "cross"]
SAMPLING += ["cross_per_dimension", "cross_share", "z", "p_value", "p_holm", "outcome", "winner"]
# Raw values themselves, which move with the objective.
VALUES = ["value", "loss", "mean", "low", "high", "minimum", "q25", "median", "q75", "maximum"]
SHOWS_VALUES = {"run_scores", "fixed_budget", "final_values", "convergence"}
# These describe each entrant's own runs as they are, however long, and set nobody against another.
OWN_RUNS = {"targets_hit", "final_values", "series_over_time", "dimension_frequency", "cpu_time"}
OWN_RUNS |= {"wasted_evaluations"}
# As in COCO, these charge a run what it spent, and let restarts make up for a shorter budget.
RESTARTING = {"expected_running_time", "ert_scaling", "ert_table", "restarts"}


def random_run(random, dimension, instance, budget, speed):
    """It stops at its budget, or earlier by its own rule, or is cut off without a stated budget."""
    ending = random.choice(["budget", "own rule", "unknown"], p=[0.5, 0.2, 0.3])
    length = budget - 4 * (ending == "own rule") * random.integers(1, 4)
    distance = 10 ** (2 - speed * np.arange(length) / 12 + random.normal(0, 0.5, length))
    optimum = 8.0 * instance
    values = optimum + np.round(distance * 2**30) / 2**30  # so that adding an offset is exact
    f_opt = optimum if dimension % 2 else None
    return Run(values, f_opt, budget=None if ending == "unknown" else budget, instance=instance)


def some(random, count):
    """Most of 1 ... count, and always 1."""
    return [1, *(n for n in range(2, count + 1) if random.random() < 0.7)]


@cache
def random_cells():
    random, cells = np.random.default_rng(12), {}
    for dimension in CASES:
        for entrant in ENTRANTS:
            budget, instances = int(random.choice(BUDGETS)), some(random, 3)
            for function_id in some(random, 2):
                speed = random.uniform(0.1, 0.6)
                cells[*entrant, dimension, function_id] = [
                    random_run(random, dimension, instance, budget, speed)
                    for instance in instances
                    for _ in range(random.integers(1, 3))
                ]
    return cells


def given(runs):
    return max(run.budget or len(run.values) for run in runs)


def with_more_budget(cells):
    """In each dimension, an entrant with the most evaluations gets more, and finds the optimum."""
    changed = dict(cells)
    for dimension in CASES[::2]:
        arena = {cell: runs for cell, runs in cells.items() if cell[2] == dimension}
        budgets = {cell[:2]: given(runs) for cell, runs in arena.items()}
        if list(budgets.values()).count(most := max(budgets.values())) == 1:
            for cell, runs in arena.items():
                if budgets[cell[:2]] == most:
                    changed[cell] = [extended(run, most) for run in runs]
    return changed


def extended(run, budget):
    values = [*run.values, *[run.values[-1]] * (budget - len(run.values)), *[run.f_opt + 1e-6] * 80]
    return replace(run, values=values, budget=budget + 80)


def with_repeats(cells):
    """Each entrant repeats its runs on the first instance of the first function twice more."""
    return {
        cell: runs + 2 * [run for run in runs if run.instance == 1 and cell[3] == 1]
        for cell, runs in cells.items()
    }


def with_offsets(cells):
    return {
        cell: [
            replace(run, values=run.values - (run.f_opt is None) * 450 * cell[3] * run.instance)
            for run in runs
        ]
        for cell, runs in cells.items()
    }


def with_bystanders(cells):
    """One entrant is brief, one has a single instance of a single function, and one was cut off."""
    changed = dict(cells)
    for (study, algorithm, dimension, function_id), runs in cells.items():
        # Copies of runs leave the best and the first values on an instance as they were.
        if algorithm == "de":
            brief = [replace(run, values=run.values[:4], budget=None) for run in runs]
            changed["new", "brief", dimension, function_id] = brief
            changed["new", "stopped", dimension, function_id] = [replace(runs[0], cut_off=True)]
        if (algorithm, function_id) == ("pso", 1):
            narrow = replace(runs[0], values=runs[0].values[:12], budget=None)
            changed["new", "narrow", dimension, 1] = [narrow]
        changed[study, algorithm, dimension, function_id] = [
            *runs,
            replace(runs[0], values=runs[0].values[:8] - 1e-3 * (dimension % 2 == 0), cut_off=True),
        ]
    return changed


@pytest.fixture(scope="module")
def measure(tmp_path_factory):
    """`measure(name, change)`: a table of the random archive after a change to its runs."""

    @cache
    def archive(change):
        cells = change(random_cells()) if change else random_cells()
        return write(tmp_path_factory.mktemp("rules"), cells)

    return cache(lambda name, change=None: MEASURES[name](archive(change)))


def assert_rows_stay(before, after, ignored=()):
    """Each row from before is among those after, apart from the ignored columns."""
    assert len(before)
    keys = [key for key in KEYS if key in before and key not in ignored]
    met = before.reset_index(names="row").merge(after, "inner", keys, suffixes=("", " after"))
    same = pd.Series(True, met.index)
    for column in before.columns.drop([*keys, *ignored], errors="ignore"):
        old, new = met[column], met[f"{column} after"]
        if pd.api.types.is_float_dtype(old):
            same &= np.isclose(old, new.astype(float), rtol=1e-9, atol=1e-12, equal_nan=True)
        else:
            same &= (old.astype(str) == new.astype(str)) | (old.isna() & new.isna())
    lost = before.drop(met["row"][same])
    assert lost.empty, f"{lost.iloc[0]}\nbecame\n{met[met['row'] == lost.index[0]].T}"


def ranked(table):
    return table[table.left_out.isna()] if "left_out" in table else table


def with_rivals(table):
    """Whoever has no rival is judged at its own budget, which either may change."""
    return table[~table.contest.str.endswith("alone")] if "contest" in table else table


def own_budgets(table, column="entrant"):
    budgets = {(cell[1], cell[2]): given(runs) for cell, runs in random_cells().items()}
    return np.array([budgets[key] for key in zip(table[column], table.dimension, strict=True)])


def test_the_cases_are_unbalanced_and_the_exemptions_name_measures(measure):
    assert measure("contests").tiers.max() > 1 and len(measure("contests")) > 2 * len(CASES)
    assert measure("final_values", with_more_budget).evaluations.max() > max(BUDGETS)
    assert set(MEASURES) >= OWN_RUNS | RESTARTING | SHOWS_VALUES


@pytest.mark.parametrize("name", sorted(MEASURES.keys() - OWN_RUNS - RESTARTING))
def test_equal_budgets(measure, name):
    table = ranked(measure(name))
    for side in table.filter(regex="^(other_|after_)?entrant$") if "budget" in table else []:
        assert (table.budget <= own_budgets(table, side)).all()
    if name == "speedup":  # An entrant is not its own rival.
        table = table[table.entrant != table.baseline]
    # Evaluations that no rival was given decide nothing. They cost time, and end curves later.
    ignored = ["cpu_speedup", "median_evaluations", "cross", "cross_per_dimension", "cross_share"]
    ignored += ["contest", "main", "contest_id"]  # the larger of two contests comes first
    if "tier" not in table and "budget" in table and name not in ("compare", "improvement"):
        table = table[table.budget < own_budgets(table)]  # A curve's last point is its end.
    assert_rows_stay(with_rivals(table), measure(name, with_more_budget), ignored)


@pytest.mark.parametrize("name", MEASURES)
def test_equal_ground_and_no_offsets(measure, name):
    """Each instance gets an offset of its own, which raw values of other instances would show."""
    before, after = measure(name), measure(name, with_offsets)
    assert len(before) == len(after)
    # Where optima are known nothing has changed, so not even a last bit may differ.
    known = [table[table.dimension % 2 == 1] for table in (before, after)]
    pd.testing.assert_frame_equal(*known, check_exact=True)
    ignored = []
    if name in SHOWS_VALUES:
        ignored = [*VALUES, "std", *before.filter(like="geometric")]
        # Raw values move, but alike for all that are shown side by side.
        value = "value" if "value" in before else "mean"
        moves = (after[value] - before[value]).round(6)
        panels = before.filter(["dimension", "function_id", "instances", "instance"])
        assert (moves.groupby([panels[key] for key in panels], dropna=False).nunique() == 1).all()
        assert moves.abs().max() >= 450
    assert_rows_stay(before, after, ignored)


@pytest.mark.parametrize("name", MEASURES)
def test_an_aggregate_covers_the_same_functions_for_everybody(measure, name):
    table, cells = measure(name), random_cells()
    if "function_id" in table or "entrant" not in table or name == "speedup":
        return  # Its rows are single functions, or pairs on the functions that both ran.
    functions = measure("contests").set_index("contest").function_ids
    for row in ranked(table).itertuples():
        for function_id in functions[row.contest]:
            assert (row.study, row.algorithm, row.dimension, function_id) in cells


@pytest.mark.parametrize("name", MEASURES)
def test_equal_weight(measure, name):
    assert_rows_stay(measure(name), measure(name, with_repeats), SAMPLING)


@pytest.mark.parametrize("name", MEASURES)
def test_no_bystanders(measure, name):
    before, after = ranked(measure(name)), measure(name, with_bystanders)
    # Contests are numbered anew, and a larger family of tests is corrected more.
    ignored = ["contest", "tier", "main", "tiers", "entrants", "cut_off_runs"]
    ignored += ["tests", "p_holm", "runs_needed", "winner"]
    if name in ("compare", "ert_table"):
        ignored += ["outcome"]
    if name == "ert_table":  # Its default reference is the quickest of all, newcomers included.
        ignored += ["reference", "reference_ert", "ratio", "dispersion", "family"]
        ignored += ["budget", "effect", "p_value"]
    if name == "ert_scaling":  # It is fitted on the most instances that are shared with anybody.
        ignored += ["exponent"]
    assert_rows_stay(with_rivals(before), after, ignored)
    if "entrant" in after and name not in ("entrants", "rank"):
        assert "stopped" not in set(after.entrant)


@pytest.mark.parametrize("name", ["rank", "entrants"])
def test_nobody_vanishes(measure, name):
    table = measure(name, with_bystanders)
    everybody = {(cell[1], cell[2]) for cell in with_bystanders(random_cells())}
    assert set(zip(table.entrant, table.dimension, strict=True)) == everybody
    assert set(table.left_out[table.entrant == "stopped"]) == {"all its runs were cut off"}
    if name == "rank":
        assert (table.mean_rank.isna() == table.left_out.notna()).all()


@pytest.mark.parametrize("name", MEASURES)
def test_no_empty_claims(measure, name):
    table = measure(name, with_bystanders)
    if "mean_rank" in table or "rank" in table or name == "best_algorithm":
        sizes = measure("contests", with_bystanders).set_index("contest").entrants
        assert (ranked(table).contest.map(sizes) > 1).all()
    if "outcome" in table:  # No entrant has more than two functions, or six runs on one.
        assert not (table.outcome == "undecided").any() or "runs_needed" in table
        assert table.outcome.isin(["too few runs", "too few functions"]).any()
    if "runs_needed" in table and "other_runs" in table:
        hopeless = table[np.maximum(table.runs, table.other_runs) < 4].dropna(subset="effect")
        assert set(hopeless.outcome) == {"too few runs"} and (hopeless.runs_needed > 3).all()

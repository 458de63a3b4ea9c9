"""Evaluations to 1e-8 of `active+auto` and pycma, against `active`, on problems of every kind.

    python benchmarks/subspaces.py                  # a small sample
    python benchmarks/subspaces.py --full           # the table of docs/thesis.md
    python benchmarks/subspaces.py --full --rows noise --archive kept --by-function

A factor is the ERT of `active` over the entrant's, so above 1 is better. Where only one of them
solves a function, the other is charged as if its next evaluation had succeeded, which understates
the gap. All entrants have the same name in a study of their own, and so the same starts and seeds.
"""

import argparse
import tempfile
from typing import NamedTuple

import numpy as np
import pandas as pd

import dredes_analysis as da
import runner

TARGET = 1e-8
FIRST_INSTANCE = 101  # `auto` was developed on instances below 20
BBOB = tuple(range(1, 25))
UNIMODAL = (1, 2, 6, 8, 10, 11, 12, 14)


class Row(NamedTuple):
    problems: list
    dimension: int = 40
    budget_per_dim: int = 2_500
    instances: int = 5
    functions: tuple = ()  # positions among the problems; all by default
    for_pycma: tuple = (1, 2, 8, 10)  # on one instance, since it takes ten times as long
    bounded: bool = False
    has_controls: bool = False
    first_instance: int = FIRST_INSTANCE


def embedded(functions=BBOB, **settings):
    return [runner.Embedded(function=function, **settings) for function in functions]


def staircase(x):
    """Whole numbers along 5 directions."""
    basis = runner.Embedded(function=1, directions=5, rotated=True).basis(FIRST_INSTANCE, 40)
    return (np.round(4 * (x @ basis.T - 1)) ** 2).sum(axis=1)


def partly_whole(x):
    """5 smooth variables, and 5 that count only as whole numbers."""
    return ((x[:, :5] - 1) ** 2).sum(axis=1) + (np.round(x[:, 5:10] - 2) ** 2).sum(axis=1)


ROWS = {
    "5 of 40, axes": Row(embedded(directions=5)),
    "5 of 40, rotated": Row(embedded(directions=5, rotated=True), has_controls=True),
    "5 of 40, rotated, bounded": Row(
        embedded(directions=5, rotated=True), functions=UNIMODAL, for_pycma=(), bounded=True
    ),
    "5 of 200, rotated": Row(
        embedded(directions=5, rotated=True),
        dimension=200,
        budget_per_dim=500,
        instances=1,
        functions=(1, 2, 8, 10),
        for_pycma=(1,),
    ),
    "20 of 40, rotated": Row(embedded(directions=20, rotated=True), instances=3),
    "weak": Row(
        [
            problem
            for weak in (1e-2, 1e-4, 1e-6)
            for problem in embedded((1, 6, 8, 10, 14), directions=5, rotated=True, weak=weak)
        ],
        instances=3,
        for_pycma=(1, 8, 14),
    ),
    "plateaus": Row(
        [
            *embedded([7], directions=5),
            *embedded([7], directions=5, rotated=True),
            *embedded([7], directions=10, rotated=True),
            runner.Problem(name="staircase", objective=staircase, batch=True, f_opt=0),
            runner.Problem(name="partly whole", objective=partly_whole, batch=True, f_opt=0),
        ],
        for_pycma=(1, 2, 4),
    ),
    "BBOB, 10-D": Row(embedded(), dimension=10),
    "BBOB, 40-D": Row(embedded(), instances=3),
    "noise": Row(
        [
            problem
            for noise in ({"noise": 0.1}, {"noise": 1.0}, {"additive_noise": 0.01})
            for rotated in (False, True)
            for problem in embedded((1, 8, 10), directions=5, rotated=rotated, **noise)
        ],
        budget_per_dim=500,
        for_pycma=(1, 5, 9, 16),
        first_instance=111,  # 101 to 105 served to choose λ under noise
    ),
}
SAMPLE = {
    name: ROWS[name]._replace(functions=(1, 8, 10), instances=2, for_pycma=(1,))
    for name in ("5 of 40, axes", "5 of 40, rotated", "20 of 40, rotated", "BBOB, 10-D", "noise")
}


def pycma(problem, rng, diagonal_decoding):
    import cma

    while True:
        options = {"seed": int(rng.integers(1, 2**31)), "verbose": -9, "tolfun": 1e-12}
        options["CMA_diagonal_decoding"] = diagonal_decoding
        es = cma.CMAEvolutionStrategy(rng.uniform(-4, 4, problem.dimension), 2.0, options)
        while not es.stop():
            points = es.ask()
            es.tell(points, problem(np.array(points)).tolist())


# What larger populations give without any reduction, and what knowing the subspace would give.
TOLD = "active+ipop in 5-D"
CONTROLS = {"active+ipop": {"modules": "active+ipop"}, TOLD: {"modules": "active+ipop"}}
ENTRANTS = {
    "active": {"modules": "active"},
    "active+auto": {"modules": "active+auto"},
    "pycma": {"optimizer": pycma, "options": {"diagonal_decoding": 0}},
    "pycma, diagonal decoding": {"optimizer": pycma, "options": {"diagonal_decoding": 1}},
    **CONTROLS,
}


def results(name, row, entrant, folder):
    """A row for each function: its evaluations, successes, CPU seconds and final precision."""
    is_pycma = "optimizer" in ENTRANTS[entrant]
    if (is_pycma and not row.for_pycma) or (entrant in CONTROLS and not row.has_controls):
        return None
    if entrant == TOLD:
        row = row._replace(dimension=5, budget_per_dim=row.budget_per_dim * row.dimension // 5)
    instances = 1 if is_pycma else row.instances
    study = runner.Study(
        name=f"{entrant} on {name}",
        algorithms=[runner.Algorithm(name="entrant", **ENTRANTS[entrant])],
        problems=row.problems,
        functions=(row.for_pycma if is_pycma else row.functions) or None,
        dimensions=[row.dimension],
        instances=range(row.first_instance, row.first_instance + instances),
        runs=1,
        budget_per_dim=row.budget_per_dim,
        target=TARGET,
        bounded=row.bounded,
        thin_after=100,
    )
    runs = runner.run(study, folder).select(study=study.name, function_id=study.function_ids)
    return runs.sql(
        "SELECT function_name, instance, evaluations, cpu_seconds, precision FROM runs"
    ).set_index(["function_name", "instance"])


def factors(reference, entrant):
    """For each function, on the instances that both ran."""

    def by_function(runs):
        runs = runs.assign(
            solved=runs.precision <= TARGET, digits=np.log10(runs.precision.clip(TARGET))
        )
        sums = runs.groupby("function_name", sort=False).agg(
            {"evaluations": "sum", "cpu_seconds": "sum", "solved": "sum", "digits": "mean"}
        )
        sums[["evaluations", "cpu_seconds"]] /= sums[["solved"]].clip(1).to_numpy()
        return sums

    theirs, ours = by_function(reference.loc[entrant.index]), by_function(entrant)
    return pd.DataFrame(
        {
            "ert": ours.evaluations,
            "factor": theirs.evaluations / ours.evaluations,
            "cpu": theirs.cpu_seconds / ours.cpu_seconds,
            "digits": theirs.digits - ours.digits,
            "solved": ours.solved,
            "active": theirs.solved,
        }
    )


def summary(name, table):
    if name == "noise":
        gained = table.digits
        return f"{len(table)} | {gained.mean():+.2f} digits | {gained.min():+.2f} digits | | |"
    table = table[(table.solved > 0) | (table.active > 0)]
    if table.empty:
        return "0 | neither solves | | | |"
    factor, cpu = np.exp(np.log(table[["factor", "cpu"]]).mean())
    lost, gained = (table.solved == 0).sum(), (table.active == 0).sum()
    worst = f"{table.factor.min():.2f} ({table.factor.idxmin().partition(' of')[0]})"
    return f"{len(table)} | {factor:.2f} | {worst} | {lost} / {gained} | {cpu:.2f} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--full", action="store_true")
    parser.add_argument("--rows", nargs="+", choices=ROWS)
    parser.add_argument("--entrants", nargs="+", choices=ENTRANTS, default=list(ENTRANTS)[1:])
    parser.add_argument("--archive", help="keep the runs here, and make only those that it lacks")
    parser.add_argument("--by-function", action="store_true")
    parser.add_argument("--jobs", type=int, default=1)
    given = parser.parse_args()
    rows = ROWS if given.full or given.rows else SAMPLE
    print("| Problems | Entrant | Functions | Factor | Worst | Lost / gained | CPU factor |")
    print("|---|---|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as scratch, da.workers(jobs=given.jobs):
        folder = given.archive or scratch
        for name in given.rows or rows:
            reference = results(name, rows[name], "active", folder)
            for entrant in given.entrants:
                if (runs := results(name, rows[name], entrant, folder)) is None:
                    continue
                table = factors(reference, runs)
                print(f"| {name} | {entrant} | {summary(name, table)}", flush=True)
                if given.by_function:
                    print(table.round(2).to_string(), flush=True)


if __name__ == "__main__":
    main()

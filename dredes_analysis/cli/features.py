"""`dredes features`"""

from typing import Annotated

import typer

import dredes_analysis as da
from dredes_analysis.cli.options import Jobs, Scheduler, selecting
lazy from dredes_analysis.features.choice import common_evaluations
lazy from dredes_analysis.features.sets import EVALUATION_SETS

commands = typer.Typer()

SETS = "dynamics (the default), paper32 or tsfresh; for any optimiser values, search or landscape."


@commands.command()
@selecting
def features(
    archive: da.Archive,
    feature_sets: Annotated[list[str] | None, typer.Argument(help=SETS)] = None,
    length: Annotated[int, typer.Option(help="The first generations to describe.")] = 100,
    evaluations: Annotated[
        int | None,
        typer.Option(
            help="The first evaluations, for values, search and landscape; at most 600 by default."
        ),
    ] = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Extract features into the archive, as the table `features`. It resumes."""
    names = feature_sets or ["dynamics"]
    if evaluations is None and EVALUATION_SETS.keys() & names:
        evaluations = common_evaluations(archive.batches())
    with da.workers(jobs, scheduler):
        runs = da.cache_features(archive, names, length, evaluations=evaluations)
    spans = (
        f"{name} at {evaluations} evaluations"
        if name in EVALUATION_SETS
        else f"{name} at length {length}"
        for name in names
    )
    print(f"The archive has {' and '.join(spans)} for {runs:,} runs.")

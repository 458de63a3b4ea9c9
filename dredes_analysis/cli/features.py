"""`dredes features`"""

from typing import Annotated

import typer

import dredes_analysis as da
from dredes_analysis.cli.options import Jobs, Scheduler, selecting

commands = typer.Typer()


@commands.command()
@selecting
def features(
    archive: "da.Archive",
    feature_set: Annotated[str, typer.Argument(help="dynamics, paper32 or tsfresh.")] = "dynamics",
    length: Annotated[int, typer.Option(help="The first generations to describe.")] = 100,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Extract time-series features into the archive, as the table `features`. It resumes."""
    with da.workers(jobs, scheduler):
        runs = da.cache_features(archive, feature_set, length)
    print(f"The archive has {feature_set} at length {length} for {runs:,} runs.")

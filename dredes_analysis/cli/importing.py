"""`dredes import`"""

from pathlib import Path
from typing import Annotated

import typer

import dredes_analysis as da
from dredes_analysis.cli.options import DEFAULT, ArchiveFolder

commands = typer.Typer()


@commands.command("import")
def import_(
    path: Annotated[Path, typer.Argument(help="A folder, .zip, .tgz, CSV or Parquet file.")],
    study: Annotated[str | None, typer.Option(show_default="the path's name")] = None,
    algorithm: Annotated[str | None, typer.Option(help="Where the files name none.")] = None,
    suite: Annotated[str | None, typer.Option(help="Where the files name none.")] = None,
    function: Annotated[str | None, typer.Option(help="Where the files name none.")] = None,
    dimension: Annotated[int | None, typer.Option(help="Where the files name none.")] = None,
    f_opt: Annotated[float | None, typer.Option(help="The optimal value.")] = None,
    maximize: Annotated[bool | None, typer.Option("--maximize/--minimize")] = None,
    archive: ArchiveFolder = DEFAULT,
) -> None:
    """Import IOHprofiler, COCO, pycma, CSV or Parquet files. Importing twice adds nothing."""
    print(
        da.import_runs(
            path,
            archive,
            study,
            algorithm=algorithm,
            suite=suite,
            function=function,
            dimension=dimension,
            f_opt=f_opt,
            maximize=maximize,
        )
    )

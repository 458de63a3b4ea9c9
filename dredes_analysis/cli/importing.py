"""`dredes import`"""

from pathlib import Path
from typing import Annotated

import typer

import dredes_analysis as da
from dredes_analysis.cli.options import DEFAULT, ArchiveFolder
from dredes_analysis.common.errors import DredesError

commands = typer.Typer()


@commands.command("import")
def import_(
    path: Annotated[Path, typer.Argument(help="A folder, a packed file, or a single file.")],
    study: Annotated[
        str | None, typer.Option(help="The study to add to.", show_default="the path's name")
    ] = None,
    algorithm: Annotated[str | None, typer.Option(help="Replaces the files' names.")] = None,
    suite: Annotated[str | None, typer.Option(help="Replaces the files' suite.")] = None,
    function: Annotated[str | None, typer.Option(help="Where the files name none.")] = None,
    dimension: Annotated[int | None, typer.Option(help="Where the files name none.")] = None,
    f_opt: Annotated[float | None, typer.Option(help="The optimal value.")] = None,
    maximize: Annotated[
        bool | None, typer.Option("--maximize/--minimize", help="Where the files do not say.")
    ] = None,
    budget: Annotated[
        int | None, typer.Option(help="The evaluations of a run, where a table has no count.")
    ] = None,
    column: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=HEADING", help='Such as f_best="Best Cost". May be repeated.'),
    ] = None,
    archive: ArchiveFolder = DEFAULT,
) -> None:
    """Import tables, IOHprofiler, COCO or pycma files. Importing twice adds nothing."""
    columns: dict[str, list[str]] = {}
    for text in column or ():
        name, _, heading = text.partition("=")
        if not heading:
            raise DredesError(f"cannot read --column {text!r}; expected NAME=HEADING")
        columns.setdefault(name, []).append(heading)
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
            budget=budget,
            columns=columns,
        )
    )

"""The commands that look after an archive."""

from pathlib import Path
from typing import Annotated, Any

import typer

import dredes_analysis as da
from dredes_analysis.cli.options import DEFAULT, ArchiveFolder, with_selection_flags

commands = typer.Typer()


@commands.command()
def verify(
    repair: Annotated[bool, typer.Option("--repair", help="Set bad files aside.")] = False,
    archive: ArchiveFolder = DEFAULT,
) -> None:
    """Check checksums, settings, duplicates, and missing and stray files."""
    print(result := da.verify(archive, repair=repair))
    raise typer.Exit(0 if result.ok else 1)


@commands.command()
@with_selection_flags
def merge(
    selection: dict[str, Any],
    sources: Annotated[list[Path], typer.Argument(help="Archives, as folders or packed files.")],
    archive: ArchiveFolder = DEFAULT,
) -> None:
    """Add the runs of other archives, or a selection of them. Conflicts are refused beforehand."""
    print(f"Added {da.merge(sources, archive, **selection):,} runs to {archive}.")


@commands.command()
def compact(archive: ArchiveFolder = DEFAULT) -> None:
    """Join small files, and drop duplicate runs and outdated features."""
    print("Compacted {:,} batches into {:,}.".format(*da.compact(archive)))


@commands.command()
def remove(
    study: str,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")] = False,
    archive: ArchiveFolder = DEFAULT,
) -> None:
    """Delete a study and all its runs."""
    if not yes:
        typer.confirm(f"Delete the study {study!r} from {archive}?", abort=True, err=True)
    da.remove_study(study, archive)
    print(f"Removed the study {study!r}.")

"""`dredes export`"""

import typer

commands = typer.Typer()

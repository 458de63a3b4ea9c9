"""The `dredes` command. Each subcommand is a thin call of the Python API."""

from dredes_analysis.cli import archive, exporting, features, importing, reports, tables, upkeep
from dredes_analysis.cli.process import new_app, run_app

app = new_app()
for module in (archive, tables, reports, features, importing, exporting, upkeep):
    app.add_typer(module.commands)


@app.callback()
def dredes() -> None:
    """Query and analyse an archive of optimiser runs. `python -m runner` makes such runs."""


def main() -> None:
    run_app(app, "dredes")

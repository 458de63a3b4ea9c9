"""Which study imported runs go to, and which of them the archive has already."""

from collections.abc import Collection
from pathlib import Path

from dredes_analysis.importers.saving import SOURCE
from dredes_analysis.store import layout
from dredes_analysis.store.studies import read_study, study_names
from dredes_analysis.store.writing import stored_runs


def choose_studies(root: Path, name: str, suites: Collection[str]) -> dict[str, str]:
    """The study for each suite: `name` where that is free or holds the suite, else NAME-SUITE.

    The answer is the same after a part of the import was written, so a repeat finishes it.
    """
    held = read_study(root, name).settings.get("suite")
    if held is None and len(suites) == 1:
        (suite,) = suites
        if f"{name}-{suite}" not in study_names(root):
            held = suite
    return {suite: name if suite == held else f"{name}-{suite}" for suite in sorted(suites)}


def held_runs(root: Path, studies: Collection[str] | None) -> dict[str, str]:
    """The study that holds each fingerprint, among `studies` or else all imported ones."""
    if (root / layout.FORMAT_FILE).exists():
        layout.check_format(root)
    if studies is None:
        studies = [
            name
            for name in study_names(root)
            if read_study(root, name).settings.get("source") == SOURCE
        ]
    return {
        fingerprint: cell.study
        for cell in layout.cells(root / "runs", {"study": studies})
        for fingerprint in stored_runs(root, cell).values()
    }

"""Removing a study. It is safe to interrupt."""

import shutil
from pathlib import Path

from dredes_analysis.common.errors import DredesError, did_you_mean
from dredes_analysis.common.files import write_atomically
from dredes_analysis.store import layout, studies
from dredes_analysis.store.batches import batches_in
from dredes_analysis.store.schema import TABLES

# Each has a folder for a study. The settings go last, with the mark that hides the study.
FOLDERS = (layout.PENDING, *TABLES, "features", "studies")


def remove_study(root: Path, name: str) -> None:
    known = sorted({name for top in FOLDERS for name in studies.study_names(root, top)})
    if name not in known:
        raise DredesError(f"the archive {root} has no study {name!r}{did_you_mean(name, known)}")
    folders = [studies.study_folder(root, name, top) for top in FOLDERS]
    for link in filter(Path.is_symlink, folders):
        raise DredesError(
            f"{link} links to files that another archive may use; delete the study's links "
            "yourself, or remove it where it is stored"
        )
    write_atomically(studies.study_folder(root, name) / studies.REMOVAL_MARK, b"")
    for cell in layout.cells(root / "runs", {"study": [name]}):
        with layout.locked(root, cell.folder):  # waits for a write that began before the mark
            for batch in batches_in(root, cell):
                batch.delete()
    for folder in filter(Path.exists, folders):
        shutil.rmtree(folder)

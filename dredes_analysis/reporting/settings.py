"""The last chapter: what it takes to repeat the runs and the report."""

import json
import platform
from importlib.metadata import version
from typing import Any

import pandas as pd

from dredes_analysis.querying.archive import Archive
from dredes_analysis.querying.result_cache import LIBRARIES
from dredes_analysis.reporting.content import Chapter, Content, Table
from dredes_analysis.reporting.scope import SEED
from dredes_analysis.store import FIRST_NAMED_FUNCTION

RUNS = f"""
    SELECT study, dimension, algorithm, count(*) AS runs,
           array_to_string([f[2] FOR f IN list_sort(list(DISTINCT (function_id, label)))], ' ')
               AS functions,
           array_to_string(list_sort(list(DISTINCT instance)), ' ') AS instances,
           max(generations) AS most_generations, max(evaluations) AS most_evaluations
    FROM (
        SELECT *, coalesce(
            if(function_id >= {FIRST_NAMED_FUNCTION}, function_name, NULL), function_id::VARCHAR
        ) AS label
        FROM runs
    )
    GROUP BY study, dimension, algorithm ORDER BY ALL
"""


def settings_chapter(archive: Archive, *more: Table) -> Chapter:
    studies = archive.studies().items()
    settings = pd.DataFrame(
        [
            (name, key, _text(value))
            for name, each in studies
            for key, value in each.settings.items()
        ],
        columns=["study", "setting", "value"],
    )
    libraries = {name: version(name) for name in ("dredes", *LIBRARIES)}
    used = [(f"study {name}", each.versions) for name, each in studies]
    used.append(("this report", {"python": platform.python_version(), **libraries}))
    versions = pd.DataFrame(
        [(user, *library) for user, known in used for library in sorted(known.items())],
        columns=["used_by", "library", "version"],
    )
    notes = [
        "A study's seed is among its settings, and each run's is in the column “seed” of runs.",
        f"Folds, forests, samples and t-SNE use the seed {SEED}; bootstrap seeds are fixed too.",
        f"The fingerprint of these runs is {archive.fingerprint()}.",
    ]
    if archive.selection:
        notes.append(f"They are the selection {_text(archive.selection)} of their archive.")
    blocks = [
        Table("runs", "The runs", archive.sql(RUNS)),
        Table("settings", "Settings of each study", settings),
        Table("versions", "Versions", versions),
        *more,
    ]
    return Chapter("Repeating this", {"Settings, seeds and versions": Content(blocks, notes=notes)})


def _text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)

"""The last chapter: what it takes to repeat the runs and the report."""

import json
import platform
import shlex
from importlib.metadata import version
from typing import Any

import pandas as pd

from dredes_analysis.common.files import checksum
from dredes_analysis.querying.archive import Archive
from dredes_analysis.querying.result_cache import LIBRARIES, ResultCache
from dredes_analysis.reporting.content import Chapter, Content, Listing, Table, slug
from dredes_analysis.reporting.scope import SEED
from dredes_analysis.reporting.wording import listed
from dredes_analysis.store import FIRST_NAMED_FUNCTION, RUNNER, study_file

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
        FROM run_labels
    )
    GROUP BY study, dimension, algorithm ORDER BY ALL
"""
# What each run found and when, without its CPU time, which no repeat reproduces.
OUTCOMES = """
    SELECT study, algorithm, dimension, function_id, instance, run, evaluations, f_best,
           improvements, moments
    FROM run_labels LEFT JOIN (
        SELECT run_id, count(*) AS improvements, sum(evaluations)::VARCHAR AS moments
        FROM progress GROUP BY ALL
    ) USING (run_id)
    ORDER BY ALL
"""
FLAGS = {"study", "algorithm", "function_id", "dimension", "instance"}


def repeating_chapter(archive: Archive, *more: Table, command: str = "report") -> Chapter:
    sections = ResultCache(archive).get(
        "repeating",
        lambda: {"Commands": _commands(archive, command), "Settings": _settings(archive)},
        selection=archive.selection,
        command=command,
    )
    if more:
        sections["Time taken"] = Content(more)
    return Chapter("Repeating this", sections)


def _commands(archive: Archive, command: str) -> Content:
    studies = archive.studies()
    run = [name for name, study in studies.items() if study.settings.get("source") == RUNNER]
    outcomes = archive.sql(OUTCOMES)
    files = [
        Listing(
            f"{number}-{slug(name)}.toml",
            f"The study {name}",
            study_file(name, studies[name].settings, outcomes[outcomes["study"] == name]),
        )
        for number, name in enumerate(run, start=1)
    ]
    folder = ["--archive", "repeated"]
    lines = [["python", "-m", "runner", file.name, *folder] for file in files]
    flags = [
        f"--{key.removesuffix('_id')}={value}"
        for key, values in archive.selection.items()
        for value in values
        if key in FLAGS
    ]
    lines.append(["dredes", command, *folder, *flags])
    script = Listing(
        "repeat.sh", "The commands", "".join(f"{shlex.join(line)}\n" for line in lines)
    )
    fingerprint = checksum(outcomes.to_csv(lineterminator="\n").encode())
    notes = [
        f"The fingerprint of these runs is {fingerprint}. It covers what each run found and when, "
        "but not the time that it took, so the report of an exact repeat shows the same one. "
        "Another processor or library version can change a run's last digits, and with them the "
        "fingerprint."
    ]
    if others := [name for name in studies if name not in run]:
        notes.append(
            f"The runs of {listed(others)} were recorded or imported. Bring them into the archive "
            "“repeated” in the same way, or copy them there with “dredes merge”."
        )
    return Content([*files, script], notes=notes)


def _settings(archive: Archive) -> Content:
    studies = archive.studies().items()
    settings = pd.DataFrame(
        [
            (name, key, _text(value))
            for name, each in studies
            for key, value in each.settings.items()
            if value is not None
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
    ]
    if archive.selection:
        notes.append(f"The runs are the selection {_text(archive.selection)} of their archive.")
    blocks = [
        Table("runs", "The runs", archive.sql(RUNS)),
        Table("settings", "Settings of each study", settings, open=False),
        Table("versions", "Versions", versions, open=False),
    ]
    return Content(blocks, notes=notes)


def _text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)

"""Naming each run's algorithm and function, so that no two settings are pooled unawares."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cache

from dredes_analysis.common.packed import path_parts
from dredes_analysis.importers.files import without_ending
from dredes_analysis.importers.likeness import curve_of
from dredes_analysis.importers.reading import (
    FILE,
    FOLDER,
    SHEET,
    FoundRun,
    Options,
    Question,
    Reading,
)
from dredes_analysis.store import Labels, id_and_name, instance_number, plain_name, recognise

# Parts of a name that only tell one repetition from another, such as seed3 or a time.
_REPETITION = re.compile(
    r"(?i)[-_ ]*((?<![a-z])(run|seed|rep|repeat|repetition|trial|try|batch|job|task|part|machine"
    r"|node|worker)[-_ =]?\d+(of\d+)?|(?<!\d)20\d\d-?\d\d-?\d\d([-_T ]?\d\d([-_:]?\d\d){1,2})?)"
)
IOH_DEFAULT_NAME = "algorithm_name"
_NUMBERED = re.compile(r"(?:(.*)-)?(\d+)")
_TIMING = re.compile(
    r"(^|_)((run|wall|date|cpu)?time(stamp)?|seconds|elapsed|duration|date|cpu|host|pid|seed)(_|$)"
)
# Such as "2-point" or "rand/1", unlike a number, a list, a date or a checksum.
_NAME = re.compile(r"(?i)(?=.*[a-z]{3})\D{0,40}\d{0,3}\D{0,40}")
_POPULATION = ("popsize", "pop_size", "population", "population_size", "lambda", "mu", "np")


def name_runs(readings: list[Reading], options: Options, study: str) -> list[str]:
    """Give every run its final labels. Returns notes on the names that were made up."""
    for run in (run for reading in readings for run in reading.runs):
        run.found_as = options.algorithm or run.labels.algorithm
    notes = _join_numbered_files(readings) if not options.algorithm else []
    relabelled = cache(lambda labels: _final_labels(labels, options, study))
    spellings: dict[str, str] = {}
    taken = [(r, h) for r in ("algorithm", "function_id", "instance") for h in options.mapped(r)]
    for reading, folder in zip(readings, _folder_names(readings), strict=True):
        places = {FOLDER: folder, FILE: _unnumbered(reading.stem)}
        for run in reading.runs:
            run.settings |= places
            for role, heading in taken:
                if heading in run.settings:
                    reading.used_headings.add(heading)
                    _take_label(run, role, run.settings.pop(heading))
            run.names_function = run.labels[2:4] != (None, None)
            run.labels = relabelled(run.labels)
            if (name := run.labels.function_name) and name != spellings.setdefault(
                name.casefold(), name
            ):
                run.labels = run.labels._replace(function_name=spellings[name.casefold()])
            reading.used_headings.update(_add_settings(run, options))
        if not all(run.names_function for run in reading.runs):
            notes.append(
                f"Runs that name no function count as runs on {study!r}; --function names it"
            )
    return notes


def _final_labels(labels: Labels, options: Options, study: str) -> Labels:
    new = labels._replace(
        algorithm=options.algorithm or labels.algorithm, suite=options.suite or labels.suite
    )
    if new.function_id is None and new.function_name is None:
        new = new._replace(function_name=study)
    return recognise(new)


def _take_label(run: FoundRun, role: str, value: str) -> None:
    if role == "algorithm":
        run.labels = run.labels._replace(algorithm=value or run.labels.algorithm)
    elif role == "function_id":
        function_id, name = id_and_name(value or None)
        run.labels = run.labels._replace(function_id=function_id, function_name=name)
    elif value.isdecimal() and len(value) < 16:
        run.instance = int(value)
    else:
        run.instance, run.summary["instance_name"] = instance_number(value), value


def _add_settings(run: FoundRun, options: Options) -> set[str]:
    """Put the chosen settings in the algorithm's name. Returns the user's headings used."""
    used = options.columns and run.settings.keys() & set(options.mapped())
    for heading in dict.fromkeys((*options.mapped("setting"), *run.named_by)):
        if value := run.settings.pop(heading, ""):
            word = value if heading.startswith("@") else f"{heading.rpartition('#')[2]}={value}"
            run.labels = run.labels._replace(algorithm=f"{run.labels.algorithm} {word}")
    for heading in used or ():
        run.settings.pop(heading, None)
    return set(used or ())


def _join_numbered_files(readings: list[Reading]) -> list[str]:
    """DE_seed1.csv and DE_seed2.csv are runs of DE, and so are DE/run1.csv and DE/run2.csv."""
    by_name = defaultdict(list)
    for reading in readings:
        name = _unnumbered(reading.stem)
        if reading.named_after_file and name != reading.stem:
            by_name[name or reading.file.source.rpartition("/")[0] or "runs"].append(reading)
    joined = {name: found for name, found in by_name.items() if len(found) > 1}
    for name, found in joined.items():
        for run in (run for reading in found for run in reading.runs):
            run.labels = run.labels._replace(algorithm=name)
    return [
        f"{found[0].file.path.name} and the files named like it are repetitions of {name!r}"
        for name, found in joined.items()
    ]


def _folder_names(readings: list[Reading]) -> list[str]:
    """What sets each file's folder apart, leaving out what only numbers repetitions."""
    folders = [path_parts(reading.file.name)[:-1] for reading in readings]
    folders = [[re.sub(r".+\.(zip|tgz|tar\S*)$", _unpacked, part) for part in f] for f in folders]
    names = {_unnumbered(part) for folder in folders for part in folder}
    numbers = defaultdict(set)
    for found in filter(None, map(_NUMBERED.fullmatch, names)):
        numbers[found[1]].add(int(found[2]))

    def plain(part: str) -> str:
        # ioh and COCO append -1, -2, … to a folder's name that is taken.
        if found := _NUMBERED.fullmatch(part := _unnumbered(part)):
            base, own = found[1], numbers[found[1]]
            counts = min(own) <= 1 and max(own) <= 2 * len(own)
            if base in names or re.match(r"0\d\d", found[2]) or (base is None and counts):
                return base or ""
        return part

    kept = [[name for name in map(plain, folder) if name] for folder in folders]
    common = set.intersection(*map(set, kept)) if kept else set()
    return [
        " ".join(dict.fromkeys(name for name in folder if name not in common))
        or (folder or [reading.file.source.rpartition("/")[0]])[-1]
        for reading, folder in zip(readings, kept, strict=True)
    ]


def _unnumbered(name: str) -> str:
    return _REPETITION.sub("", name).strip("-_ ")


def _unpacked(name: re.Match[str]) -> str:
    return without_ending(name[0])


def name_after_folders(readings: list[Reading]) -> list[str]:
    """ioh's default name says nothing, so where such runs would pool, their folders name them."""
    runs = [run for r in readings for run in r.runs if run.labels.algorithm == IOH_DEFAULT_NAME]
    folders = defaultdict(set)
    for run in runs:
        folders[run.labels, run.instance].add(run.settings.get(FOLDER))
    if all(len(found) == 1 for found in folders.values()):
        return []
    for run in runs:
        run.labels = run.labels._replace(algorithm=run.settings[FOLDER])
    return [f"Runs that have ioh's default name, {IOH_DEFAULT_NAME}, are named after their folders"]


def refuse_pooled_settings(readings: Iterable[Reading], options: Options) -> None:
    """Ask before runs that differ in a setting count as one algorithm's on one instance."""
    groups = defaultdict(list)
    for reading in readings:
        for run in reading.runs:
            groups[run.labels, run.instance].append(run)
    doubts: dict[str, tuple[str, list[str]]] = {}
    for (labels, _), runs in groups.items():
        for heading in dict.fromkeys(heading for run in runs for heading in run.settings):
            if heading == FILE or (options.algorithm and heading in (FOLDER, SHEET, "info")):
                continue
            values = [run.settings[heading] for run in runs if heading in run.settings]
            if len(set(values)) > 1 and _could_be_setting(heading, values, runs):
                doubts.setdefault(heading, (labels.algorithm, list(dict.fromkeys(values))))
    if doubts:
        headings = [heading for heading in doubts if heading[:1] != "@"] or list(doubts)[:1]
        raise _pooling_question(headings, *doubts[headings[0]])


def _could_be_setting(heading: str, values: list[str], runs: list[FoundRun]) -> bool:
    """An outcome, such as a run's duration, is fixed within a run too, but hardly ever repeats."""
    name = plain_name(heading)
    if heading == FOLDER:  # whatever folders mean, it does not matter if their results are equal
        return len({run.totals()["f_best"] for run in runs}) > 1
    if heading == SHEET or name in (*_POPULATION, "study", "info"):
        return True
    if _TIMING.search(name) or len(values) < len(runs):
        return False
    if all(map(_NAME.fullmatch, values)) and len({*map(_unnumbered, values)}) > 1:
        return True
    is_round = all(re.fullmatch(r"-?[0.]*[\d.]{0,4}0*(e.*)?", value) for value in values)
    has_rows = any(
        "iterations" not in run.tables or len(curve_of(run)["f_best"]) > 1 for run in runs
    )
    return len(set(values)) <= len(values) / 2 or (has_rows and (is_round or len(values) < 4))


def _pooling_question(headings: list[str], algorithm: str, values: list[str]) -> Question:
    heading, *others = headings
    shown = ", ".join(map(repr, values[:4])) + ", …" * (len(values) > 4)
    shown += f" (and that differ in {', '.join(others)})" * bool(others)
    subject = f"the {heading[1:]}s" if heading.startswith("@") else f"runs whose {heading} is"
    roles = ["setting", "ignore"]
    if heading.startswith("@"):
        roles = ["algorithm", "setting", "function", "run"]
    elif not values[0].replace(".", "").isdecimal():
        roles.insert(1, "function")
    return Question(
        f"{algorithm!r} would pool {subject} {shown}, which may be different settings, different "
        "problems, or mere repetitions",
        [{"columns": {role: headings}} for role in roles],
    )

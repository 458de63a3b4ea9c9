"""The report of de Nobel, Wang and Bäck's analysis, repeated on an archive."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from dredes_analysis.paper import TASKS, analyse_paper
from dredes_analysis.paper.analysis import FEATURE_SETS
from dredes_analysis.paper.results import PaperAnalysis, PaperResults
from dredes_analysis.querying.archive import Archive
from dredes_analysis.reporting.behaviour import map_charts
from dredes_analysis.reporting.content import Chapter, Chart, Content, Table
from dredes_analysis.reporting.prediction import confusion_blocks, mean_f1, with_meanings
from dredes_analysis.reporting.publishing import Destination, Report, publish
from dredes_analysis.reporting.repeating import repeating_chapter
from dredes_analysis.reporting.scope import Scope
from dredes_analysis.reporting.wording import listed
lazy from dredes_analysis.selection import FeatureSelection

Blocks = list[Table | Chart]
ByLength = dict[int, Any]

PUBLISHED_NOTE = (
    "The published scores are those of de Nobel, Wang and Bäck (GECCO 2021) for their 12 variants "
    "on the 24 BBOB functions in 5-D, whatever this archive holds."
)


def reproduce_paper(
    archive: Archive | str | Path,
    out: str | Path = "paper.html",
    export: str | Path | None = None,
    *,
    feature_sets: Sequence[str] = FEATURE_SETS,
    lengths: Sequence[int] = (100, 500),
    folds: int = 24,
    width: str | float | None = None,
) -> Report:
    """Run `analyse_paper`, and write each result as a table and a figure, as `report` does.

    >>> few = archive.select(algorithm="standard", function_id=1)
    >>> print(da.reproduce_paper(few, feature_sets=["dynamics"], lengths=[50], folds=2))
    """
    archive = archive if isinstance(archive, Archive) else Archive(archive)
    destination = Destination.checked(out, export, width)
    analysis = analyse_paper(archive, feature_sets, lengths, folds)
    settings = {"feature_sets": list(feature_sets), "lengths": list(lengths), "folds": folds}
    seconds = Table(
        "seconds", f"Seconds that each step took, with up to {folds} folds", analysis.seconds
    )
    scope = Scope(archive)
    names = {
        "algorithms": scope.runs["entrant"].unique().tolist(),
        "functions": scope.function_names,
    }
    chapters = [replace(chapter, **names) for chapter in paper_chapters(analysis)]
    chapters.append(repeating_chapter(archive, seconds, command="paper"))
    title = f"The paper's analysis of {listed(archive.studies())}"
    return publish(title, chapters, archive, destination, **settings)


def paper_chapters(analysis: PaperAnalysis) -> list[Chapter]:
    overview = {"Scores": _scores(analysis)}
    if analysis.selection is not None:
        overview["Selected features"] = _selection(analysis.selection)
    if groups := analysis.function_groups:
        table = pd.DataFrame(groups.items(), columns=["function_id", "group"])
        caption = "Functions grouped by how they rank the algorithms"
        overview["Function groups"] = Content([Table("function-groups", caption, table)])
    chapters = [Chapter("Overview", overview)]
    for name in dict.fromkeys(name for name, _ in analysis.results):
        results = {length: each for (of, length), each in analysis.results.items() if of == name}
        chapters.append(_feature_set(name, results))
    return chapters


def _scores(analysis: PaperAnalysis) -> Content:
    scores = analysis.scores.assign(task=analysis.scores["task"].map(TASKS))
    if scores.empty:
        return Content(notes=analysis.notes)
    main = scores[scores["metric"] != "f1"]
    blocks: Blocks = [
        Chart(
            "scores", "Accuracy, or R² for targets hit, beside the baseline.", "paper_scores", main
        ),
        Table("summary", "Accuracy, or R² for targets hit", _side_by_side(main)),
        Table("scores", "Every score, with its standard deviation", scores),
    ]
    if not analysis.per_function.empty:
        blocks.append(Table("per-function", "The variant, per function", analysis.per_function))
    findings = [_finding(rows) for _, rows in main.groupby("task", sort=False)]
    return Content(blocks, findings, [PUBLISHED_NOTE, *analysis.notes])


def _side_by_side(scores: pd.DataFrame) -> pd.DataFrame:
    """A row for each task and length, and a column for each feature set."""
    by_task = pd.concat(rows for _, rows in scores.groupby("task", sort=False))
    indexed = by_task.set_index(["task", "length"])
    shared = indexed[~indexed.index.duplicated()][["published", "baseline"]]
    sets = {name: rows["score"] for name, rows in indexed.groupby("feature_set", sort=False)}
    return shared.assign(**sets)[[*sets, *shared]]


def _finding(rows: pd.DataFrame) -> str:
    """One task, with the scores of each feature set at each length."""
    first = rows.iloc[0]
    metric = "R²" if first["metric"] == "r2" else "accuracy"
    optimistic = set(rows["feature_set"][rows["selected_on_all_data"]])
    table = _side_by_side(rows).droplevel("task")
    parts = [
        f"{name} {' / '.join('–' if pd.isna(score) else f'{score:.3f}' for score in column)}"
        + (" (selected on all runs)" if name in optimistic else "")
        for name, column in table.dropna(axis=1, how="all").items()
    ]
    lengths = " / ".join(map(str, table.index))
    return f"{first['task']}, {metric} at L = {lengths}: {'; '.join(parts)}."


def _selection(selection: FeatureSelection) -> Content:
    caption = "The selected features, by their share of the importance in Boruta's forests."
    finding = (
        f"Boruta selects {len(selection.columns)} of {selection.confirmed.shape[1]:,} features, "
        f"each confirmed in {selection.share:.0%} of {len(selection.groups)} groups"
        f"{'' if selection.share == 1 else ' or more'}."
    )
    return Content(
        [
            Chart(
                "selected", caption, "selected_features", selection, {"top": len(selection.columns)}
            ),
            Table("selected-by-series", "Selected features of each series", selection.by_series),
            Table("selected-by-calculator", "Selected calculators", selection.by_calculator),
            Table("selected", "Selected features", with_meanings(selection.selected), True),
            Table("selection-groups", "Boruta's work in each group", selection.groups),
        ],
        [finding],
    )


def _maps(name: str, results: ByLength) -> Blocks:
    return [
        chart
        for length, each in results.items()
        for chart in map_charts(each, f"map-{length}", f" at L = {length}")
    ]


def _clusters(name: str, results: ByLength) -> Blocks:
    blocks: Blocks = [
        Chart(f"{name}-{length}", f"Ward's clustering at L = {length}.", "dendrogram", each)
        for length, each in results.items()
    ]
    ends = _named({length: results[length] for length in (min(results), max(results))})
    caption = "Distances between mean feature vectors, from 0 (nearest pair) to 1 (farthest)."
    return [
        *blocks,
        Chart(name, caption, "distances", ends),
        Table(name, "Euclidean distances", _stacked(results, lambda each: each.pairs)),
    ]


def _model(name: str, results: ByLength, dots: str = "each fold (dots) and overall") -> Blocks:
    first = next(iter(results.values()))
    blocks: Blocks = [
        Chart(name, f"The score of {dots}, beside the baseline.", "fold_scores", _named(results)),
        Table(name, "Scores", _stacked(results, lambda each: each.scores)),
        Table(f"{name}-folds", "Scores of each fold", _stacked(results, lambda each: each.folds)),
    ]
    if hasattr(first, "confusion"):
        caption = "F1 of each label in each fold (dots), their mean, and the baseline."
        f1 = _stacked(results, lambda each: mean_f1(each).reset_index())
        blocks += [
            Chart(f"{name}-f1", caption, "f1_per_label", _named(results)),
            Table(f"{name}-f1", "F1 of each label", f1),
        ]
        for length, each in results.items():
            blocks += confusion_blocks(each, f"{name}-{length}", f", at L = {length}")
    return blocks


# For each field of PaperResults, its heading and how to show it.
SECTIONS: dict[str, tuple[str, Callable[[str, ByLength], Blocks]]] = {
    "embedding": ("Map of the runs", _maps),
    "variant_clusters": ("Similar variants", _clusters),
    "function_clusters": ("Similar functions", _clusters),
    **{task: (heading, _model) for task, heading in TASKS.items()},
    "variant_logo": (TASKS["variant_logo"], partial(_model, dots="each held-out function")),
}


def _feature_set(name: str, results: dict[int, PaperResults]) -> Chapter:
    sections, left_out = {}, {}
    for field, (heading, show) in SECTIONS.items():
        found = {length: getattr(each, field) for length, each in results.items()}
        if found := {length: each for length, each in found.items() if each is not None}:
            sections[heading] = Content(
                show(field.replace("_", "-"), found), notes=_notes(found.values())
            )
        else:
            left_out[heading] = "the runs do not support it; the note under “Scores” says why"
    return Chapter(f"Features: {name}", sections, left_out)


def _notes(results: Iterable[Any]) -> list[str]:
    return list(dict.fromkeys(note for each in results for note in getattr(each, "notes", ())))


def _named(results: ByLength) -> dict[str, Any]:
    return {f"L = {length}": each for length, each in results.items()}


def _stacked(results: ByLength, table: Callable[[Any], pd.DataFrame]) -> pd.DataFrame:
    tables = {length: table(each) for length, each in results.items()}
    return pd.concat(tables, names=["length"]).droplevel(1).reset_index()

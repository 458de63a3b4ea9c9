"""The report of an archive: which sections it has, and for which runs."""

from collections import ChainMap
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

from dredes_analysis import tables
from dredes_analysis.common.errors import DredesError, Failure
from dredes_analysis.common.parallel import run_tasks, status
from dredes_analysis.querying.archive import Archive
from dredes_analysis.querying.result_cache import ResultCache
from dredes_analysis.reporting import (
    behaviour,
    comparison,
    decisions,
    internals,
    performance,
    prediction,
)
from dredes_analysis.reporting.content import Chapter, Content
from dredes_analysis.reporting.explorer import Choices
from dredes_analysis.reporting.publishing import Destination, Report, publish
from dredes_analysis.reporting.repeating import repeating_chapter
from dredes_analysis.reporting.scope import Scope
from dredes_analysis.reporting.wording import listed
from dredes_analysis.store import UNKNOWN_DIMENSION

Sections = dict[str, Callable[[Scope], Content]]

# These sum over functions, which is fair only among algorithms that ran the same ones.
PER_CONTEST: Sections = {
    "Ranking": comparison.ranking,
    "ECDF and attainment": performance.runtime_distribution,
    "AOCC": performance.aocc,
}
# These take each function by itself.
PER_DIMENSION: Sections = {
    "Pairwise tests": comparison.pairwise_tests,
    "Convergence": performance.convergence,
    "Final values": performance.final_values,
    "Fixed budgets": performance.fixed_budget,
    "Targets hit": performance.targets_hit,
    "Expected running time": performance.expected_running_time,
    "ECDF of each function": performance.runtime_on_each_function,
    "Improvement": comparison.improvement,
    "Sampled dimension": internals.sampled_dimension,
    "Variables that the reducers kept": decisions.kept_variables,
    "CPU time": internals.cpu_time,
    "Logged series": internals.logged_series,
}
# These describe runs without ranking them. They share their features, and so one process.
MODELLED: Sections = {
    "Changes of behaviour": internals.behaviour_change,
    "What marks each algorithm": behaviour.marks,
    "Similar algorithms": behaviour.similar_algorithms,
    "Similar functions": behaviour.similar_functions,
    "Map of the runs": behaviour.map_of_runs,
    "Recognising algorithms": prediction.recognising_algorithms,
    "Recognising functions": prediction.recognising_functions,
    "Predicting performance": prediction.predicting_performance,
}
DECIDING: Sections = {
    "Selecting an algorithm": decisions.selecting_an_algorithm,
    "Parameters that matter": decisions.parameters_that_matter,
    "Variables that matter": decisions.variables_that_matter,
}
PER_SUITE: Sections = {"Scaling with dimension": performance.scaling}


def report(
    archive: Archive | str | Path,
    out: str | Path = "report.html",
    export: str | Path | None = None,
    *,
    width: str | float | None = None,
) -> Report:
    """Write every analysis that the runs support to one offline HTML file, findings first.

    Each contest has a chapter, in which the algorithms of all studies meet. `export` names a folder
    for every figure as PDF and every table as LaTeX and CSV. Those figures are as wide as a paper's
    "column" where they fit one and as its "page" otherwise, unless `width` says which, or gives
    inches. Results are cached, so only changed runs cost time again.

    >>> few = archive.select(algorithm="standard", function_id=1, run=1)
    >>> print(da.report(few, "quick.html", export="figures"))
    """
    archive = archive if isinstance(archive, Archive) else Archive(archive)
    destination = Destination.checked(out, export, width)
    chapters = [
        chapter
        for runs, write in _parts(archive)
        for chapter in ResultCache(runs).get("chapters", partial(write, Scope(runs)))
    ]
    title = f"Report on {listed(archive.studies())}"
    return publish(title, [*chapters, repeating_chapter(archive)], archive, destination)


def _parts(archive: Archive) -> Iterator[tuple[Archive, Callable[[Scope], list[Chapter]]]]:
    """Each suite's runs in each dimension and then in all, with what writes their chapters."""
    query = "SELECT DISTINCT suite, study, dimension FROM run_labels"
    parts = ResultCache(archive).get("parts", partial(archive.sql, query))
    for _, suite in parts.groupby("suite"):
        runs = archive.select(study=sorted(set(suite["study"])))
        dimensions = sorted(set(suite["dimension"]))
        for dimension in dimensions:
            yield runs.select(dimension=dimension), _dimension_chapters
        if len(set(dimensions) - {UNKNOWN_DIMENSION}) > 1:
            yield runs, _suite_chapters


def _dimension_chapters(scope: Scope) -> list[Chapter]:
    """A chapter for each contest. What they share joins a lone contest's, or else has its own."""
    suite, dimension = scope.runs.iloc[0][["suite", "dimension"]]
    title = f"{suite}, {dimension}-D" if dimension else suite
    contests = tables.contests(scope.archive)["contest"].tolist() or [None]
    raw = frozenset(scope.runs["function_id"][scope.runs["raw"]].tolist())
    choices = Choices(title, scope.algorithms, scope.function_names, raw)
    tasks = [
        (MODELLED, [None]),
        (DECIDING, [None]),
        *(({heading: section}, contests) for heading, section in PER_CONTEST.items()),
        *(({heading: section}, [None]) for heading, section in PER_DIMENSION.items()),
    ]
    write = partial(_written, scope.prepared())
    # A section on few runs cannot keep several cores busy, so sections work side by side. With
    # many runs, that would only multiply the memory.
    if scope.small:
        results = ChainMap(*run_tasks(write, tasks, f"Analysing {title}"))
    else:
        results = ChainMap(*map(write, tasks))
    shared = {heading: results[None, heading] for heading in PER_DIMENSION | MODELLED | DECIDING}
    own = {each: {heading: results[each, heading] for heading in PER_CONTEST} for each in contests}
    if len(contests) == 1:
        return [_chapter(contests[0] or title, scope, own[contests[0]] | shared, choices)]
    return [
        *(
            _chapter(contest, scope, own[contest])
            for contest in contests
            if _has_news(own[contest])
        ),
        _chapter(f"{title}, all algorithms and functions", scope, shared, choices),
    ]


def _has_news(results: Mapping[str, Content | str]) -> bool:
    """The functions that an entrant ran besides those of its rivals get no ranking and no ECDF."""
    return any(isinstance(results[heading], Content) for heading in results if heading != "AOCC")


def _suite_chapters(scope: Scope) -> list[Chapter]:
    results = {key[1]: each for key, each in _written(scope, (PER_SUITE, [None])).items()}
    return [_chapter(f"{scope.runs['suite'].iloc[0]}, all dimensions", scope, results)]


def _written(
    scope: Scope, task: tuple[Sections, list[Any]]
) -> dict[tuple[str | None, str], Content | str]:
    """For each contest and section of the task, its content or else why it is left out."""
    sections, contests = task
    results: dict[tuple[str | None, str], Content | str] = {}
    for (heading, section), contest in product(sections.items(), contests):
        try:
            with status(heading):
                results[contest, heading] = section(scope.within(contest))
        except Failure:
            raise
        except DredesError as refusal:
            reason = refusal.reason if isinstance(refusal, tables.Inapplicable) else str(refusal)
            results[contest, heading] = reason.removesuffix(".")
    return results


def _chapter(
    title: str, scope: Scope, results: Mapping[str, Content | str], choices: Choices | None = None
) -> Chapter:
    contents = {heading: each for heading, each in results.items() if isinstance(each, Content)}
    left_out = {heading: each for heading, each in results.items() if isinstance(each, str)}
    return Chapter(title, contents, left_out, scope.algorithms, scope.function_names, choices)

"""The report of an archive: which sections it has, and for which runs."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path

from dredes_analysis import tables
from dredes_analysis.common.errors import DredesError, Failure
from dredes_analysis.common.parallel import status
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

Sections = Mapping[str, Callable[[Scope], Content]]

# These sum over functions, which is fair only among algorithms that ran the same ones.
PER_CONTEST: Sections = {
    "Ranking": comparison.ranking,
    "ECDF and attainment": performance.runtime_distribution,
    "AOCC": performance.aocc,
}
# These take each function by itself, or describe runs without ranking them.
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
    "Changes of behaviour": internals.behaviour_change,
    "What marks each algorithm": behaviour.marks,
    "Similar algorithms": behaviour.similar_algorithms,
    "Similar functions": behaviour.similar_functions,
    "Map of the runs": behaviour.map_of_runs,
    "Recognising algorithms": prediction.recognising_algorithms,
    "Recognising functions": prediction.recognising_functions,
    "Predicting performance": prediction.predicting_performance,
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
    contests = tables.contests(scope.archive)["contest"].tolist()
    raw = frozenset(scope.runs["function_id"][scope.runs["raw"]].tolist())
    choices = Choices(title, scope.algorithms, scope.function_names, raw)
    if len(contests) <= 1:
        sections = {**PER_CONTEST, **PER_DIMENSION}
        return [_chapter(contests[0] if contests else title, scope, sections, choices)]
    return [
        *(_chapter(contest, scope.within(contest), PER_CONTEST) for contest in contests),
        _chapter(f"{title}, all algorithms and functions", scope, PER_DIMENSION, choices),
    ]


def _suite_chapters(scope: Scope) -> list[Chapter]:
    return [_chapter(f"{scope.runs['suite'].iloc[0]}, all dimensions", scope, PER_SUITE)]


def _chapter(
    title: str, scope: Scope, sections: Sections, choices: Choices | None = None
) -> Chapter:
    contents, left_out = {}, {}
    for heading, section in sections.items():
        with status(f"{title}: {heading}"):
            try:
                contents[heading] = section(scope)
            except Failure:
                raise
            except DredesError as refusal:
                left_out[heading] = getattr(refusal, "reason", str(refusal)).removesuffix(".")
    return Chapter(title, contents, left_out, scope.algorithms, scope.function_names, choices)

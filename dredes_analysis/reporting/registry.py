"""The report of an archive: which sections it has, and for which runs."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path

from dredes_analysis.common.errors import DredesError, Failure
from dredes_analysis.common.parallel import status
from dredes_analysis.querying.archive import Archive
from dredes_analysis.querying.result_cache import ResultCache
from dredes_analysis.reporting import behaviour, comparison, internals, performance
from dredes_analysis.reporting.content import Chapter, Content
from dredes_analysis.reporting.publishing import Destination, Report, publish
from dredes_analysis.reporting.scope import Scope
from dredes_analysis.reporting.settings import settings_chapter
from dredes_analysis.reporting.wording import listed

Sections = Mapping[str, Callable[[Scope], Content]]

CONTESTS: Sections = {
    "Ranking": comparison.ranking,
    "Pairwise tests": comparison.pairwise_tests,
}
PER_DIMENSION: Sections = {
    **CONTESTS,
    "Convergence": performance.convergence,
    "Final values": performance.final_values,
    "Fixed budgets": performance.fixed_budget,
    "Targets hit": performance.targets_hit,
    "Expected running time": performance.expected_running_time,
    "ECDF and attainment": performance.runtime_distribution,
    "AOCC": performance.aocc,
    "Improvement": comparison.improvement,
    "Sampled dimension": internals.sampled_dimension,
    "CPU time": internals.cpu_time,
    "Logged series": internals.logged_series,
    "Changes of behaviour": internals.behaviour_change,
    "Similar algorithms": behaviour.similar_algorithms,
    "Similar functions": behaviour.similar_functions,
    "Map of the runs": behaviour.map_of_runs,
    "Recognising algorithms": behaviour.recognising_algorithms,
    "Unseen functions": behaviour.unseen_functions,
    "Recognising functions": behaviour.recognising_functions,
    "Predicting performance": behaviour.predicting_performance,
}
PER_STUDY: Sections = {"Scaling with dimension": performance.scaling}


def report(
    archive: Archive | str | Path, out: str | Path = "report.html", export: str | Path | None = None
) -> Report:
    """Write every analysis that the runs support to one offline HTML file, findings first.

    Each study and dimension has a chapter of its own. `export` names a folder for every figure as
    PDF and every table as LaTeX and CSV. Results are cached, so only changed runs cost time again.

    >>> print(report(Archive("archive").select(study="quick"), "quick.html", export="figures"))
    """
    archive = archive if isinstance(archive, Archive) else Archive(archive)
    destination = Destination.checked(out, export)
    chapters = [_chapter(*plan) for plan in (*_each_study(archive), *_across_studies(archive))]
    title = f"Report on {listed(archive.studies())}"
    return publish(title, [*chapters, settings_chapter(archive)], archive, destination)


def _each_study(archive: Archive) -> Iterator[tuple[str, Archive, Sections]]:
    for study in archive.studies():
        runs = archive.select(study=study)
        dimensions = sorted({batch.cell.dimension for batch in runs.batches()})
        for dimension in dimensions:
            sections = PER_DIMENSION if len(dimensions) > 1 else {**PER_DIMENSION, **PER_STUDY}
            yield _title(study, dimension), runs.select(dimension=dimension), sections
        if len(dimensions) > 1:
            yield f"{study}, all dimensions", runs, PER_STUDY


def _across_studies(archive: Archive) -> Iterator[tuple[str, Archive, Sections]]:
    """Imported and recorded studies meet the others of their suite, without being pooled."""
    studies = archive.studies()
    meetings = defaultdict(set)
    for cell in {batch.cell for batch in archive.batches()}:
        meetings[studies[cell.study].settings["suite"].lower(), cell.dimension].add(cell.study)
    for (suite, dimension), names in sorted(meetings.items()):
        sources = {studies[name].settings.get("source") for name in names}
        if len(names) > 1 and sources != {"runner"}:
            runs = archive.select(study=sorted(names), dimension=dimension)
            yield _title(f"Across the {suite} studies", dimension), runs, CONTESTS


def _title(subject: str, dimension: int) -> str:
    return f"{subject}, {dimension}-D" if dimension else subject


def _chapter(title: str, archive: Archive, sections: Sections) -> Chapter:
    scope, cache = Scope(archive), ResultCache(archive)
    contents, left_out = {}, {}
    for heading, section in sections.items():
        with status(f"{title}: {heading}"):
            result = cache.get(f"section {heading}", partial(_content_or_reason, section, scope))
        if isinstance(result, str):
            left_out[heading] = result
        else:
            contents[heading] = result
    return Chapter(title, contents, left_out)


def _content_or_reason(section: Callable[[Scope], Content], scope: Scope) -> Content | str:
    try:
        return section(scope)
    except Failure:
        raise
    except DredesError as refusal:
        # The contents already list the analyses that do apply.
        return str(refusal).partition(" These analyses do apply")[0].removesuffix(".")

"""COCO's table of expected running times, as a tidy frame and as LaTeX."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from dredes_analysis.formatting.latex import escape
from dredes_analysis.querying.archive import Archive
from dredes_analysis.tables.arguments import Numbers, entrant_names, listed, target_list
from dredes_analysis.tables.requirements import measured
lazy from dredes_analysis.tables.rank_sums import with_verdicts
lazy from dredes_analysis.tables.restarts import RUN_LISTS, central_ranges

TARGETS = [1e1, 1e0, 1e-1, 1e-2, 1e-3, 1e-5, 1e-7]

# What fits the text of LaTeX's default article, the narrowest and shortest in common use.
MOST_TARGETS = 7
MOST_LINES = 56
MARKS = {"better": r"\uparrow", "worse": r"\downarrow"}


def ert_table(
    archive: Archive, reference: str | Iterable[str] | None = None, targets: Numbers = None
) -> pd.DataFrame:
    """Expected running times as a `ratio` to a reference's, with dispersions and tests.

    The `reference` is an entrant, or the quickest of several on each function and target; by
    default, of all. `dispersion` is half the range from the 10th to the 90th percentile of
    simulated restarts, in the unit of `ratio`, or in evaluations where there is no ratio.
    The `outcome` is that of `compare` with the row's target, where the ratio points the same way.
    The default targets are COCO's seven from 10 to 1e-7.

    >>> table = da.ert_table(archive, reference="standard")
    >>> print(da.ert_latex(table))
    """
    names = None if reference is None else entrant_names(archive, listed(reference, "references"))
    table = measured(
        archive, "ert_table", portfolio=names, targets=target_list(targets), default_targets=TARGETS
    )
    unit = table["reference_ert"].where(table["ratio"].notna(), 1)
    table.insert(table.columns.get_loc("ratio") + 1, "dispersion", central_ranges(table) / 2 / unit)
    field, choices = table.pop("field"), table.pop("choices").fillna(1).astype(int)
    rivals = table["effect"].groupby(field).transform("count")
    # A reference that was picked for being the quickest could have been any of the portfolio.
    tests = np.maximum(rivals, choices * (rivals + 1) - choices * (choices + 1) // 2)
    table = with_verdicts(table.drop(columns=RUN_LISTS), field, tests)
    ert, reference_ert, outcome = table["ert"], table["reference_ert"], table["outcome"]
    corrections = {
        "no reference": table["reference"].isna(),
        "reference": table["entrant"] == table["reference"],
        "undecided": ((outcome == "better") & (ert >= reference_ert))
        | ((outcome == "worse") & (ert <= reference_ert)),
    }
    family = "each against " + table["reference"].astype("str")
    return table.drop(columns="z").assign(
        outcome=np.select(list(corrections.values()), list(corrections), outcome),
        family=family + np.where(choices > 1, ", corrected for its being picked", ""),
        tests=tests,
    )


def ert_latex(table: pd.DataFrame, function_names: Mapping[int, str] | None = None) -> str:
    r"""A result of `ert_table` in COCO's layout, as `tabular`s that each fit a page.

    A function's first line has the reference's expected running times, and the others each
    entrant's ratio and, in brackets, its dispersion. Where there is no ratio they have evaluations,
    in italics. An arrow up or down marks an entrant as significantly better or worse. The last
    column counts the runs that reach the last target. It needs the packages booktabs and graphicx.

    >>> print(da.ert_latex(da.ert_table(archive)))
    """
    pages = []
    for (suite, dimension, measure), rows in table.groupby(
        ["suite", "dimension", "measure"], sort=False
    ):
        targets = rows["target"].unique().tolist()
        for first in range(0, len(targets), MOST_TARGETS):
            shown = targets[first : first + MOST_TARGETS]
            blocks = _blocks(rows[rows["target"].isin(shown)], shown, function_names or {})
            title = escape(f"{suite}, {dimension}-D" if dimension else suite)
            title += "" if measure == "precision" else f", {escape(measure)}"
            pages += [_tabular(title, shown, lines) for lines in _pages(blocks)]
    return "\n\\medskip\n\n".join(pages)


def _blocks(
    rows: pd.DataFrame, targets: list[float], names: Mapping[int, str]
) -> Iterator[list[str]]:
    """The lines of each function, the first of which is its heading."""
    functions: dict[Any, dict[str, dict[float, Any]]] = {}
    for row in rows.fillna({"instances": ""}).itertuples(index=False):
        function = functions.setdefault((row.function_id, row.instances), {})
        function.setdefault(row.entrant, {})[row.target] = row
    for (function_id, instances), entrants in functions.items():
        label = names.get(function_id, f"f{function_id}") + (instances and f" (i{instances})")
        anyone = next(iter(entrants.values()))
        heading = [_figure(anyone[target].reference_ert) for target in targets]
        lines = [[rf"\textbf{{{escape(label)}}}", *heading, ""]]
        for entrant, cells in entrants.items():
            last = cells[targets[-1]]
            figures = [_cell(cells[target]) for target in targets]
            lines.append([escape(entrant), *figures, f"{last.successes}/{last.runs}"])
        yield [" & ".join(line) + r" \\" for line in lines]


def _pages(blocks: Iterable[list[str]]) -> Iterator[list[str]]:
    """Whole functions where they fit. One that is too long repeats its heading on the next page."""
    page: list[str] = []
    for heading, *lines in blocks:
        for first in range(0, len(lines), MOST_LINES - 2):
            part = [r"\midrule", heading, *lines[first : first + MOST_LINES - 2]]
            if len(page) + len(part) > MOST_LINES:
                yield page
                page = []
            page += part
    yield page


def _tabular(title: str, targets: Sequence[float], lines: list[str]) -> str:
    header = " & ".join([title, *(f"{target:g}".replace("e-0", "e-") for target in targets)])
    return "\n".join(
        [
            # A table that is still too wide, as with long names, is shrunk to the line.
            r"\noindent\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            r"\scriptsize\setlength{\tabcolsep}{3pt}%",
            rf"\begin{{tabular}}{{@{{}}l{'r' * (len(targets) + 1)}@{{}}}}",
            r"\toprule",
            rf"{header} & succ. \\",
            *lines,
            r"\bottomrule",
            "\\end{tabular}}\n",
        ]
    )


def _cell(row: Any) -> str:
    mark = f"$^{MARKS[row.outcome]}$" if row.outcome in MARKS else ""
    if not row.successes:
        return _figure(math.inf) + mark
    spread = f"({_figure(row.dispersion, digits=1)})"
    if math.isnan(row.ratio):
        return rf"\textit{{{_figure(row.ert)}{spread}}}{mark}"
    ratio = rf"\textbf{{{_figure(row.ratio)}}}" if row.ratio <= 1 else _figure(row.ratio)
    return ratio + spread + mark


def _figure(value: float, digits: int = 2) -> str:
    """A few characters: 0.54, 1.2, 345, 6.7e5."""
    if not math.isfinite(value):
        return r"$\infty$" if value > 0 else ""
    if value >= 1e5 or 0 < value < 1e-2:
        mantissa, exponent = f"{value:.{digits - 1}e}".split("e")
        return f"{mantissa}e{int(exponent)}"
    return f"{value:.0f}" if value >= 10 ** (digits - 1) - 0.05 else f"{value:.{digits}g}"

"""COCO's `bbob-new2` format: an `.info` index for each function, with `.dat` and `.tdat` files."""

import re
from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from dredes_analysis.common.errors import DredesError
from dredes_analysis.exporters.runs import Function, Trace

COCO_VERSION = "2.8.2"  # whose files these were compared with
INFINITE = 1e21  # cocopp cannot step down from infinity to a target
MOST_COORDINATES = 21  # as in COCO's logger
HEADER = (
    "% f evaluations | g evaluations | best noise-free fitness - Fopt ({:.12e}) + sum g_i+ | "
    "measured fitness | best measured fitness or single-digit g-values | x1 | x2...\n"
)


def coco_files(function: Function) -> Iterator[tuple[str, str]]:
    """The name and the text of each file."""
    number, blocks = function.number, []
    for dimension, traces in function.by_dimension.items():
        if unknown := [trace for trace in traces if trace.facts["f_opt"] is None]:
            raise DredesError(
                f"COCO's files hold distances from the optimum, which {unknown[0].facts['run_id']} "
                "lacks; export in the format ioh, or select the runs that have an f_opt"
            )
        name = f"data_f{number}/bbobexp_f{number}_DIM{dimension}"
        yield f"{name}.dat", "".join(_section(trace, trace.evaluations) for trace in traces)
        budgets = (_budgets(dimension, int(trace.evaluations[-1])) for trace in traces)
        yield f"{name}.tdat", "".join(map(_section, traces, budgets, strict=True))
        entries = (
            f"{t.facts['instance']}:{t.evaluations[-1]}|{min(t.precisions[-1], INFINITE):.1e}"
            for t in traces
        )
        blocks.append(
            f"suite = '{_quotable(function.facts['suite'])}', funcId = {number}, "
            f"DIM = {dimension}, Precision = 1.000e-08, "
            f"algId = '{_quotable(function.entrant)}', "
            f"coco_version = '{COCO_VERSION}', logger = 'bbob', data_format = 'bbob-new2'\n"
            f"% {_quotable(function.facts['function_name'] or '')}\n"
            f"{name}.dat, {', '.join(entries)}"
        )
    yield f"bbobexp_f{number}.info", "\n".join(blocks)


def _section(trace: Trace, times: np.ndarray) -> str:
    """A run's best so far at some times. COCO only minimises, so a maximised value is negated."""
    sign, x = -1 if trace.facts["maximize"] else 1, trace.facts["x_best"]
    rows = np.searchsorted(trace.evaluations, times, "right") - 1
    precisions = np.minimum(trace.precisions[rows], INFINITE).tolist()
    values = np.minimum(sign * trace.values[rows], INFINITE).tolist()
    x = x if x and len(x) <= MOST_COORDINATES else []
    best, unknown = "".join(f" {value:+.4e}" for value in x), " nan" * len(x)
    lines = [
        f"{time} 0 {precision:+.9e} {(f := f'{value:+.9e}')} {f}"
        f"{best if time >= trace.best_at else unknown}\n"
        for time, precision, value in zip(times.tolist(), precisions, values, strict=True)
    ]
    return HEADER.format(sign * trace.facts["f_opt"] + 0.0) + "".join(lines)


@lru_cache(maxsize=256)
def _budgets(dimension: int, last: int) -> np.ndarray:
    """Twenty in each decade, 1, 2 and 5 times each power of ten per dimension, and the last."""
    decades = len(str(last))
    spread = np.floor(10 ** (np.arange(20 * decades) / 20) + 1e-9)
    round_ones = np.outer(10.0 ** np.arange(decades), [1, 2, 5]).ravel() * dimension
    times = np.unique(np.r_[spread, round_ones, last]).astype(np.int64)
    return times[(times > 0) & (times <= last)]


def _quotable(text: str) -> str:
    """The format cannot escape a quote or a line break."""
    return re.sub(r"\s", " ", text).replace("'", "’")

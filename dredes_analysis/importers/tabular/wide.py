"""Tables with a column for each run, which are turned into tables with a `run` column."""

import re

import numpy as np
import pyarrow as pa

from dredes_analysis.importers.reading import Reading
from dredes_analysis.importers.tabular.headings import CLOCKS, run_number
from dredes_analysis.importers.tabular.roles import ROW, Roles

_TENTHS = np.arange(1, 11) / 10
# By the number of rows, the shares of the budget at which the CEC competitions take results.
# Those of 2020 to 2022 depend on the dimension, and 2022 adds a row for each run's length.
CEC_SHARES = {
    11: lambda dimension: np.r_[0.01, _TENTHS],
    14: lambda dimension: np.r_[0.01, 0.02, 0.03, 0.05, _TENTHS],
    16: lambda dimension: float(dimension) ** (np.arange(16) / 5 - 3),
}
_CEC_NAME = re.compile(r"(.+)_[Ff]?(\d{1,2})_[Dd]?(\d{1,4})[Dd]?")
FEWEST_UNNAMED = 5  # fewer columns without a header could be one run's best, mean and worst
NO_BUDGET = (
    "Files named ALGORITHM_FUNCTION_DIMENSION were read as a CEC competition's errors. Their rows "
    "are fixed shares of a budget that they do not state; --budget turns them into evaluations"
)


def find_run_columns(reading: Reading, roles: Roles) -> None:
    """Take columns headed by bare numbers for runs, if each holds a best value so far."""
    table = roles.table
    numbered = [heading for heading in roles.free if heading.isdecimal()]
    if len(numbered) < 2 or len(table) < 3 or not all(map(table.is_numeric, numbered)):
        return
    values = np.column_stack([table.numbers(heading) for heading in numbered])
    name = _CEC_NAME.fullmatch(reading.stem) if not table.has_header else None
    has_lengths = bool(name) and len(table) == 17 and not (values[-1] % 1).any()
    steps = np.diff(values[: len(values) - has_lengths], axis=0)
    rises, falls = (steps > 0).any(), (steps < 0).any()
    is_count = (steps[:, 0] > 0).all() and not (values[:, 0] % 1).any()
    if is_count and not table.has_header and not roles.has_any(*CLOCKS):
        return
    if rises == falls or (not table.has_header and not name and len(numbered) < FEWEST_UNNAMED):
        return
    roles.give("runs", *numbered)
    if name and len(table) - has_lengths in CEC_SHARES and falls and not roles.has_any(*CLOCKS):
        _add_cec_columns(reading, roles, name, values[-1] if has_lengths else None)


def _add_cec_columns(
    reading: Reading, roles: Roles, name: re.Match[str], lengths: np.ndarray | None
) -> None:
    table, budget = roles.table, reading.options.budget
    if lengths is not None:
        table.keep_rows(np.arange(len(table)) < 16)
    for role, text in zip(("algorithm", "function_id", "dimension"), name.groups(), strict=True):
        if role not in roles:
            table.columns[role] = [pa.repeat(text, len(table))]
            roles.give(role, role)
    roles.give("errors", *roles.all("runs"))
    if budget is None:
        roles.give("generation", ROW)
        return reading.notes.append(NO_BUDGET)
    counts = np.floor(CEC_SHARES[len(table)](int(name[3])) * budget + 1e-6)
    table.columns["evaluations"] = [pa.array(counts)]
    roles.give("evaluations", "evaluations")
    if lengths is not None:
        table.columns["@ends"] = [pa.array(lengths)]
        roles.give("ends", "@ends")


def stack_runs(roles: Roles) -> None:
    """Put the columns of runs one under the other. Other columns would summarise them."""
    table, rows = roles.table, len(roles.table)
    label = "algorithm" if "algorithms" in roles else "run"
    stacked = roles.release("algorithms") + roles.release("runs")
    value = "precision" if roles.release("errors") else "best"
    ends = table.columns.pop(roles.release("ends")[0])[0] if "ends" in roles else None
    values = np.concatenate([table.numbers(heading) for heading in stacked])
    for heading in roles.free:
        del table.columns[heading]
    table.columns = {heading: pieces * len(stacked) for heading, pieces in table.columns.items()}
    table.lines = np.tile(table.lines, len(stacked))
    names = stacked if label == "algorithm" else [str(run_number(h) or h) for h in stacked]
    position = np.repeat(np.arange(len(stacked), dtype=np.int32), rows)
    heading = f"{stacked[0]} … {stacked[-1]}"
    table.columns[heading] = [pa.array(values)]
    table.columns[f"@{label}"] = [pa.DictionaryArray.from_arrays(position, names)]
    roles.give(value, heading)
    roles.give("run_id" if label in roles else label, f"@{label}")
    wanted = ~np.isnan(values)  # a run that ended early leaves its last cells blank
    if ends is not None:
        counts = np.minimum(table.numbers("evaluations"), np.asarray(ends)[position])
        table.columns["evaluations"] = [pa.array(counts)]
        wanted &= np.r_[True, (np.diff(counts) != 0) | (np.diff(position) != 0)]
    table.keep_rows(wanted)

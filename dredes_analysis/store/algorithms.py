"""The view `algorithms`: a row for each study and algorithm, with its modules and parameters."""

import json
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from dredes_analysis.common import cma_defaults
from dredes_analysis.common.database import sql_text
from dredes_analysis.store.algorithm_settings import by_subject, with_implied_settings
from dredes_analysis.store.batches import Batch
from dredes_analysis.store.layout import Cell
from dredes_analysis.store.schema import RATES
from dredes_analysis.store.studies import read_study
from dredes_analysis.store.views import empty_sql

MODULES = (
    *("active", "mirrored", "pairwise", "orthogonal", "elitist", "equal", "msr", "tpa", "halton"),
    *("sobol", "threshold", "pca", "lda", "pls", "rf", "permutation", "boruta", "shap", "auto"),
    *("guide", "noprobe", "update", "ipop", "bipop"),
)
# Always there. Options of own code and factors on rates add further columns.
COLUMNS = {
    **dict.fromkeys(("study", "algorithm", "modules"), "VARCHAR"),
    **dict.fromkeys(MODULES, "BOOLEAN"),
    **dict.fromkeys(("population_size", "parents"), "BIGINT"),
    **dict.fromkeys(("sigma", *RATES), "DOUBLE"),
    **dict.fromkeys(("mean", "restart"), "VARCHAR"),
    **dict.fromkeys(("interval", "history", "probes", "trees"), "BIGINT"),
    **dict.fromkeys(("share", "guide_probability"), "DOUBLE"),
    **dict.fromkeys(("forest", "step_size", "weights", "sampler", "after_update"), "VARCHAR"),
    **dict.fromkeys(("reducer", "optimizer", "first"), "VARCHAR"),
    "switch_at": "BIGINT",
    "stated": "VARCHAR[]",  # the parameters that were given, as opposed to derived from others
}


def view_sql(batches: Sequence[Batch]) -> str:
    """The SELECT statement behind the view. Only the runner's algorithms have known settings."""
    cells: dict[str, dict[str, set[Cell]]] = defaultdict(lambda: defaultdict(set))
    for batch in batches:
        cells[batch.cell.study][batch.cell.algorithm].add(batch.cell)
    rows = []
    for study, algorithms in sorted(cells.items()):
        subjects = by_subject(with_implied_settings(read_study(batches[0].root, study).settings))
        for name, its_cells in sorted(algorithms.items()):
            known = _row(subjects, name, its_cells) if "modules" in subjects[name] else {}
            rows.append(known | {"study": study, "algorithm": name})
    if not rows:
        return empty_sql(COLUMNS)
    added = sorted({name for row in rows for name in row} - COLUMNS.keys())
    types = COLUMNS | {name: _type([row.get(name) for row in rows]) for name in added}
    texts = [{name: _as(row.get(name), kind) for name, kind in types.items()} for row in rows]
    return (
        f"SELECT unnest(from_json({sql_text(json.dumps(texts))}, {sql_text(json.dumps([types]))}), "
        "max_depth := 2)"
    )


def _row(subjects: dict[str, dict[str, Any]], name: str, cells: Collection[Cell]) -> dict[str, Any]:
    row = dict(subjects[name])
    row["modules"], _, reducer = row["modules"].partition(" with ")
    code = (row.pop("code", None) or {}) | ({"reducer": reducer} if reducer else {})
    defaults = _defaults(subjects, row, code, cells) if "optimizer" not in code else {}
    modules = row.pop("modules")
    factors = row.pop("rate_factors", None) or {}
    row |= {f"{rate}_factor": factor for rate, factor in factors.items()}
    row |= {"first": (row["first"] or {}).get("name")} | (row.pop("options", None) or {})
    stated = sorted(key for key, value in row.items() if value is not None)
    if defaults:
        row |= {module: module in modules.split("+") for module in MODULES} | {"modules": modules}
    return row | defaults | code | {"stated": stated}


def _defaults(
    subjects: dict[str, dict[str, Any]],
    settings: Mapping[str, Any],
    code: Collection[str],
    cells: Collection[Cell],
) -> dict[str, Any]:
    """The values of the first start, where they are the same in all of the algorithm's cells."""
    values: dict[str, set[Any]] = defaultdict(set)
    is_equal = "equal" in settings["modules"].split("+")
    weigh = cma_defaults.equal_weights if is_equal else cma_defaults.parent_weights
    for d in {cell.dimension for cell in cells}:
        lam, mu = cma_defaults.population(d, settings)
        values["population_size"].add(lam)
        if "weights" not in code:  # else the rest follows from what that rule returns
            values["parents"].add(mu)
            mu_eff = cma_defaults.effective_size(weigh(lam, mu))
            rates = {"mu_eff": mu_eff} | cma_defaults.learning_rates(d, mu_eff, settings)
            for rate, value in rates.items():
                values[rate].add(float(value))
    for function in {cell.function_id for cell in cells}:
        default = subjects[f"problem {function}"].get("default_sigma")
        values["sigma"].add(settings["sigma"] or default)
    return {
        name: seen.pop() if len(seen) == 1 else settings.get(name) for name, seen in values.items()
    }


def _type(values: list[Any]) -> str:
    kinds = {type(value) for value in values if value is not None}
    fitting = (("BOOLEAN", {bool}), ("BIGINT", {int}), ("DOUBLE", {int, float}))
    return next((name for name, allowed in fitting if kinds <= allowed), "VARCHAR")


def _as(value: Any, kind: str) -> Any:
    is_other = kind == "VARCHAR" and value is not None and not isinstance(value, str)
    return json.dumps(value) if is_other else value

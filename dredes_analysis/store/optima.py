"""Refusing values that cannot be: an instance has one optimum, and nothing lies beyond it."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from dredes_analysis.common.errors import DredesError, Failure
from dredes_analysis.store import layout, studies
from dredes_analysis.store.batches import Batch, batches_in
from dredes_analysis.store.labels import Labels
from dredes_analysis.store.layout import Cell
from dredes_analysis.store.run import Run, distance

# Published optima are rounded, so a run may pass one by this share of its size, or of 1.
ROUNDING = 1e-4


class Instance(NamedTuple):
    """What all entrants share, whatever their study."""

    suite: str
    function_id: int
    function_name: str | None
    dimension: int
    maximize: bool
    instance: int

    @classmethod
    def of(cls, cell: Cell, labels: Labels, instance: int) -> Instance:
        function = cell.function_id, labels.function_name
        return cls(labels.suite, *function, cell.dimension, labels.maximize, instance)

    def __str__(self) -> str:
        name = self.function_name or f"function {self.function_id}"
        return f"instance {self.instance} of {name} in dimension {self.dimension}"


class Finding(NamedTuple):
    """What a run says of its instance."""

    instance: Instance
    f_opt: float | None
    f_best: float | None
    entrant: str

    @property
    def holds_distances(self) -> bool:
        """The benchmarks' own loggers write distances from the optimum, which is then 0."""
        return self.f_opt == 0 and self.instance.suite.startswith(("bbob", "sbox", "cec"))


class ImpossibleValue(DredesError):
    """`run` is the one at fault, where it has not been stored yet."""

    run: Run | None = None


def _limit(f_opt: float, maximize: bool) -> float:
    """The best value that is not clearly beyond an optimum."""
    return f_opt + (1 if maximize else -1) * ROUNDING * max(1.0, abs(f_opt))


def _beyond_optimum(value: float, f_opt: float, maximize: bool, where: object) -> ImpossibleValue:
    side, other = ("above", "minimised") if maximize else ("below", "maximised")
    return ImpossibleValue(
        f"the value {value:.10g} on {where} is {side} its optimum, {f_opt:.10g}. Most likely f_opt "
        f"is wrong, the objective is {other}, or the values are not the objective's own (negated, "
        "penalised, noisy, or already distances from the optimum)"
    )


def check_runs(root: Path, by_cell: Mapping[Cell, Sequence[Run]]) -> None:
    """Refuse new runs that contradict themselves, each other or the archive."""
    findings = []
    for cell, runs in by_cell.items():
        for run in runs:
            totals = run.totals()
            f_opt, f_best = (_number(totals.get(name)) for name in ("f_opt", "f_best"))
            instance = Instance.of(cell, run.labels, run.instance)
            findings.append((Finding(instance, f_opt, f_best, _entrant(cell)), run))
    known = Knowledge(stored_findings(root, {finding.instance for finding, _ in findings}))
    for finding, run in findings:
        try:
            _check_progress(run, finding.instance)
            known.add(finding)
        except ImpossibleValue as error:
            error.run = run
            raise


def check_stored_optima(root: Path, batches: Sequence[Batch]) -> None:
    """Refuse batches of other archives that contradict this one, or another archive among them."""
    by_source: dict[Path, list[Finding]] = defaultdict(list)
    for batch in batches:
        by_source[batch.root] += _findings(batch)
    wanted = {finding.instance for findings in by_source.values() for finding in findings}
    earlier = list(stored_findings(root, wanted))
    for findings in by_source.values():
        known = Knowledge(earlier)
        for finding in findings:
            known.check(finding)
        earlier += findings


class Knowledge:
    """Each instance's optimum where a run states one, and until then its best value."""

    def __init__(self, accepted: Iterable[Finding] = ()) -> None:
        self.optima: dict[Instance, Finding] = {}
        self._best: dict[Instance, Finding] = {}
        self.learn(accepted)

    def add(self, finding: Finding) -> None:
        self.check(finding)
        _refuse_beyond(finding, finding)
        self.learn([finding])

    def value_check(self, finding: Finding) -> Callable[[float], None]:
        """A quick check of a run's values as they come."""
        stated = finding if finding.f_opt is not None else self.optima.get(finding.instance)
        if stated is None or stated.f_opt is None:
            return lambda value: None
        maximize = finding.instance.maximize
        bound = _limit(stated.f_opt, maximize)

        def check(value: float) -> None:
            if value > bound if maximize else value < bound:
                _refuse_beyond(finding._replace(f_best=value), stated)

        return check

    def learn(self, findings: Iterable[Finding]) -> None:
        for finding in (finding for finding in findings if not finding.holds_distances):
            instance = finding.instance
            if finding.f_opt is not None:
                self.optima.setdefault(instance, finding)
            elif finding.f_best is not None:
                best = self._best.get(instance, finding).f_best
                if distance(finding.f_best, best, instance.maximize) <= 0:
                    self._best[instance] = finding

    def check(self, finding: Finding) -> None:
        if finding.holds_distances:
            return
        if not (stated := self.optima.get(finding.instance)):
            if best := self._best.get(finding.instance):
                _refuse_beyond(best, finding)
        elif finding.f_opt is None:
            _refuse_beyond(finding, stated)
        elif not math.isclose(finding.f_opt, stated.f_opt or 0, rel_tol=1e-9, abs_tol=1e-9):
            raise ImpossibleValue(
                f"{finding.instance} has one optimum, but f_opt is {stated.f_opt!r} for "
                f"{stated.entrant} and {finding.f_opt!r} for {finding.entrant}. To correct a "
                "stored one, `dredes remove` its study and add the runs again. If the problems "
                "differ, give them different names, instances or suites"
            )


def stored_findings(root: Path, instances: Iterable[Instance]) -> Iterator[Finding]:
    """What the archive says of instances. It reads no further once their optima are known."""
    unknown = defaultdict(set)
    for instance in instances:
        unknown[instance.suite, instance.dimension, instance.function_id].add(instance)
    wanted = {"dimension": {key[1] for key in unknown}, "function_id": {key[2] for key in unknown}}
    suites: dict[str, str | None] = {}
    for cell in layout.cells(root / "runs", wanted):
        with suppress(Failure):  # damage is reported by whoever reads that study
            if cell.study not in suites:
                suites[cell.study] = studies.read_study(root, cell.study).settings.get("suite")
            if open_questions := unknown.get((suites[cell.study] or "", *cell[2:])):
                for batch in batches_in(root, cell):
                    for finding in _findings(batch):
                        yield finding
                        if finding.f_opt is not None:
                            open_questions.discard(finding.instance)


def _findings(batch: Batch) -> list[Finding]:
    columns = ["suite", "function_name", "maximize", "instance", "f_opt", "f_best"]
    rows, cell = batch.read("runs", columns).to_pydict().values(), batch.cell
    return [
        Finding(
            Instance(suite, cell.function_id, name, cell.dimension, maximize, instance),
            _number(f_opt),
            _number(f_best),
            _entrant(cell),
        )
        for suite, name, maximize, instance, f_opt, f_best in zip(*rows, strict=True)
    ]


def _entrant(cell: Cell) -> str:
    return f"{cell.algorithm!r} in the study {cell.study!r}"


def _number(value: float | None) -> float | None:
    return None if value is None or math.isnan(value) else float(value)


def _refuse_beyond(seen: Finding, stated: Finding) -> None:
    maximize = seen.instance.maximize
    if seen.f_best is None or stated.f_opt is None:
        return
    if distance(seen.f_best, _limit(stated.f_opt, maximize), maximize) < 0:
        where = f"{seen.instance}, by {seen.entrant},"
        raise _beyond_optimum(seen.f_best, stated.f_opt, maximize, where)


def _check_progress(run: Run, where: Instance) -> None:
    for columns in run.tables.values():
        if len(best := columns.get("f_best", ())) > 1:
            worse = best[1:] < best[:-1] if where.maximize else best[1:] > best[:-1]
            if worse.any():
                row = int(np.argmax(worse))
                raise ImpossibleValue(
                    f"the best value so far on {where} gets worse, from {best[row]:.10g} to "
                    f"{best[row + 1]:.10g}. Most likely the direction is wrong, the values are "
                    "each generation's own best, several runs are joined, or the file is cut short"
                )

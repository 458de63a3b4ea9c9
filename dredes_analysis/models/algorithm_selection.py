"""From the start of a run, which algorithm to go on with, and how much that choice gains."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.dummy import DummyClassifier

from dredes_analysis.common.checks import whole_number
from dredes_analysis.common.errors import DredesError, did_you_mean
from dredes_analysis.common.parallel import run_tasks, status
from dredes_analysis.features.checks import check_features
from dredes_analysis.models import folds as folding
from dredes_analysis.models.chooser import Chooser
from dredes_analysis.models.fitted import FittedModel
from dredes_analysis.models.outcomes import Outcomes, Probe, read_outcomes
from dredes_analysis.models.selection_result import AlgorithmSelection
from dredes_analysis.models.training import Learner, Training
from dredes_analysis.models.validation import selection_notes
from dredes_analysis.querying.archive import Archive

PROBES_TRIED = 6
TRIAL_FOLDS, TRIAL_TREES = 3, 15
# On unseen functions a few lucky ones can pass for a gain, so it must be this many standard errors.
ERRORS_ON_FUNCTIONS = 2


class _Policy(NamedTuple):
    """What to do on a new problem: probe and choose or, without a probe, run the single best."""

    single_best: str
    probe: Probe
    chooses: bool
    seed: int

    def fit(self, problems: np.ndarray, functions: np.ndarray, **settings: int) -> FittedModel:
        """The selector, learned from the probes on some problems."""
        probe = self.probe
        if self.chooses:
            labels = np.column_stack([functions[probe.problems], probe.losses])
            estimator = Chooser(tuple(probe.losses.columns), **settings)
        else:
            labels = np.full(len(probe.problems), self.single_best, dtype=object)
            estimator = DummyClassifier()
        training = Training(probe.features, labels, "algorithm", Learner(estimator, seed=self.seed))
        return training.fit(np.flatnonzero(np.isin(probe.problems, problems)))


def select_algorithm(
    features: pd.DataFrame,
    archive: Archive,
    budget: int | None = None,
    cv: Any = None,
    *,
    probe: str | None = None,
    folds: int = 10,
    seed: int = 0,
) -> AlgorithmSelection:
    """Cross-validate the choice of an algorithm from the first part of a run, the probe.

    The probe's evaluations count against the budget. An algorithm whose runs begin with that very
    probe goes on from there, and any other starts afresh with what is left.

    Args:
        features: What `extract_features` returns for the start of one or more algorithms' runs.
        archive: The runs of the algorithms to choose from, on the same functions and instances.
        budget: The evaluations after which the choice is judged; by default the most that all
            the algorithms were given.
        cv: "instance", "function", or a scikit-learn splitter of the instances, which gets their
            functions as groups. The default is "instance" if there are several.
        probe: The algorithm to start with. By default each training fold picks the one, among
            those with features, after which a choice could gain most.
        folds: The largest number of folds.
        seed: Seeds the folds and the trees.

    >>> few = archive.select(algorithm=["standard", "active", "msr"])
    >>> result = da.select_algorithm(da.extract_features(few, length=20), few, budget=800, folds=4)
    >>> result.gap_closed, result.fit().predict(few.select(algorithm=result.probe))
    """
    check_features(features, separated=["study"])
    folding.check_protocol(cv)
    folds = whole_number(folds, "folds", 2)
    outcomes = read_outcomes(features, archive, budget)
    losses = outcomes.losses
    if len(losses) < 2:
        raise DredesError("choosing needs runs on several functions or instances")
    if (best := losses.columns[losses.eq(losses.min(axis=1), axis=0).all()]).size:
        raise DredesError(f"there is nothing to choose: no algorithm beats {best[0]} anywhere")
    if cv is None:
        repeated = losses.index.get_level_values("function_id").has_duplicates
        cv = "instance" if repeated else "function"
    splits = folding.split(losses, None, cv, folds, seed, groups="function_id")
    held_out = folding.held_out(losses, splits).replace("runs", "instances")

    with status("Reading what follows each probe"):
        probes = _probes(outcomes, probe)
    plan = partial(_plan, losses, probes, "functions" in held_out, seed)
    tables = list(run_tasks(partial(_test, losses, plan), splits, "Choosing", threads=True))
    choices, policy = pd.concat(tables).sort_index(), plan(np.arange(len(losses)))
    shares = choices["algorithm"].value_counts(normalize=True)
    algorithms = pd.DataFrame({"loss": _mean(losses), "chosen": shares}).fillna(0.0)
    algorithms = algorithms.assign(warm_start=policy.probe.warm).rename_axis("algorithm")
    notes = (
        f"The probe is the first {policy.probe.evaluations:,} evaluations of {policy.probe.name}.",
        *outcomes.notes,
        *selection_notes(features),
    )
    if declined := sum(not table["probed"].iloc[0] for table in tables):
        notes += (
            f"In {declined} of {len(tables)} folds choosing did not pay on the training problems, "
            "so the selector ran their single best without a probe.",
        )
    return AlgorithmSelection(
        choices=choices.reset_index(),
        algorithms=algorithms.sort_values("loss").reset_index(),
        single_best_algorithm=policy.single_best,
        probe=policy.probe.name,
        probe_evaluations=policy.probe.evaluations,
        budget=outcomes.budget,
        measure=outcomes.measure,
        held_out=held_out,
        notes=notes,
        _fit=partial(policy.fit, np.arange(len(losses)), _functions(losses)),
    )


def _probes(outcomes: Outcomes, wanted: str | None) -> list[Probe]:
    """The probes to try. Their number is cut by cost and name, which say nothing of the outcome."""
    names = sorted(set(outcomes.described["entrant"]), key=lambda name: (name != "standard", name))
    if wanted is not None:
        if wanted not in names:
            raise DredesError(f"no run of {wanted!r} has features{did_you_mean(wanted, names)}")
        names = [wanted]
    return outcomes.probes(names, PROBES_TRIED)


def _functions(losses: pd.DataFrame) -> np.ndarray:
    return losses.index.get_level_values("function_id").to_numpy()


def _mean(losses: Any) -> Any:
    """Instances weigh the same within a function, and functions within the mean."""
    return losses.groupby(level="function_id").mean().mean()


def _plan(
    losses: pd.DataFrame, probes: list[Probe], new_functions: bool, seed: int, train: np.ndarray
) -> _Policy:
    """Decide, on the training problems alone, how to probe and whether to choose at all."""
    known = losses.iloc[train]
    single_best = _mean(known).idxmin()

    def attainable(probe: Probe) -> float:
        after = probe.losses.groupby(probe.problems).mean().reindex(train).set_axis(known.index)
        by_function = after.groupby(level="function_id").mean().min(axis=1)
        return by_function.fillna(known[single_best].groupby(level="function_id").mean()).mean()

    policy = _Policy(single_best, min(probes, key=attainable), True, seed)
    cv = "function" if new_functions else "instance"
    if not np.isin(policy.probe.problems, train).any():
        raise DredesError(f"a fold has no run of {policy.probe.name} with features to learn from")
    if len(known.index.unique(folding.HELD_OUT[cv])) < 2:
        return policy._replace(chooses=not new_functions)
    gains = []
    for _, learned, tried in folding.split(known, None, cv, TRIAL_FOLDS, seed):
        if np.isin(policy.probe.problems, train[learned]).any():
            table = _follow(policy, losses, train[learned], train[tried], trees=TRIAL_TREES)
            gains.append(table["single_best"] - table["chosen"])
    by_function = pd.concat(gains).groupby(level="function_id").mean()
    needed = ERRORS_ON_FUNCTIONS * by_function.sem() if new_functions else 0.0
    return policy._replace(chooses=bool(by_function.mean() > needed))


def _follow(
    policy: _Policy, losses: pd.DataFrame, train: np.ndarray, test: np.ndarray, **settings: int
) -> pd.DataFrame:
    """What a policy chooses on each test problem, and its mean loss there."""
    alone = losses[policy.single_best].iloc[test]
    table = pd.DataFrame({"algorithm": policy.single_best, "chosen": alone, "single_best": alone})
    probe = policy.probe
    if policy.chooses and len(rows := np.flatnonzero(np.isin(probe.problems, test))):
        model = policy.fit(train, _functions(losses), **settings)
        names = model.estimator.predict(model.inputs(probe.features.iloc[rows]))
        found = probe.losses.to_numpy()[rows, probe.losses.columns.get_indexer(names)]
        runs = pd.DataFrame({"algorithm": names, "chosen": found}, probe.problems[rows])
        ended = probe.ended[probe.ended.index.isin(test)].to_frame("chosen")
        runs = pd.concat([runs, ended.assign(algorithm=probe.name)])
        commonest = runs.groupby(level=0)["algorithm"].agg(lambda x: max(x, key=list(x).count))
        problems = losses.index[commonest.index]
        table.loc[problems, "algorithm"] = commonest.to_numpy()
        table.loc[problems, "chosen"] = runs.groupby(level=0)["chosen"].mean().to_numpy()
    return table


def _test(
    losses: pd.DataFrame, plan: Callable[[np.ndarray], _Policy], split: folding.Split
) -> pd.DataFrame:
    policy, tested = plan(split.train), losses.iloc[split.test]
    winners = losses.iloc[split.train].groupby(level="function_id").mean().idxmin(axis=1)
    looked_up = winners.reindex(_functions(tested)).fillna(policy.single_best)
    return _follow(policy, losses, split.train, split.test).assign(
        virtual_best=tested.min(axis=1),
        lookup=tested.to_numpy()[np.arange(len(tested)), losses.columns.get_indexer(looked_up)],
        probed=policy.chooses,
        fold=split.fold,
    )

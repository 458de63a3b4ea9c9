"""A two-dimensional map of runs, by t-SNE."""

import numpy as np
import pandas as pd
from sklearn.manifold import TSNE

from dredes_analysis.common.checks import whole_number
from dredes_analysis.common.errors import DredesError
from dredes_analysis.common.parallel import status
from dredes_analysis.features.checks import check_features
from dredes_analysis.models.results import Embedding
from dredes_analysis.models.scaling import scaled
from dredes_analysis.models.targets import performance_of, without_interrupted

FEWEST_RUNS = 4
FEWEST_ITERATIONS = 300


def embed(
    features: pd.DataFrame,
    performance: pd.DataFrame | pd.Series | None = None,
    *,
    max_runs: int | None = 2_000,
    perplexity: float = 100,
    iterations: int = 1000,
    scale: str = "function",
    seed: int = 0,
) -> Embedding:
    """Place runs on a plane so that runs with similar features lie close together.

    Args:
        features: What `extract_features` returns, for one suite and dimension.
        performance: Values to colour the points by, as for `regress`. They do not move the points,
            but interrupted runs, which have none, are left out.
        max_runs: Embed a random sample of at most this many runs; None embeds all.
        perplexity: t-SNE's neighbourhood size. It is lowered to a tenth of the runs if need be.
        iterations: Of t-SNE's descent, whose first 250 only gather the clusters.
        scale: Each feature goes to [0, 1] within each "function" or over "all" runs.
        seed: Seeds the sample and t-SNE.

    >>> da.embed(features, da.targets_hit(archive), max_runs=50).points
    """
    check_features(features)
    if performance is not None:
        features, _ = without_interrupted(features)
    count = len(features) if max_runs is None else min(len(features), max_runs)
    if count < FEWEST_RUNS:
        raise DredesError(f"an embedding needs at least {FEWEST_RUNS} runs, not {count}")
    if not perplexity > 0:
        raise DredesError(f"perplexity must be positive, not {perplexity}")
    points = features.index.to_frame(index=False)
    if performance is not None:
        points = points.join(performance_of(features, performance).reset_index(drop=True))
    rows = np.sort(np.random.default_rng(seed).choice(len(features), count, replace=False))
    values = scaled(features, scale).to_numpy()[rows]
    if np.count_nonzero(np.ptp(values, axis=0)) < 2:
        raise DredesError("an embedding needs at least two features that differ between runs")
    perplexity = min(perplexity, max(2, count // 10))
    iterations = whole_number(iterations, "iterations", lowest=FEWEST_ITERATIONS)
    with status("Fitting t-SNE"):
        x, y = (
            TSNE(perplexity=perplexity, max_iter=iterations, random_state=seed)
            .fit_transform(values)
            .T
        )
    points = points.iloc[rows].reset_index(drop=True).assign(x=x.astype(float), y=y.astype(float))
    return Embedding(points, perplexity, len(features))

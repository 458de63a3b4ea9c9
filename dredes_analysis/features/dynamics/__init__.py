"""The `dynamics` feature set: how a CMA-ES samples, adapts and progresses, free of scale.

No feature changes with the unit of σ, the unit, offset or direction of the objective, or the sign
of the paths. docs/methods/dynamics.md gives the reason for each.
"""

import numpy as np

from dredes_analysis.common.errors import DredesError
from dredes_analysis.features.dynamics.contrasts import contrasts
from dredes_analysis.features.dynamics.course import course, step_size_rule
from dredes_analysis.features.dynamics.sampling import sampling
from dredes_analysis.features.dynamics.signals import with_estimated_c_mu
from dredes_analysis.features.dynamics.statistics import Arrays, Features

# Series that are used where a run has them.
OPTIONAL = ("f_generation", "f_mean", "evaluations", "reset")


def dynamics(series: Arrays, dimension: int) -> Features:
    """Finite features from arrays shaped (runs, length ≥ 2), as `strategy.with_strategy` gives."""
    if dimension < 1:
        raise DredesError(
            "'dynamics' needs the runs' dimension, which their source did not state; "
            "import them with a dimension, or use features='values'"
        )
    with np.errstate(all="ignore"):
        features = sampling(with_estimated_c_mu(series, dimension), dimension)
        features |= step_size_rule(series, dimension) | course(series, dimension)
        features |= contrasts(features)
    values = np.nan_to_num(list(features.values()), posinf=0.0, neginf=0.0)
    return dict(zip(features, values, strict=True))

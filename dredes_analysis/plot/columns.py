"""Which columns of a table of means are drawn. Nothing here imports matplotlib."""

import numpy as np
import pandas as pd

MEAN = ("mean", "low", "high")
GEOMETRIC_MEAN = ("geometric_mean", "geometric_low", "geometric_high")
SERIES_LABELS = {
    "precision": "Precision",
    "f_best": "Best value",
    "sigma": "Step size σ",
    "sampled_dimension": "Sampled dimension",
    "v_mean": "Mean axis length",
    "ps_norm": "Length of the path pσ",
    "pc_norm": "Length of the path pc",
}


def fits_logarithm(curves: pd.DataFrame) -> bool:
    """Whether these curves are positive throughout, and so have geometric means."""
    known = curves[np.isfinite(curves["mean"])]
    return len(known) > 0 and bool((known["geometric_mean"] > 0).all())

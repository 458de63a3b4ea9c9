"""tsfresh's calculators, under its names and parameters, for many series at once.

A calculator takes a `Block` and gives one value for each of its series. To add one, write a
function with tsfresh's name and mark it `@calculator`. Importing its module here registers it.
"""

from dredes_analysis.features.calculators import (  # noqa: F401
    changes,
    correlation,
    distribution,
    drift,
    entropy,
    peaks,
    regression,
    spectrum,
)

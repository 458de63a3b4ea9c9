"""Features of a series' Fourier and wavelet transforms."""

from collections.abc import Callable, Sequence
from functools import cache, partial

import numpy as np
lazy import pywt
lazy from scipy.signal import welch

from dredes_analysis.features.calculators.block import Block, calculator, only_if, shared

WELCH_SEGMENT = 256
MEXICAN_HAT_REACH = 8  # in widths; PyWavelets cuts the wavelet off there
NARROWEST_SPECTRUM = 0.5  # tsfresh gives no skew or kurtosis below this variance

PARTS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "real": np.real,
    "imag": np.imag,
    "abs": np.abs,
    "angle": partial(np.angle, deg=True),
}


@shared
def _fourier(x: Block) -> np.ndarray:
    return np.fft.rfft(x.values)


@calculator
def fft_coefficient(x: Block, coeff: int, attr: str) -> np.ndarray | float:
    return PARTS[attr](_fourier(x)[:, coeff]) if coeff <= x.length // 2 else np.nan


@shared
def _spectral_moments(x: Block) -> list[np.ndarray]:
    amplitude = np.abs(_fourier(x))
    frequency = np.arange(amplitude.shape[1], dtype=np.float64)
    total = amplitude.sum(axis=1)
    return [np.vecdot(amplitude, frequency**power) / total for power in (1, 2, 3, 4)]


@calculator
def fft_aggregated(x: Block, aggtype: str) -> np.ndarray:
    centroid, second, third, fourth = _spectral_moments(x)
    variance = second - centroid**2
    if aggtype in ("centroid", "variance"):
        return centroid if aggtype == "centroid" else variance
    if aggtype == "skew":
        shape = (third - 3 * centroid * variance - centroid**3) / variance**1.5
    else:
        central = fourth - 4 * centroid * third + 6 * second * centroid**2 - 3 * centroid**4
        shape = central / variance**2
    return np.where(variance < NARROWEST_SPECTRUM, np.nan, shape)


@shared
def power_density(x: Block) -> np.ndarray:
    return welch(x.values, nperseg=min(x.length, WELCH_SEGMENT))[1]


@calculator
def spkt_welch_density(x: Block, coeff: int) -> np.ndarray | float:
    only_if(coeff >= 0)
    density = power_density(x)
    return density[:, coeff] if coeff < density.shape[1] else np.nan


@cache
def _wavelet_weights(width: float) -> np.ndarray:
    """What a coefficient takes from each value around it: the transform of an impulse, reversed."""
    reach = int(MEXICAN_HAT_REACH * width) + 2
    impulse = np.zeros(2 * reach + 1)
    impulse[reach] = 1
    return pywt.cwt(impulse, [width], "mexh")[0][0, ::-1].copy()


@calculator
def cwt_coefficients(x: Block, widths: Sequence[float], coeff: int, w: float) -> np.ndarray | float:
    only_if(coeff >= 0 and isinstance(widths, tuple))
    if coeff >= x.length:
        return np.nan
    weights = _wavelet_weights(w)
    first = coeff - len(weights) // 2
    around = x.values[:, max(first, 0) : first + len(weights)]
    return np.vecdot(around, weights[max(-first, 0) :][: around.shape[1]])

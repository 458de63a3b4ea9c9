"""Each run's own stream of standard normal vectors: pseudo-random, Halton or Sobol."""

import warnings
from collections.abc import Callable, Collection, Sequence

import numpy as np

Stream = Callable[[np.ndarray], object]  # fills a (samples, d) array with the next vectors

QUASI_RANDOM = {"halton": "Halton", "sobol": "Sobol"}
# Numbers drawn for a run at a time: few enough to stay in cache, or to spread SciPy's overhead.
PSEUDO_RANDOM_BLOCK = 2_048
QUASI_RANDOM_BLOCK = 20_000
SOBOL_BITS = 32


class Normals:
    """Draws ahead, some generations at a time."""

    def __init__(
        self, modules: Collection[str], seeds: Sequence[int], shape: tuple[int, int, int]
    ) -> None:
        generations, samples, d = shape
        sequence = next((QUASI_RANDOM[name] for name in modules if name in QUASI_RANDOM), None)
        numbers = QUASI_RANDOM_BLOCK if sequence else PSEUDO_RANDOM_BLOCK
        self._ahead = min(generations, max(1, numbers // (samples * d)))
        self._block = np.empty((len(seeds), self._ahead * samples, d))
        self._by_generation = self._block.reshape(len(seeds), self._ahead, samples, d)
        self._streams = [_stream(sequence, np.random.default_rng(seed), d) for seed in seeds]

    def of_generation(self, generation: int, live: np.ndarray) -> tuple[np.ndarray, int]:
        """An array (runs, slots, samples, d), and the slot of a generation counted from 1."""
        slot = (generation - 1) % self._ahead
        if slot == 0:
            for run in live.tolist():
                self._streams[run](self._block[run])
        return self._by_generation, slot


def _stream(sequence: str | None, rng: np.random.Generator, d: int) -> Stream:
    if sequence is None:
        return lambda out: rng.standard_normal(out=out)
    from scipy.special import ndtri
    from scipy.stats import qmc

    engine = (
        qmc.Sobol(d, bits=SOBOL_BITS, rng=rng) if sequence == "Sobol" else qmc.Halton(d, rng=rng)
    )
    margin = 0.5 ** (SOBOL_BITS + 1)  # a point can be exactly 0, whose quantile is infinite

    def draw(out: np.ndarray) -> None:
        with warnings.catch_warnings(action="ignore"):  # Sobol prefers powers of two
            ndtri(engine.random(len(out)).clip(margin, 1 - margin), out=out)

    return draw

"""Each run's own stream of standard normal vectors: pseudo-random, Halton or Sobol."""

import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
lazy from scipy.special import ndtri
lazy from scipy.stats import qmc

from runner.strategy.state import State, lengthened

Stream = Callable[[np.ndarray], object]  # fills a (samples, d) array with the next vectors
NewStream = Callable[[np.random.Generator, int], Stream]

# Numbers drawn for a run at a time: few enough to stay in cache, or to spread SciPy's overhead.
PSEUDO_RANDOM_BLOCK = 2_048
QUASI_RANDOM_BLOCK = 20_000
SOBOL_BITS = 32


class Normals:
    """Draws ahead, some generations at a time. How many has no effect on the vectors."""

    def __init__(
        self, new_stream: NewStream, rngs: Sequence[np.random.Generator], d: int, generations: int
    ) -> None:
        self.block = np.empty((len(rngs), 0, d))
        self._streams = [new_stream(rng, d) for rng in rngs]
        self._filled = np.zeros(len(rngs), np.int64)
        numbers = PSEUDO_RANDOM_BLOCK if new_stream is pseudo_random else QUASI_RANDOM_BLOCK
        self._vectors, self._generations = numbers // d, generations
        self._generations_ready = 0

    def supply(self, state: State, live: np.ndarray, sizes_changed: bool) -> None:
        """See to it that each live run has a generation's vectors in `block`, from `now.drawn`."""
        if sizes_changed or self._generations_ready == 0:
            drawn, samples = state.now["drawn"], state.c["samples"][live]
            short = self._filled[live] - drawn[live] < samples
            for run, count in zip(live[short].tolist(), samples[short].tolist(), strict=True):
                self._refill(run, int(drawn[run]), count)
            drawn[live[short]] = 0
            self._generations_ready = int(((self._filled - drawn)[live] // samples).min())
        self._generations_ready -= 1

    def _refill(self, run: int, drawn: int, samples: int) -> None:
        length = samples * min(self._generations, max(1, self._vectors // samples))
        if length > self.block.shape[1]:
            self.block = lengthened(self.block, length)
        if left := self._filled[run] - drawn:
            self.block[run, :left] = self.block[run, drawn : drawn + left]
        self._streams[run](self.block[run, left:length])
        self._filled[run] = length


def pseudo_random(rng: np.random.Generator, d: int) -> Stream:
    return lambda out: rng.standard_normal(out=out)


def halton(rng: np.random.Generator, d: int) -> Stream:
    return _quantiles_of(qmc.Halton(d, rng=rng))


def sobol(rng: np.random.Generator, d: int) -> Stream:
    return _quantiles_of(qmc.Sobol(d, bits=SOBOL_BITS, rng=rng))


def _quantiles_of(engine: Any) -> Stream:
    margin = 0.5 ** (SOBOL_BITS + 1)  # a point can be exactly 0, whose quantile is infinite

    def draw(out: np.ndarray) -> None:
        with warnings.catch_warnings(action="ignore"):  # Sobol prefers powers of two
            ndtri(engine.random(len(out)).clip(margin, 1 - margin), out=out)

    return draw
